"""`explain`, `consult` and `check` as a user meets them."""

import csv
import io
import shutil

import pexpect
import pytest

import rulebase
from tests.commands import COMMAND, attempt, fail, succeed

DEBT = """
IF debt > 10000 AND income <= 30000 THEN debt_level = 'high'
ELSE debt_level = 'low'
"""
RISK = """
USING debt
-- Policy 4.2
IF debt_level = 'high' AND job = 'none' THEN risk = 'refuse'
IF debt_level = 'high' THEN risk = 'refer'
IF age < 21 THEN risk = 'refer'
ELSE risk = 'accept'
"""
FAULTY = """
USING debt
IF age < 21 THEN risk = 'refer'
IF age < 18 THEN risk = 'refuse'
IF age > 60 AND age < 50 THEN risk = 'refer'
IF debt_level = 'high' AND debt < 500 THEN risk = 'refer'
IF age < 21 THEN risk = 'accept'
IF job = 'none' AND age > 30 THEN risk = 'refuse'
IF job = 'none' THEN risk = 'refuse'
"""
SHOPPER = """
IF HAS 'beer' AND HAS 'crisps' THEN shopper = 'party' POINTS 3
IF HAS 'nappies' THEN shopper = 'parent' POINTS 2
IF HAS 'milk' THEN shopper = 'parent' POINTS 0.5
"""
PLAY = """
IF outlook = 'sunny' AND humidity > 75 THEN play = 'no'
IF outlook = 'unknown' THEN play = 'no'
IF humidity > 95 THEN play = 'no'
ELSE play = 'yes'
"""
WEATHER = "outlook,humidity,play\nsunny,85,no\nsunny,90,no\nsunny,80,yes\nsunny,70,yes\nunknown,60,no\nback,80,yes\n"
CASE = ("debt=20000", "income=25000", "job=none", "age=40")


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reasoning")
    kb = rulebase.open(folder / "kb.rulebase")
    for name, text in {"debt": DEBT, "risk": RISK, "faulty": FAULTY, "shopper": SHOPPER}.items():
        kb.import_rules(text=text, model=name)
    (folder / "weather.csv").write_text(WEATHER)
    kb.load(folder / "weather.csv", target="play")
    kb.import_rules(text=PLAY, model="play")
    kb.use("risk")
    return kb.path


@pytest.fixture
def piped(monkeypatch):
    def run(lines, *arguments):
        monkeypatch.setattr("sys.stdin", io.StringIO("".join(f"{line}\n" for line in lines)))
        return attempt(*arguments)

    return run


def squeezed(text):
    return [" ".join(line.split()) for line in text.splitlines()]


def test_explain_follows_the_chain_and_changes_only_inputs(path):
    lines = squeezed(succeed("explain", path, *CASE, "--why-not", "ACCEPT").out)
    assert lines[0] == "risk = 'refuse', from risk@1."
    assert {
        "-- Policy 4.2",
        "holds job = 'none' (it is 'none')",
        "Along the way: debt_level = 'high', from debt@1.",
        "holds debt > 10000 (it is 20000)",
        "It is the default, which applies only when no rule matches, and r1 does.",
        "debt from 20000 to 10000 (or any value with debt <= 10000)",
        "income from 25000 to 30001 (or any value with income > 30000)",
    } <= set(lines)


def test_explain_gives_the_rules_record_and_the_nearest_rows_that_it_decided(path):
    case = ("outlook=Sunny", "humidity=76", "--model", "play")
    result = succeed("explain", path, *case, "--format", "json", "--similar", 4).json
    assert (result["rule"], result["decided"]) == ("r1", {"rows": 3, "correct": 2})
    assert [(row["row"], row["class"]) for row in result["similar"]] == [(3, "yes"), (1, "no"), (2, "no"), (4, "yes")]
    assert "it matches 3 training rows, 2 of them 'no' (66.7%)" in succeed("explain", path, *case).out
    rows = list(csv.DictReader(io.StringIO(succeed("explain", path, *case, "--format", "csv").out)))
    assert [row["condition"] for row in rows] == ["outlook = 'sunny'", "humidity > 75"]


