"""Rows as a table, JSON or CSV."""

import itertools
import json
import operator
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cache
from typing import Any

from rulebase.cli.terminal import harmless, say, write
from rulebase.errors import RulebaseError
from rulebase.model.text import percent

Row = Mapping[str, Any]

SHARES = frozenset(
    {"accuracy", "baseline", "confidence", "coverage", "f1", "macro_f1", "precision", "probability", "recall"}
    | {"support", "tree_accuracy"}
)
"""Columns that a table shows as percentages."""

_ROWS_THAT_SET_WIDTHS = 1000
_WIDEST_PADDING = 140
"""A longer cell overflows its column, so that it does not stretch every line."""


def show_rows(
    rows: Iterable[Row], format: str, shares: Collection[str] = SHARES, exact: bool = False, columns: Iterable[str] = ()
) -> None:
    """Rows that share their keys. A table rounds its numbers unless they must be `exact`.

    `columns` head a CSV that has no rows.
    """
    if format == "json":
        write(itertools.chain(json_array(rows), "\n"))
    elif format == "csv":
        write(_csv_lines(rows, columns))
    else:
        write(f"{line}\n" for line in table_lines(rows, shares, exact))


def show_json(value: Any) -> None:
    write([_dumps(value, indent=2), "\n"])


def show_result(value: Row, format: str, sentence: str) -> None:
    """One record: as a sentence for a person, or else as JSON or a row of CSV."""
    if format == "table":
        say(sentence)
    elif format == "json":
        show_json(value)
    else:
        write(_csv_lines([value]))


def json_array(rows: Iterable[Any]) -> Iterator[str]:
    """An entry a line, streamed."""
    yield "["
    for index, row in enumerate(rows):
        yield f"{',' if index else ''}\n  {_dumps(row)}"
    yield "\n]"


def _dumps(value: Any, indent: int | None = None) -> str:
    try:
        return _encoder(indent).encode(value)
    except ValueError:  # JSON has no NaN or infinity
        return _encoder(indent).encode(json.loads(json.dumps(value, default=_as_json), parse_constant=lambda _: None))
    except TypeError as error:
        raise RulebaseError("A map's keys must be text or numbers to be printed. Cast the column to JSON.") from error


@cache
def _encoder(indent: int | None) -> json.JSONEncoder:
    return json.JSONEncoder(ensure_ascii=False, check_circular=False, allow_nan=False, indent=indent, default=_as_json)


def _as_json(value: Any) -> Any:
    return sorted(value) if isinstance(value, frozenset | set) else str(value)


def _csv_lines(rows: Iterable[Row], columns: Iterable[str] = ()) -> Iterator[str]:
    import csv
    from types import SimpleNamespace

    from rulebase.export.tables import as_text

    def safe(cell: Any) -> Any:
        if isinstance(cell, str):
            return cell if cell[:1].isalnum() else as_text(cell)
        return _dumps(cell) if isinstance(cell, (dict, list)) else cell

    # With CRLF as its line end, the writer quotes cells that hold either character. It returns what `write` does.
    line = csv.writer(SimpleNamespace(write=lambda text: text.removesuffix("\r\n") + "\n")).writerow
    rows = iter(rows)
    first = list(itertools.islice(rows, 1))
    if header := list(map(safe, first[0] if first else columns)):
        yield line(header)
    for row in itertools.chain(first, rows):
        yield line(map(safe, row.values()))


def table_lines(rows: Iterable[Row], shares: Collection[str] = SHARES, exact: bool = False) -> Iterator[str]:
    """Aligned columns. Nothing is wrapped or cut, so that a line can be searched for and copied."""
    rows = iter(rows)
    if not (first := list(itertools.islice(rows, _ROWS_THAT_SET_WIDTHS))):
        return

    are_shares = [name in shares for name in first[0]]

    def cells(row: Row) -> list[str]:
        return list(map(cell_text, row.values(), are_shares, itertools.repeat(exact)))

    header, body = [cell_text(name) for name in first[0]], [cells(row) for row in first]
    widths = [
        max((width for width in map(_width, column) if width <= _WIDEST_PADDING), default=1)
        for column in zip(header, *body, strict=True)
    ]
    numeric = (all(isinstance(row[name], int | float | None) for row in first) for name in first[0])
    aligners = [str.rjust if right else str.ljust for right in numeric]
    for line in itertools.chain([header, ["-" * width for width in widths]], body, map(cells, rows)):
        lengths = widths
        if not "".join(line).isascii():  # where a character may take two columns, or none
            lengths = [width + len(text) - _width(text) for text, width in zip(line, widths, strict=True)]
        yield "  ".join(map(operator.call, aligners, line, lengths)).rstrip()


def cell_text(cell: Any, is_share: bool = False, exact: bool = False) -> str:
    if isinstance(cell, str):
        return cell if cell.isprintable() else harmless(cell).replace("\n", "\\n").replace("\t", "\\t")
    if isinstance(cell, float):
        if is_share:
            return percent(cell)
        return str(cell) if exact else f"{cell:,.0f}" if abs(cell) >= 1000 else f"{cell:.4g}"
    if isinstance(cell, bool):
        return "yes" if cell else "no"
    if isinstance(cell, int) and not exact:
        return f"{cell:,}"
    return "" if cell is None else cell_text(str(cell))


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)
