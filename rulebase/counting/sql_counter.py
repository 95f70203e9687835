"""The `sql` engine: supports counted by DuckDB, block by block, so that the data may exceed memory."""

from collections.abc import Sequence

import numpy as np

from rulebase.counting.counters import Counts, starts_of_runs
from rulebase.counting.tidlists import Transactions
from rulebase.database import statement
from rulebase.feedback import progress
from rulebase.model.rule_array import Indices

_WORDS_A_STATEMENT = 2**23
"""Bounds a statement's memory, and its time to a fraction of a second."""
_BYTES_A_WORD = 256
"""With its copies in a statement's joins, and room for the tables beside them."""
_CANDIDATES_A_STATEMENT = 2**16


class SqlCounter:
    def __init__(self, transactions: Transactions) -> None:
        self.transactions = transactions
        self.db = transactions.table.db
        self.tidlists = transactions.vertical

    def count(self, itemsets: Indices) -> Counts:
        if itemsets.shape[1] == 1:
            itemsets = itemsets.repeat(2, axis=1)
        words, blocks = self.transactions.width // 64, self.transactions.blocks
        limit = self.db.resources.memory_limit
        budget = min(_WORDS_A_STATEMENT, limit // (_BYTES_A_WORD * self.db.threads)) if limit else _WORDS_A_STATEMENT
        chunk = max(1, min(_CANDIDATES_A_STATEMENT, budget // words))
        stride = max(1, budget // (words * (min(chunk, len(itemsets)) + len(self.transactions.items))))
        jobs = [(start, block) for start in range(0, len(itemsets), chunk) for block in range(0, blocks, stride)]

        def count_part(job: tuple[int, int]) -> Counts:
            start, block = job
            return self._count(itemsets[start : start + chunk], block, min(block + stride, blocks) - 1)

        supports = np.zeros(len(itemsets), np.int64)
        with progress("Counting", len(jobs)) as advance:
            for (start, _), part in zip(jobs, self.db.map(count_part, jobs), strict=True):
                supports[start : start + chunk] += part
                advance(1)
        return supports

    def _count(self, itemsets: Indices, first_block: int, last_block: int) -> Counts:
        starts = starts_of_runs(itemsets[:, :-1])
        prefixes = {f"item{i}": np.ascontiguousarray(items) for i, items in enumerate(itemsets[starts, :-1].T)}
        places = range(len(prefixes))
        select = statement(
            "count_supports",
            tidlists=self.tidlists,
            first_block=first_block,
            last_block=last_block,
            intersection=" & ".join(f"t{i}.bits" for i in places),
            joins=" ".join(
                f"LEFT JOIN lists t{i} ON t{i}.item = item{i} AND t{i}.block = blocks.block" for i in places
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
            result = cursor.execute(select).fetchnumpy()
        return np.bincount(result["candidate"], result["support"], len(itemsets)).astype(np.int64)


class OpenRowCounter(SqlCounter):
    """For learners that cover rows one rule at a time. The item `open` is held by the rows still to cover."""

    def __init__(self, transactions: Transactions) -> None:
        super().__init__(transactions)
        self.open = len(transactions.items)
        shape = {"width": transactions.width, "blocks": transactions.blocks}
        self.tidlists = self.db.create(
            "tidlists", statement("open_all_rows", tidlists=self.tidlists, item=self.open, **shape)
        )

    def close(self, itemset: Sequence[int]) -> None:
        """The rows that hold all these items are no longer open."""
        items = ", ".join(map(str, itemset))
        self.db.run(statement("close_rows", tidlists=self.tidlists, item=self.open, items=items, length=len(itemset)))
