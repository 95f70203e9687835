"""Finding the table on a page: titles above it, its header, and notes or totals below it."""

import re
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from os.path import commonprefix
from typing import NamedTuple

from rulebase.errors import RulebaseError, counted
from rulebase.feedback import notice
from rulebase.ingest.cells import quoted, shown
from rulebase.ingest.notation import MARKS, ORDERS, is_not_available, read_moment, read_number
from rulebase.ingest.options import ReadOptions
from rulebase.ingest.raw import Record, column_names
from rulebase.model.columns import Column, name_key

HEAD_ROWS = 200
MAX_TITLE_ROWS = 30
MAX_FOOTER_ROWS = 12

_TOTAL = re.compile(r"(grand |sub)?(totals?|sum|summe|gesamt|totale|totaal)\b.{0,20}", re.IGNORECASE)


class Frame(NamedTuple):
    label: str
    names: list[str]
    start: int
    """How many records lie above the data."""
    first_cells: frozenset[str]
    """Values that the first column takes, which a footer would not."""
    unit: str
    keep_empty: bool
    """Whether a row that has its separators is a case even if its cells are empty."""

    def rows(self, records: Iterator[Record], report: bool = True) -> Iterator[Record]:
        """The data among the records below the header, each as wide as the header."""
        waiting: deque[Record] = deque()
        width = len(self.names)
        for record in records:
            waiting.append(record)
            if len(waiting) > MAX_FOOTER_ROWS:
                line, row = record = waiting.popleft()
                if len(row) == width and row[0].strip():
                    yield record
                else:
                    yield from self._fitted(line, row)
        last = list(waiting)
        end = self.footer_start([row for _, row in last])
        if report and (footer := [record for record in last[end:] if filled(record[1])]):
            _report_skipped(self.label, self.unit, footer, "below")
        for line, row in last[:end]:
            yield from self._fitted(line, row)

    def _fitted(self, line: int, row: list[str]) -> Iterator[Record]:
        width = len(self.names)
        if not filled(row):
            if self.keep_empty and (len(row) >= width or width == 1):
                yield line, [*row, ""][:width]
        elif len(row) < width or filled(row[width:]):
            raise RulebaseError(
                f"{self.label}, {self.unit} {line}, has {counted(len(row), 'cell')} where the table has "
                f"{counted(width, 'column')}. Mend that row, or check --delimiter and --skip. "
                "For one basket a line, use --layout baskets."
            )
        else:
            yield line, row[:width]

    def footer_start(self, rows: Sequence[list[str]]) -> int:
        """Where the notes and totals start among the last rows."""
        start = len(rows)
        for position in reversed(range(len(rows))):
            row = rows[position]
            if not filled(row):
                if len(row) < len(self.names) or start < len(rows):
                    start = position
            elif self._is_footer(row, apart=not all(map(filled, rows[:position][-3:]))):
                start = position
            else:
                break
        return start

    def _is_footer(self, row: list[str], apart: bool) -> bool:
        first, *rest = (cell.strip() for cell in row if cell.strip())
        width = len(self.names)
        if width == 1 or first in self.first_cells or is_typed(first):
            return False
        if _TOTAL.fullmatch(first) and all(map(is_typed, rest)) and (rest or len(row) < width):
            return bool(self.first_cells)
        prose = ":" in first or first.count(" ") >= 2 or not first[0].isalnum()
        if len(row) < width:
            return (apart and len(rest) < 2) or (not rest and (prose or " " in first))
        if self.keep_empty:
            apart, prose = False, ": " in first
        return not rest and bool(row[0].strip()) and (apart or (prose and width > 2)) and first != "?"


def filled(row: Sequence[str]) -> int:
    return sum(1 for cell in row if cell.strip())


def is_typed(cell: str) -> bool:
    text = cell.strip()
    return any(read_number(text, mark) is not None for mark in MARKS) or any(read_moment(text, o) for o in ORDERS)


