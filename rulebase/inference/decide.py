"""One case's answer, in plain Python. This is the definition that the SQL, the index and every export follow."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from rulebase.model.conditions import Case, all_hold
from rulebase.model.model import FEW_RULES, Model, Strategy
from rulebase.model.rules import Rule

if TYPE_CHECKING:
    from rulebase.model.rule_array import RuleArray

MARGIN = 1e-9
"""Scores this close to the highest, relative to it, tie: engines add in different orders."""
FLOOR = 1e-12
"""So do scores this close to it outright, since weights that cancel leave only their rounding."""


class Decision(NamedTuple):
    prediction: str | None
    """None means "no decision"."""
    probability: float | None
    rule: Rule | None
    """The first match, or the winning class's heaviest rule, or else the default."""
    scores: Mapping[str, float] = {}
    """In a weighted model, the score of each class that competed."""


def decide(model: Model, case: Case) -> Decision:
    """The answer at the end of the model's chain."""
    return decide_alone(model, with_conclusions(model, case))


def with_conclusions(model: Model, case: Case) -> Case:
    """The case, with what each upstream model concludes. "No decision" is a missing value."""
    for upstream in model.chain[:-1]:
        case = {**case, upstream.target: decide_alone(upstream, case).prediction}
    return case


def decide_alone(model: Model, case: Case) -> Decision:
    """The answer for a case that already holds any upstream conclusions."""
    if model.weighted:
        return vote(model, list(matching(model, case)))
    return by_rule(next(matching(model, case), model.default))


def matching(model: Model, case: Case) -> Iterator[Rule]:
    """The enabled rules whose conditions all hold, in order."""
    if len(model.rules) <= FEW_RULES:
        return (rule for rule in model.rules if rule.enabled and all_hold(rule.conditions, case))
    return iter(matching_array(model, case))


def matching_array(model: Model, case: Case) -> "RuleArray":
    import numpy as np

    from rulebase.model.rule_array import RuleArray

    rules = RuleArray.of(model.rules)
    holds = np.array([condition.holds(case.get(condition.column)) for condition in rules.pool] + [True])
    alive = np.flatnonzero(rules.enabled)
    for place in rules.body.T:
        alive = alive[holds[place[alive]]]
    return rules.take(alive)


def by_rule(rule: Rule | None) -> Decision:
    return Decision(rule.label, rule.probability, rule) if rule else Decision(None, None, None)


def vote(model: Model, matches: Sequence[Rule]) -> Decision:
    votes: dict[str, list[Rule]] = {label: [] for label in model.classes}
    for rule in heaviest_first(matches):
        votes[rule.label or ""].append(rule)
    scores = {
        label: _score(model, label, [rule.weight or 0.0 for rule in rules])
        for label, rules in votes.items()
        if rules or model.scoring.all_compete
    }
    if not scores:
        return by_rule(model.default)
    winner = _highest({label: sum(rule.tie_weight for rule in votes[label]) for label in _highest(scores)})[0]
    shares = softmax(model, scores)
    rule = votes[winner][0] if votes[winner] else Rule(0, (), winner)
    return Decision(winner, shares[winner] if shares else None, rule, scores)


def _highest(sums: Mapping[str, float]) -> list[str]:
    top = max(sums.values())
    return [label for label, each in sums.items() if each >= top - MARGIN * abs(top) - FLOOR]


def heaviest_first(rules: Sequence[Rule]) -> list[Rule]:
    """The rules that cast a vote. Equal weights keep their order."""
    voting = [rule for rule in rules if rule.enabled and rule.weight is not None]
    return sorted(voting, key=lambda rule: -(rule.weight or 0.0))


def _score(model: Model, label: str, weights: Sequence[float]) -> float:
    if model.strategy is Strategy.WEIGHTED_SUM:
        return dict(model.scoring.base).get(label, 0.0) + sum(weights)
    best = weights[: model.scoring.k]
    return sum(best) / max(1, len(best))


def softmax(model: Model, scores: Mapping[str, float]) -> dict[str, float] | None:
    """Each class's probability. One that did not compete counts as scoring 0, or the top score if that is less."""
    if model.scoring.scale is None:
        return None
    top = max(scores.values())
    scale = model.scoring.scale / (abs(top) if model.scoring.relative and abs(top) > FLOOR else 1.0)
    odds = {label: math.exp(scale * min(0.0, scores.get(label, 0.0) - top)) for label in model.classes}
    total = sum(odds.values())
    return {label: value / total for label, value in odds.items()}
