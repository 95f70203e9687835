"""Filtering and sorting a model's rules for reading. Importing this loads numpy."""

from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal

import numpy as np
from numpy.typing import NDArray

from rulebase.errors import RulebaseError, suggestion
from rulebase.model.columns import Kind, find_column, name_key
from rulebase.model.conditions import Condition, Op
from rulebase.model.measures import MEASURES, Evidence, measure
from rulebase.model.model import Model
from rulebase.model.rule_array import Indices, RuleArray
from rulebase.options import choice, number, option, share, support, texts, whole

_ORDERS = (*MEASURES, "weight", "length")
_LOWEST_FIRST = ("p_value", "length")


@dataclass(frozen=True)
class Selection:
    label: str | None = option(
        None, str, "Only rules that conclude this class, item or COL=VALUE.", metavar="CLASS", flags=("--class",)
    )
    column: tuple[str, ...] = option((), texts, "Only rules that test this column or item.", metavar="COL", repeat=True)
    min_support: Decimal | None = option(None, support, "Only rules right on this share of rows.", metavar="SHARE")
    min_count: int | None = option(None, whole(0), "Only rules right on this many rows.", metavar="ROWS")
    min_confidence: Decimal | None = option(None, share, "Only rules this confident.", metavar="SHARE")
    min_coverage: Decimal | None = option(None, share, "Only rules that match this share of rows.", metavar="SHARE")
    min_lift: float | None = option(None, number(0), "Only rules with at least this lift.", metavar="X")
    max_p_value: float | None = option(None, number(0, 1), "Only rules with at most this p-value.", metavar="P")
    sort: str | None = option(None, choice(*_ORDERS), f"Best first by: {', '.join(_ORDERS)}.", metavar="MEASURE")
    limit: int | None = option(None, whole(0), "Only the first so many.", metavar="N")


def select_rules(model: Model, selection: Selection) -> RuleArray:
    if selection.sort == "weight" and not model.weighted:
        raise RulebaseError(
            f"The rules of '{model.name}' have no weights. Sort by another measure, such as confidence."
        )
    rules = RuleArray.of(model.rules)
    keep = np.ones(len(rules), np.bool_)
    if selection.label is not None:
        keep &= _concluding(model, rules, selection.label)
    for name in selection.column:
        keep &= _holding(rules, rules.body, about(model, name))
    if selection.min_count is not None:
        keep &= rules.correct >= selection.min_count
    rules = rules if keep.all() else rules.take(keep)
    for name in ("support", "confidence", "coverage", "lift"):
        if (least := getattr(selection, f"min_{name}")) is not None:
            rules = rules.take(_values(model, rules, name) >= float(least))
    if selection.max_p_value is not None:
        rules = rules.take(_values(model, rules, "p_value") <= selection.max_p_value)
    if selection.sort:
        values = _values(model, rules, selection.sort)
        order = np.argsort(values if selection.sort in _LOWEST_FIRST else -values, kind="stable")
        return rules.take(order[: selection.limit])
    return rules[: selection.limit]


def _values(model: Model, rules: RuleArray, name: str) -> NDArray[np.float64]:
    if name == "length":
        return np.asarray((rules.body >= 0).sum(axis=1), np.float64)
    return rules.weight if name == "weight" else measure(name, Evidence.of(model, rules))


def _holding(rules: RuleArray, side: Indices, wanted: Callable[[Condition], bool]) -> NDArray[np.bool_]:
    return np.asarray(np.array([*map(wanted, rules.pool), False])[side].any(axis=1))


def about(model: Model, name: str) -> Callable[[Condition], bool]:
    """The conditions on a column, on `COL=VALUE`, or on a basket item."""
    for basket in (column for column in model.columns if column.kind is Kind.BASKET):
        if (item := basket.read_text(name)) in basket.values:
            return lambda condition: condition.op is Op.HAS and condition.value == item
        if len(model.columns) == 1:
            raise RulebaseError(f"There is no item '{name}'. {suggestion(name, basket.values)}")
    if "=" not in name or any(name_key(name) == name_key(column.name) for column in model.columns):
        whole_column = find_column(model.columns, name)
        return lambda condition: condition.column == whole_column.name
    column_name, _, text = name.partition("=")
    column = find_column(model.columns, column_name)
    if (value := column.read_text(text)) not in column.values:
        raise RulebaseError(f"'{column.name}' has no category '{text}'. {suggestion(text, column.values)}")
    return lambda condition: condition.column == column.name and value in condition.values


def _concluding(model: Model, rules: RuleArray, name: str) -> NDArray[np.bool_]:
    if not model.classes:
        return _holding(rules, rules.head, about(model, name))
    return np.asarray(rules.label_positions(model.classes) == model.classes.index(model.find_class(name)))
