"""`check`, against trying every case."""

import random
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from rulebase.inference.check import check
from rulebase.inference.decide import decide_alone, with_conclusions
from rulebase.inference.limits import CheckOptions
from rulebase.model.conditions import all_hold
from rulebase.model.model import Strategy
from tests.reasoning.worlds import every_case, small_model


def run(model, **options):
    return check(model, CheckOptions(**options), np.full(len(model.rules), -1))


def world(model, strange=True):
    """Every case, and the cases that each enabled rule matches."""
    cases = [with_conclusions(model, case) for case in every_case(model, strange)]
    rules = [rule for rule in model.rules if rule.enabled]
    return cases, {rule: {i for i, case in enumerate(cases) if all_hold(rule.conditions, case)} for rule in rules}


def answers(model, cases, without=()):
    model = replace(model, rules=tuple(rule for rule in model.rules if rule not in without))
    return [decide_alone(model, case).prediction for case in cases]


@pytest.mark.parametrize("assume_known", [False, True])
def test_a_list_gets_exactly_the_findings_that_enumeration_gives(assume_known):
    rng, seen = random.Random(assume_known), Counter()
    for _ in range(150):
        model = small_model(rng, Strategy.FIRST_MATCH)
        cases, matches = world(model, strange=not assume_known)
        result = run(model, assume_known=assume_known, overlaps=True)
        found = {each.rule: each for each in result.findings if each.kind != "overlap"}
        overlaps = {each.rule: set(each.related) for each in result.findings if each.kind == "overlap"}
        by_name, taken, expected = {rule.name: rule for rule in matches}, set(), answers(model, cases)
        assert result.complete
        assert answers(model, cases, without=found) == expected
        assert any("no ELSE" in note for note in result.notes) == (None in expected)
        for rule, matched in matches.items():
            kind = found[rule].kind if rule in found else None
            if not matched:
                assert kind == "never-fires"
            elif matched <= taken:
                blamed = [by_name[name] for name in found[rule].related]
                assert kind in ("shadowed", "duplicate", "contradiction")
                assert all(other.id < rule.id for other in blamed)
                assert matched <= set().union(*(matches[other] for other in blamed))
                if kind != "shadowed":
                    assert (matches[blamed[0]], blamed[0].label == rule.label) == (matched, kind == "duplicate")
            elif kind is None:
                assert answers(model, cases, without=[*found, rule]) != expected
                rivals = {o.name for o in matches if o.id < rule.id and o.label != rule.label and matches[o] & matched}
                assert overlaps.get(rule, set()) == rivals - {each.name for each in found}
            else:
                assert kind == "redundant"
                assert found[rule].related
            taken |= matched
            seen[kind] += 1
    assert set(seen) == {None, "never-fires", "shadowed", "duplicate", "contradiction", "redundant"}


@pytest.mark.parametrize("strategy", [Strategy.WEIGHTED_SUM, Strategy.BEST_K_MEAN])
def test_findings_on_weighted_rules_are_true(strategy):
    rng, seen = random.Random(strategy.value), set()
    for _ in range(100):
        model = small_model(rng, strategy)
        model = replace(model, record=model.record._replace(edited=True))
        cases, matches = world(model)
        findings = run(model).findings
        impossible = {rule for rule, matched in matches.items() if not matched and rule.weight is not None}
        assert {each.rule for each in findings if each.kind == "never-fires"} == impossible
        for rule, kind, _, related in findings:
            if kind == "redundant":
                assert answers(model, cases, without=[rule]) == answers(model, cases)
            assert all(matches[other] == matches[rule] for other in matches if other.name in related)
            seen.add(kind)
    assert seen == {"never-fires", "duplicate", "contradiction", "redundant"}


@pytest.mark.parametrize("bound", [{"max_steps": 2}, {"max_rules": 3}])
def test_past_a_bound_it_says_so_and_reports_nothing_false(bound):
    rng, cut_short = random.Random(1), 0
    for _ in range(40):
        model = small_model(rng, Strategy.FIRST_MATCH)
        cases, result = world(model)[0], run(model, **bound)
        assert answers(model, cases, without=[each.rule for each in result.findings]) == answers(model, cases)
        assert result.complete != any("Raise --max-" in note for note in result.notes)
        assert not result.complete or result.findings == run(model).findings
        cut_short += not result.complete
    assert cut_short > 10
