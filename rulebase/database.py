"""A private scratch database for one command, and the quoting that keeps users' text out of SQL."""

import itertools
import re
import signal
import socket
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from contextvars import copy_context
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self, TypeVar

import duckdb

import rulebase.sql
from rulebase.model.columns import Value
from rulebase.options import option, whole

Job = TypeVar("Job")
Result = TypeVar("Result")

_UNITS = {"KB": 10**3, "MB": 10**6, "GB": 10**9, "TB": 10**12, "KIB": 2**10, "MIB": 2**20, "GIB": 2**30}


def _bytes(value: Any) -> int:
    found = re.fullmatch(r"(\d+\.?\d*) ?([A-Z]+)", str(value).strip().upper())
    if not found or found[2] not in _UNITS:
        raise ValueError(f"'{value}' is not a size. Write it as 500MB or 2GB.")
    return int(float(found[1]) * _UNITS[found[2]])


@dataclass(frozen=True)
class Resources:
    threads: int | None = option(None, whole(1, 1024), "Threads to use. Default: one per core.", metavar="N")
    memory_limit: int | None = option(
        None, _bytes, "Memory for tables and searches, as 2GB; the rest spills to disk.", metavar="SIZE"
    )


class Database:
    """An in-memory DuckDB that spills to a private temporary folder. Both vanish on `close`."""

    def __init__(self, resources: Resources | None = None) -> None:
        self.resources = resources = resources or Resources()
        self._folder = TemporaryDirectory(prefix="rulebase-", ignore_cleanup_errors=True)
        self.folder = Path(self._folder.name)
        config: dict[str, Any] = {
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "python_enable_replacements": False,
            "temp_directory": str(self.folder / "spill"),
        }
        if resources.threads:
            config["threads"] = resources.threads
        if resources.memory_limit:
            config["memory_limit"] = f"{resources.memory_limit}B"
        self.connection = duckdb.connect(config=config)
        self.connection.execute("SET enable_progress_bar = false")
        self._names = itertools.count(1)
        self.on_close = ExitStack()
        """Frees whatever else lasts as long as the command."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        self.on_close.close()
        self.connection.close()
        self._folder.cleanup()

    @contextmanager
    def interruptible(self) -> Iterator[None]:
        """Let Ctrl-C stop a running query. Left alone, DuckDB waits for its workers to finish their tasks."""
        if threading.current_thread() is not threading.main_thread():
            yield
            return
        signals, wake = socket.socketpair()

        def watch() -> None:
            while received := signals.recv(1):
                if received[0] == signal.SIGINT:
                    self.connection.interrupt()

        wake.setblocking(False)
        if (taken := signal.set_wakeup_fd(wake.fileno())) != -1:
            signal.set_wakeup_fd(taken)  # an event loop's, or an enclosing block's
        (watcher := threading.Thread(target=watch, daemon=True)).start()
        try:
            yield
        finally:
            if taken == -1:
                signal.set_wakeup_fd(-1)
            wake.close()
            watcher.join()
            signals.close()

    @cached_property
    def threads(self) -> int:
        return int(self.value("SELECT current_setting('threads')"))

    def new_name(self, purpose: str) -> str:
        return f"{purpose}_{next(self._names)}"

    def run(self, sql: str, parameters: Sequence[Any] | Mapping[str, Any] = ()) -> duckdb.DuckDBPyConnection:
        return self.connection.execute(sql, parameters or None)

    def rows(self, sql: str, parameters: Sequence[Any] | Mapping[str, Any] = ()) -> list[tuple[Any, ...]]:
        return self.run(sql, parameters).fetchall()

    def value(self, sql: str, parameters: Sequence[Any] | Mapping[str, Any] = ()) -> Any:
        rows = self.rows(sql, parameters)
        return rows[0][0] if rows else None

    def arrays(self, sql: str, parameters: Sequence[Any] | Mapping[str, Any] = ()) -> list[Any]:
        """A numpy array for each column of the result, masked if it holds a NULL."""
        return list(self.run(sql, parameters).fetchnumpy().values())

    def create(self, purpose: str, select: str, parameters: Sequence[Any] | Mapping[str, Any] = ()) -> str:
        """Keep a query's result in a new scratch table, and give its name."""
        name = self.new_name(purpose)
        self.run(f"CREATE TABLE {name} AS {select}", parameters)
        return name

    @contextmanager
    def viewing(self, data: Any) -> Iterator[str]:
        """Name a dict of numpy arrays, or a data frame, for the statements of a block. NaN reads as NULL."""
        name = self.new_name("arrays")
        self.connection.register(name, data)
        try:
            yield name
        finally:
            with suppress(duckdb.TransactionException):  # which would hide what aborted the transaction
                self.connection.unregister(name)

    def map(self, work: Callable[[Job], Result], jobs: Iterable[Job]) -> Iterator[Result]:
        """Results in order, from as many threads as the user allows. Work that runs SQL needs a cursor."""
        jobs = list(jobs)
        if self.threads == 1 or len(jobs) < 2:
            yield from map(work, jobs)
            return
        from concurrent.futures import ThreadPoolExecutor

        pool, context = ThreadPoolExecutor(self.threads), copy_context()  # so that notices reach the same listener
        try:
            yield from pool.map(lambda job: context.copy().run(work, job), jobs)
        finally:
            pool.shutdown(cancel_futures=True)


@cache
def _statement_text(name: str) -> str:
    return (Path(rulebase.sql.__file__).parent / f"{name}.sql").read_text(encoding="utf-8")


def statement(name: str, /, **parts: object) -> str:
    """The SQL in `sql/NAME.sql`, with each `{part}` filled in by SQL that is already quoted."""
    return _statement_text(name).format(**parts)


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def literal(value: Value) -> str:
    """A value as DuckDB, SQLite and PostgreSQL all read it exactly."""
    if isinstance(value, str):
        return "'" + value.replace("'", "''") + "'"
    # SQLite misreads a few in 10,000 of the shortest spellings, but none with 18 digits.
    return str(int(value)) if value == int(value) and abs(value) < 2**31 else f"{value:.17e}"


def balanced(terms: Sequence[str], operator: str) -> str:
    """Terms joined as a tree: a flat chain of 1,000 passes every engine's depth limit."""
    if len(terms) <= 8:
        return f" {operator} ".join(terms)
    half = len(terms) // 2
    return f"({balanced(terms[:half], operator)}) {operator} ({balanced(terms[half:], operator)})"
