"""Queries, test files and appended rows that are written in another style than the training data."""

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import xlsxwriter

import rulebase
from tests.commands import fail, succeed

QUICK = ("--algorithm", "ecarg2")


@pytest.fixture
def learn(write, tmp_path):
    def learn_from(header, rows, *options):
        succeed("learn", tmp_path / "own.rulebase", write("own.csv", f"{header}\n{rows * 6}"), *QUICK, *options)
        return tmp_path / "own.rulebase"

    return learn_from


def predictions(*arguments):
    return [row["prediction"] for row in succeed("classify", *arguments, "--format", "json").json]


@pytest.mark.parametrize(
    ("trained", "tested"),
    [
        (("0.5", "1.5"), ("0,5", "1,50")),
        (("0", "1"), ("0.00", "1.00")),
        (("0", "1"), ("False", "TRUE")),
        (("FALSE", "TRUE"), ("0", "1")),
        (("No", "Yes"), ("nO", "YeS")),
        (("2024-01-20", "2024-02-20"), ("20/01/2024", "2024-02-20 00:00:00")),
    ],
)
def test_classes_in_another_style_are_the_same_classes(learn, write, trained, tested):
    kb = learn("a;y", "p;{}\nq;{}\n".format(*trained))
    test = write("test.csv", "a;y\np;{0}\nq;{1}\nq;{0}\n".format(*tested))
    first, second = trained
    for how in ((), QUICK):
        (result,) = succeed("evaluate", kb, "--test", test, *how, "--format", "json").json
        assert result["confusion"] == {first: {first: 1, second: 1}, second: {first: 0, second: 1}}


def test_codes_stay_apart_and_a_file_of_other_classes_is_refused(learn, write):
    kb = learn("a,y", "p,250.0\nq,V27\n")
    test = write("test.csv", "a,y\np,250.00\nq,V27\n")
    assert succeed("evaluate", kb, "--test", test, "--format", "json").json[0]["accuracy"] == 0.5
    assert "classes are 250.0, V27" in fail("evaluate", kb, "--test", write("other.csv", "a,y\np,yes\nq,no\n"))


@pytest.mark.parametrize(
    ("trained", "asked"),
    [
        (("false", "true"), ("0", "1")),
        (("0", "1"), ("False", "True")),
        (("1", "2"), ("1.0", "2.0")),
        (("2024-01-20 00:00:00", "2024-02-20 00:00:00"), ("2024-01-20", "2024-02-20")),
    ],
)
def test_categories_accept_what_other_programs_write(learn, write, trained, asked):
    kb = learn("a,y", "{},no\n{},yes\n".format(*trained), "--categorical", "a")
    other = write("other.csv", "a,y\n{},no\n{},yes\n".format(*asked))
    assert predictions(kb, other) == ["no", "yes"]
    assert predictions(kb, f"a={asked[1]}") == ["yes"]
    succeed("load", kb, other, "--append")
    counts = succeed("sql", kb, "SELECT a, count(*) AS n FROM own GROUP BY a ORDER BY a", "--format", "json").json
    assert counts == [{"a": value, "n": 7} for value in trained]


def test_a_workbooks_percentages_are_not_taken_for_small_ones(learn, write, tmp_path):
    kb = learn("rate,y", "10%,low\n30%,high\n")
    with xlsxwriter.Workbook(book := tmp_path / "new.xlsx") as workbook:
        sheet = workbook.add_worksheet()
        sheet.write_row(0, 0, ["rate", "y"])
        sheet.write_row(1, 0, [0.3, "high"], workbook.add_format({"num_format": "0%"}))
    for source in (book, write("bare.csv", "rate,y\n0.3,high\n")):
        assert "could be 0.3% or 30%" in fail("classify", kb, source)
        assert "could be 0.3% or 30%" in fail("load", kb, source, "--append")
    assert predictions(kb, write("signed.csv", "rate\n0.3%\n")) == ["low"]
    assert predictions(kb, write("scaled.csv", "rate\n30\n12\n0.5\n")) == ["high", "low", "low"]


def test_query_files_of_one_column_several_files_and_none(learn, write):
    kb = learn("v;y", "1,5;low\n3,5;high\n")
    first, second = write("first.csv", "v\n2,6\n2,4\n"), write("second.csv", "V\n9\n")
    assert predictions(kb, first) == ["high", "low"]
    assert predictions(kb, second, write("third.csv", "v\n0\n")) == ["high", "low"]
    assert "no rows to answer" in succeed("classify", kb, write("empty.csv", "v\n")).err


def test_fold_files(learn, write):
    kb = learn("a,y", "p,no\nq,yes\n")
    headed = write("headed.csv", "fold,\n" + '"Fold 1",\n' * 6 + "Fold 2\n" * 6)
    assert succeed("evaluate", kb, "--fold-file", headed, "--format", "json").json[0]["method"] == "2 given folds"
    numbered = write("numbered.csv", "".join(f"{row},{row // 6}\n" for row in range(12)))
    assert "line 1, has 2 cells" in fail("evaluate", kb, "--fold-file", numbered)
    assert "--seed" in fail("evaluate", kb, "--time", "a", "--seed", "1")


