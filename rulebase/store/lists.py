"""Padded matrices of indices as list columns, and back."""

from typing import Any

import numpy as np

from rulebase.database import Database
from rulebase.model.rule_array import NONE, Indices


def list_sql(arrays: dict[str, Any], name: str, indices: Indices) -> str:
    """Add a matrix to `arrays` column by column, and give the SQL that makes lists of its rows."""
    columns = {f"{name}{place}": np.ascontiguousarray(column) for place, column in enumerate(indices.T)}
    arrays.update(columns)
    cells = f"[{', '.join(columns)}]::INTEGER[]"
    if not columns or indices[:, -1].min(initial=0) >= 0:
        return cells
    arrays[f"{name}_length"] = lengths = np.zeros(len(indices), np.min_scalar_type(len(columns)))
    for column in columns.values():
        lengths += column != NONE
    return f"({cells})[:{name}_length]"


def read_lists(db: Database, column: str, source: str) -> Indices:
    (lengths,), (indices,) = (db.arrays(f"SELECT {read}({column}) FROM {source}") for read in ("len", "unnest"))
    matrix = np.full((len(lengths), lengths.max(initial=0)), NONE, np.int32)
    matrix[np.arange(matrix.shape[1]) < lengths[:, None]] = indices
    return matrix
