"""An export reads a cell as `classify` does, or gives no answer."""

import runpy
import sqlite3

import duckdb
import numpy as np
import pytest

from rulebase.errors import RulebaseError
from rulebase.export.engines.base import EngineError
from rulebase.model.language.parse import parse_model
from tests.export.judging import PROGRAMS, SPELLED, answers, exported, in_engines

NOTHING = dict.fromkeys(column.name for column in SPELLED.inputs)

UNREADABLE = [
    {"dose": "1,5"},
    {"dose": "1.234.567"},
    {"dose": "-"},
    {"euros": "2.125"},
    {"euros": " -12.345"},
    {"day": "2024-02-1"},
    {"day": "0000-00-00"},
    {"day": "2024-02-01 23:30:00-05"},
    {"seen": "2024-02-01 09:3"},
]


def python_module(model, folder):
    (folder / "model.py").write_text(exported("python", model)[0], encoding="utf-8")
    return runpy.run_path(str(folder / "model.py"))


@in_engines()
def test_cells_are_read_as_the_data_wrote_them(target, engine):
    worked = [
        *(("smoker", cell, "smokes") for cell in ("yes", "YES", "yEs", " Yes\t", "\xa0Yes\r\n", "\u3000Yes\u2009")),
        *(("smoker", cell, "listed") for cell in ("cafe\u0301", "CAFÉ", "A", "NA")),
        *(("smoker", cell, "other") for cell in ("a", "yeS", "null")),
        *(("smoker", cell, "unknown") for cell in ("", " ? ", "unknown")),
        *(("dose", cell, "low dose") for cell in ("4.5", " -998 ", "1e-3")),
        *(("dose", cell, "unknown") for cell in ("", "?", ".", "NA", "nan", "-999", "-999.0", -999.0, "10")),
        *(("price", cell, "dear") for cell in ("$1,200", "1001", 1000.5)),
        *(("price", cell, "unknown") for cell in ("1.50", "-1.0", "N/A")),
        *(("euros", cell, "cheap") for cell in ("2,125", "1.25", "1.2340", "0.234", "-1234.567")),
        *(("day", cell, "early") for cell in ("01/02/2024", "2024-02-01", "2024-02-01 17:00:00")),
        *(("seen", cell, "late") for cell in ("2024-02-01T09:30", "2024-02-01 09:30:00.000", "2024-02-02")),
        *(("seen", cell, "unknown") for cell in ("2024-02-01T09:29:59.9", "2024-02-01", "null")),
    ]
    if target in ("rules", "json"):  # A typed case with a date that could be read either way is refused.
        worked.remove(("day", "01/02/2024", "early"))
    found = answers(target, engine, SPELLED, [NOTHING | {name: cell} for name, cell, _ in worked], typed=False)
    assert [(name, cell, answer[0]) for (name, cell, _), answer in zip(worked, found, strict=True)] == worked


@in_engines(*PROGRAMS)
def test_text_that_could_be_misread_gets_no_answer(target, engine):
    for cell in UNREADABLE:
        with pytest.raises(EngineError):
            answers(target, engine, SPELLED, [NOTHING | cell], typed=False)
            pytest.fail(f"{cell} got an answer")


@in_engines()
def test_a_number_is_never_taken_for_thousands(target, engine):
    found = answers(target, engine, SPELLED, [NOTHING | {"euros": cell} for cell in (2.125, -1.234, 123.456)])
    assert [answer[0] for answer in found] == ["cheap", "cheap", "unknown"]


@pytest.mark.parametrize("cell", ["5-", "1e", "e5", ".", "1..2", "--5", "1-2", "1e5.0"])
def test_sqlite_does_not_read_the_start_of_a_text_as_a_number(cell):
    connection = sqlite3.connect(":memory:")
    connection.execute("CREATE TABLE cases AS SELECT ? AS x", [cell])
    with pytest.raises(sqlite3.OperationalError, match="integer overflow"):
        connection.execute(exported("sql", parse_model("IF x > 1 THEN y = 'a'"))[0]).fetchall()


@pytest.mark.parametrize("kind", ["DECIMAL(4, 3)", "FLOAT", "TINYINT"])
def test_duckdb_s_narrow_types_are_numbers_too(kind):
    model = parse_model("COLUMN x NUMBER NOTATION ','\nIF x < 3 THEN y = 'a'")
    connection = duckdb.connect()
    connection.execute(f"CREATE TABLE cases AS SELECT 2.125::{kind} AS x")
    assert connection.execute(exported("sql", model)[0]).fetchall()[0][1] == "a"


def test_a_32_bit_float_is_the_number_that_it_prints_as(tmp_path):
    model = parse_model("IF x <= 0.2 THEN y = 'a'")
    connection = duckdb.connect()
    connection.execute("CREATE TABLE cases AS SELECT 0.2::FLOAT AS x")
    assert connection.execute(exported("sql", model)[0]).fetchall()[0][1] == "a"
    assert python_module(model, tmp_path)["classify"]({"x": np.float32(0.2)}) == "a"


@pytest.mark.parametrize("target", PROGRAMS)
def test_a_date_format_that_looks_like_iso_is_refused(target):
    rules = "COLUMN day DATE NOTATION '{}'\nIF day > '2024-01-15' THEN y = 'a'"
    exported(target, parse_model(rules.format("%Y-%m-%d")))
    with pytest.raises(RulebaseError, match="'day' reads as %Y-%d-%m"):
        exported(target, parse_model(rules.format("%Y-%d-%m")))


def test_python_takes_numpy_s_nan_for_missing_and_text_for_no_basket(tmp_path):
    module = python_module(parse_model("COLUMN x TEXT ('a')\nIF x IS MISSING THEN y = 'b'"), tmp_path)
    assert module["classify"]({"x": np.float32("nan")}) == "b"
    with pytest.raises(ValueError, match="as a set of items"):
        python_module(parse_model("IF HAS 'tea' THEN y = 'b'"), tmp_path)["classify"]("tea,jam")
