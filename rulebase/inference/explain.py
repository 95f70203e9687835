"""Why a case got its answer, as JSON values: the rules that decided, and those that came near."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rulebase.inference.decide import Decision, decide_alone, heaviest_first, matching, softmax, with_conclusions
from rulebase.model.conditions import Case, Condition, Op
from rulebase.model.model import Model, Strategy
from rulebase.model.rule_array import RuleArray
from rulebase.model.rules import DEFAULT_ID, Rule
from rulebase.model.text import condition_text

Json = dict[str, Any]
Judge = Callable[[Condition], tuple[Any, bool | None]]
"""A case's value for a condition, and whether the condition holds: None where that is not known."""

VOTES_SHOWN = 20
"""For each class. The rest are counted, and are in its score."""
MISSES_SHOWN = 3


def explain(model: Model, case: Case) -> Json:
    """The answer, and a step for each model of the chain, the last model's last."""
    case = with_conclusions(model, case)
    steps = [_step(link, case) for link in model.chain]
    return {key: steps[-1][key] for key in ("model", "target", "prediction", "probability", "rule")} | {"steps": steps}


def judge_by(case: Case) -> Judge:
    def judge(condition: Condition) -> tuple[Any, bool]:
        cell = case.get(condition.column)
        holds = condition.holds(cell)
        return holds if condition.op is Op.HAS else cell, holds

    return judge


def tried(rule: Rule, judge: Judge) -> Json:
    """A rule, with the case's value beside each condition."""
    conditions = [
        {**condition.to_json(), "column": condition.column, "text": condition_text(condition)}
        | dict(zip(("actual", "holds"), judge(condition), strict=True))
        for condition in rule.conditions
    ]
    figures = {"weight": rule.weight, "matched": rule.matched, "correct": rule.correct}
    return {"id": rule.name, "label": rule.label, "conditions": conditions, **figures, "comment": rule.comment}


def step_of(model: Model, decision: Decision) -> Json:
    """What every step has. `rules` decided or voted, and `missed` are the nearest that would have said otherwise."""
    return {
        "model": model.reference,
        "target": model.target,
        "strategy": model.strategy.value,
        **({"k": model.scoring.k} if model.strategy is Strategy.BEST_K_MEAN else {}),
        "prediction": decision.prediction,
        "probability": decision.probability,
        "rule": decision.rule and decision.rule.name,
        "rules": [],
        "scores": [],
        "missed": [],
        "missed_count": 0,
    }


def start_of(model: Model, label: str) -> float:
    return dict(model.scoring.base).get(label, 0.0) if model.strategy is Strategy.WEIGHTED_SUM else 0.0


def _step(model: Model, case: Case) -> Json:
    decision, judge, rules = decide_alone(model, case), judge_by(case), RuleArray.of(model.rules)
    step = step_of(model, decision)
    if decision.scores:
        step |= _votes(model, case, decision)
    elif decision.rule:
        step["rules"] = [tried(decision.rule, judge)]
    if not model.weighted or decision.rule is None or decision.rule.id == DEFAULT_ID:
        rivals = in_play(model, rules) & ~concluding(rules, decision.prediction)
        if decision.rule and decision.rule.id != DEFAULT_ID:
            rivals[int(np.argmax(rules.id == decision.rule.id)) :] = False
        step["missed"], step["missed_count"] = nearest_misses(rules, rivals, case)
    return step


def _votes(model: Model, case: Case, decision: Decision) -> Json:
    votes: dict[str | None, list[Rule]] = {label: [] for label in decision.scores}
    for rule in heaviest_first(list(matching(model, case))):
        votes[rule.label].append(rule)
    shares, judge = softmax(model, decision.scores) or {}, judge_by(case)
    scores: list[Json] = []
    shown: list[Json] = []
    for label, score in sorted(decision.scores.items(), key=lambda pair: (pair[0] != decision.prediction, -pair[1])):
        rules = votes[label]
        counted = rules[: model.scoring.k] if model.strategy is Strategy.BEST_K_MEAN else rules
        shown += [tried(rule, judge) for rule in sorted(counted, key=lambda r: -abs(r.weight or 0))[:VOTES_SHOWN]]
        figures = {"start": start_of(model, label), "rules": len(rules), "tie_weight": sum(r.tie_weight for r in rules)}
        scores.append({"class": label, "score": score, "probability": shares.get(label), **figures})
    return {"rules": shown, "scores": scores}


def in_play(model: Model, rules: RuleArray) -> NDArray[np.bool_]:
    """The rules that count for their class when they match."""
    return np.asarray(rules.enabled & (rules.weight > 0) if model.weighted else rules.enabled)


def concluding(rules: RuleArray, label: str | None) -> NDArray[np.bool_]:
    return np.asarray(rules.label_positions([] if label is None else [label]) == 0)


def failures(rules: RuleArray, case: Case) -> NDArray[np.int32]:
    """How many of each rule's conditions fail."""
    fails = np.array([not each.holds(case.get(each.column)) for each in rules.pool] + [False], np.int32)
    return sum((fails[place] for place in rules.body.T), np.zeros(len(rules), np.int32))


def nearest_misses(rules: RuleArray, among: NDArray[np.bool_], case: Case) -> tuple[list[Json], int]:
    """The unmatched rules with the fewest failed conditions, the heaviest or earliest first, and how many there are."""
    failed = failures(rules, case)
    positions = np.flatnonzero(among & (failed > 0))
    nearest = positions[np.lexsort((-np.nan_to_num(rules.weight[positions]), failed[positions]))[:MISSES_SHOWN]]
    return [tried(rule, judge_by(case)) for rule in rules.take(nearest)], len(positions)