def find_frame(
    label: str,
    head: Sequence[Record],
    options: ReadOptions,
    expected: Sequence[Column],
    keep_empty: bool,
    unit: str = "line",
) -> Frame:
    """Where the table starts among the first records, and what its columns are called."""
    if options.header and options.no_header:
        raise RulebaseError("--header and --no-header contradict each other. Give one.")
    if not any(filled(row) for _, row in head):
        raise RulebaseError(f"{label} is empty{' below the lines that --skip leaves out' if options.skip else ''}.")
    rows = [row for _, row in head]
    top = next(position for position, row in enumerate(rows) if filled(row))
    keys = {name_key(column.name) for column in expected}
    named = [at for at, row in enumerate(rows[:MAX_TITLE_ROWS]) if keys and keys <= set(map(name_key, row))]
    if options.skip is None:
        top = named[0] if named and not options.no_header else _below_titles(rows, top, options.no_header)
    if titles := [record for record in head[:top] if filled(record[1])]:
        _report_skipped(label, unit, titles, "above")
    header, body = rows[top], [row for row in rows[top + (not options.no_header) :] if filled(row)]
    width = len(header)
    while not header[width - 1].strip() and not any(filled(row[width - 1 : width]) for row in body):
        width -= 1
    known = options.header or options.no_header or keys & set(map(name_key, header))
    if not known and _looks_like_data(header[:width], body):
        raise RulebaseError(
            f"{label}, {unit} {head[top][0]}, looks like data rather than column names: {quoted(header, 4)}. "
            "Give --no-header if it is data, or --header if these are the names. "
            "For one basket a line, use --layout baskets."
        )
    names = column_names(label, [""] * width if options.no_header else header[:width])
    firsts = Counter(row[0].strip() for row in body)
    usual = {row[0].strip() for row in body[:-MAX_FOOTER_ROWS]} | {cell for cell in firsts if firsts[cell] > 1}
    return Frame(
        label, names, top + (not options.no_header), frozenset(usual | set(list(firsts)[:1])), unit, keep_empty
    )


def _below_titles(rows: Sequence[list[str]], top: int, no_header: bool) -> int:
    """The header is the first full row of words, if all above it are much emptier or stand apart from it."""
    width = Counter(len(row) for row in reversed(rows) if filled(row)).most_common(1)[0][0]
    fullest = max(map(filled, rows))
    widest_title, apart = 0, False
    for position, row in enumerate(rows[:MAX_TITLE_ROWS]):
        count = filled(row)
        if not count:
            apart = True
            continue
        if position > top and count > widest_title and len(row) >= width and 2 * count > fullest:
            words = no_header or not all(map(is_typed, [cell for cell in row if cell.strip()][-2:]))
            sparse = 2 * widest_title <= count and (len(rows[top]) < width or bool(rows[top][0].strip()))
            if no_header:
                sparse = widest_title == 1 and len(rows[top]) < width
            return position if words and (apart or sparse) else top
        widest_title, apart = max(widest_title, count), False
    return top


def _looks_like_data(header: Sequence[str], body: Sequence[list[str]]) -> bool:
    if list(header) == list(map(str, range(len(header)))):  # pandas names columns so
        return False
    body = [row for row in body if len(row) >= len(header) and row[: len(header)] != header]
    for_data = for_names = 0
    for position, name in enumerate(cell.strip() for cell in header):
        cells = [cell for row in body if (cell := row[position].strip()) not in ("", "?")]
        if name in ("", "?") or is_not_available(name) or not cells:
            continue
        if all(is_typed(cell) or is_not_available(cell) for cell in cells[:10]) and any(map(is_typed, cells[:10])):
            if not is_typed(name):
                return False
            for_data += name in cells or not re.fullmatch(r"(19|20)\d\d", name)
        elif name in cells or _is_like_codes(name, cells):
            for_data += 2
        elif 2 * len(set(cells)) <= len(cells):
            for_names += 1
    return for_data > for_names or (for_names == 0 and all(map(is_typed, header)))


def _is_like_codes(name: str, cells: Sequence[str]) -> bool:
    """Whether a name is one more of a series such as doc_154, doc_16f."""
    prefix = commonprefix(cells)  # noqa: RUF071 - these are not paths
    numbered = all(re.search(r"\d", text) for text in (name, cells[0], cells[-1]))
    return numbered and len(prefix) > 1 and name.startswith(prefix) and len(name) in map(len, cells)


def _report_skipped(label: str, unit: str, records: Sequence[Record], where: str) -> None:
    first, last = records[0][0], records[-1][0]
    lines = f"{unit} {first}" if first == last else f"{unit}s {first} to {last}"
    text = " ".join(cell.strip() for cell in records[0][1] if cell.strip())
    notice(f"Skipped {lines} of {label}, {where} the table: {shown(text)}.")
