"""What association rules suggest for a basket or a partly known row. Importing this loads numpy."""

from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

import numpy as np

from rulebase.errors import RulebaseError
from rulebase.inference.decide import matching_array
from rulebase.model.conditions import Case, Condition, Op
from rulebase.model.measures import Evidence, measure
from rulebase.model.model import Model, Strategy
from rulebase.model.rules import Rule
from rulebase.options import choice, option, whole

RANKINGS = ("confidence", "support", "lift", "leverage")


@dataclass(frozen=True)
class Ranking:
    sort: str = option(
        "confidence",
        choice(*RANKINGS),
        f"Best first by: {', '.join(RANKINGS)}. Default: confidence.",
        metavar="MEASURE",
    )
    limit: int = option(10, whole(1), "The most suggestions. Default: 10.", metavar="N")


class Suggestion(NamedTuple):
    item: tuple[Condition, ...]
    """One condition, or the two ends of an interval."""
    rule: Rule
    confidence: float | None
    lift: float | None
    support: float | None


def require_associations(model: Model) -> None:
    if model.strategy is not Strategy.ASSOCIATION:
        raise RulebaseError(
            f"Model '{model.name}' is a classifier. Name a model of association rules with --model, or `mine` one."
        )


def recommend(model: Model, case: Case, ranking: Ranking) -> list[Suggestion]:
    """Each item that the case lacks and a matching rule concludes, with the best such rule. The best come first."""
    rules = matching_array(model, case)
    rules = rules.take(np.argsort(-measure(ranking.sort, Evidence.of(model, rules)), kind="stable"))
    rules = rules.take(np.sort(np.unique(rules.head, axis=0, return_index=True)[1])) if len(rules) else rules
    evidence = Evidence.of(model, rules)
    figures = np.column_stack([measure(name, evidence) for name in Suggestion._fields[2:]])
    suggestions: dict[tuple[Condition, ...], Suggestion] = {}
    for rule, values in zip(rules, np.where(np.isnan(figures), np.array(None), figures), strict=True):
        for _, conditions in groupby(rule.consequent, lambda each: each if each.op is Op.HAS else each.column):
            if _is_news(item := tuple(conditions), case):
                suggestions.setdefault(item, Suggestion(item, rule, *values))
        if len(suggestions) >= ranking.limit:
            break
    return list(suggestions.values())[: ranking.limit]


def _is_news(item: tuple[Condition, ...], case: Case) -> bool:
    cell = case.get(item[0].column)
    return not item[0].holds(cell) if item[0].op is Op.HAS else cell is None
