"""One case in Python, the compiled SQL and the rule index must give the same answers."""

import random
import sqlite3

import numpy as np
import pytest

from rulebase.database import identifier
from rulebase.inference import batch, decide, index
from rulebase.inference.calibration import distributions
from rulebase.inference.evidence import count_matches, usage
from rulebase.inference.query import Query, apply
from rulebase.model.columns import Column, Kind
from rulebase.model.conditions import Condition, Op, all_hold
from rulebase.model.model import Model, Strategy
from rulebase.model.rules import Rule
from tests.random_models import random_cases, random_model, raw_columns
from tests.tables import table_of


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    """So that a few hundred rows and a few rules cross every kind of boundary in the index."""
    for name, size in {"_CELLS_FETCHED": 0, "_BLOCK_ROWS": 300, "_WORDS_AT_ONCE": 10, "_VOTERS_A_CALL": 3}.items():
        monkeypatch.setattr(index, name, size)


def sample(db, seed, **kind):
    rng = random.Random(seed)
    model = random_model(rng, **kind)
    cases = random_cases(rng, model, 600 if seed % 5 == 1 else 60)
    columns = [*raw_columns(model), Column(model.target, Kind.TEXT, model.classes)]
    for case in cases:
        case[model.target] = rng.choice(model.classes)
    return model, cases, table_of(db, {c.name: [case[c.name] for case in cases] for c in columns}, columns)


def one_by_one(model, cases):
    decisions = [decide.decide(model, case) for case in cases]
    return [(d.prediction, pytest.approx(d.probability), d.rule and d.rule.name) for d in decisions]


@pytest.mark.parametrize("seed", range(40))
def test_python_sql_and_index_agree(db, monkeypatch, seed):
    model, cases, table = sample(db, seed, chained=seed % 3 == 0)
    expected = one_by_one(model, cases)
    for few_rules in (1000, -1):
        monkeypatch.setattr(batch, "FEW_RULES", few_rules)
        monkeypatch.setattr(decide, "FEW_RULES", few_rules)
        answers = batch.answer(db, model, table.relation, enums=seed % 2 == 0)
        select = f"SELECT {answers.prediction}, {answers.probability}, {answers.rule} FROM {answers.relation}"
        assert db.rows(select) == expected
        assert one_by_one(model, cases) == expected


@pytest.mark.parametrize("seed", range(20))
def test_the_portable_query_agrees_in_sqlite(db, seed):
    model, cases, _ = sample(db, seed)
    sqlite = sqlite3.connect(":memory:")
    sqlite.execute(f"CREATE TABLE cases ({', '.join(map(identifier, cases[0]))})")
    sqlite.executemany(f"INSERT INTO cases VALUES ({', '.join('?' * len(cases[0]))})", [[*c.values()] for c in cases])
    steps = Query(model, {}, "_", portable=True).steps()
    rows = sqlite.execute(f"SELECT _prediction, _probability, _rule FROM {apply(steps, 'cases')}").fetchall()
    assert rows == one_by_one(model, cases)


@pytest.mark.parametrize("seed", range(15))
def test_distributions_hold_the_stated_probability(db, seed):
    model, cases, table = sample(db, seed)
    for case, shares in zip(cases, distributions(model, table), strict=True):
        decision = decide.decide(model, case)
        if decision.probability is None:
            assert np.isnan(shares).all()
        else:
            assert shares[model.classes.index(decision.prediction)] == pytest.approx(decision.probability)
            assert shares.sum() == pytest.approx(1)


@pytest.mark.parametrize("seed", range(15))
def test_evidence_and_usage_equal_a_count_by_hand(db, seed):
    model, cases, table = sample(db, seed, strategy=Strategy.FIRST_MATCH, chained=seed % 2 == 0)
    rules = list(model.rules)
    counts, used = np.zeros((2, len(rules)), int), np.zeros((4, len(rules) + 1), int)
    for case in cases:
        case = decide.with_conclusions(model, case)
        matches = [i for i, rule in enumerate(rules) if rule.enabled and all_hold(rule.conditions, case)]
        right = [bool(rule) and rule.label == case[model.target] for rule in [*rules, model.default]]
        for match in matches:
            counts[:, match] += 1, right[match]
        first, second = [*matches, len(rules), len(rules)][:2]
        used[:, first] += 1, not right[first], right[first] > right[second], right[first] < right[second]
    assert np.array_equal(count_matches(model, table), counts)
    assert np.array_equal(usage(model, table), used)


def test_the_index_needs_only_the_columns_that_enabled_rules_test(db, monkeypatch):
    columns = (Column("x", Kind.NUMBER), Column("unused", Kind.NUMBER))
    rules = [Rule(i + 1, (Condition(c.name, Op.GT, 0.0),), "a", enabled=not i) for i, c in enumerate(columns)]
    monkeypatch.setattr(batch, "FEW_RULES", 0)
    answers = batch.answer(db, Model("c", ("a",), columns, rules), table_of(db, {"x": [1.0, -1.0]}).relation)
    assert db.rows(f"SELECT {answers.rule} FROM {answers.relation}") == [("r1",), (None,)]
