"""The rows that a learner learns from, as SQL and as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rulebase.counting.tidlists import TidlistCache
from rulebase.database import identifier
from rulebase.errors import RulebaseError, counted, listed
from rulebase.feedback import notice
from rulebase.model.columns import Column, Kind
from rulebase.model.model import Model, Record
from rulebase.model.rules import Rule, default_rule
from rulebase.table import MAX_CATEGORIES, ROW, Table, axis_sql, code_sql


class Arrays(NamedTuple):
    cells: list[NDArray[Any]]
    """One per column. Ordered: float64 on `Kind.to_axis`, NaN for missing. Text: int32 positions in
    `Column.values`, -1 for missing."""
    labels: NDArray[np.int32]
    """Positions in `Training.classes`."""


@dataclass(frozen=True)
class Training:
    table: Table
    """Only rows that have a class."""
    target: Column
    inputs: tuple[Column, ...]
    cache: TidlistCache | None = None

    @classmethod
    def of(cls, table: Table, target: str, ignore: Sequence[str] = (), keep: Sequence[str] = ()) -> "Training":
        """Check that there is something to learn, and say what is left out."""
        table = table.with_categories(target)
        column = table.column(target)
        if column.kind is Kind.BASKET:
            raise RulebaseError("Baskets have no class to learn. Use `mine` to find association rules.")
        if column.identifier or len(column.values) > MAX_CATEGORIES:
            raise RulebaseError(
                f"'{column.name}' has too many different values to be the class "
                f"(nearly one a row, or over {MAX_CATEGORIES:,}). Name another column with --target."
            )
        inputs = usable_columns(table, [column.name, *ignore], keep)
        training = cls(table.where(f"{identifier(column.name)} IS NOT NULL"), column, inputs)
        if len(training.classes) < 2:
            found = f"only the class '{training.classes[0]}'" if training.classes else "no values"
            raise RulebaseError(
                f"Column '{column.name}' has {found}, so there is nothing to tell apart. "
                "Name another column with --target, or load rows of a second class."
            )
        if unlabelled := table.size - training.size:
            notice(f"Set aside {counted(unlabelled, 'row')} with no value for '{column.name}'.")
        return training

    def only(self, rows: NDArray[Any]) -> "Training":
        """The part with the given `ROW` numbers, such as the training rows of a fold."""
        return replace(self, table=self.table.only(rows), cache=None)

    @cached_property
    def class_counts(self) -> dict[str, int]:
        """The classes that occur, in class order."""
        counts = self.table.tally(identifier(self.target.name))
        return {label: counts[label,] for label in self.target.values if counts[label,]}

    @cached_property
    def classes(self) -> tuple[str, ...]:
        return tuple(self.class_counts)

    @property
    def size(self) -> int:
        return sum(self.class_counts.values())

    @property
    def majority(self) -> str:
        return max(self.class_counts, key=self.class_counts.__getitem__)

    @property
    def label_sql(self) -> str:
        return code_sql(identifier(self.target.name), self.classes)

    def row_numbers(self) -> NDArray[np.int64]:
        return np.asarray(self.table.db.arrays(f"SELECT {ROW} FROM {self.table.relation}")[0])

    def arrays(self, columns: Sequence[Column] | None = None, where: str = "true") -> Arrays:
        """The inputs, or the columns given, in memory and in row order. None of them may hold baskets."""
        cells = [
            f"coalesce({axis_sql(column)}, 'NaN'::DOUBLE)"
            if column.kind.ordered
            else f"coalesce({code_sql(identifier(column.name), column.values)}, -1)"
            for column in (self.inputs if columns is None else columns)
        ]
        named = ", ".join(f"{cell} AS c{index}" for index, cell in enumerate([*cells, self.label_sql]))
        *arrays, labels = self.table.db.arrays(f"SELECT {named} FROM {self.table.relation} WHERE {where}")
        return Arrays(arrays, labels)

    def model(self, rules: Sequence[Rule], default: str | Rule, record: Record | None = None, **parts: Any) -> Model:
        """A learner's result. `parts` are further fields of `Model`."""
        parts = {"classes": self.classes, "columns": self.inputs, **parts}
        reading = {name: getattr(self.target, name) for name in ("spellings", "missing", "keep_case")}
        record = (record or Record())._replace(rows=self.size, class_counts=self.class_counts, class_reading=reading)
        default = default_rule(default) if isinstance(default, str) else default
        return Model(self.target.name, rules=rules, default=default, record=record, **parts)


def usable_columns(table: Table, ignore: Sequence[str] = (), keep: Sequence[str] = ()) -> tuple[Column, ...]:
    """The columns that are not in `ignore` nor, unless named in `keep`, marked as identifiers or ignored."""
    ignored, kept = table.named(ignore), table.named(keep)
    columns = [
        column for column in table.columns if column.name not in ignored and (column.name in kept or not column.ignored)
    ]
    identifiers = [column.name for column in columns if column.identifier and column.name not in kept]
    if identifiers:
        notice(
            f"Left out {listed(identifiers)}: a different value in nearly every row marks an identifier. "
            "Name a column with --categorical to use it."
        )
    return tuple(column for column in columns if column.name not in identifiers)
