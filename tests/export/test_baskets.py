"""Association rules, and classifiers of baskets, in the real engines."""

import random
import sqlite3
from dataclasses import replace

import pytest

import rulebase
from rulebase.errors import RulebaseError
from rulebase.export.engines.base import EngineError
from rulebase.model.language.parse import parse_model
from tests.export.judging import all_but, answers, assert_agrees, exported, in_engines
from tests.random_models import AWKWARD

SHOP = parse_model("""
STRATEGY association
COLUMN items BASKET ('bread', 'butter', 'jam', 'milk', 'tea')
ROWS 100
IF HAS 'bread' THEN HAS 'milk' [r1, matched 40, correct 20, concluded 50]
IF HAS 'bread' AND HAS 'tea' THEN HAS 'jam' AND HAS 'milk' [r2, matched 10, correct 9, concluded 12]
IF HAS 'bread' THEN HAS 'butter' [r3, matched 40, correct 20, concluded 30]
IF HAS 'tea' THEN HAS 'bread' DISABLED [r4, matched 20, correct 10, concluded 40]
""")

SORTER = parse_model("""
COLUMN items BASKET ('bread', 'jam', 'tea')
IF HAS 'bread' AND HAS 'jam' THEN meal = 'breakfast'
IF HAS 'tea' THEN meal = 'tea'
ELSE meal = 'other'
""")


@pytest.fixture(scope="module")
def mined(tmp_path_factory):
    rng, kb = random.Random(1), rulebase.open(tmp_path_factory.mktemp("mined") / "kb.rulebase")
    items = rng.sample(AWKWARD, 6)
    baskets = [{"items": rng.sample(items, rng.randint(1, 4))} for _ in range(40)]
    rows = [
        {"size": (size := rng.randint(1, 9)), "o'k": f"n{size // 4}", "rank": rng.choice(items[:2])} for _ in range(60)
    ]
    options = {"algorithm": "apriori", "min_support": "12%", "min_confidence": "40%"}
    return {
        "baskets": kb.mine(baskets, data="baskets", model="baskets", **options),
        "table": kb.mine(rows, data="table", model="table", **options),
    }


@in_engines(*all_but("dmn"))
def test_suggestions_worked_by_hand(target, engine):
    baskets = [{"bread", "tea"}, {"bread", "tea", "jam"}, {"bread", "milk", "unseen"}, {"tea"}, set()]
    found = answers(target, engine, SHOP, [{"items": frozenset(basket)} for basket in baskets])
    assert [list(map(tuple, suggestions)) for suggestions in found] == [
        [("jam", 0.9, "r2"), ("milk", 0.9, "r2"), ("butter", 0.5, "r3")],
        [("milk", 0.9, "r2"), ("butter", 0.5, "r3")],
        [("butter", 0.5, "r3")],
        [],
        [],
    ]


@in_engines("pmml")
def test_pmml_refuses_an_item_that_it_would_fail_to_match(target, engine):
    with pytest.raises(EngineError, match="Bread"):
        answers(target, engine, SHOP, [{"items": frozenset({"tea", "Bread"})}])


@in_engines(*all_but("dmn"))
def test_mined_baskets_rank_as_recommend_does(target, engine, mined):
    assert len(mined["baskets"].rules) > 10
    assert_agrees(target, engine, mined["baskets"])
    assert_agrees(target, engine, replace(SHOP, rules=()))


@in_engines(*all_but("dmn", "pmml"))
def test_a_mined_table_ranks_as_recommend_does(target, engine, mined):
    assert any(len(rule.consequent) > 1 for rule in mined["table"].rules)
    assert_agrees(target, engine, mined["table"])


@in_engines(*all_but("pmml"))
def test_a_classifier_of_baskets(target, engine):
    assert_agrees(target, engine, SORTER)


def test_sqlite_joins_very_many_rules_through_an_index():
    """Past 32,767 rows, its estimate of a VALUES overflows."""
    many = replace(SHOP, rules=tuple(SHOP.rules[1]._replace(id=number) for number in range(1, 16_400)))
    connection = sqlite3.connect(":memory:")
    connection.execute("CREATE TABLE cases (id, item)")
    plan = [step[-1].split()[:2] for step in connection.execute(f"EXPLAIN QUERY PLAN {exported('sql', many)[0]}")]
    assert ["SEARCH", "met"] in plan and ["SCAN", "offers"] not in plan


def test_what_a_format_cannot_express_is_refused(mined):
    uncounted = replace(SHOP, rules=tuple(rule._replace(matched=None, correct=None) for rule in SHOP.rules))
    for target, model, reason in [
        ("dmn", SHOP, "no one decision"),
        ("pmml", mined["table"], "test a table's columns"),
        ("pmml", uncounted, "support and confidence"),
        ("pmml", SORTER, "items of a basket"),
        ("pmml", parse_model("IF a = U&'\\0007' THEN b = 'c'"), "U\\+0007"),
        ("sql", parse_model("IF HAS 'tea' AND age > 3 THEN b = 'c'"), "both a basket and other columns"),
    ]:
        with pytest.raises(RulebaseError, match=f"cannot express .*{reason}"):
            exported(target, model)
