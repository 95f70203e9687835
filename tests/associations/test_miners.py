"""The miners against the worked examples and against their definitions."""

from fractions import Fraction

import numpy as np
import pytest

from rulebase.counting import loops
from rulebase.counting.ordering import order_by
from rulebase.learners.associations.armica import quotas
from tests.associations.definitions import armica, basket_table, frequent, mined, parts, random_baskets, rules_of
from tests.tables import FIXTURES, example

SHAPES = {"dense": (8, 40, 0.5), "sparse": (190, 400, 0.018)}


@pytest.fixture(params=["interpreted", "compiled"])
def both_ways(request, monkeypatch):
    monkeypatch.setattr(loops, "FEW_STEPS", 10**9 if request.param == "interpreted" else -1)


def example_baskets(name):
    return [set(line.split()) for line in (FIXTURES / "examples" / name).read_text().splitlines()]


def written(rules):
    return [
        f"{' '.join(left)} -> {' '.join(right)} ({correct}/{matched})" for left, right, correct, matched, _ in rules
    ]


@pytest.mark.parametrize("engine", ["sql", "memory"])
def test_apriori_gives_the_books_example(db, engine):
    table, expected = basket_table(db, example_baskets("books.txt")), example("books.expected.json")
    _, rules, sets = mined(table, "apriori", min_count=2, min_confidence="70%", engine=engine)
    assert [(" ".join(items), rows) for items, rows in sets.items()] == list(expected["itemsets"].items())
    assert written(rules) == expected["rules"]


@pytest.mark.parametrize(
    ("name", "key", "imperialists"),
    [("armica_six.txt", "armica_six.txt, 3 imperialists", 3), ("books.txt", "books.txt, defaults", None)],
)
def test_armica_gives_the_worked_examples(db, name, key, imperialists):
    expected = example("armica.expected.json")[key]
    model, rules, sets = mined(basket_table(db, example_baskets(name)), "armica", imperialists=imperialists)
    assert model.record.details["median_support"] == expected["median"]
    assert model.record.details["survivors"] == len(expected["first_round"])
    assert {" ".join(items): n for items, n in sets.items()} == {k: n for v in expected["levels"] for k, n in v.items()}
    assert written(rules) == expected["rules"]
    assert not model.record.details["complete"]


def test_colonies_are_dealt_as_in_the_example():
    assert quotas(np.array([5, 5, 4, 4, 3, 2, 2, 1]), 8, 3).tolist() == [2, 2, 1]


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("seed", range(3))
def test_apriori_agrees_with_brute_force_on_both_engines(db, both_ways, shape, seed):
    baskets, least = random_baskets(seed, *SHAPES[shape]), 1 + seed
    baskets = [set(sorted(basket)[:4]) for basket in baskets] if least == 1 else baskets
    expected, confidence = frequent(baskets, least), ("1", "0.6", "0")[seed]
    expected_rules = rules_of(expected, baskets, Fraction(confidence))
    for engine in ("sql", "memory"):
        options = {"min_count": least, "min_confidence": confidence, "engine": engine}
        _, rules, sets = mined(basket_table(db, baskets), "apriori", **options)
        assert sets == expected
        assert rules == expected_rules != []


