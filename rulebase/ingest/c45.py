"""Quinlan's C4.5 files: STEM.names declares the columns of STEM.data and STEM.test. C5.0's additions too."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from rulebase.database import Database
from rulebase.errors import RulebaseError
from rulebase.feedback import notice
from rulebase.ingest.attributes import Attribute, read_declared
from rulebase.ingest.cells import quoted, shown
from rulebase.ingest.limits import check_width
from rulebase.ingest.raw import Raw, Record
from rulebase.ingest.text import File
from rulebase.model.columns import Kind

# A full stop ends an entry only before a space or a comment, so 1.5 and St.Louis need no escape.
_PIECE = re.compile(r"\\(.)|(\|.*)|([,:]|\.(?=[\s|]|$))|[^\\|,:.]++|.", re.DOTALL)
_SPECIAL = re.compile(r"[\\|]|\.\s+\S|\s\s|\t")
_KINDS = {"continuous": Kind.NUMBER, "date": Kind.DATE, "time": Kind.TIME, "timestamp": Kind.TIMESTAMP}


class _Names(NamedTuple):
    attributes: list[Attribute]
    target: int
    ignored: set[int]


def read_c45(db: Database, file: File) -> Raw:
    names_file, data = _sibling(file, ".names"), file
    if file.suffix == ".names":
        names_file, data = file, _sibling(file, ".data")
    for needed in (names_file, data):
        if not needed.path.is_file():
            raise RulebaseError(f"{file.label} is half of a C4.5 data set. Put {needed.label} beside it.")
    attributes, target, ignored = _read_names(names_file)

    def records() -> Iterator[Record]:
        for line, text in enumerate(data.lines(), 1):
            if row := _row(text.strip()):
                yield line, row

    raw = read_declared(db, data.label, attributes, records)
    if ignored:
        notice(f"Left out what {names_file.label} says to ignore: {quoted(raw.names[at] for at in sorted(ignored))}.")
    fields = tuple(field for position, field in enumerate(raw.fields) if position not in ignored)
    return replace(raw, fields=fields, target=raw.names[target])


def is_described(file: File) -> bool:
    """Whether a .names file beside it declares its columns. Many published ones are only prose."""
    names = _sibling(file, ".names")
    if not names.path.is_file():
        return False
    try:
        _read_names(names)
    except RulebaseError as error:
        notice(f"{file.label} is read as CSV, since its .names file is not in C4.5 form: {error}")
        return False
    return True


def _sibling(file: File, suffix: str) -> File:
    stem = file.label.removesuffix(".gz")
    written = Path(stem).suffix
    name = stem.removesuffix(written) + (suffix.upper() if written.isupper() else suffix)
    return File(Path(name), name, suffix, file.encoding)


def _split(text: str, separators: str) -> Iterator[tuple[str, str]]:
    """Each name on a line, with the separator after it: none for the last."""
    name: list[str] = []
    for found in _PIECE.finditer(text):
        if found[3] and found[3] in separators:
            yield " ".join("".join(name).split()), found[3]
            name = []
        elif not found[2]:
            name.append(found[1] or found[0])
    yield " ".join("".join(name).split()), ""


def _row(text: str) -> list[str]:
    if not _SPECIAL.search(text):
        return text.removesuffix(".").split(",") if text else []
    *cells, (last, _) = _split(text, ",.")
    if not last and (not cells or cells[-1][1] == "."):
        return [cell for cell, _ in cells]
    return [*(cell for cell, _ in cells), last]


def _entries(file: File) -> Iterator[tuple[int, str | None, list[str]]]:
    """Each entry's line, name and values. One ends at a full stop, or with a line that has no comma or colon last."""
    name, values, start = None, list[str](), 0
    for line, text in enumerate(file.lines(), 1):
        for piece, separator in _split(text.strip(), ",:."):
            if not piece and not separator:
                continue
            start = start or line
            if separator == ":" and name is None and not values:
                name = piece
                continue
            if separator == ":" or (not piece and separator == ","):
                raise RulebaseError(
                    f"{file.label}, line {line}: unexpected '{separator}'. Put \\ before one that is part of a name."
                )
            values += [piece] if piece else []
            if separator != ",":
                yield start, name, values
                name, values, start = None, [], 0
    if start:
        yield start, name, values


def _read_names(file: File) -> _Names:
    entries = _entries(file)
    _, first_name, classes = next(entries, (1, None, list[str]()))
    if first_name is not None or not classes:
        raise RulebaseError(f"{file.label} must start with the classes, as in: yes, no.")
    attributes, ignored = list[Attribute](), set[int]()
    for line, name, values in entries:
        if not name or not values or values[0].startswith("="):
            raise RulebaseError(
                f"{file.label}, line {line}: expected an attribute, as in `age: continuous.` or `sex: M, F.`, "
                f"not {shown(name or ', '.join(values))}."
            )
        word = values[0].lower() if len(values) == 1 else ""
        if word == "ignore":
            ignored.add(len(attributes))
        if word in _KINDS:
            attributes.append(Attribute(name, _KINDS[word]))
        elif re.fullmatch(r"ignore|label|discrete \d+", word):
            attributes.append(Attribute(name, Kind.TEXT))
        else:
            attributes.append(Attribute(name, Kind.TEXT, [values[0].removeprefix("[ordered]"), *values[1:]]))
        check_width(file.label, len(attributes))
    if not attributes:
        raise RulebaseError(f"{file.label} declares no attributes. List them after the classes.")
    for position, attribute in enumerate(attributes):
        if [attribute.name] == classes and position not in ignored:  # C5.0 may name an attribute as the class.
            return _Names(attributes, position, ignored)
    return _Names([*attributes, Attribute("class", Kind.TEXT, classes)], len(attributes), ignored)
