"""The confusion matrix, cut to a size that can be read."""

from typing import NamedTuple

from rulebase.evaluation.metrics import Evaluation

MOST_CLASSES = 30


class MatrixRow(NamedTuple):
    label: str
    cells: list[int]
    """One for each of the matrix's `labels`, then for each of its `further` answers."""
    rows: int
    recall: float | None


class Matrix(NamedTuple):
    labels: list[str]
    further: list[str]
    rows: list[MatrixRow]
    left_out: int


def matrix(scores: Evaluation) -> Matrix:
    """Of many classes, the commonest."""
    figures = scores.per_class
    commonest = set(sorted(figures, key=lambda label: -figures[label]["rows"])[:MOST_CLASSES])
    labels = [label for label in figures if label in commonest]
    undecided = any(predicted is None for _, predicted in scores.counts)
    left_out = len(figures) - len(labels)

    def row(actual: str) -> MatrixRow:
        total, unanswered = figures[actual]["rows"], scores.counts[actual, None]
        cells = [scores.counts[actual, predicted] for predicted in labels]
        cells += [total - sum(cells) - unanswered] * bool(left_out) + [unanswered] * undecided
        return MatrixRow(actual, cells, total, figures[actual]["recall"])

    further = ["another class"] * bool(left_out) + ["no decision"] * undecided
    return Matrix(labels, further, list(map(row, labels)), left_out)
