"""The form gives `classify`'s answer, or none."""

import random
from dataclasses import replace

import numpy as np
import pytest

from rulebase.export.report import form
from rulebase.export.report.page import render
from rulebase.inference.decide import decide
from rulebase.inference.selection import Selection
from rulebase.ingest.queries import read_case
from rulebase.model.columns import BASKET, Column, Kind
from rulebase.model.conditions import Condition, Op
from rulebase.model.html import visible
from rulebase.model.model import Model, Scoring, Strategy
from rulebase.model.rule_array import RuleArray
from rulebase.model.rules import Rule, default_rule
from tests.random_models import STRATEGIES, random_cases, random_model
from tests.report.browser import form_answers


def assert_agrees(answer, model, case, listed=True):
    decision = decide(model, case)
    rule = decision.rule and decision.rule.name
    has_row = listed and rule and not (rule == "default" and decision.scores)
    assert answer == {
        "prediction": decision.prediction and visible(decision.prediction),
        "probability": pytest.approx(decision.probability, abs=1e-12),
        "rule": rule,
        "highlighted": [rule] if has_row else [],
    }, case


def list_of(column, *tests):
    rules = [Rule(at, (Condition(column.name, *test),), f"c{at}") for at, test in enumerate(tests, 1)]
    classes = (*(rule.label for rule in rules), "other")
    return Model("class", classes, (column,), tuple(rules), default_rule("other"), name="m")


@pytest.mark.parametrize("chained", [False, True])
@pytest.mark.parametrize("strategy", STRATEGIES)
def test_random_models(show, strategy, chained):
    for seed in range(5):
        rng = random.Random(f"{strategy} {chained} {seed}")
        model = random_model(rng, strategy, rng.choice([None, 30]), chained)
        cases = random_cases(rng, model, 50)
        for answer, case in zip(form_answers(show(render(model)), model, cases), cases, strict=True):
            assert_agrees(answer, model, case)


def test_sums_that_differ_only_by_rounding_tie(show):
    votes = {  # for each case: (class, weight, tie weight)
        "margin": [("a", 1e6, 0), ("b", 1e6 + 1e-6, 0)],
        "floor": [("a", 0.0, 0), ("b", 0.1, 0), ("b", 0.2, 0), ("b", -0.3, 0)],
        "tie weights": [("a", 2.0, 0.3), ("b", 1.0, 0.1), ("b", 1.0, 0.2)],
    }
    entries = [((Condition("x", Op.EQ, value),), *vote) for value, some in votes.items() for vote in some]
    rules = [Rule(n, test, label, weight=w, tie_weight=tie) for n, (test, label, w, tie) in enumerate(entries, 1)]
    column, scoring = Column("x", Kind.TEXT, tuple(votes)), Scoring(scale=2.0, relative=True)
    model = Model("class", ("a", "b"), (column,), tuple(rules), None, Strategy.WEIGHTED_SUM, scoring)
    answers = form_answers(show(render(model)), model, [{"x": value} for value in votes])
    assert [(answer["prediction"], answer["probability"]) for answer in answers] == [("a", pytest.approx(0.5))] * 3


def test_rules_that_the_table_leaves_out_still_decide(show):
    rng = random.Random(1)
    model = replace(random_model(rng, Strategy.WEIGHTED_SUM, 40), default=None)
    page, cases = show(render(model, selection=Selection(limit=0))), random_cases(rng, model, 40)
    assert "lists 0 of 40 rules" in page.inner_text(".partial")
    for answer, case in zip(form_answers(page, model, cases), cases, strict=True):
        assert_agrees(answer, model, case, listed=False)


def test_baskets(show):
    column = Column(BASKET, Kind.BASKET, ("jam", "milk", "<b>tea"))
    model = list_of(column, (Op.HAS, "<b>tea"), (Op.HAS, "milk"), (Op.MISSING,))
    cases = [{BASKET: basket} for basket in ({"milk"}, {"milk", "<b>tea"}, {"jam"}, None)]
    answers = form_answers(show(render(model)), model, cases)
    assert [answer["rule"] for answer in answers] == ["r2", "r1", "default", "r3"]


NUMBERS = ["5", "+5", "5.", ".5", "-0", "5e0", " 5 ", "1.234", "1.2340", "-999", "-999.0", "?", "NA", "1234"]
NOT_PLAIN = ["1,234", "007", "0x10", "5%", "$5", "Infinity", "1e999", "1e-999", "9007199254740993", "five", "5 5"]
MOMENTS = {
    Kind.DATE: ("2024-02-29", ["2024-02-29", "2024-03-01", "1999-12-31"], ["2023-02-29", "01/02/2024", "0000-01-01"]),
    Kind.TIME: ("08:30:00", ["08:30", "08:30:00.000", "08:30:00.5", "08:29:59"], ["24:00", "8.30", "08:30:60"]),
    Kind.TIMESTAMP: (
        "2024-02-29 00:00:00",
        ["2024-02-29", "2024-02-29T00:00", "2024-02-29 00:00:00.000001", "2024-02-28 23:59"],
        ["2024-02-30 10:00", "2024-02-29 01:00+02:00"],
    ),
}


