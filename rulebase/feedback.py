"""Notices and progress. Library code reports here, and each interface decides what to show."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar

Advance = Callable[[int], None]


class Listener:
    """Logs notices to the `rulebase` logger and shows no progress."""

    def notice(self, text: str) -> None:
        import logging

        logging.getLogger("rulebase").warning(text)

    def progress(self, label: str, total: int | None) -> AbstractContextManager[Advance]:
        return nullcontext(lambda steps: None)


class Collector(Listener):
    """Keeps each distinct notice and shows nothing."""

    def __init__(self) -> None:
        self.notices: list[str] = []

    def notice(self, text: str) -> None:
        if text not in self.notices:
            self.notices.append(text)


_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


def notice(text: str) -> None:
    """Tell the user something that is not part of the result."""
    (_listener.get() or Listener()).notice(text)


def progress(label: str, total: int | None = None) -> AbstractContextManager[Advance]:
    """`with progress("Counting", n) as advance: advance(1)`."""
    return (_listener.get() or Listener()).progress(label, total)


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)
