"""The interface by which every search counts supports, and the engines that implement it."""

from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from rulebase.counting.tidlists import Bitmaps, Transactions
from rulebase.errors import RulebaseError
from rulebase.model.rule_array import Indices

Counts = NDArray[np.int64]

ENGINES = ("sql", "memory", "spark")


class Counter(Protocol):
    def count(self, itemsets: Indices) -> Counts:
        """The rows that hold all the items of each set. (sets, length), unpadded; fastest when sorted."""


class PartsCounter:
    """The `spark` engine: each worker counts its parts as the `memory` engine would, and the sums are exact."""

    def __init__(self, transactions: Transactions) -> None:
        if not transactions.table.distributed:
            raise RulebaseError("--engine spark is for `learn` and `mine`, on Parquet files or a Spark DataFrame.")
        self.parts = transactions.bitmap_parts

    def count(self, itemsets: Indices) -> Counts:
        def count_part(bitmaps: Bitmaps) -> Counts:
            from rulebase.counting.memory_counter import count_bitmaps

            return count_bitmaps(bitmaps.bits, np.ascontiguousarray(bitmaps.places[itemsets]))

        return self.parts.total(count_part) if len(itemsets) else np.zeros(0, np.int64)


def make_counter(engine: str, transactions: Transactions) -> Counter:
    if engine == "spark":
        return PartsCounter(transactions)
    if engine == "memory":
        from rulebase.counting.memory_counter import MemoryCounter

        return MemoryCounter(transactions)
    from rulebase.counting.sql_counter import SqlCounter

    return SqlCounter(transactions)
