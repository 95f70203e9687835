"""The frames that callers bring. Answers go back in the same kind, with its own values, types and index."""

from collections.abc import Callable, Mapping
from importlib import import_module
from typing import Any

from duckdb import DuckDBPyRelation

from rulebase.errors import RulebaseError


def whole(source: Any) -> Any:
    """A frame's row as a case, one of its columns as a frame, and a stream, which reads only once, as a table."""
    library = _library(source)
    if library == "pandas" and getattr(source, "ndim", 0) == 1:
        return source.to_dict() if source.index.inferred_type == "string" else source.to_frame()
    if library == "polars":  # A lazy frame is run once, since a second run may give its rows in another order.
        return source.to_frame() if hasattr(source, "to_frame") else source.lazy().collect()
    return source.read_all() if library == "pyarrow" and hasattr(source, "read_all") else source


def one_case(given: Any, verb: str) -> Mapping[str, Any]:
    """From a dict, a row of a frame, or a frame of one row."""
    if getattr(given, "shape", ())[:1] == (1,) and hasattr(given, "columns"):
        if hasattr(given, "iloc"):
            given = given.to_dict("records")[0]
        else:
            given = (given.to_dicts() if hasattr(given, "to_dicts") else given.to_pylist())[0]
    elif hasattr(given, "iloc") and given.ndim == 1:
        given = given.to_dict()
    if not isinstance(given, Mapping):
        raise RulebaseError(f"`{verb}` takes one case: a dict of its columns' values, or one row of a frame.")
    return given


def attacher(source: Any) -> Callable[[Any, DuckDBPyRelation], Any] | None:
    """What adds columns to this kind of table, if it is one."""
    if isinstance(source, Mapping):
        return _to_columns
    if isinstance(source, list | tuple):
        return _to_records if source and all(isinstance(row, Mapping) for row in source) else None
    return {"pandas": _to_pandas, "polars": _to_polars, "pyarrow": _to_arrow}.get(_library(source))


def _library(source: Any) -> str:
    """That of its class or of one that it extends, as a GeoDataFrame does a DataFrame."""
    modules = (kind.__module__.partition(".")[0] for kind in type(source).__mro__)
    return next((name for name in modules if name in ("pandas", "polars", "pyarrow")), "")


def _to_columns(columns: Any, added: DuckDBPyRelation) -> Any:
    rows = added.fetchall()
    return {**columns, **{name: [row[at] for row in rows] for at, name in enumerate(added.columns)}}


def _to_records(records: Any, added: DuckDBPyRelation) -> Any:
    names, rows = added.columns, added.fetchall()
    return [{**record, **dict(zip(names, row, strict=True))} for record, row in zip(records, rows, strict=True)]


def _to_pandas(frame: Any, added: DuckDBPyRelation) -> Any:
    return frame.assign(**{name: column.array for name, column in added.df().items()})


def _to_polars(frame: Any, added: DuckDBPyRelation) -> Any:
    return frame.hstack(import_module("polars").DataFrame(added))


def _to_arrow(table: Any, added: DuckDBPyRelation) -> Any:
    for name, column in zip(added.columns, added.to_arrow_table().columns, strict=True):
        table = table.append_column(name, column if hasattr(table, "to_batches") else column.combine_chunks())
    return table
