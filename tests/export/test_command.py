"""`export` as a user meets it."""

import csv
import io
import json
import re
import runpy
import shutil
import sqlite3

import duckdb
import pytest

import rulebase
from rulebase.export import verification
from rulebase.export.formats.clips import Clips
from rulebase.export.probes import Probe
from rulebase.export.targets import TARGETS
from rulebase.export.verification import Trial, generated_trials
from rulebase.model.columns import name_key
from tests.commands import PENGUINS, fail, succeed
from tests.export.judging import assert_agrees, in_engines
from tests.tables import DATA, FIXTURES, needs_data

CASES = sorted(path.name for path in (FIXTURES / "cases").iterdir())


@pytest.fixture(scope="module")
def kb(tmp_path_factory):
    path = tmp_path_factory.mktemp("private-folder") / "kb.rulebase"
    succeed("learn", path, PENGUINS, "--target", "species", "--algorithm", "ecarg2", "--model", "birds")
    return path


def text_rows(path):
    text = path.read_text(encoding="utf-8-sig")
    return list(csv.DictReader(io.StringIO(text), delimiter=";" if ";" in text.partition("\n")[0] else ","))


def classified(kb, path):
    """A file's cells, untouched, each with the answer that `classify` gives it."""
    model, trials = kb.model(), []
    for row, answer in zip(text_rows(path), kb.classify(path), strict=True):
        by_key = {name_key(name): cell for name, cell in row.items()}
        cells = {column.name: by_key[name_key(column.name)] for column in model.inputs}
        trials.append(Trial(Probe(cells, {}, typed=False), list(answer.values())[-3:], 1))
    return trials


@pytest.fixture(scope="module")
def learned(tmp_path_factory):
    """From each small table: a model, and its own files and generated rows to try it on."""
    found = []
    for number, case in enumerate(CASES):
        kb, folder = rulebase.open(tmp_path_factory.mktemp(case) / "kb.rulebase"), FIXTURES / "cases" / case
        model = kb.learn(folder / "train.csv", algorithm=("compact", "scorecard")[number % 3 == 2])
        files = [trial for name in ("train.csv", "query.csv") for trial in classified(kb, folder / name)]
        found.append((model, list({repr(each.probe): each for each in files + generated_trials(model)}.values())))
    return found


@in_engines()
def test_models_learned_from_awkward_tables(target, engine, learned):
    for model, trials in learned:
        assert_agrees(target, engine, model, trials)


@needs_data
@pytest.mark.parametrize("options", [{"algorithm": "cba"}, {"algorithm": "mmscba", "method": "laplace"}])
def test_clips_and_sqlite_answer_a_public_table_as_classify_does(tmp_path, options):
    kb, path = rulebase.open(tmp_path / "kb.rulebase"), DATA / "tables" / "credit-g.csv"
    model = kb.learn(path, max_length=2, **options)
    trials = classified(kb, path)
    assert len(trials) == 1000
    assert_agrees("clips", verification.ENGINES["clips"][0], model, trials)
    assert_agrees("sql", verification.ENGINES["sql"][1], model, trials)


@pytest.mark.parametrize("target", TARGETS)
def test_it_names_the_model_and_leaks_nothing(kb, tmp_path, target):
    text = succeed("export", kb, "--to", target).out
    assert succeed("export", kb, "--output", output := tmp_path / f"out{TARGETS[target]}").out == ""
    assert output.read_bytes().decode() == text
    assert "birds" in text and "version" in text and "matched" in text
    assert not any(secret in text for secret in ("private-folder", str(PENGUINS), "--algorithm"))


@pytest.mark.parametrize("target", TARGETS)
def test_an_identifier_s_values_stay_out(tmp_path, target):
    table = FIXTURES / "cases" / "identifier_and_constant_columns" / "train.csv"
    (kb := rulebase.open(tmp_path / "kb.rulebase")).learn(table, algorithm="ecarg2")
    text = kb.export(target)
    assert not [row["ticket"] for row in text_rows(table) if row["ticket"] in text]


@pytest.mark.parametrize("target", ["rules", "json"])
def test_importing_it_again_changes_no_answer(kb, tmp_path, target):
    succeed("export", kb, "--to", target, "--output", tmp_path / "copy.txt")
    succeed("import", tmp_path / "new.rulebase", tmp_path / "copy.txt")
    assert rulebase.open(tmp_path / "new.rulebase").classify(PENGUINS) == rulebase.open(kb).classify(PENGUINS)


def test_sql_keeps_rows_and_columns_and_adds_three(kb):
    text = succeed("export", kb, "--to", "sql", "--table", 'my "birds"').out
    expected = [
        [row[key] for key in ("prediction", "probability", "rule")] for row in rulebase.open(kb).classify(PENGUINS)
    ]
    rows = text_rows(PENGUINS)
    duck, lite = duckdb.connect(), sqlite3.connect(":memory:")
    duck.execute('CREATE TABLE "my ""birds""" AS FROM read_csv(?, nullstr = \'NA\')', [str(PENGUINS)])
    lite.execute(f'CREATE TABLE "my ""birds""" ({", ".join(f"{name} TEXT" for name in rows[0])})')
    lite.executemany(
        f'INSERT INTO "my ""birds""" VALUES ({", ".join("?" * len(rows[0]))})', [[*r.values()] for r in rows]
    )
    for connection in (duck, lite):
        cursor = connection.execute(text)
        assert [column[0] for column in cursor.description] == [*rows[0], "prediction", "probability", "rule"]
        assert [list(row[-3:]) for row in cursor.fetchall()] == expected


