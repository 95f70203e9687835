"""The columns, values and classes that one model's rules may name, and conditions checked against them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches

from rulebase.errors import suggestion
from rulebase.model.columns import Column, Kind, Value, is_word, name_key, spell, usual_missing
from rulebase.model.conditions import Condition, Op
from rulebase.model.language.header import Declared, Section, conclusion, declaration, tested
from rulebase.model.language.syntax import Node, Statement
from rulebase.model.language.values import is_number, kind_shown, ordered_value, text_value
from rulebase.model.model import Model
from rulebase.model.text import name_text

_OPS = {
    "among": Op.IN,
    "not_among": Op.NOT_IN,
    "is_missing": Op.MISSING,
    "is_known": Op.KNOWN,
    "has": Op.HAS,
    "==": Op.EQ,
    "<>": Op.NE,
}
_ORDERINGS = (Op.LT, Op.LE, Op.GT, Op.GE)
_MOST_CLASSES = 1000


@dataclass(frozen=True)
class Known:
    """What a text need not declare."""

    columns: Sequence[Column] = ()
    """The target too. The first of a name describes it; the others only vouch for further values."""
    strict: bool = False
    """Whether any other column is a mistake, rather than typed by what the rules compare it with."""
    concluded_by: Mapping[str, str] = field(default_factory=dict)
    """A column's key -> a model that could be chained from to give it."""


class Entry:
    """A column, whose values grow as the rules name them unless its list is `complete`."""

    def __init__(self, column: Column, complete: bool, vouched: Sequence[Column] = (), line: str = "COLUMN") -> None:
        self._column, self.complete, self._vouched, self._line = column, complete or column.kind.ordered, vouched, line
        self.name, self.kind = column.name, column.kind
        self.values = dict.fromkeys(column.values)
        self._words = {} if column.keep_case else {value.casefold(): value for value in self.values if is_word(value)}

    @property
    def column(self) -> Column:
        return replace(self._column, values=tuple(self.values))

    def value(self, statement: Statement, place: int) -> Value:
        return ordered_value(statement, place, self._column) if self.kind.ordered else self.category(statement, place)

    def category(self, statement: Statement, place: int) -> str:
        text = text_value(statement, place)
        if text in self.values:
            return text
        spelled = [text, spell(float(text))] if is_number(statement.tokens[place]) else [text]
        for spelling in spelled:
            if (found := self._column.accepted.get(spelling) or self._words.get(spelling.casefold())) in self.values:
                return found or ""
        if text in self._column.missing:
            statement.fail(place, f"'{text}' marks a missing value, which only IS MISSING tests and no rule concludes.")
        vouched = next((each.accepted[text] for each in self._vouched if text in each.accepted), None)
        if vouched is None and self.complete:
            what = "class" if self._line == "TARGET" else "item" if self.kind is Kind.BASKET else "value"
            remedy = f" If it is new, list it on the {self._line} line." if self._line else ""
            choices = [*self.values, *(value for each in self._vouched for value in each.values)]
            statement.fail(place, f"'{self.name}' has no {what} '{text}'. {suggestion(text, choices)}{remedy}")
        text = vouched or text
        self.values[text] = None
        if is_word(text) and not self._column.keep_case:
            self._words[text.casefold()] = text
        return text


