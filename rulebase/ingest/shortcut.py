"""Typing a large CSV file's plain numbers and dates as it is scanned, which saves keeping them as text first.

The first rows suggest the columns, and every later cell is checked. At the first that differs the shortcut is
given up, so it never changes the result.
"""

import re
from collections.abc import Sequence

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


def typed_fields(db: Database, source: str, fields: Sequence[Field], options: LoadOptions) -> list[tuple[Field, str]]:
    """Each field as it will be kept, and its SQL over the source."""
    try:
        columns = list(zip(*db.rows(f"FROM {source} LIMIT {_FIRST_ROWS}"), strict=True))
    except duckdb.Error:
        columns = []
    if not columns or "%" in (options.date_format or ""):
        return [(field, field.cell) for field in fields]
    named = {name_key(name) for given in options.categorical for name in (given, *given.split(","))}
    return [
        (field, field.cell) if name_key(field.name) in named else _typed(field, set(cells) - {None, *_MISSING})
        for field, cells in zip(fields, columns, strict=True)
    ]


def _typed(field: Field, cells: set[str]) -> tuple[Field, str]:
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
        sql = f"""CASE WHEN regexp_full_match({cell}, {literal(pattern)}) THEN {value}
                  WHEN {missing} THEN NULL ELSE error('not plainly written') END AS {cell}"""
        return field._replace(type=SQL_TYPES[kind], checked=Column(field.name, kind, notation=mark)), sql
    return field, field.cell
