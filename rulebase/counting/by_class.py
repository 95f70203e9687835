"""Transactions whose blocks each hold one class, so that one intersection counts a set in every class."""

from collections import Counter
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from rulebase.counting.tidlists import RUN_ROWS, Run, Transactions
from rulebase.database import statement

MERGED_FROM = 2_000_000
"""Rows. On a shorter table, merging them saves little more than it takes."""
_PROBED_ROWS, _MOST_DISTINCT = 1_000_000, 0.9
"""Rows are merged unless more than this share of the first so many differ."""


def by_class(transactions: Transactions) -> "ByClass":
    table, items, classes = transactions.table, transactions.items, transactions.classes
    if table.size >= MERGED_FROM:
        first_rows = f"(FROM {table.relation} LIMIT {_PROBED_ROWS})"
        distinct = table.db.value(f"SELECT count(DISTINCT hash({', '.join(items.cells())})) FROM {first_rows}")
        if distinct <= _MOST_DISTINCT * _PROBED_ROWS:
            return Merged(table, items, classes=classes)
    return ByClass(table, items, cache=transactions.cache, classes=classes)


class ByClass(Transactions):
    """Every row has a class, which is the last of its items."""

    _repeats = "1"

    @cached_property
    def runs(self) -> list[Run]:
        """A row that stands for 5 has a bit in a run of weight 1, and another in a run of weight 4."""
        sizes: Counter[tuple[int, int, int]] = Counter()
        keys = f"tid - tid % {RUN_ROWS}, items[-1], {self._repeats}::BIGINT"
        for start, item, repeats, rows in self.table.db.rows(
            f"SELECT {keys}, count(*) FROM {self.horizontal} GROUP BY ALL"
        ):
            sizes.update({(start, item, 2**bit): rows for bit in range(repeats.bit_length()) if repeats >> bit & 1})
        return [
            Run(
                f"SELECT row_number() OVER () - 1 AS tid, items FROM {self.horizontal} AS rows WHERE rows.tid "
                f"BETWEEN {start} AND {start + RUN_ROWS - 1} AND items[-1] = {item} AND {self._repeats} & {weight} > 0",
                rows,
                item - self.first_class,
                weight,
            )
            for (start, item, weight), rows in sorted(sizes.items())
        ]


class Merged(ByClass):
    """Rows that hold the same items are held once. Cut into intervals, a long table has few different rows."""

    _repeats = "repeats"

    @cached_property
    def horizontal(self) -> str:
        names = [f'" item {place}"' for place in range(len(self.items.columns))]
        cells = ", ".join(f"{cell} AS {name}" for cell, name in zip(self.items.cells(), names, strict=True))
        select = statement("merge_rows", items=self.items.sql(names), cells=cells, relation=self.table.relation)
        return self.table.db.create("transactions", select)

    @cached_property
    def supports(self) -> NDArray[np.int64]:
        held = f"(SELECT unnest(items) AS item, repeats FROM {self.horizontal})"
        items, rows = self.table.db.arrays(f"SELECT item, sum(repeats)::BIGINT FROM {held} GROUP BY item")
        return np.bincount(items, rows, len(self.items)).astype(np.int64)
