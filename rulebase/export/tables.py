"""Writing a query's rows as CSV, Parquet, JSON or Excel, such that text stays text."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import duckdb

from rulebase.database import Database, identifier, literal
from rulebase.errors import RulebaseError, listed

FORMATS = {
    ".csv": "FORMAT csv",
    ".tsv": "FORMAT csv, DELIMITER '\t'",
    ".parquet": "FORMAT parquet",
    ".json": "FORMAT json, ARRAY true",
    ".jsonl": "FORMAT json",
    ".ndjson": "FORMAT json",
    ".xlsx": "",
}

FORMULA = r"^\s*[=+\-@][=+\-@\s]*[^=+\-@\s]"
"""What a spreadsheet would run, unless it is a `SIGNED_NUMBER`. Labels made of signs alone are harmless."""
SIGNED_NUMBER = r"^\s*[+\-][$€£¥]?[0-9.,' ]*[0-9][.]?([eE][+\-]?[0-9]+)? ?[%$€£¥]?\s*$"

_EXCEL_ROWS, _EXCEL_CELL = 1_048_575, 32_767


def as_text(cell: Any) -> Any:
    """A cell for a CSV file. A leading apostrophe stops a spreadsheet from running it."""
    is_formula = isinstance(cell, str) and re.match(FORMULA, cell) and not re.match(SIGNED_NUMBER, cell)
    return f"'{cell}" if is_formula else cell


def _as_text_sql(name: str, sql_type: str) -> str:
    if not sql_type.startswith(("VARCHAR", "ENUM")):
        return identifier(name)
    cell = f"{identifier(name)}::VARCHAR"
    is_formula = f"regexp_matches({cell}, {literal(FORMULA)}) AND NOT regexp_matches({cell}, {literal(SIGNED_NUMBER)})"
    return f"CASE WHEN {cell} < 'A' AND {is_formula} THEN '''' || {cell} ELSE {cell} END"


def check_format(path: Path) -> None:
    if path.suffix.lower() not in FORMATS:
        raise RulebaseError(
            f"Cannot tell what to write from the name '{path.name}'. End it in one of: {listed(FORMATS)}."
        )


def write_rows(db: Database, select: str, path: Path) -> None:
    """In the query's order, and in the format that the file's name ends in."""
    suffix = path.suffix.lower()
    if suffix == ".xlsx":
        return _write_excel(db, select, path)
    if "csv" in FORMATS[suffix]:
        columns = db.rows(f"DESCRIBE {select}")
        cells = [f"{_as_text_sql(name, kind)} AS {identifier(as_text(name))}" for name, kind, *_ in columns]
        select = f"SELECT {', '.join(cells)} FROM ({select})"
    try:
        db.run(f"COPY ({select}) TO {literal(str(path))} ({FORMATS[suffix]})")
    except duckdb.IOException as error:
        raise RulebaseError(f"Cannot write {path.name}: {str(error).rpartition(': ')[2]}.") from error
    return None


def _write_excel(db: Database, select: str, path: Path) -> None:
    import xlsxwriter

    table = db.create("output", select)
    if db.value(f"SELECT count(*) FROM {table}") > _EXCEL_ROWS:
        raise RulebaseError(f"An Excel sheet holds {_EXCEL_ROWS:,} rows. Write a .csv or .parquet file instead.")
    settings = {"strings_to_formulas": False, "strings_to_urls": False, "nan_inf_to_errors": True}
    settings |= {"constant_memory": True, "remove_timezone": True}
    with xlsxwriter.Workbook(path, {**settings, "tmpdir": db.folder}) as workbook:
        sheet = workbook.add_worksheet()
        # `write` would run text in {=...} as an array formula, whatever the settings say.
        sheet.add_write_handler(str, lambda sheet, row, column, text, *_: sheet.write_string(row, column, text))
        result = db.run(f"FROM {table}")
        dates = {"DATE": "yyyy-mm-dd", "TIME": "hh:mm:ss", "TIMESTAMP": "yyyy-mm-dd hh:mm:ss"}
        for place, (_, kind, *_) in enumerate(result.description):
            if pattern := dates.get(re.split("[_ ]", str(kind))[0]):
                sheet.set_column(place, place, len(pattern), workbook.add_format({"num_format": pattern}))
        sheet.write_row(0, 0, [column[0] for column in result.description])
        written = 1
        while rows := result.fetchmany(10_000):
            for row in rows:
                sheet.write_row(written, 0, _excel_cells(row, written))
                written += 1


def _excel_cells(row: Sequence[Any], number: int) -> list[Any]:
    """Text that spells a number exactly as Excel would becomes one. Longer numbers than it can hold become text."""
    cells = []
    for cell in row:
        if isinstance(cell, list | dict | bytes) or (isinstance(cell, int) and abs(cell) >= 10**15):
            cell = str(cell)
        if isinstance(cell, str) and len(cell) > _EXCEL_CELL:
            raise RulebaseError(f"Row {number:,} has a cell too long for Excel. Write a .csv or .parquet file instead.")
        plain = (
            isinstance(cell, str)
            and len(cell) <= 15
            and re.fullmatch(r"0|-?([1-9][0-9]*|0(?=\.))(\.[0-9]*[1-9])?", cell)
        )
        cells.append(float(cell) if plain else cell)
    return cells
