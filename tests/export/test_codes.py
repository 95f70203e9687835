"""Programs read the code 05 as the number 5. Given that number, an export answers as `classify` does."""

from decimal import Decimal

import duckdb
import pandas as pd
import pytest

import rulebase
from rulebase.export.engines.base import EngineError
from rulebase.model.language.parse import parse_model
from tests.export.judging import answers, assert_agrees, exported, in_engines

RULES = """
COLUMN ward TEXT ('00', '05', '07', '1.50', '02', '002', '3.5', '9', 'none') MISSING ('', '-99')
IF ward = '05' THEN y = 'five'
IF ward IN ('1.50', '3.5') THEN y = 'half'
IF ward IN ('00', '02', '9') THEN y = 'ends'
IF ward IS MISSING THEN y = 'missing'
ELSE y = 'other'
"""
MODEL = parse_model(RULES)
NUMBERS = {5: "five", 1.5: "half", 3.5: "half", 0: "ends", 9: "ends", -99: "missing", 7: "other", 2: "other"}
TEXTS = {"05": "five", "1.50": "half", "5": "other", "1.5": "other", "none": "other", "": "missing", " 5": "other"}


def test_classify_gives_the_worked_answers(tmp_path):
    kb = rulebase.open(tmp_path / "kb.rulebase")
    kb.import_rules(text=RULES, model="wards")
    for worked in (NUMBERS, TEXTS):
        assert list(kb.classify(pd.DataFrame({"ward": list(worked)}))["prediction"]) == list(worked.values())
        assert [kb.classifier()({"ward": cell})["prediction"] for cell in worked] == list(worked.values())


@in_engines("python", "clips", "prolog", "dmn")
def test_a_number_is_the_category_that_spells_it(target, engine):
    worked = [*NUMBERS.items(), *((float(number), label) for number, label in NUMBERS.items()), *TEXTS.items()]
    found = answers(target, engine, MODEL, [{"ward": cell} for cell, _ in worked])
    assert [answer[0] for answer in found] == [label for _, label in worked]


@in_engines("sql")
@pytest.mark.parametrize("kind", ["INTEGER", "DOUBLE PRECISION", "DECIMAL(6, 3)", "TEXT"])
def test_so_it_is_in_sql(target, engine, kind):
    worked = TEXTS if kind == "TEXT" else {n: y for n, y in NUMBERS.items() if kind != "INTEGER" or n == int(n)}
    (query,) = engine.run.args
    rows = query(*exported(target, MODEL), {"place": "INTEGER", "ward": kind}, list(enumerate(worked)))
    assert [row[2] for row in sorted(rows)] == list(worked.values())


def test_an_enum_is_text_and_a_decimal_is_a_number():
    connection = duckdb.connect()
    connection.execute("CREATE TABLE cases AS SELECT unnest(['05', '5'])::ENUM('05', '5') AS ward")
    assert {row[:2] for row in connection.execute(exported("sql", MODEL)[0]).fetchall()} == {
        ("05", "five"),
        ("5", "other"),
    }
    exec(exported("python", MODEL)[0], module := {})
    assert module["classify"]({"ward": Decimal("3.500")}) == "half"


@in_engines("pmml")
@pytest.mark.parametrize("cell", [5.0, "5", 1.5, -99.0])
def test_pmml_refuses_what_could_be_a_number_or_text(target, engine, cell):
    with pytest.raises(EngineError):
        answers(target, engine, MODEL, [{"ward": cell}])


@in_engines()
def test_the_codes_verify(target, engine):
    assert_agrees(target, engine, MODEL)


@in_engines("python", "clips", "prolog", "dmn")
def test_a_model_may_name_a_thousand_codes(target, engine):
    codes = ", ".join(f"'{number:05}'" for number in range(1000))
    model = parse_model(f"COLUMN zip TEXT\nIF zip IN ({codes}) THEN y = 'near'\nELSE y = 'far'")
    found = answers(target, engine, model, [{"zip": cell} for cell in (999, 1000, "00999")])
    assert [answer[0] for answer in found] == ["near", "far", "near"]
