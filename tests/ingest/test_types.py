import random
import re
from datetime import datetime, timedelta

import pytest

from rulebase.ingest import inference, recoding
from rulebase.ingest.notation import plain_pattern, read_as, read_number
from rulebase.ingest.summary import summarise
from rulebase.ingest.survey import cast_sql
from rulebase.model.columns import Kind
from rulebase.table import plain
from tests.ingest.reading import cells, column, load, noticed, read, refusal


@pytest.mark.parametrize(
    ("written", "values"),
    [
        (["1", "1.5", "-2e-8", ".5", "+3", "4."], [1, 1.5, -2e-8, 0.5, 3, 4]),
        (["1,234.5", "12,000,000", "1,23,456"], [1234.5, 12e6, 123456]),
        (["1.234,5", "1.234", "7"], [1234.5, 1234, 7]),
        (["1\u00a0234,5", "1'000"], [1234.5, 1000]),
        (["45,000", "900"], [45000, 900]),
        (["$1,200.50", "-$3", "($4)", "$-5", "6"], [1200.5, -3, -4, -5, 6]),
        (["12,5 €", "3 €"], [12.5, 3]),
        (["12%", "0.5 %", "0"], [12, 0.5, 0]),
        (["−1", "2.5-", "１２"], [-1, -2.5, 12]),
        (["1", "NA", "n/a", "NULL", "NaN", " ?", ""], [1, *[None] * 6]),
        (["2024/2/1", "3 Mar 2024", "April 4th, 2024"], ["2024-02-01", "2024-03-03", "2024-04-04"]),
        (["01/02/2024", "13/02/2024"], ["2024-02-01", "2024-02-13"]),
        (["1/2/2024", "2/13/2024"], ["2024-01-02", "2024-02-13"]),
        (["01.02.2024"], ["2024-02-01"]),
        (["2024-01-31", "2024-01-31T23:30:00-01:30"], ["2024-01-31 00:00:00", "2024-02-01 01:00:00"]),
        (["9:05", "12:00:01.5 AM", "1:00 pm"], ["09:05:00", "00:00:01.500000", "13:00:00"]),
    ],
)  # fmt: skip
def test_numbers_and_dates_as_people_write_them(db, written, values):
    assert column(db, written)[1] == values


@pytest.mark.parametrize(
    "written",
    [
        ["007", "12"],
        ["2", "3", "4", "more"] * 30,
        ["NA", "null", "None", "west"],
        ["true", "false"],
        ["1.2.10", "1.3.11"],
        ["10-19", "20-29"],
        ["2²", "3²"],
        ["9007199254740993", "9007199254740995"],
        [*map(str, range(10001, 10100)), "02134"],
        ["A", "a", "AA", "Aa"],
    ],
)
def test_text_stays_as_written(db, written):
    assert column(db, written)[1] == written


def test_what_could_be_read_in_two_ways_stops(db):
    assert "--date-format dmy or --date-format mdy" in refusal(column, db, ["01/02/2024", "03/04/2024"])
    assert column(db, ["01/02/2024"], date_format="MM/DD/YYYY")[1] == ["2024-01-02"]
    assert column(db, ["20240131", "20240201"], date_format="%Y%m%d")[1] == ["2024-01-31", "2024-02-01"]
    assert "line 2: '1.234'" in refusal(read, db, "a;b\n1.234;x\n")
    assert read(db, "a;b\n1.234;x\n", decimal="comma")["a"] == [1234]
    assert read(db, "a;b\n1.234;0,5\n")["a"] == [1234]
    assert read(db, "a;b\n1.234;0.5\n")["a"] == [1.234]
    assert "mixes units" in refusal(column, db, ["$1", "€2"])
    assert "mixes units" in refusal(column, db, ["12%", "0.12"])


def test_an_odd_cell_among_many_numbers_stops_and_each_remedy_works(db):
    written = [*map(str, range(40)), "lost"]
    assert re.search(r"'lost' \(.*line 42\).*--missing 'lost'", refusal(column, db, written))
    assert column(db, written, missing="lost")[1] == [*range(40), None]
    for remedy in ({"categorical": "X"}, {"ignore": "x"}, {"target": "x"}):
        assert column(db, written, **remedy)[1] == written
    (kept, _), notices = noticed(column, db, [*written, "lost", "lost"])
    assert kept.kind is Kind.TEXT
    assert "'lost'" in notices


def test_missing_markers(db):
    content = "a,b,c\n-999.0,0,NA\n1,0,x\n0,2,-999\n"
    assert read(db, content, missing=["-999", "NA", "b=0"]) == {
        "a": [None, 1, 0],
        "b": [None, None, 2],
        "c": [None, "x", None],
    }


