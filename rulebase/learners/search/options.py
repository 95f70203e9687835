"""The controls that `compact` and `scorecard` share."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from rulebase.files import read_text
from rulebase.options import number, option, pairs, texts, whole

BALANCED = "balanced"
_LARGEST_WEIGHT = 1e6


def _class_weights(value: Any) -> str | dict[str, float]:
    if not isinstance(value, Mapping) and texts(value) == (BALANCED,):
        return BALANCED
    return pairs(number(1 / _LARGEST_WEIGHT, _LARGEST_WEIGHT))(value)


def _costs(value: Any) -> dict[str, float]:
    if isinstance(value, Mapping):
        value = {":".join(texts(pair)): cost for pair, cost in value.items()}
    return pairs(number(0, _LARGEST_WEIGHT))(value)


def _lines(value: Any) -> tuple[str, ...]:
    """A file's lines, so that the model records the rules and not where they were kept."""
    return tuple(read_text(value).splitlines()) if isinstance(value, str | os.PathLike) else texts(value)


@dataclass(frozen=True)
class Controls:
    max_rules: int | None = option(None, whole(0), "The most rules in the model, the default apart.", metavar="N")
    max_length: int | None = option(None, whole(1), "The most conditions on a rule's left side.", metavar="N")
    class_weight: str | Mapping[str, float] | None = option(
        None,
        _class_weights,
        f"How much a row of a class counts, or '{BALANCED}' to make all classes count alike.",
        metavar="CLASS=WEIGHT",
        repeat=True,
    )
    cost: Mapping[str, float] | None = option(
        None, _costs, "The cost of one kind of mistake. Others cost 1.", metavar="ACTUAL:PREDICTED=COST", repeat=True
    )
    row_weight: str | None = option(None, str, "A column that says how much each row counts.", metavar="COL")
    expert_rules: tuple[str, ...] = option(
        (), _lines, "A file of rules that must stay. The learner fills in around them.", metavar="FILE"
    )
    size_penalty: float = option(
        1.0, number(0.01, 1000), "Multiplies the price of a condition: above 1 for a smaller model.", metavar="TIMES"
    )
