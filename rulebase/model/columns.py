"""Columns: their types, and the spellings by which queries are read."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, fields, replace
from datetime import date, datetime, timedelta
from enum import StrEnum
from functools import cached_property
from typing import Any

from rulebase.errors import RulebaseError, suggestion

Value = str | float
"""A known cell. Dates and times are ISO text, which sorts in time order in every engine."""

BASKET = "items"
"""The name of the column that holds baskets."""

NOT_AVAILABLE = ("NA", "N/A", "null", "NaN", "#N/A")
"""Missing among numbers and dates, but values among text."""

_MOST_CODES = 10
_EPOCH = datetime(1970, 1, 1)
_WITH_ENDING = re.compile(r"(-?(?:0|[1-9][0-9]*))(?:\.0)?|([0-9]{4}-[0-9]{2}-[0-9]{2})(?: 00:00:00)?")
_OTHER_TRUTHS = (
    {"false": ("0",), "true": ("1",)},
    {"0": ("false", "False", "FALSE"), "1": ("true", "True", "TRUE")},
)


class Kind(StrEnum):
    NUMBER = "number"
    DATE = "date"  # 2024-02-01
    TIMESTAMP = "timestamp"  # 2024-02-01 13:05:00, then .ffffff unless that is zero
    TIME = "time"  # 13:05:00, likewise
    TEXT = "text"
    BASKET = "basket"

    @property
    def ordered(self) -> bool:
        return self not in (Kind.TEXT, Kind.BASKET)

    def to_axis(self, value: Value) -> float:
        """An ordered value as the number that learners cut: itself, days for a date, else seconds."""
        if not isinstance(value, str):
            return value
        moment = datetime.fromisoformat(f"1970-01-01 {value}" if self is Kind.TIME else value)
        return (moment - _EPOCH) / (timedelta(days=1) if self is Kind.DATE else timedelta(seconds=1))

    def from_axis(self, position: float) -> Value:
        """The last value at or below a position, so that `<=` splits the rows as the position does."""
        if self is Kind.NUMBER:
            return float(position) + 0.0  # adding zero turns -0.0 into 0.0
        if self is Kind.DATE:
            return (date(1970, 1, 1) + timedelta(days=position // 1)).isoformat()
        moment = _EPOCH + timedelta(seconds=position)
        if (moment - _EPOCH).total_seconds() > position:
            moment -= timedelta(microseconds=1)
        return moment.time().isoformat() if self is Kind.TIME else moment.isoformat(" ")


@dataclass(frozen=True)
class Column:
    name: str
    kind: Kind
    values: tuple[str, ...] = ()
    """The categories or basket items, in item order. It includes any that the file declares but never uses."""
    spellings: Mapping[str, str] = field(default_factory=dict)
    """For text, each other spelling seen -> its value. For ordered kinds with few values, each spelling
    seen -> `spell(value)`, commonest first; empty where the data only ever wrote `spell(value)`."""
    missing: tuple[str, ...] = ("", "?")
    """The cells that mean a missing value."""
    keep_case: bool = False
    notation: str = ""
    """How the data wrote an ordered value, where that must be known to read a query: `ingest` defines it.
    For text and baskets it is "numbered" if the values are tokens that sort as numbers."""
    identifier: bool = False
    """Text that differs in nearly every row. Learners leave it out unless it is named."""
    ignored: bool = False
    """The user asked, at loading, that learners leave it out."""

    def read_text(self, cell: str) -> str | None:
        """The category that a cell spells, None if it is missing, or the tidied cell if it is unseen."""
        text = tidy(cell)
        return None if text in self.missing else self.accepted.get(text, text)

    @cached_property
    def accepted(self) -> Mapping[str, str]:
        """Every spelling that queries and exports accept -> its value.

        Beside those seen, a word is accepted in lower, upper and title case. The set is finite so that every
        engine can accept exactly the same spellings, whatever it knows of Unicode.
        """
        accepted: dict[str, str] = {}
        if not self.keep_case:
            for value in filter(is_word, self.values):
                for spelling in (value.lower(), value.upper(), value.title(), value.capitalize()):
                    if spelling not in self.missing:
                        accepted.setdefault(spelling, value)
        for other, value in self._typed_spellings():
            if other not in self.missing:
                accepted.setdefault(other, value)
        return {**accepted, **self.spellings, **{value: value for value in self.values}}

    def _typed_spellings(self) -> Iterator[tuple[str, str]]:
        """How other programs write the same value: 1 as 1.0, a day as its midnight, true as 1, and the reverse."""
        for value in self.values:
            if found := _WITH_ENDING.fullmatch(value):
                bare, ending = (found[1], ".0") if found[1] else (found[2], " 00:00:00")
                yield bare + ending if value == bare else bare, value
        if self.kind is Kind.TEXT and len(self.values) <= 2:
            for others in _OTHER_TRUTHS:
                if all(value.lower() in others for value in self.values):
                    yield from ((other, value) for value in self.values for other in others[value.lower()])

    @cached_property
    def missing_numbers(self) -> frozenset[float]:
        """The missing markers that are numbers, such as -999. They are missing however they are spelled."""
        return frozenset(float(marker) for marker in self.missing if re.fullmatch(r"-?[0-9]+(\.[0-9]+)?", marker))

    def label(self, value: Value) -> str:
        """An ordered value as the data most often spelled it."""
        exact = spell(value)
        return self._commonest.get(exact, exact)

    @cached_property
    def _commonest(self) -> Mapping[str, str]:
        return {exact: written for written, exact in reversed(list(self.spellings.items()))}

    def without_data(self) -> "Column":
        """As a model keeps it. The spellings of dates or measurements are the data itself, and would reach exports."""
        are_codes = self.kind is Kind.NUMBER and len(set(self.spellings.values())) <= _MOST_CODES
        return replace(self, spellings={}) if self.kind.ordered and not are_codes else self

    def to_json(self) -> dict[str, Any]:
        # Pairs, since the order of spellings matters and JSON objects need not keep it.
        spellings = [list(pair) for pair in self.spellings.items()]
        return {**{each.name: getattr(self, each.name) for each in fields(self)}, "spellings": spellings}

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> "Column":
        converters: dict[str, Any] = {"kind": Kind, "values": tuple, "missing": tuple, "spellings": dict}
        return cls(**{key: converters[key](entry) if key in converters else entry for key, entry in data.items()})


def usual_missing(kind: Kind) -> tuple[str, ...]:
    """The missing markers of a column that names none."""
    return ("", "?", *NOT_AVAILABLE) if kind.ordered else ("", "?")


def tidy(text: str) -> str:
    return unicodedata.normalize("NFC", text.strip())


def is_word(text: str) -> bool:
    """Whether case is mere spelling here. In short codes (`A`/`a`, `AA`/`Aa`) it carries meaning."""
    return sum(map(str.isalpha, text)) > 2 or text.casefold() in ("no", "ok", "on")


def spell(value: Value) -> str:
    """A value in its plainest exact form: 75, not 75.0."""
    return value if isinstance(value, str) else repr(float(value)).removesuffix(".0")


def name_key(name: str) -> str:
    """Columns are matched by name, ignoring case and surrounding space."""
    return tidy(name).casefold()


def find_column(columns: Iterable[Column], name: str) -> Column:
    by_key = {name_key(column.name): column for column in columns}
    if (column := by_key.get(name_key(name))) is None:
        known = [column.name for column in by_key.values()]
        raise RulebaseError(f"There is no column '{name}'. {suggestion(name, known)}")
    return column
