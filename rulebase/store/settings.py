"""The file's settings, and the choice of a dataset or model where the user names none."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Literal

from rulebase.database import Database
from rulebase.errors import RulebaseError, listed, suggestion
from rulebase.model.columns import name_key, tidy

Choosable = Literal["data", "model"]
_NOUNS = {"data": "dataset", "model": "model"}


class Settings:
    def __init__(self, db: Database) -> None:
        self.db = db

    def get(self, name: str) -> str | None:
        value: str | None = self.db.value("SELECT value FROM kb.settings WHERE name = ?", [name])
        return value

    def set(self, name: str, value: str | None) -> None:
        self.db.run("DELETE FROM kb.settings WHERE name = ?", [name])
        if value is not None:
            self.db.run("INSERT INTO kb.settings VALUES (?, ?)", [name, value])

    def choose(self, what: Choosable, name: str | None, known: Sequence[str]) -> str:
        """The one named, else the only candidate. It never guesses between several."""
        noun = _NOUNS[what]
        if name is not None:
            if (found := same_name(name, known)) is None:
                raise RulebaseError(f"There is no {noun} '{name}'. {suggestion(name, known)}")
            return found
        if not known:
            remedy = "`load` adds one" if what == "data" else "`learn` or `import` makes one"
            raise RulebaseError(f"This rulebase has no {noun} yet. {remedy}.")
        if len(known) > 1:
            raise RulebaseError(
                f"There are several {noun}s: {listed(known, 50)}. Name one with --{what}, or choose one with `use`."
            )
        return known[0]


def same_name(name: str, known: Sequence[str]) -> str | None:
    """Datasets and models are named without regard to case."""
    return next((each for each in known if name_key(each) == name_key(name)), None)


def checked_name(name: str, what: Choosable) -> str:
    name = tidy(name)
    if not name or not name.isprintable() or (what == "model" and "@" in name):
        raise RulebaseError(f"{name!r} cannot name a {_NOUNS[what]}. Use printable text without '@'.")
    return name


def now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
