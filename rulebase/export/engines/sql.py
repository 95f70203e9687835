"""DuckDB, SQLite and PostgreSQL. Each gets a typed table and a table of text, and keeps neither."""

import json
import os
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import partial
from typing import Any

import duckdb

from rulebase.database import Database, identifier, literal
from rulebase.export.engines.base import Answer, Engine, EngineError, has_module
from rulebase.export.formats.sql import Sql
from rulebase.export.probes import Probe
from rulebase.export.rendering import render
from rulebase.model.columns import Kind

Rows = Sequence[Sequence[Any]]
Columns = dict[str, str]
"""Quoted name -> type."""

_TYPES = {Kind.NUMBER: "DOUBLE PRECISION", Kind.DATE: "DATE", Kind.TIMESTAMP: "TIMESTAMP", Kind.TIME: "TIME"}
_ROW = '" row"'


def _run(
    query: Callable[[str, Sql, Columns, Rows], Rows], text: str, export: Sql, probes: Sequence[Probe]
) -> list[Answer]:
    if len(export.table_parts) > 1:  # A temporary table belongs to no schema of the user's.
        export = Sql(export.model, export.table_parts[-1], export.beside)
        text = "".join(render(export))
    found: list[list[Answer]] = [[] for _ in probes]
    for typed in (True, False):
        numbered = [(number, probe.cells) for number, probe in enumerate(probes) if probe.typed is typed]
        if basket := export.fields.basket:
            columns = {"id": "INTEGER", "item": "TEXT"}
            rows = [[n, item] for n, cells in numbered for item in sorted(cells.get(basket.name) or ()) or [None]]
        else:
            fields = export.fields.inputs
            columns = {_ROW: "INTEGER"}
            columns |= {identifier(f.name): _TYPES.get(f.kind, "TEXT") if typed else "TEXT" for f in fields}
            rows = [[number, *(_cell(cells[field.name], typed) for field in fields)] for number, cells in numbered]
        for row in query(text, export, columns, rows) if rows else ():
            found[row[0]].append(row[1 if basket else len(columns) :])
    if export.recommends:
        return [[suggestion[1:] for suggestion in sorted(ranked)] for ranked in found]  # type: ignore[type-var]
    if any(len(answers) != 1 for answers in found):
        raise EngineError("it did not give each case exactly one row")
    return [answers[0] for answers in found]


def _cell(cell: Any, typed: bool) -> Any:
    return literal(cell) if isinstance(cell, float) and not typed else cell


def _definition(columns: Columns) -> str:
    return f"({', '.join(f'{name} {kind}' for name, kind in columns.items())})"


def _duckdb(text: str, export: Sql, columns: Columns, rows: Rows) -> Rows:
    cells = ", ".join(f"unnest(?::JSON::{kind}[])" for kind in columns.values())
    with Database() as db:
        try:
            db.run(f"CREATE TABLE {export.table} {_definition(columns)}")
            db.run(f"INSERT INTO {export.table} SELECT {cells}", [json.dumps(each) for each in zip(*rows, strict=True)])
            return db.rows(text)
        except duckdb.Error as error:
            raise EngineError(str(error)) from error


def _sqlite(text: str, export: Sql, columns: Columns, rows: Rows) -> Rows:
    with closing(sqlite3.connect(":memory:")) as connection:
        try:
            connection.execute(f"CREATE TABLE {export.table} {_definition(columns)}")
            connection.executemany(f"INSERT INTO {export.table} VALUES ({', '.join('?' * len(columns))})", rows)
            return connection.execute(text).fetchall()
        except sqlite3.Error as error:
            raise EngineError(str(error)) from error


def _postgres(text: str, export: Sql, columns: Columns, rows: Rows) -> Rows:
    """A temporary table, in a transaction that is never committed, hides any real table of its name."""
    import psycopg

    try:
        with closing(psycopg.connect(os.environ["RULEBASE_POSTGRES"], client_encoding="UTF8")) as connection:
            cursor = connection.cursor()
            cursor.execute("SET LOCAL jit = off")  # compiling a long CASE takes far longer than running it
            cursor.execute(f"CREATE TEMPORARY TABLE {export.table} {_definition(columns)}".encode())
            with cursor.copy(f"COPY pg_temp.{export.table} FROM STDIN".encode()) as copy:
                for row in rows:
                    copy.write_row(row)
            return list(cursor.execute(text.encode()))
    except psycopg.Error as error:
        raise EngineError(str(error)) from error


ENGINES = [
    Engine("DuckDB", partial(_run, _duckdb)),
    Engine(
        "SQLite",
        partial(_run, _sqlite),
        lambda: sqlite3.sqlite_version_info >= (3, 39),
        "Use a Python whose SQLite is version 3.39 or later.",
        optional=True,
    ),
    Engine(
        "PostgreSQL",
        partial(_run, _postgres),
        lambda: os.environ.get("RULEBASE_POSTGRES") and has_module("psycopg"),
        "Run `pip install 'psycopg[binary]'`, and set RULEBASE_POSTGRES to a server's connection string.",
        optional=True,
    ),
]
