"""Sources that give Python values: lists of dicts, JSON, workbooks and SQLite tables."""

import json
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from datetime import date, datetime, time
from itertools import islice
from operator import itemgetter
from typing import Any

from rulebase.database import Database, identifier
from rulebase.errors import RulebaseError
from rulebase.feedback import notice
from rulebase.ingest.columnar import choose_part
from rulebase.ingest.framing import HEAD_ROWS, find_frame
from rulebase.ingest.limits import check_width
from rulebase.ingest.notation import MAX_EXACT, cell_text, is_collection
from rulebase.ingest.options import ReadOptions
from rulebase.ingest.raw import Field, Raw, Record, column_names, load_rows, locator, write_rows
from rulebase.ingest.text import File
from rulebase.model.columns import BASKET, Column, name_key

Rows = Callable[[], Iterator[tuple[int, Sequence[Any]]]]
"""Gives each row's number and values, afresh on every call."""

_BATCH_ROWS = 500
_SQL_TYPES = {
    frozenset({bool}): "BOOLEAN",
    frozenset({int}): "BIGINT",
    frozenset({float}): "DOUBLE",
    frozenset({int, float}): "DOUBLE",
    frozenset({date}): "DATE",
    frozenset({datetime}): "TIMESTAMP",
    frozenset({date, datetime}): "TIMESTAMP",
    frozenset({time}): "TIME",
    frozenset({list}): "VARCHAR[]",
}


def read_python(db: Database, data: Any) -> Raw:
    """A list of dicts, a dict of columns, or a list of baskets."""
    label = "the data"
    if isinstance(data, Mapping):
        if not all(map(is_collection, data.values())) or len(set(map(len, data.values()))) != 1:
            raise RulebaseError("A dict of data needs a list of the same length under each column's name.")
        return _from_values(db, label, list(data), lambda: enumerate(zip(*data.values(), strict=True), 1), "row")
    return _from_objects(db, label, lambda: enumerate(data, 1), "row")


def read_json(db: Database, file: File, file_type: str) -> Raw:
    """An array of objects, or one object a line. Arrays in the place of objects are baskets."""

    def by_line() -> Iterator[tuple[int, Any]]:
        for line, text in enumerate(file.lines(), 1):
            if text.strip():
                yield line, _parse_json(file.label, text, line)

    if _has_whole_first_line(file) or (file_type == "jsonl" and not re.match(r"\s*\[\s*\{", next(file.chunks(), ""))):
        return _from_objects(db, file.label, by_line, "line")
    document = _parse_json(file.label, "".join(file.chunks()), 1)
    if isinstance(document, dict):
        lists = [value for value in document.values() if isinstance(value, list)]
        tables = [value for value in lists if value and all(isinstance(row, dict) for row in value)]
        if len(tables) == 1:
            document = tables[0]  # as in {"rows": [...]}
        elif lists and len(lists) == len(document) and len(set(map(len, lists))) == 1 and not tables:
            return replace(read_python(db, document), label=file.label)
    rows = document if isinstance(document, list) else [document]
    return _from_objects(db, file.label, lambda: enumerate(rows, 1), "record")


def read_sqlite(db: Database, file: File, options: ReadOptions) -> Raw:
    import sqlite3

    def query(select: str) -> Iterator[Any]:
        """The result's column names, and then its rows."""
        try:
            with closing(sqlite3.connect(f"{file.path.absolute().as_uri()}?mode=ro", uri=True)) as connection:
                connection.execute("PRAGMA trusted_schema = OFF")
                cursor = connection.execute(select)
                yield [column[0] for column in cursor.description]
                yield from cursor
        except sqlite3.Error as error:
            raise RulebaseError(f"Cannot read {file.label}: {error}.") from error

    kinds = "'table', 'view'" if options.table else "'table'"
    _, *found = query(f"SELECT name FROM sqlite_master WHERE type IN ({kinds}) AND name NOT GLOB 'sqlite_*' ORDER BY 1")
    table = choose_part(file.label, [name for (name,) in found], options.table, "table")
    select = f"SELECT * FROM {identifier(table)}"
    (header,) = query(f"{select} LIMIT 0")
    label = f"{file.label}, table {table}"
    return _from_values(db, label, header, lambda: enumerate(islice(query(select), 1, None), 1), "row")


def read_excel(db: Database, file: File, options: ReadOptions, expected: Sequence[Column], keep_empty: bool) -> Raw:
    sheet, cells = _open_sheet(file, options.sheet)
    label = f"{file.label}, sheet {sheet}"
    skip = options.skip or 0

    def records() -> Iterator[Record]:
        for line, row in islice(enumerate(cells, 1), skip, None):
            yield line, list(map(cell_text, row))

    frame = find_frame(label, list(islice(records(), HEAD_ROWS)), options, expected, keep_empty, "row")
    lines = [line for line, _ in frame.rows(islice(records(), frame.start, None))]
    width = len(frame.names)
    return _from_values(db, label, frame.names, lambda: ((line, cells[line - 1][:width]) for line in lines), "row")


