"""Association rules in the order in which `recommend` consults them, with the items that each one suggests."""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rulebase.model.conditions import Condition, Op
from rulebase.model.model import Model
from rulebase.model.rules import Rule
from rulebase.model.text import conjunction_text


class Item(NamedTuple):
    place: int
    """Among the items of all the rules."""
    column: str
    text: str


class Offer(NamedTuple):
    rule: Rule
    confidence: float | None
    items: list[Item]


def offers(model: Model) -> Iterator[Offer]:
    """The most confident first, and those never counted last."""
    import numpy as np

    from rulebase.model.measures import Evidence, measure
    from rulebase.model.rule_array import RuleArray

    rules = RuleArray.of(model.rules)
    rules = rules.take(rules.enabled)
    confidences = measure("confidence", Evidence.of(model, rules))
    order = np.argsort(-confidences, kind="stable")
    places = itertools.count(1)
    for rule, confidence in zip(rules.take(order), confidences[order].tolist(), strict=True):
        # The two ends of an interval are one item.
        groups = itertools.groupby(rule.consequent, lambda each: each if each.op is Op.HAS else each.column)
        items = [tuple(conditions) for _, conditions in groups]
        offered = [Item(next(places), item[0].column, item_text(item)) for item in items]
        yield Offer(rule, None if math.isnan(confidence) else confidence, offered)


def item_text(item: Sequence[Condition]) -> str:
    return str(item[0].value) if item[0].op is Op.HAS else conjunction_text(item)
