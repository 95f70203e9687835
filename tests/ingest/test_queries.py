import subprocess
import sys
from datetime import date, datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from rulebase.database import identifier
from rulebase.ingest.options import LoadOptions, ReadOptions
from rulebase.ingest.queries import read_case, read_cases, read_cell, read_like
from rulebase.ingest.tables import append_table
from rulebase.model.columns import Column, Kind
from rulebase.table import plain
from tests.ingest.reading import cells, load, noticed, refusal, write

SIZE = Column("size", Kind.NUMBER, missing=("", "?", "-999"))
PRICE = Column("price", Kind.NUMBER, notation=",€")
DAY = Column("day", Kind.DATE, notation="mdy")
CITY = Column("city", Kind.TEXT, ("007", "2", "NA", "Zürich", "true"), {"zÜrich": "Zürich"})
ITEMS = Column("items", Kind.BASKET, ("tea", "whole milk"))

TEXTS = [
    (SIZE, " 1e3", 1000), (SIZE, "1,234.5", 1234.5), (SIZE, "1,5", 1.5), (SIZE, "n/a", None), (SIZE, "-999.0", None),
    (PRICE, "1,234", 1.234), (PRICE, "1.5", 1.5), (PRICE, "2 €", 2),
    (DAY, "01/02/2024", "2024-01-02"), (DAY, "13/02/2024", "2024-02-13"), (DAY, "2024-02-01 09:30", "2024-02-01"),
    (CITY, "ZU\u0308RICH ", "Zürich"), (CITY, "zÜrich", "Zürich"), (CITY, "NA", "NA"), (CITY, "007", "007"),
    (CITY, "7", "7"), (CITY, "?", None), (ITEMS, "Tea, whole milk", {"tea", "whole milk"}),
]  # fmt: skip
VALUES = [
    (SIZE, 3, 3), (SIZE, np.float32(0.2), 0.2), (SIZE, Decimal("1.234"), 1.234), (SIZE, True, 1), (SIZE, np.nan, None),
    (SIZE, -999, None), (SIZE, pd.NA, None), (PRICE, 1.234, 1.234), (DAY, date(2024, 2, 1), "2024-02-01"),
    (DAY, datetime(2024, 2, 1, 9), "2024-02-01"), (DAY, np.datetime64("2024-02-01", "ns"), "2024-02-01"),
    (DAY, pd.NaT, None), (CITY, 2.0, "2"), (CITY, np.int64(2), "2"), (CITY, np.True_, "true"), (CITY, None, None),
    (CITY, np.nan, None), (ITEMS, ["TEA", "jam", "tea"], {"tea", "jam"}),
]  # fmt: skip


def answered(db, source, columns, **options):
    cases = read_cases(db, source, columns, ReadOptions(**options))
    rows = db.rows(f"SELECT {', '.join(cases.cells.values())} FROM {cases.relation}")
    return [tuple(map(plain, row)) for row in rows]


@pytest.mark.parametrize(("column", "text", "value"), TEXTS)
def test_typed_text_and_files_are_read_alike(db, column, text, value):
    assert read_cell(column, text) == value
    assert answered(db, write(db, f'other,{column.name.upper()}\nx,"{text}"\n'), [column]) == [(value,)]


@pytest.mark.parametrize(("column", "given", "value"), VALUES)
def test_python_values_and_frames_are_read_alike(db, column, given, value):
    assert read_cell(column, given) == value
    for source in (pd.DataFrame({column.name: [given]}), [{column.name: given}]):
        assert answered(db, source, [column]) == [(value,)]


@pytest.mark.parametrize(
    ("column", "text", "words"),
    [
        (SIZE, "big", "'big'"),
        (SIZE, "12%", "no % sign"),
        (PRICE, "$2", "were in €"),
        (PRICE, "1.234", "1.234"),
        (Column("day", Kind.DATE), "01/02/2024", "01/02/2024"),
        (DAY, "45000", "45000"),
    ],
)
def test_what_cannot_be_read_is_refused(db, column, text, words):
    assert words in refusal(read_cell, column, text)
    message = refusal(answered, db, write(db, f"other,{column.name}\nx,\nx,{text}\n"), [column])
    assert words in message
    assert "line 3" in message


