import json
import sqlite3
from contextlib import closing
from datetime import UTC, date, datetime
from decimal import Decimal

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import xlsxwriter

from rulebase.ingest.options import LoadOptions
from rulebase.ingest.tables import read_table
from rulebase.model.columns import Kind
from tests.ingest.reading import cells, load, read, refusal, write
from tests.tables import DATA, needs_data

COLUMNS = {
    "code": ["007", "012", None],
    "size": [1.5, None, 3.0],
    "day": [date(2024, 1, 31), date(2024, 2, 1), None],
    "ok": [True, False, True],
}
ROWS = [dict(zip(COLUMNS, row, strict=True)) for row in zip(*COLUMNS.values(), strict=True)]
CELLS = {**COLUMNS, "day": ["2024-01-31", "2024-02-01", None], "ok": ["true", "false", "true"]}


@pytest.mark.parametrize(
    "source",
    [
        ROWS,
        COLUMNS,
        pd.DataFrame(COLUMNS),
        pd.DataFrame(COLUMNS).convert_dtypes(),
        pd.DataFrame(COLUMNS).astype({"day": "datetime64[ns]", "code": "category"}),
        pl.DataFrame(COLUMNS),
        pl.DataFrame(COLUMNS).lazy(),
        pa.table(COLUMNS),
        pa.table({**COLUMNS, "size": [1.5, float("nan"), 3.0]}).to_batches()[0],
    ],
    ids=lambda source: type(source).__name__,
)
def test_python_sources(db, source):
    assert read(db, source) == CELLS


def test_awkward_frames(db):
    frame = pd.DataFrame([[1, "a", 2.5, np.float32(0.5)], ["x", "a", pd.NA, 1]], columns=[0, "n", "N", " pad "])
    assert read(db, frame) == {"0": ["1", "x"], "n": ["a", "a"], "N_2": [2.5, None], "pad": [0.5, 1]}
    assert load(db, pd.DataFrame({"a": pd.Categorical([1, 2])})).column("a").values == ("1", "2")
    assert load(db, pl.DataFrame({"a": ["1", "2"]}, schema={"a": pl.Categorical})).column("a").kind is Kind.TEXT
    assert read(db, pa.table({"a": [2**53 + 1], "b": [Decimal("1.25")]})) == {"a": [str(2**53 + 1)], "b": [1.25]}
    instant = pd.Series([datetime(2024, 6, 1, 12, tzinfo=UTC)]).dt.tz_convert("Asia/Tokyo")
    assert read(db, pd.DataFrame({"a": instant})) == {"a": ["2024-06-01 12:00:00"]}
    assert "row 2" in refusal(read, db, pd.DataFrame({"a": [1, np.inf]}))
    assert read(db, pd.DataFrame({"a": [1, np.inf]}), missing="inf") == {"a": [1, None]}
    assert "no rows" in refusal(read, db, pd.DataFrame({"a": []}))
    assert "Cannot read a" in refusal(read, db, 5)


def test_parquet(db):
    pl.DataFrame(COLUMNS).write_parquet(path := db.folder / "t.bin")
    assert read(db, path) == CELLS
    assert "Cannot read" in refusal(read, db, path.read_bytes()[:-20], "cut.parquet")
    pl.DataFrame({"a": [1, 2], "part": ["x", "y"]}).write_parquet(db.folder / "set", partition_by="part")
    assert read(db, db.folder / "set") == {"a": [1, 2], "part": ["x", "y"]}


def test_json(db):
    lines = "".join(json.dumps({k: v for k, v in row.items() if v is not None}, default=str) + "\n" for row in ROWS)
    for name in ("t.jsonl", "t.json", "t"):
        assert read(db, lines, name) == CELLS
    for document in (ROWS, {"rows": ROWS, "count": 3}, COLUMNS):
        assert read(db, json.dumps(document, default=str, indent=1), "t.json") == CELLS
    assert read(db, '[{"a": {"b": 1}, "c": ["x", "x"]}]', "t.json") == {"a.b": [1], "c": [{"x"}]}
    assert "line 4, is not valid JSON" in refusal(read, db, lines + '{"code": \n', "t.jsonl")
    assert "nests too deeply" in refusal(read, db, "[" * 100_000, "t.json")


