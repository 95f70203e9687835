"""The options of reading and loading."""

import codecs
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from rulebase.options import choice, option, switch, texts, whole

FILE_TYPES = ("csv", "parquet", "excel", "json", "jsonl", "arff", "c45", "num", "fimi", "sqlite", "duckdb")

_NAMED_DELIMITERS = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";", "pipe": "|"}


def _encoding(value: Any) -> str:
    try:
        "".encode(str(value)).decode(str(value))
        codecs.getincrementaldecoder(str(value))
    except (LookupError, ValueError):
        raise ValueError(f"'{value}' is not an encoding. Usual ones are utf-8, cp1252 and utf-16.") from None
    return str(value)


def _delimiter(value: Any) -> str:
    character = _NAMED_DELIMITERS.get(str(value).lower(), str(value))
    if len(character) != 1 or character in '"\r\n\0':
        raise ValueError(f"{value!r} cannot separate cells. Give one character, or tab or space.")
    return character


def _decimal(value: Any) -> str:
    if (mark := {"point": ".", "comma": ","}.get(str(value), str(value))) not in (".", ","):
        raise ValueError(f"'{value}' is not a decimal mark. Give point or comma.")
    return mark


def _date_format(value: Any) -> str:
    text = str(value)
    if "%" in text:
        directives = re.findall("%(.?)", text)
        if len(set(directives)) == len(directives) and set(directives) <= set("aAbBdfHIjmMpSyYz"):
            return text
    elif (order := "".join(dict.fromkeys(filter(str.isalpha, text.lower())))) in ("dmy", "mdy", "ymd"):
        return order
    raise ValueError(f"'{value}' is not a date format. Give dmy, mdy, ymd or a pattern such as %Y%m%d.")


def _markers(value: Any) -> tuple[str, ...]:
    if isinstance(value, Mapping):
        return tuple(f"{name}={marker}" for name, markers in value.items() for marker in texts(markers))
    return texts(value)


@dataclass(frozen=True)
class ReadOptions:
    """How to parse a source."""

    layout: str | None = option(
        None,
        choice("table", "baskets", "long"),
        "table: one case a row; baskets: one basket a line, with no header; long: one (id, item) pair a row.",
        metavar="table|baskets|long",
    )
    id_column: str | None = option(None, str, "With --layout long, the basket's id: a name or position.", metavar="COL")
    item_column: str | None = option(None, str, "With --layout long, the item: a name or position.", metavar="COL")
    file_type: str | None = option(
        None, choice(*FILE_TYPES), f"Where the name does not tell: {', '.join(FILE_TYPES)}.", metavar="TYPE"
    )
    encoding: str | None = option(None, _encoding, "Of text files, as cp1252. Default: UTF-8.", metavar="NAME")
    delimiter: str | None = option(
        None, _delimiter, "What separates cells: a character, tab or space. Default: detected.", metavar="CHAR"
    )
    no_quotes: bool = option(False, switch, "Double quotes in the file are ordinary characters.")
    skip: int | None = option(None, whole(0), "Lines above the table. Default: titles are detected.", metavar="N")
    header: bool = option(False, switch, "The first row holds column names, although it looks like data.")
    no_header: bool = option(False, switch, "The first row is data. The columns are column1, column2 and so on.")
    decimal: str | None = option(None, _decimal, "The decimal mark, where 1,234 is ambiguous.", metavar="point|comma")
    date_format: str | None = option(
        None, _date_format, "dmy, mdy or ymd, where 01/02/2024 is ambiguous; or a pattern, as %Y%m%d.", metavar="FORMAT"
    )
    sheet: str | None = option(None, str, "The sheet of a workbook: a name or position.", metavar="NAME")
    table: str | None = option(None, str, "The table of a SQLite or DuckDB database.", metavar="NAME")


@dataclass(frozen=True)
class LoadOptions(ReadOptions):
    """How to parse a source and type its columns."""

    categorical: tuple[str, ...] = option(
        (), texts, "Read this column as categories, whatever it looks like.", metavar="COL", repeat=True
    )
    ignore: tuple[str, ...] = option((), texts, "Keep this column out of the rules.", metavar="COL", repeat=True)
    missing: tuple[str, ...] = option(
        (),
        _markers,
        "A further cell that means missing: VALUE, or COL=VALUE for one column.",
        metavar="VALUE",
        repeat=True,
    )
    keep_case: bool = option(False, switch, "Keep Yes, yes and YES as different values.")