def test_a_case_is_matched_by_name():
    columns = [SIZE, CITY, DAY]
    case, notices = noticed(read_case, {" SIZE": "2", "city": "Oslo", "other": 1}, columns, [SIZE, CITY])
    assert case == {"size": 2, "city": "Oslo"}
    assert "'Oslo'" in notices
    assert "day=?" in refusal(read_case, {"size": 1}, columns, [SIZE, DAY])
    assert "twice" in refusal(read_case, {"size": 1, "Size": 2}, columns, [SIZE])


def test_a_typed_query_imports_no_reader():
    code = "import sys, rulebase.ingest.queries; print({'numpy', 'rulebase.ingest.sources'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_every_row_is_answered_and_given_back_untouched(db):
    cases, notices = noticed(read_cases, db, write(db, "rowid;Size\n007;1,50\n;\nb;?\n;\n"), [SIZE], ReadOptions())
    assert "empty rows" in notices
    select = ", ".join([*map(identifier, cases.names), cases.cells["size"]])
    assert db.rows(f"SELECT {select} FROM {cases.relation}") == [
        ("007", "1,50", 1.5),
        (None, None, None),
        ("b", "?", None),
        (None, None, None),
    ]
    assert answered(db, write(db, 'size\n1\n\n""\n2\n""\n'), [SIZE]) == [(1,), (None,), (None,), (2,), (None,)]
    sparse = write(db, "city,size,day\n2,1,\n,,\nNew York City,,\nSource: ledger,,\n")
    assert answered(db, sparse, [CITY]) == [("2",), (None,), ("New York City",)]
    assert answered(db, write(db, "size,city\n"), [SIZE, CITY]) == []
    assert "no column 'city'" in refusal(answered, db, write(db, "size\n1\n"), [SIZE, CITY])


def test_baskets_to_answer_need_no_layout(db):
    assert answered(db, write(db, "whole milk\ntea\n", "q.txt"), [ITEMS]) == [({"whole milk"},), ({"tea"},)]
    assert read_cases(db, write(db, "order,item\n1,tea\n"), [ITEMS], ReadOptions(layout="long")).names == (
        "order",
        "items",
    )


def test_a_test_file_lists_unseen_values(db):
    table = read_like(db, write(db, "city,size,day\nOslo,1,x\n"), [CITY], ReadOptions(), optional=[SIZE, PRICE, DAY])
    assert cells(table) == {"city": ["Oslo"], "size": [1]}
    assert table.column("city").values == ("007", "2", "NA", "Oslo", "Zürich", "true")


def test_appending(db):
    def appended(content, **options):
        return append_table(db, table, [write(db, content, "more.csv")], LoadOptions(**options))

    table = load(db, "code,size,note,day,ok\n007,1.0,,2024-01-31,Yes\n")
    both = appended("OK;day;note;size;code\nyes;2024-02-01 09:30;5;2,5;12\nno;;;;12\nNo;;;;12\nno;;;;\n")
    assert cells(both) == {
        "code": ["007", "12", "12", "12", None],
        "size": [1, 2.5, None, None, None],
        "note": [None, 5, None, None, None],
        "day": ["2024-01-31 00:00:00", "2024-02-01 09:30:00", None, None, None],
        "ok": ["Yes", "Yes", "no", "no", "no"],
    }
    assert db.rows(f'SELECT " row" FROM {both.relation}') == [(number,) for number in range(5)]
    assert both.column("ok").values == ("Yes", "no")
    assert both.with_categories("size").column("size").values == ("1.0", "2,5")
    assert "lacks 'note'" in refusal(appended, "code,size,day,ok\n1,1,,x\n")
    assert "line 2" in refusal(appended, "code,size,note,day,ok\n1,big,,,x\n")
    row = "code,size,note,day,ok\n1,-9,,,x\n"
    assert cells(appended(row, missing=("-9",)))["size"] == [1, None]
    assert "--replace" in refusal(appended, row, missing=("1",))
    assert "--replace" in refusal(appended, row, categorical=("size",))


def test_untested_columns_give_notices_and_never_errors(db):
    ticket = Column("ticket", Kind.TEXT, ("T1",), identifier=True)
    given = {"size": "1", "city": "Oslo", "day": "soon", "ticket": "T2"}
    for _, notices in (
        noticed(read_case, given, [CITY, DAY, ticket, PRICE], [SIZE]),
        noticed(read_cases, db, [given], [SIZE], ReadOptions(), [CITY, DAY, ticket, PRICE]),
    ):
        assert "'Oslo'" in notices
        assert "T2" not in notices
