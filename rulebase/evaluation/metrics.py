"""The confusion matrix, and the figures derived from it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from rulebase.database import identifier
from rulebase.inference.batch import answer
from rulebase.model.model import Model
from rulebase.table import Table

NO_DECISION = "(no decision)"

Confusion = Counter[tuple[str, str | None]]
"""(actual class, prediction) -> rows."""


def confusion_of(model: Model, table: Table) -> Confusion:
    """On rows that all have a class."""
    answers = answer(table.db, model, table.relation)
    select = f"SELECT {identifier(model.target)}, {answers.prediction}, count(*) FROM {answers.relation} GROUP BY ALL"
    return Counter({(actual, predicted): rows for actual, predicted, rows in table.db.rows(select)})


@dataclass(frozen=True)
class Evaluation:
    """Held-out figures, pooled over the folds. `rules`, `size` and `fit_seconds` are means over them."""

    algorithm: str
    method: str
    classes: Sequence[str]
    counts: Confusion
    rules: float
    size: float
    fit_seconds: float | None
    baseline: float | None
    """The accuracy of always answering the training rows' commonest class."""
    details: Mapping[str, Any] = field(default_factory=dict)
    """Further JSON keys, where they apply."""

    @property
    def rows(self) -> int:
        return self.counts.total()

    @property
    def accuracy(self) -> float:
        return sum(rows for (actual, predicted), rows in self.counts.items() if actual == predicted) / self.rows

    @property
    def labels(self) -> list[str]:
        """The classes that occur or are predicted."""
        seen = {label for pair in self.counts for label in pair if label is not None}
        return [label for label in self.classes if label in seen] + sorted(seen.difference(self.classes))

    @property
    def per_class(self) -> dict[str, dict[str, Any]]:
        actual: Counter[str | None] = Counter()
        predicted: Counter[str | None] = Counter()
        for (label, prediction), rows in self.counts.items():
            actual[label] += rows
            predicted[prediction] += rows
        return {
            label: {
                "rows": actual[label],
                "recall": self.counts[label, label] / actual[label] if actual[label] else None,
                "precision": self.counts[label, label] / predicted[label] if predicted[label] else None,
                "f1": 2 * self.counts[label, label] / (actual[label] + predicted[label]),
            }
            for label in self.labels
        }

    @property
    def macro_f1(self) -> float:
        scores: list[float] = [figures["f1"] for figures in self.per_class.values()]
        return sum(scores) / len(scores)

    @property
    def confusion(self) -> dict[str, dict[str, int]]:
        """Actual class -> prediction -> rows."""
        labels = self.labels
        predictions = [*labels, *([None] if any(predicted is None for _, predicted in self.counts) else [])]
        return {actual: {p or NO_DECISION: self.counts[actual, p] for p in predictions} for actual in labels}

    def to_json(self) -> dict[str, Any]:
        keys = ("algorithm", "method", "rows", "accuracy", "baseline", "macro_f1", "rules", "size", "fit_seconds")
        return {key: getattr(self, key) for key in (*keys, "per_class", "confusion")} | dict(self.details)
