"""Every export, run in its real engine, gives the model's own answers."""

import math
import os
import random
import sqlite3
from dataclasses import replace

import pytest

from rulebase.errors import RulebaseError
from rulebase.export.engines import dmn
from rulebase.export.engines.base import EngineError, has_module
from rulebase.export.verification import ENGINES, generated_trials, judge
from rulebase.model.columns import Column, Kind
from rulebase.model.conditions import Condition, Op
from rulebase.model.language.parse import parse_model
from rulebase.model.model import Model
from rulebase.model.rules import Rule
from tests.export.judging import PROGRAMS, SPELLED, answers, assert_agrees, exported, in_engines, needs
from tests.random_models import AWKWARD, STRATEGIES, random_model

SEEDS = range(int(os.environ.get("RULEBASE_EXPORT_SEEDS", 6)))

BOUNDS = parse_model(r"""
IF name = 'O''Né "5" a\b' THEN kind = 'A' [r1, probability 0.9]
IF x > 0.1 AND x <= 0.30000000000000004 THEN kind = 'B' [r2, probability 0.8]
IF color IN ('red', 'dark blue', 'a,b') THEN kind = 'C' [r3]
IF color != 'green' THEN kind = 'D' [r4, probability 0.6]
""")


def seeded(seed):
    """Each strategy in turn, alone and then at the end of a chain."""
    return random_model(random.Random(seed), STRATEGIES[seed % 3], chained=seed % 6 >= 3)


@in_engines()
@pytest.mark.parametrize("seed", SEEDS)
def test_random_models(target, engine, seed):
    assert_agrees(target, engine, seeded(seed))


@in_engines()
def test_answers_worked_by_hand(target, engine):
    above = math.nextafter(0.30000000000000004, 1)
    worked = [
        (('O\'Né "5" a\\b', 0.2, "red"), ("A", 0.9, "r1")),
        (("other", 0.1, "green"), (None, None, None)),
        (("other", math.nextafter(0.1, 1), "red"), ("B", 0.8, "r2")),
        ((None, 0.30000000000000004, None), ("B", 0.8, "r2")),
        ((None, above, "a,b"), ("C", None, "r3")),
        ((None, None, "a"), ("D", 0.6, "r4")),
        ((None, None, None), (None, None, None)),
    ]
    rows = [dict(zip(("name", "x", "color"), cells, strict=True)) for cells, _ in worked]
    assert answers(target, engine, BOUNDS, rows) == [answer for _, answer in worked]


@in_engines()
def test_text_stays_text(target, engine):
    """Every awkward text at once: as a name, a value, a label and a comment."""
    texts = [*AWKWARD, "a\r\nb", "end\\", "\\u0041 \\n", "]]> --> ---", '"""', "a\u2028b", "😀", "%s {0} $1 ~a", "'"]
    words = "count replace string length list contains lower case duration time year value written cell".split()  # noqa: SIM905
    names = [
        *texts,
        *words,
        "id",
        "stage",
        "cells",
        "answer",
        "date",
        "in",
        "rule",
        "prediction",
        "rulebase:1:top",
        "é" * 30,
    ]
    columns = tuple(Column(name, Kind.TEXT, tuple(texts), keep_case=True) for name in names)
    rules = tuple(
        Rule(n + 1, (Condition(name, Op.EQ, text),), text, comment=f"{text}\n{name}", probability=0.5)
        for n, (name, text) in enumerate(zip(names, texts * 2, strict=False))
    )
    model = Model("the -- target", tuple(texts), columns, rules, name="a*/b --> c\nd", version=2)
    rows = [dict.fromkeys(names) | {rule.conditions[0].column: rule.label} for rule in rules]
    assert answers(target, engine, model, rows) == [(rule.label, 0.5, rule.name) for rule in rules]


@in_engines()
def test_weights_that_cancel_tie_at_zero(target, engine):
    model = parse_model("""
        TARGET y ('first', 'second')
        STRATEGY weighted_sum ALL COMPETE
        IF x > 0 THEN y = 'second' POINTS +0.1
        IF x > 1 THEN y = 'second' POINTS +0.2
        IF x > 2 THEN y = 'second' POINTS -0.3
    """)
    assert answers(target, engine, model, [{"x": 2.0}, {"x": 3.0}]) == [
        ("second", None, "r2"),
        ("first", None, "default"),
    ]


