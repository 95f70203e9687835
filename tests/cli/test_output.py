"""What is written stays in order, stays text, and never destroys anything."""

import csv
import io
import json
import re
import shlex
import subprocess
import zipfile

import pandas as pd
import pytest
from python_calamine import CalamineWorkbook

from rulebase.cli.render import table_lines
from rulebase.export.targets import TARGETS
from tests.commands import COMMAND, PENGUINS, fail, succeed

FORMULAS = ["=1+1", "@SUM(A1)", "+cmd|' /C calc'!A0", "-2+3", "\t=1", "=-1"]
HARMLESS = ["-1", "+", "-", "<=50K", "-1.5e3", "+5%", "007", "a=b", "{=1+1}"]


@pytest.fixture
def notes(tmp_path, write):
    """A rulebase with a class that looks like a formula, and cases with awkward text."""
    succeed("learn", tmp_path / "n.rulebase", write("t.csv", "x,c\n" + "a,=P()\nb,-1\n" * 3), "--algorithm", "ecarg")
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows([("x", "=note"), *(("a", note) for note in FORMULAS + HARMLESS)])
    return tmp_path / "n.rulebase", write("cases.csv", text.getvalue())


@pytest.mark.parametrize("suffix", ["csv", "parquet", "jsonl", "json", "xlsx"])
def test_every_format_holds_the_answers_in_order(kb, suffix):
    output = kb.with_name(f"answers.{suffix}")
    succeed("classify", kb, PENGUINS, "--output", output)
    readers = {"csv": pd.read_csv, "parquet": pd.read_parquet, "json": pd.read_json}
    readers |= {
        "jsonl": lambda path: pd.read_json(path, lines=True),
        "xlsx": lambda p: pd.read_excel(p, engine="calamine"),
    }
    expected = pd.DataFrame(succeed("classify", kb, PENGUINS, "--format", "json").json)
    columns = ["species", "prediction", "probability", "rule"]
    assert readers[suffix](output)[columns].round(6).to_numpy().tolist() == expected[columns].to_numpy().tolist()
    assert {path.name for path in kb.parent.iterdir()} == {kb.name, output.name}


def test_formulas_stay_text_in_csv(notes):
    header, *rows = csv.reader(io.StringIO(succeed("classify", *notes, "--format", "csv").out))
    assert header[1] == "'=note"
    assert [row[1] for row in rows] == [f"'{note}" for note in FORMULAS] + HARMLESS
    assert rows[0][2] == "'=P()"
    assert [row["then"] for row in csv.DictReader(io.StringIO(succeed("rules", notes[0], "--format", "csv").out))][
        :2
    ] == ["'=P()", "-1"]


def test_formulas_stay_text_in_excel(notes, tmp_path):
    succeed("classify", *notes, "--output", tmp_path / "out.xlsx")
    assert b"<f" not in zipfile.ZipFile(tmp_path / "out.xlsx").read("xl/worksheets/sheet1.xml")
    _, *rows = (
        CalamineWorkbook.from_path(tmp_path / "out.xlsx").get_sheet_by_index(0, load_merged_cells=False).to_python()
    )
    assert [row[1] for row in rows] == [*FORMULAS, -1, *HARMLESS[1:]]


def test_control_characters_cannot_drive_the_terminal(notes):
    outcome = succeed("classify", notes[0], "x=\x1b[2Jnew\x9b")
    assert "\\u001b[2Jnew\\u009b" in outcome.out
    assert not {"\x1b", "\x9b"} & set(outcome.out + outcome.err)
    assert json.loads(succeed("classify", notes[0], "x=\x1b", "--format", "json").out)[0]["x"] == "\x1b"


def test_output_never_replaces_an_input_or_a_rulebase(kb, notes):
    (link := kb.with_name("link.csv")).symlink_to(notes[1])
    (disguised := kb.with_name("disguised.csv")).write_bytes(kb.read_bytes())
    for output in (notes[1], link, notes[0], kb, disguised):
        before = output.read_bytes()
        assert "Choose another --output" in fail("classify", *notes, "--output", output)
        assert output.read_bytes() == before


def test_a_failure_leaves_the_old_output_whole(kb, write):
    bad = write("bad.csv", PENGUINS.read_text() + "Adelie,Dream,long,18,190,3000,male,2008\n")
    output = write("answers.csv", "yesterday's")
    assert "long" in fail("classify", kb, bad, "--output", output)
    assert output.read_text() == "yesterday's"


def test_a_query_without_rows_still_has_a_header(kb):
    assert succeed("sql", kb, "SELECT 1 AS a, 2 AS b WHERE false", "--format", "csv").out == "a,b\n"


def test_a_closed_pipe_ends_quietly(kb):
    arguments = [*COMMAND, "sql", kb, "FROM range(200000)", "--format", "csv"]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as command:
        command.stdout.readline()
        command.stdout.close()
        assert (command.stderr.read(), command.wait()) == (b"", 0)


def test_no_export_holds_the_datas_dates_or_amounts(tmp_path, write):
    rows = "".join(f'{day}/07/1961,"${day},317",{"ab"[day > 20]}\n' for day in range(1, 31))
    succeed("learn", kb := tmp_path / "kb.rulebase", write("t.csv", "born,pay,c\n" + rows), "--algorithm", "ecarg")
    for target in TARGETS:
        assert not re.search("/07/1961|-07-13|,317|13317", succeed("export", kb, "--to", target).out)
    assert succeed("classify", kb, "born=02/07/1961", "pay=$2,317", "--format", "json").json[0]["prediction"] == "a"


def test_columns_align_past_wide_characters_and_one_long_cell():
    rows = [
        {"name": "企鹅", "n": 1200},
        {"name": "e\u0301", "n": None},
        {"name": "x" * 200, "n": 3},
        {"name": "ab", "n": 45},
    ]
    assert list(table_lines(rows)) == [
        "name      n",
        "----  -----",
        "企鹅  1,200",
        "e\u0301",
        "x" * 200 + "      3",
        "ab       45",
    ]


@pytest.mark.parametrize("message", ["it's plain", 'it\'s "$HOME" `x`'])
def test_the_recorded_command_can_be_run_again(kb, message):
    succeed(*(arguments := ["disable", str(kb), "r1", "-m", message]))
    recorded = succeed("history", kb, "--format", "json").json[-1]["command"]
    assert shlex.split(recorded) == ["rulebase", *arguments]
    assert recorded.endswith('"' if "$" not in message else "'")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["rules", "kb.rulebase", "--format", "jsn"], "Did you mean 'json'?"),
        (["move", "kb.rulebase", "r1", "first"], "integer"),
        (["disable", "kb.rulebase"], "Missing argument"),
        (["--threads", "1", "info", "kb.rulebase"], "The command comes first"),
        (["disable", "kb.rulebase", "r1", "-m", "caf\udce9"], "not UTF-8"),
    ],
)
def test_a_bad_command_line_is_refused_before_the_file_is_opened(arguments, message):
    assert message in fail(*arguments)


def test_a_csv_with_no_rows_keeps_its_header(tmp_path, write):
    baskets = write("b.csv", "tea,milk\n" * 3 + "jam\n")
    succeed("mine", kb := tmp_path / "b.rulebase", baskets, "--layout", "baskets", "--algorithm", "apriori")
    header, _ = succeed("recommend", kb, "tea", "--format", "csv").out.splitlines()
    assert succeed("recommend", kb, "jam", "--format", "csv").out.splitlines() == [header]
