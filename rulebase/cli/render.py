"""Rows as a table, JSON or CSV."""

import itertools
import json
import math
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any

from rulebase.cli.terminal import harmless, say, write
from rulebase.model.text import percent

Row = Mapping[str, Any]

SHARES = frozenset(
    {"accuracy", "baseline", "confidence", "coverage", "f1", "macro_f1", "precision", "probability", "recall"}
    | {"support", "tree_accuracy"}
)
"""Columns that a table shows as percentages."""

_ROWS_THAT_SET_WIDTHS = 1000
_WIDEST_PADDING = 100


def show_rows(rows: Iterable[Row], format: str, shares: Collection[str] = SHARES, exact: bool = False) -> None:
    """Rows that share their keys. A table rounds its numbers unless they must be `exact`."""
    if format == "json":
        write(itertools.chain(json_array(rows), "\n"))
    elif format == "csv":
        write(_csv_lines(rows))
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
    def other(entry: Any) -> Any:
        return sorted(entry) if isinstance(entry, frozenset | set) else str(entry)

    try:
        return json.dumps(value, ensure_ascii=False, indent=indent, default=other, allow_nan=False)
    except ValueError:  # JSON has no NaN or infinity
        finite = json.loads(json.dumps(value, default=other), parse_constant=lambda _: None)
        return json.dumps(finite, ensure_ascii=False, indent=indent)


def _csv_lines(rows: Iterable[Row]) -> Iterator[str]:
    import csv
    from types import SimpleNamespace

    from rulebase.export.tables import as_text

    # With CRLF as its line end, the writer quotes cells that hold either character. It returns what `write` does.
    line = csv.writer(SimpleNamespace(write=lambda text: text.removesuffix("\r\n") + "\n")).writerow
    for index, row in enumerate(rows):
        if not index:
            yield line(map(as_text, row))
        yield line(as_text(_dumps(cell) if isinstance(cell, dict | list) else cell) for cell in row.values())


def table_lines(rows: Iterable[Row], shares: Collection[str] = SHARES, exact: bool = False) -> Iterator[str]:
    """Aligned columns. Nothing is wrapped or cut, so that a line can be searched for and copied."""
    rows = iter(rows)
    if not (first := list(itertools.islice(rows, _ROWS_THAT_SET_WIDTHS))):
        return

    def cells(row: Row) -> list[str]:
        return [cell_text(cell, name in shares, exact) for name, cell in row.items()]

    header, body = [cell_text(name) for name in first[0]], [cells(row) for row in first]
    widths = [min(_WIDEST_PADDING, max(map(_width, column))) for column in zip(header, *body, strict=True)]
    numeric = [all(isinstance(row[name], int | float | None) for row in first) for name in first[0]]
    for line in itertools.chain([header, ["-" * width for width in widths]], body, map(cells, rows)):
        gaps = [" " * (width - _width(text)) for text, width in zip(line, widths, strict=True)]
        parts = zip(line, gaps, numeric, strict=True)
        yield "  ".join(gap + text if right else text + gap for text, gap, right in parts).rstrip()


def cell_text(cell: Any, is_share: bool = False, exact: bool = False) -> str:
    if cell is None:
        return ""
    if isinstance(cell, bool):
        return "yes" if cell else "no"
    if isinstance(cell, float) and is_share:
        return percent(cell)
    if isinstance(cell, float) and not exact and math.isfinite(cell):
        return f"{cell:,.0f}" if abs(cell) >= 1000 else f"{cell:.4g}"
    if isinstance(cell, int) and not exact:
        return f"{cell:,}"
    return harmless(str(cell)).replace("\n", "\\n").replace("\t", "\\t")


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)
