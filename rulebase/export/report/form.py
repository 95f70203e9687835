"""The form's fields, and the model as `templates/report/decide.js` reads it."""

import math
from typing import Any, NamedTuple

import numpy as np

from rulebase.export.report.wording import phrase
from rulebase.ingest.notation import split_notation
from rulebase.model.columns import Column, Kind, spell
from rulebase.model.conditions import Condition
from rulebase.model.html import visible
from rulebase.model.model import Model
from rulebase.model.rule_array import RuleArray
from rulebase.model.rules import Rule

MOST_RULES = 50_000
"""The rules of one model that a page carries for its form: about 2 MB."""

_FEW_CATEGORIES = 20


class Field(NamedTuple):
    column: Column
    choices: list[str]
    """Categories or basket items."""
    thresholds: list[str]
    """The lowest and the highest that a rule names, as a hint of the scale."""


class Form(NamedTuple):
    fields: list[Field]
    data: dict[str, Any]


def form_of(model: Model) -> Form | None:
    """None where a vote would need more rules than a page carries. The start of a list can answer by itself."""
    deciding = [_deciding(link) for link in model.chain]
    if any(link.weighted and len(rules) > MOST_RULES for link, rules in zip(model.chain, deciding, strict=True)):
        return None
    conditions = [condition for link in model.chain for condition in link.conditions]
    fields = [_field(column, [each for each in conditions if each.column == column.name]) for column in model.inputs]
    return Form(
        fields, {"fields": list(map(_field_json, fields)), "chain": list(map(_link_json, model.chain, deciding))}
    )


def _deciding(model: Model) -> RuleArray:
    rules = RuleArray.of(model.rules)
    return rules.take(rules.enabled & ~np.isnan(rules.weight) if model.weighted else rules.enabled)


def _field(column: Column, conditions: list[Condition]) -> Field:
    named = sorted({value for condition in conditions for value in condition.values})
    if column.kind.ordered:
        return Field(column, [], list(dict.fromkeys(map(spell, named[:1] + named[-1:]))))
    # A long list of values is the data itself, and the rules treat alike all those that they do not name.
    few = len(column.values) <= _FEW_CATEGORIES and column.kind is Kind.TEXT and not column.identifier
    offered = [*(column.values if few else ()), *map(spell, named)]
    return Field(column, [value for value in dict.fromkeys(offered) if column.read_text(value) == value], [])


def _field_json(field: Field) -> dict[str, Any]:
    column = field.column
    return {
        "column": column.name,
        "kind": column.kind,
        "choices": field.choices,
        "missing": column.missing,
        "missingNumbers": sorted(filter(math.isfinite, column.missing_numbers)),
        "decimalComma": split_notation(column.kind, column.notation)[0] == ",",
    }


def _link_json(model: Model, rules: RuleArray) -> dict[str, Any]:
    pool: dict[Condition, int] = {}

    def packed(rule: Rule) -> list[Any]:
        body = [pool.setdefault(condition, len(pool)) for condition in rule.conditions]
        parameters = [rule.weight, rule.tie_weight] if model.weighted and rule.id else [rule.probability]
        return [rule.id, model.classes.index(rule.label or ""), body, *parameters]

    base = dict(model.scoring.base)
    return {
        "target": model.target,
        "targetText": visible(model.target),
        "classes": model.classes,
        "classTexts": list(map(visible, model.classes)),
        "strategy": model.strategy,
        "scoring": model.scoring._asdict() | {"base": [base.get(label, 0) for label in model.classes]},
        "rules": list(map(packed, rules[:MOST_RULES])),
        "complete": len(rules) <= MOST_RULES,
        "otherwise": model.default and packed(model.default),
        "conditions": [[*condition, visible(str(phrase(condition)))] for condition in pool],
    }
