"""A rule: conditions, a conclusion, the parameters that decide answers, and the evidence that never does."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from rulebase.errors import RulebaseError
from rulebase.model.conditions import Condition

DEFAULT_ID = 0
NO_ID = -1
"""Of a rule that was just written."""
NO_WEIGHT = math.nan
"""Of a weighted model's rule that states none. None would mean that it casts no vote."""
Shares = tuple[tuple[str, float], ...]

PRIOR_ROWS = 2
"""Class shares are smoothed as if this many more rows were spread evenly over the classes."""
DIGITS = 4
"""Probabilities are stored as they are printed."""


class Rule(NamedTuple):
    id: int
    """Counted from 1 and stable across edits. Users see `r1`."""
    conditions: tuple[Condition, ...]
    label: str | None = None
    consequent: tuple[Condition, ...] = ()
    """An association rule's conclusion, in place of a label."""
    enabled: bool = True
    comment: str = ""

    weight: float | None = None
    """In a weighted model, a rule without one casts no vote."""
    tie_weight: float = 0.0
    probability: float | None = None
    """Of the label, where this rule decides."""
    others: Shares = ()
    """The probabilities of other classes. Those not listed share the rest evenly."""

    matched: int | None = None
    correct: int | None = None
    concluded: int | None = None
    """For an association rule, the rows that hold its consequent."""

    @property
    def name(self) -> str:
        return rule_name(self.id)

    @property
    def size(self) -> int:
        return sum(condition.size for condition in self.conditions + self.consequent)

    @property
    def lacks_weight(self) -> bool:
        return self.weight is not None and math.isnan(self.weight)

    def distribution(self, classes: Sequence[str]) -> dict[str, float] | None:
        """The probability of every class where this rule decides, if it has any."""
        if self.probability is None or self.label is None:
            return None
        stated = {self.label: self.probability, **dict(self.others)}
        rest = max(0.0, 1 - sum(stated.values())) / max(1, len(classes) - len(stated))
        return {label: stated.get(label, rest) for label in classes}

    def with_shares(self, decided: Mapping[str, float], class_count: int) -> "Rule":
        """With probabilities from the class counts of the training rows that it decides."""
        total = sum(decided.values())
        shares = {label: smoothed(rows, total, class_count) for label, rows in decided.items() if rows}
        own = shares.pop(self.label or "", smoothed(0, total, class_count))
        return self._replace(probability=own, others=tuple(shares.items()) if class_count > 2 else ())


def smoothed(rows: float, total: float, class_count: int) -> float:
    share = round((rows + PRIOR_ROWS / class_count) / (total + PRIOR_ROWS), DIGITS)
    return min(share, round(1 - 10**-DIGITS, DIGITS))


def default_rule(label: str) -> Rule:
    return Rule(DEFAULT_ID, (), label)


def rule_name(rule_id: int) -> str:
    return "default" if rule_id == DEFAULT_ID else f"r{rule_id}"


def rule_id(name: str | int) -> int:
    """The id in `r3`, `3` or `default`."""
    text = str(name).strip().lower()
    if text == "default":
        return DEFAULT_ID
    if not text.removeprefix("r").isdecimal():
        raise RulebaseError(f"'{name}' is not a rule's id. Ids look like r3; `rules` lists them.")
    return int(text.removeprefix("r"))
