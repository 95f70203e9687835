import csv
import gzip
import io
import random
import sys
from datetime import datetime, timedelta

import pytest

from rulebase.errors import RulebaseError
from rulebase.ingest import delimited, shortcut, text
from rulebase.ingest.options import LoadOptions
from rulebase.ingest.tables import read_table
from tests.ingest.reading import cells, load, noticed, read, refusal, write

CLEAN = "city,amount,ok\nZürich,1234.5,yes\nNew York,20,no\nZürich,-3,yes\nRome,0.25,no\n"
CELLS = {
    "city": ["Zürich", "New York", "Zürich", "Rome"],
    "amount": [1234.5, 20, -3, 0.25],
    "ok": ["yes", "no", "yes", "no"],
}
SAVINGS = {
    "clean": CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 2),
    "no final line end": CLEAN.strip(),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16 big-endian": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "gzip": gzip.compress(CLEAN.encode()),
    "decomposed accents": CLEAN.replace("ü", "u\u0308"),
    "no-break space": CLEAN.replace("New York", "New\u00a0York"),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "sep line": "sep=:\n" + CLEAN.replace(",", ":"),
    "padded": CLEAN.replace(",", " , "),
    "padded quotes": CLEAN.replace(",yes", ', "yes" ').replace("Rome,", '"Rome" ,'),
    "title": "Sales in 2024\n\n" + CLEAN,
    "padded title": "Sales in 2024,,\n" + CLEAN,
    "details above": "Exported,2024-01-31\nBy,finance\n\n" + CLEAN,
    "blank rows": "\n" + CLEAN.replace("Rome", "\n  \n,,\nRome") + ",,\n\n",
    "note below": CLEAN + "\nSource: ledger\n",
    "padded note below": CLEAN + ",,\nDraft,,\n",
    "total": CLEAN + "Total,1251.75,\n",
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "code fence": f"```csv\n{CLEAN}```\n",
}


@pytest.fixture(params=["python", "duckdb"])
def either_path(request, monkeypatch):
    monkeypatch.setattr(delimited, "SMALL_BYTES", 0 if request.param == "duckdb" else 2**40)


@pytest.mark.parametrize("saving", SAVINGS)
def test_every_saving_gives_the_same_cells(db, either_path, saving):
    assert read(db, SAVINGS[saving]) == CELLS


def test_skipped_lines_are_reported(db, either_path):
    _, notices = noticed(read, db, f"Sales\n\n{CLEAN}Total,1251.75,\n")
    assert "line 1 " in notices
    assert "line 8 " in notices


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (CLEAN.replace("20,no", "20"), "line 3, has 2 cells"),
        (CLEAN.replace("20,no", "20,no,5"), "line 3, has 4 cells"),
        (CLEAN + "Rome,1", "line 6, has 2 cells"),
        (CLEAN + "Rome", "line 6, has 1 cell"),
        (CLEAN.replace("New", '"New'), "line 3: a quoted cell"),
        (CLEAN.encode("cp1252"), "line 2, is not UTF-8"),
        (CLEAN.encode("utf-16-le").replace(b"\xfc", b"u"), "--encoding utf-16-le"),
        (CLEAN.partition("\n")[2], "--no-header"),
        ("a,x\nb,y\na,y\nb,x\n", "--no-header"),
        ("visit_11;doc_a4\nvisit_12;doc_b7\nvisit_13;doc_c1\n", "--no-header"),
        ("", "is empty"),
        ("a,b\n", "no rows"),
        (gzip.compress(CLEAN.encode())[:-9], "gzip"),
    ],
)
def test_faults_are_named(db, either_path, content, words):
    assert words in refusal(read, db, content)


def test_options_settle_what_is_not_detected(db, either_path):
    assert read(db, CLEAN.encode("cp1252"), encoding="cp1252") == CELLS
    assert read(db, CLEAN.encode("latin-1"), encoding="latin-1") == CELLS
    assert read(db, "a,b,c\n" + CLEAN, skip=1) == CELLS
    assert list(read(db, CLEAN.partition("\n")[2], no_header=True).values()) == list(CELLS.values())
    assert read(db, "2020,2021\n1,2\n", header=True) == {"2020": [1], "2021": [2]}
    assert read(db, 'a\tb\n"x" y\t1\n', no_quotes=True) == {"a": ['"x" y'], "b": [1]}
    assert read(db, "a  b\n 1  x\n22  y\n", "t.txt") == {"a": [1, 22], "b": ["x", "y"]}


def test_names_are_made_distinct(db):
    assert list(read(db, "a,a,A,,a_2,rowid,c0\n1,2,3,4,5,6,7\n")) == [
        "a",
        "a_3",
        "A_4",
        "column4",
        "a_2",
        "rowid",
        "c0",
    ]


def test_a_path_is_neither_a_pattern_nor_a_partition(db, either_path):
    (db.folder / "a=9").mkdir()
    write(db, "a,b\n7,x\n", "a=9/d1.csv")
    assert read(db, "a,b\n#1,x\n#2,y\n", "a=9/d[1].csv") == {"a": ["#1", "#2"], "b": ["x", "y"]}