@pytest.mark.parametrize("shape", [(12, 60, 0.55), (45, 50, 0.4), (520, 300, 0.008)])
@pytest.mark.parametrize("seed", range(3))
def test_armica_agrees_with_its_definition(db, shape, seed):
    baskets, declared = random_baskets(seed, *shape), [f"never{n}" for n in range(seed * shape[0] // 3)]
    baskets += [set().union(*baskets[:2])] * (12 if shape[0] > 500 else 0)
    scope, engine = ("all", "all", "last")[seed], ("sql", "memory", "sql")[seed]
    median, expected_sets, expected_rules = armica(baskets, declared, scope)
    model, rules, sets = mined(basket_table(db, baskets, declared), "armica", scope=scope, engine=engine)
    assert (model.record.details["median_support"], sets, rules) == (median, expected_sets, expected_rules)


def test_armica_without_competitions_is_apriori_at_its_support(db):
    baskets = random_baskets(1, 10, 60, 0.6)
    model, rules, sets = mined(basket_table(db, baskets, "abcd"), "armica", no_compete=True)
    assert sets == frequent(baskets, model.record.details["min_count"])
    assert rules == rules_of(sets, baskets) != []


def is_redundant(rule, rules):
    confidences = {(left, right): Fraction(correct, matched) for left, right, correct, matched, _ in rules}
    return any(confidences.get((left, rule[1]), 0) >= confidences[rule[:2]] for left in parts(rule[0]))


@pytest.mark.parametrize("engine", ["sql", "memory"])
@pytest.mark.parametrize(
    ("options", "wanted"),
    [
        ({"consequent": "i003"}, lambda rule, _: rule[1] == ("i003",)),
        ({"consequent": ["i001", "i006"]}, lambda rule, _: set(rule[1]) <= {"i001", "i006"}),
        ({"max_length": 2}, lambda rule, _: len(rule[0]) <= 2),
        ({"max_consequent": 1}, lambda rule, _: len(rule[1]) == 1),
        ({"max_length": 1, "max_consequent": 2}, lambda rule, _: len(rule[0]) == 1 and len(rule[1]) <= 2),
        ({"min_lift": 1.25}, lambda rule, _: Fraction(rule[2] * 40, rule[3] * rule[4]) >= 1.25),
        ({"drop_redundant": True}, lambda rule, rules: not is_redundant(rule, rules)),
    ],
)
def test_each_restriction_keeps_exactly_the_rules_that_it_names(db, both_ways, engine, options, wanted):
    baskets = random_baskets(5, 7, 40, 0.55)
    every = rules_of(frequent(baskets, 4), baskets, Fraction(2, 5))
    table = basket_table(db, baskets)
    _, rules, _ = mined(table, "apriori", min_count=4, min_confidence=0.4, engine=engine, **options)
    assert rules == [rule for rule in every if wanted(rule, every)]
    assert 0 < len(rules) < len(every)


@pytest.mark.parametrize("count", [1, 7, 60])
@pytest.mark.parametrize(
    ("by", "value"), [("support", lambda r: r[2]), ("leverage", lambda r: r[2] * 50 - r[3] * r[4])]
)
def test_the_best_rules_need_no_support(db, count, by, value):
    baskets = random_baskets(count, 7, 50, 0.4)
    every = rules_of(frequent(baskets, 1), baskets, Fraction(3, 5))
    _, rules, _ = mined(basket_table(db, baskets), "apriori", max_rules=count, best_by=by, min_confidence=0.6)
    assert rules == sorted(sorted(every, key=value, reverse=True)[:count], key=every.index)


@pytest.mark.parametrize(("bound", "confidence", "passed"), [(100, "1", "candidates"), (600, "0", "rules")])
def test_a_bound_stops_between_levels_whatever_the_engine(db, bound, confidence, passed):
    baskets = random_baskets(2, 9, 60, 0.55)
    options = {"min_count": 2, "min_confidence": confidence, "max_candidates": bound}
    for engine in ("sql", "memory"):
        model, rules, sets = mined(basket_table(db, baskets), "apriori", engine=engine, **options)
        longest = max(map(len, sets))
        assert sets == {items: rows for items, rows in frequent(baskets, 2).items() if len(items) <= longest}
        assert rules == rules_of(sets, baskets, Fraction(confidence))
        assert f"up to {longest} items, but the next level would pass {bound} {passed}" in model.record.notes[0]
        assert not model.record.details["complete"]


@pytest.mark.parametrize("algorithm", ["armica", "apriori"])
@pytest.mark.parametrize("baskets", [[{"a"}], [{"a"}, {"b"}, set()], [set(), set()]])
def test_data_without_pairs_gives_no_rule_and_says_why(db, algorithm, baskets):
    model, rules, _ = mined(basket_table(db, baskets), algorithm)
    assert rules == []
    assert "no two items" in model.record.notes[-1]


def test_packed_sorting_agrees_with_lexsort():
    chance = np.random.default_rng(0)
    keys = [chance.integers(-3, 3, 5000) * scale for scale in (1, 2**28, 0, 2**20, 7, 2**28, 2**28)]
    assert order_by(keys, 5000).tolist() == np.lexsort(keys[::-1]).tolist()
