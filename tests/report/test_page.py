"""What the page shows, against figures counted here."""

import csv
from collections import Counter
from dataclasses import replace

import pytest

import rulebase
from rulebase.export.report import matrix, tree
from rulebase.export.report.importance import importance
from rulebase.export.report.page import render
from rulebase.export.report.plots import Axis
from rulebase.model.columns import Column, Kind
from rulebase.model.conditions import Condition, Op
from rulebase.model.html import visible
from rulebase.model.model import FEW_RULES, Model, Record
from rulebase.model.rule_array import RuleArray
from rulebase.model.rules import Rule, default_rule
from tests.commands import PENGUINS
from tests.tables import FIXTURES, table_of

MARKUP = [
    "</script><script>alert(1)</script>",
    '"><img src=x onerror=alert(2)>',
    "<!-- {{ 7*7 }} &amp;",
    "</title></option></select>'\\",
    "東京  $x$",
]


def cells(page, rows):
    return page.eval_on_selector_all(rows, "rows => rows.map(row => [...row.cells].map(c => c.textContent.trim()))")


def answered(kb, model):
    return kb.classify(PENGUINS, model=model)


@pytest.mark.parametrize("algorithm", ["ecarg2", "scorecard"])
def test_matrix_and_flow_count_what_classify_answers(show, penguins, algorithm):
    model = penguins.learn(algorithm=algorithm, model=f"counted_{algorithm}")
    page, rows = show(penguins.report(model=model.name, training_only=True)), answered(penguins, model.name)
    pairs = Counter((row["species"], row["prediction"]) for row in rows)
    assert page.inner_text("#matrix .badge") == "Training rows"
    assert "no test on unseen rows" in page.inner_text("#summary")
    assert [row[:-1] for row in cells(page, "#matrix tbody tr")] == [
        [actual, *(str(pairs[actual, predicted]) for predicted in model.classes)] for actual in model.classes
    ]
    taken = Counter(row["rule"] for row in rows)
    wrong = Counter(row["rule"] for row in rows if row["species"] != row["prediction"])
    steps = {
        "default" if name in ("else", "no rule") else name: rest[2:] for name, *rest in cells(page, "#flow tbody tr")
    }
    assert steps == {name: [str(count), str(wrong[name])] for name, count in taken.items()}


def test_held_out_figures_are_evaluates(show, penguins):
    page, (scores,) = show(penguins.report(model="ecarg2", folds=3)), penguins.evaluate(model="ecarg2", folds=3)
    assert page.inner_text("#matrix .badge") == "Held-out rows"
    assert "3-fold" in page.inner_text("#matrix")
    assert page.inner_text(".tiles dd") == f"{scores.accuracy:.1%}"
    assert [row[1:-1] for row in cells(page, "#matrix tbody tr")] == [
        list(map(str, row.values())) for row in scores.confusion.values()
    ]


def test_sorting_and_filtering(show, penguins):
    model = penguins.learn(algorithm="mmscba", model="sorted", max_length=1)
    page, rules = show(penguins.report(model="sorted", training_only=True)), list(model.rules)

    def listed():
        return page.locator(".rules tbody tr:visible th").all_text_contents()

    def names(some):
        return [rule.name for rule in some]

    assert listed() == names(rules)
    page.get_by_role("button", name="Coverage").click()
    assert listed() == names(sorted(rules, key=lambda rule: -rule.matched)) != names(rules)
    page.get_by_role("button", name="Coverage").click()
    assert listed() == names(sorted(rules, key=lambda rule: rule.matched))
    page.get_by_role("button", name="Rule").click()
    page.get_by_label("Filter the rules").fill("FLIPPER")
    kept = [rule for rule in rules if rule.conditions[0].column == "flipper_length_mm"]
    assert listed() == names(kept)
    page.get_by_label("one class").select_option(label="Gentoo")
    assert listed() == names(rule for rule in kept if rule.label == "Gentoo") != []
    bars = page.eval_on_selector_all(".rules tbody tr:first-child .bar i", "bars => bars.map(b => b.style.width)")
    shares = [rules[0].matched / 344, rules[0].correct / rules[0].matched]
    assert [float(bar[:-1]) / 100 for bar in bars] == pytest.approx(shares, abs=1e-4)


