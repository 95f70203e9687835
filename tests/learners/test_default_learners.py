"""`compact` and `scorecard`, from tables to models."""

import json
from collections import Counter

import numpy as np
import pytest

from rulebase.database import Database, Resources
from rulebase.errors import RulebaseError
from rulebase.inference.decide import decide
from rulebase.learners.registry import fit, learner_options
from rulebase.learners.search import sample
from rulebase.learners.training import Training
from rulebase.model.conditions import Condition, Op, all_hold
from rulebase.model.text import conjunction_text
from tests.tables import table_of

both = pytest.mark.parametrize("algorithm", ["compact", "scorecard"])


def learn(db, algorithm, cells, **options):
    return fit(algorithm, Training.of(table_of(db, cells), "class"), learner_options(algorithm, options))


def cases(cells):
    return [dict(zip(cells, row, strict=True)) for row in zip(*cells.values(), strict=True)]


def answers(model, cells):
    return [decide(model, case).prediction for case in cases(cells)]


def accuracy(model, cells):
    return np.mean(np.array(answers(model, cells)) == cells["class"])


def taken(cells, rows):
    return {name: [values[row] for row in rows] for name, values in cells.items()}


def essence(model):
    return [rule._replace(matched=None, correct=None) for rule in (*model.rules, model.default)], model.scoring


def planted(seed=0, count=600, noise=0.1):
    """Three classes from three rules, with some classes drawn at random."""
    random = np.random.default_rng(seed)
    x, y, z = random.integers(1000, size=(3, count)) / 10
    colour = random.choice(["red", "green", "blue", "grey"], count)
    labels = np.select([(x > 60) & (colour != "red"), y <= 20, (x <= 25) & (y > 70)], ["a", "b", "b"], "c")
    labels = np.where(random.random(count) < noise, random.choice(["a", "b", "c"], count), labels)
    return {name: each.tolist() for name, each in {"x": x, "y": y, "z": z, "colour": colour, "class": labels}.items()}


def overlapping(count=1000):
    """The chance of `sick` is x / 2, so that it is never the likelier class."""
    random = np.random.default_rng(0)
    x = random.random(count)
    return {"x": x.tolist(), "class": np.where(random.random(count) < x / 2, "sick", "well").tolist()}


@both
def test_planted_rules_are_found_through_noise(db, algorithm):
    model = learn(db, algorithm, planted())
    assert accuracy(model, planted(1, noise=0)) > 0.94
    assert model.size <= (8 if algorithm == "compact" else 35)


@both
def test_probabilities_hold_on_new_rows(db, algorithm):
    model, fresh = learn(db, algorithm, planted(count=2000, noise=0.3)), planted(1, 2000, noise=0.3)
    stated = np.mean([decide(model, case).probability for case in cases(fresh)])
    assert stated == pytest.approx(accuracy(model, fresh), abs=0.03)


@both
def test_random_classes_give_next_to_no_rules(db, algorithm):
    assert learn(db, algorithm, planted(count=2000, noise=1)).size <= 6


def test_points_are_whole_numbers(db):
    model = learn(db, "scorecard", planted())
    assert all(rule.weight >= 1 and rule.weight % 1 == 0 for rule in model.rules)
    assert all(points > 0 and points % 1 == 0 for _, points in model.scoring.base)


@both
def test_one_exact_threshold_is_found_among_thousands_of_values(db, algorithm):
    x = np.random.default_rng(0).random(3000).tolist()
    cells = {"x": x, "class": ["high" if value > 0.6137 else "low" for value in x]}
    model = learn(db, algorithm, cells)
    assert (model.size, accuracy(model, cells)) == (1, 1)


def test_one_column_can_set_many_classes_apart(db):
    cells = {"x": [float(x) for x in range(80)] * 10, "class": [f"k{x}" for x in range(80)] * 10}
    assert accuracy(learn(db, "compact", cells), cells) > 0.95


