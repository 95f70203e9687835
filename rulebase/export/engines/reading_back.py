"""The engine of rulebase's own formats: read the text as `import` does, and ask the model that comes of it."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from rulebase.export.engines.base import Answer, Engine, own_answer
from rulebase.export.formats.base import Format
from rulebase.export.probes import Probe
from rulebase.feedback import Collector, listening
from rulebase.ingest.cells import read_case
from rulebase.model.json_form import model_from_json
from rulebase.model.language.parse import parse_model
from rulebase.model.model import FEW_RULES, Model
from rulebase.model.rule_array import RuleArray


def _run(read: Callable[[str], Model], text: str, export: Format, probes: Sequence[Probe]) -> Iterator[Answer]:
    model = read(text)
    model = replace(model, rules=RuleArray.of(model.rules)) if len(model.rules) > FEW_RULES else model
    columns = (*model.columns, *model.inputs)
    for probe in probes:
        with listening(Collector()):  # Probes hold unseen values on purpose.
            case = read_case(probe.cells, columns, model.inputs)
        yield own_answer(model, case)


RULES = Engine("The imported copy", partial(_run, parse_model))
JSON = Engine("The imported copy", partial(_run, lambda text: model_from_json(json.loads(text))))
