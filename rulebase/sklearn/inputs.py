"""scikit-learn's X, y and weights, in the forms that `ingest` and the learners read."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, column_or_1d

from rulebase.database import Database, identifier
from rulebase.errors import RulebaseError
from rulebase.ingest.notation import cell_text
from rulebase.model.columns import Column, Kind, name_key, spell, tidy
from rulebase.table import ROW, Table


def as_matrix(X: Any) -> Any:
    """A frame as it is, so that its columns keep their types. Anything else as a checked array."""
    if hasattr(X, "collect_schema") and hasattr(X, "lazy"):
        return X.lazy().collect()
    if hasattr(X, "iloc") and X.ndim == 2:
        return X
    if isinstance(X, list | tuple):
        X = np.array(X, dtype=object)  # or one word would turn every number and None into text
    return check_array(X, dtype=None, ensure_all_finite=False, input_name="X")


@contextmanager
def as_source(db: Database, X: Any, names: Sequence[str]) -> Iterator[Any]:
    """The result of `as_matrix` under these column names, as something that `ingest` reads."""
    if hasattr(X, "iloc"):
        yield X.set_axis(names, axis=1)
    elif hasattr(X, "collect_schema"):
        yield X.rename(dict(zip(X.columns, names, strict=True)))
    elif X.dtype.kind not in "biuf":
        yield dict(zip(names, X.T, strict=True))
    else:
        # As an Arrow stream from a second connection, numbers reach `ingest` without becoming Python objects.
        with db.connection.cursor() as cursor:
            kind = np.float64 if X.dtype.kind == "f" and X.dtype.itemsize != 4 else X.dtype.newbyteorder("=")
            cursor.register("arrays", {f"c{at}": np.array(cells, kind) for at, cells in enumerate(X.T)})
            cells = ", ".join(f"c{at} AS {identifier(name)}" for at, name in enumerate(names))
            yield cursor.sql(f"SELECT {cells} FROM arrays")


def encode_labels(y: Any) -> tuple[NDArray[Any], NDArray[np.intp]]:
    """The classes in their own type, and each row's position among them."""
    if y is None:
        raise RulebaseError("RuleClassifier requires y to be passed, but the target y is None.")
    y = column_or_1d(np.asarray(y), warn=True)  # given a nullable pandas column itself, it would make floats
    if y.dtype == object and any(not isinstance(label, str) and not cell_text(label) for label in y):
        raise RulebaseError("y has missing values. Leave out the rows that have no class.")
    check_classification_targets(check_array(y, dtype=None, ensure_2d=False, input_name="y"))
    classes, codes = np.unique(y, return_inverse=True)
    if len(classes) < 2:
        raise RulebaseError("y has only one class, so there is nothing to tell apart. Give rows of a second class.")
    return classes, codes


def label_texts(classes: NDArray[Any]) -> tuple[str, ...]:
    """How the model spells each class: as a file would, unless a file could not keep them all apart."""
    texts = tuple(spell(label) if isinstance(label, float) else cell_text(label) for label in classes.tolist())
    readable = len(set(texts)) == len(texts) and all(text == tidy(text) and text not in ("", "?") for text in texts)
    return texts if readable else tuple(map(ascii, classes.tolist()))


def as_weights(sample_weight: Any, codes: NDArray[np.intp]) -> NDArray[np.float64]:
    weights, rows = np.asarray(sample_weight, np.float64), len(codes)
    if weights.shape not in ((), (rows,)):
        raise RulebaseError(f"sample_weight has shape {weights.shape}. Give one weight for each of the {rows:,} rows.")
    weights = np.broadcast_to(weights, rows)
    if len(np.unique(codes[weights != 0])) < 2:
        raise RulebaseError("sample_weight is zero outside one class. Give rows of two classes a weight above zero.")
    return weights


def with_values(table: Table, name: str, values: NDArray[Any], labels: tuple[str, ...] = ()) -> Table:
    """With a last column of numbers, or of positions among `labels`. It takes a longer name if this one is in use."""
    while any(name_key(name) == name_key(column.name) for column in table.columns):
        name += "_"
    cell = '(?::VARCHAR[])[" value" + 1]' if labels else '" value"'
    with table.db.viewing({" value": np.array(values), " row": np.arange(len(values))}) as view:
        select = (
            f"SELECT cells.*, {cell} AS {identifier(name)} FROM {table.relation} AS cells JOIN {view} USING ({ROW})"
        )
        relation = table.db.create("rows", f"{select} ORDER BY {ROW}", [list(labels)] if labels else ())
    return Table(table.db, relation, (*table.columns, Column(name, Kind.TEXT if labels else Kind.NUMBER, labels)))
