"""Slips on the command line and in Python: each does what was meant, or says what is wrong."""

import pytest

from rulebase.cli.commands.shell import commands_in
from rulebase.errors import RulebaseError
from tests.commands import fail, process, succeed

RULE = "IF age > 60 THEN risk = 'high'"


@pytest.mark.parametrize(
    ("slip", "advice"),
    [
        (lambda kb: kb.move("r1", "2"), "no position '2'"),
        (lambda kb: kb.add([RULE]), "one string"),
        (lambda kb: kb.import_rules(kb.model()), "rule file's path"),
        (lambda kb: kb.import_rules(RULE), "looks like rules"),
        (lambda kb: kb.import_rules(text="{\\rtf1 IF}"), "plain text"),
        (lambda kb: kb.edit(lambda text: None), "must return"),
        (lambda kb: kb.diff(1, rows=-1), "from 0"),
    ],
)
def test_a_slip_in_python_gets_advice(kb, slip, advice):
    with pytest.raises(RulebaseError, match=advice):
        slip(kb)


def test_a_files_name_may_start_like_a_rule(empty, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "if old.rules").write_text(RULE)
    assert empty.import_rules("if old.rules").model.name == "if old"


def test_a_rule_after_else_is_tried_first_and_the_user_is_told(empty, tmp_path):
    (file := tmp_path / "late.rules").write_text(f"ELSE risk = 'low'\n{RULE}")
    assert "line 2 is tried before it" in succeed("import", empty.path, file).err
    assert empty.classify({"age": 70})["prediction"] == "high"


def test_two_models_named_at_once_are_refused_and_unrelated_rules_are_not_paired(empty):
    for name, text in (("a", RULE), ("a", RULE.replace("60", "70")), ("b", "IF bmi > 30 THEN obese = 'yes'")):
        empty.import_rules(text=text, model=name)
    fail("rollback", empty.path, "a@1", "--model", "b")
    assert empty.model("a").version == 2
    assert [change.kind for change in empty.diff("a", "b").changes] == ["header", "removed", "added"]
    assert "no data to compare" in succeed("diff", empty.path, "a").err


def test_a_frames_row_is_a_case(kb, birds):
    import polars

    gentoo = birds[birds.flipper_length_mm > 206].head(1)
    for case in (gentoo, gentoo.iloc[0], polars.from_pandas(gentoo)):
        assert kb.explain(case, similar=0)["prediction"] == kb.consult(case).prediction == "Gentoo"
    with pytest.raises(RulebaseError, match="one case"):
        kb.explain(birds)


def test_check_counts_association_rules_on_the_data_as_it_is_now(empty, tmp_path):
    (file := tmp_path / "b.txt").write_text("milk,bread\ntea,jam\n")
    empty.load(file, layout="baskets")
    empty.import_rules(text="IF HAS 'milk' THEN HAS 'bread'\nIF HAS 'tea' THEN HAS 'jam'")
    file.write_text("milk,bread\nmilk,jam\n")
    empty.load(file, layout="baskets", replace=True)
    assert [(each["rule"], each["kind"]) for each in empty.check()["findings"]] == [("r2", "no-data")]


def test_pasted_lines_are_commands_of_their_own_unless_they_continue_a_rule():
    pasted = "history\n# next\nadd IF age > 70\n  AND used = 'yes'\n  THEN risk = 'high'\ncheck"
    assert commands_in(pasted) == [
        "history",
        "# next",
        "add IF age > 70\n  AND used = 'yes'\n  THEN risk = 'high'",
        "check",
    ]


def test_the_shell_says_how_to_type_a_rule(empty):
    errors = process("shell", empty.path, input=f"{RULE}\nadd {RULE} -m why\nrulebase rules kb\nQUIT\nnonsense\n").err
    assert all(advice in errors for advice in ("`add` before it", "-m go ahead", "leave out `rulebase`"))
    assert "nonsense" not in errors


def test_a_rule_that_others_moved_past_is_not_said_to_move_on_the_spot(empty):
    rules = [f"IF age > {age} THEN risk = 'high'" for age in (1, 2, 3)]
    empty.import_rules(text="\n".join(rules))
    changes = empty.import_rules(text="\n".join(rules[::-1])).difference.changes
    assert [(each.rule, each.after) for each in changes] == [
        ("r3", "position 1"),
        ("r2", "position 2, with other rules on either side"),
    ]
