"""Evidence and probabilities for rules that a person wrote."""

from collections import Counter, defaultdict
from dataclasses import replace

from rulebase.inference.alignment import aligned
from rulebase.inference.calibration import calibrated
from rulebase.inference.row_masks import blocks
from rulebase.model.conditions import Condition, Op
from rulebase.model.model import Model, Strategy
from rulebase.model.rules import DEFAULT_ID, Rule
from rulebase.table import Table

Decided = defaultdict[int, Counter[str]]
"""Rule id -> class -> the rows that the rule decides."""


def readable(table: Table, model: Model) -> Table:
    """As every rule reads it, the disabled too. A column that the table lacks is an error."""
    conditions = tuple({each: None for rule in model.rules for each in rule.conditions + rule.consequent})
    return aligned(table, replace(model, rules=(Rule(1, conditions),)).inputs)


def recounted(model: Model, table: Table, has_classes: bool) -> tuple[Model, Decided]:
    """Each rule is counted on all the rows that it matches, wherever it stands and even if it is disabled."""
    rules, is_association = list(model.rules), model.strategy is Strategy.ASSOCIATION
    labels = dict.fromkeys((*model.classes, *table.column(model.target).values) if has_classes else ())
    matched, correct, concluded = ([0] * len(rules) for _ in range(3))
    class_rows: Counter[str] = Counter()
    decided: Decided = defaultdict(Counter)
    for block in blocks(table, model):
        of_class = {label: block.holding(Condition(model.target, Op.EQ, label)) for label in labels}
        class_rows.update({label: rows.bit_count() for label, rows in of_class.items()})
        for place, rule in enumerate(rules):
            left = block.matching(rule.conditions)
            right = block.matching(rule.consequent) if is_association else of_class.get(rule.label or "", 0)
            matched[place] += left.bit_count()
            correct[place] += (left & right).bit_count()
            concluded[place] += right.bit_count() if is_association else 0
        for rule, mask in block.deciding(rules, model.default) if has_classes and not model.weighted else ():
            decided[rule.id].update({label: (mask & rows).bit_count() for label, rows in of_class.items()})
    judged = has_classes or is_association
    rules = [
        rule._replace(matched=rows, correct=right if judged else None, concluded=holding if is_association else None)
        for rule, rows, right, holding in zip(rules, matched, correct, concluded, strict=True)
    ]
    order = (*model.record.class_counts, *model.classes) if has_classes else ()
    class_counts = {label: class_rows[label] for label in order if label in model.classes}
    record = model.record._replace(rows=table.size, class_counts=class_counts)
    default = model.default and model.default._replace(matched=None, correct=None)
    return replace(model, rules=tuple(rules), default=default, record=record), decided


def with_probabilities(model: Model, table: Table, decided: Decided, refit: bool) -> Model:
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

    def estimated(rule: Rule) -> Rule:
        if rule.id in decided:
            return rule.with_shares(decided[rule.id], class_count)
        if rule.id == DEFAULT_ID:
            return rule.with_shares(model.record.class_counts, class_count)
        # A rule that decides no row falls back on the rows that it matches.
        rows = {rule.label or "": rule.correct or 0, "": (rule.matched or 0) - (rule.correct or 0)}
        return rule.with_shares(rows, class_count)._replace(others=())

    rules = tuple(settled(rule, estimated(rule)) for rule in model.rules)
    if default:
        left_over = decided.get(DEFAULT_ID, Counter())
        default = settled(default, estimated(default))
        default = default._replace(matched=left_over.total(), correct=left_over[default.label or ""])
    return replace(model, rules=rules, default=default)
