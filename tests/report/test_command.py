"""`report` on the command line. None of this needs a browser."""

import html
import re

import pytest

from rulebase.api import reporting
from tests.commands import PENGUINS, fail, succeed


def words(page):
    return " ".join(html.unescape(re.sub(r"(?s)<(script|style).*?</\1>|<[^>]*>", "", page)).split())


@pytest.fixture
def kb(tmp_path):
    data = tmp_path / "sizes.csv"
    data.write_text("x,y,size\n" + "".join(f"{n},{n % 7},{'big' if n > 19 else 'small'}\n" for n in range(40)))
    succeed("learn", path := tmp_path / "kb.rulebase", data, "--algorithm", "ecarg2", "--threads", 1)
    return path


def test_a_small_table_is_cross_validated_and_the_page_repeats(kb, tmp_path):
    succeed("report", kb, "--output", page := tmp_path / "page.html")
    assert "10-fold stratified cross-validation" in words(page.read_text(encoding="utf-8"))
    once, again = (succeed("report", kb, "--training-only", "--threads", threads).out for threads in (1, 2))
    assert once == again


def test_a_large_table_is_not_learned_again_unasked(kb, monkeypatch):
    monkeypatch.setattr(reporting, "MOST_CELLS_TO_REFIT", 100)
    outcome = succeed("report", kb)
    assert "--folds" in outcome.err
    assert "right on training rows" in words(outcome.out)
    assert "held-out" not in words(outcome.out).lower()
    assert "right on held-out rows" in words(succeed("report", kb, "--folds", 2).out)


def test_test_rows_that_were_trained_on_are_owned_up_to(kb, tmp_path):
    text = words(succeed("report", kb, "--test", tmp_path / "sizes.csv").out)
    assert "40 of them also occur in the training data" in text
    assert "held-out" not in text.lower()


def test_changed_data_does_not_pass_for_the_training_rows(kb, tmp_path):
    (more := tmp_path / "more.csv").write_text("x,y,size\n1,1,big\n")
    succeed("load", kb, more, "--data", "sizes", "--append")
    text = words(succeed("report", kb).out)
    assert "does not measure its accuracy" in text
    assert "Right and wrong answers" not in text


def test_a_hand_written_model_without_data(tmp_path):
    (rules := tmp_path / "hand.rules").write_text("-- Heavy birds\nIF body_mass_g > 4800 THEN species = 'Gentoo'\n")
    succeed("import", kb := tmp_path / "kb.rulebase", rules)
    outcome = succeed("report", kb)
    assert "--test" in outcome.err
    for expected in ("written or edited by hand", "makes no decision", "does not measure", "body_mass_g > 4800"):
        assert expected in words(outcome.out)
    tested = words(succeed("report", kb, "--test", PENGUINS).out)
    assert "It made no decision on 263 rows" in tested  # 81 penguins weigh over 4,800 g
    assert "All 344 test rows start at the top" in tested
    assert "no decision" in tested.partition("The answer given")[2]


def test_a_chain_shows_each_step_and_credits_the_raw_column(tmp_path):
    rows = (f"{n},{'big,truck' if n > 19 else 'small,bike'}\n" for n in range(40))
    (data := tmp_path / "parcels.csv").write_text("kilos,size,carrier\n" + "".join(rows))
    kb, learner = tmp_path / "kb.rulebase", ("--algorithm", "ecarg2")
    succeed("learn", kb, data, "--target", "size", "--ignore", "carrier", "--model", "first", *learner)
    succeed("learn", kb, "--target", "carrier", "--ignore", "kilos", "--using", "first", "--model", "last", *learner)
    text = words(succeed("report", kb, "--model", "last", "--folds", 2).out)
    for expected in ("Step 1: the rules for size", "Step 2: the rules for carrier", "It leans most on kilos"):
        assert expected in text


def test_filters_are_stated(penguins):
    total = len(penguins.model("ecarg2").rules)
    outcome = succeed(
        "report", penguins.path, "--model", "ecarg2", "--training-only", "--class", "gentoo", "--limit", 1
    )
    assert f"lists 1 of {total} rules: the first in the model's order, among those with conclusion gentoo" in words(
        outcome.out
    )


def test_mistakes_lose_nothing(kb, tmp_path):
    (page := tmp_path / "page.html").write_text("earlier")
    data = tmp_path / "sizes.csv"
    before = data.read_text()
    assert "input of this command" in fail("report", kb, "--output", kb)
    assert "input of this command" in fail("report", kb, "--test", data, "--output", data)
    assert "exclude each other" in fail("report", kb, "--training-only", "--folds", 3, "--output", page)
    assert "at most 5,000" in fail("report", kb, "--limit", 5001, "--output", page)
    assert "no class 'huge'" in fail("report", kb, "--class", "huge", "--output", page)
    assert "no file" in fail("report", kb, "--test", tmp_path / "absent.csv", "--output", page)
    assert (page.read_text(), data.read_text()) == ("earlier", before)
