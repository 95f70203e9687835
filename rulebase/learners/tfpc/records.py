"""Training rows as records: each a run of item numbers, one of them a class."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from rulebase.counting.counters import Counts
from rulebase.counting.discretise import Discretisation
from rulebase.learners.itemised import Itemised
from rulebase.learners.training import Training
from rulebase.model.rule_array import Indices

Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Records:
    data: Itemised
    lengths: Counts
    items: Indices
    """Of one record after another, in row order."""

    @classmethod
    def of(cls, training: Training, options: Discretisation, cut_on: Mask | None = None) -> "Records":
        """All the rows, with numbers and dates cut where the rows in `cut_on` alone suggest."""
        table = None if cut_on is None else training.table.only(training.row_numbers()[cut_on])
        data = Itemised.of(training, options, table)
        lengths, items = data.transactions.in_memory
        return cls(data, lengths.astype(np.int64), items)

    def __len__(self) -> int:
        return len(self.lengths)

    def only(self, rows: Mask) -> "Records":
        return Records(self.data, self.lengths[rows], self.items[rows.repeat(self.lengths)])

    @cached_property
    def supports(self) -> Counts:
        return np.bincount(self.items, minlength=len(self.data.transactions.items))

    @property
    def class_counts(self) -> Counts:
        return self.supports[self.data.first_class :]

    def ranked_items(self, least: int) -> Indices:
        """The frequent items by falling frequency, and then the classes."""
        supports = self.supports[: self.data.first_class]
        order = np.argsort(-supports, kind="stable").astype(np.int32)
        return np.concatenate([order[supports[order] >= least], self.data.class_items])


def first_half(rows: int) -> Mask:
    return 2 * np.arange(rows) < rows