@in_engines()
def test_a_chain_that_forks_and_joins(target, engine):
    model = parse_model("""
        MODEL heat@1
          IF temperature >= 38 THEN fever = 'yes'
          IF temperature < 38 THEN fever = 'no'
        END
        MODEL score@1
          TARGET load ('light', 'heavy')
          STRATEGY weighted_sum
          USING heat@1
          IF fever = 'yes' THEN load = 'heavy' POINTS +1
          IF age < 30 THEN load = 'light' POINTS +2
        END
        USING heat@1
        USING score@1
        IF load = 'heavy' THEN action = 'admit'
        IF load IS MISSING AND fever = 'no' THEN action = 'home'
        IF fever IS MISSING THEN action = 'measure'
    """)
    worked = {(38.0, 50.0): "admit", (38.0, 20.0): None, (37.0, 50.0): "home", (None, 20.0): "measure"}
    found = answers(target, engine, model, [{"temperature": temperature, "age": age} for temperature, age in worked])
    assert [answer[0] for answer in found] == list(worked.values())


@in_engines()
def test_a_model_with_no_rules(target, engine):
    assert_agrees(target, engine, replace(SPELLED, rules=()))


def test_clips_keeps_the_order_of_more_rules_than_it_has_saliences():
    count, side = 20_164, 142
    columns = (Column("a", Kind.NUMBER), Column("b", Kind.NUMBER))
    rules = tuple(
        Rule(n + 1, (Condition("a", Op.LE, float(n // side)), Condition("b", Op.LE, float(n % side))), "yn"[n % 2])
        for n in range(count)
    )
    rows = [{"a": 141.0, "b": 141.0}, {"a": 141.0, "b": 0.0}, {"a": 0.0, "b": 141.0}, {"a": 142.0, "b": 0.0}]
    found = answers("clips", ENGINES["clips"][0], Model("y", ("y", "n"), columns, rules), rows)
    assert [answer[2] for answer in found] == ["r20164", "r20023", "r142", None]


@pytest.mark.parametrize("depth", [1, 2, 8])
def test_sqlite_looks_answers_up_however_many_steps_lead_to_them(depth):
    """Scanning them for each case would take hours on a large table."""
    links = [
        f"STRATEGY weighted_sum\n{f'USING m{n - 1}@1' if n else ''}\nIF c{n} = 'a' THEN c{n + 1} = 'a' POINTS +1\n"
        for n in range(depth)
    ]
    model = parse_model("".join(f"MODEL m{n}@1\n{link}END\n" for n, link in enumerate(links[:-1])) + links[-1])
    connection = sqlite3.connect(":memory:")
    connection.execute("CREATE TABLE cases (c0)")
    plan = connection.execute(f"EXPLAIN QUERY PLAN {exported('sql', model)[0]}").fetchall()
    assert len(model.chain) == depth
    assert plan[-1][-1].startswith("SEARCH")


@in_engines()
@pytest.mark.parametrize("slip", ["bound", "missing"])
def test_verification_catches_a_slip(target, engine, slip):
    rules = list(BOUNDS.rules)
    if slip == "bound":
        rules[1] = rules[1]._replace(conditions=(Condition("x", Op.GE, 0.1), rules[1].conditions[1]))
    else:
        rules.append(rules[3]._replace(id=5, conditions=(Condition("color", Op.MISSING),)))
    wrong = replace(BOUNDS, rules=tuple(rules))
    assert judge(engine, *exported(target, wrong), generated_trials(BOUNDS)).disagreements


@in_engines(*PROGRAMS)
def test_a_broken_export_is_one_plain_error(target, engine):
    text, export = exported(target, BOUNDS)
    with pytest.raises(RulebaseError, match=f"{engine.name} could not run the export"):
        judge(engine, text[: len(text) // 2] + "((", export, generated_trials(BOUNDS))


@needs(os.environ.get("RULEBASE_DMN_SCHEMA") and has_module("lxml"), "The OMG's DMN schema")
def test_dmn_fits_the_schema():
    from lxml import etree

    schema = etree.XMLSchema(file=os.environ["RULEBASE_DMN_SCHEMA"])
    for model in [SPELLED, replace(SPELLED, rules=()), *map(seeded, range(30))]:
        schema.assertValid(etree.fromstring(exported("dmn", model)[0].encode()))


@in_engines("dmn")
@pytest.mark.parametrize("seed", [3, 4])
def test_dmn_passes_its_engine_s_analysis(target, engine, seed):
    text, _ = exported(target, seeded(seed))
    with dmn.server() as post:
        dmn.require_no_errors(post("/jitdmn/validate", "application/xml", text))
        broken = text.replace("<inputEntry><text>", "<inputEntry><text>((", 1)
        with pytest.raises(EngineError):
            dmn.require_no_errors(post("/jitdmn/validate", "application/xml", broken))
