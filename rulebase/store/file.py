"""Holding the rulebase file: briefly, under its lock, and in one transaction."""

import os
import random
import re
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import duckdb

from rulebase.database import Database, literal, statement
from rulebase.errors import RulebaseError
from rulebase.store.datasets import Datasets
from rulebase.store.models import Models
from rulebase.store.settings import Settings

FORMAT_VERSION = 1
STORAGE_VERSION = "v1.4.0"  # Unpinned, each DuckDB release writes files that older clients cannot open.
LOCK_PATIENCE_SECONDS = 120

TABLES = re.findall(r"CREATE TABLE (\w+)", statement("schema"))
_FILE_ERRORS = (duckdb.IOException, duckdb.TransactionException, duckdb.FatalException, duckdb.SerializationException)

# The operating system's locks do not keep one process's threads apart.
_thread_locks: defaultdict[Path, threading.Lock] = defaultdict(threading.Lock)


class Contents(NamedTuple):
    """What the file holds. Usable only inside the block that gave it."""

    settings: Settings
    datasets: Datasets
    models: Models


class RulebaseFile:
    def __init__(self, path: Path, db: Database) -> None:
        self.path = path
        self.db = db

    @property
    def exists(self) -> bool:
        return self.path.exists() and not (self.path.is_file() and self.path.stat().st_size == 0)

    def _require(self) -> None:
        if not self.exists:
            raise RulebaseError(
                f"There is no rulebase at {self.path}. `load` a data file, or `import` rules, to make one."
            )

    @contextmanager
    def reading(self) -> Iterator[Contents]:
        self._require()
        with self._attached(self.path, "READ_ONLY"):
            yield self._checked_contents()

    @contextmanager
    def writing(self, create: bool = True) -> Iterator[Contents]:
        """Commit all that the block does, or none of it."""
        if create and not self.exists:
            self._create()
        self._require()
        with self._attached(self.path, "READ_WRITE"):
            contents = self._checked_contents()
            self.db.run("BEGIN")
            try:
                yield contents
                self.db.run("COMMIT")
            except BaseException:
                with suppress(duckdb.Error):  # A failed commit has already rolled back.
                    self.db.run("ROLLBACK")
                raise

    def _create(self) -> None:
        """Build an empty rulebase aside, so that no crash or rival can meet half of one."""
        target = self.path.resolve()
        try:
            with TemporaryDirectory(dir=target.parent, prefix=".rulebase-") as folder:
                draft = Path(folder) / "new.rulebase"
                with self._attached(draft, f"STORAGE_VERSION '{STORAGE_VERSION}'"):
                    self.db.run(f"USE kb; BEGIN; {statement('schema')} {statement('views')}")
                    Settings(self.db).set("format_version", str(FORMAT_VERSION))
                    self.db.run("COMMIT; USE memory")
                try:
                    os.link(draft, target)  # Unlike a rename, it cannot replace a rival's new file.
                except OSError:
                    if not self.exists:
                        draft.replace(target)
        except OSError as error:
            raise RulebaseError(f"Cannot create {self.path}: {error.strerror}.") from error

    @contextmanager
    def _attached(self, path: Path, mode: str) -> Iterator[None]:
        with _thread_locks[path.resolve()]:
            self._attach(path.resolve(), mode)
            try:
                yield
            except _FILE_ERRORS as error:
                raise self._failure(error) from error
            finally:
                with suppress(duckdb.Error):  # What was committed is safe in the log even if folding it in fails.
                    self.db.run("DETACH kb")

    def _attach(self, path: Path, mode: str) -> None:
        deadline = time.monotonic() + LOCK_PATIENCE_SECONDS
        while True:
            try:
                # Never `USE` a user's file: its macros would then override the built-in functions.
                self.db.run(f"ATTACH {literal(str(path))} AS kb (TYPE duckdb, {mode})")
                return
            except duckdb.Error as error:
                if "lock on file" not in str(error) and "used by another process" not in str(error):
                    raise self._unreadable(error) from error
                if time.monotonic() > deadline:
                    raise RulebaseError(f"Another program holds {self.path}. Close it and try again.") from error
                time.sleep(random.uniform(0.005, 0.05))

    def _unreadable(self, error: duckdb.Error) -> RulebaseError:
        if "not a valid DuckDB" in str(error) or self.path.is_dir():
            return self._foreign()
        return self._failure(error)

    def _failure(self, error: duckdb.Error) -> RulebaseError:
        if re.search("read enough bytes|[Cc]orrupt|Serialization", str(error)):
            return RulebaseError(f"{self.path} has been cut short or damaged. Restore it from a backup.")
        cause = str(error).splitlines()[0].split("Error: ")[-1].rstrip(".")
        return RulebaseError(f"Cannot use {self.path}, and nothing was changed: {cause}.")

    def _foreign(self) -> RulebaseError:
        return RulebaseError(f"{self.path} is not a rulebase. The rulebase file comes first, before any data file.")

    def _checked_contents(self) -> Contents:
        for (name,) in self.db.rows(statement("find_tampering")):
            if name.lower() in TABLES or re.fullmatch(r"data_\d+", name.lower()):
                raise RulebaseError(
                    f"{self.path} is not a safe rulebase: its table '{name}' has been made to run SQL of its own "
                    "(as a view, a trigger or a computed column). Undo that with a DuckDB client to open it."
                )
        settings = Settings(self.db)
        try:
            version = int(settings.get("format_version") or "")
        except (duckdb.CatalogException, duckdb.BinderException, ValueError) as error:
            raise self._foreign() from error
        if version > FORMAT_VERSION:
            raise RulebaseError(
                f"{self.path} has format version {version}, and this release reads up to {FORMAT_VERSION}. "
                "Upgrade rulebase to open it."
            )
        return Contents(settings, Datasets(self.db, settings), Models(self.db, settings))
