"""Small tables of the kinds that break rule learners. Each folder's expected.md says what must hold."""

import csv
import os
import random

import pytest

from rulebase.learners.registry import LEARNERS
from tests.commands import process, succeed
from tests.tables import FIXTURES

CASES = FIXTURES / "cases"


@pytest.fixture
def learn(tmp_path):
    def learn_case(case, *options):
        kb = tmp_path / "kb.rulebase"
        notices = succeed("learn", kb, CASES / case / "train.csv", *options).err
        return kb, succeed("rules", kb, "--format", "json").json, notices

    return learn_case


def answers(kb, case):
    return succeed("classify", kb, CASES / case / "query.csv", "--format", "json")


def conditions(model):
    return [condition for rule in model["rules"] for condition in rule["conditions"]]


@pytest.mark.parametrize("algorithm", ["compact", "scorecard"])
@pytest.mark.parametrize("case", sorted(path.name for path in CASES.iterdir()))
def test_expected_labels(learn, case, algorithm):
    rows = answers(learn(case, "--algorithm", algorithm)[0], case).json
    assert [row["prediction"] for row in rows] == [row["expected"] for row in rows] != []


@pytest.mark.parametrize("algorithm", LEARNERS)
def test_no_rule_mentions_a_useless_column(learn, algorithm):
    _, model, notices = learn("identifier_and_constant_columns", "--algorithm", algorithm)
    assert {condition["column"] for condition in conditions(model)} == {"priority"}
    assert "ticket" in notices


def test_dates_read_as_dates(learn):
    assert all("2021-06" < each["value"] < "2022-04" for each in conditions(learn("date_column")[1]))


def test_one_condition_decides_the_dense_table(learn):
    assert 1 <= len(learn("dense_table_explosion")[1]["rules"]) <= 2


def test_rows_without_a_class_are_counted(learn):
    kb, _, notices = learn("missing_cells")
    assert "Set aside 3 rows" in notices
    assert succeed("classify", kb, "pressure=?", "seal=", "--format", "json").json[0]["prediction"] in (
        "keep",
        "replace",
    )


def test_missing_is_tested_as_such(learn):
    assert {each["op"] for each in conditions(learn("missing_is_the_signal")[1])} <= {"is missing", "is known"}


def test_no_signal_gives_the_default_alone(learn):
    kb, model, _ = learn("no_signal")
    assert model["rules"] == []
    assert answers(kb, "no_signal").json[0]["probability"] == pytest.approx(0.75, abs=0.02)


def test_a_tiny_threshold_is_not_rounded(learn):
    assert all(2.9e-08 <= each["value"] <= 7e-08 for each in conditions(learn("tiny_scale_numbers")[1]))


def test_a_rare_class_shows_its_recall(learn):
    assert succeed("evaluate", learn("rare_class")[0], "--format", "json").json[0]["per_class"]["fraud"]["recall"] == 1


def test_an_unseen_category_gets_an_answer_and_a_notice(learn):
    kb, *_ = learn("unseen_category")
    assert "orbit" in answers(kb, "unseen_category").err
    outcome = succeed("classify", kb, "packaging=crate", "carrier=east", "--format", "json")
    assert outcome.json[0]["prediction"] in ("damaged", "intact")
    assert "crate" in outcome.err


def test_tied_rules_repeat_whatever_the_order_threads_or_hash_seed(tmp_path):
    header, *rows = csv.reader((CASES / "tied_rules" / "train.csv").read_text().splitlines())
    outputs = set()
    for seed in (1, 2):
        random.Random(seed).shuffle(rows)
        (data := tmp_path / "t.csv").write_text("\n".join(map(",".join, [header, *rows])))
        script = "".join(f"learn {data} --algorithm {name}\n" for name in LEARNERS if name != "tfpc")
        environment = os.environ | {"PYTHONHASHSEED": str(seed)}
        outcome = process("shell", tmp_path / f"{seed}.rulebase", "--threads", seed, input=script, env=environment)
        assert outcome.code == 0, outcome.err
        outputs.add(outcome.out)
    assert len(outputs) == 1
