"""Measures of rules, each derived from their stored counts. Importing this loads numpy."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rulebase.model.model import Model
from rulebase.model.rule_array import NONE, RuleArray

Floats = NDArray[np.float64]


class Evidence(NamedTuple):
    """For each rule, NaN where it was never counted."""

    matched: Floats
    correct: Floats
    concluded: Floats
    """The rows that hold the rule's class or consequent."""
    rows: float

    @classmethod
    def of(cls, model: Model, rules: RuleArray | None = None) -> "Evidence":
        """Of a model's rules, or of a selection from them."""
        rules = RuleArray.of(model.rules) if rules is None else rules
        in_class = np.array([*(model.record.class_counts.get(label, NONE) for label in rules.labels), NONE])
        concluded = np.where(rules.label == NONE, rules.concluded, in_class[rules.label])
        matched, correct, concluded = (
            np.where(c == NONE, np.nan, c) for c in (rules.matched, rules.correct, concluded)
        )
        return cls(matched, correct, concluded, model.record.rows or np.nan)


def _p_value(of: Evidence) -> Any:
    """Fisher's exact test, one-sided: the chance of so many right rows if the two sides were independent."""
    from scipy.stats import hypergeom

    counts, places = np.unique(np.column_stack(of[:3]), axis=0, return_inverse=True)
    return hypergeom.sf(counts[:, 1] - 1, of.rows, counts[:, 2], counts[:, 0])[places]


MEASURES: Mapping[str, Callable[[Evidence], Any]] = {
    "support": lambda of: of.correct / of.rows,
    "confidence": lambda of: of.correct / of.matched,
    "coverage": lambda of: of.matched / of.rows,
    "lift": lambda of: of.correct * of.rows / (of.matched * of.concluded),
    "leverage": lambda of: (of.correct * of.rows - of.matched * of.concluded) / of.rows**2,
    "conviction": lambda of: of.matched * (of.rows - of.concluded) / (of.rows * (of.matched - of.correct)),
    "p_value": _p_value,
}


def measure(name: str, evidence: Evidence) -> Floats:
    """NaN where a measure is undefined. The conviction of a rule that is never wrong is infinite."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.asarray(MEASURES[name](evidence), np.float64)
