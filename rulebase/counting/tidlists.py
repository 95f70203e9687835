"""A table as transactions and as vertical tid-lists: for each item, a bit for every row that holds it."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from rulebase.counting.items import Items
from rulebase.database import statement
from rulebase.feedback import progress
from rulebase.model.rule_array import Indices
from rulebase.table import Parts, Table, Tidlists

BLOCK_ROWS = 65_536
_BLOCKS_AT_ONCE = 16
_USUAL_MEMORY = 4 * 10**9


@dataclass
class TidlistCache:
    """The link to the cache in the rulebase file: what it holds, and what it should hold next."""

    fetch: Callable[[str], Tidlists | None]
    built: Tidlists | None = None


@dataclass(frozen=True)
class Transactions:
    table: Table
    items: Items
    least_support: int = 1
    """Rarer items get no tid-list, and count as held by no row in any larger set."""
    cache: TidlistCache | None = None

    def at_least(self, least_support: int) -> "Transactions":
        """The same rows, with tid-lists only for the items that have this support."""
        narrowed = replace(self, least_support=least_support)
        vars(narrowed).update({name: vars(self)[name] for name in ("horizontal", "supports") if name in vars(self)})
        return narrowed

    @property
    def blocks(self) -> int:
        return max(1, -(-self.table.size // BLOCK_ROWS))

    @property
    def width(self) -> int:
        """The rows in a block: all blocks alike, in whole 64-bit words."""
        return 64 * max(1, -(-self.table.size // (64 * self.blocks)))

    @cached_property
    def _key(self) -> str:
        columns = [(each.name, each.kind, each.values, self.items.cuts.get(each.name)) for each in self.items.columns]
        return hashlib.sha256(json.dumps([self.table.size, self.least_support, columns]).encode()).hexdigest()

    @cached_property
    def _cached(self) -> Tidlists | None:
        return self.cache.fetch(self._key) if self.cache else None

    @cached_property
    def horizontal(self) -> str:
        """The name of a table (tid, items), with tids counted from 0 in row order."""
        if self._cached:
            return self._cached.transactions
        select = statement("transactions", items=self.items.sql(), relation=self.table.relation)
        return self.table.db.create("transactions", select)

    @cached_property
    def supports(self) -> NDArray[np.int64]:
        """The rows that hold each item."""
        if self.table.distributed:
            every = self.items
            return self.table.total(lambda part: Transactions(part, every).supports)
        select = f"SELECT item, count(*) FROM (SELECT unnest(items) AS item FROM {self.horizontal}) GROUP BY item"
        items, rows = self.table.db.arrays(select)
        supports = np.zeros(len(self.items), np.int64)
        supports[items] = rows
        return supports

    @cached_property
    def in_memory(self) -> tuple[Indices, Indices]:
        """How many items each row holds, and all their numbers, row after row."""
        lengths, items = (
            self.table.db.arrays(f"SELECT {cell} FROM {self.horizontal}")[0]
            for cell in ("len(items)::INTEGER", "unnest(items)")
        )
        return lengths, items

    def fit_in_memory(self, least_support: int) -> bool:
        """Whether the `memory` engine's arrays for the items with this support would take under half the limit."""
        supports = self.supports[self.supports >= least_support]
        needed = len(supports) * self.table.size // 4 + 16 * (int(self.supports.sum()) + self.table.size)
        return needed < (self.table.db.resources.memory_limit or _USUAL_MEMORY) // 2

    def pairs(self, items: Indices, leading: int, least: int, most: int) -> tuple[Indices, NDArray[np.int64]]:
        """Up to `most` of the pairs that `least` rows hold, as places among `items`, with their supports.

        A pair starts with one of the first `leading` items. They are counted row by row, which suits sparse data.
        """
        if self.table.distributed:
            every = self.items
            found = self.table.total(lambda part: [Transactions(part, every).pairs(items, leading, 1, 2**62)])
            distinct, which = np.unique(np.concatenate([pairs for pairs, _ in found]), axis=0, return_inverse=True)
            totals = np.bincount(which, np.concatenate([rows for _, rows in found])).astype(np.int64)
            return distinct[totals >= least][:most], totals[totals >= least][:most]
        db, bounds = self.table.db, {"leading": leading, "least": least, "most": most}
        with db.viewing({"item": items, "place": np.arange(len(items), dtype=np.int32)}) as wanted:
            *places, supports = db.arrays(
                statement("count_pairs", transactions=self.horizontal, wanted=wanted, **bounds)
            )
        return np.column_stack(places), supports

    @cached_property
    def vertical(self) -> str:
        """The name of a table (block, item, bits). An item that a block lacks has no row for it."""
        if self._cached:
            return self._cached.lists
        db, name = self.table.db, self.table.db.new_name("tidlists")
        db.run(f"CREATE TABLE {name} (block INTEGER, item INTEGER, bits BITSTRING USING COMPRESSION uncompressed)")
        parts = {"tidlists": name, "transactions": self.horizontal, "width": self.width}
        with (
            db.viewing({"item": np.flatnonzero(self.supports >= self.least_support)}) as wanted,
            progress("Building tid-lists", self.blocks) as advance,
        ):
            for block in range(0, self.blocks, _BLOCKS_AT_ONCE):
                start, stop = block * self.width, (block + _BLOCKS_AT_ONCE) * self.width
                db.run(statement("tidlists", wanted=wanted, start=start, stop=stop, **parts))
                advance(_BLOCKS_AT_ONCE)
        if self.cache:
            self.cache.built = Tidlists(self._key, self.items.to_json(), self.horizontal, name)
        return name

    @cached_property
    def bitmaps(self) -> NDArray[np.uint64]:
        """(items, words): the tid-lists in memory. The order of the bits is the same for all, but not the rows'."""
        words = self.width // 64
        bitmaps = np.zeros((len(self.items), self.blocks, words), np.uint64)
        result = self.table.db.run(f"SELECT item, block, bits::BLOB FROM {self.vertical}")
        while rows := result.fetchmany(2048):
            for item, block, bits in rows:
                bitmaps[item, block] = np.frombuffer(bits, np.uint64)
        return bitmaps.reshape(len(self.items), self.blocks * words)

    @cached_property
    def bitmap_parts(self) -> Parts[NDArray[np.uint64]]:
        """The `bitmaps` of each part of the table."""
        if not self.table.distributed:
            return Parts(self.bitmaps)
        every, least, supports = self.items, self.least_support, self.supports

        def prepare(part: Table) -> NDArray[np.uint64]:
            transactions = Transactions(part, every, least)
            vars(transactions)["supports"] = supports  # an item is rare or not in the whole table
            return transactions.bitmaps

        return self.table.prepared(prepare)
