"""Ways to divide rows into training and test parts."""

import heapq
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rulebase.database import identifier
from rulebase.errors import RulebaseError, counted
from rulebase.feedback import notice
from rulebase.files import PathLike, read_text
from rulebase.table import ROW, Table

Ints = NDArray[np.int64]
DEFAULT_FOLDS = 10


class Folds(NamedTuple):
    description: str
    rows: Ints
    """`ROW` numbers."""
    folds: Ints
    """The fold of each, counted from 0."""
    forward: bool = False
    """Whether each fold is tested on a model of the earlier folds only."""

    @property
    def tests(self) -> int:
        return int(self.folds.max()) + 1 - self.forward

    def splits(self) -> Iterator[tuple[Ints, Ints]]:
        """Training and test rows."""
        for fold in range(self.forward, self.tests + self.forward):
            yield self.rows[self.folds < fold if self.forward else self.folds != fold], self.rows[self.folds == fold]


def stratified(table: Table, target: str, count: int | None = None, seed: int = 0) -> Folds:
    """Each class is shuffled, then dealt out in turn."""
    rows, classes = _ranks(table, target)
    count = _checked(count, len(rows), "row")
    order = np.lexsort([_shuffled(len(rows), seed), classes])
    return Folds(f"{count}-fold stratified cross-validation", rows, np.argsort(order) % count)


def grouped(table: Table, column: str, count: int | None = None, seed: int = 0) -> Folds:
    """Rows that share a value stay together. The largest groups go first, each to the emptiest fold."""
    rows, groups = _ranks(table, column)
    sizes = np.bincount(groups)
    count = _checked(count, len(sizes), "group")
    emptiest, folds = [(0, fold) for fold in range(count)], np.zeros(len(sizes), np.int64)
    for group in np.lexsort([_shuffled(len(sizes), seed), -sizes]):
        size, folds[group] = emptiest[0]
        heapq.heapreplace(emptiest, (size + int(sizes[group]), int(folds[group])))
    return Folds(f"{count}-fold cross-validation, grouped by {column}", rows, folds[groups])


def in_time_order(table: Table, column: str, count: int | None = None) -> Folds:
    """Consecutive periods of about equal size. Rows of one moment are never parted."""
    if not table.column(column).kind.ordered:
        raise RulebaseError(
            f"--time needs a column of dates or numbers, but '{column}' holds text. "
            "If they are dates, load the file with a --date-format such as %Y-%m."
        )
    rows, moments = _ranks(table, column)
    sizes = np.bincount(moments)
    count = _checked(count, len(sizes) - 1, "later moment")
    periods = np.unique((np.cumsum(sizes) - sizes) * (count + 1) // len(rows), return_inverse=True)[1]
    if not periods.max():
        periods[-1] = 1
    description = f"{counted(int(periods.max()), 'period')} by {column}, each predicted from the earlier ones"
    return Folds(description, rows, periods[moments], forward=True)


def from_file(table: Table, path: PathLike, dataset_rows: int) -> Folds:
    """One line for each row of the dataset, naming its fold."""
    names = _fold_names(path)
    if len(names) == dataset_rows + 1 and names[0] not in names[1:] and not names[0].isdecimal():
        notice(f"Took the first line of {path}, '{names.pop(0)}', for a heading.")
    if len(names) != dataset_rows:
        raise RulebaseError(
            f"{path} names {counted(len(names), 'fold')}, but the data has {counted(dataset_rows, 'row')}. "
            "Give one line a row."
        )
    rows = table.db.arrays(f"SELECT {ROW} FROM {table.relation}")[0]
    distinct, folds = np.unique(np.array(names)[rows], return_inverse=True)
    if len(distinct) < 2:
        raise RulebaseError(f"{path} puts every row in one fold. It needs at least two.")
    return Folds(f"{len(distinct)} given folds", rows, folds)


def _fold_names(path: PathLike) -> list[str]:
    names = []
    for line, text in enumerate(read_text(path).splitlines(), 1):
        cells = [cell for part in re.split("[,;\t]", text) if (cell := part.strip(' "'))]
        if len(cells) > 1:  # With a row number beside it, every row would be a fold of its own.
            raise RulebaseError(f"{path}, line {line}, has {len(cells)} cells. Give only the name of the row's fold.")
        names += cells
    return names


def _ranks(table: Table, name: str) -> tuple[Ints, Ints]:
    """The rows, and the rank of each one's value among the column's distinct values."""
    cell = identifier(table.column(name).name)
    if missing := table.where(f"{cell} IS NULL").size:
        raise RulebaseError(f"'{name}' is missing in {counted(missing, 'row')}, which no fold could take. Fill it in.")
    rows, ranks = table.db.arrays(
        f"SELECT {ROW}, dense_rank() OVER (ORDER BY {cell}) - 1 FROM {table.relation} ORDER BY 1"
    )
    return rows, ranks


def _shuffled(count: int, seed: int) -> NDArray[Any]:
    return np.random.RandomState(seed).permutation(count)  # the generator whose stream numpy keeps frozen


def _checked(count: int | None, available: int, noun: str) -> int:
    if available < (count or 2):
        raise RulebaseError(
            f"{counted(available, noun)} cannot fill {count or 2} folds. Give fewer --folds or more data."
        )
    return count or min(DEFAULT_FOLDS, available)
