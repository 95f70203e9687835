"""Typing a large CSV file's plain numbers and dates as it is scanned, which saves keeping them as text first.

The first rows suggest the columns, and every later cell is checked. At the first that differs the shortcut is
given up, so it never changes the result.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

import duckdb

from rulebase.database import Database, literal
from rulebase.ingest.notation import plain_pattern, read_number
from rulebase.ingest.options import LoadOptions
from rulebase.ingest.raw import Field
from rulebase.ingest.survey import cast_sql
from rulebase.model.columns import Column, Kind, name_key
from rulebase.table import MAX_CATEGORIES, SQL_TYPES

WORTHWHILE_BYTES = 2**22

_FIRST_ROWS = 4000
_MISSING = ("?", "NA", "N/A", "null", "NaN")
_WHOLE = "0|-?[1-9][0-9]{0,14}"


class Scanned(NamedTuple):
    """A field as it will be kept."""

    field: Field
    sql: str
    trial: str = ""
    """A named cast of the cell, which `sql` refers to."""

    @classmethod
    def as_text(cls, field: Field) -> "Scanned":
        return cls(field, field.cell)


def typed_fields(db: Database, source: str, fields: Sequence[Field], options: LoadOptions) -> list[Scanned]:
    try:
        columns = list(zip(*db.rows(f"FROM {source} LIMIT {_FIRST_ROWS}"), strict=True))
    except duckdb.Error:
        columns = []
    if not columns or "%" in (options.date_format or ""):
        return list(map(Scanned.as_text, fields))
    named = {name_key(name) for given in options.categorical for name in (given, *given.split(","))}
    return [
        Scanned.as_text(field) if name_key(field.name) in named else _typed(field, set(cells) - {None, *_MISSING})
        for field, cells in zip(fields, columns, strict=True)
    ]


def _typed(field: Field, cells: set[str]) -> Scanned:
    # A column with few values may be the class, whose labels must come back as they were spelled. So it is typed
    # early only by a pattern that allows each value just one spelling.
    choices = [(Kind.NUMBER, "", _WHOLE), (Kind.DATE, "", plain_pattern(Kind.DATE, ""))]
    if len(cells) > 1.5 * MAX_CATEGORIES:
        choices += [(Kind.NUMBER, mark, plain_pattern(Kind.NUMBER, mark)) for mark in ".,"]
        choices += [(kind, "", plain_pattern(kind, "")) for kind in (Kind.TIMESTAMP, Kind.TIME)]
    for kind, mark, pattern in choices:
        if not cells or not all(map(re.compile(pattern).fullmatch, cells)):
            continue
        if mark and all(read_number(cell.strip(), "," if mark == "." else ".") is not None for cell in cells):
            break  # 1.234 throughout
        cell, value = field.cell, cast_sql(field.cell, kind, mark or ".").removeprefix("TRY_")
        missing = f"{cell} IS NULL OR {cell} IN ({', '.join(map(literal, _MISSING))})"
        trial, quickly = _round_trip(cell, kind) if kind is Kind.DATE or pattern == _WHOLE else ("", "")
        sql = f"""CASE {quickly} WHEN regexp_full_match({cell}, {literal(pattern)}) THEN {value}
                  WHEN {missing} THEN NULL ELSE error('not plainly written') END AS {cell}"""
        return Scanned(
            field._replace(type=SQL_TYPES[kind], checked=Column(field.name, kind, notation=mark)), sql, trial
        )
    return Scanned.as_text(field)


def _round_trip(cell: str, kind: Kind) -> tuple[str, str]:
    """A cell that prints back as it was written is plain, and that takes half as long to see as matching it."""
    value = f"{cell}_value"
    years = f" AND {value} BETWEEN '1000-01-01' AND '2999-12-31'" if kind is Kind.DATE else ""
    trial = f"TRY_CAST({cell} AS {'DATE' if kind is Kind.DATE else 'INTEGER'}) AS {value}"
    return trial, f"WHEN {value}::VARCHAR = {cell}{years} THEN {value}"
