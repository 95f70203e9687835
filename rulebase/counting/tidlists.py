"""A table as transactions and as vertical tid-lists: for each item, a bit for every row that holds it."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from rulebase.counting.items import Items
from rulebase.database import literal, statement
from rulebase.feedback import progress
from rulebase.model.rule_array import NONE, Indices
from rulebase.table import Parts, Table, Tidlists

BLOCK_ROWS = 65_536
RUN_ROWS = 16 * BLOCK_ROWS
_USUAL_MEMORY = 4 * 10**9


class Run(NamedTuple):
    """Rows whose tid-lists one statement builds, as blocks of one width."""

    select: str
    """Gives (tid, items), with tids counted from 0."""
    rows: int
    label: int = NONE
    """The class of them all, if they share one."""
    weight: int = 1
    """How many times each counts."""

    @property
    def blocks(self) -> int:
        return -(-self.rows // BLOCK_ROWS)

    @property
    def words(self) -> int:
        """A block's width, in 64-bit words."""
        return -(-self.rows // (64 * self.blocks))


class Bitmaps(NamedTuple):
    """Tid-lists in memory. The order of the bits is the same for all, but is not the rows'."""

    bits: NDArray[np.uint64]
    """(tid-lists, words)"""
    places: Indices
    """Where each item is in `bits`. Those without a tid-list share an empty one."""
    weights: NDArray[np.int64]
    """How many times each bit of a word counts."""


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
    classes: int = 0
    """The last so many items are classes, which get a tid-list however rare they are."""

    def at_least(self, least_support: int) -> Self:
        """The same rows, with tid-lists only for the items that have this support."""
        narrowed = replace(self, least_support=least_support)
        vars(narrowed).update({name: vars(self)[name] for name in ("horizontal", "supports") if name in vars(self)})
        return narrowed

    @property
    def first_class(self) -> int:
        return len(self.items) - self.classes

    @cached_property
    def listed(self) -> NDArray[np.bool_]:
        """Whether each item has a tid-list."""
        return (self.supports >= self.least_support) | (np.arange(len(self.items)) >= self.first_class)

    @cached_property
    def runs(self) -> list[Run]:
        select = f"SELECT tid % {RUN_ROWS} AS tid, items FROM {self.horizontal} AS rows WHERE rows.tid BETWEEN "
        starts = range(0, self.table.size, RUN_ROWS)
        return [Run(f"{select}{at} AND {at + RUN_ROWS - 1}", min(RUN_ROWS, self.table.size - at)) for at in starts]

    @cached_property
    def blocks(self) -> list[Run]:
        """The run that each block is part of."""
        return [run for run in self.runs for _ in range(run.blocks)]

    @cached_property
    def _key(self) -> str:
        columns = [(each.name, each.kind, each.values, self.items.cuts.get(each.name)) for each in self.items.columns]
        parts = [type(self).__name__, self.table.size, self.least_support, self.classes, columns]
        return hashlib.sha256(json.dumps(parts).encode()).hexdigest()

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
        places = np.full(len(self.items), NONE)
        places[items] = np.arange(len(items))
        parts = {"places": literal(str(places.tolist())), "leading": leading, "least": least, "most": most}
        *pair, supports = self.table.db.arrays(statement("count_pairs", transactions=self.horizontal, **parts))
        return np.column_stack(pair), supports

    @cached_property
    def vertical(self) -> str:
        """The name of a table (block, item, bits). An item that a block lacks has no row for it."""
        if self._cached:
            return self._cached.lists
        db, name, block = self.table.db, self.table.db.new_name("tidlists"), 0
        db.run(f"CREATE TABLE {name} (block INTEGER, item INTEGER, bits BITSTRING USING COMPRESSION uncompressed)")
        wanted = "".join(np.where(self.listed, "1", "0"))
        with progress("Building tid-lists", len(self.blocks)) as advance:
            for run in self.runs:
                shape = {"first_block": block, "width": 64 * run.words}
                db.run(statement("tidlists", tidlists=name, rows=run.select, wanted=wanted, **shape))
                block += run.blocks
                advance(run.blocks)
        if self.cache:
            self.cache.built = Tidlists(self._key, self.items.to_json(), self.horizontal, name)
        return name

    @cached_property
    def bitmaps(self) -> Bitmaps:
        return self.bitmaps_of(0, len(self.blocks))

    def bitmaps_of(self, start: int, stop: int) -> Bitmaps:
        """Those of a range of blocks."""
        words, weights = np.array([(run.words, run.weight) for run in self.blocks[start:stop]], int).reshape(-1, 2).T
        firsts, places = np.append(0, words.cumsum()), self.listed.cumsum(dtype=np.int32) * self.listed
        bits = np.zeros((self.listed.sum() + 1, firsts[-1]), np.uint64)
        select = f"SELECT item, block - {start}, bits::BLOB FROM {self.vertical}"
        result = self.table.db.run(f"{select} WHERE block >= {start} AND block < {stop}")
        while rows := result.fetchmany(2048):
            for item, block, blob in rows:
                bits[places[item], firsts[block] : firsts[block + 1]] = np.frombuffer(blob, np.uint64)
        return Bitmaps(bits, places, weights.repeat(words))

    @cached_property
    def bitmap_parts(self) -> Parts[Bitmaps]:
        """The `bitmaps` of each part of the table."""
        if not self.table.distributed:
            return Parts(self.bitmaps)
        every, least, classes, supports = self.items, self.least_support, self.classes, self.supports

        def prepare(part: Table) -> Bitmaps:
            transactions = Transactions(part, every, least, classes=classes)
            vars(transactions)["supports"] = supports  # an item is rare or not in the whole table
            return transactions.bitmaps

        return self.table.prepared(prepare)
