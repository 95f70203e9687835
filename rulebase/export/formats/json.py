"""JSON, as `import` reads it."""

import json
from typing import Any

from rulebase.export.formats.base import Format
from rulebase.model.json_form import model_head, rule_json
from rulebase.model.rules import Rule


class Json(Format):
    title = "JSON"
    literal = staticmethod(json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode)

    def check(self) -> None:
        """It holds every model."""

    def head(self) -> dict[str, Any]:
        return model_head(self.model)

    def rule(self, rule: Rule) -> str:
        return self.literal(rule_json(rule))
