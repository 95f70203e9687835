"""The `sql` engine: supports counted by DuckDB, block by block, so that the data may exceed memory."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rulebase.counting.counters import Counts
from rulebase.counting.ordering import starts_of_runs
from rulebase.counting.tidlists import Transactions
from rulebase.database import statement
from rulebase.feedback import progress
from rulebase.model.rule_array import Indices

_WORDS_A_STATEMENT = 2**23
"""Bounds a statement's memory, and its time to a fraction of a second."""
_FEWEST_WORDS = 2**19
"""A smaller job is not worth sharing among threads."""
_BYTES_A_WORD = 128
"""With its copies in a statement's joins, and room for the tables beside them."""
_WORDS_A_ROW = 16
"""What a row of a statement costs beside its bits."""


class SqlCounter:
    def __init__(self, transactions: Transactions) -> None:
        self.transactions = transactions
        self.db = transactions.table.db
        self.tidlists = transactions.vertical

    def count(self, itemsets: Indices) -> Counts:
        return np.asarray(self.count_by_class(itemsets).sum(axis=1, dtype=np.int64))

    def count_by_class(self, itemsets: Indices) -> NDArray[Any]:
        """(sets, classes). There is a single column unless the transactions are `ByClass`."""
        if itemsets.shape[1] == 1:
            itemsets = itemsets.repeat(2, axis=1)
        labels, weights = np.array([(max(run.label, 0), run.weight) for run in self.transactions.blocks]).T
        classes, jobs = int(labels.max()) + 1, list(self._jobs(len(itemsets)))

        def count_part(job: tuple[slice, range]) -> NDArray[Any]:
            sets = itemsets[job[0]]
            candidates, blocks, supports = self._count(sets, job[1])
            return np.bincount(candidates * classes + labels[blocks], supports * weights[blocks], len(sets) * classes)

        counts = np.zeros((len(itemsets), classes), np.min_scalar_type(self.transactions.table.size))
        with progress("Counting", len(jobs)) as advance:
            for (sets, _), part in zip(jobs, self.db.map(count_part, jobs), strict=True):
                counts[sets] += part.reshape(-1, classes).astype(counts.dtype)
                advance(1)
        return counts

    def _jobs(self, count: int) -> Iterator[tuple[slice, range]]:
        """The candidates and the blocks for each statement. Blocks come first, so that each is read from disk once."""
        widths = [run.words + _WORDS_A_ROW for run in self.transactions.blocks]
        lists = 2 * int(self.transactions.listed.sum())  # which every statement reads, and copies
        budget = min(_WORDS_A_STATEMENT, max(_FEWEST_WORDS, (count + lists) * sum(widths) // self.db.threads))
        if limit := self.db.resources.memory_limit:
            budget = min(budget, limit // (_BYTES_A_WORD * self.db.threads))
        groups = np.cumsum([0, *widths[:-1]]) // max(1, budget // (1 + lists + min(count, 8 * lists)))
        edges = [*np.flatnonzero(starts_of_runs(groups[:, None])).tolist(), len(widths)]
        for start, stop in pairwise(edges):
            chunk = -(-budget // sum(widths[start:stop]))
            yield from ((slice(first, first + chunk), range(start, stop)) for first in range(0, count, chunk))

    def _count(self, itemsets: Indices, blocks: range) -> list[Counts]:
        starts = starts_of_runs(itemsets[:, :-1])
        prefixes = {f"item{i}": np.ascontiguousarray(items) for i, items in enumerate(itemsets[starts, :-1].T)}
        select = statement(
            "count_supports",
            tidlists=self.tidlists,
            start=blocks.start,
            stop=blocks.stop,
            intersection=" & ".join(f"t{i}.bits" for i in range(len(prefixes))),
            joins=" ".join(
                f"LEFT JOIN lists t{i} ON t{i}.item = item{i} AND t{i}.block = blocks.block "
                f"AND t{i}.item BETWEEN {items.min()} AND {items.max()}"
                for i, items in enumerate(prefixes.values())
            ),
        )
        candidates = {
            "candidate": np.arange(len(itemsets)),
            "prefix": np.cumsum(starts) - 1,
            "item": np.ascontiguousarray(itemsets[:, -1]),
        }
        with self.db.connection.cursor() as cursor:
            cursor.register("prefixes", {"prefix": np.arange(starts.sum()), **prefixes})
            cursor.register("candidates", candidates)
            return list(cursor.execute(select).fetchnumpy().values())


class OpenRowCounter(SqlCounter):
    """For learners that cover rows one rule at a time. The item `open` is held by the rows still to cover."""

    def __init__(self, transactions: Transactions) -> None:
        super().__init__(transactions)
        self.open = len(transactions.items)
        select = statement(
            "open_all_rows", tidlists=self.tidlists, item=self.open, first_class=transactions.first_class
        )
        self._open_list = self.db.create("open_rows", select)
        self.tidlists = f"(FROM {self.tidlists} UNION ALL FROM {self._open_list})"

    def close(self, itemset: Sequence[int]) -> None:
        """The rows that hold all these items are no longer open."""
        parts = {"open": self._open_list, "tidlists": self.transactions.vertical, "length": len(itemset)}
        self.db.run(statement("close_rows", items=", ".join(map(str, itemset)), **parts))
