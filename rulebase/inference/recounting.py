"""Evidence and probabilities for rules that a person wrote. The models that come back hold a `RuleArray`."""

from dataclasses import replace

import numpy as np

from rulebase.database import identifier
from rulebase.inference.alignment import aligned
from rulebase.inference.calibration import calibrated, decided_rows, with_shares
from rulebase.inference.evidence import Counts, count_matches
from rulebase.model.columns import Column, Kind
from rulebase.model.model import Model, Strategy
from rulebase.model.rule_array import NONE, RuleArray
from rulebase.model.rules import DEFAULT_ID, Rule
from rulebase.table import Table

_NO_CLASS = Column(" class", Kind.TEXT, ("none",))


def readable(table: Table, model: Model) -> Table:
    """As every rule reads it, the disabled too. A column that the table lacks is an error."""
    rules = RuleArray.of(model.rules)
    every = RuleArray.build(rules.pool, (), np.hstack([rules.body, rules.head]))
    return aligned(table, replace(model, rules=every).inputs)


def rows_matched(model: Model, table: Table) -> Counts:
    """For each enabled rule, on a readable table that need not hold any class."""
    classless = replace(model, target=_NO_CLASS.name, classes=(*model.classes, *_NO_CLASS.values))
    return count_matches(classless, table.with_column(_NO_CLASS, "NULL::VARCHAR"))[0]


def recounted(model: Model, table: Table, has_classes: bool) -> Model:
    """Each rule is counted on all the rows that it matches, wherever it stands and even if it is disabled."""
    rules = RuleArray.of(model.rules)
    every = replace(rules, enabled=np.ones(len(rules), np.bool_))
    correct = concluded = np.full(len(rules), NONE)
    class_counts: dict[str, int] = {}
    if has_classes:
        matched, correct = count_matches(replace(model, rules=every), table)
        rows = table.tally(identifier(model.target))
        order = (*model.record.class_counts, *model.classes)
        class_counts = {label: rows[label,] for label in order if label in model.classes}
    elif model.strategy is Strategy.ASSOCIATION:
        sides = (rules.body, np.hstack([rules.body, rules.head]), rules.head)
        matched, correct, concluded = (rows_matched(replace(model, rules=replace(every, body=s)), table) for s in sides)
    else:
        matched = rows_matched(replace(model, rules=every), table)
    return replace(
        model,
        rules=replace(rules, matched=matched, correct=correct, concluded=concluded),
        default=model.default and model.default._replace(matched=None, correct=None),
        record=model.record._replace(rows=table.size, class_counts=class_counts),
    )


def with_probabilities(model: Model, table: Table, refit: bool) -> Model:
    """Estimate the probabilities that are absent, or with `refit` all of them. Every row has a class."""
    default = model.default

    def settled(own: Rule, estimate: Rule) -> Rule:
        if own.probability is not None and not refit:
            return own
        others = tuple(pair for pair in estimate.others if pair[0] in model.classes)
        return own._replace(probability=estimate.probability, others=others)

    if model.weighted:
        if not refit and model.scoring.scale is not None and (default is None or default.probability is not None):
            return model
        fitted = calibrated(model, table)
        scoring = fitted.scoring if refit or model.scoring.scale is None else model.scoring
        return replace(model, scoring=scoring, default=default and fitted.default and settled(default, fitted.default))
    class_count = len({*model.classes, *table.column(model.target).values})
    decided, rules = decided_rows(model, table), RuleArray.of(model.rules)
    absent = np.isnan(rules.probability) | refit
    estimates = with_shares(rules.take(absent), decided, class_count)
    probability, others = rules.probability.copy(), dict(rules.others)
    probability[absent] = estimates.probability
    for rule_id in estimates.id.tolist():
        others[rule_id] = tuple(pair for pair in estimates.others.get(rule_id, ()) if pair[0] in model.classes)
    rules = replace(rules, probability=probability, others={key: shares for key, shares in others.items() if shares})
    if default:
        left_over = decided.get(DEFAULT_ID, {})
        default = settled(default, default.with_shares(left_over or model.record.class_counts, class_count))
        default = default._replace(matched=sum(left_over.values()), correct=left_over.get(default.label or "", 0))
    return replace(model, rules=rules, default=default)
