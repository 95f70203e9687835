"""Seeded random models and cases, with awkward names, values and thresholds."""

import math

from rulebase.model.columns import Column, Kind
from rulebase.model.conditions import Condition, Op
from rulebase.model.model import Model, Scoring, Strategy
from rulebase.model.rules import Rule

AWKWARD = [
    *("plain", "two words", "O'Né", 'say "5"', "a\\b", "line\nbreak", "-- dash", "/* c */", "; semi", "% per", "#1"),
    *("<b>&amp;", "{{ 7*7 }}", "a,b", "x=y", "(", "select", "AND", "nil", "null", "class", "東京", "1st", "?x", "$y"),
]
THRESHOLDS = {
    Kind.NUMBER: [-2.0, 0.0, 3e-08, 0.1, 0.30000000000000004, 75.0, 1e22],
    Kind.DATE: ["1969-12-31", "2021-06-30", "2024-02-29"],
    Kind.TIMESTAMP: ["2021-06-30 00:00:00", "2021-06-30 13:05:00", "2021-06-30 13:05:00.250000"],
    Kind.TIME: ["00:00:01", "08:30:00", "23:59:59"],
}
STRATEGIES = (Strategy.FIRST_MATCH, Strategy.WEIGHTED_SUM, Strategy.BEST_K_MEAN)


def random_model(rng, strategy=None, rule_count=None, chained=False):
    target, concept, *names = rng.sample(AWKWARD, 2 + rng.randint(2, 5))
    kinds = [Kind.TEXT, Kind.TEXT, Kind.NUMBER, Kind.NUMBER, Kind.DATE, Kind.TIMESTAMP, Kind.TIME]
    columns = [
        Column(name, kind, tuple(sorted(rng.sample(AWKWARD, 3))) if kind is Kind.TEXT else ())
        for name, kind in zip(names, rng.choices(kinds, k=len(names)), strict=True)
    ]
    upstream = (_model(rng, concept, columns, None, None, (), "concept"),) if chained else ()
    return _model(rng, target, columns + [m.conclusion for m in upstream], strategy, rule_count, upstream, "main")


def _model(rng, target, columns, strategy, rule_count, upstream, name):
    strategy, classes = strategy or rng.choice(STRATEGIES), tuple(rng.sample(AWKWARD, rng.randint(2, 4)))
    rules = []
    for rule_id in rng.sample(range(1, 9999), rng.randint(0, 12) if rule_count is None else rule_count):
        conditions = tuple(_condition(rng, rng.choice(columns)) for _ in range(rng.randint(1, 3)))
        rule = Rule(rule_id, conditions, rng.choice(classes), enabled=rng.random() > 0.1, matched=9, correct=7)
        if strategy is Strategy.FIRST_MATCH:
            rules.append(rule._replace(probability=rng.choice([0.5, 0.9876, None])))
        else:
            weight = rng.choice([1.0, 1.0, 2.0, -1.0, 0.1, 0.2, 0.30000000000000004, None])
            rules.append(rule._replace(weight=weight, tie_weight=rng.choice([0.0, 0.0, 1.0, 2.0])))
    scoring = Scoring()
    if strategy is not Strategy.FIRST_MATCH:
        base = ((classes[-1], 1.0),) if strategy is Strategy.WEIGHTED_SUM and rng.random() < 0.5 else ()
        scoring = Scoring(
            base, rng.randint(1, 3), rng.random() < 0.4, rng.choice([0.7, 900.0, None]), rng.random() < 0.5
        )
    default = Rule(0, (), rng.choice(classes), probability=0.6) if rng.random() < 0.8 else None
    return Model(
        target, classes, tuple(columns), tuple(rules), default, strategy, scoring, upstream, name=name, version=1
    )


def _condition(rng, column):
    ordered = [Op.LT, Op.LE, Op.GT, Op.GE] * 2 if column.kind.ordered else []
    op = rng.choice([Op.EQ, Op.NE, Op.IN, Op.NOT_IN, Op.MISSING, Op.KNOWN, *ordered])
    values = THRESHOLDS.get(column.kind) or column.values
    if op in (Op.MISSING, Op.KNOWN):
        return Condition(column.name, op)
    return Condition(column.name, op, tuple(rng.sample(values, 2)) if op in (Op.IN, Op.NOT_IN) else rng.choice(values))


def raw_columns(model):
    """Every column of the chain that no model concludes."""
    return [column for column in model.columns if all(column.name != each.target for each in model.upstream)]


def random_cases(rng, model, count):
    """On and beside the thresholds, with missing and unseen values."""

    def choices(column):
        if column.kind is Kind.NUMBER:
            return [near for at in THRESHOLDS[Kind.NUMBER] for near in _neighbours(at)]
        if column.kind is Kind.TEXT:
            return [*column.values, "unseen"]
        kind = column.kind
        return [kind.from_axis(kind.to_axis(at) - step) for at in THRESHOLDS[kind] for step in (0, 1)]

    return [{c.name: rng.choice([*choices(c), None]) for c in raw_columns(model)} for _ in range(count)]


def _neighbours(value):
    return (
        (math.nextafter(value, -math.inf), value, math.nextafter(value, math.inf)) if value else (-1e-300, 0.0, 1e-300)
    )
