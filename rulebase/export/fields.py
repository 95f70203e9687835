"""A model's columns as exports read them: under safe identifiers, with the spellings that matter."""

import itertools
import re
import unicodedata
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from rulebase.export.cell_forms import SHAPES, Shape, unambiguous
from rulebase.ingest.cells import categories_by_number
from rulebase.ingest.notation import is_not_available, plain_pattern, read_number, split_notation
from rulebase.model.columns import Column, Kind, Value, spell
from rulebase.model.conditions import Condition
from rulebase.model.model import Model

_LONGEST = 48  # PostgreSQL cuts identifiers at 63 bytes


class Naming(NamedTuple):
    """Which names a target takes as they are."""

    pattern: str = r"[A-Za-z][A-Za-z0-9_]*"
    reserved: Collection[str] = ()


class Field(NamedTuple):
    name: str
    identifier: str
    kind: Kind
    missing: tuple[str, ...]
    """The texts that mean a missing value. In an ordered column `NOT_AVAILABLE` do too, in any letter case."""
    missing_numbers: tuple[float, ...]
    spellings: Mapping[str, str]
    """Each other way to write a value -> its plain form."""
    decimal_comma: bool
    codes: Mapping[float, str]
    """What a category's cell means if it is a number rather than text: 5 is `05`, and 1.5 is `1.50`."""

    @property
    def shape(self) -> Shape | None:
        return SHAPES.get(self.kind)

    @property
    def by_value(self) -> dict[str, list[str]]:
        """The spellings of each value that has any."""
        spellings: dict[str, list[str]] = {}
        for written, value in self.spellings.items():
            spellings.setdefault(value, []).append(written)
        return spellings


class Fields:
    def __init__(self, model: Model, naming: Naming) -> None:
        self.named = _named_values(model)
        """Column name -> the thresholds, categories or items that enabled rules name."""
        derived = {link.target: link.conclusion for link in model.chain[:-1]}
        concluded = {upstream.target for link in model.chain for upstream in link.upstream}
        columns = {c.name: c for link in model.chain for c in link.columns if c.name not in concluded}
        columns |= {column.name: column for column in model.inputs} | derived
        if [column.kind for column in columns.values()] == [Kind.BASKET]:
            self.named.setdefault(next(iter(columns)), {})  # Cases are baskets even if no rule is left.
        taken = {word.lower() for word in naming.reserved}
        self._by_name: dict[str, Field] = {}
        # Names that are safe already choose first, so that none is displaced by another's stand-in.
        for name in sorted(columns, key=lambda name: not re.fullmatch(naming.pattern, name)):
            named = () if name in derived else self.named.get(name, ())
            self._by_name[name] = _field(columns[name], _identifier(name, naming, taken), named)
        self.columns = {name: column for name, column in columns.items() if name not in derived}
        self.inputs = [self[name] for name in self.columns if name in self.named]
        """What a case must give."""
        self.unused = [self[name] for name in self.columns if name not in self.named]
        self.derived = [self[name] for name in derived]
        """What the models upstream conclude."""

    def __getitem__(self, name: str) -> Field:
        return self._by_name[name]

    @property
    def basket(self) -> Field | None:
        return next((field for field in self.inputs if field.kind is Kind.BASKET), None)


def _named_values(model: Model) -> dict[str, dict[Value, None]]:
    named: dict[str, dict[Value, None]] = {}
    for condition in _conditions(model):
        named.setdefault(condition.column, {}).update(dict.fromkeys(condition.values))
    return named


def _conditions(model: Model) -> Iterator[Condition]:
    for link in model.chain:
        yield from link.conditions
    if not model.target:
        yield from dict.fromkeys(c for rule in model.rules if rule.enabled for c in rule.consequent)


def _field(column: Column, identifier: str, named: Collection[Value]) -> Field:
    is_number = column.kind is Kind.NUMBER
    return Field(
        column.name,
        identifier,
        column.kind,
        missing=tuple(text for text in column.missing if not (column.kind.ordered and is_not_available(text))),
        missing_numbers=tuple(sorted(column.missing_numbers)) if is_number else (),
        spellings=_spellings(column, named),
        decimal_comma=is_number and split_notation(column.kind, column.notation)[0] == ",",
        codes=_codes(column, named) if column.kind is Kind.TEXT else {},
    )


def _codes(column: Column, named: Collection[Value]) -> dict[float, str]:
    """Empty where all are plain whole numbers, which every engine prints in a spelling that the column accepts."""
    categories = categories_by_number(column.values)
    codes = {number: value for number, value in categories.items() if value in named}
    if len(categories) > 2:  # Two may come as true and false, which SQL cannot compare with numbers.
        markers = {read_number(text): text for text in column.missing}
        codes |= {number: markers[number] for number in sorted(column.missing_numbers) if number in markers}
    plain = all(number.is_integer() and text == spell(number) and text in named for number, text in codes.items())
    return {} if plain else codes


def _spellings(column: Column, named: Collection[Value]) -> dict[str, str]:
    if column.kind.ordered:
        plain = re.compile(plain_pattern(column.kind, "."))
        return {text: unambiguous(value) for text, value in column.spellings.items() if not plain.fullmatch(text)}
    # Categories that no rule names all behave as unseen ones do. Leaving them out keeps the data out of the export.
    accepted = {**{value: value for value in map(str, named)}, **column.accepted}
    spellings: dict[str, str] = {}
    for written, value in accepted.items():
        if (value in named or written in named) and written not in column.missing:
            # Few engines can normalise Unicode, so the decomposed form is listed as a spelling.
            forms = (written, unicodedata.normalize("NFD", written))
            spellings |= {form: value for form in forms if form != value}
    return spellings


def _identifier(name: str, naming: Naming, taken: set[str]) -> str:
    stem = name
    if not re.fullmatch(naming.pattern, name):
        letters = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
        stem = re.sub(r"[^A-Za-z0-9]+", "_", letters).strip("_")
        stem = stem if stem[:1].isalpha() else f"column_{stem}".rstrip("_")
    stem = stem[:_LONGEST]
    choices = itertools.chain([stem], (f"{stem}_{number}" for number in itertools.count(1)))
    identifier = next(choice for choice in choices if choice.lower() not in taken)
    taken.add(identifier.lower())
    return identifier
