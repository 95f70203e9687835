"""PMML 4.4: field names, predicates and expressions.

A RuleSetModel's own `weightedSum` has no base scores, no mean and no rule for ties, and engines differ on it. So a
weighted model's scores are derived fields, and its rule set picks the winner's heaviest rule by `firstHit`.
"""

from collections.abc import Sequence
from functools import cache
from typing import ClassVar

from rulebase.errors import listed
from rulebase.export.fields import Field
from rulebase.export.formats.markup import Markup, xml_text
from rulebase.feedback import notice
from rulebase.inference.query import answer_names
from rulebase.model.columns import Kind, Value, spell
from rulebase.model.conditions import Condition, Op
from rulebase.model.model import Model

_OPERATORS = {
    Op.EQ: "equal",
    Op.NE: "notEqual",
    Op.LT: "lessThan",
    Op.LE: "lessOrEqual",
    Op.GT: "greaterThan",
    Op.GE: "greaterOrEqual",
    Op.IN: "isIn",
    Op.NOT_IN: "isNotIn",
    Op.MISSING: "isMissing",
    Op.KNOWN: "isNotMissing",
}


class Pmml(Markup):
    title = "PMML"
    types: ClassVar = {
        Kind.NUMBER: "double",
        Kind.TEXT: "string",
        Kind.DATE: "date",
        Kind.TIMESTAMP: "dateTime",
        Kind.TIME: "time",
    }
    suggestions = 10
    """How many rules an association model gives as output fields."""

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self._prefix = "rulebase:"
        while any(name.startswith(self._prefix) for name in (*self.fields.columns, model.target, *model.classes)):
            self._prefix += ":"
        self._predicate, self._expression = cache(self._condition_predicate), cache(self._condition_expression)

    @property
    def template(self) -> str:
        return "pmml_associations" if self.recommends else "pmml"

    @property
    def reads_spellings(self) -> bool:
        return not self.recommends

    def check(self) -> None:
        super().check()
        if not self.recommends:
            if self.fields.basket:
                raise self.refusal("a RuleSetModel cannot test the items of a basket")
            if commas := [field.name for field in self.fields.inputs if field.decimal_comma]:
                notice(f"PMML cannot tell a number from text, so it refuses 1.234 for {listed(commas)}. Give '1.2340'.")
            return
        if not (basket := self.fields.basket) or len(self.fields.inputs) > 1:
            raise self.refusal("an AssociationModel holds the items of baskets, and these rules test a table's columns")
        if not self.model.record.rows or any(
            rule.correct is None or not rule.matched for rule in self.rules(self.model)
        ):
            raise self.refusal("an AssociationModel must state each rule's support and confidence, which some lack")
        if others := [written for written in self.fields.columns[basket.name].spellings if written in basket.spellings]:
            raise self.refusal(
                f"an AssociationModel has one spelling for an item, and the data also wrote '{others[0]}'"
            )
        notice("PMML matches items exactly, so trim them and spell them as the rules do.")

    @property
    def answer_names(self) -> list[str]:
        return answer_names([*self.fields.columns, self.model.target])

    def name(self, *parts: object) -> str:
        """A field of the export's own, which no column's name can clash with."""
        return xml_text(self._prefix + ":".join(map(str, parts)))

    def is_direct(self, field: Field) -> bool:
        """Whether rules can test the input itself, as they can a number whose every spelling PMML reads."""
        return field.kind is Kind.NUMBER and not (field.spellings or field.decimal_comma)

    def ambiguous(self, field: Field) -> list[str]:
        """How numbers print that stand for a category spelled otherwise. PMML would take them for unseen text."""
        known = {*field.codes.values(), *field.spellings, *field.missing}
        return list(dict.fromkeys(text for n in field.codes for text in (spell(n), repr(n)) if text not in known))

    def cell(self, column: str) -> str:
        field = self.fields[column]
        return xml_text(column) if self.is_direct(field) else self.name("read", column)

    def markers(self, field: Field) -> list[str]:
        words = (form for word in self.not_available for form in (word, word.upper(), word.title()))
        return list(dict.fromkeys([*field.missing, *words, "NaN"])) if field.kind.ordered else list(field.missing)

    def ref(self, *parts: object) -> str:
        return f'<FieldRef field="{self.name(*parts)}"/>'

    @staticmethod
    def apply(function: str, *arguments: str) -> str:
        return f'<Apply function="{function}">{"".join(arguments)}</Apply>'

    def constant(self, value: Value, kind: Kind | None = None) -> str:
        kind = kind or (Kind.TEXT if isinstance(value, str) else Kind.NUMBER)
        return f'<Constant dataType="{self.types[kind]}">{self._value(value, kind)}</Constant>'

    def predicate(self, conditions: Sequence[Condition]) -> str:
        return _compound("and", [self._predicate(condition) for condition in conditions])

    def expression(self, conditions: Sequence[Condition]) -> str:
        """True or false, and never missing."""
        tests = [self._expression(condition) for condition in conditions] or [
            '<Constant dataType="boolean">true</Constant>'
        ]
        return tests[0] if len(tests) == 1 else self.apply("and", *tests)

    def item_ids(self) -> dict[Value, int]:
        return {item: number for items in self.fields.named.values() for number, item in enumerate(items, 1)}

    def itemset_ids(self) -> dict[tuple[Condition, ...], int]:
        """For each side of each association rule."""
        sides = (side for rule in self.rules(self.model) for side in (rule.conditions, rule.consequent))
        return {side: number for number, side in enumerate(dict.fromkeys(sides), 1)}

    def _condition_predicate(self, condition: Condition) -> str:
        """A set is written as single tests, since engines differ on the quoting in an array."""
        op = {Op.IN: Op.EQ, Op.NOT_IN: Op.NE}.get(condition.op, condition.op)
        start = f'<SimplePredicate field="{self.cell(condition.column)}" operator="{_OPERATORS[op]}"'
        kind = self.fields[condition.column].kind
        tests = [f'{start} value="{self._value(value, kind)}"/>' for value in condition.values] or [f"{start}/>"]
        return _compound("or" if condition.op is Op.IN else "and", tests)

    def _condition_expression(self, condition: Condition) -> str:
        cell, kind = f'<FieldRef field="{self.cell(condition.column)}"/>', self.fields[condition.column].kind
        test = self.apply(_OPERATORS[condition.op], cell, *(self.constant(value, kind) for value in condition.values))
        if not condition.values:
            return test
        return self.apply("if", self.apply("isMissing", cell), '<Constant dataType="boolean">false</Constant>', test)

    @staticmethod
    def _value(value: Value, kind: Kind) -> str:
        if not isinstance(value, str):
            return repr(float(value))
        return value.replace(" ", "T") if kind is Kind.TIMESTAMP else xml_text(value)


def _compound(operator: str, predicates: Sequence[str]) -> str:
    if len(predicates) < 2:
        return predicates[0] if predicates else "<True/>"
    return f'<CompoundPredicate booleanOperator="{operator}">{"".join(predicates)}</CompoundPredicate>'