@pytest.mark.parametrize("text", [" ".join(MARKUP), "__proto__", "a\u202eb\u2028c\r\n\0d"])
def test_text_stays_text(show, db, text):
    def page_of(word):
        column = Column(f"in {word}", Kind.TEXT, (word, "z"))
        test = Condition(column.name, Op.EQ, word)
        rule = Rule(1, (test,), word, comment=word.splitlines()[0], matched=1, correct=1)
        nodes = [{"depth": 0, "label": word, "weights": {word: 1}, "feature": 0}]
        nodes.append({"depth": 1, "branch": 1, "label": word, "weights": {word: 1}})
        stored = {"features": [{"column": column.name, "branches": [[test.to_json()]]}], "nodes": nodes}
        record = Record(word, dataset=word, rows=2, notes=(word,), details={"tree": stored})
        model = Model(word, (word, "z"), (column,), (rule,), default_rule("z"), name=word, record=record)
        data = None if "\0" in text else table_of(db, {column.name: [word, "z"], word: [word, "z"]})
        page = show(render(model, data))
        page.select_option("#try select", index=1)
        page.select_option(".filters select", index=1)
        return page, page.evaluate("[...document.querySelectorAll('*')].map(each => each.tagName)")

    plain_tags = page_of("plain")[1]
    page, tags = page_of(text)
    assert tags == plain_tags
    for place in (
        ".rules tbody tr:visible .value",
        ".rules tbody .label",
        ".outcome .label",
        "#tree .value",
        ".caution",
    ):
        assert page.text_content(place) == visible(text)
    assert page.text_content("h1") == f"Rules for {visible(text)}"