@pytest.mark.parametrize(
    ("column", "threshold", "readable", "refused"),
    [
        (Column("x", Kind.NUMBER, missing=("", "?", "NA", "-999")), 5.0, NUMBERS, NOT_PLAIN),
        (Column("x", Kind.NUMBER, notation=","), 5.0, ["1.5", "1.2340", "0.125", "1234.567"], ["1.234", "1,5"]),
        *((Column("x", kind), *texts) for kind, texts in MOMENTS.items()),
    ],
)
def test_typed_text_is_read_as_classify_reads_it(show, column, threshold, readable, refused):
    model = list_of(column, (Op.EQ, threshold), (Op.GT, threshold), (Op.MISSING,))
    page = show(render(model))
    for answer, text in zip(form_answers(page, model, [{"x": text} for text in readable]), readable, strict=True):
        assert_agrees(answer, model, read_case({"x": text}, [column], [column]))
    assert form_answers(page, model, [{"x": text} for text in refused]) == [None] * len(refused)
    assert page.inner_text(".problem")
    assert not page.locator(".deciding").count()


def test_a_value_that_classify_reads_as_missing_is_not_offered(show):
    column = Column("x", Kind.TEXT, ("a", "n/a"), missing=("", "n/a"))
    page = show(render(list_of(column, (Op.EQ, "n/a"))))
    assert page.locator("#try option").all_text_contents() == ["(unknown)", "a", "(anything else)"]


def test_typing_and_clearing(show, penguins):
    model, page = penguins.model("ecarg2"), show(penguins.report(model="ecarg2", training_only=True))
    case = {column.name: "41" if column.kind.ordered else column.values[1] for column in model.inputs}
    for column in model.inputs:
        field = page.get_by_label(column.name, exact=True)
        (field.fill if column.kind.ordered else field.select_option)(case[column.name])
    page.get_by_role("button", name="Classify").click()
    expected = penguins.classify(case, model="ecarg2")
    assert page.inner_text(".outcome .label") == expected["prediction"]
    assert page.inner_text(".chance") == f"{expected['probability']:.1%} likely"
    assert page.get_attribute(".deciding", "data-rule") == expected["rule"]
    page.get_by_role("button", name="Clear").click()
    assert not page.locator(".verdict, .deciding").count()


def ladder(count, **parts):
    """Rule n asks whether x <= n, to the hundred."""
    pool = [Condition("x", Op.LE, float(limit)) for limit in range(100, count + 101, 100)]
    places = np.arange(count, dtype=np.int32)
    rules = RuleArray.build(
        pool, "ab", places[:, None] // 100, label=places // 100 % 2, weight=1.0, matched=4, correct=3
    )
    return Model("class", ("a", "b"), (Column("x", Kind.NUMBER),), rules, default_rule("a"), name="m", **parts)


def test_a_million_rules_answer_only_from_the_part_carried(show):
    model = ladder(1_000_000)
    html = render(model)
    assert len(html) < 2_500_000
    page = show(html)
    assert "lists 500 of 1,000,000 rules: the first" in " ".join(page.inner_text(".partial").split())
    cases = [{"x": float(x)} for x in (150, form.MOST_RULES, form.MOST_RULES + 1, 2_000_000)]
    early, late, *beyond = form_answers(page, model, cases)
    assert_agrees(early, model, cases[0])
    assert_agrees(late, model, cases[1], listed=False)
    assert beyond == [None, None]
    assert "cannot answer this case" in page.inner_text("#answer")


def test_part_of_a_vote_never_answers(show, monkeypatch):
    monkeypatch.setattr(form, "MOST_RULES", 300)
    voting = ladder(301, strategy=Strategy.WEIGHTED_SUM)
    chained = replace(list_of(voting.conclusion, (Op.EQ, "a")), target="last", upstream=(voting,))
    for model in (voting, chained):
        page = show(render(model))
        assert not page.locator("form").count()
        assert "no form here" in page.inner_text("#try")


def test_a_chain_stops_where_its_first_list_runs_out(show, monkeypatch):
    monkeypatch.setattr(form, "MOST_RULES", 200)
    first = ladder(300)
    model = replace(list_of(first.conclusion, (Op.EQ, "a")), target="last", upstream=(first,))
    known, unknown = form_answers(show(render(model)), model, [{"x": 50.0}, {"x": 250.0}])
    assert (known["rule"], unknown) == ("r1", None)