def test_similar_rows_keep_their_columns_and_stay_nearest_far_outside_the_data(path):
    lines = squeezed(succeed("explain", path, "humidity=1e300", "outlook=sunny", "--model", "play", "--similar", 2).out)
    assert lines[-5] == "row actual play answer rule humidity outlook"
    assert lines[-2:] == ["2 no no r1 90 sunny", "1 no no r1 85 sunny"]


def test_a_default_answer_is_explained(path):
    lines = squeezed(succeed("explain", path, "outlook=sunny", "humidity=?", "--model", "play").out)
    assert "No rule matches, so the default applies: play = 'yes'." in lines
    assert "In training, the default decided 2 rows, 2 of them rightly (100%)." in lines
    assert "FAILS humidity > 75 (it is missing)" in lines


def test_baskets_are_typed_as_items_and_changed_by_the_item(path, piped):
    lines = squeezed(
        succeed("explain", path, "beer", "milk", "nappies", "--model", "shopper", "--why-not", "party").out
    )
    assert {"'parent' scores 2.5", "+0.5 from r3", "FAILS HAS 'crisps' (it is not in the basket)"} <= set(lines)
    assert lines[lines.index("Changing 1 item would give 'party':") + 1] == "add 'crisps'"
    outcome = piped(["maybe", *["yes"] * 4], "consult", path, "--model", "shopper", "--how")
    assert "'maybe' is not an answer here" in outcome.err
    assert "shopper = 'party'" in outcome.out


def test_classify_tells_items_and_stray_words_from_files(path):
    (answer,) = succeed("classify", path, "--model", "shopper", "beer", "crisps", "--format", "json").json
    assert answer["prediction"] == "party"
    assert "no file beer.csv" in fail("classify", path, "--model", "shopper", "beer.csv")
    assert "COL=VALUE" in fail("classify", path, "age", "40")
    assert "is a file" in fail("explain", path, path.with_name("weather.csv"))


def test_mistakes_get_a_remedy(path):
    assert "no weights" in fail("rules", path, "--sort", "weight")
    assert "Did you mean 'accept'?" in fail("explain", path, *CASE, "--why-not", "acept")
    assert "age=? if it is missing" in fail("explain", path, *CASE[:3])
    assert "COL=VALUE" in fail("explain", path, "high")
    assert "Did you mean 'shadowed'?" in fail("check", path, "--allow", "shadow")
    assert "is not used" in succeed("explain", path, *CASE, "debt_level=low").err


def test_consult_asks_again_explains_and_goes_back(path, piped):
    replies = ["back", "lots", "", "why", "20000", "back", "5", "how"]
    outcome = piped(replies, "consult", path, "income=100", "age=40", "job=?")
    assert outcome.code == 0
    assert outcome.out.count("What is debt?") == 6
    assert "no earlier question" in outcome.err
    assert "'lots' is not one" in outcome.err
    assert "To settle risk, risk@1 needs debt_level" in outcome.out
    assert outcome.out.index("risk = 'refer'") < outcome.out.index("risk = 'accept'") < outcome.out.index("(it is 5)")


def test_consult_says_when_an_unknown_value_could_change_the_conclusion(path, piped):
    outcome = piped(["unknown"], "consult", path, "debt=5")
    assert "risk = 'accept'" in outcome.out
    assert "Finding out could change it: age." in outcome.out
    assert "Finding out" not in piped(["30"], "consult", path, "debt=5").out


def test_consult_without_enough_answers_concludes_nothing(path, piped):
    for replies in ([], ["quit"]):
        outcome = piped(replies, "consult", path)
        assert outcome.code == 1
        assert "risk =" not in outcome.out


@pytest.mark.parametrize(
    ("replies", "value", "prediction"),
    [
        (["unknown"], "unknown", "no"),
        (["?"], None, "yes"),
        (["/back", "back"], "back", "yes"),
        (["snow", "other"], "other", "yes"),
        (["SUNNY"], "sunny", "no"),
    ],
)
def test_a_category_wins_over_a_command_of_the_same_name(path, piped, replies, value, prediction):
    result = piped(replies, "consult", path, "humidity=80", "--model", "play", "--format", "json").json
    assert (result["answers"], result["prediction"]) == ([{"column": "outlook", "value": value}], prediction)