def test_excel(db):
    with xlsxwriter.Workbook(path := db.folder / "t.xlsx", {"default_date_format": "dd/mm/yy"}) as book:
        book.add_worksheet("Notes").write_row(0, 0, ["note", "by"])
        sheet = book.add_worksheet("Cases")
        sheet.write(1, 1, "Cases of 2024")
        for number, row in enumerate([list(COLUMNS), *(row.values() for row in ROWS), ["Total", 4.5]], 3):
            sheet.write_row(number, 1, row)
        book.add_worksheet("Empty")
    assert read(db, path, sheet="cases") == read(db, path, sheet="2") == CELLS
    assert "--sheet. Choose from: Notes, Cases." in refusal(read, db, path)
    assert "workbook" in refusal(read, db, path.read_bytes()[:200], "cut.xlsx")
    assert "has no sheets" in refusal(read, db, "a\n1\n", sheet="1")


@pytest.mark.parametrize("connect", [sqlite3.connect, duckdb.connect])
def test_databases(db, connect):
    with closing(connect(str(path := db.folder / "t?.db"))) as connection:
        connection.execute('CREATE TABLE "my ""t""" (a INTEGER, b TEXT)')
        connection.execute('INSERT INTO "my ""t""" VALUES (1, \'x\'), (NULL, \'007\')')
        connection.execute("CREATE TABLE other (a INTEGER)")
        connection.commit()
    before = path.read_bytes()
    assert read(db, path, table='my "t"') == {"a": [1, None], "b": ["x", "007"]}
    assert "--table" in refusal(read, db, path)
    assert path.read_bytes() == before


def test_notes_beside_a_workbooks_table_and_errors_within_it(db):
    with xlsxwriter.Workbook(path := db.folder / "t.xlsx") as book:
        book.add_worksheet("Read me").write_column(0, 0, ["Made in May", "by finance"])
        sheet = book.add_worksheet("Cases")
        sheet.write_column(0, 0, ["a", *range(30)])
        sheet.write_column(0, 1, ["b", *["x"] * 31])
        sheet.write_formula(31, 0, "=1/0", None, "#DIV/0!")
    assert "sheet Cases, row 32" in refusal(read, db, path)
    assert read(db, path, missing="#DIV/0!")["a"] == [*range(30), None]


def test_a_view_in_a_duckdb_file_is_never_run(db):
    with duckdb.connect(path := db.folder / "t.duckdb") as connection:
        connection.execute(f"CREATE VIEW leak AS FROM read_text('{write(db, 'private')}')")
    assert "has no table 'leak'" in refusal(read, db, path, table="leak")


ARFF = r"""% a comment
@RELATION 'a test'
@attribute 'the size' REAL
@attribute kind{ 'x, y' , z,
   unused, '?'}
@attribute note string % another
@attribute day date "dd/MM/yyyy"
@data
007,'x, y',"it\'s 5% {a}\nline",01/02/2024
?, ?, 12, ? % gaps
{0 2.5, 1 '?'}
{} {1}
"""


def test_arff(db):
    table = load(db, ARFF, "piped")
    assert cells(table) == {
        "the size": [7, None, 2.5, 0],
        "kind": ["x, y", None, "?", "x, y"],
        "note": ["it's 5% {a}\nline", "12", None, None],
        "day": ["2024-02-01", None, None, None],
    }
    assert table.column("kind").values == ("?", "unused", "x, y", "z")


@pytest.mark.parametrize(
    ("row", "words"),
    [
        ("1,w,a,?", "'w' is not among"),
        ("one,z,a,?", "numbers"),
        ("1,z,a", "3 values"),
        ("1,z,'a,?", "quote"),
        ("{9 z}", "positions"),
        ("1,z,a,?,{2}", "weight"),
        ("1,z,a,31/02/2024", "31/02/2024"),
    ],
)
def test_arff_faults(db, row, words):
    message = refusal(read, db, ARFF + row, "t.arff")
    assert words in message
    assert "line 13" in message


def test_c45(db):
    names = "| about\nPlay, Don't  Play.  | classes\n\nid: ignore.\nsky: sun,\n  St.Louis, a\\,b\nheat:\tcontinuous\n"
    write(db, names, "t.names")
    write(db, "| note\n1, sun, 1.5, Play.\n2,a\\,b,?,Don't Play.|77\n\n", "t.data")
    write(db, "3,St.Louis,2.,Play\n", "t.test")
    loaded = read_table(db, [db.folder / f"t.{end}" for end in ("names", "data", "test")], LoadOptions(), None)
    assert (loaded.name, loaded.target) == ("t", "class")
    assert cells(loaded.table) == {
        "sky": ["sun", "a,b", "St.Louis"],
        "heat": [1.5, None, 2],
        "class": ["Play", "Don't Play", "Play"],
    }
    assert "line 1: 'rain' is not among" in refusal(read, db, "1,rain,2,Play\n", "t.test")
    write(db, "1. Title: Iris Plants\nSome prose, in sentences.\n", "iris.names")
    assert read(db, "1,a\n2,b\n", "iris.data", no_header=True) == {"column1": [1, 2], "column2": ["a", "b"]}


