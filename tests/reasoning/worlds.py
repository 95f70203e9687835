"""Random models over domains so small that every case can be listed, to hold the reasoning against."""

from dataclasses import replace
from itertools import combinations, product

from rulebase.inference.decide import decide
from rulebase.model.columns import BASKET, Column, Kind
from rulebase.model.conditions import Condition, Op
from rulebase.model.model import Model, Scoring, Strategy
from rulebase.model.rules import Rule
from tests.random_models import STRATEGIES

ITEMS = ("milk", "tea")
COLUMNS = (
    Column("colour", Kind.TEXT, ("red", "green", "blue")),
    Column("flag", Kind.TEXT, ("yes", "no")),
    Column("size", Kind.NUMBER),
    Column("day", Kind.DATE),
    Column(BASKET, Kind.BASKET, ITEMS),
)
THRESHOLDS = {"size": (1.0, 2.5), "day": ("2024-02-28", "2024-02-29")}
KNOWN = {
    "colour": ["red", "green", "blue"],
    "flag": ["yes", "no"],
    "size": [0.0, 1.0, 2.0, 2.5, 3.0],
    "day": ["2024-02-27", "2024-02-28", "2024-02-29", "2024-03-01"],  # none lies between the two thresholds
    BASKET: [frozenset(items) for size in range(3) for items in combinations(ITEMS, size)],
}
"""A value on every side of every condition."""
STRANGE = {"colour": ["unseen", None], "flag": ["unseen", None], "size": [None], "day": [None], BASKET: []}


def small_model(rng, strategy=None, chained=None):
    columns = rng.sample(COLUMNS, 3)
    upstream = ()
    for name in ("first", "second")[: rng.choice([0, 0, 1, 2]) if chained is None else chained]:
        upstream += (_model(rng, name, columns, upstream, None),)
    return _model(rng, "main", columns, upstream, strategy)


def _model(rng, name, columns, upstream, strategy):
    strategy, classes = strategy or rng.choice(STRATEGIES), ("a", "b", "c")[: rng.randint(2, 3)]
    columns = (*columns, *(each.conclusion for each in upstream))
    rules = []
    for rule_id in range(1, rng.randint(2, 9)):
        conditions = tuple(_condition(rng, rng.choice(columns)) for _ in range(rng.choice([1, 1, 2, 2, 3])))
        if rules and rng.random() < 0.1:
            conditions = rng.choice(rules).conditions[::-1]
        rule = Rule(rule_id, conditions, rng.choice(classes), enabled=rng.random() > 0.05, probability=0.75)
        if strategy is not Strategy.FIRST_MATCH:
            weight = rng.choice([1.0, 1.0, 2.0, 5.0, -1.0, 0.0, 0.1, 0.2, -0.30000000000000004, None])
            rule = rule._replace(weight=weight, tie_weight=rng.choice([0.0, 0.0, 1.0]))
        rules.append(rule)
    model = Model(name, classes, columns, tuple(rules), strategy=strategy, upstream=upstream, name=name, version=1)
    base = (("b", 1.0),) if rng.random() < 0.5 else ()
    scoring = Scoring(base, rng.randint(1, 3), rng.random() < 0.5, 0.7) if model.weighted else Scoring()
    default = Rule(0, (), rng.choice(classes), probability=0.6) if rng.random() < 0.8 else None
    return replace(model, default=default, scoring=scoring)


def _condition(rng, column):
    if column.kind is Kind.BASKET:
        return Condition(column.name, Op.HAS, rng.choice(ITEMS))
    ordered = [Op.LT, Op.LE, Op.GT, Op.GE] * 2 if column.kind.ordered else [Op.EQ] * 3
    op = rng.choice([Op.EQ, Op.NE, Op.IN, Op.NOT_IN, Op.MISSING, Op.KNOWN, *ordered])
    values = THRESHOLDS.get(column.name) or column.values
    if op in (Op.MISSING, Op.KNOWN):
        return Condition(column.name, op)
    return Condition(column.name, op, tuple(rng.sample(values, 2)) if op in (Op.IN, Op.NOT_IN) else rng.choice(values))


def every_case(model, strange=True):
    names = [column.name for column in model.columns if column.name in KNOWN]
    cells = (KNOWN[name] + (STRANGE[name] if strange else []) for name in names)
    return [dict(zip(names, values, strict=True)) for values in product(*cells)]


def answered(model, cases):
    return [(case, decide(model, case).prediction) for case in cases]


def facts(case):
    """A case as what can be asked or changed: each column, and each item of a basket."""
    items = {item: item in case[BASKET] for item in ITEMS} if BASKET in case else {}
    return {name: cell for name, cell in case.items() if name != BASKET} | items
