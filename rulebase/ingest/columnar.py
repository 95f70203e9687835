"""Sources whose columns have types already: Parquet, data frames and DuckDB tables."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import duckdb

from rulebase.database import Database, identifier, literal
from rulebase.errors import RulebaseError, suggestion
from rulebase.ingest.notation import cell_text, is_collection
from rulebase.ingest.raw import Field, Raw, column_names, path_sql
from rulebase.model.columns import Column, Kind, name_key

_WIDE = 100
"""With more columns, opening the file for each of them costs more than copying it."""


def read_parquet(db: Database, path: Path, label: str) -> Raw:
    """A file is read where it lies. A folder holds a dataset's parts, and may name columns as `COL=VALUE`."""
    if path.is_dir():
        parts = [part for part in sorted(path.rglob("*.parquet")) if part.is_file()]
        if not parts:
            raise RulebaseError(f"{label} is a folder without Parquet files. Name the files to read.")
        partitioned = all("=" in str(part.relative_to(path).parent) for part in parts)
        files = f"[{', '.join(map(path_sql, parts))}], hive_partitioning = {partitioned}, union_by_name = true"
        return _copied(db, label, f"read_parquet({files})")
    source = f"read_parquet({path_sql(path)}, hive_partitioning = false)"
    described = _describe(db, source)
    if len(described) > _WIDE or any(name.lower() == "file_row_number" for name, _ in described):
        return _copied(db, label, source)
    relation = f"(SELECT file_row_number AS rowid, {_by_position(described)} FROM {source})"
    return Raw(db, label, relation, _fields(label, described))


def read_frame(db: Database, frame: Any) -> Raw:
    """pandas, Polars, or anything that offers an Arrow stream."""
    label, header, categories = "the data frame", None, []
    if hasattr(frame, "iloc"):
        header = list(frame.columns)
        categories = [getattr(dtype, "categories", None) for dtype in frame.dtypes]
        frame = _plain_pandas(frame)
    elif hasattr(frame, "collect_schema"):
        frame = frame.lazy().collect()
        header = frame.columns
        categories = [() if str(dtype).startswith(("Categorical", "Enum")) else None for dtype in frame.dtypes]
        frame = _Stream(frame.rename({name: f"c{position}" for position, name in enumerate(header)}))
    elif hasattr(frame, "column_names") and hasattr(frame, "rename_columns"):
        header = frame.column_names
        categories = [() if hasattr(kind, "index_type") else None for kind in frame.schema.types]
        frame = frame.rename_columns([f"c{position}" for position in range(len(header))])
    else:
        frame = _Stream(frame)
    if header is not None and not header:
        raise RulebaseError("The data frame has no columns.")
    with db.viewing(frame) as view:
        raw = _copied(db, label, view, header)
    fields = list(raw.fields)
    for position, declared in enumerate(categories):
        if declared is not None:
            fields[position] = fields[position]._replace(declared=Column(fields[position].name, Kind.TEXT))
    return Raw(db, label, raw.relation, tuple(fields))


def read_duckdb(db: Database, path: Path, label: str, wanted: str | None) -> Raw:
    alias = db.new_name("source")
    db.run(f"ATTACH {literal(str(path.absolute()))} AS {alias} (TYPE duckdb, READ_ONLY)")
    try:
        # Tables only: a stranger's view could read local files.
        found = db.rows(f"SELECT schema_name, table_name FROM duckdb_tables() WHERE database_name = '{alias}'")
        tables = {name if schema == "main" else f"{schema}.{name}": (schema, name) for schema, name in sorted(found)}
        chosen = choose_part(label, list(tables), wanted, "table")
        return _copied(db, f"{label}, table {chosen}", ".".join([alias, *map(identifier, tables[chosen])]))
    finally:
        db.run(f"DETACH {alias}")


def choose_part(label: str, names: Sequence[str], wanted: str | None, noun: str) -> str:
    """The sheet or table that the option of that name gives, or the only one."""
    if wanted is None:
        if len(names) == 1:
            return names[0]
        if not names:
            raise RulebaseError(f"{label} has no {noun} with data.")
        raise RulebaseError(f"{label} has several {noun}s, so give --{noun}. {suggestion('', names)}")
    for name in names:
        if name_key(name) == name_key(wanted):
            return name
    if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        return names[int(wanted) - 1]
    raise RulebaseError(f"{label} has no {noun} '{wanted}'. {suggestion(wanted, names)}")


def first_line(error: duckdb.Error) -> str:
    return str(error).splitlines()[0].split("Error: ", 1)[-1].rstrip(".")


class _Stream:
    """Shows DuckDB only a frame's Arrow stream, which it reads without pyarrow."""

    def __init__(self, frame: Any) -> None:
        self.frame = frame

    def __arrow_c_stream__(self, requested_schema: object = None) -> Any:
        return self.frame.__arrow_c_stream__(requested_schema)


def _plain_pandas(frame: Any) -> Any:
    """With columns of Python objects as text or lists, since DuckDB would type them by a sample."""
    frame = frame.set_axis([f"c{position}" for position in range(frame.shape[1])], axis=1)
    changed = {}
    for name, dtype in frame.dtypes.items():
        if str(dtype).startswith("Sparse"):
            changed[name] = frame[name].sparse.to_dense()
        elif str(dtype) == "float16":
            changed[name] = frame[name].astype("float32")
        elif str(dtype).startswith(("object", "period", "interval", "complex")) or (
            str(dtype) == "category" and dtype.categories.inferred_type != "string"
        ):
            changed[name] = frame[name].astype(object).map(_plain_object).astype(object)
    return frame.assign(**changed)


def _plain_object(value: Any) -> str | list[str] | None:
    if is_collection(value):
        return sorted(map(cell_text, value))
    return cell_text(value) or None


def _describe(db: Database, source: str) -> list[tuple[str, str]]:
    return [(name, kind) for name, kind, *_ in db.rows(f"DESCRIBE FROM {source}")]


def _by_position(described: Sequence[tuple[str, str]]) -> str:
    return ", ".join(f"{identifier(name)} AS c{position}" for position, (name, _) in enumerate(described))


def _fields(
    label: str, described: Sequence[tuple[str, str]], header: Sequence[object] | None = None
) -> tuple[Field, ...]:
    names = column_names(label, header or [name for name, _ in described])
    return tuple(
        Field(
            name, f"c{position}", kind, Column(name, Kind.TEXT) if kind.startswith("ENUM") and kind[-1] == ")" else None
        )
        for position, (name, (_, kind)) in enumerate(zip(names, described, strict=True))
    )


def _copied(db: Database, label: str, source: str, header: Sequence[object] | None = None) -> Raw:
    cells = [f"#{position + 1} AS c{position}" for position in range(len(header))] if header else None
    if cells is None:
        described = _describe(db, source)
        fields = _fields(label, described)
        return Raw(db, label, db.create("raw", f"SELECT {_by_position(described)} FROM {source}"), fields)
    table = db.create("raw", f"SELECT {', '.join(cells)} FROM {source}")
    return Raw(db, label, table, _fields(label, _describe(db, table), header))
