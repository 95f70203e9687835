"""Held-out accuracy against size, for the learners that put a price on size."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from rulebase.evaluation.metrics import Evaluation
from rulebase.evaluation.splits import Folds
from rulebase.evaluation.validation import cross_validate
from rulebase.learners.recipe import Recipe
from rulebase.table import Table


class Point(NamedTuple):
    size_penalty: float
    evaluation: Evaluation
    margin: float
    """The standard error of the accuracy, were the rows drawn independently."""
    suggested: bool
    """Whether this is the smallest model within one standard error of the most accurate."""

    def to_json(self) -> dict[str, Any]:
        result = self.evaluation
        return {
            "algorithm": result.algorithm,
            "size_penalty": self.size_penalty,
            "rules": result.rules,
            "size": result.size,
            "accuracy": result.accuracy,
            "standard_error": self.margin,
            "macro_f1": result.macro_f1,
            "suggested": self.suggested,
        }


def tradeoff(recipe: Recipe, table: Table, folds: Folds, penalties: Sequence[float]) -> list[Point]:
    """A point for each size penalty, highest first, all on the same folds."""
    penalties = sorted(set(penalties), reverse=True)
    priced = [replace(recipe, options=replace(recipe.options, size_penalty=penalty)) for penalty in penalties]
    results = cross_validate(priced, table, folds)
    best = max(results, key=lambda result: result.accuracy)
    close = (result for result in results if result.accuracy >= best.accuracy - _margin(best))
    suggested = min(close, key=lambda result: result.size)
    pairs = zip(penalties, results, strict=True)
    return [Point(penalty, result, _margin(result), result is suggested) for penalty, result in pairs]


def _margin(result: Evaluation) -> float:
    return float((result.accuracy * (1 - result.accuracy) / result.rows) ** 0.5)
