"""Training rows as records: each a run of item numbers, one of them a class."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from rulebase.counting.counters import Counts
from rulebase.counting.discretise import Discretisation, learn_cuts
from rulebase.counting.items import Items
from rulebase.counting.tidlists import Transactions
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
        table = training.table if cut_on is None else training.table.only(training.row_numbers()[cut_on])
        cuts = learn_cuts(table, training.inputs, training.label_sql, options)
        items = Items((*training.inputs, replace(training.target, values=training.classes)), cuts)
        data = Itemised(training, Transactions(training.table, items, cache=training.cache))
        db, rows = table.db, data.transactions.horizontal
        (lengths,), (flat,) = (db.arrays(f"SELECT {cell} FROM {rows}") for cell in ("len(items)", "unnest(items)"))
        return cls(data, lengths, flat.astype(np.int32, copy=False))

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
