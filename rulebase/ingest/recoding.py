"""SQL that turns raw cells into typed values, touching only the spellings that need it."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from rulebase.database import identifier, literal
from rulebase.ingest.raw import Raw, spool
from rulebase.model.columns import Column, Kind, Value
from rulebase.table import ROW, SQL_TYPES, Table, code_sql

_MOST_IN_CASE = 8
_MOST_IN_LIST = 3000
_COPIED_ROWS = 1_000_000
"""A larger table stays a query over the raw cells: a second copy would cost more than casting them again."""
_COPIED_ROWS_WITHOUT_CASTS = 20_000


class Typed(NamedTuple):
    column: Column
    sql: str
    """Over `Recoder.relation`."""


class Recoder:
    def __init__(self, raw: Raw) -> None:
        self.raw = raw
        self._lookups: list[tuple[str, str]] = []

    @property
    def relation(self) -> str:
        """The raw rows in order, with what `recode` has had to look up."""
        if not self._lookups:
            return self.raw.relation
        found = "".join(f", {name}.c0 AS {name}_key, {name}.c1 AS {name}_value" for name, _ in self._lookups)
        keys = "".join(f", {cell} AS {name}_cell" for name, cell in self._lookups)
        joins = " ".join(f"LEFT JOIN {name} ON {name}.c0 = source.{name}_cell" for name, _ in self._lookups)
        source = f"(SELECT COLUMNS('^c[0-9]+$'), rowid{keys} FROM {self.raw.relation})"
        return f"(SELECT source.*{found} FROM {source} AS source {joins} ORDER BY source.rowid)"

    def recode(self, cell: str, changes: Mapping[str, Value | None], kind: Kind, otherwise: str) -> str:
        """The value that `changes` gives a cell, or else `otherwise`."""
        if len(changes) <= _MOST_IN_LIST:
            return inline_recoding(cell, changes, kind, otherwise)
        name = spool(self.raw.db, self.raw.label, 2, changes.items(), f"c0, c1::{SQL_TYPES[kind]} AS c1")
        self._lookups.append((name, cell))
        looked_up = f"CASE WHEN {name}_key IS NULL THEN {otherwise} ELSE {name}_value END"
        return f"CASE WHEN {cell} <> '' THEN {looked_up} END"

    def recode_text(self, cell: str, values: Mapping[str, str | None]) -> str:
        """Each spelling's value, given all the spellings that are not their own."""
        changes = {spelling: value for spelling, value in values.items() if value != spelling}
        beyond_trim = {spelling: value for spelling, value in values.items() if value != spelling.strip(" ")}
        if len(changes) > len(beyond_trim) + _MOST_IN_CASE:
            return self.recode(cell, beyond_trim, Kind.TEXT, f"trim({cell}, ' ')")
        return self.recode(cell, changes, Kind.TEXT, cell)

    def table(self, typed: Sequence[Typed]) -> Table:
        db = self.raw.db
        cells = "".join(f", {each.sql} AS {identifier(each.column.name)}" for each in typed)
        select = f"SELECT rowid AS {ROW}{cells} FROM {self.relation}"
        most = _COPIED_ROWS_WITHOUT_CASTS if all(each.sql.isidentifier() for each in typed) else _COPIED_ROWS
        cheap = self.raw.size > most and all(each.column.kind is not Kind.BASKET for each in typed)
        relation = f"({select})" if cheap and not self._lookups else db.create("rows", select)
        return Table(db, relation, tuple(each.column for each in typed))


def inline_recoding(cell: str, changes: Mapping[str, Value | None], kind: Kind, otherwise: str) -> str:
    if not changes:
        return otherwise
    values = [f"{'NULL' if value is None else literal(value)}" for value in changes.values()]
    if len(changes) <= _MOST_IN_CASE:
        branches = (
            f"WHEN {literal(text)} THEN {v}::{SQL_TYPES[kind]}" for text, v in zip(changes, values, strict=True)
        )
        return f"CASE {cell} {' '.join(branches)} ELSE {otherwise} END"
    code = code_sql(cell, list(changes))
    return (
        f"CASE WHEN {code} IS NULL THEN {otherwise} ELSE ([{', '.join(values)}]::{SQL_TYPES[kind]}[])[{code} + 1] END"
    )
