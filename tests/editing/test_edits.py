import os
import re
import shlex
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pexpect
import pytest

import rulebase
from rulebase.errors import RulebaseError
from tests.commands import COMMAND, fail, process, succeed

TORGERSEN = "IF island = 'Torgersen' THEN species = 'Adelie'"


@pytest.fixture(autouse=True)
def drafts(tmp_path, monkeypatch):
    (folder := tmp_path / "drafts").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


def editor(*replacements):
    """A command that makes the first of these replacements that applies."""
    code = (
        "import pathlib, sys; file = pathlib.Path(sys.argv[1]); text = file.read_text(); "
        f"file.write_text(text.replace(*next(pair for pair in {replacements!r} if pair[0] in text)))"
    )
    return shlex.join([sys.executable, "-S", "-c", code])


def ids(saved):
    return [rule.id for rule in saved.model.rules]


def test_each_verb_and_ids_that_are_never_used_again(kb):
    assert ids(kb.add(TORGERSEN, before="r2")) == [1, 3, 2]
    assert ids(kb.move("r2", 1)) == [2, 1, 3]
    assert ids(kb.move("r2", after="r1")) == [1, 2, 3]
    assert [rule.enabled for rule in kb.disable("r1", 3).model.rules] == [False, True, False]
    assert kb.enable("r3").model.rules[2].matched == 52
    assert kb.delete("r3", "default").model.default is None
    assert ids(kb.add(TORGERSEN)) == [1, 2, 4]
    assert kb.add("ELSE species = 'Gentoo'").model.default.label == "Gentoo"
    assert kb.change("default", "ELSE species = 'Adelie'", comment="most are").model.default.comment == "most are"
    assert [entry["version"] for entry in kb.history()] == list(range(1, 11))


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["delete", "r9"], "Its rules are: r1, r2, default"),
        (["move", "r1"], "Say where to"),
        (["move", "r1", "7"], "from 1 to 2"),
        (["move", "r1", "--after", "r1"], "itself"),
        (["enable", "r1"], "Already enabled"),
        (["disable", "default"], "delete default"),
        (["add", "ELSE species = 'Gentoo'"], "change default"),
        (["add", f"{TORGERSEN} --before r1"], "ahead of the rule"),
        (["add", "IF island = 'Dreem' THEN species = 'Adelie'"], "column 13"),
        (["change", "r1"], "give its new text"),
        (["change", "r1", "ELSE species = 'Gentoo'"], "starting with IF"),
    ],
)
def test_a_mistake_changes_nothing(kb, arguments, advice):
    assert advice in fail(arguments[0], kb.path, *arguments[1:])
    assert kb.model().version == 1


def test_only_a_changed_rule_gets_a_new_probability_until_refit(kb):
    old = kb.model()
    new = kb.change("r1", "IF flipper_length_mm > 220 THEN species = 'Gentoo'").model
    assert new.rules[0].probability != old.rules[0].probability
    assert (new.rules[1], new.default.probability) == (old.rules[1], old.default.probability)
    assert kb.change(refit=True).model.rules[1].probability < old.rules[1].probability - 0.2


def test_a_probability_typed_by_hand_stays(kb):
    def by_hand(text):
        return re.sub(r"> 206(.*probability) [\d.]+", r"> 210\1 0.75", text)

    rule = kb.edit(by_hand).model.rules[0]
    assert (rule.probability, rule.others, rule.matched) == (0.75, (), 100)


def test_a_copied_line_is_a_new_rule(kb):
    def copy_first(text):
        line = next(line for line in text.splitlines() if line.startswith("IF"))
        return text.replace(line, f"{line.replace('> 206', '> 225')}\n{line}")

    old, saved = kb.model(), kb.edit(copy_first)
    assert ids(saved) == [3, 1, 2]
    assert saved.model.rules[1:] == old.rules
    assert saved.model.rules[0].probability != old.rules[0].probability


def test_a_weight_that_is_a_formula_follows_the_counts(kb):
    old = kb.learn(algorithm="mmscba", method="laplace", min_support=0.2)
    new = kb.change("r1", TORGERSEN, model="mmscba").model
    assert new.rules[0].weight == (52 + 1) / (52 + 3)
    assert tuple(new.rules[1:]) == tuple(old.rules[1:])


