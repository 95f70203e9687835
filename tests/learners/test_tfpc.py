"""TFPC against its worked examples, its published protocols and brute force."""

import math
import random
import re
from collections import Counter
from decimal import Decimal
from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest

from rulebase.errors import RulebaseError
from rulebase.evaluation.protocols import PROTOCOLS, run_protocol
from rulebase.learners import tfpc
from rulebase.learners.tfpc import ttree
from rulebase.learners.tfpc.climb import Position, climb
from rulebase.learners.tfpc.learning import tune
from rulebase.learners.tfpc.ptree import PTree, count_supports
from rulebase.learners.tfpc.records import Records, first_half
from rulebase.learners.training import Training
from rulebase.model.columns import BASKET, Column, Kind
from rulebase.options import build
from tests.tables import DATA, FIXTURES, example, needs_data, table_of

FIVE, LUCS = example("tfpc.expected.json"), example("tfpc_lucs.expected.json")


def options_of(**given):
    return build(tfpc.Options, given, "tfpc")


def numbered(db, path, part=slice(None)):
    records = [line.split() for line in path.read_text().splitlines() if line.strip()][part]
    cells = {BASKET: [record[:-1] for record in records], "class": [record[-1] for record in records]}
    items, classes = {item for basket in cells[BASKET] for item in basket}, set(cells["class"])
    columns = [
        Column(BASKET, Kind.BASKET, tuple(sorted(items, key=int))),
        Column("class", Kind.TEXT, tuple(sorted(classes, key=int))),
    ]
    return Training.of(table_of(db, cells, columns), "class")


@pytest.fixture
def five(db):
    return numbered(db, FIXTURES / "examples" / FIVE["input"])


def printed(model):
    return [f"{' '.join(c.value for c in r.conditions)} -> {r.label} ({r.correct}/{r.matched})" for r in model.rules]


def random_training(db, rng):
    """A table, and its rows as (items, class)."""
    count, classes = rng.randint(10, 90), "PQR"[: rng.randint(2, 3)]
    pools = [[*"abc"[: rng.randint(1, 3)], *[None] * rng.randint(0, 1)] for _ in range(rng.randint(2, 6))]
    table = [[rng.choice(pool) for pool in pools] for _ in range(count)]
    labels = [rng.choice(classes) if rng.random() < 0.4 else classes[row.count("a") % len(classes)] for row in table]
    labels[:2] = "PQ"
    cells = {f"x{place}": list(column) for place, column in enumerate(zip(*table, strict=True))} | {"class": labels}
    items = [frozenset((f"x{place}", value) for place, value in enumerate(row) if value) for row in table]
    return Training.of(table_of(db, cells), "class"), list(zip(items, labels, strict=True))


class Definition:
    """TFPC with no trees: every subset of every row is counted."""

    def __init__(self, rows, max_length=6):
        self.rows = rows
        self.correct = Counter((each, label) for items, label in rows for each in subsets(items, max_length))
        self.matched = Counter(each for items, _ in rows for each in subsets(items, max_length))

    def classifier(self, support, confidence):
        """The rules as (items, class, r, e), the default, and whether anything was mined."""
        least, (above, below) = max(1, math.ceil(support * len(self.rows))), confidence.as_integer_ratio()
        met = {rule for rule, r in self.correct.items() if r >= least and r * below >= above * self.matched[rule[0]]}
        rules = [
            (items, label, self.correct[items, label], self.matched[items])
            for items, label in met
            if not any((each, label) in met for each in subsets(items, len(items) - 1))
        ]
        if not rules:
            labels = sorted(label for _, label in self.rows)
            return [], max(labels, key=labels.count), False
        rules.sort(key=lambda rule: (-Fraction(rule[2], rule[3]), -rule[2], -len(rule[0]), rule[1], rule[0]))
        while any(rule[3] == len(self.rows) for rule in rules[:-1]):
            rules.pop()
        default = rules[-1][1]
        while rules and rules[-1][1] == default:
            rules.pop()
        return rules, default, True

    def score(self, position, test):
        rules, default, mined = self.classifier(*position)
        answers = [next((rule[1] for rule in rules if items.issuperset(rule[0])), default) for items, _ in test]
        return mined * sum(answer == label for answer, (_, label) in zip(answers, test, strict=True)) / len(test)


def subsets(items, longest):
    return (each for length in range(1, longest + 1) for each in combinations(sorted(items), length))


def rules_of(model):
    return [(tuple((c.column, c.value) for c in r.conditions), r.label, r.correct, r.matched) for r in model.rules]


