"""Support and confidence thresholds, applied exactly, and the order of precedence among rules."""

import math
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rulebase.counting.counters import ENGINES, Counts
from rulebase.counting.levels import MAX_CANDIDATES
from rulebase.errors import RulebaseError
from rulebase.model.rule_array import NONE, Indices
from rulebase.options import choice, option, share, support, whole


@dataclass(frozen=True)
class Thresholds:
    """Each algorithm has its own defaults."""

    min_support: Decimal | None = option(
        None, support, "The least share of rows that hold both sides of a rule, as 0.02 or 2%.", metavar="SHARE"
    )
    min_count: int | None = option(None, whole(1), "The least support, as a number of rows.", metavar="ROWS")
    min_confidence: Decimal | None = option(None, share, "The least confidence, as 0.8 or 80%.", metavar="SHARE")

    def __post_init__(self) -> None:
        if self.min_support is not None and self.min_count is not None:
            raise RulebaseError("--min-support and --min-count say the same thing. Give one of them.")

    def support_rows(self, rows: int, default: str) -> int:
        return self.min_count or rows_for(Decimal(default) if self.min_support is None else self.min_support, rows)

    def confidence(self, default: str) -> Decimal:
        return Decimal(default) if self.min_confidence is None else self.min_confidence


@dataclass(frozen=True)
class SearchLimits:
    max_length: int | None = option(None, whole(1), "The most conditions on a rule's left side.", metavar="N")
    max_candidates: int | None = option(
        None,
        whole(1),
        f"Stop before a level that passes this many candidates. Default: {MAX_CANDIDATES:,}, fewer on long tables.",
        metavar="N",
    )


@dataclass(frozen=True)
class EngineChoice:
    engine: str | None = option(
        None,
        choice(*ENGINES),
        f"Who counts supports: {', '.join(ENGINES)}. The rules are the same.",
        metavar="NAME",
    )


def rows_for(fraction: Decimal, rows: int) -> int:
    """Exactly: 0.07 of 100 rows is 7, where binary floating point says 8."""
    return max(1, math.ceil(Fraction(fraction) * rows))


def confident(correct: Counts, matched: Counts, least: Decimal) -> NDArray[np.bool_]:
    """Whether correct / matched >= least, exactly."""
    numerator, denominator = least.as_integer_ratio()
    exact: Any = np.int64 if denominator < 2**24 else object
    return np.asarray(correct.astype(exact) * denominator >= matched.astype(exact) * numerator, np.bool_)


def precedence(itemsets: Indices, correct: Counts, matched: Counts, *last_keys: NDArray[Any]) -> NDArray[np.intp]:
    """The order of rules: higher confidence, higher support, fewer items, itemset order, then `last_keys`.

    `itemsets` are sorted rows, padded on the right. Doubles tell apart all confidences up to 90 million rows.
    """
    lengths = (itemsets != NONE).sum(axis=1, dtype=np.int16)
    narrow = itemsets.astype(np.int16) if itemsets.max(initial=0) < 2**15 else itemsets  # sorts by radix
    return np.lexsort([*last_keys[::-1], *narrow.T[::-1], lengths, -correct, -correct / matched])
