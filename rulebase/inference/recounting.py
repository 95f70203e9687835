"""Evidence and probabilities for rules that a person wrote."""

from dataclasses import replace
from typing import Any

import numpy as np

from rulebase.database import identifier
from rulebase.inference.alignment import aligned
from rulebase.inference.calibration import calibrated
from rulebase.inference.evidence import count_matches
from rulebase.model.model import Model, Strategy
from rulebase.model.rule_array import RuleArray
from rulebase.model.rules import Rule
from rulebase.table import Table


def readable(table: Table, model: Model) -> Table:
    """As every rule reads it, the disabled too. A column that the table lacks is an error."""
    rules = [Rule(rule.id, rule.conditions + rule.consequent) for rule in model.rules]
    return aligned(table, replace(model, rules=rules).inputs)


def recounted(model: Model, table: Table, has_classes: bool) -> Model:
    """Each rule is counted on all the rows that it matches, wherever it stands and even if it is disabled."""
    rules, class_counts = list(model.rules), {}
    counts: dict[str, Any]
    if model.strategy is Strategy.ASSOCIATION:
        sides = [(rule.conditions, rule.conditions + rule.consequent, rule.consequent) for rule in rules]
        matched, _ = _count(model, [Rule(1, side) for three in sides for side in three], table, False)
        counts = {"matched": matched[::3], "correct": matched[1::3], "concluded": matched[2::3]}
    else:
        matched, correct = _count(model, rules, table, has_classes)
        counts = {"matched": matched, "correct": correct if has_classes else [None] * len(rules)}
    if has_classes:
        found = dict(table.db.rows(f"SELECT {identifier(model.target)}, count(*) FROM {table.relation} GROUP BY 1"))
        class_counts = {label: found.get(label, 0) for label in (*model.record.class_counts, *model.classes)}
        class_counts = {label: rows for label, rows in class_counts.items() if label in model.classes}
    rules = [
        rule._replace(**dict(zip(counts, row, strict=True))) for rule, *row in zip(rules, *counts.values(), strict=True)
    ]
    default = model.default and model.default._replace(matched=None, correct=None)
    record = model.record._replace(rows=table.size, class_counts=class_counts)
    return replace(model, rules=tuple(rules), default=default, record=record)


def _count(model: Model, rules: list[Rule], table: Table, has_classes: bool) -> tuple[list[int], list[int]]:
    if not rules:
        return [], []
    array = replace(RuleArray.of(rules), enabled=np.ones(len(rules), np.bool_))
    matched, correct = count_matches(replace(model, rules=array, classes=model.classes if has_classes else ()), table)
    return matched.tolist(), correct.tolist()


def with_probabilities(model: Model, table: Table, refit: bool) -> Model:
    """Estimate the probabilities that are absent, or with `refit` all of them. Every row has a class."""
    unlisted = () if model.weighted else (v for v in table.column(model.target).values if v not in model.classes)
    fitted = calibrated(replace(model, classes=(*model.classes, *unlisted)), table)

    def merged(own: Rule, estimate: Rule) -> Rule:
        if own.probability is not None and not refit:
            return estimate._replace(probability=own.probability, others=own.others)
        return estimate._replace(others=tuple(pair for pair in estimate.others if pair[0] in model.classes))

    default = model.default and fitted.default and merged(model.default, fitted.default)
    if not model.weighted:
        return replace(model, rules=tuple(map(merged, model.rules, fitted.rules)), default=default)
    scoring = fitted.scoring if refit or model.scoring.scale is None else model.scoring
    return replace(model, scoring=scoring, default=default)
