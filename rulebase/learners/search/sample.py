"""The training rows in memory: all of them, or a weighted sample that depends only on what the rows hold."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rulebase.database import identifier, literal, statement
from rulebase.errors import RulebaseError, counted
from rulebase.learners.search.conjunctions import Array
from rulebase.learners.training import Training
from rulebase.model.columns import Column, Kind
from rulebase.table import ROW, Table

MOST_ROWS = 120_000
MOST_CELLS = 12_000_000
"""A search sees about this many rows, or fewer where there are so many columns or classes."""

WEIGHT = Column(" weight", Kind.NUMBER)
"""Users' column names are trimmed, so none can clash with this one."""


class Sample(NamedTuple):
    cells: list[Array]
    labels: Array
    weights: Array
    complete: bool


def with_weights(training: Training, name: str | None) -> Training:
    """With the column `WEIGHT`, and without rows that weigh nothing.

    Whole numbers count as repeats of a row. Other weights are relative, and are scaled to average 1.
    """
    if name is None:
        return replace(training, table=training.table.with_column(WEIGHT, "1::DOUBLE"), cache=None)
    column = training.table.column(name)
    if column.kind is not Kind.NUMBER:
        what = "is the class" if column.name == training.target.name else "does not hold numbers"
        raise RulebaseError(f"--row-weight: '{column.name}' {what}. Name a column of numbers.")
    cell = identifier(column.name)
    [(unfit, whole, mean)] = training.table.db.rows(
        f"SELECT count(*) FILTER ({cell} IS NULL OR {cell} < 0 OR {cell} > 1e15), bool_and({cell} = floor({cell})), "
        f"favg({cell}) FILTER ({cell} > 0 AND {cell} <= 1e15) FROM {training.table.relation}"
    )
    if unfit:
        raise RulebaseError(
            f"--row-weight: '{column.name}' is missing, negative or above 1e15 in {counted(unfit, 'row')}. "
            "Give every row a weight; 0 leaves it out."
        )
    if mean is None:
        raise RulebaseError(f"--row-weight: '{column.name}' is zero in every row. Give some rows a weight above zero.")
    # Multiples of a power of two add up exactly, in any order.
    weight = cell if whole else f"greatest(1, round({cell} / {literal(float(f'{mean:.6g}'))} * 2 ** 20)) / 2 ** 20"
    table = training.table.where(f"{cell} > 0").with_column(WEIGHT, weight)
    return Training(table, training.target, tuple(each for each in training.inputs if each.name != column.name))


def class_weights(training: Training) -> Array:
    """The weight of each class's rows."""
    select = f"SELECT {identifier(training.target.name)}, sum({identifier(WEIGHT.name)}) FROM {training.table.relation}"
    totals = dict(training.table.db.rows(f"{select} GROUP BY 1"))
    return np.array([totals[label] for label in training.classes])


def sample(training: Training, table: Table, columns: Sequence[Column]) -> Sample:
    """The cells of `columns`, as `Training.arrays` gives them, from a table that adds some to the training rows."""
    wanted = min(MOST_ROWS, MOST_CELLS // (len(columns) + 4 * len(training.classes)))
    complete = training.size <= wanted
    if not complete:
        table = _thinned(training, table, columns, wanted)
    source = training if table is training.table else Training(table, training.target, training.inputs)
    (*cells, weights), labels = source.arrays([*columns, WEIGHT])
    places = np.array([training.classes.index(label) for label in source.classes])
    if not complete:
        table.db.run(f"DROP TABLE {table.relation}")
    return Sample(cells, places[labels], weights, complete)


def _thinned(training: Training, table: Table, columns: Sequence[Column], wanted: int) -> Table:
    """Classes share the sample by the roots of their sizes, so that rare ones are thinned less."""
    roots = np.sqrt(class_weights(training))
    steps = np.ceil(roots * roots.sum() / wanted)
    select = statement(
        "sample_rows",
        rows=table.relation,
        row=ROW,
        cells=", ".join(identifier(column.name) for column in (*columns, training.target)),
        weight=identifier(WEIGHT.name),
        step=f"[{', '.join(map(literal, steps.tolist()))}][{training.label_sql} + 1]",
    )
    return replace(table, relation=table.db.create("sample", select))