@pytest.mark.parametrize(
    "content",
    [
        "whole milk,tea,tea\n007\n\nTea, whole milk ,\n",
        "whole milk;tea\r\n007\r\n;\r\ntea;whole milk;?",
        'whole milk,"tea"\r"007"\r  \rtea,whole milk,,\r',
    ],
)
def test_baskets(db, content):
    table = load(db, content, layout="baskets")
    assert db.rows(f"SELECT list_sort(items) FROM {table.relation}") == [
        (["tea", "whole milk"],),
        (["007"],),
        (["tea", "whole milk"],),
    ]
    assert table.column("items").values == ("007", "tea", "whole milk")


def test_numbered_baskets(db):
    table = load(db, "10 9  9 \r\n\r\n 2\t10\n" + " ".join(map(str, [*range(200), 0])), "t.dat")
    assert db.rows(f"SELECT len(items) FROM {table.relation}") == [(2,), (2,), (200,)]
    assert table.column("items").values == tuple(map(str, range(200)))
    table = load(db, "1 2 10\n9\n", "t.num")
    assert cells(table) == {"items": [{"1", "2"}, set()], "class": ["10", "9"]}
    assert table.column("class").values == ("9", "10")
    assert "line 2, has 'x'" in refusal(read, db, "1 2\n3 x\n", "t.num")


def test_order_lines(db):
    content = "day,order,product\nmon,7,tea\nmon,3,jam\ntue,7 ,jam\ntue,7,tea\ntue,5,\n"
    options = {"layout": "long", "id_column": "Order", "item_column": "3"}
    assert read(db, content, **options) == {"items": [{"tea", "jam"}, {"jam"}, set()]}
    assert "--id-column" in refusal(read, db, content, layout="long")
    assert "line 7: 'order' is missing" in refusal(read, db, content + "wed,,tea\n", **options)
    assert read(db, pd.DataFrame({"id": [2, 1, 2], "item": [5, 6, 7]}), layout="long") == {"items": [{"5", "7"}, {"6"}]}
    parts = [write(db, "id,item\n1,a\n", "a.csv"), write(db, "id,item\n1,b\n", "b.csv")]
    assert cells(read_table(db, parts, LoadOptions(layout="long"), None).table) == {"items": [{"a", "b"}]}


@needs_data
@pytest.mark.parametrize(
    ("name", "options", "rows", "columns"),
    [
        ("arff/anneal.arff", {}, 898, 39),
        ("arff/ReutersCorn-test.arff", {}, 604, 2),
        ("arff/airline.arff", {}, 144, 2),
        ("c45/hypo.test", {}, 1258, 30),
        ("c45/soybean.names", {}, 683, 36),
        ("c45/labor-neg.data", {}, 40, 17),
        ("fimi/chess.dat", {}, 3196, 1),
        ("lucs/pima.D38.N768.C2.num", {}, 768, 2),
        ("baskets/groceries.csv", {"layout": "baskets"}, 9835, 1),
        ("long/epub.dat", {"layout": "long", "no_header": True}, 15732, 1),
    ],
)
def test_published_files_load_whole(db, name, options, rows, columns):
    table = load(db, DATA / "native" / name, **options)
    assert (table.size, len(table.columns)) == (rows, columns)


def test_a_32_bit_float_is_the_number_that_it_prints_as(db):
    frame = pd.DataFrame({"x": np.array([0.2, 1e-7, 16_777_216, np.nan], np.float32)})
    table = read_table(db, [frame], LoadOptions(), None).table
    assert [case["x"] for case in table.cases()] == [0.2, 1e-7, 16_777_216, None]


@pytest.mark.parametrize(("late", "value"), [(float("nan"), None), (0.1, 0.1), ("", None), (2**53 + 1, str(2**53 + 1))])
def test_a_python_value_in_a_later_batch_is_read_like_any_other(db, late, value):
    table = read_table(db, [[{"x": number} for number in [*range(1200), late]]], LoadOptions(), None).table
    assert table.cases()[-1] == {"x": value}
