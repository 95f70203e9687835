"""What every verb needs: the file, a scratch database, and the data behind a model."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Self

import duckdb

from rulebase.database import Database, Resources
from rulebase.errors import RulebaseError
from rulebase.files import PathLike
from rulebase.model.model import Model
from rulebase.options import build
from rulebase.store.file import Contents, RulebaseFile
from rulebase.table import Table


class Verbs:
    def __init__(self, path: PathLike, *, threads: object = None, memory_limit: object = None) -> None:
        self.path = Path(path).expanduser()
        self.resources = build(Resources, {"threads": threads, "memory_limit": memory_limit}, "rulebase")
        self.command = ""
        """The command line that new versions record, where there is one."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        """`with` is allowed but never needed: nothing stays open between verbs."""

    def __repr__(self) -> str:
        return f"rulebase.open({str(self.path)!r})"

    def model(self, name: str | None = None) -> Model:
        """`NAME` or `NAME@VERSION`. By default the model chosen with `use`, else the only one."""
        with self._scratch() as file, file.reading() as contents:
            return contents.models.get(name)

    @contextmanager
    def _scratch(self) -> Iterator[RulebaseFile]:
        """The file, not yet held, with a scratch database (`file.db`) that lasts for the block."""
        with Database(self.resources) as db, db.interruptible():
            try:
                yield RulebaseFile(self.path, db)
            except (duckdb.OutOfMemoryException, MemoryError) as error:
                raise RulebaseError(
                    "Ran out of memory or temporary disk space, and nothing was changed. "
                    "Raise --memory-limit, lower --threads, or free some space."
                ) from error
            except duckdb.IOException as error:
                raise RulebaseError(f"Stopped, and nothing was changed: {str(error).splitlines()[0]}") from error
            except (duckdb.InterruptException, RuntimeError, SystemError) as error:
                if not _is_ctrl_c(error):
                    raise
                raise KeyboardInterrupt from None

    def _stamped(self, model: Model, verb: str, message: str | None = None) -> Model:
        """Ready to save as a new version."""
        record = model.record._replace(command=self.command or f"{verb}, from Python", message=message or "")
        return replace(model, record=record)


def _is_ctrl_c(error: BaseException) -> bool:
    """DuckDB reports it as an error, and numba as the cause of one, if it comes while a kernel's result is built."""
    while isinstance(error, SystemError) and error.__cause__:
        error = error.__cause__
    return isinstance(error, KeyboardInterrupt) or "interrupt" in str(error).lower()


def data_behind(contents: Contents, model: Model, exact: bool = False) -> Table | None:
    """A scratch copy of the dataset that a model was counted on, if it is still there (with `exact`, unchanged)."""
    dataset = contents.datasets.find(model.record.dataset)
    if dataset is None or (exact and dataset.version != model.record.dataset_version):
        return None
    return contents.datasets.copy(dataset)
