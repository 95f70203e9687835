"""A rule file's sections, one a model, and what each declares."""

import re
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

from rulebase.errors import RulebaseError, suggestion
from rulebase.model.columns import BASKET, Column, Kind, name_key, usual_missing
from rulebase.model.language.syntax import Node, Statement, statements
from rulebase.model.language.values import ordered_value, text_value
from rulebase.model.model import Scoring, Strategy

_ONCE = ("model", "algorithm", "target", "strategy", "rows", "default")
_MOST_K = 1000
_NOTATIONS = {
    Kind.NUMBER: (r"[.,].{0,8}", "the decimal mark and then any unit, as in ',€'"),
    **dict.fromkeys((Kind.TEXT, Kind.BASKET), ("numbered", "'numbered', or leave it out")),
}
_DATE_NOTATION = (r"dmy|mdy|ymd|(?!.*(%[^%]).*\1)(?=.*%).{1,100}", "'dmy', 'mdy', 'ymd' or a pattern such as '%d%m%Y'")


class Reference(NamedTuple):
    name: str
    version: int | None

    def __str__(self) -> str:
        return self.name if self.version is None else f"{self.name}@{self.version}"

    @classmethod
    def of(cls, statement: Statement) -> "Reference":
        return cls(statement.text(1), statement.whole(3, 1) if len(statement.tokens) > 2 else None)


class Declared(NamedTuple):
    column: Column
    bare: bool
    """It gives only a name and a type, and leaves the rest to the data."""
    complete: bool
    """It lists all the values that a rule may name."""


@dataclass
class Section:
    """The statements of one model, by kind."""

    by_kind: dict[str, list[Statement]] = field(default_factory=dict)
    comments: list[str] = field(default_factory=list)

    def all(self, kind: str) -> list[Statement]:
        return self.by_kind.get(kind, [])

    def one(self, kind: str) -> Statement | None:
        return next(iter(self.all(kind)), None)

    def add(self, statement: Statement) -> None:
        kind = statement.node.kind
        if kind in _ONCE and (first := self.one(kind)):
            word = statement.tokens[0].upper()
            statement.fail(0, f"There is already one {word}, on line {first.lines[0][0]}. Remove one of the two.")
        if kind not in ("rule", "default", "model"):
            self.comments += statement.comments
        if kind not in ("comment", "end"):
            self.by_kind.setdefault(kind, []).append(statement)

    @property
    def reference(self) -> Reference | None:
        return Reference.of(statement) if (statement := self.one("model")) else None

    @property
    def concluding(self) -> list[Statement]:
        return self.all("rule") + self.all("default") + self.all("base")

    @cached_property
    def strategy(self) -> Strategy:
        """As declared, or else as the rules show."""
        if statement := self.one("strategy"):
            if (name := statement.text(1).lower()) not in list(Strategy):
                statement.fail(1, f"There is no strategy '{name}'. {suggestion(name, Strategy)}")
            return Strategy(name)
        kinds = {part.kind for node in {rule.node for rule in self.concluding} for part in node.parts}
        if "weight" in kinds:
            return Strategy.WEIGHTED_SUM
        has_items = any(conclusion(rule).parts[0].kind == "has" for rule in self.all("rule")[:1])
        return Strategy.ASSOCIATION if has_items else Strategy.FIRST_MATCH

    @property
    def scoring(self) -> Scoring:
        """Without the starting points, which name classes."""
        if (statement := self.one("strategy")) is None:
            return Scoring(all_compete=bool(self.all("base")) or self._counts_against())
        given: dict[str, Any] = {}
        for part in statement.node.parts[1:]:
            if part.kind == "k":
                given["k"] = statement.whole(part.start + 1, 1, _MOST_K)
            else:
                given[part.kind] = statement.number(part.start + 1, 0, 1e100) if part.kind == "scale" else True
        return Scoring(**given)

    def _counts_against(self) -> bool:
        """Whether a rule has points below zero, which count against its class only if the others compete."""
        for rule in self.all("rule"):
            for part in rule.node.parts:
                if part.kind == "weight" and rule.number(part.start + 1) < 0:
                    if not self.one("default"):
                        remedy = "Add an ELSE for the cases where none does, or START points."
                        rule.fail(part.start + 1, f"With points below zero, a class wins by being ahead. {remedy}")
                    return True
        return False

    @cached_property
    def target(self) -> str:
        """As declared, or else as the first rule has it. Empty for association rules."""
        declared = self.one("target")
        if self.strategy is Strategy.ASSOCIATION:
            if statement := declared or self.one("default") or self.one("base"):
                statement.fail(0, "Association rules conclude no class. Remove this line.")
            return ""
        if declared:
            return _name(declared, 1)
        if not self.concluding:
            raise RulebaseError("There are no rules here. A rule looks like: IF age > 60 THEN risk = 'high'")
        return _name(self.concluding[0], conclusion(self.concluding[0]).start)

    @cached_property
    def tests(self) -> dict[tuple[str, ...], tuple[Statement, Node]]:
        """Each distinct condition, by its tokens, where it first occurs."""
        found: dict[tuple[str, ...], tuple[Statement, Node]] = {}
        sides = 2 if self.strategy is Strategy.ASSOCIATION else 1
        for rule in self.all("rule"):
            for side in rule.node.parts[:sides]:
                for test in side.parts:
                    found.setdefault(tuple(rule.tokens[test.start : test.end]), (rule, test))
        return found

    @property
    def names(self) -> set[str]:
        """The keys of the columns that its rules mention."""
        return {name_key(name) for name in (self.target, *(tested(*place) for place in self.tests.values())) if name}

    def columns(self) -> list[Declared]:
        declared: dict[str, Declared] = {}
        for statement in self.all("column"):
            key, kind = name_key(statement.text(1)), statement.text(2).lower()
            if kind not in list(Kind):
                statement.fail(2, f"There is no type '{kind}'. {suggestion(kind, Kind)}")
            if key in declared or key == name_key(self.target):
                remedy = "Remove this line." if key in declared else "List its classes on a TARGET line instead."
                statement.fail(
                    1, f"'{statement.text(1)}' is already {'declared' if key in declared else 'the target'}. {remedy}"
                )
            declared[key] = declaration(statement, Kind(kind))
        return list(declared.values())


