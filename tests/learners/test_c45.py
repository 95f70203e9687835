"""C4.5 against its worked example and against brute force."""

import csv
import json
import random
import subprocess
import sys
from dataclasses import replace

import pytest

from rulebase.errors import RulebaseError
from rulebase.inference.decide import decide
from rulebase.learners import c45
from rulebase.learners.c45 import selection, trees
from rulebase.learners.c45.estimates import Confidence, extra_errors
from rulebase.learners.training import Training
from rulebase.model.columns import BASKET, Column, Kind
from rulebase.model.text import conjunction_text
from rulebase.options import build
from tests.learners import c45_definition as definition
from tests.tables import DATA, example, needs_data, table_of

EXAMPLE = example("c45.expected.json")


def training_of(db, cells, columns=None):
    return Training.of(table_of(db, cells, columns), list(cells)[-1])


def learn(db, cells, columns=None, **options):
    model = c45.fit(training_of(db, cells, columns), build(c45.Options, options, "c45"))
    stored = json.loads(json.dumps(model.record.details))
    return replace(model, record=model.record._replace(details=stored))


def rows_of(cells):
    return [(row[:-1], row[-1]) for row in zip(*cells.values(), strict=True)]


def rules_of(model, cells):
    names = list(cells)
    return [(tuple((names.index(c.column), c.op, c.value) for c in r.conditions), r.label) for r in model.rules]


def printed(rule):
    return f"{conjunction_text(rule.conditions)} -> {rule.label}"


def tree_answers(db, model, cells, columns=None):
    return [model.classes[place] for place in c45.tree_predictions(model, table_of(db, cells, columns))]


def weather(name):
    with (DATA / "weather" / name).open() as file:
        header, *rows = csv.reader(file)
    typed = [[float(cell) if cell.isdigit() else cell or None for cell in row] for row in rows]
    return dict(zip(header, map(list, zip(*typed, strict=True)), strict=True))


def leaves_of(tree, data):
    """(path, class, weight) for each leaf."""
    names = [feature.column.name for feature in data.features]
    return [
        (
            tuple((names.index(c.column), c.op, c.value) for test in path for c in data.conditions(test)),
            data.classes[tree.nodes[index]["label"]],
            pytest.approx(tree.nodes[index]["weight"]),
        )
        for index, path in tree.paths(data)
        if not tree.nodes[index]["children"]
    ]


def random_cells(rng, rows):
    """A noisy concept over few values, so that ties, empty branches and raised subtrees all occur."""
    gaps = rng.choice([0, 0, 0.03, 0.2])
    pools = [
        rng.choice(["ab", "abc", "aaaaabbbcde", "abcdefghijklm", [v / 10 for v in range(rng.choice([3, 9, 60]))]])
        for _ in range(rng.randint(1, 5))
    ]
    classes, effects = "PQRS"[: rng.randint(2, 4)], [{value: rng.random() for value in pool} for pool in pools]
    table = []
    for _ in range(rows):
        row = [rng.choice(pool) for pool in pools]
        score = sum(v / max(e) if isinstance(v, float) else e[v] for v, e in zip(row, effects, strict=True))
        label = rng.choice(classes) if rng.random() < 0.2 else classes[int(score * 2) % len(classes)]
        table.append([*(None if rng.random() < gaps else value for value in row), label])
    table[0][-1], table[1][-1] = "PQ"
    return {f"x{place}": list(column) for place, column in enumerate(zip(*table, strict=True))}


def compare_with_definition(db, seed, most_exhaustive=10, sizes=(2, 12, 40, 90, 160, 160)):
    rng = random.Random(seed)
    cells = random_cells(rng, rng.choice(sizes))
    costs = [rng.choice([1, 1, 1, 3]) for _ in range(len(cells) - 1)]
    given = {"min_cases": rng.choice([1, 2, 2, 4]), "cf": rng.choice([0.05, 0.25, 0.25, 0.6])}
    expected = definition.C45(rows_of(cells), costs=costs, **given)
    given["column_cost"] = dict(zip(cells, costs, strict=False))

    found = trees.learn_trees(training_of(db, cells), build(c45.Options, given, "c45"))
    for tree, wanted in ((found.grown, expected.grown), (found.pruned, expected.pruned)):
        assert leaves_of(tree, found.data) == [
            (p, leaf.label, leaf.weight) for p, leaf in wanted.paths() if leaf.weight
        ]

    model = learn(db, cells, **given)
    assert model.record.details["tree"]["estimated_errors"] == pytest.approx(expected.estimate)
    rules, default = expected.rules(most_exhaustive)
    assert (rules_of(model, cells), model.default.label) == ([rule[:2] for rule in rules], default)
    assert [rule.matched for rule in model.rules] == [len(expected.matching(rule[0])) for rule in rules]

    unseen = {name: 0.25 if continuous else "new" for name, continuous in zip(cells, expected.continuous, strict=False)}
    queries = {name: [*rng.choices([*cells[name], None], k=40), value] for name, value in unseen.items()}
    assert tree_answers(db, model, queries) == [expected.predict(row) for row in zip(*queries.values(), strict=True)]


@pytest.mark.parametrize("seed", range(30))
def test_agrees_with_the_definition(db, seed):
    compare_with_definition(db, seed)


@pytest.mark.parametrize("seed", range(30, 45))
def test_greedy_selection_agrees_with_the_definition(db, monkeypatch, seed):
    monkeypatch.setattr(selection, "MAX_EXHAUSTIVE", 0)
    compare_with_definition(db, seed, most_exhaustive=0)


def test_a_longer_table_agrees_with_the_definition(db):
    compare_with_definition(db, 3, sizes=[1100])


