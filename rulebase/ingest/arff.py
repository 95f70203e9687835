"""Weka's ARFF: quoted and sparse rows, dates and declared values."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from rulebase.database import Database
from rulebase.errors import RulebaseError
from rulebase.ingest.attributes import Attribute, read_declared
from rulebase.ingest.cells import shown
from rulebase.ingest.limits import check_width
from rulebase.ingest.raw import Raw, Record
from rulebase.ingest.text import File
from rulebase.model.columns import Kind

# As in Weka, commas and spaces both separate tokens, and % starts a comment.
_TOKEN = re.compile(r"""'(?:[^'\\]++|\\.)*+'|"(?:[^"\\]++|\\.)*+"|%.*|[{}]|[^\s,{}%'"][^\s,{}%]*+|['"]""")
_NEEDS_TOKENS = re.compile(r"""[{}%'"]""")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_JAVA_DATE = {
    "yyyy": "%Y",
    "yy": "%y",
    "MMMM": "%B",
    "MMM": "%b",
    "MM": "%m",
    "M": "%m",
    "dd": "%d",
    "d": "%d",
    "a": "%p",
    "HH": "%H",
    "H": "%H",
    "hh": "%I",
    "h": "%I",
    "mm": "%M",
    "m": "%M",
    "ss": "%S",
    "s": "%S",
    "SSS": "%f",
    "EEEE": "%A",
    "EEE": "%a",
    "DDD": "%j",
    "Z": "%z",
    "X": "%z",
    "XX": "%z",
    "XXX": "%z",
}


def read_arff(db: Database, file: File) -> Raw:
    attributes, header_lines = _read_header(file)
    zeros = [_zero(attribute) for attribute in attributes]

    def records() -> Iterator[Record]:
        for line, text in islice(enumerate(file.lines(), 1), header_lines, None):
            try:
                row = _row(text, zeros)
            except ValueError as error:
                raise RulebaseError(f"{file.label}, line {line}: {error}.") from None
            if row:
                yield line, row

    return read_declared(db, file.label, attributes, records)


def _read_header(file: File) -> tuple[list[Attribute], int]:
    """The attributes, and the number of the @data line."""
    attributes: list[Attribute] = []
    lines = enumerate(file.lines(), 1)
    for line, text in lines:
        try:
            tokens = _tokens(text)
            keyword = tokens[0].lower() if tokens else "@relation"
            if keyword == "@data" and attributes:
                return attributes, line
            if keyword == "@attribute":
                unclosed = "{" in tokens and "}" not in tokens
                while unclosed:  # The values go on over the next lines.
                    following = next(lines, (0, "@"))[1]
                    if following.startswith("@"):
                        raise ValueError("the list of values is not closed. Add a }")
                    tokens += (more := _tokens(following))
                    unclosed = "}" not in more
                attributes.append(_attribute(tokens[1:]))
                check_width(file.label, len(attributes))
            elif keyword != "@relation":
                raise ValueError(f"expected @attribute or, after the attributes, @data, not {shown(tokens[0])}")
        except ValueError as error:
            raise RulebaseError(f"{file.label}, line {line}: {error}.") from None
    raise RulebaseError(f"{file.label} has no @data line, so it is not a whole ARFF file.")


def _attribute(tokens: Sequence[str]) -> Attribute:
    if len(tokens) < 2:
        raise ValueError("an attribute needs a name and a type, as in @attribute age numeric")
    name, declared = _unquoted(tokens[0]), tokens[1].lower()
    if declared == "{" and tokens[-1] == "}" and not {"{", "}"} & set(tokens[2:-1]):
        return Attribute(name, Kind.TEXT, [_unquoted(token) for token in tokens[2:-1]])
    if declared in ("numeric", "real", "integer"):
        return Attribute(name, Kind.NUMBER)
    if declared == "string":
        return Attribute(name, Kind.TEXT)
    if declared == "date":
        style = _date_pattern(" ".join(map(_unquoted, tokens[2:]))) if tokens[2:] else "ymd"
        return Attribute(name, Kind.TIMESTAMP, style=style)
    raise ValueError(
        f"the type of {shown(name)} is {shown(' '.join(tokens[1:]))}. "
        "Write numeric, string, date or a list of values such as {yes, no}"
    )


def _date_pattern(java: str) -> str:
    """A Java SimpleDateFormat pattern as one for `strptime`."""
    parts, seen = [], set()
    for found in re.finditer(r"'([^']*)'|([A-Za-z])\2*+|.", java, re.DOTALL):
        if not found[2]:
            parts.append((found[0] if found[1] is None else found[1] or "'").replace("%", "%%"))
        elif (directive := _JAVA_DATE.get(found[0])) and directive not in seen:
            parts.append(directive)
            seen.add(directive)
        else:
            raise ValueError(f"the date format {shown(java)} is not supported. Use one such as yyyy-MM-dd HH:mm:ss")
    return "".join(parts) if seen else "ymd"


def _zero(attribute: Attribute) -> str:
    """What a sparse row means by leaving a value out."""
    if attribute.categories is not None:
        return " " + next(iter(attribute.categories), "")
    return "0" if attribute.kind is Kind.NUMBER else ""


def _row(text: str, zeros: Sequence[str]) -> list[str]:
    if not _NEEDS_TOKENS.search(text):
        return text.replace(",", " ").split()
    tokens = _tokens(text)
    if len(tokens) > 3 and tokens[-3] == "{" and tokens[-1] == "}":
        if not re.fullmatch(r"1(\.0*)?", tokens[-2]):
            raise ValueError("the row has a weight, and every row counts once here. Repeat the row instead")
        del tokens[-3:]
    if not tokens or tokens[0] != "{":
        if "{" in tokens or "}" in tokens:
            raise ValueError("a value holds a brace. Put it in quotes")
        return list(map(_value, tokens))
    if tokens[-1] != "}" or len(tokens) % 2:
        raise ValueError("a sparse row is pairs of position and value, as in {1 X, 3 Y}")
    row, previous = list(zeros), -1
    for position, token in zip(tokens[1:-1:2], tokens[2:-1:2], strict=True):
        if not re.fullmatch("[0-9]{1,9}", position) or not previous < int(position) < len(row):
            raise ValueError(f"positions in a sparse row must rise from 0 to at most {len(row) - 1}: {shown(position)}")
        row[previous := int(position)] = _value(token)
    return row


def _tokens(text: str) -> list[str]:
    tokens = []
    for found in _TOKEN.finditer(text):
        if (token := found[0]) in ("'", '"'):
            raise ValueError("a quote is not closed. Close it, or write \\' for one inside a value")
        if token[0] != "%":
            tokens.append(token)
    return tokens


def _value(token: str) -> str:
    """A quoted ? is not the missing value, and the space keeps it apart until it is checked."""
    return " ?" if token in ("'?'", '"?"') else _unquoted(token)


def _unquoted(token: str) -> str:
    if token[0] not in "'\"":
        return token
    return (
        re.sub(r"\\(.)", lambda found: _ESCAPES.get(found[1], found[1]), token[1:-1]) if "\\" in token else token[1:-1]
    )
