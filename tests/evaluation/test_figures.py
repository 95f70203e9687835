"""Folds, metrics and measures, against scikit-learn, scipy and counts by hand."""

import random
from collections import Counter

import numpy as np
import pytest
from scipy.stats import fisher_exact
from sklearn import metrics

import rulebase
from rulebase.errors import RulebaseError
from rulebase.evaluation import splits
from rulebase.evaluation.drift import fisher_two_sided
from rulebase.evaluation.metrics import Evaluation
from rulebase.evaluation.validation import Trial, pooled
from rulebase.model.measures import Evidence, measure
from tests.tables import table_of


@pytest.mark.parametrize("seed", range(5))
def test_metrics_equal_scikit_learns(seed):
    rng = random.Random(seed)
    actual, predicted = rng.choices("abc", k=50), rng.choices("abd", k=50)
    result = Evaluation("", "", "abcd", Counter(zip(actual, predicted, strict=True)), 0, 0, None, None)
    precision, recall, *_ = metrics.precision_recall_fscore_support(actual, predicted, zero_division=0)
    assert result.accuracy == pytest.approx(metrics.accuracy_score(actual, predicted))
    assert result.macro_f1 == pytest.approx(metrics.f1_score(actual, predicted, average="macro"))
    assert [each["recall"] or 0 for each in result.per_class.values()] == pytest.approx(recall)
    assert [each["precision"] or 0 for each in result.per_class.values()] == pytest.approx(precision)
    assert [[*row.values()] for row in result.confusion.values()] == metrics.confusion_matrix(
        actual, predicted
    ).tolist()


def test_stratified_folds_share_out_every_class(db):
    labels = np.array(random.Random(0).choices("aaaabbc", k=103))
    folds = splits.stratified(table_of(db, {"class": labels.tolist()}), "class")
    tested = [test for _, test in folds.splits()]
    assert sorted(np.concatenate(tested)) == list(range(103))
    for label in "abc":
        assert np.ptp([(labels[test] == label).sum() for test in tested]) <= 1


def test_no_group_is_on_both_sides(db):
    groups = np.array(random.Random(0).choices("abcdefghijkl", k=90))
    parts = list(splits.grouped(table_of(db, {"who": groups.tolist()}), "who", 4).splits())
    assert len(parts) == 4
    assert all(len(test) and not {*groups[training]} & {*groups[test]} for training, test in parts)


def test_time_folds_learn_only_from_the_past(db):
    days = np.array([float(day) for day in random.Random(0).choices(range(30), k=200)])
    parts = list(splits.in_time_order(table_of(db, {"day": days.tolist()}), "day", 4).splits())
    assert len(parts) == 4
    assert all(days[training].max() < days[test].min() for training, test in parts)


def test_more_folds_than_rows_is_refused(db):
    with pytest.raises(RulebaseError, match="3 rows cannot fill 5 folds"):
        splits.stratified(table_of(db, {"class": [*"aab"]}), "class", 5)


def test_measures_of_a_rule():
    evidence = Evidence(np.array([20.0]), np.array([15.0]), np.array([40.0]), 100)
    expected = {
        "support": 0.15,
        "confidence": 0.75,
        "coverage": 0.2,
        "lift": 1.875,
        "leverage": 0.07,
        "conviction": 2.4,
    }
    expected["p_value"] = fisher_exact([[15, 5], [25, 55]], alternative="greater").pvalue
    assert {name: measure(name, evidence)[0] for name in expected} == pytest.approx(expected)


def test_the_drift_test_is_fishers():
    p_value = fisher_two_sided(*(np.array([count]) for count in (30, 100, 12, 100)))
    assert p_value[0] == pytest.approx(fisher_exact([[30, 70], [12, 88]]).pvalue)


def test_a_note_that_differs_only_in_its_figures_is_given_once():
    notes = [("Saw 1,200 rows.", "Cut short."), ("Saw 1,310 rows.", "Cut short.")]
    trials = [Trial(Counter({("a", "a"): 1}), 0, 0, None, None, None, each) for each in notes]
    assert pooled("", "", "a", trials).details["notes"] == ["In one fold, of 2 alike: Saw 1,200 rows.", "Cut short."]


def test_a_misspelled_option_is_named(tmp_path):
    with pytest.raises(RulebaseError, match=r"no option 'fold'\. Did you mean 'folds'"):
        rulebase.open(tmp_path / "kb.rulebase").evaluate(fold=2)