@pytest.mark.parametrize("arguments", EXAMPLE["U"])
def test_expected_extra_errors(arguments):
    weight, errors = map(float, arguments.split(","))
    assert extra_errors(weight, errors, Confidence.of(0.25)) == pytest.approx(EXAMPLE["U"][arguments], abs=5e-5)


@needs_data
@pytest.mark.parametrize("setting", [key for key in EXAMPLE if key.startswith("weather")])
def test_worked_example(db, setting):
    expected, (name, _, costly) = EXAMPLE[setting], setting.partition(", cost of ")
    cells, test = weather(name), weather(EXAMPLE["test"])
    model = learn(db, cells, column_cost=[costly.replace(" ", "=")] if costly else None)

    lines = c45.tree_text(model).replace("'", "").replace("|   ", "|  ").splitlines()[:-2]
    assert lines == [line.replace("/0.00", "").replace(".00", "") for line in expected["pruned"]]
    assert model.record.details["tree"]["estimated_errors"] == pytest.approx(expected["estimated_errors"], abs=5e-5)
    assert tree_answers(db, model, test) == expected["tree_on_test"]

    rates = [1 - float(rule.comment.split()[-1].removesuffix("%")) / 100 for rule in model.rules]
    texts = [printed(rule).replace("'", "").replace("AND", "&") for rule in model.rules]
    assert [f"{text} ({rate:.4f})" for text, rate in zip(texts, rates, strict=True)] == expected["rules"]
    assert model.default.label == expected["default"]
    for rows, usage in ((cells, "usage_train"), (test, "usage_test")):
        assert definition.usage(rules_of(model, cells), model.default.label, rows_of(rows)) == expected[usage]


def test_a_threshold_at_the_midpoint_is_found_despite_binary_rounding(db):
    cells = {
        "kind": [*"aaaaaaaa", *"b" * 12],
        "dose": [0.1] * 4 + [0.7] * 4 + [0.1, 0.4, 0.7] * 4,
        "class": [*"PPPPQQQQ", *"R" * 12],
    }
    assert "|   dose <= 0.4: 'P' (4)" in c45.tree_text(learn(db, cells))


def test_cutting_first_gives_a_branch_for_each_interval(db):
    cells = {"x": [float(x) for x in range(30)], "class": [*"P" * 10, *"Q" * 10, *"P" * 10]}
    model = learn(db, cells, cuts=["x=9.5,19.5,100"])
    assert c45.tree_text(model).splitlines()[:-2] == [
        "x <= 9.5: 'P' (10)",
        "x > 9.5 AND x <= 19.5: 'Q' (10)",
        "x > 19.5 AND x <= 100: 'P' (10)",
    ]
    assert "x > 9.5 AND x <= 19.5 -> Q" in map(printed, model.rules)
    assert tree_answers(db, model, {"x": [9.5, 9.6, 500.0, None]}) == [*"PQPP"]


def test_dates_are_ordered(db):
    columns = [Column("made", Kind.DATE), Column("class", Kind.TEXT, ("P", "Q"))]
    model = learn(db, {"made": [f"2024-03-{day:02}" for day in range(1, 21)], "class": [*"P" * 8, *"Q" * 12]}, columns)
    assert set(map(printed, model.rules)) == {"made <= '2024-03-08' -> P", "made > '2024-03-08' -> Q"}
    assert tree_answers(db, model, {"made": ["2024-03-08", "2024-03-09"]}, columns[:1]) == [*"PQ"]


def test_basket_rules_name_only_the_items_held(db):
    baskets = [{"tea", "jam"}, {"tea"}, {"jam"}, set()] * 10
    columns = [Column(BASKET, Kind.BASKET, ("jam", "tea")), Column("class", Kind.TEXT, ("P", "Q"))]
    cells = {BASKET: baskets, "class": [*"PQQQ"] * 10}
    model = learn(db, cells, columns)
    assert list(map(printed, model.rules)) == ["HAS 'jam' AND HAS 'tea' -> P"]
    assert [decide(model, {BASKET: basket}).prediction for basket in baskets] == cells["class"]
    assert tree_answers(db, model, cells, columns) == cells["class"]
    assert "NOT HAS 'jam': 'Q' (20)" in c45.tree_text(model)


def test_a_table_with_nothing_to_test_gives_the_majority(db):
    for cells in ({"class": [*"PQQ"]}, {"empty": [None] * 3, "same": [1.0] * 3, "class": [*"PQQ"]}):
        model = learn(db, cells)
        assert (len(model.rules), model.default.label) == (0, "Q")
        assert c45.tree_text(model).startswith("'Q' (3/1)\n")
        assert tree_answers(db, model, cells) == [*"QQQ"]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"column_cost": ["x=0"]}, "above 0"),
        ({"column_cost": ["y=2"]}, "no column 'y'"),
        ({"cf": "25"}, "ambiguous"),
        ({"cf": "0"}, "strictly between"),
        ({"max_leaves": 1}, "Raise --min-cases"),
    ],
)
def test_mistakes_are_explained(db, given, message):
    with pytest.raises(RulebaseError, match=message):
        learn(db, {"x": [*"aaabbb"], "class": [*"PPPQQQ"]}, **given)


def test_too_many_visits_are_refused(db, monkeypatch):
    monkeypatch.setattr(trees, "MAX_VISITS", 8)
    with pytest.raises(RulebaseError, match="limit of 8 visits"):
        learn(db, {"x": [*"aaabbb"], "class": [*"PPPQQQ"]})


def test_the_options_load_without_numba():
    code = "import sys, rulebase.learners.c45, rulebase.learners.tfpc; sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