def test_the_p_tree_of_the_worked_example(five):
    records = Records.of(five, options_of())
    ranked = records.ranked_items(2)
    assert (ranked[:-2] + 1).tolist() == FIVE["item_order"]
    tree, prefixes = PTree.of(records, ranked), []
    for parent, start, stop in zip(tree.parent, tree.start, tree.stop, strict=True):
        prefixes.append([*(prefixes[parent] if parent >= 0 else []), *ranked[tree.ranks[start:stop]] + 1])
    assert list(zip((" ".join(map(str, p)) for p in prefixes), tree.support, strict=True)) == [*FIVE["ptree"].items()]


def test_the_frequent_sets_of_the_worked_example(five):
    ends = ttree.TTree.of(Records.of(five, options_of()), 2).ends
    supports = {
        " ".join(str(rank + 1) for rank in each): count_supports(ends, np.array([each], np.int32))[0]
        for each in subsets(range(7), 7)
    }
    assert {each: rows for each, rows in supports.items() if rows >= 2} == FIVE["frequent_sets"]


@pytest.mark.parametrize("confidence", [60, 80])
def test_the_rules_of_the_worked_example(five, confidence):
    expected = FIVE[f"confidence_{confidence}"]
    model = tfpc.fit(five, options_of(min_support="25%", min_confidence=f"{confidence}%"))
    assert (printed(model), model.default.label) == (expected["rules"], str(expected["default"]))
    assert model.record.details["mined"] == len(expected["mined"])


LANDSCAPES = [
    lambda s, c: -abs(s - 8) - abs(c - 61),
    lambda s, c: s < 15,
    lambda s, c: (s, c) != (20, 80),
    lambda s, c: s != 20 and c == 80,
]


@pytest.mark.parametrize(("score", "expected"), [*zip(LANDSCAPES, FIVE["hill_climb_from_20_80"].values(), strict=True)])
def test_the_worked_climbs(score, expected):
    path = climb(Position(Decimal("0.2"), Decimal("0.8")), lambda points: [score(100 * s, 100 * c) for s, c in points])
    assert [f"{action} {float(100 * s):g} {float(100 * c):g}" for action, (s, c), _ in path] == expected["trace"]


@pytest.mark.parametrize("seed", range(40))
def test_agrees_with_the_definition(db, monkeypatch, seed):
    monkeypatch.setattr(ttree, "_PAIRS_A_CALL", 7)
    rng = random.Random(seed)
    training, rows = random_training(db, rng)
    support, confidence = Decimal(rng.choice([0, 2, 5, 10, 30])) / 100, Decimal(rng.choice([0, 50, 60, 75, 100])) / 100
    length = rng.choice([1, 2, 3, 6, 6])
    model = tfpc.fit(training, options_of(min_support=support, min_confidence=confidence, max_length=length))
    assert (rules_of(model), model.default.label) == Definition(rows, length).classifier(support, confidence)[:2]


@pytest.mark.parametrize("seed", range(20))
def test_reused_counts_score_every_position_as_a_fresh_run_would(db, seed):
    rng = random.Random(seed)
    training, rows = random_training(db, rng)
    options = options_of(min_support=rng.choice(["1%", "7.25%", "20%"]), min_confidence=rng.choice(["50%", "80%"]))
    records, half = Records.of(training, options), first_half(len(rows))
    scores = tune(records.only(half), records.only(~half), options).scores
    definition = Definition(rows[: half.sum()])
    assert scores == {position: definition.score(position, rows[half.sum() :]) for position in scores}


def test_without_thresholds_it_climbs_and_then_trains_on_all_rows(db):
    training, rows = random_training(db, random.Random(5))
    model = tfpc.fit(training, options_of())
    details = model.record.details
    first, last = details["climb"][0], details["climb"][-1]
    assert (first["action"], first["min_support"], first["min_confidence"]) == ("start", 0.01, 0.5)
    assert last["accuracy"] > first["accuracy"]
    thresholds = [Decimal(str(last[name])) for name in ("min_support", "min_confidence")]
    assert [details["min_support"], details["min_confidence"]] == list(map(float, thresholds))
    assert (rules_of(model), model.default.label) == Definition(rows).classifier(*thresholds)[:2]
    assert "climb" not in tfpc.fit(training, options_of(min_confidence="50%")).record.details


def test_rows_sorted_by_class_are_still_tuned_on_every_class(db):
    cells = {"x": [*"a" * 10, *"b" * 10], "class": [*"P" * 10, *"Q" * 10]}
    record = tfpc.fit(Training.of(table_of(db, cells), "class"), options_of()).record
    assert record.details["climb"][-1]["accuracy"] == 1
    assert "every second row" in record.notes[0]


