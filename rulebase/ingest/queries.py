"""Queries and test files, read by a model's stored columns and never by fresh inference.

The file readers are imported on use, so that a typed query does not pay for them.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from rulebase.database import Database, identifier
from rulebase.errors import RulebaseError
from rulebase.feedback import Collector, listening, notice
from rulebase.ingest.cells import read_case, read_cell
from rulebase.ingest.options import ReadOptions
from rulebase.model.columns import Column, name_key
from rulebase.table import Table

__all__ = ["Cases", "read_case", "read_cases", "read_cell", "read_like"]


class Cases(NamedTuple):
    relation: str
    """The input's rows in order, with its columns untouched and helpers whose names start with a space."""
    names: tuple[str, ...]
    """The input's columns."""
    cells: Mapping[str, str]
    """A needed column's name -> SQL over the relation for its typed value."""


def read_cases(
    db: Database, source: Any, needed: Sequence[Column], options: ReadOptions, others: Sequence[Column] = ()
) -> Cases:
    """Rows to be answered. `others` are columns that the model knows but does not test: they only give notices."""
    from rulebase.ingest.conform import Conformer
    from rulebase.ingest.raw import Purpose, report_empty_end
    from rulebase.ingest.sources import open_source, reading

    with reading([source]):
        raw = open_source(db, source, options, expected=needed, purpose=Purpose.ANSWER)
        conformer = Conformer(raw, options)
        typed = conformer.convert(needed)
        report_empty_end(raw)
        if not raw.db.rows(f"SELECT 1 FROM {raw.relation} LIMIT 1"):
            notice(f"There are no rows to answer in {raw.label}.")
        tested = {column.name for column in needed}
        conformer.report_unseen([column for column in others if column.name not in tested])
    helpers = {each.column.name: identifier(f" cell {position}") for position, each in enumerate(typed)}
    parts = [f"{field.cell} AS {identifier(field.name)}" for field in raw.fields]
    parts += [f"{each.sql} AS {helpers[each.column.name]}" for each in typed]
    return Cases(f"(SELECT {', '.join(parts)} FROM {conformer.recoder.relation})", raw.names, helpers)


def read_like(
    db: Database,
    source: Any,
    columns: Sequence[Column],
    options: ReadOptions,
    optional: Sequence[Column] = (),
    target: str | None = None,
) -> Table:
    """Labelled rows to test on. A text column's `values` also lists those that training never saw.

    The `optional` columns follow, as far as the source has them and they can be read.
    """
    from rulebase.ingest.conform import Conformer
    from rulebase.ingest.sources import open_source, reading

    with reading([source]):
        conformer = Conformer(open_source(db, source, options, expected=columns), options, target=target)
        typed = conformer.convert(columns)
        required = {name_key(column.name) for column in columns}
        for column in optional:
            if name_key(column.name) not in required:
                with suppress(RulebaseError), listening(Collector()):
                    typed += conformer.convert([column])
        return conformer.recoder.table(typed)