def test_points_stay_as_written_and_absent_ones_are_fitted(kb, empty):
    card = "START species = 'Adelie' POINTS 5\nIF flipper_length_mm > 206 THEN species = 'Gentoo' POINTS 10"
    kb.import_rules(text=card, model="card")
    kb.change("r1", "IF flipper_length_mm > 205 THEN species = 'Gentoo'", model="card")
    saved = kb.add("IF island = 'Dream' AND bill_length_mm > 44 THEN species = 'Chinstrap'", model="card")
    first, second = (rule.weight for rule in saved.model.rules)
    assert first == 10
    assert second > 5
    assert second.is_integer()
    assert saved.difference.effect.better > 50
    kb.change("r2", "IF island = 'Dream' AND bill_length_mm > 44 THEN species = 'Chinstrap' POINTS -9", model="card")
    assert kb.change(model="card", refit=True).difference.effect.better > 50
    empty.import_rules(text=card)
    assert "POINTS +5" in fail("add", empty.path, TORGERSEN)


def test_an_edited_model_is_not_passed_off_as_learned(kb):
    kb.learn(algorithm="c45")
    assert "tree" not in kb.disable("r1", model="c45").model.record.details
    assert "--replace" in fail("learn", kb.path, "--algorithm", "c45")
    assert "--test" in fail("evaluate", kb.path, "--model", "c45")


def test_edit_saves_a_version_and_shows_its_effect(kb, monkeypatch, drafts):
    monkeypatch.setenv("EDITOR", editor(("> 43", "> 45")))
    shown = succeed("edit", kb.path, "-m", "why").out
    assert "+ IF bill_length_mm > 45" in shown
    assert "for the better" in shown
    assert (kb.model().comment, kb.model().rules[1].comment, kb.model().record.message) == (
        "A field key",
        "long bills",
        "why",
    )
    monkeypatch.setenv("EDITOR", editor(("", "")))
    assert "Nothing was changed" in succeed("edit", kb.path).out
    monkeypatch.setenv("EDITOR", "false")
    assert "status 1" in fail("edit", kb.path)
    assert kb.model().version == 2
    assert not list(drafts.glob("*.rules"))


def test_text_with_a_mistake_is_kept_and_can_be_imported(kb, monkeypatch):
    monkeypatch.setenv("EDITOR", editor(("> 43", ">> 47")))
    message = fail("edit", kb.path)
    command = shlex.split(message.rpartition("To save it: rulebase ")[2])
    kept = Path(command[2])
    assert ">> 47" in kept.read_text().splitlines()[int(re.search(r"Line (\d+)", message)[1]) - 1]
    kept.write_text(kept.read_text().replace(">>", ">"))
    succeed(*command)
    assert kb.model("key@2").rules[1].conditions[0].value == 47


def test_an_edit_never_overwrites_one_made_meanwhile(kb, drafts):
    def slow(text):
        kb.disable("r1")
        return text.replace("> 43", "> 47")

    with pytest.raises(RulebaseError, match="meanwhile"):
        kb.edit(slow)
    assert not kb.model().rules[0].enabled
    assert "> 47" in next(drafts.glob("*.rules")).read_text()


def test_rules_added_at_once_are_all_kept(empty):
    empty.add("ELSE y = 'no'")
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda n: rulebase.open(empty.path).add(f"IF x = {n} THEN y = 'yes'"), range(3)))
    assert sorted(rule.conditions[0].value for rule in empty.model().rules) == [0, 1, 2]


def test_the_shell_takes_a_rule_as_it_is_typed(empty):
    script = """add IF "wind (km/h)" > 40 THEN play = 'no' -- it's gusty
        add -m "if it rains" --position 1 if sky = 'O''Rain' then play = 'no'
        add "IF sky = 'clear' THEN play = 'yes'" --after r2
        change r3 IF sky IN ('clear', 'a--b') THEN play = 'yes'
    """
    done = process("shell", empty.path, input=script)
    assert done.code == 0, done.err
    assert [rule.conditions[0].value for rule in empty.model().rules] == ["O'Rain", ("clear", "a--b"), 40]
    assert empty.model().rules[2].comment == "it's gusty"


def test_a_terminal_is_offered_another_try_and_the_dependants(empty):
    empty.import_rules(
        text="MODEL debt\nIF owed > 10 THEN level = 'high'\nEND\nUSING debt\nIF level = 'high' THEN risk = 'bad'"
    )
    environment = os.environ | {"EDITOR": editor((">> 20", "> 20"), ("> 10", ">> 20"))}
    arguments = [*COMMAND[1:], "edit", str(empty.path), "--model", "debt"]
    child = pexpect.spawn(COMMAND[0], arguments, env=environment, encoding="utf-8", timeout=120)
    child.expect("Edit again")
    child.sendline("")
    child.expect("Move on to debt@2")
    child.sendline("y")
    child.expect("Saved risk@2")
    child.expect(pexpect.EOF)
    assert empty.classify({"owed": 15}, model="risk")["prediction"] is None