def test_it_holds_no_rows_paths_or_commands(tmp_path):
    rows = [
        {"patient": f"person-{n}", "town": f"town-{n % 25}", "dose": 1000.123 + n, "ill": "yes" if n % 2 else "no"}
        for n in range(200)
    ]
    with (data := tmp_path / "visits.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(row | {"ill": "yes" if row["town"] == "town-7" else "no"} for row in rows)
    kb = rulebase.open(tmp_path / "kb.rulebase")
    kb.command = "rulebase learn --typed-here"
    kb.learn(data, target="ill", max_rules=1)
    html = kb.report(training_only=True)
    assert "town-7" in html
    for private in ("person-", "town-8", "1001.123", tmp_path.name, "typed-here", "http:", "https:"):
        assert private not in html


def test_a_column_matters_by_the_answers_that_it_changes(db):
    columns = tuple(Column(name, Kind.NUMBER) for name in ("idle", "key"))
    rules = (
        Rule(1, (Condition("idle", Op.LT, -2.0), Condition("idle", Op.GT, -9.0)), "a"),
        Rule(2, (Condition("idle", Op.LT, -1.0),), "a"),
        Rule(3, (Condition("key", Op.LT, 250.0),), "a"),
    )
    model, numbers = Model("class", ("a", "b"), columns, rules, default_rule("b")), list(map(float, range(1000)))
    key, idle = importance(model, table_of(db, {"idle": numbers, "key": numbers})).columns
    assert key == ("key", 1, pytest.approx(2 * 0.25 * 0.75, abs=0.04))
    assert idle == ("idle", 2, 0)
    assert importance(model, None).columns == [("idle", 2, None), ("key", 1, None)]


def test_a_long_list_with_many_classes_and_no_default_loses_no_row(show, db):
    labels = [f"c{n:02}" for n in range(matrix.MOST_CLASSES + 10)]
    rules = tuple(Rule(n + 1, (Condition("x", Op.EQ, float(n)),), labels[n]) for n in range(38))
    model = Model("class", tuple(labels), (Column("x", Kind.NUMBER),), rules, name="m")
    data = {"x": [*map(float, range(40)), 35.0, 99.0], "class": [*labels, "c00", "c00"]}
    page = show(render(model, table_of(db, data)))
    steps = cells(page, "#flow tbody tr")
    assert [sum(int(step[place]) for step in steps) for place in (3, 4)] == [42, 4]
    assert (steps[20][0], steps[-1][0], steps[-1][3]) == ("r21 to r24", "no decision", "3")
    assert cells(page, "#matrix thead tr")[1][-3:-1] == ["another class", "no decision"]
    assert cells(page, "#matrix tbody tr")[0] == ["c00", "1", *["0"] * 29, "1", "1", "33.3%"]
    assert "the rarest 10 classes" in page.inner_text("#matrix")


def test_the_tree_is_the_printed_one(show, penguins, monkeypatch):
    from rulebase.learners.c45 import tree_text

    model = penguins.learn(algorithm="c45")
    page = show(penguins.report(model="c45", training_only=True))
    printed = [
        line.replace("|   ", "").split(" (")[0] for line in tree_text(model).splitlines()[:-2] if "(0)" not in line
    ]
    for old, new in {"'": "", "<=": "≤", " = ": " is ", ":": " →"}.items():
        printed = [line.replace(old, new) for line in printed]
    assert page.locator("#tree .words").all_text_contents() == ["all rows", *printed]
    monkeypatch.setattr(tree, "MOST_BRANCHES", 2)
    page = show(render(model))
    shown = page.locator("#tree .words").count() - 1
    assert f"top 1 level, without the {len(printed) - shown} branches below" in page.inner_text("#tree")


def test_the_climb_runs_from_its_start_to_the_chosen_thresholds(show, penguins):
    model = penguins.learn(algorithm="tfpc", max_length=2)
    page, climb = show(penguins.report(model="tfpc", training_only=True)), model.record.details["climb"]
    steps = [[float(cell.strip("%")) / 100 for cell in row[1:]] for row in cells(page, "#climb tbody tr")]
    for shown, step in ((steps[0], climb[0]), (steps[-1], climb[-1])):
        assert shown == pytest.approx([step["min_support"], step["min_confidence"], step["accuracy"]], abs=6e-4)
    assert page.locator("#climb .stop").count() == len(steps)


def test_association_rules(show, tmp_path):
    kb = rulebase.open(tmp_path / "kb.rulebase")
    books = FIXTURES / "examples" / "books.txt"
    model = kb.mine(books, layout="baskets", algorithm="apriori", min_count=2, min_confidence="70%")
    page = show(kb.report())
    rows = {(row[1], row[2]): row[3:] for row in cells(page, ".rules tbody tr")}
    assert len(rows) == page.locator("#plot .dot").count() == 6
    assert rows["VIDEO", "BOOKS and CD"] == ["22.2% 2", "100% 2 of 2", "2.25×"]  # 4 of the 9 baskets hold both
    assert ["VIDEO", "", "5"] in cells(page, "#importance tbody tr")
    assert not page.locator("form").count()
    uncounted = tuple(Rule(rule.id, rule.conditions, consequent=rule.consequent) for rule in model.rules)
    for rules in (uncounted, ()):
        page = show(render(replace(model, rules=rules, record=Record())))
        assert page.locator(".rules tbody tr").count() == len(rules)


@pytest.mark.parametrize("shares", [[0.5], [1.0, 1.0], [0.0], [0.003, 0.024], [0.01, 1.0], [0.2, 0.2000001]])
def test_an_axis_spans_its_points_within_0_and_1(shares):
    axis = Axis.around(shares)
    assert all(-1e-6 <= axis.place(share) <= 1 + 1e-6 for share in shares)
    assert 2 <= len(axis.ticks) <= 7 and axis.ticks[0] >= 0 and axis.ticks[-1] <= 1 + 1e-9


def test_many_rules_need_only_the_columns_that_enabled_rules_test(db):
    rules = [Rule(n, (Condition("x", Op.EQ, float(n)),), "a") for n in range(1, FEW_RULES + 1)]
    rules.append(Rule(FEW_RULES + 1, (Condition("spare", Op.KNOWN),), "a", enabled=False))
    columns = (Column("x", Kind.NUMBER), Column("spare", Kind.NUMBER))
    model = Model("class", ("a", "b"), columns, RuleArray.of(rules), default_rule("b"))
    table = table_of(db, {"x": [1.0, -1.0], "spare": [0.0, 0.0]})
    assert importance(model, table).columns == [("x", FEW_RULES, 1.0)]
