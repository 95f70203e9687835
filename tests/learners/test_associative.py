"""MMSCBA, CBA and ECARG against their worked examples and against brute force."""

import itertools
import random
from fractions import Fraction

import numpy as np
import pytest

from rulebase.counting import by_class, ranges, tidlists
from rulebase.counting.tidlists import Bitmaps
from rulebase.errors import RulebaseError
from rulebase.inference import batch
from rulebase.inference.calibration import calibrated
from rulebase.inference.decide import decide
from rulebase.learners import class_rules, coverage
from rulebase.learners.itemised import Itemised
from rulebase.learners.mmscba import METHODS, minimum_supports
from rulebase.learners.registry import fit, learner_options
from rulebase.learners.training import Training
from rulebase.table import Parts
from tests.learners import definitions
from tests.tables import example, table_of

NINE = {
    "given": {"min_count": 3, "sigma": 0, "supports": {"atr1=a3": 1, "class=B": 2}},
    "sigma": {"min_count": 1, "sigma": 0.5},
}


def learn(db, cells, algorithm, **options):
    training = Training.of(table_of(db, cells), list(cells)[-1])
    return fit(algorithm, training, learner_options(algorithm, options))


def printed(model):
    return [
        " & ".join(f"{c.column}={c.value}" for c in rule.conditions)
        + f" -> {rule.label} ({rule.correct}/{rule.matched})"
        for rule in model.rules
    ]


def as_tuples(model, cells):
    names = list(cells)
    return [
        (
            tuple((names.index(c.column), c.value) for c in rule.conditions),
            rule.label,
            rule.correct,
            rule.matched,
        )
        for rule in model.rules
    ]


def nine_case(text):
    return dict(zip(["atr1", "atr2", "atr3"], text.split(), strict=True))


def random_cells(rng, rows=None):
    """Few values and few rows, so that ties abound."""
    rows = rows or rng.randint(8, 40)
    cells = {
        f"x{place}": rng.choices([*"abc"[: rng.randint(1, 3)], *[None] * rng.randint(0, 1)], k=rows)
        for place in range(rng.randint(2, 5))
    }
    return cells | {"class": ["P", "Q", *rng.choices("PQR"[: rng.randint(2, 3)], k=rows - 2)]}


@pytest.mark.parametrize("setting", NINE)
@pytest.mark.parametrize("method", METHODS[:4])
def test_mmscba_worked_example(db, setting, method):
    expected = example("mmscba.expected.json")[setting]
    model = learn(db, example("nine.csv"), "mmscba", method=method, **NINE[setting])
    assert (printed(model), model.default.label) == (expected["rules"], expected["default"])
    for row, labels in expected["predictions"].items():
        assert decide(model, nine_case(row)).prediction == labels[METHODS.index(method)]
    for row, scores in expected.get("scores", {}).items() if method != "max_likelihood" else ():
        wanted = {label: s[0] if isinstance(s, list) else s for label, s in scores[method].items()}
        assert decide(model, nine_case(row)).scores == pytest.approx(wanted, abs=1e-6)


def test_minimum_supports_follow_sigma(db):
    expected = example("mmscba.expected.json")["sigma"]
    options = learner_options("mmscba", NINE["sigma"])
    data = Itemised.of(Training.of(table_of(db, example("nine.csv")), "class"), options)
    assert minimum_supports(data, options).tolist() == [*expected["mis"].values(), *expected["mcs"].values()]


def test_supports_come_from_a_file_as_counts_or_shares(db, tmp_path):
    path = tmp_path / "supports.csv"
    path.write_text(
        "\ufeffMy supports\r\nSupport;Column;Value;Why\r\n1;ATR1;a3;rare\r\n\r\n20%;class;B;\r\n", encoding="utf-8"
    )
    model = learn(db, example("nine.csv"), "mmscba", min_count=3, sigma=0, supports=path)
    assert printed(model) == example("mmscba.expected.json")["given"]["rules"]
    with pytest.raises(RulebaseError, match=r"no value 'a33'\. Did you mean 'a3'"):
        learn(db, example("nine.csv"), "mmscba", supports={"atr1=a33": 1})


def test_cba_worked_example(db):
    expected, options = example("cba.expected.json"), {"min_count": 2, "min_confidence": 0.5}
    assert printed(learn(db, example("nine.csv"), "mmscba", sigma=0, **options)) == expected["candidates"]
    model = learn(db, example("nine.csv"), "cba", **options)
    assert (printed(model), model.default.label) == (expected["rules"], expected["default"])


@pytest.mark.parametrize(("name", "variant"), list(itertools.product(["nine.csv", "nine_b3.csv"], ["ecarg", "ecarg2"])))
def test_ecarg_worked_example(db, name, variant):
    model = learn(db, example(name), variant, min_count=2, min_confidence=0.5)
    assert {"rules": printed(model), "default": model.default.label} == example("ecarg.expected.json")[name][variant]


