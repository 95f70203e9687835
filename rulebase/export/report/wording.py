"""Conditions and figures in the words of the page."""

from collections.abc import Sequence
from typing import NamedTuple

from rulebase.model.columns import BASKET, spell
from rulebase.model.conditions import Condition, Op

_TESTS = {
    Op.EQ: "is",
    Op.NE: "is not",
    Op.LT: "<",
    Op.LE: "≤",
    Op.GT: ">",
    Op.GE: "≥",
    Op.IN: "is one of",
    Op.NOT_IN: "is none of",
    Op.MISSING: "is unknown",
    Op.KNOWN: "is known",
    Op.HAS: "has",
}


class Phrase(NamedTuple):
    """A condition in parts, so that the page can set the user's words apart from its own."""

    column: str
    test: str
    values: tuple[str, ...]

    def __str__(self) -> str:
        return " ".join(filter(None, (self.column, self.test, ", ".join(self.values))))


def phrase(condition: Condition) -> Phrase:
    values = tuple(map(spell, condition.values))
    if condition.op is Op.HAS and condition.column == BASKET:
        return Phrase("", "", values)
    return Phrase(condition.column, _TESTS[condition.op], values)


def sentence(conditions: Sequence[Condition]) -> str:
    return " and ".join(str(phrase(condition)) for condition in conditions)


def number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 1000 or value == int(value) else f"{value:.4g}"
