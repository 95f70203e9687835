"""From what the user names to raw rows: finding the bytes, telling the format, and joining several sources."""

import os
import re
import shutil
import sys
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

import duckdb

from rulebase.database import Database
from rulebase.errors import RulebaseError
from rulebase.ingest import columnar
from rulebase.ingest.cells import quoted
from rulebase.ingest.options import ReadOptions
from rulebase.ingest.raw import Field, Purpose, Raw
from rulebase.ingest.text import File
from rulebase.model.columns import Column, Kind, name_key
from rulebase.options import flag_of

_BY_SUFFIX = {
    ".csv": "csv",
    ".tsv": "csv",
    ".json": "json",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".arff": "arff",
    ".names": "c45",
    ".num": "num",
    ".fimi": "fimi",
    ".parquet": "parquet",
    ".xlsx": "excel",
}
_BY_CONTENT = {
    rb"PAR1[\x00-\x1f]": "parquet",
    rb"SQLite format 3\x00": "sqlite",
    rb"(?s).{8}DUCK..\x00": "duckdb",
    rb"PK\x03\x04|\xd0\xcf\x11\xe0": "excel",
}
_USED_BY = {"sheet": ("excel",), "table": ("sqlite", "duckdb")}


@contextmanager
def reading(sources: Sequence[Any]) -> Iterator[None]:
    """Turn a damaged source, or a failing disk, into one plain message."""
    label = ", ".join(str(source) if is_path(source) else "the data" for source in sources[:3])
    try:
        yield
    except OSError as error:
        raise RulebaseError(f"Cannot read {error.filename or label}: {error.strerror or error}.") from error
    except (duckdb.InterruptException, duckdb.OutOfMemoryException, duckdb.ParserException):
        raise
    except duckdb.Error as error:
        raise RulebaseError(f"Cannot read {label}: {columnar.first_line(error)}.") from error


def is_path(source: Any) -> bool:
    return isinstance(source, str | os.PathLike)


def stem_of(source: Any) -> str:
    if not is_path(source) or source == "-":
        return "data"
    path = Path(source)
    return (Path(path.stem) if path.suffix.lower() == ".gz" else path).stem or "data"


def open_source(
    db: Database, source: Any, options: ReadOptions, expected: Sequence[Column] = (), purpose: Purpose = Purpose.COMBINE
) -> Raw:
    """A source's rows in the layout asked for. `expected` are the columns that a model will look for."""
    if options.layout != "long" and (options.id_column or options.item_column):
        raise RulebaseError("--id-column and --item-column belong to order lines. Add --layout long.")
    if is_path(source):
        raw = _open_path(db, os.fspath(source), options, expected, purpose)
    elif isinstance(source, list | tuple) and source and all(map(is_path, source)):
        return _open_several(db, source, options, expected, purpose)
    elif isinstance(source, list | tuple | Mapping):
        from rulebase.ingest.records import read_python

        raw = read_python(db, source)
    elif any(hasattr(source, mark) for mark in ("iloc", "collect_schema", "__arrow_c_stream__")):
        raw = columnar.read_frame(db, source.to_frame() if hasattr(source, "to_frame") else source)
    else:
        raise RulebaseError(
            f"Cannot read a value of type {type(source).__name__}. "
            "Give a path, a pandas, Polars or Arrow table, or a list of dicts."
        )
    if options.layout in ("baskets", "long"):
        from rulebase.ingest.baskets import as_baskets

        return as_baskets(raw, options, keep_id=purpose is Purpose.ANSWER)
    return raw


def open_sources(db: Database, sources: Sequence[Any], options: ReadOptions, expected: Sequence[Column] = ()) -> Raw:
    """Several sources as one, their columns matched by name."""
    if not sources:
        raise RulebaseError("There is nothing to load. Name a file.")
    paths = [Path(source) for source in sources if is_path(source)]
    described = {path.with_suffix(".names") for path in paths if path.suffix in (".data", ".test")}
    sources = [source for source in sources if not (is_path(source) and Path(source) in described)]
    if len(sources) == 1:
        purpose = Purpose.COMBINE if expected or options.layout == "long" else Purpose.LOAD
        return open_source(db, sources[0], options, expected, purpose)
    return _open_several(db, sources, options, expected, Purpose.COMBINE)


def _open_several(
    db: Database, sources: Sequence[Any], options: ReadOptions, expected: Sequence[Column], purpose: Purpose
) -> Raw:
    # An order's lines may lie in two files, so they are grouped after joining.
    each = replace(options, layout="table", id_column=None, item_column=None) if options.layout == "long" else options
    raw = _joined(db, [open_source(db, source, each, expected, purpose) for source in sources])
    if options.layout == "long":
        from rulebase.ingest.baskets import as_baskets

        return as_baskets(raw, options, keep_id=purpose is Purpose.ANSWER)
    return raw


def require_same_columns(raw: Raw, names: Sequence[str], owner: str) -> None:
    keys = set(map(name_key, names))
    lacking = [name for name in names if name_key(name) not in raw.by_key]
    extra = [name for name in raw.names if name_key(name) not in keys]
    if lacking or extra:
        faults = [f"{verb} {quoted(found)}" for verb, found in (("lacks", lacking), ("adds", extra)) if found]
        raise RulebaseError(
            f"The columns of {raw.label} do not match those of {owner}: it {' and '.join(faults)}. "
            "Give both the same columns, or load it as a dataset of its own."
        )


