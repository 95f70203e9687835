"""The checks of scikit-learn that an algorithm cannot pass, and why."""

from rulebase.sklearn.classifier import RuleClassifier, takes_option

_SAMPLE_WEIGHT_CHECKS = (
    "check_all_zero_sample_weights_error",
    "check_classifiers_one_label_sample_weights",
    "check_sample_weight_equivalence_on_dense_data",
    "check_sample_weights_list",
    "check_sample_weights_not_an_array",
    "check_sample_weights_not_overwritten",
    "check_sample_weights_pandas_series",
    "check_sample_weights_shape",
)
_UNPRUNED = ("mmscba", "tfpc")
"""Their lists keep rules that are mostly wrong on the rows that reach them."""


def expected_failed_checks(estimator: RuleClassifier) -> dict[str, str]:
    """Check -> reason, for `check_estimator` and `parametrize_with_checks`. Empty for `compact` and `scorecard`."""
    algorithm = estimator.algorithm
    failures = {}
    if algorithm in _UNPRUNED:
        failures["check_classifiers_train"] = (
            "a rule's class comes from all the rows that it matches, but its probabilities from those that it decides, "
            "so predict is not always the likeliest class of predict_proba"
        )
    if not takes_option(algorithm, "row_weight"):
        failures |= dict.fromkeys(_SAMPLE_WEIGHT_CHECKS, f"{algorithm} counts rows, and refuses sample_weight")
    if not takes_option(algorithm, "class_weight"):
        failures["check_class_weight_classifiers"] = f"{algorithm} counts rows, and refuses class_weight"
    return failures
