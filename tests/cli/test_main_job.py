"""Load, learn, list, classify and evaluate, through the command line and from Python."""

import csv
import io
import subprocess
import sys

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import rulebase
from rulebase.cli.verbs import MODULES
from rulebase.counting import tidlists
from rulebase.learners.registry import LEARNERS
from tests.commands import PENGUINS, attempt, fail, succeed

GENTOO = {"island": "Biscoe", "bill_length_mm": "47.5", "bill_depth_mm": "14.2", "flipper_length_mm": "214"}
GENTOO |= {"body_mass_g": "4900", "sex": "?", "year": "2009"}
TYPED = [f"{name}={value}" for name, value in GENTOO.items()]


def as_json(*arguments):
    return succeed(*arguments, "--format", "json").json


def test_the_json_has_the_documented_keys(kb):
    rules = as_json("rules", kb)
    assert {"model", "algorithm", "target", "strategy", "default", "size", "rules"} <= set(rules)
    assert {"id", "conditions", "label", "matched", "correct"} <= set(rules["rules"][0])
    assert rules["size"] == sum(len(rule["conditions"]) for rule in rules["rules"])
    (figures,) = as_json("evaluate", kb, "--folds", 3)
    assert {"algorithm", "accuracy", "macro_f1", "rules", "size", "fit_seconds", "per_class", "confusion"} <= set(
        figures
    )
    assert figures["accuracy"] > 0.9
    assert figures["baseline"] == pytest.approx(152 / 344)


def test_a_file_and_a_typed_case_get_the_same_answers(kb):
    rows = as_json("classify", kb, PENGUINS)
    assert [row["species"] for row in rows] == pd.read_csv(PENGUINS).species.tolist()
    for row in rows[3::50]:
        (typed,) = as_json("classify", kb, *(f"{name.upper()}={row[name]}" for name in GENTOO))
        assert [*typed.values()][-3:] == [row["prediction"], row["probability"], row["rule"]]


def test_a_probability_is_the_smoothed_share_of_the_rows_decided(kb):
    rows = pd.DataFrame(as_json("classify", kb, PENGUINS))
    for _, decided in rows.groupby("rule"):
        right = (decided.species == decided.prediction).sum()
        assert decided.probability.iloc[0] == pytest.approx((right + 2 / 3) / (len(decided) + 2), abs=1e-4)


def test_python_takes_and_gives_frames(kb):
    frame = pd.read_csv(PENGUINS).set_axis(range(1000, 1344))
    opened = rulebase.open(kb)
    expected = [row["prediction"] for row in opened.classify(PENGUINS)]
    assert opened.classify(frame).prediction.to_dict() == dict(zip(frame.index, expected, strict=True))
    assert opened.classify(pl.from_pandas(frame))["prediction"].to_list() == expected
    assert opened.classify(pa.Table.from_pandas(frame))["prediction"].to_pylist() == expected
    assert opened.classify(GENTOO)["prediction"] == "Gentoo"
    again = opened.learn(frame, data="frame", target="species", algorithm="ecarg2", model="again")
    assert again.rules == opened.model("ecarg2").rules


def test_an_input_column_is_never_overwritten(kb):
    (row,) = as_json("classify", kb, *TYPED, "Prediction=mine")
    assert (row["Prediction"], row["rulebase_prediction"]) == ("mine", "Gentoo")


def test_one_query_loads_no_heavy_library(kb):
    script = "import sys; from rulebase.cli.verbs import run; code = run(sys.argv[1:]); print(code, *sys.modules)"
    done = subprocess.run([sys.executable, "-c", script, "classify", kb, *TYPED], capture_output=True, text=True)
    code, *modules = done.stdout.splitlines()[-1].split()
    assert code == "0"
    assert not {"numpy", "numba", "jinja2", "lark", "rich", "pandas", "pyarrow", "pydantic"}.intersection(modules)


def test_learning_again_adds_a_version_and_reuses_the_tidlists(kb, monkeypatch):
    monkeypatch.setattr(tidlists, "statement", None)  # building them would now fail
    again = as_json("learn", kb, PENGUINS, "--missing", "NA", "--algorithm", "ecarg2")
    assert (again["version"], again["target"]) == (2, "species")
    assert as_json("rules", kb)["rules"] == as_json("rules", kb, "--model", "ecarg2@1")["rules"]
    assert [each["version"] for each in as_json("info", kb)["datasets"]] == [1]
    assert as_json("sql", kb, "SELECT count(*) AS n FROM transactions") == [{"n": 344}]


