"""scikit-learn's own checks."""

import os

import pytest
from sklearn.utils.estimator_checks import (
    check_dataframe_column_names_consistency,
    check_estimator,
    estimator_checks_generator,
)

from rulebase.learners.registry import LEARNERS
from rulebase.sklearn import RuleClassifier, expected_failed_checks

WEIGHING = ("compact", "scorecard")
PUBLISHED = [algorithm for algorithm in LEARNERS if algorithm not in WEIGHING]

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")


def failures(estimator):
    results = check_estimator(estimator, on_fail=None)
    assert len(results) > 50
    return {each["check_name"]: each["exception"] for each in results if each["status"] == "failed"}


@pytest.mark.parametrize("algorithm", WEIGHING)
def test_every_check_passes(algorithm):
    estimator = RuleClassifier(algorithm, threads=1)
    assert failures(estimator) == expected_failed_checks(estimator) == {}


@pytest.mark.parametrize("algorithm", PUBLISHED)
def test_each_expected_failure_is_a_check_that_fails(algorithm):
    estimator = RuleClassifier(algorithm, threads=1)
    unproven = set(expected_failed_checks(estimator))
    unproven.remove("check_sample_weight_equivalence_on_dense_data")  # It first mines 30 columns, for seconds.
    for instance, check in estimator_checks_generator(estimator):
        if check.func.__name__ in unproven:
            with pytest.raises((AssertionError, ValueError)):
                check(instance)
            unproven.remove(check.func.__name__)
    assert not unproven


@pytest.mark.skipif(not os.environ.get("RULEBASE_SLOW"), reason="10 seconds an algorithm: set RULEBASE_SLOW=1")
@pytest.mark.parametrize("algorithm", PUBLISHED)
def test_no_other_check_fails(algorithm):
    estimator = RuleClassifier(algorithm, threads=1)
    assert set(failures(estimator)) == set(expected_failed_checks(estimator))


def test_column_names_are_held_to_those_of_fit():
    check_dataframe_column_names_consistency("RuleClassifier", RuleClassifier(threads=1))
