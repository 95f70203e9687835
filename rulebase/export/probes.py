"""Cases made to catch an export out: on and beside each threshold, missing, unseen, and in every spelling."""

import json
import math
import random
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from rulebase.export.cell_forms import BLANKS, unambiguous
from rulebase.export.fields import Fields, Naming
from rulebase.inference.decide import decide_alone, with_conclusions
from rulebase.model.columns import Column, Kind, Value, spell
from rulebase.model.conditions import Case, Condition, all_hold
from rulebase.model.model import Model
from rulebase.model.rules import Rule

EVERY_CONDITION_OF = 300
"""In this many rules each condition is probed. After them, only conditions not met before."""
RANDOM_CASES = 60
UNSEEN = "never seen"

_ATTEMPTS = 12


class Probe(NamedTuple):
    cells: Case
    """What an engine is given."""
    case: Case
    """What the cells mean."""
    typed: bool = True
    """Otherwise the cells are text, as in a CSV file, except for numbers with many digits."""


class Prober:
    def __init__(self, model: Model) -> None:
        self.model = model
        self.fields = Fields(model, Naming())
        self.columns = {field.name: self.fields.columns[field.name] for field in self.fields.inputs}
        self.choices = {name: self._near(column, self.fields.named[name]) for name, column in self.columns.items()}
        self.random = random.Random(0)

    def probes(self) -> list[Probe]:
        probes = [Probe(case, case) for case in [dict.fromkeys(self.columns), *self._random_cases()]]
        probes += map(self._as_text, self._random_cases())
        met: set[Condition] = set()
        spelled: set[tuple[str, str]] = set()
        for link in self.model.chain:
            for place, rule in enumerate(rule for rule in link.rules if rule.enabled):
                early = place < EVERY_CONDITION_OF
                conditions = [c for c in rule.conditions + rule.consequent if early or c not in met]
                witness = self._witness(link, rule, early) if conditions else {}
                for condition in (each for each in conditions if each.column in self.columns):
                    met.add(condition)
                    probes += self._around(witness, condition)
                    probes += self._respelled(witness, condition, spelled)
        return list({json.dumps(probe.cells, default=sorted): probe for probe in probes}.values())

    def _random_cases(self) -> list[Case]:
        return [self._random_case() for _ in range(RANDOM_CASES)]

    def _random_case(self) -> dict[str, Any]:
        case: dict[str, Any] = {}
        for name, choices in self.choices.items():
            if self.columns[name].kind is Kind.BASKET:
                case[name] = frozenset(self.random.choices(choices, k=self.random.randint(0, 8)))
            else:
                case[name] = None if self.random.random() < 0.1 else self.random.choice(choices)
        return case

    def _witness(self, link: Model, rule: Rule, search: bool) -> Case:
        """A case that the rule matches, and if possible decides, so that a slip in it changes the answer."""
        for attempt in range(_ATTEMPTS):
            case = self._random_case() if attempt else dict.fromkeys(self.columns)
            for name in dict.fromkeys(each.column for each in rule.conditions if each.column in self.columns):
                case[name] = self._satisfying(name, [each for each in rule.conditions if each.column == name])
            if not (search and link.target):
                break
            concluded = with_conclusions(self.model, case)
            if all_hold(rule.conditions, concluded) if link.weighted else decide_alone(link, concluded).rule == rule:
                break
        return case

    def _satisfying(self, name: str, conditions: Sequence[Condition]) -> Any:
        named = [value for condition in conditions for value in condition.values]
        if self.columns[name].kind is Kind.BASKET:
            return frozenset(named)
        cells = self._near(self.columns[name], named) if named else self.choices[name]
        return next((cell for cell in cells if all(condition.holds(cell) for condition in conditions)), None)

    def _around(self, witness: Case, condition: Condition) -> Iterator[Probe]:
        name = condition.column
        cells: list[Any] = self._near(self.columns[name], condition.values)
        if self.columns[name].kind is Kind.BASKET:
            cells = [witness[name], *((witness[name] or frozenset()) ^ {item} for item in cells)]
        for cell in [*cells, None]:
            yield Probe(case := {**witness, name: cell}, case)
        if self.columns[name].kind is Kind.NUMBER:
            for marker in self.columns[name].missing_numbers:
                yield Probe({**witness, name: marker}, {**witness, name: None})

    def _respelled(self, witness: Case, condition: Condition, done: set[tuple[str, str]]) -> Iterator[Probe]:
        """Each way to write the condition's values, or a missing one, that no earlier probe has tried."""
        column = self.columns[condition.column]
        pairs: list[tuple[str, Any]] = [(marker, None) for marker in column.missing]
        if column.kind.ordered and (column.name, "#n/a") not in done:
            pairs += [(word, None) for word in ("#n/a", "NULL", "NaN")]
            read = float if column.kind is Kind.NUMBER else str
            pairs += [(written, read(value)) for written, value in self.fields[column.name].spellings.items()]
        for value in condition.values:
            if (column.name, spell(value)) not in done:
                pairs += [(written, _meaning(column, written, value)) for written in _spellings(column, value)]
        for written, meaning in pairs:
            if (column.name, written) not in done:
                done.add((column.name, written))
                cell: Any = written
                if column.kind is Kind.BASKET:
                    rest = (witness[column.name] or frozenset()) - set(condition.values)
                    cell, meaning = rest | {written}, rest | {meaning} - {None}
                case = {**witness, column.name: meaning}
                yield Probe({**self._as_text(witness).cells, column.name: cell}, case, typed=False)

    def _as_text(self, case: Case) -> Probe:
        cells = {name: unambiguous(spell(cell)) if _is_short(cell) else cell for name, cell in case.items()}
        return Probe(cells, case, typed=False)

    @staticmethod
    def _near(column: Column, values: Iterable[Value]) -> list[Value]:
        if not column.kind.ordered:  # A rule can name text that no cell is read as, such as a missing marker.
            return [text for text in map(str, [*values, UNSEEN]) if column.read_text(text) == text]
        cells = [near for value in values for near in _neighbours(column.kind, value)]
        cells = [cell for cell in cells if cell not in column.missing_numbers]
        return cells or [column.kind.from_axis(1.0)]