def _joined(db: Database, parts: Sequence[Raw]) -> Raw:
    first = parts[0]
    for part in parts[1:]:
        require_same_columns(part, first.names, first.label)
    fields = tuple(_common([part.by_key[name_key(field.name)] for part in parts]) for field in first.fields)
    table = db.new_name("raw")
    db.run(f"CREATE TABLE {table} ({', '.join(f'{field.cell} {field.type}' for field in fields)})")
    for part in parts:
        cells = ", ".join(part.by_key[name_key(field.name)].cell for field in fields)
        db.run(f"INSERT INTO {table} SELECT {cells} FROM {part.relation}")

    def locate(name: str, cells: Collection[str]) -> dict[str, str]:
        places: dict[str, str] = {}
        for part in parts:
            if unfound := [cell for cell in cells if cell not in places]:
                places |= part.places(part.by_key[name_key(name)], unfound)
        return places

    delimiter = ";" if any(part.delimiter == ";" for part in parts) else first.delimiter
    return Raw(db, f"{first.label} and the files after it", table, fields, locate, first.target, delimiter)


def _common(fields: Sequence[Field]) -> Field:
    """One field for a column that several sources hold, perhaps under different types."""
    first, types = fields[0], {field.type for field in fields}
    if len(types) > 1:
        first = first._replace(type="VARCHAR[]" if all(kind.endswith("]") for kind in types) else "VARCHAR")
    declared = [field.declared for field in fields if field.declared]
    if not declared or len({column.kind for column in declared}) > 1:
        return first._replace(declared=None)
    values = tuple(dict.fromkeys(value for column in declared for value in column.values))
    return first._replace(declared=replace(declared[0], values=values))


def _open_path(db: Database, name: str, options: ReadOptions, expected: Sequence[Column], purpose: Purpose) -> Raw:
    if name != "-" and Path(name).is_dir():
        return columnar.read_parquet(db, Path(name), name)
    file = _local_file(db, name, options)
    if not file.start(1):
        raise RulebaseError(f"{file.label} is empty. Check that it is the right file, and complete.")
    kind = options.file_type or _file_type(file, options)
    for option, kinds in _USED_BY.items():
        if getattr(options, option) is not None and kind not in kinds:
            raise RulebaseError(f"{file.label} has no {option}s. Leave out {flag_of(option)}.")
    match kind:
        case "parquet":
            return columnar.read_parquet(db, file.path, file.label)
        case "duckdb":
            return columnar.read_duckdb(db, file.path, file.label, options.table)
        case "json" | "jsonl" | "sqlite" | "excel":
            from rulebase.ingest import records

            if kind == "excel":
                return records.read_excel(db, file, options, expected, purpose is Purpose.ANSWER)
            return records.read_sqlite(db, file, options) if kind == "sqlite" else records.read_json(db, file, kind)
        case "arff":
            from rulebase.ingest.arff import read_arff

            return read_arff(db, file)
        case "c45":
            from rulebase.ingest.c45 import read_c45

            return read_c45(db, file)
    if kind != "csv" or options.layout == "baskets" or (options.layout is None and _holds_baskets(file, expected)):
        from rulebase.ingest.baskets import read_baskets

        return read_baskets(db, file, options, kind, expected)
    from rulebase.ingest.delimited import read_delimited

    return read_delimited(db, file, options, () if options.layout == "long" else expected, purpose)


def _holds_baskets(file: File, expected: Sequence[Column]) -> bool:
    """A model of baskets is asked about baskets, unless the file starts with the name of their column."""
    if len(expected) != 1 or expected[0].kind is not Kind.BASKET:
        return file.suffix == ".basket"
    return name_key(expected[0].name) not in map(name_key, re.split(r'[,;\t|"]', next(file.lines(), "")))


def _local_file(db: Database, name: str, options: ReadOptions) -> File:
    """The source as a plain file that can be read more than once."""
    path = Path(name)
    file = File(path, name, path.suffix.lower(), options.encoding)
    if name == "-":
        if sys.stdin is None or sys.stdin.isatty():
            raise RulebaseError("- means standard input, but nothing is piped in. Name a file instead.")
        file = file._replace(path=_copy(db, sys.stdin.buffer), label="standard input")
    elif not path.exists():
        raise RulebaseError(f"There is no file {name}. Check its name and folder.")
    elif not path.is_file():
        with path.open("rb") as pipe:
            file = file._replace(path=_copy(db, pipe))
    if file.start(2) != b"\x1f\x8b":
        return file
    import gzip
    import zlib

    try:
        with gzip.open(file.path) as packed:
            suffix = Path(path.stem).suffix.lower() if file.suffix == ".gz" else file.suffix
            return file._replace(path=_copy(db, packed), suffix=suffix)
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise RulebaseError(f"{file.label} is a damaged or unfinished gzip file. Copy it again.") from error


def _copy(db: Database, stream: IO[bytes] | Any) -> Path:
    path = db.folder / db.new_name("input")
    with path.open("wb") as file:
        shutil.copyfileobj(stream, file, 2**20)
    return path


def _file_type(file: File, options: ReadOptions) -> str:
    start = file.start()
    for pattern, kind in _BY_CONTENT.items():
        if re.match(pattern, start):
            return kind
    if file.suffix in _BY_SUFFIX:
        return _BY_SUFFIX[file.suffix]
    if file.suffix in (".data", ".test"):
        from rulebase.ingest.c45 import is_described

        if not (options.no_header or options.header or options.layout) and is_described(file):
            return "c45"
    text = next(file.chunks(), "")
    if re.match(r"(?i)(?:\s*+%.*+)*+\s*+@relation\b", text):
        return "arff"
    if re.match(r'\s*(\[\s*[{[]|\{\s*")', text):
        return "json"
    plain = options.layout in (None, "baskets") and not (options.delimiter or options.no_header or options.header)
    if plain and (options.layout or file.suffix == ".dat") and " " in text and re.fullmatch(r"[0-9\s]+", text):
        return "fimi"
    return "csv"
