"""The tutorial's commands, and the examples on the two pages about editing, run as they are printed."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import duckdb

import rulebase
from rulebase.model.language.parse import parse_model
from tests.commands import succeed

DOCS = Path(__file__).parents[2] / "docs"


def examples(page, *languages):
    blocks = re.findall(r"^```(\w+)\n(.*?)^```", (DOCS / page).read_text(), re.S | re.M)
    return [(language, text) for language, text in blocks if language in languages]


def run(line):
    program, *arguments = shlex.split(line)
    if program == "python":
        return subprocess.check_output([sys.executable, *arguments], text=True)
    return succeed(*arguments).out


def test_the_tutorial(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shown = ""
    for language, text in examples("tutorial.md", "sh", "text"):
        if language == "sh":
            shown = "".join(map(run, text.splitlines()))
        else:
            assert text.strip() in shown
    assert rulebase.open("birds.rulebase").diff(2, 3).effect.worse >= 24
    with duckdb.connect() as engine:
        engine.execute("CREATE TABLE cases AS FROM read_csv('penguins.csv', nullstr = 'NA')")
        answers = engine.sql(Path("species.sql").read_text()).select("species, prediction").fetchall()
    assert sum(actual == answer for actual, answer in answers) > 0.9 * 344


def test_the_other_examples(tmp_path, monkeypatch, empty):
    monkeypatch.chdir(tmp_path)
    for _, text in examples("rule-language.md", "rules") + examples("maintaining.md", "rules"):
        assert parse_model(text).rules
    [(_, least)] = examples("rule-language.md", "json")
    assert empty.import_rules(text=least).model.default.label == "yes"
    [(_, code)] = examples("maintaining.md", "python")
    exec(code, {})
