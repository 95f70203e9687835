"""CSV and its relatives.

Python's `csv` module defines how a file reads, and names the line of any fault. A large file of regular form
goes straight to DuckDB, and comes back here if DuckDB meets anything irregular.
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice

import duckdb

from rulebase.database import Database
from rulebase.errors import RulebaseError
from rulebase.ingest import shortcut
from rulebase.ingest.framing import HEAD_ROWS, MAX_FOOTER_ROWS, Frame, filled, find_frame
from rulebase.ingest.limits import MAX_CELL_LENGTH, check_width, long_cell
from rulebase.ingest.notation import SPACE_PATTERN
from rulebase.ingest.options import LoadOptions, ReadOptions
from rulebase.ingest.raw import Purpose, Raw, Record, csv_sql, locator, spool, text_fields
from rulebase.ingest.text import File
from rulebase.model.columns import Column, Kind, name_key

DELIMITERS = ("\t", ";", ",", "|")
"""In order of preference, since commas also occur in numbers."""

SMALL_BYTES = 2**17
_HEAD_CHARACTERS = 2**20
_TAIL_BYTES = 2**17
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\t]*\s*', re.IGNORECASE)


def read_delimited(db: Database, file: File, options: ReadOptions, expected: Sequence[Column], purpose: Purpose) -> Raw:
    if not file.is_utf8:
        file = file.in_utf8(db.folder / db.new_name("decoded"))
    lines, skip, stated = opening(file, options)
    delimiter = stated or (";" if _is_one_number(lines, expected) else _detect_delimiter(lines, file.suffix))
    check_width(file.label, len(next(lenient_rows(lines, delimiter), [])))

    def records() -> Iterator[Record]:
        return split_records(file.label, islice(file.lines(), skip, None), delimiter, options.no_quotes, skip)

    head = list(islice(records(), max(len(lines), 2)))
    frame = find_frame(file.label, head, options, expected, keep_empty=purpose is Purpose.ANSWER)

    def rows(report: bool = False) -> Iterator[Record]:
        return frame.rows(islice(records(), frame.start, None), report)

    fields = text_fields(frame.names)
    raw = Raw(db, file.label, "", fields, locator(file.label, frame.names, rows), delimiter=delimiter)
    body = head[frame.start :]
    source = csv_sql(file.path, len(fields), delimiter, "" if options.no_quotes else '"', body[0][0] - 1 if body else 0)
    if body and _is_regular(file, frame, delimiter) and _starts_alike(db, source, len(fields), body):
        attempts = [list(map(shortcut.Scanned.as_text, fields))]
        large = file.path.stat().st_size >= shortcut.WORTHWHILE_BYTES
        if large and purpose is Purpose.LOAD and isinstance(options, LoadOptions):
            typed = shortcut.typed_fields(db, source, fields, options)
            attempts = attempts if typed in attempts else [typed, *attempts]
        for attempt in attempts:
            if relation := _read_directly(db, source, attempt, keep_empty_rows=purpose is Purpose.ANSWER):
                return replace(raw, relation=relation, fields=tuple(each.field for each in attempt))
    return replace(raw, relation=spool(db, file.label, len(fields), (row for _, row in rows(report=True))))


def opening(file: File, options: ReadOptions) -> tuple[list[str], int, str | None]:
    """The first lines of content, how many lie above them, and the delimiter if the user or the file states it."""
    skip, size, lines = options.skip or 0, 0, []
    for line in islice(file.lines(), skip, skip + HEAD_ROWS):
        lines.append(line)
        if (size := size + len(line)) > _HEAD_CHARACTERS and len(lines) > 5:
            break
    if lines and (found := _SEPARATOR_LINE.fullmatch(lines[0])) and found[1] not in '"\r':
        return lines[1:], skip + 1, options.delimiter or found[1]
    return lines, skip, options.delimiter


def split_records(label: str, lines: Iterable[str], delimiter: str, no_quotes: bool, above: int) -> Iterator[Record]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_LENGTH))
    current = ""

    def remembered() -> Iterator[str]:
        nonlocal current
        for current in lines:
            yield current.strip(" \r\n") + "\n" if delimiter == " " else current

    quote = None if no_quotes else '"'
    reader = csv.reader(remembered(), delimiter=delimiter, skipinitialspace=True, strict=True, quotechar=quote)
    line = 1
    while True:
        try:
            for row in reader:
                yield above + line, row
                line = reader.line_num + 1
            return
        except csv.Error as error:
            place = f"{label}, line {above + line}"
            if "field limit" in str(error):
                raise long_cell(place) from error
            if reader.line_num > line or not (padded := _padded_quotes(current, delimiter)):
                raise RulebaseError(
                    f"{place}: a quoted cell does not end properly. Close it, and double any quote inside it, "
                    "or give --no-quotes if quotes are ordinary characters in this file."
                ) from error
        yield above + line, padded
        line = reader.line_num + 1


def _padded_quotes(line: str, delimiter: str) -> list[str] | None:
    """The cells of a line that has spaces after its closing quotes."""
    gap = re.escape(delimiter)
    unpadded = re.sub(rf'((?:^|{gap}) *"(?:[^"]|"")*+") +(?={gap}|\s*$)', r"\1", line)
    try:
        return next(csv.reader([unpadded], delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error:
        return None


def lenient_rows(lines: Iterable[str], delimiter: str) -> Iterator[list[str]]:
    try:
        yield from filter(filled, csv.reader(lines, delimiter=delimiter, skipinitialspace=True))
    except csv.Error:
        return  # The strict reader will name the line.


def _is_one_number(lines: Sequence[str], expected: Sequence[Column]) -> bool:
    """Whether the header is just the name of a column of numbers, so that the commas below it separate nothing."""
    numbers = {name_key(column.name) for column in expected if column.kind is Kind.NUMBER}
    return bool(lines) and name_key(lines[0]) in numbers and any(re.match(r"[^\",]*,\d", line) for line in lines[1:])


def _detect_delimiter(lines: Sequence[str], suffix: str) -> str:
    """The one that splits the most lines into the same number of cells."""

    def agreement(delimiter: str) -> float:
        widths = Counter(map(len, lenient_rows((line.strip(" \r\n") + "\n" for line in lines), delimiter)))
        return max((count for width, count in widths.items() if width > 1), default=0) / max(widths.total(), 1)

    scores = {delimiter: agreement(delimiter) for delimiter in DELIMITERS}
    best = max(scores, key=scores.__getitem__)
    if not scores[best] and suffix != ".csv" and len(lines) > 2 and agreement(" ") == 1:
        return " "
    first = next((line for line in lines if line.strip()), "")
    return best if scores[best] >= 0.5 or best in first or scores[best] > 0.25 else ","


def _is_regular(file: File, frame: Frame, delimiter: str) -> bool:
    """Whether the file is large, and its two ends show nothing that DuckDB would read differently."""
    size = file.path.stat().st_size
    if size < SMALL_BYTES or delimiter == " " or not delimiter.isascii():
        return False
    if len(frame.names) == 1:  # DuckDB takes a blank line there for a row.
        return False
    with file.path.open("rb") as stream:
        stream.seek(max(0, size - _TAIL_BYTES))
        tail = list(io.StringIO(stream.read().decode("utf-8", "replace"), newline=""))[1:][-MAX_FOOTER_ROWS:]
    try:
        last = list(csv.reader(tail, delimiter=delimiter))
    except csv.Error:
        return False
    return not any(map(filled, last[frame.footer_start(last) :])) and not _has_spaced_quotes(file, delimiter)


def _has_spaced_quotes(file: File, delimiter: str) -> bool:
    """DuckDB keeps the quotes of `a,  "b"` and joins the halves of `"a" "b"`, without a word."""
    gap = re.escape(delimiter.encode())
    spaced = re.compile(rb'[%b\n]  +"|[^%b"\n]" +"' % (gap, gap))
    with file.path.open("rb") as stream:
        while block := stream.read(2**18) + stream.readline(2**20):
            # Each test is quicker than the next, and rules out most blocks.
            suspect = b'"' in block and b' "' in block and (b'  "' in block or b'" "' in block)
            if suspect and spaced.search(b"\n" + block):
                return True
    return False


def _starts_alike(db: Database, source: str, width: int, body: Sequence[Record]) -> bool:
    """Whether DuckDB finds the same first rows. Its `skip` heeds quotes in the lines above the table."""
    expected = [[cell.strip() for cell in row[:width]] for _, row in body if row]
    try:
        found = db.rows(f"FROM {source} LIMIT {len(expected)}")
    except duckdb.Error:
        return False
    return [[(cell or "").strip() for cell in row] for row in found] == expected


def _read_directly(db: Database, source: str, fields: Sequence[shortcut.Scanned], keep_empty_rows: bool) -> str | None:
    cells = ", ".join(each.field.cell for each in fields)
    # Rows that start with a letter or digit do not pay for the full test.
    filled_in = f"NOT regexp_full_match(concat({cells}), '{SPACE_PATTERN}*')"
    test = f"CASE WHEN c0 BETWEEN '!' AND '~' THEN true ELSE {filled_in} END"
    trials = "".join(f", {each.trial}" for each in fields if each.trial)
    rows = f"SELECT *{trials} FROM {source} WHERE {'true' if keep_empty_rows else test}"
    try:
        return db.create("raw", f"SELECT {', '.join(each.sql for each in fields)} FROM ({rows})")
    except (duckdb.InvalidInputException, duckdb.ConversionException, duckdb.NotImplementedException):
        return None