def test_a_constant_column_is_in_no_rule(db):
    cells = {"site": ["x"] * 10, "y": [*"aaaabbbbcc"], "class": [*"PPPPPPQQQQ"]}
    model = tfpc.fit(Training.of(table_of(db, cells), "class"), options_of(min_confidence="50%"))
    assert (printed(model), model.default.label) == (["a -> P (4/4)", "c -> Q (2/2)"], "P")


@pytest.mark.parametrize("inputs", [{}, {"empty": [None] * 3}, {"same": [1.0] * 3}])
def test_a_table_with_nothing_to_test_gives_the_majority(db, inputs):
    model = tfpc.fit(Training.of(table_of(db, {**inputs, "class": [*"QPQ"]}), "class"), options_of())
    assert (len(model.rules), model.default.label) == (0, "Q")


def test_when_the_default_replaces_every_rule_the_remedy_gives_rules(db):
    # At 50%, `x = a` blocks the sure rule for Q, and itself comes after the rule on the constant column.
    rows = [*["aasQ"] * 12, *["absP"] * 8, *["basP"] * 12, *["bbsP"] * 18]
    cells = dict(zip(["x", "y", "same", "class"], zip(*rows, strict=True), strict=True))
    training = Training.of(table_of(db, cells), "class")
    model = tfpc.fit(training, options_of(min_count=12))
    assert not model.rules
    count, confidence = re.search(r"--min-count (\d+) --min-confidence (\d+%)", model.record.notes[0]).groups()
    assert tfpc.fit(training, options_of(min_count=count, min_confidence=confidence)).rules
    hopeless = Training.of(table_of(db, {"x": [*"aaabbb"], "class": [*"PPQPPQ"]}), "class")
    assert "no confidence from 50% to 95%" in tfpc.fit(hopeless, options_of(min_count=1)).record.notes[0]


def test_confidence_is_compared_exactly():
    assert ttree.as_float(Decimal("0.66666666666666666666"), 3) <= 2 / 3
    assert ttree.as_float(Decimal("0.66666666666666666667"), 3) > 2 / 3


@pytest.mark.parametrize("given", [{"min_confidence": "100%"}, {"min_confidence": "60%", "tune": True}])
def test_the_bound_stops_at_a_whole_level_and_says_so(db, given):
    rng = random.Random(1)
    cells = {name: rng.choices("ab", k=200) for name in [*"stuvwxyz", "class"]}
    training = Training.of(table_of(db, cells), "class")
    model = tfpc.fit(training, options_of(max_candidates=300, **given))
    assert "rules of up to 2 items" in " ".join(model.record.notes)
    assert rules_of(model) == rules_of(tfpc.fit(training, options_of(max_length=2, **given)))


def test_protocols_cut_numbers_on_their_training_rows_alone(db):
    cells = {"x": [*[1.0, 3.0] * 10, *[2.5, 2.75] * 10], "class": [*"PQ" * 20]}
    assert run_protocol("split", Training.of(table_of(db, cells), "class"), options_of()).accuracy == 0.5


@pytest.mark.parametrize(
    ("name", "given", "message"),
    [
        ("tvc", {}, "no protocol 'tvc'"),
        ("tcv", {}, "at least 10 rows"),
        ("split", {"tune": True}, "choose split_hc"),
        ("split_hc", {"min_count": 2}, "Give --min-support"),
        ("split", {"max_candidates": 1}, "Even one-item rules"),
    ],
)
def test_mistakes_are_explained(five, name, given, message):
    with pytest.raises(RulebaseError, match=message):
        run_protocol(name, five, options_of(**given))


@needs_data
@pytest.mark.parametrize("protocol", PROTOCOLS)
@pytest.mark.parametrize("name", [name for name in LUCS if name != "params"])
def test_the_published_protocols(db, name, protocol):
    expected = LUCS[name][protocol]
    result = run_protocol(protocol, numbered(db, DATA / "native" / "lucs" / f"{name}.num"), options_of())
    assert (round(100 * result.accuracy, 2), result.rules) == (expected["accuracy"], expected["rules_with_default"])
    assert [100 * result.min_support, 100 * result.min_confidence] == pytest.approx(expected["first_thresholds"])
    assert result.optimistic == (protocol not in ("split", "tcv"))


@needs_data
def test_the_rules_from_the_first_half_of_pima(db):
    training = numbered(db, DATA / "native" / "lucs" / "pima.D38.N768.C2.num", slice(384))
    model, expected = tfpc.fit(training, options_of(min_support="1%")), LUCS["pima.D38.N768.C2"]["split_classifier"]
    assert (printed(model), model.default.label) == (expected["rules"], str(expected["default"]))
