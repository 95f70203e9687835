"""Reading one value as its column's type."""

import re
from contextlib import suppress
from datetime import date, datetime, time

from rulebase.model.columns import Column, Kind, Value
from rulebase.model.language.syntax import Statement
from rulebase.model.text import value_text

_CLOCK = r"\d\d:\d\d(:\d\d(\.\d{1,6})?)?"
_PATTERNS = {Kind.DATE: r"\d{4}-\d\d-\d\d", Kind.TIMESTAMP: rf"\d{{4}}-\d\d-\d\d([ T]{_CLOCK})?", Kind.TIME: _CLOCK}
_EXAMPLES = {
    Kind.NUMBER: "1234.5, without quotes",
    Kind.DATE: "'2024-12-31'",
    Kind.TIMESTAMP: "'2024-12-31 13:05:00'",
    Kind.TIME: "'13:05:00'",
}


def is_number(token: str) -> bool:
    return token[0] in "+-.0123456789"


def text_value(statement: Statement, place: int) -> str:
    """A quoted value, or a number as it was typed."""
    token, text = statement.tokens[place], statement.text(place)
    if token.upper() == "NULL":
        statement.fail(place, "Nothing equals NULL. Write IS MISSING or IS KNOWN, or put the word in single quotes.")
    if token[-1] != "'" and not is_number(token) and token.upper() not in ("TRUE", "FALSE"):
        statement.fail(place, f"A value goes in single quotes. Did you mean {value_text(text)}?")
    return text


def ordered_value(statement: Statement, place: int, column: Column, quoted_number: bool = False) -> Value:
    token, text = statement.tokens[place], statement.text(place)
    value: Value | None = None
    if column.kind is not Kind.NUMBER:
        value = _moment(text, column.kind)
    elif is_number(token):
        if re.fullmatch(r"0\d\d(\.\d*)?", token) and statement.tokens[place - 1] == ",":
            statement.fail(place, "Write numbers without a thousands separator or leading zeros, as in 1234.5.")
        value = statement.number(place)
    elif quoted_number and re.fullmatch(r"-?[0-9]+(\.[0-9]+)?(e[-+][0-9]+)?", text):
        value = float(text)
    if value is None:
        remedy = f"Write it as {_EXAMPLES[column.kind]}."
        statement.fail(place, f"'{column.name}' holds {column.kind}s, and {token[:40]} is not one. {remedy}")
    return value


def kind_shown(statement: Statement, place: int) -> Kind:
    """The type that a value suggests for a column which nothing else describes."""
    if is_number(statement.tokens[place]):
        return Kind.NUMBER
    return next((kind for kind in _PATTERNS if _moment(statement.text(place), kind)), Kind.TEXT)


def _moment(text: str, kind: Kind) -> str | None:
    if re.fullmatch(_PATTERNS[kind], text):
        with suppress(ValueError):
            reader = date if kind is Kind.DATE else time if kind is Kind.TIME else datetime
            return str(reader.fromisoformat(text))
    return None
