import random
from dataclasses import replace
from xml.etree import ElementTree

import pytest

from rulebase.model.html import RULES_SHOWN, rules_html, visible
from rulebase.model.model import Scoring, Strategy
from rulebase.model.rule_array import RuleArray
from rulebase.model.rules import default_rule
from rulebase.model.text import conjunction_text
from tests.random_models import random_model


def rows_of(html):
    return [[cell.text or "" for cell in row] for row in ElementTree.fromstring(html).iterfind(".//tbody/tr")]


@pytest.mark.parametrize("seed", range(12))
def test_every_rule_reads_back_as_text(seed):
    model = random_model(random.Random(seed), chained=seed % 2)
    html = rules_html(model, model.rules)
    tags = {element.tag for element in ElementTree.fromstring(html).iter()}
    assert tags <= {"div", "p", "table", "thead", "tbody", "tr", "th", "td"}
    assert [row[:3] for row in rows_of(html) if row[0] not in ("start", "default")] == [
        [rule.name + " (disabled)" * (not rule.enabled), conjunction_text(rule.conditions), visible(rule.label)]
        for rule in model.rules
    ]


def test_a_large_model_is_cut_short_and_a_selection_has_no_default():
    model = random_model(random.Random(0), Strategy.WEIGHTED_SUM, 2000)
    first = model.classes[0]
    model = replace(model, rules=RuleArray.of(model.rules), default=default_rule(first), scoring=Scoring(((first, 3),)))
    start, *shown, more, default = rows_of(rules_html(model, model.rules))
    assert (start[0], start[3], len(shown), more, default[0]) == (
        "start",
        "3",
        RULES_SHOWN,
        ["… and 1,950 more"],
        "default",
    )
    part = rules_html(model, model.rules[:2])
    assert len(rows_of(part)) == 2
    assert "2 of 2,000 rules" in part
