"""The rules that the page lists, with their measures."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rulebase.errors import RulebaseError
from rulebase.inference.selection import Selection, select_rules
from rulebase.model.measures import Evidence, measure
from rulebase.model.model import Model, Strategy
from rulebase.model.rule_array import RuleArray
from rulebase.model.rules import Rule

USUAL_RULES = 500
MOST_RULES = 5000
"""A browser sorts and filters a longer table too slowly."""

_MEASURES = ("coverage", "support", "confidence", "lift")


class Line(NamedTuple):
    rule: Rule
    place: int
    """In the model's order, from 1."""
    coverage: float | None
    support: float | None
    confidence: float | None
    lift: float | None


class RuleTable(NamedTuple):
    model: Model
    lines: list[Line]
    default: Line | None
    selection: Selection

    @property
    def partial(self) -> bool:
        return len(self.lines) < len(self.model.rules)

    @property
    def filters(self) -> dict[str, object]:
        return {name: value for name, value in vars(self.selection).items() if value and name not in ("sort", "limit")}

    @property
    def counted(self) -> bool:
        return any(line.rule.matched is not None for line in self.lines)

    @property
    def has_probabilities(self) -> bool:
        lines = filter(None, (*self.lines, self.default))
        return self.model.strategy is Strategy.FIRST_MATCH and any(line.rule.probability is not None for line in lines)


def check_selection(selection: Selection) -> None:
    if (selection.limit or 0) > MOST_RULES:
        raise RulebaseError(f"A report lists at most {MOST_RULES:,} rules. Lower --limit; `rules` prints them all.")


def rule_table(model: Model, selection: Selection) -> RuleTable:
    """Of a long list, the start. Of many rules in no binding order, the strongest."""
    limit = USUAL_RULES if selection.limit is None else selection.limit
    strongest = {Strategy.FIRST_MATCH: None, Strategy.ASSOCIATION: "lift"}.get(model.strategy, "weight")
    selection = replace(
        selection, limit=limit, sort=selection.sort or (strongest if len(model.rules) > limit else None)
    )
    rules, ids = select_rules(model, selection), RuleArray.of(model.rules).id
    found = np.flatnonzero(np.isin(ids, rules.id))
    places = dict(zip(ids[found].tolist(), (found + 1).tolist(), strict=True))

    def lines(some: RuleArray) -> list[Line]:
        evidence = Evidence.of(model, some)
        figures = zip(*(measure(name, evidence).tolist() for name in _MEASURES), strict=True)
        return [
            Line(rule, places.get(rule.id, len(ids) + 1), *(each if math.isfinite(each) else None for each in values))
            for rule, values in zip(some, figures, strict=True)
        ]

    default = None if model.weighted and model.scoring.all_compete else model.default
    return RuleTable(model, lines(rules), lines(RuleArray.of([default]))[0] if default else None, selection)