def test_sql_never_overwrites_an_input_column(tmp_path):
    kb = rulebase.open(tmp_path / "kb.rulebase")
    rows = [{"Rule": "ab"[n % 2], "probability": n, "prediction": "xy"[n % 2]} for n in range(20)]
    kb.learn(rows, data="rows", algorithm="ecarg2", ignore="probability")
    connection = duckdb.connect()
    connection.execute("CREATE SCHEMA s; CREATE TABLE s.t AS SELECT 'b' AS Rule, 7 AS probability, 'x' AS prediction")
    cursor = connection.execute(kb.export("sql", table="s.t", verify=True))
    row = dict(zip([column[0] for column in cursor.description], cursor.fetchall()[0], strict=True))
    assert row == kb.classify({"Rule": "b", "probability": 7, "prediction": "x"})


def test_the_python_module(kb, tmp_path):
    succeed("export", kb, "--to", "python", "--output", tmp_path / "birds.py")
    module, opened = runpy.run_path(str(tmp_path / "birds.py")), rulebase.open(kb)
    row = {f" {name.upper()}": cell for name, cell in text_rows(PENGUINS)[200].items()}
    answer = {key: opened.classify(row)[key] for key in ("prediction", "probability", "rule")}
    assert module["decide"](row) == answer
    assert module["classify"](row) == module["decide"](row).prediction == "Gentoo"
    with pytest.raises(ValueError, match="has no column"):
        module["classify"]({})


def test_verify_reports_agreement(kb, tmp_path):
    to_file = succeed("export", kb, "--to", "clips", "--verify", "--output", tmp_path / "birds.clp")
    assert to_file.out.startswith("CLIPS agrees with the model on all 344 stored rows and ")
    piped = succeed("export", kb, "--to", "clips", "--verify")
    assert (piped.out, piped.err) == ((tmp_path / "birds.clp").read_text(), to_file.out)


def test_verify_fails_on_a_disagreement_and_keeps_the_old_file(kb, tmp_path, monkeypatch):
    right = Clips.test
    monkeypatch.setattr(Clips, "test", lambda self, condition: right(self, condition).replace("<=", "<"))
    (output := tmp_path / "birds.clp").write_text("old")
    assert "CLIPS disagrees" in fail("export", kb, "--to", "clips", "--verify", "--output", output)
    assert output.read_text() == "old"


def test_verify_says_how_to_install_an_absent_engine(kb, monkeypatch):
    monkeypatch.setenv("PATH", "")
    for name in ("RULEBASE_KIE", "RULEBASE_POSTGRES", "JAVA_HOME"):
        monkeypatch.delenv(name, raising=False)
    for target, remedy in [("prolog", "apt-get install"), ("pmml", "pip install"), ("dmn", "npm install")]:
        assert remedy in fail("export", kb, "--to", target, "--verify")
    assert "Not verified in PostgreSQL" in succeed("export", kb, "--to", "sql", "--verify").err


def test_verify_samples_the_rows_for_a_large_model(kb, monkeypatch):
    monkeypatch.setattr(verification, "MOST_RULE_TRIES", 5 * (1 + len(rulebase.open(kb).model().rules)))
    assert re.search(r"Verifying \d+ of the 344 stored rows", succeed("export", kb, "--to", "json", "--verify").err)


def test_verify_without_the_data(kb, tmp_path):
    succeed("drop", copy := shutil.copy(kb, tmp_path), "--data", "penguins")
    report = succeed("export", copy, "--to", "json", "--verify").err
    assert "generated rows only" in report and "0 stored rows" in report


def test_a_template_of_one_s_own(kb, tmp_path):
    (template := tmp_path / "mine.j2").write_text(
        "{{ model.name }}@{{ model.version }} {{ default.label | sql }}\n"
        "{% for rule in rules %}\n{{ [rule.id, rule.conditions[0].column, rule.label] | tojson }}\n{% endfor %}\n"
    )
    model = rulebase.open(kb).model()
    first, *lines = succeed("export", kb, "--template", template).out.splitlines()
    assert first == f"birds@1 '{model.default.label}'"
    assert list(map(json.loads, lines)) == [[r.name, r.conditions[0].column, r.label] for r in model.rules]
    assert "is an input" in fail("export", kb, "--template", template, "--output", template)


def test_a_template_for_a_page_escapes_the_rules(kb, tmp_path):
    (template := tmp_path / "page.html.j2").write_text("{% for rule in rules %}{{ rule.text }}{% endfor %}")
    text = succeed("export", kb, "--template", template).out
    assert "&lt;=" in text and "<" not in text


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("\n{{ model.__class__.__mro__ }}", "line 2: access to attribute '__class__'"),
        ("{{ model.record.command }}", "has no attribute 'record'"),
        ("{% include 'mine.j2' %}", "cannot load other files"),
        ("\n\n{% for %}", "line 3"),
        ("{{ 1 / 0 }}", "division by zero"),
    ],
)
def test_a_template_s_mistake_is_one_message(kb, tmp_path, source, message):
    (template := tmp_path / "mine.j2").write_text(source)
    assert message in fail("export", kb, "--template", template, "--output", tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "either --to"),
        (["--to", "sql", "--template", "x"], "either --to"),
        (["--to", "clisp"], "Did you mean 'clips'"),
        (["--to", "clips", "--table", "t"], "only to --to sql"),
        (["--to", "sql", "--table", " "], "needs the name of a table"),
        (["--template", "absent.j2"], "Cannot read absent.j2"),
        (["--template", "x", "--verify"], "no engine"),
    ],
)
def test_mistaken_options(kb, arguments, message):
    assert message in fail("export", kb, *arguments)


def test_the_rulebase_is_never_the_output(kb):
    before = kb.read_bytes()
    fail("export", kb, "--to", "sql", "--output", kb)
    assert kb.read_bytes() == before