def test_a_trial_never_changes_what_a_job_answers(kb):
    succeed("learn", kb, "--algorithm", "cba")
    assert "several models: cba, ecarg2" in fail("classify", kb, *TYPED)
    succeed("use", kb, "ecarg2@1")
    succeed("learn", kb, "--algorithm", "ecarg2", "--min-support", "20%")
    assert (as_json("rules", kb)["model"], as_json("rules", kb)["version"]) == ("ecarg2", 1)
    succeed("drop", kb, "ecarg2")
    assert as_json("rules", kb)["model"] == "cba"


def test_different_data_needs_replace(kb, write):
    other = write("penguins.csv", "x,species\na,P\nb,Q\n")
    assert "--replace" in fail("load", kb, other)
    assert as_json("load", kb, other, "--replace")["version"] == 2
    assert as_json("classify", kb, *TYPED)[0]["prediction"] == "Gentoo"


def test_appending_refreshes_the_tidlists(kb):
    first = as_json("rules", kb)["rules"][0]
    succeed("load", kb, PENGUINS, "--append")
    succeed("learn", kb, "--algorithm", "ecarg2")
    assert as_json("sql", kb, "SELECT count(*) AS n FROM transactions") == [{"n": 688}]
    assert as_json("rules", kb)["rules"][0]["matched"] > first["matched"]


def test_rules_are_filtered_and_sorted(kb):
    succeed("learn", kb, "--algorithm", "mmscba", "--max-length", 2)
    everything = as_json("rules", kb, "--model", "mmscba")["rules"]
    wanted = [
        rule
        for rule in everything
        if rule["label"] == "Gentoo"
        and any(each["column"] == "sex" for each in rule["conditions"])
        and rule["correct"] * 5 >= rule["matched"] * 4
    ]
    filters = ["--class", "gentoo", "--column", "SEX", "--min-confidence", "80%", "--sort", "support", "--limit", 4]
    found = csv.DictReader(io.StringIO(succeed("rules", kb, "--model", "mmscba", *filters, "--format", "csv").out))
    assert len(wanted) > 4
    assert [row["id"] for row in found] == [rule["id"] for rule in sorted(wanted, key=lambda r: -r["correct"])[:4]]


def test_testing_on_training_rows_is_reported(kb):
    outcome = succeed("evaluate", kb, "--test", PENGUINS, "--format", "json")
    assert "344 of 344 test rows also occur in the training data" in outcome.err
    assert sum(each["used"] for each in outcome.json[0]["usage"]) == 344
    assert outcome.json[0]["drift"] == []


def test_drift_names_the_rule_that_moved(tmp_path, write):
    kb, rows = tmp_path / "kb.rulebase", "x,y,c\n" + "a,k,P\n" * 60 + "b,k,Q\n" * 50 + "c,k,R\n" * 40
    succeed("learn", kb, write("old.csv", rows), "--algorithm", "ecarg")
    new = write("new.csv", rows.replace("b,k,Q", "b,k,P", 25))
    (moved,) = as_json("evaluate", kb, "--test", new)[0]["drift"]
    assert (moved["conditions"], moved["measure"], moved["was"], moved["now"]) == ("x = 'b'", "confidence", 1, 0.5)


def test_cuts_come_from_the_training_folds_only(tmp_path, write):
    """Each fold alone suggests a cut that misplaces the other's nearest rows."""
    rows = [(1, "a")] * 9 + [(3, "b")] * 9 + [(4, "a")] * 9 + [(9, "b")] * 9
    kb = tmp_path / "kb.rulebase"
    succeed("learn", kb, write("t.csv", "x,c\n" + "".join(f"{x},{c}\n" for x, c in rows)), "--algorithm", "ecarg2")
    assert as_json("evaluate", kb, "--fold-file", write("folds.txt", "0\n" * 18 + "1\n" * 18))[0]["accuracy"] == 0.5