def test_standard_input(db, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(CLEAN.encode()))))
    loaded = read_table(db, ["-"], LoadOptions(), None)
    assert (cells(loaded.table), loaded.name) == (CELLS, "data")


def test_several_files_are_matched_by_name(db):
    paths = [write(db, "a,b\n1,x\n", "one.csv"), write(db, "B;A\ny;2\n", "two.csv"), write(db, "a,c\n1,x\n", "odd.csv")]
    assert cells(read_table(db, paths[:2], LoadOptions(), None).table) == {"a": [1, 2], "b": ["x", "y"]}
    assert "lacks 'b' and adds 'c'" in refusal(read_table, db, paths, LoadOptions(), None)


@pytest.mark.parametrize("seed", range(12))
def test_whatever_a_csv_writer_wrote_comes_back(db, either_path, monkeypatch, seed):
    monkeypatch.setattr(text, "CHUNK_BYTES", 7)
    generator = random.Random(seed)
    pieces = ["é", ",", ";", '"', "\n", "\r\n", "\t", " ", "\\", "'", "#", "東"]
    rows = [[f"<{''.join(generator.choices(pieces, k=3))}>" for _ in "abc"] for _ in range(30)]
    stream, delimiter = io.StringIO(), generator.choice(",;\t")
    quoting = generator.choice([csv.QUOTE_ALL, csv.QUOTE_MINIMAL])
    csv.writer(stream, delimiter=delimiter, quoting=quoting).writerows([list("abc"), *rows])
    assert list(map(list, zip(*read(db, stream.getvalue(), delimiter=delimiter).values(), strict=True))) == rows


@pytest.mark.parametrize(
    "line",
    ['a, "b",c', 'a,  "b",c', 'a,"b" ,c', 'a,"b"x,c', 'a,b"x,c', 'a,b,c,', 'a,b,c,,x', 'a,b,c\r', 'a,b\r,c', " ", ",,",
     '"",""," "', "\u00a0,,", 'a,b,"c', 'a,b,"c""', '"a"', 'a,"b""",c', 'a,\t"b",c', 'a,"b" "x",c', "a,b\0,c"],
)  # fmt: skip
def test_both_paths_agree_on_a_line_far_from_either_end(db, monkeypatch, line):
    def outcome(small_bytes):
        monkeypatch.setattr(delimited, "SMALL_BYTES", small_bytes)
        try:
            return read(db, 'A 5" title\n\nx,y,z\n' + "p,q,r\n" * 210 + f"{line}\n" + "p,q,r\n" * 20)
        except RulebaseError as error:
            return str(error)

    assert outcome(0) == outcome(2**40)


def large_file(last_row, mark="."):
    rows = [
        f"{n % 7};{n}{mark}50;2024-01-{n % 28 + 1:02};{moment.isoformat()};{n % 2}{mark}0"
        for n, moment in enumerate(datetime(2024, 1, 1) + timedelta(seconds=n) for n in range(4500))
    ]
    return "\n".join(["whole;amount;day;moment;label", *rows, last_row, ""])


@pytest.mark.parametrize(
    ("last_row", "mark"),
    [("?;NA;;null;", "."), ("1;-2,25;;;", ","), ("1.5;$3;2024-01-01 09:30;31 Jan 2024;n/a", "."), (";;;;", ".")],
)
def test_typing_during_the_scan_changes_nothing(db, monkeypatch, last_row, mark):
    slow = load(db, large_file(last_row, mark))
    monkeypatch.setattr(shortcut, "WORTHWHILE_BYTES", 0)
    fast = load(db, large_file(last_row, mark))
    assert fast.columns[:4] == slow.columns[:4]
    assert fast.column("label").label(1.0) == f"1{mark}0"
    assert db.rows(f"FROM {fast.relation}") == db.rows(f"FROM {slow.relation}")


@pytest.mark.parametrize(
    "last_row",
    [f"{whole};;;;" for whole in ("2147483648", "-7", "-0", "1.5", "1e2", "+3", " 4", "007", "0x10", "1_0")]
    + [f"1;;{day};;" for day in ("2024-2-3", "2024-02-30", "0999-01-01", "12024-01-01", "infinity", "epoch")],
)
def test_what_a_cast_alone_would_take_is_read_as_without_the_shortcut(db, monkeypatch, last_row):
    def outcome():
        try:
            table = load(db, large_file(last_row))
        except RulebaseError as error:
            return str(error)
        return [column.kind for column in table.columns], db.rows(f"FROM {table.relation}")

    slow = outcome()
    monkeypatch.setattr(shortcut, "WORTHWHILE_BYTES", 0)
    assert outcome() == slow


@pytest.mark.parametrize("late", ["007", "0x10", "1_000", "inf", "1e999", "twelve", "90071992547409931"])
def test_a_late_cell_of_another_type_is_named_by_line(db, monkeypatch, late):
    monkeypatch.setattr(shortcut, "WORTHWHILE_BYTES", 0)
    message = refusal(load, db, large_file(f"1;{late};;;"))
    assert f"'{late}'" in message
    assert "line 4502" in message
