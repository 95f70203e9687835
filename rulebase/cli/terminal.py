"""Results go to standard output, notices and progress to standard error. Data never drives the terminal."""

import itertools
import os
import re
import shlex
import shutil
import subprocess
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any

from rulebase.feedback import Advance, Listener

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_SECONDS_BEFORE_A_BAR = 0.5
_LINES_BEFORE_A_PAGER = 500

_pager: ContextVar[list[str] | None] = ContextVar("pager", default=None)


def harmless(text: str) -> str:
    """With control characters, other than tabs and newlines, spelled out."""
    return _CONTROLS.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def write(chunks: Iterable[str]) -> None:
    """A pipe or a file gets the text exactly."""
    if not sys.stdout.isatty():
        sys.stdout.writelines(chunks)
    elif pager := _pager.get():
        _page(pager, (line for chunk in chunks for line in harmless(chunk).splitlines(keepends=True)))
    else:
        sys.stdout.writelines(map(harmless, chunks))


def _page(pager: list[str], lines: Iterator[str]) -> None:
    first = list(itertools.islice(lines, _LINES_BEFORE_A_PAGER))
    if len(first) < _LINES_BEFORE_A_PAGER:
        sys.stdout.writelines(first)
        return
    sys.stdout.flush()
    reader = subprocess.Popen(pager, stdin=subprocess.PIPE, encoding="utf-8", errors=sys.stdout.errors)
    try:
        with suppress(BrokenPipeError):
            reader.stdin.writelines(itertools.chain(first, lines))  # type: ignore[union-attr]
        reader.communicate()
    except BaseException:
        reader.terminate()  # `less` ignores Ctrl-C, and would share the keyboard with the prompt
        reader.communicate()
        raise


@contextmanager
def paging() -> Iterator[None]:
    """Show long results in $PAGER, or else `less`. For the shell, where the user has no pipe."""
    command = shlex.split(os.environ.get("PAGER", "less -S"))
    token = _pager.set(command if command and shutil.which(command[0]) else None)
    try:
        yield
    finally:
        _pager.reset(token)


def say(text: str = "") -> None:
    """A line of a result that is meant for a person."""
    print(harmless(text))


def tell(text: str) -> None:
    sys.stdout.flush()
    print(harmless(text), file=sys.stderr)


class Reporter(Listener):
    """Says each notice once. Bars appear only on a terminal, and only for work that takes a while."""

    def __init__(self) -> None:
        self._said: set[str] = set()
        self._bars: Any = None

    def notice(self, text: str) -> None:
        if text not in self._said:
            self._said.add(text)
            tell(text)

    @contextmanager
    def progress(self, label: str, total: int | None) -> Iterator[Advance]:
        if not sys.stderr.isatty():
            yield lambda steps: None
            return
        from rich.console import Console
        from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

        outermost = self._bars is None
        if outermost:
            columns = (TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn())
            console = Console(stderr=True)
            self._bars = Progress(*columns, TimeElapsedColumn(), console=console, transient=True, redirect_stdout=False)
        bars = self._bars
        task = bars.add_task(harmless(label), total=total, visible=False)

        def show() -> None:
            bars.update(task, visible=True)
            bars.start()

        timer = threading.Timer(_SECONDS_BEFORE_A_BAR, show)
        timer.start()
        try:
            yield lambda steps: bars.advance(task, steps)
        finally:
            timer.cancel()
            timer.join()
            bars.remove_task(task)
            if outermost:
                self._bars = None
                if bars.live.is_started:
                    bars.stop()
