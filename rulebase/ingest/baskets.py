"""Baskets: one a line, FIMI and LUCS-KDD numbers, and order lines."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from rulebase.database import Database, statement
from rulebase.errors import RulebaseError, suggestion
from rulebase.feedback import notice
from rulebase.ingest.cells import quoted, shown
from rulebase.ingest.delimited import lenient_rows, opening, split_records
from rulebase.ingest.options import ReadOptions
from rulebase.ingest.raw import NUMERIC_ORDER, Field, Raw, csv_sql
from rulebase.ingest.survey import text_sql
from rulebase.ingest.text import File
from rulebase.model.columns import BASKET, Column, Kind, name_key, tidy

_GAP = "\x1f"
"""Separates items in the scratch file."""
_UNUSED = "\x1e"
"""Given to DuckDB as the delimiter, so that it reads each line whole."""


def read_baskets(db: Database, file: File, options: ReadOptions, file_type: str, expected: Sequence[Column]) -> Raw:
    """Python only makes the line ends and separators uniform, in large blocks. DuckDB splits the lines."""
    numbered = file_type != "csv"
    path, longest = db.folder / db.new_name("baskets"), 0
    with path.open("wb") as scratch:
        scratch.write(b"header\n")
        for block in _number_blocks(file, options) if numbered else _text_blocks(file, options, expected):
            longest = max(longest, scratch.write(block.encode()))
        scratch.write(b"\n")
    lines = csv_sql(path, 1, _UNUSED, "", skip=1, line_bytes=longest + 16)
    cells = "items[:-2] AS c0, items[-1] AS c1" if file_type == "num" else "items AS c0"
    table = db.create(
        "raw", f"SELECT {cells} FROM (SELECT string_split(c0, chr(31)) AS items FROM {lines} WHERE c0 <> '')"
    )
    path.unlink()
    notation = NUMERIC_ORDER if numbered else ""
    items = Field(BASKET, "c0", "VARCHAR[]", Column(BASKET, Kind.BASKET, notation=notation))
    if file_type != "num":
        return Raw(db, file.label, table, (items,))
    classes = Field("class", "c1", declared=Column("class", Kind.TEXT, notation=notation))
    return Raw(db, file.label, table, (items, classes), target="class")


def _blocks(file: File, skip: int) -> Iterator[tuple[int, str]]:
    """Blocks of whole lines that end in LF, each with the number of its first line."""
    line = 1
    for block in file.blocks():
        if "\r" in block:
            block = block.replace("\r\n", "\n").replace("\r", "\n")
        if line <= skip:
            *skipped, block = (block if block.endswith("\n") else block + "\n").split("\n", skip - line + 1)
            line += len(skipped)
        yield line, block
        line += block.count("\n")


def _number_blocks(file: File, options: ReadOptions) -> Iterator[str]:
    for line, block in _blocks(file, options.skip or 0):
        if block.encode().translate(None, b"0123456789 \t\n") and (odd := re.search(r"[^0-9 \t\n][^ \t\n]*", block)):
            line += block.count("\n", 0, odd.start())
            raise RulebaseError(
                f"{file.label}, line {line}, has {shown(odd[0])} where item numbers are expected. "
                "Mend it or, if items are words, give --file-type csv --layout baskets."
            )
        yield _split_at_spaces(block)


def _split_at_spaces(block: str) -> str:
    block = block.replace("\t", " ")
    while "  " in block:
        block = block.replace("  ", " ")
    return block.replace(" \n", "\n").replace("\n ", "\n").strip(" ").replace(" ", _GAP)


def _text_blocks(file: File, options: ReadOptions, expected: Sequence[Column]) -> Iterator[str]:
    lines, skip, delimiter = opening(file, options)
    delimiter = delimiter or _detect_delimiter(file, lines, expected)
    if lines and re.search(r"(?i)\b(item|product|article|column)[ _]?1\W+\1[ _]?2\b", lines[0]):
        notice(f"Line {skip + 1} of {file.label} is read as a basket. If it is a header, give --skip {skip + 1}.")
    if options.layout is None and expected and _are_order_lines(lines, delimiter, expected[0]):
        raise RulebaseError(
            f"{file.label} looks like order lines under a header: {shown(lines[0].strip())}. "
            "Give --layout long if so, or --layout baskets if each line is a basket."
        )
    has_quotes = False
    for line, block in _blocks(file, skip):
        if _GAP in block or _UNUSED in block:
            line += re.split(f"[{_GAP}{_UNUSED}]", block)[0].count("\n")
            raise RulebaseError(f"{file.label}, line {line}, holds an ASCII separator character. Remove it.")
        has_quotes |= '"' in block and not options.no_quotes
    if has_quotes:
        for line, row in split_records(file.label, islice(file.lines(), skip, None), delimiter, False, skip):
            if re.search("[\r\n]", basket := _GAP.join(row)):
                raise RulebaseError(
                    f"{file.label}, line {line}: a quoted item runs past the end of the line. "
                    "Close it, or give --no-quotes if quotes are ordinary characters in this file."
                )
            yield basket + "\n" if basket.replace(_GAP, "").strip(" \t") else ""
        return
    blank = re.compile(f"\n[ \t{_GAP}]+(?=\n|$)")
    for _, block in _blocks(file, skip):
        yield _split_at_spaces(block) if delimiter == " " else blank.sub("\n", "\n" + block.replace(delimiter, _GAP))


def _are_order_lines(lines: Sequence[str], delimiter: str, known: Column) -> bool:
    """Whether the lines form a table that has no known item in its first row, nor in one of its columns."""
    rows = list(lenient_rows(lines, delimiter))
    if len(rows) < 2 or len(widths := set(map(len, rows))) > 1 or widths == {1}:
        return False
    is_item = [[tidy(cell) in known.accepted for cell in row] for row in rows]
    return not any(is_item[0]) and len(set(map(any, zip(*is_item, strict=True)))) == 2


def _detect_delimiter(file: File, lines: Sequence[str], expected: Sequence[Column]) -> str:
    """The one on the most lines. Items may hold spaces, so a space is the last resort."""
    unquoted = [re.sub(r'"[^"]*"', "", line).strip() for line in lines]
    counts = {delimiter: sum(delimiter in line for line in unquoted) for delimiter in ("\t", ";", ",", "|")}
    if any(counts.values()):
        return max(counts, key=counts.__getitem__)
    spaced_items = any(" " in value for column in expected for value in column.values)
    if file.suffix in (".csv", ".tsv") or spaced_items or not any(" " in line for line in unquoted):
        return "\t" if file.suffix == ".tsv" else ","
    notice(f"The items of {file.label} are taken to be separated by spaces. --delimiter names another separator.")
    return " "


def as_baskets(raw: Raw, options: ReadOptions, keep_id: bool = False) -> Raw:
    """A table of order lines, or one with a column of lists, as baskets."""
    if options.layout == "long":
        return _group_lines(raw, options, keep_id)
    lists = [field for field in raw.fields if field.type.endswith("]")]
    if len(lists) != 1:
        raise RulebaseError(
            f"--layout baskets needs one basket a line, or one column of lists, and {raw.label} has neither. "
            "Leave it out to read a table, or give --layout long for (id, item) pairs."
        )
    if name_key(BASKET) in raw.by_key and name_key(lists[0].name) != name_key(BASKET):
        return raw
    fields = tuple(field._replace(name=BASKET) if field is lists[0] else field for field in raw.fields)
    return Raw(raw.db, raw.label, raw.relation, fields, None, raw.target, raw.delimiter)


def _group_lines(raw: Raw, options: ReadOptions, keep_id: bool) -> Raw:
    basket = _chosen(raw, options.id_column, "--id-column")
    item = _chosen(raw, options.item_column, "--item-column")
    if len(raw.fields) == 2:
        basket = basket or next(field for field in raw.fields if field is not item)
        item = item or next(field for field in raw.fields if field is not basket)
    if basket is None or item is None or basket is item:
        raise RulebaseError(
            f"--layout long needs two different columns of {raw.label}, named by --id-column and --item-column. "
            f"Its columns are {quoted(raw.names)}."
        )
    key = f"trim({text_sql(basket)}, ' ' || chr(9))" if basket.type == "VARCHAR" else text_sql(basket)
    unkeyed = f"coalesce({key}, '') IN ('', '?') AND {item.cell} IS NOT NULL"
    if found := raw.db.rows(f"SELECT coalesce({basket.cell}::VARCHAR, '') FROM {raw.relation} WHERE {unkeyed} LIMIT 1"):
        raise RulebaseError(
            f"{raw.place(basket, found[0][0])}: '{basket.name}' is missing, so the item belongs to no basket. "
            "Fill it in, or remove the row."
        )
    table = raw.db.create("raw", statement("group_order_lines", basket=key, item=text_sql(item), relation=raw.relation))
    items = Field(BASKET, "c1", "VARCHAR[]")
    named = Field("id" if name_key(basket.name) == BASKET else basket.name, "c0")
    return Raw(raw.db, raw.label, table, (named, items) if keep_id else (items,))


def _chosen(raw: Raw, name: str | None, flag: str) -> Field | None:
    if name is None:
        return None
    if field := raw.by_key.get(name_key(name)):
        return field
    if name.isdecimal() and 1 <= int(name) <= len(raw.fields):
        return raw.fields[int(name) - 1]
    raise RulebaseError(f"{flag}: {raw.label} has no column '{name}'. {suggestion(name, raw.names)}")
