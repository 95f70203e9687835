"""A Spark DataFrame as a typed table. Workers read their parts as `load` would, and the driver merges the columns."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from rulebase.cluster.parts import PART, DistributedTable, HeldParts, worker_database
from rulebase.database import Database, identifier
from rulebase.errors import RulebaseError, listed
from rulebase.ingest.categories import is_identifier, with_values
from rulebase.ingest.options import LoadOptions, ReadOptions
from rulebase.ingest.queries import read_like
from rulebase.ingest.tables import read_table
from rulebase.model.columns import Column, Kind, name_key
from rulebase.options import names_of

Seen = tuple[Column, Counter[str], int]
"""A column as one part shows it, the rows of each spelling of text, and the part's rows."""


def read_distributed(db: Database, frame: Any, options: LoadOptions, target: str | None) -> DistributedTable:
    parts = HeldParts.of_rows(frame)
    # Case is folded once the commonest spelling in the whole table is known.
    seen = parts.total(partial(_survey, replace(options, keep_case=True), target))
    columns = tuple(_merged(views, options) for views in zip(*seen, strict=True))
    reading = ReadOptions(**{name: getattr(options, name) for name in names_of(ReadOptions)})
    return DistributedTable(db, PART, columns, parts.kept(db, partial(_typed, columns, reading)))


def _survey(options: LoadOptions, target: str | None, rows: Any) -> list[list[Seen]]:
    with worker_database() as db:
        table = read_table(db, [rows], options, target).table
        seen = []
        for column in table.columns:
            cell = f"unnest({identifier(column.name)})" if column.kind is Kind.BASKET else identifier(column.name)
            select = f"SELECT cell, count(*) FROM (SELECT {cell} AS cell FROM {table.relation}) WHERE cell NOT NULL"
            counts = Counter(dict(db.rows(f"{select} GROUP BY cell")) if column.values else {})
            seen.append((column, counts, table.size))
        return [seen]


def _merged(views: Sequence[Seen], options: LoadOptions) -> Column:
    # A part where the column is empty says nothing of its kind.
    typed = [column for column, counts, _ in views if column.kind is not Kind.TEXT or counts or column.identifier]
    first = (typed or [views[0][0]])[0]
    kinds = {column.kind for column in typed} or {first.kind}
    if kinds == {Kind.DATE, Kind.TIMESTAMP}:
        return replace(first, kind=Kind.TIMESTAMP, spellings={})
    if len(kinds) > 1:
        raise RulebaseError(
            f"Column '{first.name}' reads as {listed(sorted(kinds))} in different parts of the data. "
            f"Give it one type in Spark, or give --categorical '{first.name}'."
        )
    if first.kind.ordered:
        return replace(first, spellings={key: value for each in typed for key, value in each.spellings.items()})
    if any(column.identifier and not column.values for column in typed):
        return replace(first, identifier=True, values=(), spellings={})
    counts = sum((counts for _, counts, _ in views), Counter[str]())
    named = name_key(first.name) in map(name_key, options.categorical)
    unique = first.kind is Kind.TEXT and is_identifier(len(counts), counts.total(), sum(view[2] for view in views))
    blank = replace(first, values=(), spellings={}, keep_case=options.keep_case, identifier=unique and not named)
    return with_values(blank, counts, numeric_order=named)


def _typed(columns: Sequence[Column], options: ReadOptions, rows: Any) -> Any:
    with worker_database() as db:
        return db.connection.sql(f"FROM {read_like(db, rows, columns, options).relation}").to_arrow_table()
