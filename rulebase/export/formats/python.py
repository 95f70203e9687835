"""Python: the rules are data, which a few functions read."""

from collections.abc import Sequence
from functools import cache

from rulebase.export.formats.base import Format
from rulebase.model.conditions import Condition
from rulebase.model.model import Model


class Python(Format):
    title = "Python"
    unwritable = ""
    literal = staticmethod(repr)

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self._condition = cache(lambda condition: repr((condition.column, condition.op.value, condition.value)))

    def conditions(self, conditions: Sequence[Condition]) -> str:
        return f"[{', '.join(map(self._condition, conditions))}]"
