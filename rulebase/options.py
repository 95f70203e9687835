"""Typed options, declared once as dataclass fields and offered by every interface.

A field's parser takes the text typed on a command line, a Python value, or the JSON that `as_json` recorded.
"""

import math
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import field, fields
from decimal import Decimal, InvalidOperation
from typing import Any, TypeVar

from rulebase.errors import RulebaseError, suggestion

Parser = Callable[[Any], Any]
Options = TypeVar("Options")


def option(
    default: Any, parse: Parser, help: str, *, metavar: str = "", repeat: bool = False, flags: tuple[str, ...] = ()
) -> Any:
    """Declare an option. With `switch` as its parser it is a flag; with `repeat` its parser gets a list.

    `flags` are further spellings on the command line.
    """
    return field(
        default=default, metadata={"parse": parse, "help": help, "metavar": metavar, "repeat": repeat, "flags": flags}
    )


def flag_of(name: str) -> str:
    return "--" + name.replace("_", "-")


def names_of(options_class: Any) -> list[str]:
    return [each.name for each in fields(options_class)]


def take(options_class: Any, given: dict[str, Any]) -> dict[str, Any]:
    """Remove from `given`, and return, the options that a class declares."""
    return {name: given.pop(name) for name in names_of(options_class) if name in given}


def build(options_class: type[Options], given: Mapping[str, Any], owner: str) -> Options:
    """Parse and check what was given. None stands for the default; an option that `owner` lacks is an error."""
    declared = {each.name: each.metadata for each in fields(options_class)}  # type: ignore[arg-type]
    values = {}
    for name, value in given.items():
        if value is None:
            continue
        if name not in declared:
            usable = ", ".join(map(flag_of, declared)) or "none"
            raise RulebaseError(f"{owner} does not use {flag_of(name)}. Leave it out; its options are: {usable}.")
        try:
            values[name] = declared[name]["parse"](value)
        except ValueError as error:
            raise RulebaseError(f"{flag_of(name)}: {error}") from error
    return options_class(**values)


def as_json(value: Any) -> Any:
    """Options as JSON values that `build` reads back to the same options."""
    if hasattr(value, "__dataclass_fields__"):
        return {name: as_json(getattr(value, name)) for name in names_of(value)}
    if isinstance(value, Mapping):
        return {str(key): as_json(entry) for key, entry in value.items()}
    if isinstance(value, tuple | list):
        return [as_json(entry) for entry in value]
    return f"{value.scaleb(2).normalize():f}%" if isinstance(value, Decimal) else value


def switch(value: Any) -> bool:
    if value not in (True, False):
        raise ValueError(f"expected True or False, not {value!r}.")
    return bool(value)


def share(value: Any) -> Decimal:
    """`0.02` or `2%`, kept as the decimal that was typed."""
    text = str(value).strip()
    try:
        result = Decimal(text.removesuffix("%")).scaleb(-2 if text.endswith("%") else 0)
    except InvalidOperation:
        result = Decimal("NaN")
    if not result.is_finite():
        raise ValueError(f"'{text}' is not a share. Write it as 0.02 or 2%.")
    if 1 < result <= 100 and not text.endswith("%"):
        raise ValueError(f"{text} is ambiguous. Write a share as {text}% or {result.scaleb(-2).normalize():f}.")
    if not 0 <= result <= 1:
        raise ValueError(f"{text} is not between 0% and 100%.")
    return result


def support(value: Any) -> Decimal:
    """A share of the rows. A bare 1 could as well mean one row, 1% or 100%."""
    result = share(value)
    if result == 1 and not str(value).strip().endswith("%"):
        raise ValueError(f"{value} is ambiguous. Write 1% or 100%, or use --min-count for a number of rows.")
    return result


def whole(least: int, most: int = 2**62) -> Callable[[Any], int]:
    def parse(value: Any) -> int:
        if not re.fullmatch(r"[0-9]+([_,][0-9]{3})*", text := str(value).strip()):
            raise ValueError(f"'{value}' is not a whole number of {least} or more.")
        if not least <= (result := int(text.replace(",", ""))) <= most:
            raise ValueError(f"{result} is too {'small' if result < least else 'large'}; "
                             f"the limit is {least if result < least else most:,}.")  # fmt: skip
        return result

    return parse


def number(least: float = -math.inf, most: float = math.inf) -> Callable[[Any], float]:
    def parse(value: Any) -> float:
        try:
            result = float(value)
        except (TypeError, ValueError):
            result = math.nan
        if not math.isfinite(result):
            raise ValueError(f"'{value}' is not a number.")
        if not least <= result <= most:
            raise ValueError(f"{value} is not between {least:g} and {most:g}.")
        return result

    return parse


def choice(*choices: str) -> Callable[[Any], str]:
    def parse(value: Any) -> str:
        if value not in choices:
            raise ValueError(f"'{value}' is unknown. {suggestion(str(value), choices)}")
        return str(value)

    parse.choices = choices  # type: ignore[attr-defined]  # for the shell to complete
    return parse


def texts(value: Any) -> tuple[str, ...]:
    """One text or several, from a repeated option."""
    several = isinstance(value, Iterable) and not isinstance(value, str)
    return tuple(map(str, value)) if several else (str(value),)


def pairs(parse: Parser) -> Callable[[Any], dict[str, Any]]:
    """A mapping, or `NAME=VALUE` texts from a repeated option."""

    def parse_pairs(value: Any) -> dict[str, Any]:
        if isinstance(value, Mapping):
            return {str(name): parse(entry) for name, entry in value.items()}
        result = {}
        for text in texts(value):
            name, equals, entry = text.rpartition("=")
            if not equals:
                raise ValueError(f"'{text}' is not of the form NAME=VALUE.")
            result[name.strip()] = parse(entry)
        return result

    return parse_pairs