def test_spellings_of_a_word_are_one_value(db):
    written = ["yes", "Yes", "Yes", " YES ", "no"]
    (found, values), notices = noticed(column, db, written)
    assert values == ["Yes"] * 4 + ["no"]
    assert (found.values, found.spellings) == (("Yes", "no"), {"YES": "Yes", "yes": "Yes"})
    assert "--keep-case" in notices
    assert column(db, written, keep_case=True)[0].values == ("YES", "Yes", "no", "yes")


@pytest.mark.parametrize("labels", [["1.0", "2.50"], ["+1", "-1"], ["31/01/2024", "01/02/2024"], ["1,5", "2"]])
def test_labels_come_back_as_spelled(db, labels):
    table = load(db, "x;y\n" + "".join(f"a;{label}\n" for label in labels))
    assert table.column("y").kind.ordered
    assert cells(table.with_categories("y"))["y"] == labels
    assert summarise(table, "y").classes == dict.fromkeys(labels, 1)


def test_identifiers(db, monkeypatch):
    written = [f"e\u0301{number} " for number in range(2500)] + ["?"]
    tidy = [f"é{number}" for number in range(2500)] + [None]
    found, values = column(db, written)
    assert (found.identifier, len(found.values), values) == (True, 2500, tidy)
    assert not column(db, written, categorical="x")[0].identifier
    monkeypatch.setattr(inference, "MAX_LISTED_IDENTIFIERS", 100)
    found, values = column(db, written)
    assert (found.identifier, found.values, values) == (True, (), tidy)


def test_categorical_numbers_keep_their_order(db):
    assert column(db, ["10", "9", "-1.5"], categorical="x")[0].values == ("-1.5", "9", "10")


@pytest.mark.parametrize("rows", [5, 200, 3500])
def test_unusual_spellings_in_bulk(db, monkeypatch, rows):
    """Few go in a CASE, more in a list, and many in a join."""
    monkeypatch.setattr(recoding, "_COPIED_ROWS", 0)
    generator = random.Random(rows)
    amounts = [generator.randrange(10**8) / 100 for _ in range(rows)]
    moments = [datetime(2020, 1, 13) + timedelta(minutes=7 * number) for number in range(rows)]
    lines = (f'"${amount:,.2f}",{moment:%d/%m/%Y %H:%M}\n' for amount, moment in zip(amounts, moments, strict=True))
    assert read(db, "a,b,c\n" + "".join(line[:-1] + ",x\n" for line in lines) + ",NA,x\n") == {
        "a": [*amounts, None],
        "b": [*map(str, moments), None],
        "c": ["x"] * (rows + 1),
    }


@pytest.mark.parametrize(("kind", "style"), [(Kind.NUMBER, "."), (Kind.NUMBER, ","), (Kind.TIMESTAMP, "ymd")])
def test_duckdb_reads_plain_spellings_as_python_does(db, kind, style):
    generator = random.Random(1)
    if kind is Kind.NUMBER:
        numbers = [generator.uniform(-9, 9) * 10.0 ** generator.randint(-30, 30) for _ in range(500)]
        written = [
            form.format(number).replace(".", style) for number in numbers for form in ("{}", "{:.3f}", "{:.20e}")
        ]
    else:
        written = [f"2023-{generator.randint(0, 13):02}-{generator.randint(0, 32):02}T23:59:59.{n}" for n in range(500)]
        written += [f"2024-02-29 09:30{end}" for end in ("", ":01Z", ":01.5+00", ":01+00:00")]
    written = list(filter(re.compile(plain_pattern(kind, style)).fullmatch, written))
    cast = db.rows(f"SELECT {cast_sql('cell', kind, style)} FROM unnest(?) AS t(cell)", [written])
    assert len(written) >= 500
    assert [plain(value) for (value,) in cast] == [read_as(kind, text, style) for text in written]


@pytest.mark.parametrize(
    "text", ["", "-", ".", "$", "1,23", "1,2345", "(1", "--1", "1e", "1e999", "1e-999", "$1%", "00"]
)
def test_not_numbers(text):
    assert read_number(text) is None


def test_summary(db):
    rows = (
        f"T{n},{n},{n % 3},{'?' if n < 5 else 'ab'[n % 3 > 0]},{n % 2 * 10 + n % 5},{'pq'[n % 2]}\n"
        for n in range(4500)
    )
    summary = summarise(load(db, "ticket,line,size,kind,refund,class\n" + "".join(rows)), "class")
    assert (summary.rows, summary.classes) == (4500, {"p": 2250, "q": 2250})
    assert summary.columns[2:4] == [
        {"name": "size", "type": "number", "missing": 0, "values": "0 to 2"},
        {"name": "kind", "type": "text", "missing": 5, "values": "2 values: b, a"},
    ]
    assert [warning.rpartition(": ")[2] for warning in summary.warnings] == ["'ticket'.", "'line'.", "'refund'."]