def test_cross_validation_learns_an_upstream_model_again(tmp_path, write):
    """The hint equals the class, and its model can only recall it: held out, it must be useless."""
    rows = "".join(f"k{i},{'PQ'[i % 2]},{'PQ'[i % 2]}\n" * 2 for i in range(20))
    kb = tmp_path / "kb.rulebase"
    succeed("load", kb, write("t.csv", "key,hint,c\n" + rows))
    succeed("learn", kb, "--target", "hint", "--ignore", "c", "--algorithm", "ecarg", "--model", "up")
    succeed("learn", kb, "--target", "c", "--using", "up", "--ignore", "key", "--algorithm", "ecarg")
    assert as_json("classify", kb, "key=k3", "--model", "ecarg")[0]["prediction"] == "Q"
    assert as_json("evaluate", kb, "--model", "ecarg", "--group", "key", "--folds", 2)[0]["accuracy"] <= 0.5
    assert "cycle: up -> ecarg -> up" in fail("learn", kb, "--target", "hint", "--using", "ecarg", "--model", "up")


def test_every_algorithm_is_compared_on_the_same_folds(kb):
    results = as_json("evaluate", kb, "--algorithm", "all", "--folds", 2)
    assert [each["algorithm"] for each in results] == list(LEARNERS)
    assert all(each["rows"] == 344 and each["accuracy"] > 0.75 for each in results)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["load", "absent.csv"], "absent.csv"),
        (["learn", "--target", "specie"], "no column 'specie'. Did you mean 'species'?"),
        (["learn", "one.csv"], "only the class 'same'"),
        (["learn", "empty.csv"], "no rows"),
        (["learn", "--algorithm", "ecarg", "--sigma", "0.2"], "ecarg does not use --sigma"),
        (["learn", "--algorithm", "cba", "--min-confidence", "80"], "80 is ambiguous"),
        (["learn", "--algorithm", "cba", "--min-support", "1"], "1 is ambiguous"),
        (["learn", "--algorithm", "cbaa"], "Did you mean 'cba'?"),
        (["learn", "--nonsense"], "--nonsense"),
        (["classify", "island=Biscoe"], "bill_length_mm"),
        (["classify", "island=Biscoe", "ISLAND=Dream"], "given twice"),
        (["evaluate", "--folds", "3", "--test", "one.csv"], "one or the other"),
        (["evaluate", "--time", "island"], "dates or numbers"),
        (["drop", "nothing"], "no model or dataset 'nothing'"),
        (["sql", "DROP TABLE models"], "cannot change the rulebase"),
    ],
)
def test_a_mistake_gets_one_message_and_changes_nothing(kb, write, monkeypatch, arguments, message):
    write("one.csv", "x,c\na,same\nb,same\n")
    write("empty.csv", "x,c\n")
    monkeypatch.chdir(kb.parent)
    before = kb.read_bytes()
    assert message in fail(arguments[0], kb, *arguments[1:])
    assert kb.read_bytes() == before


def test_a_failed_first_command_leaves_no_file(tmp_path, write):
    fail("learn", tmp_path / "new.rulebase", write("one.csv", "x,c\na,same\nb,same\n"))
    assert "no rulebase at" in fail("info", tmp_path / "new.rulebase")
    assert [path.name for path in tmp_path.iterdir()] == ["one.csv"]


def test_a_file_that_is_no_rulebase_is_left_alone(tmp_path, write):
    duckdb.connect(tmp_path / "other.duckdb").execute("CREATE TABLE mine AS SELECT 1").close()
    for path in (write("data.csv", "x,c\na,P\nb,Q\n"), tmp_path / "other.duckdb"):
        before = path.read_bytes()
        assert "is not a rulebase" in fail("load", path, PENGUINS)
        assert path.read_bytes() == before


@pytest.mark.parametrize("verb", MODULES)
def test_every_verb_has_help_with_an_example(verb):
    shown = succeed(verb, "--help").out
    assert f"\n  rulebase {verb} " in shown
    assert all(line[0].isupper() for line in shown.splitlines() if line.endswith(":") and line[:2] != "  ")
    assert f"  {verb} " in attempt("--help").out


def test_a_concept_that_the_data_lacks_has_a_report_but_no_usage(kb, write):
    succeed("import", kb, write("build.rules", "IF body_mass_g > 4500 THEN build = 'heavy'\nELSE build = 'light'\n"))
    succeed("report", kb, "--model", "build", "--output", page := kb.with_name("build.html"))
    assert "heavy" in page.read_text()
    assert "needs rows with a known 'build'" in fail("rules", kb, "--model", "build", "--usage")


def test_columns_may_be_named_with_commas_between_them(kb):
    model = rulebase.open(kb).learn(algorithm="ecarg", ignore="island, SEX", categorical=["year"])
    assert {column.name: column.kind.value for column in model.columns if not column.name.endswith(("_mm", "_g"))} == {
        "year": "text"
    }
