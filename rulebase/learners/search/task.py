"""What a search is given: arrays and bounds, with no trace of tables or options."""

from typing import NamedTuple

from rulebase.learners.search.conjunctions import Array, Grid


class Task(NamedTuple):
    grid: Grid
    shares: Array
    """(classes, rows): the weight of each class in each row, real or made up."""
    real: Array
    """Likewise, from the real rows alone."""
    mistakes: float
    """The weight that the teacher gets wrong on rows that it has not seen."""
    max_length: int
    max_rules: int | None = None
    size_penalty: float = 1.0
    by_accuracy: bool = True
    """False where mistakes differ in cost, so that the best model may well make more than the teacher."""

    def only(self, rows: Array) -> "Task":
        """With no weight outside a mask of rows, and a like share of the mistakes."""
        shares = self.shares * rows
        mistakes = self.mistakes * float(shares.sum() / self.shares.sum())
        return self._replace(shares=shares, real=self.real * rows, mistakes=mistakes)