class Vocabulary:
    def __init__(self, section: Section, known: Known, upstream: Sequence[Model]) -> None:
        self._section, self._known = section, known
        self._described: dict[str, list[Column]] = {}
        for column in known.columns:
            self._described.setdefault(name_key(column.name), []).append(column)
        self._derived = {name_key(each.target): Entry(each.conclusion, True, line="") for each in upstream}
        self._entries = {name_key(each.column.name): self._declared(each) for each in section.columns()}
        self._given = [*(entry.name for entry in self._entries.values()), *(column.name for column in known.columns)]
        self._given += [each.target for each in upstream]
        self.target = self._target() if section.target else None
        self._labels: dict[tuple[str, ...], str] = {}
        # Tests of presence go last, since they say nothing of a type.
        tests = sorted(section.tests.items(), key=lambda item: item[1][1].kind in ("is_missing", "is_known"))
        self._conditions = {tokens: self._read(*place) for tokens, place in tests}

    @property
    def entries(self) -> list[Entry]:
        """Conclusions come last, unless the header gave them a place."""
        return list((self._entries | self._derived).values())

    def conditions(self, statement: Statement, side: Node) -> tuple[Condition, ...]:
        tokens = statement.tokens
        return tuple([each for test in side.parts for each in self._conditions[tuple(tokens[test.start : test.end])]])

    def label(self, statement: Statement) -> str:
        side = conclusion(statement)
        tokens = tuple(statement.tokens[side.start : side.end])
        if tokens not in self._labels:
            assert self.target is not None
            target = name_text(self.target.name)
            if len(tokens) != 3 or tokens[1] not in ("=", "=="):
                remedy = "For association rules, add the line STRATEGY association."
                statement.fail(side.start, f"A rule concludes one class, as in {target} = 'a class'. {remedy}")
            if name_key(statement.text(side.start)) != name_key(self.target.name):
                remedy = f"Did you mean {target}? Another conclusion needs a model of its own."
                statement.fail(side.start, f"This model concludes {target}, not {tokens[0]}. {remedy}")
            self._labels[tokens] = self.target.category(statement, side.end - 1)
            if len(self.target.values) > _MOST_CLASSES:
                statement.fail(
                    side.start, f"A model has at most {_MOST_CLASSES:,} classes. Conclude something coarser."
                )
        return self._labels[tokens]

    def _declared(self, declared: Declared, line: str = "COLUMN") -> Entry:
        column = declared.column
        alike = [each for each in self._described.get(name_key(column.name), ()) if each.kind is column.kind]
        if alike and declared.bare:
            return Entry(alike[0], True, alike[1:], line)
        if alike and not declared.complete and not column.kind.ordered:
            further = (value for value in alike[0].values if value not in column.accepted)
            return Entry(replace(column, values=(*column.values, *further)), True, alike, line)
        return Entry(column, declared.complete, alike, line)

    def _target(self) -> Entry:
        section, name = self._section, self._section.target
        if statement := section.one("target"):
            return self._declared(declaration(statement, Kind.TEXT), "TARGET")
        if name_key(name) not in self._described and (close := self._close_to(name)):
            remedy = f"If it is a new conclusion, add the line TARGET {name_text(name)}."
            statement = section.concluding[0]
            statement.fail(
                conclusion(statement).start, f"There is no column '{name}'. Did you mean '{close}'? {remedy}"
            )
        return self._declared(Declared(Column(name, Kind.TEXT), bare=True, complete=False), "TARGET")

    def _close_to(self, name: str) -> str | None:
        by_key = {name_key(each): each for each in self._given}
        return next((by_key[key] for key in get_close_matches(name_key(name), by_key, n=1, cutoff=0.8)), None)

    def _entry(self, statement: Statement, test: Node) -> Entry:
        name = tested(statement, test)
        key = name_key(name)
        if self.target and key == name_key(self.target.name):
            if name_key(own := statement.text(conclusion(statement).start)) != key:
                remedy = f"Put the rules for {name} between MODEL first and END, and follow them with USING first."
                statement.fail(test.start, f"A model has one conclusion, and here are {name} and {own}. {remedy}")
            statement.fail(
                test.start, f"This would make a cycle: {name} -> {name}. A rule cannot test what it concludes."
            )
        if entry := self._derived.get(key) or self._entries.get(key):
            return entry
        if described := self._described.get(key):
            # An identifier's values are the data itself, so the model lists only those that its rules name.
            column = replace(described[0], values=(), spellings={}) if described[0].identifier else described[0]
            return self._entries.setdefault(key, Entry(column, True, described))
        if model := self._known.concluded_by.get(key):
            remedy = f"To chain from it, add the line USING {name_text(model)}, or give --using."
            statement.fail(test.start, f"'{name}' is what model '{model}' concludes. {remedy}")
        shown = (kind_shown(statement, part.start) for part in test.parts if part.kind == "value")
        kind = Kind.BASKET if test.kind == "has" else next(shown, Kind.TEXT)
        if self._known.strict or self._close_to(name):
            remedy = f"If it is new, add the line COLUMN {name_text(name)} {kind.upper()}."
            hint = f"{suggestion(name, self._inputs_given())} " if self._given else ""
            statement.fail(test.start, f"There is no column '{name}'. {hint}{remedy}")
        return self._entries.setdefault(key, Entry(Column(name, kind, missing=usual_missing(kind)), False))

    def _inputs_given(self) -> Collection[str]:
        return [name for name in self._given if name_key(name) != name_key(self._section.target)]

    def _read(self, statement: Statement, test: Node) -> tuple[Condition, ...]:
        entry = self._entry(statement, test)
        word = statement.tokens[test.start + 1] if test.kind == "compare" else test.kind
        ops = (Op.GE, Op.LE) if word == "between" else (_OPS.get(word) or Op(word),)
        if (ops[0] is Op.HAS) != (entry.kind is Kind.BASKET):
            remedy = "Test it with = or IN." if ops[0] is Op.HAS else "Test it with HAS 'an item'."
            statement.fail(test.start, f"HAS is the one test of a basket, and '{entry.name}' is {entry.kind}. {remedy}")
        if ops[0] in _ORDERINGS and not entry.kind.ordered:
            statement.fail(test.start + 1, f"'{entry.name}' holds text, which has no order. Test it with =, != or IN.")
        values = tuple(entry.value(statement, part.start) for part in test.parts if part.kind == "value")
        if ops[0] in (Op.IN, Op.NOT_IN) or not values:
            return (Condition(entry.name, ops[0], values or None),)
        return tuple(Condition(entry.name, op, value) for op, value in zip(ops, values, strict=True))
