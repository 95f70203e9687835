"""Names, values and conditions as the rule language spells them. It quotes as SQL does."""

import re
from collections.abc import Sequence
from functools import lru_cache

from rulebase.model.columns import BASKET, Value, spell, tidy
from rulebase.model.conditions import Condition, Op

KEYWORDS = frozenset({"AND", "ELSE", "HAS", "IF", "IN", "IS", "KNOWN", "MISSING", "NOT", "OR", "THEN", "TRUE"})

_UNSAFE = r"\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ufeff"
UNSAFE = re.compile(f"[{_UNSAFE}]")
"""Characters that end a line, drive a terminal or reorder the text around them."""


def name_text(name: str) -> str:
    if re.fullmatch(r"[^\W\d]\w*", name) and name.upper() not in KEYWORDS and name == tidy(name):
        return name
    return quoted(name, '"')


def value_text(value: Value) -> str:
    return quoted(value, "'") if isinstance(value, str) else spell(value)


def quoted(text: str, quote: str) -> str:
    """On one line. SQL's `U&` form holds what plain quotes cannot, since those are tidied on reading."""
    body = text.replace(quote, quote * 2)
    if not UNSAFE.search(text) and text == tidy(text):
        return f"{quote}{body}{quote}"
    body = UNSAFE.sub(lambda found: f"\\{ord(found[0]):04X}", body.replace("\\", "\\\\"))
    return f"U&{quote}{body}{quote}"


def unquoted(token: str) -> str:
    """The text of a bare name, or of what `quoted` gives. A bad escape is a ValueError."""
    quote = token[-1]
    if quote not in "'\"":
        return tidy(token)
    body = token[token.index(quote) + 1 : -1].replace(quote * 2, quote)
    return tidy(body) if token[0] == quote else re.sub(r"\\(\\|[0-9A-Fa-f]{4}|\+[0-9A-Fa-f]{6})?", _escaped, body)


def _escaped(found: re.Match[str]) -> str:
    if found[1] == "\\":
        return "\\"
    if not found[1] or 0xD800 <= (code := int(found[1], 16)) <= 0xDFFF:
        raise ValueError(found[0])
    return chr(code)


@lru_cache(maxsize=2**16)
def condition_text(condition: Condition) -> str:
    values = ", ".join(map(value_text, condition.values))
    test = f"{condition.op.upper()} {f'({values})' if isinstance(condition.value, tuple) else values}".rstrip()
    if condition.op is Op.HAS and condition.column == BASKET:
        return test
    return f"{name_text(condition.column)} {test}"


def conjunction_text(conditions: Sequence[Condition]) -> str:
    return " AND ".join(map(condition_text, conditions))


def percent(share: float) -> str:
    """Never rounded to a certainty that it does not have."""
    if share in (0, 1):
        return f"{share:.0%}"
    text = f"{share:.1%}"
    return {"100.0%": ">99.9%", "0.0%": "<0.1%"}.get(text, text) if 0 < share < 1 else text