def _neighbours(kind: Kind, value: Value) -> Iterator[Value]:
    yield value
    for direction in (-1, 1):
        if not isinstance(value, str):
            if math.isfinite(near := math.nextafter(value, direction * math.inf) if value else direction * 1e-300):
                yield near
            continue
        for step in (1,) if kind is Kind.DATE else (1, 2**-6):
            with suppress(OverflowError):  # the first and last days of the calendar
                yield kind.from_axis(kind.to_axis(value) + direction * step)


def _spellings(column: Column, value: Value) -> list[str]:
    if not isinstance(value, str):
        plain = unambiguous(spell(value))
        return [plain, f" {plain} ", f"{value:e}"] if _is_short(value) else []
    if column.kind.ordered:
        spellings = [value, value.replace(" ", "T"), value.rstrip("0") if "." in value else value]
    else:
        spellings = [value, *(written for written, read in column.accepted.items() if read == value), value.swapcase()]
        spellings += [unicodedata.normalize("NFD", written) for written in spellings]
    return [*spellings, f"{BLANKS}{spellings[0]}{BLANKS}"]


def _meaning(column: Column, written: str, value: Value) -> Value | None:
    if not column.kind.ordered:
        return column.read_text(written)
    return None if written.strip() in column.missing or value in column.missing_numbers else value


def _is_short(cell: object) -> bool:
    """Whether it is a number that every engine reads alike from text. With many digits, SQLite and DMN do not."""
    return isinstance(cell, float) and float(f"{cell:e}") == cell and (not cell or 1e-9 < abs(cell) < 1e15)
