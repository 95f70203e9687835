"""Mined rules are stored as references to itemsets. Every way of reading them must write out the same rules."""

import pytest

import rulebase
from rulebase.model.text import conjunction_text
from tests.commands import PENGUINS

APRIORI = {"algorithm": "apriori", "min_support": "5%", "min_confidence": "80%", "target": "species"}


@pytest.mark.parametrize("options", [APRIORI, APRIORI | {"max_rules": 7, "best_by": "lift"}, {"algorithm": "armica"}])
def test_the_file_and_its_views_give_the_rules_that_were_mined(tmp_path, options):
    kb = rulebase.open(tmp_path / "kb.rulebase")
    mined = kb.mine(PENGUINS, **options)
    rules = list(mined.rules)
    assert list(kb.model().rules) == rules != []
    assert [rule.id for rule in rules] == list(range(1, len(rules) + 1))
    assert (mined.rules[-1], list(mined.rules[1:6:2])) == (rules[-1], rules[1:6:2])
    assert mined.size == sum(rule.size for rule in rules)
    viewed = kb.sql("SELECT rule, conditions, conclusion, matched, correct FROM rules ORDER BY position")
    assert [tuple(row.values()) for row in viewed] == [
        (f"r{r.id}", conjunction_text(r.conditions), conjunction_text(r.consequent), r.matched, r.correct)
        for r in rules
    ]
    assert kb.sql("SELECT count(*) AS n FROM conditions") == [{"n": sum(len(rule.conditions) for rule in rules)}]


def test_a_rollback_keeps_the_itemsets_that_no_rule_uses(tmp_path):
    kb = rulebase.open(tmp_path / "kb.rulebase")
    first = kb.mine(PENGUINS, **APRIORI, max_rules=3)
    sets = list(kb.itemsets())
    assert len(sets) == first.record.details["itemsets"] > 100
    kb.mine(**APRIORI, max_rules=5, max_length=1, max_consequent=1)
    kb.rollback()
    assert (list(kb.model().rules), list(kb.itemsets())) == (list(first.rules), sets)
    kb.drop(model="apriori")
    assert kb.sql("FROM model_itemsets") == kb.sql("FROM model_associations") == []