def test_a_set_of_values_is_picked_from_hundreds(db):
    random = np.random.default_rng(0)
    codes, x = [f"p{code:03}" for code in random.integers(200, size=6000)], random.random(6000).tolist()
    risky = ("p007", "p050", "p123", "p199")
    labels = ["bad" if code in risky and value > 0.3 else "good" for code, value in zip(codes, x, strict=True)]
    model = learn(db, "compact", {"code": codes, "x": x, "class": labels})
    assert Condition("code", Op.IN, risky) in model.conditions


def test_a_column_with_thousands_of_values_is_searched(db):
    codes = [f"p{code}" for code in np.random.default_rng(0).integers(3000, size=8000)] + ["zz"] * 100
    model = learn(db, "compact", {"code": codes, "class": ["bad" if code == "zz" else "good" for code in codes]})
    assert [condition.value for condition in model.conditions] == ["zz"]


@both
def test_a_lookup_table_is_learned_from_its_repeats(db, algorithm):
    labels = np.random.default_rng(0).choice(["p", "q"], 60).tolist()
    cells = {"code": [f"c{code}" for code in range(60)] * 5, "class": labels * 5}
    assert accuracy(learn(db, algorithm, cells), cells) == 1


@both
def test_large_weights_do_not_pass_noise_off_as_evidence(db, algorithm):
    plain, weighted = (learn(db, algorithm, planted() | {"w": [w] * 600}, row_weight="w") for w in (1.0, 4096.0))
    assert weighted.size <= 1.5 * plain.size


@both
def test_rules_depend_on_neither_row_order_nor_threads(algorithm):
    cells, models = planted(noise=0.3), []
    for threads in (1, 3):
        with Database(Resources(threads=threads)) as db:
            models.append(learn(db, algorithm, taken(cells, np.random.default_rng(threads).permutation(600))))
    assert models[0] == models[1]


@both
@pytest.mark.parametrize("most_rows", [10_000, 400], ids=["all rows", "a sample"])
def test_whole_weights_equal_repeats_and_counts_are_from_all_rows(db, algorithm, most_rows, monkeypatch):
    monkeypatch.setattr(sample, "MOST_ROWS", most_rows)
    cells, random = planted(count=900), np.random.default_rng(0)
    weights = random.integers(4, size=900)
    repeats = taken(cells, random.permutation(np.repeat(np.arange(900), weights)))
    model = learn(db, algorithm, repeats)
    assert essence(model) == essence(learn(db, algorithm, cells | {"w": (weights * 1.0).tolist()}, row_weight="w"))
    assert bool(model.record.notes) == (most_rows == 400)
    assert accuracy(model, planted(1, noise=0)) > 0.85
    for rule in model.rules:
        found = Counter(case["class"] for case in cases(repeats) if all_hold(rule.conditions, case))
        assert (rule.matched, rule.correct) == (found.total(), found[rule.label])


@both
def test_fractional_weights_are_relative_and_never_an_input(db, algorithm):
    cells = overlapping()
    small, large = (
        learn(db, algorithm, cells | {"w": [unit * (5 if c == "sick" else 1) for c in cells["class"]]}, row_weight="w")
        for unit in (2**-10, 0.5)
    )
    assert small == large
    assert [column.name for column in small.columns] == ["x"]
    assert answers(small, {"x": [0.05, 0.7]}) == ["well", "sick"]


@both
@pytest.mark.parametrize("options", [{"class_weight": "balanced"}, {"class_weight": "sick=3"}, {"cost": "sick:well=3"}])
def test_weights_and_costs_move_the_boundary_to_where_they_break_even(db, algorithm, options):
    model = learn(db, algorithm, overlapping(3000), **options)
    assert answers(model, {"x": [0.1, 0.25, 0.75, 0.9]}) == ["well", "well", "sick", "sick"]


def test_a_list_answers_the_class_of_least_expected_cost_with_its_true_probability(db):
    cells = {"x": ["p"] * 100 + ["q"] * 100, "class": ["a"] * 50 + ["b"] * 20 + ["c"] * 30 + ["a"] * 100}
    decision = decide(learn(db, "compact", cells, cost={("a", "c"): 5, ("c", "a"): 5}), {"x": "p"})
    assert decision.prediction == "b"
    assert decision.probability == pytest.approx(0.2, abs=0.02)


