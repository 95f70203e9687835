"""A source's rows before they are typed: what every file reader gives."""

import csv
import glob
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from rulebase.database import Database, literal, statement
from rulebase.errors import RulebaseError
from rulebase.feedback import notice
from rulebase.ingest.cells import quoted
from rulebase.ingest.limits import MAX_LINE_LENGTH, check_width
from rulebase.model.columns import Column, name_key, tidy

Record = tuple[int, list[str]]
"""A line number and the cells that start there."""

Locate = Callable[[str, Collection[str]], dict[str, str]]
"""Given a column's name and some of its cells, where each first occurs. It may read the source again."""

NUMERIC_ORDER = "numbered"
"""The `Column.notation` of text or items that are numbers to their format, and sort as such."""

DUCKDB_LINE_BYTES = 2_000_000


class Purpose(Enum):
    """What the rows are read for."""

    LOAD = auto()
    """As the only source of a new table, so that a reader may type them early."""
    COMBINE = auto()
    """To fit other columns: those of further sources, a dataset or a model."""
    ANSWER = auto()
    """To be given back with answers. Empty rows are kept, and order lines keep their basket's id."""


class Field(NamedTuple):
    name: str
    cell: str
    """Its name in `Raw.relation`."""
    type: str = "VARCHAR"
    declared: Column | None = None
    """What the format itself says of it."""
    checked: Column | None = None
    """Its kind and any decimal mark that it showed, if its cells were checked and typed as they were scanned."""


@dataclass(frozen=True)
class Raw:
    db: Database
    label: str
    """The source, for messages."""
    relation: str
    """The fields in row order, and `rowid`, which numbers the rows from 0."""
    fields: tuple[Field, ...]
    locate: Locate | None = None
    target: str | None = None
    delimiter: str = ""
    """A hint at the decimal mark."""

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(field.name for field in self.fields)

    @cached_property
    def size(self) -> int:
        return int(self.db.value(f"SELECT count(*) FROM {self.relation}"))

    @cached_property
    def by_key(self) -> dict[str, Field]:
        return {name_key(field.name): field for field in self.fields}

    def places(self, field: Field, cells: Collection[str]) -> dict[str, str]:
        """Where each cell first occurs, in the order of the source."""
        if self.locate:
            return self.locate(field.name, cells)
        select = f"""SELECT {field.cell}::VARCHAR AS cell, min(rowid) + 1 FROM {self.relation}
                     WHERE list_contains(?, cell) GROUP BY 1 ORDER BY 2"""
        return {cell: f"{self.label}, row {row}" for cell, row in self.db.rows(select, [list(cells)])}

    def place(self, field: Field, cell: str) -> str:
        return self.places(field, [cell]).get(cell, self.label)


def report_empty_end(raw: Raw) -> None:
    """Spreadsheets leave rows of bare separators below a table, and they look just like cases with nothing known."""
    if raw.delimiter:
        known = f"coalesce({', '.join(field.cell for field in raw.fields)})"
        if raw.db.rows(f"SELECT 1 FROM {raw.relation} WHERE rowid = {raw.size - 1} AND {known} IS NULL"):
            notice(f"{raw.label} ends in empty rows. Each is answered as a case whose values are all missing.")


def column_names(label: str, header: Sequence[object]) -> list[str]:
    """Tidy names that differ even when case is ignored. An empty one is named for its position."""
    check_width(label, len(header))
    given = [tidy(str(name).replace("\0", "").encode(errors="backslashreplace").decode()) for name in header]
    reserved = set(map(name_key, given))
    repeats: dict[str, int] = {}
    names, renamed = [], []
    for position, written in enumerate(given, 1):
        name = stem = written or f"column{position}"
        if (key := name_key(stem)) in repeats or not written:
            while name_key(name) in reserved:
                repeats[key] = repeats.get(key, 1) + 1
                name = f"{stem}_{repeats[key]}"
        if written and name != written:
            renamed.append(name)
        repeats.setdefault(key, 1)
        reserved.add(name_key(name))
        names.append(name)
    if renamed:
        notice(f"{label} repeats column names. The repeats are now {quoted(renamed)}.")
    return names


def text_fields(names: Sequence[str]) -> tuple[Field, ...]:
    return tuple(Field(name, f"c{position}") for position, name in enumerate(names))


def path_sql(path: Path) -> str:
    """A path that DuckDB takes for neither a pattern nor an address."""
    return literal(glob.escape(str(path.absolute())))


def csv_sql(path: Path, width: int, delimiter: str = ",", quote: str = '"', skip: int = 0, line_bytes: int = 0) -> str:
    return statement(
        "read_csv",
        path=path_sql(path),
        columns=", ".join(f"c{position}: 'VARCHAR'" for position in range(width)),
        delimiter=literal(delimiter),
        quote=literal(quote),
        skip=skip,
        sizes=f", max_line_size = {line_bytes}, buffer_size = {4 * line_bytes}"
        if line_bytes > DUCKDB_LINE_BYTES
        else "",
    )


def spool(db: Database, label: str, width: int, rows: Iterable[Sequence[object]], select: str = "*") -> str:
    """Rows of text as a table of columns c0, c1..., by way of a file so that they need not fit in memory."""
    path, longest = write_rows(db, label, rows)
    return load_rows(db, path, width, longest, select)


def write_rows(db: Database, label: str, rows: Iterable[Sequence[object]]) -> tuple[Path, int]:
    """A clean CSV file, and the length of its longest row."""
    path = db.folder / db.new_name("spool")
    with path.open("w", encoding="utf-8", newline="") as file:
        file.write("header\r\n")  # DuckDB takes the first line end for the file's, even one inside a cell.
        try:
            longest = max(map(csv.writer(file).writerow, rows), default=0)
        except UnicodeEncodeError as error:
            raise RulebaseError(f"{label} holds half of a surrogate pair, which is not text. Mend it.") from error
    if longest > MAX_LINE_LENGTH:
        raise RulebaseError(f"{label} has a row longer than the limit of {MAX_LINE_LENGTH:,} characters. Shorten it.")
    return path, longest


def load_rows(db: Database, path: Path, width: int, longest: int, select: str = "*") -> str:
    table = db.create("raw", f"SELECT {select} FROM {csv_sql(path, width, skip=1, line_bytes=4 * longest + 16)}")
    path.unlink()
    return table


def locator(label: str, names: Sequence[str], records: Callable[[], Iterator[Record]], unit: str = "line") -> Locate:
    def locate(name: str, cells: Collection[str]) -> dict[str, str]:
        position = names.index(name)
        wanted = {cell.strip(): cell for cell in cells}
        places = {}
        for line, row in records():
            if (cell := wanted.pop(row[position].strip(), None)) is not None:
                places[cell] = f"{label}, {unit} {line}"
                if not wanted:
                    break
        return places

    return locate


def from_records(db: Database, label: str, names: Sequence[str], records: Callable[[], Iterator[Record]]) -> Raw:
    """From a reader that gives a cell of text for every name on every line."""
    relation = spool(db, label, len(names), (row for _, row in records()))
    return Raw(db, label, relation, text_fields(names), locator(label, names, records))
