"""What ARFF and C4.5 share: columns declared in advance, and rows checked against them."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from operator import getitem

from rulebase.database import Database
from rulebase.errors import RulebaseError, counted
from rulebase.ingest.cells import quoted, shown
from rulebase.ingest.notation import is_not_available, plain_pattern, read_moment
from rulebase.ingest.raw import Raw, Record, column_names, from_records
from rulebase.model.columns import Column, Kind, tidy

_REMEMBERED = 5000
_PLAIN_NUMBER = re.compile(plain_pattern(Kind.NUMBER, "."))
_ANY_NUMBER = re.compile(r"[-+]?([0-9]++\.?[0-9]*+|\.[0-9]++)([eE][-+]?[0-9]++)?")


class Attribute(dict[str, str]):
    """A declared column. As a mapping it turns a cell into clean text, and remembers those that it has checked."""

    def __init__(self, name: str, kind: Kind, values: Sequence[str] | None = None, style: str = "ymd") -> None:
        super().__init__({"": "", "?": ""})
        self.name = name
        self.kind = kind
        self.style = style
        self.categories = None if values is None else dict.fromkeys(map(tidy, values))

    def __missing__(self, cell: str) -> str:
        text = self._read(tidy(cell))
        if len(self) < _REMEMBERED:
            self[cell] = text
        return text

    def _read(self, text: str) -> str:
        if self.categories is not None and text in self.categories:
            return text
        if text in ("", "?") or (is_not_available(text) and (self.kind.ordered or self.categories is not None)):
            return ""
        if self.categories is not None:
            raise ValueError(f"{shown(text)} is not among the values of '{self.name}': {quoted(self.categories, 8)}")
        if self.kind is Kind.TEXT:
            return text
        if self.kind is not Kind.NUMBER:
            if moment := read_moment(text, self.style):
                return moment
        elif _PLAIN_NUMBER.fullmatch(text):
            return text
        elif _ANY_NUMBER.fullmatch(text) and math.isfinite(float(text)):
            return f"{float(text):.17e}"
        raise ValueError(f"'{self.name}' is declared to hold {self.kind}s, and {shown(text)} is not one")

    def column(self, name: str) -> Column:
        values = tuple(value for value in self.categories or () if value)
        # Weka tells a quoted '?' from a missing value, and some published files declare it.
        return Column(name, self.kind, values, missing=("",) if "?" in values else ("", "?"))


def read_declared(
    db: Database, label: str, attributes: Sequence[Attribute], records: Callable[[], Iterator[Record]]
) -> Raw:
    names = column_names(label, [attribute.name for attribute in attributes])

    def checked() -> Iterator[Record]:
        for line, row in records():
            if len(row) != len(attributes):
                raise RulebaseError(
                    f"{label}, line {line}, has {counted(len(row), 'value')} where "
                    f"{counted(len(attributes), 'attribute')} are declared. Mend that line or the declarations."
                )
            try:
                yield line, list(map(getitem, attributes, row))
            except ValueError as error:
                raise RulebaseError(f"{label}, line {line}: {error}. Mend the value or the declaration.") from None

    raw = from_records(db, label, names, checked)
    fields = (
        field._replace(declared=each.column(field.name)) for field, each in zip(raw.fields, attributes, strict=True)
    )
    return replace(raw, fields=tuple(fields))
