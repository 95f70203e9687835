import random
from dataclasses import replace

import pytest

from rulebase.inference.changes import changes
from rulebase.inference.decide import decide
from rulebase.inference.effect import effect
from rulebase.model.model import FEW_RULES, Record
from tests.commands import PENGUINS, fail, succeed
from tests.random_models import random_cases, random_model, raw_columns
from tests.tables import table_of

LONGER = "IF bill_length_mm > 45 THEN species = 'Chinstrap'"


def altered(rng, model):
    rules = list(model.rules)
    rule = rules.pop(rng.randrange(len(rules)))
    for _ in range(rng.randint(0, 1) + rng.randint(0, 1) > 0):
        variants = [rule, rule._replace(enabled=not rule.enabled), rule._replace(label=rng.choice(model.classes))]
        variants += [rule._replace(conditions=rule.conditions[1:]), rule._replace(weight=rule.weight and -rule.weight)]
        rules.insert(rng.randint(0, len(rules)), rng.choice(variants))
    default = model.default if rng.random() < 0.8 else None
    return replace(model, rules=tuple(rules), default=default, record=Record(edited=True))


def test_the_rows_that_change_are_those_found_one_by_one(db):
    total = 0
    for seed in range(24):
        rng = random.Random(seed)
        old = random_model(rng, rule_count=5, chained=seed % 4 == 0)
        new = altered(rng, altered(rng, old))
        cases = [case | {old.target: rng.choice([*old.classes, None])} for case in random_cases(rng, old, 60)]
        columns = [*raw_columns(old), old.conclusion]
        found = effect(
            old, new, table_of(db, {c.name: [case[c.name] for case in cases] for c in columns}, columns), "", None
        )
        answers = [
            (n, decide(old, c).prediction, decide(new, c).prediction, c[old.target]) for n, c in enumerate(cases, 1)
        ]
        changed = [row for row in answers if row[1] != row[2]]
        assert [(row["row"], row["before"], row["after"], row["actual"]) for row in found.examples] == changed
        assert found.better == sum(actual is not None and after == actual for _, _, after, actual in changed)
        assert found.worse == sum(actual is not None and before == actual for _, before, _, actual in changed)
        assert bool(changes(old, new)) == ((old.rules, old.default) != (new.rules, new.default))
        total += found.changed
    assert total > 50


def test_one_rule_moved_far_is_one_change():
    old = random_model(random.Random(0), rule_count=30)
    new = replace(old, rules=(old.rules[-1], *old.rules[:-1]))
    assert changes(old, new) == [("moved", old.rules[-1].name, "position 30", "position 1")]


def test_diff_names_rules_and_rows(kb, birds):
    kb.change("r2", LONGER)
    found = succeed("diff", kb.path, "--format", "json").json
    moved = birds[birds.bill_length_mm.between(43, 45, "right") & (birds.flipper_length_mm <= 206)]
    assert [(each["kind"], each["rule"], each["after"]) for each in found["changes"]] == [("changed", "r2", LONGER)]
    assert [row["row"] for row in found["examples"]] == list(moved.index + 1)
    assert (found["better"], found["worse"]) == (
        (moved.species == "Adelie").sum(),
        (moved.species == "Chinstrap").sum(),
    )
    assert len(succeed("diff", kb.path, "--format", "csv").out.splitlines()) == len(moved) + 1
    assert kb.diff(test=PENGUINS).effect[1:] == kb.diff().effect[1:]
    assert kb.diff(test=birds.drop(columns="species")).effect[2:5] == (len(moved), None, None)


@pytest.mark.parametrize(
    ("arguments", "pair"),
    [
        ([], ("key@2", "key@3")),
        (["key"], ("key@2", "key@3")),
        (["1"], ("key@1", "key@3")),
        (["key@1"], ("key@1", "key@3")),
        (["@3", "1"], ("key@3", "key@1")),
        (["--model", "key@2"], ("key@1", "key@2")),
    ],
)
def test_ways_to_name_two_versions(empty, arguments, pair):
    for label in "abc":
        empty.import_rules(text=f"ELSE y = '{label}'", model="key")
    found = succeed("diff", empty.path, *arguments, "--format", "json").json
    assert (found["old"], found["new"], found["changed"]) == (*pair, None)


def test_rollback_adds_a_version_and_history_tells_how(kb):
    assert "first version" in fail("rollback", kb.path)
    succeed("change", kb.path, "r2", LONGER, "-m", "longer bills")
    kb.delete("r1")
    assert "Saved key@4" in succeed("rollback", kb.path).out
    kb.rollback(1)
    texts = [str(kb.rules(model=f"key@{version}")) for version in range(1, 6)]
    assert (texts[3], texts[4], len(set(texts))) == (texts[1], texts[0], 3)
    history = succeed("history", kb.path, "--format", "json").json
    assert [entry["message"] for entry in history] == [
        None,
        "longer bills",
        None,
        "Restored version 2",
        "Restored version 1",
    ]
    assert history[1]["command"].startswith("rulebase change")
    assert "already the latest" in fail("rollback", kb.path, "5")
    assert "from 1 to 5" in fail("rollback", kb.path, "9")


def test_a_version_chosen_with_use_stays_chosen(kb):
    kb.use("key@1")
    assert "still take key@1" in succeed("disable", kb.path, "r1").err
    assert kb.model().version == 1


def test_a_csv_without_rows_keeps_its_header(kb):
    kb.change("r2", LONGER)
    kb.add("IF bill_length_mm > 50 THEN species = 'Adelie'")  # which never decides
    for verb, full, bare in [
        ("diff", ["1", "2"], []),
        ("check", ["--allow", "shadowed"], ["--model", "key@1"]),
        ("rules", [], ["--min-count", "999"]),
    ]:
        header, *rows = succeed(verb, kb.path, *full, "--format", "csv").out.splitlines()
        assert rows
        assert succeed(verb, kb.path, *bare, "--format", "csv").out.splitlines() == [header]


def test_a_model_held_as_arrays_is_edited_like_any_other(kb, birds):
    limits = [6300 - 3 * step for step in range(FEW_RULES + 50)]
    text = "\n".join(f"IF body_mass_g >= {limit} THEN species = 'Gentoo'" for limit in limits)
    kb.import_rules(text=text, model="key")
    kb.change("r9", comment="heavy")
    kb.disable("r103")
    kb.change("r1052", "IF body_mass_g >= 3100 THEN species = 'Adelie'")
    kb.move("r20", 1)
    saved = kb.delete("r3")
    found = kb.diff(2)
    assert [(change.kind, change.rule) for change in found.changes] == [
        ("removed", "r3"),
        ("moved", "r20"),
        ("commented", "r9"),
        ("disabled", "r103"),
        ("changed", "r1052"),
    ]
    assert found.effect.changed == birds.body_mass_g.between(3100, limits[-2], "left").sum() > 0
    for rule in kb.model().rules[::50]:
        heavy = birds[birds.body_mass_g >= rule.conditions[0].value]
        assert (rule.matched, rule.correct) == (len(heavy), (heavy.species == rule.label).sum())
    assert repr(saved.model) == "<Model key@7: 1,049 rules, size 1,048>"
