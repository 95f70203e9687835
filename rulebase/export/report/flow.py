"""Which rules decide the rows: down the list, or in a weighted model from the busiest rule to the least."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from rulebase.evaluation.metrics import Evaluation
from rulebase.inference.calibration import decided_rows
from rulebase.model.model import Model
from rulebase.model.rule_array import RuleArray
from rulebase.model.rules import DEFAULT_ID, Rule, rule_id
from rulebase.table import Table

_SINGLE_STEPS = 20
_BANDS = 5
"""The rules after the first few are drawn in this many runs."""

Tally = Mapping[int, tuple[int, int]]
"""Rule id -> the rows that it decides, and those among them that it gets right."""


class Step(NamedTuple):
    rules: Sequence[Rule]
    """Several for a run; none for the default and for "no decision"."""
    name: str
    before: int
    """The rows that earlier steps took."""
    rows: int
    right: int


class Flow(NamedTuple):
    steps: list[Step]
    rows: int
    idle: int
    """Rules that decide no row, and have no step."""
    on_test_rows: bool


def training_flow(model: Model, table: Table, scores: Evaluation) -> Flow:
    decided = decided_rows(model, table)
    rules = RuleArray.of(model.rules)
    tally = {
        rule.id: (sum(decided[rule.id].values()), decided[rule.id].get(rule.label or "", 0))
        for rule in rules.take(np.isin(rules.id, list(decided)))
    }
    return _flow(model, tally, scores, on_test_rows=False)


def flow_of_test(model: Model, scores: Evaluation) -> Flow | None:
    usage: list[dict[str, Any]] = scores.details.get("usage", [])
    tally = {rule_id(each["rule"]): (each["used"], each["used"] - each["wrong"]) for each in usage if each["used"]}
    tally.pop(DEFAULT_ID, None)
    return _flow(model, tally, scores, on_test_rows=True) if usage else None


def _flow(model: Model, tally: Tally, scores: Evaluation, on_test_rows: bool) -> Flow:
    rules = RuleArray.of(model.rules)
    busy = list(rules.take(np.isin(rules.id, list(tally))))
    if model.weighted:
        busy.sort(key=lambda rule: -tally[rule.id][0])
    single = len(busy) if len(busy) <= _SINGLE_STEPS + _BANDS else _SINGLE_STEPS
    length = max(1, math.ceil((len(busy) - single) / _BANDS))
    runs = [[rule] for rule in busy[:single]] + [busy[at : at + length] for at in range(single, len(busy), length)]
    steps, before = [], 0
    for run in runs:
        rows, right = map(sum, zip(*(tally[rule.id] for rule in run), strict=True))
        several = f"{len(run):,} more rules" if model.weighted else f"{run[0].name} to {run[-1].name}"
        steps.append(Step(run, run[0].name if len(run) == 1 else several, before, rows, right))
        before += rows
    # The rest is what the confusion matrix leaves, since a weighted model with no rule to cite may answer any class.
    undecided = sum(rows for (_, predicted), rows in scores.counts.items() if predicted is None)
    right = sum(scores.counts[label, label] for label in scores.labels) - sum(step.right for step in steps)
    if rest := scores.rows - before - undecided:
        steps.append(Step((), "no rule" if model.weighted else "else", before, rest, right))
    if undecided:
        steps.append(Step((), "no decision", before + rest, undecided, 0))
    return Flow(steps, scores.rows, int(rules.enabled.sum()) - len(busy), on_test_rows)
