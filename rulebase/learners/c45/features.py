"""What a tree can test, and the training rows coded once as small integers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rulebase.counting.discretise import Discretisation, learn_cuts
from rulebase.counting.items import Item, Items
from rulebase.database import identifier
from rulebase.errors import RulebaseError
from rulebase.learners.training import Training
from rulebase.model.columns import Column, Kind, find_column
from rulebase.model.conditions import Condition, Op
from rulebase.table import Table, axis_sql, code_sql, conjunction_sql

UNKNOWN = 0
"""The code of a missing value. Branches, and the distinct values of a continuous feature, count from 1."""
MAX_CELLS = 250_000_000

Floats = NDArray[np.float64]
Unsigned = NDArray[np.uint32]
"""Rows, codes and labels. Compiled loops index faster with unsigned numbers."""


class Feature(NamedTuple):
    """A column, or one item of a basket."""

    column: Column
    branches: tuple[Item, ...] | None = None
    """None if it is continuous. An item has two: `has`, and an empty one, as no condition says "lacks"."""

    def sql(self) -> str:
        """The branch of each row or, if continuous, its place on the column's axis, with NaN for missing."""
        cell = identifier(self.column.name)
        if self.branches is None:
            return f"coalesce({axis_sql(self.column)}, 'NaN'::DOUBLE)"
        if self.column.kind is Kind.TEXT:
            values = [str(branch[0].value) for branch in self.branches]
            return f"coalesce({code_sql(cell, values)} + 1, {UNKNOWN})"
        choices = "".join(f"WHEN {conjunction_sql(each)} THEN {code} " for code, each in enumerate(self.branches, 1))
        return f"CASE WHEN {cell} IS NULL THEN {UNKNOWN} {choices}ELSE {UNKNOWN} END"


class Coded(NamedTuple):
    """The rows as the kernels take them."""

    codes: Unsigned
    """(rows, features)"""
    labels: Unsigned
    class_count: int
    sizes: NDArray[np.int64]
    """How many distinct known values each feature has."""
    continuous: NDArray[np.bool_]


class Test(NamedTuple):
    """The rows whose code for a feature lies between two codes, inclusive: one branch of one node."""

    feature: int
    low: int
    high: int


@dataclass(frozen=True)
class Data:
    features: Sequence[Feature]
    classes: tuple[str, ...]
    coded: Coded
    values: Sequence[Floats]
    """The distinct values of each continuous feature, rising; empty for the others."""

    def conditions(self, test: Test) -> Item:
        column, branches = self.features[test.feature]
        if branches is not None:
            return branches[test.low - 1]
        op, code = (Op.LE, test.high) if test.low == 1 else (Op.GT, test.low - 1)
        return (Condition(column.name, op, column.kind.from_axis(self.values[test.feature][code - 1])),)

    def gain_factors(self, costs: Mapping[str, float], inputs: Sequence[Column]) -> Floats:
        by_column = {column.name: 1.0 for column in inputs}
        by_column |= {find_column(inputs, name).name: cost for name, cost in costs.items()}
        lowest = min(by_column.values(), default=1.0)
        return np.array([lowest / by_column[feature.column.name] for feature in self.features])


def read_cells(table: Table, expressions: Sequence[str]) -> list[NDArray[Any]]:
    named = ", ".join(f"{expression} AS c{index}" for index, expression in enumerate(expressions))
    return table.db.arrays(f"SELECT {named} FROM {table.relation}") if expressions else []


def encode(training: Training, options: Discretisation) -> Data:
    features = _features(training, options)
    if len(features) * training.size > MAX_CELLS:
        raise RulebaseError(
            f"c45 holds its rows in memory, and {training.size:,} rows of {len(features):,} columns or basket items "
            f"pass its limit of {MAX_CELLS:,} cells. Leave columns out with --ignore, or use another algorithm."
        )
    *cells, labels = read_cells(training.table, [*(feature.sql() for feature in features), training.label_sql])
    values, sizes = [], []
    for place, (column, branches) in enumerate(features):
        if branches is None:
            distinct, cells[place] = _ranks(cells[place])
            sizes.append(len(distinct))
        else:
            distinct, seen = np.zeros(0), np.bincount(cells[place], minlength=len(branches) + 1)[1:] > 0
            if not seen.all():
                cells[place] = np.append(UNKNOWN, np.cumsum(seen)).astype(np.int32)[cells[place]]
                features[place] = Feature(column, tuple(branches[index] for index in np.flatnonzero(seen)))
            sizes.append(int(seen.sum()))
        values.append(distinct)
    continuous = np.array([feature.branches is None for feature in features], np.bool_)
    codes = _by_row(cells, len(labels))
    coded = Coded(codes, labels.astype(np.uint32), len(training.classes), np.array(sizes, np.int64), continuous)
    return Data(features, training.classes, coded, values)


def _features(training: Training, options: Discretisation) -> list[Feature]:
    cuts = learn_cuts(training.table, training.inputs, training.label_sql, options) if options.asked_for else {}
    features = []
    for column, items in zip(training.inputs, Items(training.inputs, cuts).by_column, strict=True):
        if column.kind is Kind.BASKET:
            features += [Feature(column, (item, ())) for item in items]
        else:
            features.append(Feature(column, None if column.kind.ordered and not options.asked_for else tuple(items)))
    return features


def _ranks(cells: Floats) -> tuple[Floats, NDArray[np.int32]]:
    """The distinct known values, and the code of each cell."""
    known = ~np.isnan(cells)
    distinct = np.unique(cells[known])
    codes = np.full(len(cells), UNKNOWN, np.int32)
    if len(distinct) and distinct[-1] < distinct[0] + len(cells) and (distinct == distinct.round()).all():
        # Whole numbers in a narrow range index a table, which is several times faster than a search.
        table = np.zeros(int(distinct[-1] - distinct[0]) + 1, np.int32)
        table[(distinct - distinct[0]).astype(np.intp)] = np.arange(1, len(distinct) + 1)
        codes[known] = table[(cells[known] - distinct[0]).astype(np.intp)]
    else:
        codes[known] = np.searchsorted(distinct, cells[known]) + 1
    return distinct, codes


def _by_row(columns: Sequence[NDArray[Any]], rows: int, block: int = 4096) -> Unsigned:
    """Transposed a block at a time, to stay in the cache."""
    codes = np.empty((rows, len(columns)), np.uint32)
    for start in range(0, rows if columns else 0, block):
        codes[start : start + block] = np.array([column[start : start + block] for column in columns]).T
    return codes