@pytest.mark.parametrize("seed", range(30))
def test_mmscba_finds_every_rule_and_predicts_by_the_definition(db, seed):
    rng = random.Random(seed)
    cells = random_cells(rng)
    rows, method = definitions.rows_of(cells), METHODS[seed % 5]
    least, tenths, percent, length = (
        rng.randint(1, 4),
        rng.randint(0, 9),
        rng.choice([0, 50]),
        rng.randint(1, 5),
    )
    value = next(cell for cell in cells["x0"] if cell)
    rules = definitions.mmscba(rows, least, Fraction(tenths, 10), Fraction(percent, 100), length, {(0, value): 1})
    options = {
        "min_count": least,
        "sigma": f"0.{tenths}",
        "min_confidence": f"{percent}%",
        "max_length": length,
    }
    engine = rng.choice(["sql", "memory"])
    model = learn(db, cells, "mmscba", method=method, engine=engine, supports={f"x0={value}": 1}, **options)
    assert as_tuples(model, cells) == rules
    names = list(cells)[:-1]
    for _ in range(40):
        values = rng.choices(["a", "b", "c", None], k=len(names))
        expected = definitions.predict(rules, rows, set(enumerate(values)), method)
        assert decide(model, dict(zip(names, values, strict=True))).prediction == expected


@pytest.mark.parametrize("seed", range(15))
@pytest.mark.parametrize("algorithm", ["cba", "ecarg", "ecarg2"])
def test_list_learners_follow_their_definitions(db, seed, algorithm):
    rng = random.Random(seed)
    cells, least, percent = random_cells(rng), rng.randint(1, 3), rng.choice([40, 50, 60, 75])
    rows, confidence = definitions.rows_of(cells), Fraction(percent, 100)
    if algorithm == "cba":
        expected = definitions.prune(definitions.mmscba(rows, least, 0, confidence), rows)
    else:
        expected = definitions.ecarg(rows, least, confidence, algorithm)
    model = learn(db, cells, algorithm, min_count=least, min_confidence=f"{percent}%")
    assert (as_tuples(model, cells), model.default.label) == expected


@pytest.mark.parametrize("merged", [False, True])
@pytest.mark.parametrize("algorithm", ["mmscba", "cba", "ecarg2"])
def test_models_do_not_depend_on_blocks_batches_or_merged_rows(db, monkeypatch, algorithm, merged):
    rng = random.Random(3)
    cells = {name: rng.choices(["a", "a", "a", "b", "c", None], k=400) for name in "xyz"}
    cells["rare"] = ["z"] * 12 + [None] * 388  # absent from most blocks
    cells["class"] = [rng.choice("PPPQ" if x == y else "PQQR") for x, y in zip(cells["x"], cells["y"], strict=True)]
    whole = learn(db, cells, algorithm, min_count=8, min_confidence=0.65)
    monkeypatch.setattr(tidlists, "BLOCK_ROWS", 64)
    monkeypatch.setattr(class_rules, "_ROWS_A_CLASS", 1)
    monkeypatch.setattr(by_class, "RUN_ROWS", 256)
    monkeypatch.setattr(by_class, "MERGED_FROM", 1 if merged else 401)
    monkeypatch.setattr(ranges, "_PAIRS_AT_ONCE", 7)
    monkeypatch.setattr(coverage, "_BLOCKS_AT_ONCE", 2)
    monkeypatch.setattr(coverage, "_WORDS_A_BATCH", 8)
    assert len(whole.rules) > 2
    assert learn(db, cells, algorithm, min_count=8, min_confidence=0.65) == whole
    assert calibrated(whole, table_of(db, cells)) == whole  # which classifies the rows in SQL


def test_a_bound_stops_between_levels_and_says_so(db):
    cells = {f"s{place}": ["on", "off"] * 5 for place in range(12)} | {"class": ["run", "stop"] * 5}
    model = learn(db, cells, "mmscba", max_candidates=400)
    assert len(model.rules) == 2 * (12 + 66)
    assert "all rules of up to 2 items" in model.record.notes[0]
    assert "--max-candidates" in model.record.notes[0]
    assert learn(db, cells, "mmscba", max_length=2).record.notes == ()


def test_a_support_is_the_decimal_that_was_typed(db):
    cells = {"x": ["a"] * 7 + ["b"] * 93, "class": ["P"] * 7 + ["Q"] * 93}
    assert "x=a -> P (7/7)" in printed(learn(db, cells, "mmscba", min_support=0.07))
    assert "x=a -> P (7/7)" not in printed(learn(db, cells, "mmscba", min_support=0.071))


@pytest.mark.parametrize("method", ["max_likelihood", "laplace"])
def test_a_model_too_large_for_sql_answers_as_a_small_one_would(db, monkeypatch, method):
    cells = random_cells(random.Random(3), rows=60)
    small = learn(db, cells, "mmscba", method=method)
    monkeypatch.setattr(batch, "FEW_RULES", 0)
    assert learn(db, cells, "mmscba", method=method) == small


@pytest.mark.parametrize("seed", range(10))
def test_coverage_pruning_over_parts_equals_that_over_the_whole(db, monkeypatch, seed):
    class Split(Parts):
        def total(self, work):
            bits, places, weights = self.held
            parts = np.array_split(np.arange(len(weights)), 3)
            return [walk for words in parts for walk in work(Bitmaps(bits[:, words], places, weights[words]))]

    cells = random_cells(random.Random(seed), rows=150)
    whole = learn(db, cells, "cba", min_confidence=0.3)
    monkeypatch.setattr(tidlists, "Parts", Split)
    assert learn(db, cells, "cba", min_confidence=0.3) == whole
