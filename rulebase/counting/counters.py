"""The interface by which every search counts supports, and the engines that implement it."""

from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from rulebase.counting.tidlists import Transactions
from rulebase.model.rule_array import Indices

Counts = NDArray[np.int64]

ENGINES = ("sql", "memory")


class Counter(Protocol):
    def count(self, itemsets: Indices) -> Counts:
        """The rows that hold all the items of each set. (sets, length), unpadded; fastest when sorted."""


def make_counter(engine: str, transactions: Transactions) -> Counter:
    if engine == "memory":
        from rulebase.counting.memory_counter import MemoryCounter

        return MemoryCounter(transactions)
    from rulebase.counting.sql_counter import SqlCounter

    return SqlCounter(transactions)


def starts_of_runs(rows: Indices) -> NDArray[np.bool_]:
    """Whether each row differs from the one before."""
    starts = np.zeros(len(rows), np.bool_)
    starts[:1] = True
    for column in rows.T:
        starts[1:] |= column[1:] != column[:-1]
    return starts
