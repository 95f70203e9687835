"""The figures in a rule file that is kept, changed and imported again."""

import pytest

from rulebase.errors import RulebaseError


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("mm > 206", "mm > 190"),
        ("THEN species = 'Gentoo'", "THEN species = 'Adelie'"),
        ("ELSE species = 'Adelie'", "ELSE species = 'Gentoo'"),
    ],
)
def test_importing_a_changed_file_again_does_not_bring_its_old_probabilities_back(kb, old, new):
    text = str(kb.rules()).replace(old, new)
    original, first = kb.model(), kb.import_rules(text=text, model="key").model
    assert [rule.probability for rule in (*first.rules, first.default)] != [
        rule.probability for rule in (*original.rules, original.default)
    ]
    assert kb.import_rules(text=text, model="key").difference.changes == []


def test_nor_the_old_weights_of_a_formula(kb):
    rule = kb.learn(algorithm="mmscba", method="laplace", min_support=0.25).rules[0]
    other = "Gentoo" if rule.label == "Adelie" else "Adelie"
    text = str(kb.rules(model="mmscba")).replace(f"THEN species = '{rule.label}'", f"THEN species = '{other}'", 1)
    for _ in range(2):
        saved = kb.import_rules(text=text, model="mmscba").model.rules[0]
        assert saved.weight == pytest.approx((saved.correct + 1) / (saved.matched + 3))


def test_an_earlier_versions_text_keeps_its_own_probabilities(kb):
    text = str(kb.rules())
    kb.change("r1", "IF flipper_length_mm > 190 THEN species = 'Gentoo'")
    assert kb.import_rules(text=text, model="key").model.rules == kb.model("key@1").rules


def test_an_experts_probability_outlasts_a_change_where_there_is_no_data(empty):
    empty.import_rules(text="IF age > 60 THEN risk = 'high' [probability 0.9]")
    assert empty.edit(lambda text: text.replace("60", "65")).model.rules[0].probability == 0.9
    assert empty.change("r1", "IF age > 70 THEN risk = 'high'").model.rules[0].probability == 0.9
    assert empty.change("r1", "IF age > 70 THEN risk = 'low'").model.rules[0].probability is None


@pytest.mark.parametrize("figures", ["probability 0.9, 'b' 0.8", "probability 0.5, 'a' 0.1"])
def test_impossible_probabilities_are_refused(empty, figures):
    with pytest.raises(RulebaseError, match="add up to more than 1"):
        empty.import_rules(text=f"IF x > 1 THEN y = 'a' [{figures}]\nELSE y = 'b'")


def test_points_below_zero_are_refused_where_they_would_make_their_class_win(empty):
    empty.import_rules(text="IF age > 60 THEN risk = 'high' POINTS 2\nELSE risk = 'low'")
    with pytest.raises(RulebaseError, match="would make 'high' win"):
        empty.add("IF sport = 'daily' THEN risk = 'high' POINTS -4")
    assert len(empty.history()) == 1


def test_a_probability_typed_without_counts_stays_when_its_rule_changes(kb):
    for limit in (206, 190):
        text = f"IF flipper_length_mm > {limit} THEN species = 'Gentoo' [r1, probability 0.7]"
        assert kb.import_rules(text=text, model="expert").model.rules[0].probability == 0.7


def test_a_rule_that_the_data_is_against_does_not_make_its_class_win(kb):
    text = "IF flipper_length_mm > 206 THEN species = 'Gentoo' POINTS 5\nELSE species = 'Adelie'"
    kb.import_rules(text=text, model="card")
    saved = kb.add("IF flipper_length_mm < 190 THEN species = 'Gentoo'", model="card")
    assert (saved.model.rules[1].weight, saved.difference.effect.changed) == (None, 0)
