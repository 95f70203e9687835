"""The error that users see."""

from collections.abc import Iterable


class RulebaseError(Exception):
    """A mistake that the user can mend. The message gives the cause and the remedy."""


def listed(names: Iterable[object], most: int = 12) -> str:
    """Names joined for a message, cut short where there are many."""
    texts = [str(name) for name in names]
    rest = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + rest


def counted(number: int, noun: str, plural: str | None = None) -> str:
    """`1 rule`, `2,000 rules`."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence naming the closest known name, or else all of them."""
    from difflib import get_close_matches

    by_folded = {text.casefold(): text for text in known}
    if close := get_close_matches(name.casefold(), by_folded, n=1):
        return f"Did you mean '{by_folded[close[0]]}'?"
    return f"Choose from: {listed(by_folded.values())}." if by_folded else "There are none."
