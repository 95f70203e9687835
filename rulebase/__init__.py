"""An embedded rule engine and expert-system shell, backed by DuckDB."""

from typing import TYPE_CHECKING

from rulebase.errors import RulebaseError

if TYPE_CHECKING:
    from rulebase.api import Rulebase
    from rulebase.files import PathLike

__all__ = ["RulebaseError", "open"]


def open(path: "PathLike", *, threads: int | None = None, memory_limit: str | None = None) -> "Rulebase":
    """A rulebase file, which need not exist yet. It is held only while one of the verbs runs."""
    from rulebase.api import Rulebase

    return Rulebase(path, threads=threads, memory_limit=memory_limit)
