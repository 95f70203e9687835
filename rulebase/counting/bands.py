"""An ordered column as bands of values with their class counts, made finer only where a search asks.

A column of measurements may differ in every row. Bands let it be cut exactly without holding it in memory.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from operator import add
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rulebase.counting.ranges import pairs_in_ranges
from rulebase.database import statement
from rulebase.table import ROW, Table

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]

FEW_VALUES = 2**15
"""Up to so many different values are counted one by one from the start."""
RUN_ROWS = 2**21
NEW_BANDS = 2**12
"""What one pass over the column makes of the doubtful bands, unless that would be under `LEAST_PIECES` each."""
LEAST_PIECES = 8


@dataclass(frozen=True)
class Bands:
    low: Floats
    high: Floats
    """The least and the greatest value that each band holds."""
    counts: Integers
    """(bands, classes)"""

    def __add__(self, other: "Bands") -> "Bands":
        """The same bands over the rows of both."""
        return Bands(np.minimum(self.low, other.low), np.maximum(self.high, other.high), self.counts + other.counts)

    def __getitem__(self, which: Any) -> "Bands":
        return Bands(self.low[which], self.high[which], self.counts[which])

    def __len__(self) -> int:
        return len(self.low)


class Finding(NamedTuple):
    gaps: list[int]
    """Where to cut. Gap i lies after band i."""
    doubtful: list[int]
    """The bands inside which a cut might do better."""


def settle(table: Table, value: str, label: str, search: Callable[[Bands], Finding]) -> tuple[Bands, list[int]]:
    """The gaps that `search` would find among all the different values, and bands fine enough to show them.

    `value` is SQL for the column on its axis, and `label` numbers the classes from 0.
    """
    if table.size <= FEW_VALUES or _different_values(table, value) <= FEW_VALUES:
        bands = _each_value(table, value, label)
        return bands, search(bands).gaps if len(bands) else []
    with TemporaryDirectory(dir=table.db.folder) as folder:
        spill = None if table.distributed else Path(folder)  # Spark keeps what its workers prepare
        runs = table.prepared(lambda part: _sorted_runs(part, value, label, spill))
        classes = 1 + max(runs.total(lambda held: [run.last_class for run in held]))

        def pieces_of(low: Floats, high: Floats) -> Bands:
            starts, ends = _pieces(_keys(low), _keys(high))
            pieces: Bands = runs.total(lambda held: reduce(add, (run.count(starts, ends, classes) for run in held)))
            return pieces[pieces.counts.any(axis=1)]

        bands = pieces_of(np.array([-np.inf]), np.array([np.inf]))
        while True:
            gaps, doubtful = search(bands)
            opened = np.isin(np.arange(len(bands)), doubtful) & (bands.low < bands.high)
            if not opened.any():
                return bands, gaps
            bands = _in_order(bands[~opened], pieces_of(bands.low[opened], bands.high[opened]))


def _different_values(table: Table, value: str) -> int:
    select = f"SELECT approx_count_distinct({value}) FROM {table.relation}"
    return table.total(lambda part: int(part.db.value(select)))


def _each_value(table: Table, value: str, label: str) -> Bands:
    select = statement("value_counts", value=value, label=label, relation=table.relation)
    values, labels, rows = map(np.concatenate, zip(*table.total(lambda part: [part.db.arrays(select)]), strict=True))
    distinct, places = np.unique(values, return_inverse=True)
    counts = np.zeros((len(distinct), labels.max(initial=0) + 1), np.int64)
    np.add.at(counts, (places, labels), rows)
    return Bands(distinct, distinct, counts)


def _in_order(*parts: Bands) -> Bands:
    bands = Bands(*map(np.concatenate, zip(*((part.low, part.high, part.counts) for part in parts), strict=True)))
    return bands[bands.low.argsort(kind="stable")]


def _keys(values: Floats) -> Integers:
    """Floats as whole numbers in the same order. Even steps in these part any range within a few passes."""
    return _mirrored((values + 0.0).view(np.int64))  # adding zero turns -0.0 into 0.0


def _mirrored(bits: Integers) -> Integers:
    """Reverses the order of the negative numbers, and so undoes itself."""
    return bits ^ (bits >> 63 & np.iinfo(np.int64).max)


def _pieces(low: Integers, high: Integers) -> tuple[Integers, Integers]:
    """The first and last key of each piece of some ranges. A short range has empty pieces."""
    count = max(LEAST_PIECES, NEW_BANDS // len(low))
    steps = np.maximum(1, high // count - low // count)
    starts = np.minimum(low[:, None] + steps[:, None] * np.arange(count), high[:, None])
    return starts.ravel(), np.column_stack([starts[:, 1:] - 1, high]).ravel()


@dataclass(frozen=True)
class _Run:
    """Some rows in the order of their values. On a long table the arrays wait in files."""

    arrays: tuple[NDArray[Any] | Path, ...]
    """The keys and the classes."""
    last_class: int

    def count(self, starts: Integers, ends: Integers, classes: int) -> Bands:
        keys, labels = (np.load(each, "r") if isinstance(each, Path) else each for each in self.arrays)
        first, stop = keys.searchsorted(starts), keys.searchsorted(ends, "right")
        counts = np.zeros(len(starts) * classes, np.int64)
        for pieces, rows in pairs_in_ranges(first, stop):
            counts += np.bincount(pieces * classes + labels[rows], minlength=len(counts))
        low, high, held = np.full(len(starts), np.inf), np.full(len(starts), -np.inf), first < stop
        low[held], high[held] = (_mirrored(keys[at[held]]).view(np.float64) for at in (first, stop - 1))
        return Bands(low, high, counts.reshape(-1, classes))


def _sorted_runs(table: Table, value: str, label: str, spill: Path | None) -> list[_Run]:
    firsts = range(0, table.db.value(f"SELECT coalesce(max({ROW}), 0) + 1 FROM {table.relation}"), RUN_ROWS)
    select = f"SELECT {value} AS value, {label}::USMALLINT AS label FROM {table.relation} WHERE {value} IS NOT NULL"

    def kept(array: NDArray[Any]) -> NDArray[Any] | Path:
        if not spill or len(firsts) == 1:
            return array
        np.save(path := spill / f"{table.db.new_name('run')}.npy", array)
        return path

    def sort(first: int) -> _Run:
        values, labels = table.db.arrays(f"{select} AND {ROW} BETWEEN {first} AND {first + RUN_ROWS - 1}")
        order = values.argsort()
        return _Run((kept(_keys(values[order])), kept(labels[order])), int(labels.max(initial=0)))

    return list(map(sort, firsts))
