"""Printing and reading back gives the same model, as text and as JSON."""

import json
import random
import subprocess
import sys
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rulebase.model.columns import Column, Kind
from rulebase.model.conditions import Condition, Op
from rulebase.model.json_form import model_from_json, model_json
from rulebase.model.language.parse import parse_model
from rulebase.model.language.printer import model_lines
from rulebase.model.model import Model, Record, Strategy
from rulebase.model.rules import Rule
from rulebase.model.text import UNSAFE
from tests.random_models import random_model

AWKWARD_TEXT = st.text(st.sampled_from([*"ab'\"\\-#:&U[](),@ \t\n\r\x00\x1b\x85\u2028\u202e\u0301é東😀"]), max_size=8)
WORDS = ["END", "target", "weight", "points", "true", "k", "r1", "U&", "--:", "...", "IF x", "1", "no"]


def text_of(model):
    return "\n".join(model_lines(model))


def essence(model):
    parts = (model.conclusion, model.columns, tuple(model.rules), model.default, model.strategy, model.scoring)
    record = (model.record.algorithm, model.record.rows, model.record.class_counts)
    return (*parts, *record, model.comment, [(each.reference, essence(each)) for each in model.upstream])


def assert_round_trips(model):
    assert essence(parse_model(text_of(model))) == essence(model)
    assert essence(model_from_json(json.loads(json.dumps(model_json(model))))) == essence(model)


@pytest.mark.parametrize("chained", [False, True])
def test_random_models(chained):
    for seed in range(80):
        assert_round_trips(random_model(random.Random(seed), chained=chained))


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(st.lists(AWKWARD_TEXT | st.sampled_from(WORDS), min_size=6, max_size=6))
def test_any_text_stays_text(texts):
    name, value, label, other, comment, spelling = texts
    name = name.replace("\0", "").strip() or "x"
    classes = tuple(dict.fromkeys([label, other]))
    column = Column(name, Kind.TEXT, (value,), {spelling: value}, missing=(other,), keep_case=True, ignored=True)
    rule = Rule(
        7, (Condition(name, Op.IN, (value,)),), label, comment=comment, probability=0.5, others=((other, 0.25),)
    )
    default = Rule(0, (), other, comment=spelling)
    record = Record(rows=3, class_counts={label: 3}, class_reading={"spellings": {spelling: label}, "keep_case": True})
    model = Model("the class", classes, (column,), (rule,), default, comment=comment, record=record)
    assert_round_trips(model)
    lines = list(model_lines(model))
    assert not any(UNSAFE.search(line.replace("\t", "")) for line in lines)
    assert sum(line.startswith("IF ") for line in lines) == 1


def test_association_rules_and_a_rule_with_no_conditions():
    milk, bread = (Condition("items", Op.HAS, item) for item in ("milk", "it's bread"))
    old = Condition("age", Op.GT, 60.0)
    columns = (Column("items", Kind.BASKET, ("milk", "it's bread")), Column("age", Kind.NUMBER, notation=",€"))
    rules = (Rule(1, (milk,), None, (bread, old), matched=4, correct=3, concluded=5), Rule(2, (), None, (milk,)))
    assert_round_trips(Model("", (), columns, rules, strategy=Strategy.ASSOCIATION, record=Record("apriori", rows=9)))


def test_a_diamond_prints_its_shared_model_once():
    base = "MODEL a\nIF x > 1 THEN p = 'hi'\nEND\n"
    side = "MODEL {0}\nUSING a\nIF p = 'hi' THEN of_{0} = 'yes'\nEND\n"
    top = "USING b\nUSING c\nIF of_b = 'yes' AND of_c = 'yes' THEN y = 'both'"
    model = parse_model(base + side.format("b") + side.format("c") + top)
    assert text_of(model).count("MODEL a") == 1
    assert_round_trips(replace(model, name="top"))


def test_printing_loads_no_parser():
    code = (
        "import sys, rulebase.model.json_form, rulebase.api; sys.exit('lark' in sys.modules or 'numpy' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
