"""Apriori and ARMICA as their definitions read, on Python sets, and ways to run the real ones beside them."""

import math
import random
from fractions import Fraction
from itertools import combinations

from rulebase.learners.associations.registry import miner_options, run_miner
from rulebase.learners.associations.rows import Rows
from rulebase.model.columns import BASKET, Column, Kind
from tests.tables import table_of


def basket_table(db, baskets, declared=()):
    items = tuple(sorted({*declared, *(item for basket in baskets for item in basket)}))
    return table_of(db, {BASKET: baskets}, [Column(BASKET, Kind.BASKET, items)])


def random_baskets(seed, items, rows, density):
    chance = random.Random(seed)
    shares = {f"i{number:03}": chance.uniform(0.2, 1.8) * density for number in range(items)}
    return [{item for item, share in shares.items() if chance.random() < share} for _ in range(rows)]


def mined(table, algorithm, **given):
    """The model, its rules as (left, right, correct, matched, concluded), and its itemsets with their supports."""
    options = miner_options(algorithm, given)
    rows = Rows.of(table, options)
    model = run_miner(algorithm, rows, options).model(rows, algorithm, options)
    sets = model.rules.itemsets.take(model.rules.itemsets.found)

    def values(conditions):
        return tuple(condition.value for condition in conditions)

    rules = [(values(r.conditions), values(r.consequent), r.correct, r.matched, r.concluded) for r in model.rules]
    listed = [values(model.rules.pool[index] for index in row if index >= 0) for row in sets.body.tolist()]
    return model, rules, dict(zip(listed, sets.support.tolist(), strict=True))


class Supports(dict):
    def __init__(self, baskets):
        self.rows = {}
        for number, basket in enumerate(baskets):
            for item in basket:
                self.rows.setdefault(item, set()).add(number)

    def __missing__(self, items):
        self[items] = len(set.intersection(*(self.rows.get(item, set()) for item in items)))
        return self[items]


def parts(items):
    return [part for length in range(1, len(items)) for part in combinations(items, length)]


def frequent(baskets, least):
    support = Supports(baskets)
    held = {part for basket in baskets for part in (*parts(sorted(basket)), tuple(sorted(basket))) if part}
    return {items: support[items] for items in held if support[items] >= least}


def rules_of(sets, baskets, confidence=0):
    support = Supports(baskets)
    splits = [(left, tuple(i for i in items if i not in left), items) for items in sets for left in parts(items)]
    rules = [(left, right, support[items], support[left], support[right]) for left, right, items in splits]
    rules = [rule for rule in rules if Fraction(rule[2], rule[3]) >= confidence]
    return sorted(rules, key=lambda rule: (-Fraction(rule[2], rule[3]), -rule[2], len(rule[0]), rule[0], rule[1]))


def compete(ranked, cost, imperialists=None):
    if not ranked:
        return []
    empires = imperialists or max(1, math.floor(Fraction(len(ranked), 10) + Fraction(1, 2)))
    colonies = left = len(ranked) - empires
    total, dealt = sum(map(cost, ranked[:empires])), []
    for entry in ranked[:empires]:
        dealt.append(min(left, math.floor(Fraction(colonies * cost(entry), total) + Fraction(1, 2))) if total else 0)
        left -= dealt[-1]
    dealt[-1] += left
    return ranked[: 1 + dealt[0] + sum(1 + min(quota, 1) for quota in dealt[1:])]


def armica(baskets, declared=(), scope="all"):
    """The median support, the sets and the rules."""
    support = Supports(baskets)

    def survive(sets):
        return compete(sorted(sets, key=lambda items: (-support[items], items)), support.__getitem__)

    parents = survive({(item,) for item in (*support.rows, *declared)})
    median = Fraction(support[parents[(len(parents) - 1) // 2]] + support[parents[len(parents) // 2]], 2)
    least = max(1, math.ceil(median))
    levels = [[items for items in parents if support[items] >= least]]
    while True:
        unions = {tuple(sorted({*a, *b})) for a, b in combinations(parents, 2)}
        parents = survive({items for items in unions if len(items) == len(levels) + 1})
        if not (parents := [items for items in parents if support[items] >= least]):
            break
        levels.append(parents)
    sets = {items: support[items] for level in levels for items in level}
    rules = rules_of(sets if scope == "all" else levels[-1], baskets)
    return median, sets, compete(rules, lambda rule: Fraction(rule[2], rule[3]))