def test_a_piped_shell_carries_on_after_a_consultation(path, piped):
    script = ["consult debt=5", "19", "how", "consult debt=5", "30", "check", f"explain {' '.join(CASE)}"]
    outcome = piped(script, "shell", path)
    assert outcome.code == 0, outcome.err
    order = ["risk = 'refer'", "age < 21  (it is 19)", "risk = 'accept'", "no faults found", "risk = 'refuse'"]
    assert sorted(order, key=outcome.out.index) == order


def test_consult_at_a_terminal(path, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    monkeypatch.setenv("PROMPT_TOOLKIT_NO_CPR", "1")
    shell = pexpect.spawn(COMMAND[0], [*COMMAND[1:], "shell", str(path)], encoding="utf-8", timeout=120)
    for expected, typed in [
        ("kb>", "consult humidity=80 --model play\r"),
        (r"What is outlook.*\n.*> ", "\x03"),
        (r"(?s)Interrupted.*kb>", "consult humidity=80 --model play\r"),
        (r"What is outlook.*\n.*> ", "su\t\r"),
        (r"(?s)play = 'no'.*finish.*> ", "how\r"),
        (r"(?s)it is 'sunny'.*finish.*> ", "\r"),
        ("kb>", "\x04"),
    ]:
        shell.expect(expected)
        shell.send(typed)
    shell.expect(pexpect.EOF)
    assert shell.wait() == 0


def test_check_gives_each_reason_and_an_exit_code(path):
    outcome = attempt("check", path, "--model", "faulty", "--format", "json")
    assert outcome.code == 1
    assert [(each["rule"], each["kind"], each["reason"]) for each in outcome.json["findings"]] == [
        (
            "r2",
            "shadowed",
            "It never decides: r1 comes earlier and matches every case that it does. Those cases get 'refer'.",
        ),
        ("r3", "never-fires", "No value of age meets both age > 60 and age < 50."),
        ("r4", "never-fires", "It needs debt_level = 'high', which debt@1 never gives where debt < 500."),
        ("r5", "contradiction", "r1 has the same conditions but concludes 'refer', and comes first."),
        ("r6", "redundant", "Deleting it changes no answer: its cases get 'refuse' further down, from r7."),
    ]
    assert "faulty@1 has no ELSE" in outcome.err
    assert succeed("check", path).out == "Checked risk@1, debt@1, 4 rules: no faults found.\n"
    assert attempt("check", path, "--overlaps").code == 1
    assert attempt("check", path, "--max-rules", 2).code == 3


def test_check_counts_on_the_data_as_it_is_now(path, tmp_path):
    kb = rulebase.open(shutil.copy(path, tmp_path))
    assert [(each["rule"], each["kind"]) for each in kb.check(model="play")["findings"]] == [("r3", "no-data")]
    assert kb.check(model="play", allow="no-data")["ok"]
    kb.load([{"outlook": "back", "humidity": 99, "play": "no"}], data="weather", append=True)
    assert kb.check(model="play")["findings"] == []
    assert kb.explain({"outlook": "back", "humidity": 1}, model="play")["similar"] == []


def test_association_rules_are_checked_but_not_consulted(tmp_path):
    kb = rulebase.open(tmp_path / "kb.rulebase")
    rules = "IF HAS 'a' AND HAS 'b' THEN HAS 'c'\nIF HAS 'b' AND HAS 'a' THEN HAS 'c'\nIF HAS 'a' THEN HAS 'c'"
    kb.import_rules(text=f"STRATEGY association\n{rules}", model="pairs")
    assert [(each["rule"], each["kind"]) for each in kb.check()["findings"]] == [("r2", "duplicate")]
    assert "Use `recommend`" in fail("consult", kb.path)
    assert "Use `recommend`" in fail("explain", kb.path, "a")


def test_a_classifier_needs_the_file_no_longer(path, tmp_path):
    kb = rulebase.open(shutil.copy(path, tmp_path))
    classifier, case = kb.classifier("risk"), dict(each.split("=") for each in CASE)
    expected = kb.classify(case)
    kb.path.unlink()
    assert case | classifier(case) == expected