def _open_sheet(file: File, wanted: str | None) -> tuple[str, list[list[Any]]]:
    """The sheet's name, and its cells from its first row and its first column with anything in it."""
    from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

    def value(cell: Any) -> Any:
        if type(cell) is float:
            return int(cell) if cell.is_integer() and abs(cell) <= MAX_EXACT else cell
        return cell.value if type(cell) is CellError else cell

    try:
        with file.path.open("rb") as stream, CalamineWorkbook.from_filelike(stream) as book:
            sheets = [each for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
            names = [each.name for each in sheets]
            if wanted is None and len(sheets) > 1:
                visible = (each.name for each in sheets if each.visible == SheetVisibleEnum.Visible)
                widths = {name: book.get_sheet_by_name(name, load_merged_cells=False).width for name in visible}
                # A single column beside a table is notes about it.
                names = [name for name in widths if widths[name] > 1] or [name for name in widths if widths[name]]
                if len(names) == 1 and sum(map(bool, widths.values())) > 1:
                    notice(f"Reading sheet '{names[0]}' of {file.label}, its only table. --sheet names another.")
            name = choose_part(file.label, names, wanted, "sheet")
            sheet = book.get_sheet_by_name(name, load_merged_cells=False)
            check_width(file.label, sheet.width)
            above: list[list[Any]] = [[]] * (sheet.start[0] if sheet.start else 0)
            return name, above + [list(map(value, row)) for row in sheet.to_python(preserve_errors=True)]
    except CalamineError as error:
        remedy = "Save it again without a password or, if it is a zip archive, unpack it"
        if "limit exceeded" in str(error):
            remedy = "Delete any stray cells far from the table, or save it as CSV"
        raise RulebaseError(f"Cannot read {file.label} as a workbook: {str(error).rstrip('.')}. {remedy}.") from error


def _parse_json(label: str, text: str, first_line: int) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        line = first_line + min(error.lineno - 1, text.rstrip().count("\n"))
        raise RulebaseError(f"{label}, line {line}, is not valid JSON: {error.msg.removesuffix(' at')}.") from error
    except (RecursionError, ValueError) as error:
        raise RulebaseError(f"{label} nests too deeply or holds an endless number. Give flat records.") from error


def _has_whole_first_line(file: File) -> bool:
    """Whether a complete JSON value is followed by more lines, as in JSON Lines."""
    first, _, rest = next(file.chunks(), "").lstrip().partition("\n")
    try:
        json.loads(first)
    except (ValueError, RecursionError):
        return False
    return bool(rest.strip())


def _from_objects(db: Database, label: str, objects: Callable[[], Iterable[tuple[int, Any]]], unit: str) -> Raw:
    """A key that an object lacks is a missing value. Nested objects give columns such as `address.city`."""

    def flat() -> Iterator[tuple[int, Mapping[Any, Any]]]:
        for number, each in objects():
            if type(each) is dict or isinstance(each, Mapping):
                yield number, _flattened(each) if dict in map(type, each.values()) else each
            elif is_collection(each):
                yield number, {BASKET: each}
            else:
                raise RulebaseError(f"{label}, {unit} {number}, is neither named values nor a list of items.")

    keys: dict[Any, None] = {}
    for _, each in flat():
        if not each.keys() <= keys.keys():
            keys |= dict.fromkeys(each)
            check_width(label, len(keys))
    if len({name_key(str(key)) for key in keys}) < len(keys) and not any(len(each) == len(keys) for _, each in flat()):
        raise RulebaseError(f"{label} spells a column's name in more than one way. Use one spelling throughout.")
    return _from_values(db, label, list(keys), lambda: ((n, list(map(each.get, keys))) for n, each in flat()), unit)


def _flattened(record: Mapping[Any, Any], prefix: str = "", depth: int = 8) -> dict[str, Any]:
    cells: dict[str, Any] = {}
    for key, value in record.items():
        if isinstance(value, dict) and depth:
            cells |= _flattened(value, f"{prefix}{key}.", depth - 1)
        else:
            cells[f"{prefix}{key}"] = value
    return cells


def _from_values(db: Database, label: str, header: Sequence[object], rows: Rows, unit: str) -> Raw:
    """A column keeps its type if all its values share one, and is otherwise read as a text file's would be."""
    if not header:
        raise RulebaseError(f"{label} has no rows of data. Check that it is the right source, and complete.")
    names = column_names(label, header)
    types: list[set[type]] = [set() for _ in names]

    def records() -> Iterator[Record]:
        return ((number, [_spelled(value, set()) for value in row]) for number, row in rows())

    def cells() -> Iterator[Sequence[object]]:
        remaining = map(itemgetter(1), rows())
        while batch := list(islice(remaining, _BATCH_ROWS)):
            yield from zip(*map(_writable, zip(*batch, strict=True), types), strict=True)

    path, longest = write_rows(db, label, cells())
    fields = [Field(name, f"c{at}", _SQL_TYPES.get(frozenset(types[at]), "VARCHAR")) for at, name in enumerate(names)]
    casts = (f"{each.cell}{'::JSON' * each.type.endswith(']')}::{each.type} AS {each.cell}" for each in fields)
    table = load_rows(db, path, len(names), longest, ", ".join(casts))
    return Raw(db, label, table, tuple(fields), locator(label, names, records, unit))


def _writable(values: Sequence[Any], types: set[type]) -> Sequence[object]:
    """Part of a column, with its types noted. `csv` spells plain numbers and text as `_spelled` would, but faster."""
    known = [value for value in values if value is not None]
    kinds = set(map(type, known))
    if kinds == {str}:
        types |= kinds if any(known) else set()
    elif kinds <= {int, float} and all(map(float(MAX_EXACT).__ge__, map(abs, known))):  # which NaN fails too
        types |= kinds
    else:
        return [_spelled(value, types) for value in values]
    return values


def _spelled(value: Any, types: set[type]) -> str:
    """A value as text, with its type noted."""
    kind = type(value)
    if kind is str:
        text: str = value
    elif kind is int:
        text, kind = str(value), int if abs(value) <= MAX_EXACT else str
    elif kind is bytes:
        text = value.hex()
    elif is_collection(value):
        items: Collection[str] = list(map(cell_text, value))
        text, kind = (
            json.dumps(sorted(items) if isinstance(value, set | frozenset) else items, ensure_ascii=False),
            list,
        )
    else:
        text = cell_text(value)
    if text:
        types.add(kind)
    return text
