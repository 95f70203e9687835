"""Evidence and probabilities for rules that a person wrote."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from rulebase.database import identifier
from rulebase.inference.alignment import aligned
from rulebase.inference.calibration import calibrated, decided_rows, with_shares
from rulebase.inference.evidence import Counts, count_matches
from rulebase.model.columns import Column, Kind
from rulebase.model.conditions import Condition
from rulebase.model.model import FEW_RULES, Model, Strategy
from rulebase.model.rules import DEFAULT_ID, Rule
from rulebase.table import Table

_NO_CLASS = Column(" class", Kind.TEXT, ("none",))


def readable(table: Table, model: Model) -> Table:
    """As every rule reads it, the disabled too. A column that the table lacks is an error."""
    conditions = tuple({each: None for rule in model.rules for each in rule.conditions + rule.consequent})
    return aligned(table, replace(model, rules=(Rule(1, conditions),)).inputs)


def _sharing(model: Model) -> Model:
    """With the commonest conditions first in each rule. The index then tests them once for many rules."""
    if len(model.rules) <= FEW_RULES:
        return model
    uses = Counter(each for rule in model.rules for each in rule.conditions)
    rank = {condition: place for place, (condition, _) in enumerate(uses.most_common())}
    rules = (rule._replace(conditions=tuple(sorted(rule.conditions, key=rank.__getitem__))) for rule in model.rules)
    return replace(model, rules=tuple(rules))


def rows_matched(model: Model, table: Table) -> Counts:
    """For each enabled rule, on a readable table that need not hold any class."""
    classless = replace(model, target=_NO_CLASS.name, classes=(*model.classes, *_NO_CLASS.values))
    return count_matches(_sharing(classless), table.with_column(_NO_CLASS, "NULL::VARCHAR"))[0]


def recounted(model: Model, table: Table, has_classes: bool) -> Model:
    """Each rule is counted on all the rows that it matches, wherever it stands and even if it is disabled."""
    rules = list(model.rules)

    def holding(sides: Iterable[tuple[Condition, ...]]) -> list[int]:
        tests = tuple(Rule(number, side) for number, side in enumerate(sides, 1))
        return list(rows_matched(replace(model, rules=tests), table).tolist())

    class_counts: dict[str, int] = {}
    if has_classes:
        every = replace(model, rules=tuple(rule._replace(enabled=True) for rule in rules))
        matched, correct = (counts.tolist() for counts in count_matches(_sharing(every), table))
        counts = {"matched": matched, "correct": correct}
        rows = table.tally(identifier(model.target))
        order = (*model.record.class_counts, *model.classes)
        class_counts = {label: rows[label,] for label in order if label in model.classes}
    else:
        counts = {"matched": holding(rule.conditions for rule in rules)}
        if model.strategy is Strategy.ASSOCIATION:
            counts["correct"] = holding(rule.conditions + rule.consequent for rule in rules)
            counts["concluded"] = holding(rule.consequent for rule in rules)
    uncounted = dict.fromkeys(("correct", "concluded"))
    rules = [
        rule._replace(**uncounted | dict(zip(counts, own, strict=True)))
        for rule, *own in zip(rules, *counts.values(), strict=True)
    ]
    record = model.record._replace(rows=table.size, class_counts=class_counts)
    default = model.default and model.default._replace(matched=None, correct=None)
    return replace(model, rules=tuple(rules), default=default, record=record)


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
    decided = decided_rows(_sharing(model), table)
    rules = tuple(map(settled, model.rules, with_shares(model.rules, decided, class_count)))
    if default:
        left_over = decided.get(DEFAULT_ID, {})
        default = settled(default, default.with_shares(left_over or model.record.class_counts, class_count))
        default = default._replace(matched=sum(left_over.values()), correct=left_over.get(default.label or "", 0))
    return replace(model, rules=rules, default=default)