def sections(text: str, source: str = "") -> list[Section]:
    """The models in a text. The last is the one that it is about; the others are those that it chains from."""
    found = [Section()]
    outside: list[str] = []
    for statement in statements(text, source):
        kind, current = statement.node.kind, found[-1]
        if kind == "end" and not current.one("model"):
            statement.fail(0, "END closes a MODEL, and none is open. Remove this line.")
        if kind == "model":
            outside += statement.comments
            if current.concluding and not current.one("model"):
                statement.fail(0, "A MODEL line comes before its rules, and before the models that use it. Move it up.")
            if current.one("model"):
                found.append(Section())
            elif not current.by_kind:
                outside, current.comments = current.comments + outside, []
        found[-1].add(statement)
        if kind == "end":
            found.append(Section())
    if len(found) > 1 and not found[-1].by_kind:
        after = found.pop().comments
        found[-1].comments += after
    found[-1].comments[:0] = outside
    return found


def conclusion(statement: Statement) -> Node:
    return statement.node.parts[statement.node.kind == "rule"]


def tested(statement: Statement, test: Node) -> str:
    return _name(statement, test.start) if test.parts[0].kind == "name" else BASKET


def declaration(statement: Statement, kind: Kind) -> Declared:
    """A COLUMN or TARGET line."""
    column = Column(_name(statement, 1), kind, missing=usual_missing(kind))
    clauses = [part for part in statement.node.parts if part.kind != "name"]
    complete = False
    for clause in clauses:
        texts = [text_value(statement, part.start) for part in clause.parts]
        value: Any = True
        if clause.kind == "values":
            if kind.ordered:
                statement.fail(clause.start, f"Only text has a list of values, and this is a {kind}. Remove the list.")
            value, complete = tuple(dict.fromkeys(texts)), statement.tokens[clause.end - 2] != "..."
        elif clause.kind == "spellings":
            for part in clause.parts[1::2] if kind.ordered else ():
                ordered_value(statement, part.start, column, quoted_number=True)
            value = dict(zip(texts[::2], texts[1::2], strict=True))
        elif clause.kind == "missing":
            value = tuple(texts)
        elif clause.kind == "notation":
            pattern, example = _NOTATIONS.get(kind, _DATE_NOTATION)
            if not re.fullmatch(pattern, value := texts[0]):
                statement.fail(clause.start + 1, f"This is no notation for a {kind} column. Write {example}.")
        column = replace(column, **{clause.kind: value})
    return Declared(column, not clauses, complete)


def _name(statement: Statement, place: int) -> str:
    name = statement.text(place)
    if not name or name != name.strip() or "\0" in name:
        statement.fail(place, "A column's name cannot be empty, start or end with a space, or hold a NUL. Rename it.")
    return name
