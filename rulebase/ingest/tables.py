"""Files and data frames as typed tables."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from rulebase.database import Database, identifier, literal
from rulebase.errors import RulebaseError
from rulebase.feedback import notice
from rulebase.ingest.categories import is_identifier
from rulebase.ingest.conform import Conformer
from rulebase.ingest.inference import Inferrer
from rulebase.ingest.notation import read_as, styles_for
from rulebase.ingest.options import LoadOptions
from rulebase.ingest.raw import Raw
from rulebase.ingest.sources import open_sources, reading, require_same_columns, stem_of
from rulebase.model.columns import Column, Kind, name_key
from rulebase.table import ROW, SQL_TYPES, Table


class Loaded(NamedTuple):
    table: Table
    name: str
    """The first file's stem, or "data"."""
    target: str | None
    """The class column, if the format itself names one."""


def read_table(db: Database, sources: Sequence[Any], options: LoadOptions, target: str | None) -> Loaded:
    """Read paths, "-" or frames as one table. A `target` that mixes numbers and words never stops the load."""
    with reading(sources):
        raw = _with_rows(open_sources(db, sources, options))
        inferrer = Inferrer(raw, options, target or raw.target)
        table = inferrer.recoder.table(inferrer.convert(raw.fields))
    return Loaded(table, stem_of(sources[0]), raw.target)


def append_table(db: Database, existing: Table, sources: Sequence[Any], options: LoadOptions) -> Table:
    """The existing rows and then the new ones, which are read by the existing columns."""
    with reading(sources):
        raw = _with_rows(open_sources(db, sources, options, existing.columns))
        require_same_columns(raw, [column.name for column in existing.columns], "the dataset")
        if options.layout == "long":
            notice("Order ids are not stored, so an order with lines in an earlier load now counts as two baskets.")
        conformer = Conformer(raw, options, appending=True)
        inferrer = Inferrer(raw, options, None, conformer.recoder)
        # A column that has been empty so far has no type to keep to.
        empty = [column for column in existing.columns if _is_untyped(column)]
        known = [_with_options(existing, each, inferrer) for each in existing.columns if not _is_untyped(each)]
        typed = {each.column.name: each for each in conformer.convert(known)}
        fields = [raw.by_key[name_key(column.name)] for column in empty]
        for old, new in zip(empty, inferrer.convert(fields), strict=True):
            typed[old.name] = new._replace(column=replace(new.column, name=old.name, ignored=old.ignored))
        added = conformer.recoder.table([typed[column.name] for column in existing.columns])
    cells = ", ".join(
        f"{identifier(each.name)}::{SQL_TYPES[each.kind]} AS {identifier(each.name)}" for each in added.columns
    )
    relation = db.create("rows", f"SELECT {ROW}, {cells} FROM {existing.relation}")
    db.run(f"INSERT INTO {relation} SELECT {ROW} + {existing.size}, {cells} FROM {added.relation}")
    table = Table(db, relation, added.columns)
    return replace(table, columns=tuple(_rejudged(table, column, existing.size) for column in table.columns))


def _with_rows(raw: Raw) -> Raw:
    if not raw.size:
        raise RulebaseError(f"{raw.label} has no rows of data. Check that it is the right file, and complete.")
    return raw


def _is_untyped(column: Column) -> bool:
    return column.kind is Kind.TEXT and not column.values and not column.identifier


def _with_options(existing: Table, column: Column, inferrer: Inferrer) -> Column:
    """With what --missing adds. An option that would have changed the stored rows is refused."""
    remedy = "Load all the files together with --replace."
    if column.kind.ordered and name_key(column.name) in map(name_key, inferrer.categorical):
        raise RulebaseError(f"'{column.name}' holds {column.kind}s in the stored rows, not categories. {remedy}")
    markers = [marker for marker in inferrer.markers(column.name) if marker not in column.missing]
    for marker in markers:
        used = marker in column.values
        if column.kind.ordered and (value := read_as(column.kind, marker, styles_for(column.kind)[0])) is not None:
            used = existing.where(f"{identifier(column.name)} = {literal(value)}").size > 0
        if used:
            raise RulebaseError(
                f"'{marker}' is a value of '{column.name}' in the stored rows, so it cannot mean missing now. {remedy}"
            )
    return replace(column, missing=(*column.missing, *markers))


def _rejudged(table: Table, column: Column, rows_before: int) -> Column:
    """A column stops being an identifier when its values repeat, and a tiny table's may turn out to be one."""
    if column.kind is not Kind.TEXT or not column.values:
        return column
    if not column.identifier and is_identifier(rows_before, rows_before, rows_before):
        return column
    known = table.db.value(f"SELECT count({identifier(column.name)}) FROM {table.relation}")
    return replace(column, identifier=is_identifier(len(column.values), known, table.size))