def test_an_ignored_column_never_comes_back_unannounced(learn, tmp_path):
    kb = learn("a,leak,y", "p,n,no\nq,y,yes\n", "--ignore", "leak")
    assert "use leak, which 'ecarg2' ignores" in succeed("evaluate", kb, *QUICK, "--folds", 2).err
    assert "ignores" not in succeed("evaluate", kb, *QUICK, "--folds", 2, "--ignore", "leak").err
    succeed("load", kb, tmp_path / "own.csv", "--ignore", "leak")
    assert "No longer ignored" in succeed("load", kb, tmp_path / "own.csv", "--target", "y").err


def test_missing_markers(write, tmp_path):
    kb, data = tmp_path / "new.rulebase", write("data.csv", "glucose,sex\n0,NA\nNA,n=0\n5,f\n")
    assert "Did you mean 'glucose'" in fail("load", kb, data, "--missing", "glucos=0")
    assert "but a value in 'sex'" in succeed("load", kb, data).err
    loaded = rulebase.open(kb).load(data, missing={"glucose": 0, "sex": ["NA"]}, replace=True)
    assert [column["missing"] for column in loaded.summary.columns] == [2, 1]
    loaded = rulebase.open(kb).load(data, missing="n=0", replace=True)
    assert [column["missing"] for column in loaded.summary.columns] == [1, 1]


def test_a_header_above_baskets_is_pointed_out(write, tmp_path):
    data = write("baskets.csv", "Item 1,Item 2\ntea,jam\n")
    assert "--skip 1" in succeed("load", tmp_path / "a.rulebase", data, "--layout", "baskets").err
    assert "--skip" not in succeed("load", tmp_path / "b.rulebase", data, "--layout", "baskets", "--skip", 1).err


def test_python_tables_come_back_as_they_came(learn):
    kb = rulebase.open(learn("a,y", "p,no\nq,yes\n"))
    columns, expected = {"a": ["q", "p"]}, ["yes", "no"]
    assert kb.classify(columns)["prediction"] == expected
    assert kb.classify(pd.DataFrame(columns).iloc[0])["prediction"] == "yes"
    assert list(kb.classify(pd.DataFrame(columns)["a"])["prediction"]) == expected
    assert list(kb.classify(pl.LazyFrame(columns))["prediction"]) == expected
    for arrow in (pa.table(columns).to_reader(), pa.record_batch(columns)):
        assert kb.classify(arrow)["prediction"].to_pylist() == expected
    assert kb.classify([]) == []
    (row,) = kb.classify([{"a": "q", "ids": [1], "address": {"zip": 7}}])
    assert (row["ids"], row["address"], row["prediction"]) == ([1], {"zip": 7}, "yes")
    with pytest.raises(rulebase.RulebaseError, match="one value of 'a'"):
        kb.classify({"a": ["p", "q"], "other": 1})


def test_order_lines_in_a_frame_are_answered_by_basket(tmp_path):
    kb = rulebase.open(tmp_path / "new.rulebase")
    kb.learn([{"items": ["tea"], "y": "a"}, {"items": ["jam"], "y": "b"}] * 6, algorithm="ecarg2")
    lines = pd.DataFrame({"order": [1, 1, 2], "item": ["jam", "jam", "tea"]})
    assert [row["prediction"] for row in kb.classify(lines, layout="long")] == ["b", "a"]
    assert kb.classify({"items": ["jam"]})["prediction"] == "b"
    assert kb.classify({"items": [["jam"], ["tea"]]})["prediction"] == ["b", "a"]


def test_columns_named_by_numbers(tmp_path):
    kb, frame = rulebase.open(tmp_path / "new.rulebase"), pd.DataFrame([["no", "p", "u"], ["yes", "q", "v"]] * 6)
    assert kb.learn(frame, target=0, algorithm="ecarg2").classes == ("no", "yes")
    assert [column.name for column in kb.learn(target=2, ignore=0, algorithm="ecarg2").columns] == ["1"]
    assert list(kb.evaluate(algorithm="ecarg2", target=1, folds=2)[0].per_class) == ["p", "q"]


def test_order_lines_are_never_appended_as_baskets(write, tmp_path):
    kb, more = tmp_path / "new.rulebase", write("more.csv", "id,item\n3,jam\n3,tea\n")
    succeed("load", kb, write("lines.csv", "id,item\n1,tea\n2,jam\n"), "--layout", "long")
    assert "looks like order lines" in fail("load", kb, more, "--append")
    assert "3 rows" in succeed("load", kb, more, "--append", "--layout", "long").out
    assert "5 rows" in succeed("load", kb, write("pairs.csv", "tea,milk\njam,milk\n"), "--append").out


def test_classes_that_are_one_number_are_reported(write, tmp_path):
    data = write("codes.csv", "a,y\n" + "p,1.1\np,1.1\nq,1.10\nr,1.2\n" * 3)
    assert "'1.10' and '1.1' are one number" in succeed("learn", tmp_path / "a.rulebase", data, *QUICK).err
    apart = rulebase.open(tmp_path / "b.rulebase").learn(data, categorical="y", algorithm="ecarg2")
    assert apart.classes == ("1.1", "1.10", "1.2")


def test_rows_are_appended_to_the_dataset_that_their_file_names(tmp_path, write):
    kb, first, second = tmp_path / "two.rulebase", write("first.csv", "a\n1\n"), write("second.csv", "a\n2\n")
    for arguments in ([first], [second], [first, "--append"]):
        succeed("load", kb, *arguments)
    assert succeed("sql", kb, "FROM first", "--format", "json").json == [{"a": 1}, {"a": 1}]
    assert "several datasets" in fail("load", kb, write("third.csv", "a\n3\n"), "--append")
