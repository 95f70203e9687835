"""The array-level parts of `compact` and `scorecard`, against brute force."""

import itertools
import math

import numpy as np
import pytest

from rulebase.learners.search.conjunctions import (
    ABOVE,
    AT_MOST,
    COUNT,
    ONE_OF,
    OTHER_THAN,
    empty_rule,
    matching_rows,
    polish,
)
from rulebase.learners.search.features import conditions_of, features_of, roundest
from rulebase.learners.search.points import Card
from rulebase.learners.search.rows import Rows, grid_of
from rulebase.learners.search.rule_list import RuleList
from rulebase.learners.search.task import Task
from rulebase.model.columns import Column, Kind
from rulebase.model.conditions import all_hold

COLUMNS = (Column("x", Kind.NUMBER), Column("y", Kind.NUMBER), Column("t", Kind.TEXT, tuple("abcdef")))


def coded(seed, count=200):
    """Features with missing cells, their unmerged rows, and the same rows as cases."""
    random = np.random.default_rng(seed)
    x, y, t = random.normal(size=count), random.integers(6, size=count) * 1.0, random.integers(-1, 6, count)
    x[random.random(count) < 0.1] = y[random.random(count) < 0.1] = np.nan
    labels = np.where(random.random(count) < 0.2, random.integers(3, size=count), (x > 0) + 1 * (t % 3 == 1))
    features = features_of(COLUMNS, [x, y, t], labels, np.ones(count))
    rows = Rows(np.array([each.codes for each in features]), np.eye(3, dtype=np.float32)[:, labels].copy())
    cases = [
        {"x": None if math.isnan(a) else a, "y": None if math.isnan(b) else b, "t": None if c < 0 else "abcdef"[c]}
        for a, b, c in zip(x, y, t, strict=True)
    ]
    return features, Task(grid_of(rows.codes, features), rows.shares, rows.shares, 20.0, 4), cases


def every_condition(features):
    for place, feature in enumerate(features):
        yield from ([place, test, 1, 0] for test in (ONE_OF, OTHER_THAN))
        for code in range(1, feature.code_count - 1):
            yield from (
                [place, test, 1, code] for test in ((ONE_OF, OTHER_THAN) if feature.values else (AT_MOST, ABOVE))
            )


def rule_of(*lines):
    rule = empty_rule(4)
    for place, line in enumerate(lines):
        rule[place, : len(line)] = line
    return rule


def test_a_coded_rule_matches_the_rows_that_its_printed_form_does():
    features, task, cases = coded(0)
    lines = [*every_condition(features), [2, ONE_OF, 3, 1, 4, 5]]
    random = np.random.default_rng(0)
    rules = [[line] for line in lines] + [[lines[at] for at in random.integers(len(lines), size=3)] for _ in range(100)]
    rules += [[[2, OTHER_THAN, 1, 1], [2, OTHER_THAN, 1, 3]], [[2, OTHER_THAN, 1, 0], [2, OTHER_THAN, 1, 3]]]
    for rule in itertools.starmap(rule_of, rules):
        conditions = conditions_of(rule, features)
        expected = [place for place, case in enumerate(cases) if all_hold(conditions, case)]
        assert matching_rows(task.grid.by_feature, rule).tolist() == expected


@pytest.mark.parametrize("seed", range(5))
def test_no_single_change_improves_a_polished_rule(seed):
    features, task, _ = coded(seed)
    gains = np.random.default_rng(seed).integers(-1000, 800, 200)
    rule, penalty = empty_rule(4), 300.0

    def worth(each):
        return gains[matching_rows(task.grid.by_feature, each)].sum() - penalty * each[:, COUNT].sum()

    found = polish(task.grid, (gains << 32) + abs(gains), 0.0, penalty, rule)
    assert found == worth(rule)
    lines = [line for line in rule.tolist() if line[COUNT]]
    for kept in [*itertools.combinations(lines, len(lines) - 1), *([lines] if len(lines) < 4 else [])]:
        assert max(worth(rule_of(*kept, line)) for line in every_condition(features)) <= found + 1
        assert not kept or worth(rule_of(*kept)) <= found + 1


@pytest.mark.parametrize("seed", range(3))
def test_a_list_keeps_track_of_the_rule_that_decides_each_row(seed):
    _, task, _ = coded(seed)
    draft, random = RuleList(task, task.shares, 0), np.random.default_rng(seed)
    for _ in range(3):
        draft.propose(random.random(16), 0.3)
        before = draft.merit() - 0.5 * draft.size()
        assert len(draft.sweep(0.5)) == len(draft)
        assert draft.merit() - 0.5 * draft.size() >= before - 1e-3
        draft.remove(1)
        answers = np.zeros(200, int)
        for rule, label in zip(draft.rules[::-1], draft.labels[::-1], strict=True):
            answers[matching_rows(task.grid.by_feature, rule)] = label
        assert draft.predictions().tolist() == answers.tolist()
        assert draft.merit() == pytest.approx(task.shares[answers, np.arange(200)].sum(), abs=0.01)


@pytest.mark.parametrize("seed", range(3))
def test_a_card_keeps_track_of_its_likelihood(seed):
    _, task, _ = coded(seed)
    card = Card(task, [])
    empty = card.merit()
    card.propose(np.random.default_rng(seed).random(24), 0.5)
    assert len(card.sweep(1.0)) == len(card)
    scores = np.zeros((3, 200))
    for entry in card.bases + card.entries:
        scores[entry.label, matching_rows(task.grid.by_feature, entry.rule)] += entry.score
    assert card.merit() == pytest.approx((task.shares * (scores - np.log(np.exp(scores).sum(axis=0)))).sum())
    assert card.merit() > empty + 30


@pytest.mark.parametrize(
    ("kind", "low", "high", "expected"),
    [
        (Kind.NUMBER, 2.9e-8, 7e-8, 5e-8),
        (Kind.NUMBER, -10, 10, 0),
        (Kind.NUMBER, 3, 4, 3),
        (Kind.NUMBER, 97.3, 104.2, 100),
        (Kind.NUMBER, 12.31, 12.72, 12.5),
        (Kind.NUMBER, -0.3, 0, -0.1),
        (Kind.NUMBER, 1, math.nextafter(1, 2), 1),
        (Kind.NUMBER, 1e308, 1.7e308, 1e308),
        (Kind.DATE, "2021-06-20", "2022-03-01", "2021-12-31"),
        (Kind.DATE, "2021-06-20", "2021-07-09", "2021-06-30"),
        (Kind.DATE, "9999-12-30", "9999-12-31", "9999-12-30"),
        (Kind.TIMESTAMP, "2021-06-20 22:10:05", "2021-06-21 03:00:01", "2021-06-21 00:00:00"),
        (Kind.TIME, "08:41:10", "09:12:00", "09:00:00"),
    ],
)
def test_thresholds_are_the_roundest_in_their_gap(kind, low, high, expected):
    assert roundest(kind, kind.to_axis(low), kind.to_axis(high)) == expected