@both
@pytest.mark.parametrize(("rules", "length", "least"), [(0, 3, 0.35), (1, 2, 0.69), (2, 1, 0.7), (2, 2, 0.88)])
def test_budgets_are_kept_and_used_well(db, algorithm, rules, length, least):
    model = learn(db, algorithm, planted(), max_rules=rules, max_length=length)
    assert len(model.rules) == rules
    assert all(len(rule.conditions) <= length for rule in model.rules)
    assert accuracy(model, planted(1, noise=0)) > least


@both
def test_a_higher_penalty_gives_a_smaller_model(db, algorithm):
    sizes = [learn(db, algorithm, planted(noise=0.3), size_penalty=times).size for times in (0.2, 1, 1000)]
    assert sizes[0] > sizes[1] > sizes[2] == 0


@both
def test_expert_rules_stay_and_the_learner_fills_in(db, algorithm, tmp_path):
    path = tmp_path / "expert.rules"
    path.write_text("IF y <= 20 AND x <= 60 THEN class = 'b'\nIF z >= 99.95 THEN class = 'a'\n")
    model = learn(db, algorithm, planted(), expert_rules=path, max_rules=6)
    assert [conjunction_text(rule.conditions) for rule in model.rules[:2]] == ["y <= 20 AND x <= 60", "z >= 99.95"]
    assert [rule.label for rule in model.rules[:2]] == ["b", "a"]
    assert len(model.rules) <= 6
    assert accuracy(model, planted(1, noise=0)) > 0.93
    recorded = json.dumps(model.record.options)
    assert path.name not in recorded
    assert learn(db, algorithm, planted(), **json.loads(recorded)) == model


@both
def test_an_expert_rule_may_cover_every_row(db, algorithm):
    model = learn(db, algorithm, planted(), expert_rules=["IF x >= 0 THEN class = 'a'"])
    assert model.rules[0].matched == 600
    assert (len(model.rules) == 1) == (algorithm == "compact")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"class_weight": "d=2"}, "no class 'd'"),
        ({"cost": "a:a=2"}, "two different classes"),
        ({"row_weight": "colour"}, "does not hold numbers"),
        ({"row_weight": "minus"}, "negative"),
        ({"row_weight": "zero"}, "zero in every row"),
        ({"expert_rules": ["IF x > 1 THEN class = 'a'"], "max_rules": 0}, "Raise --max-rules"),
        ({"expert_rules": ["IF x > 1 AND y > 1 THEN class = 'a'"], "max_length": 1}, "Raise --max-length"),
        ({"expert_rules": ["IF w > 1 THEN class = 'a'"]}, "'w'"),
    ],
)
def test_mistaken_controls_are_refused(db, options, message):
    with pytest.raises(RulebaseError, match=message):
        learn(db, "compact", planted(count=30) | {"minus": [-1.0] * 30, "zero": [0.0] * 30}, **options)


@both
@pytest.mark.parametrize("seed", range(20))
def test_degenerate_tables_give_a_model(db, algorithm, seed):
    random = np.random.default_rng(seed)
    count = int(random.choice([2, 3, 5, 60]))
    pools = [[1.0], [None], ["a"], ["a", None], [0.0, -0.0, None], ["a", "b"], [-1e308, 5e-324, 1e308], range(99)]
    cells = {}
    for name in "xyz"[: 1 + seed % 3]:
        pool = pools[random.integers(len(pools))]
        cells[name] = [pool[at] for at in random.integers(len(pool), size=count)]
        cells[name] = [float(cell) if isinstance(cell, int) else cell for cell in cells[name]]
    cells["class"] = ["p", "q", *random.choice(list("pqr"), count - 2).tolist()]
    cells["w"] = [1.0] + [float(seed % 5 > 0)] * (count - 1)
    model = learn(db, algorithm, cells, row_weight="w")
    for case in cases(cells):
        decision = decide(model, case)
        assert decision.prediction in model.classes
        assert 1 / len(model.classes) - 1e-3 <= decision.probability <= 1
