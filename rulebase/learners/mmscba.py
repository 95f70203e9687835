"""MMSCBA: Hu, Hu, Tsai, Wang and Huang (2016), "Building an associative classifier with multiple minimum supports"."""

from dataclasses import dataclass, replace
from decimal import Decimal

import numpy as np
from numpy.typing import NDArray

from rulebase.counting.counters import Counts
from rulebase.counting.thresholds import rows_for
from rulebase.errors import RulebaseError
from rulebase.learners.class_rules import ClassRuleOptions, mine_class_rules
from rulebase.learners.coverage import list_model, prune
from rulebase.learners.given_supports import GivenSupports, apply_supports, parse_supports
from rulebase.learners.itemised import Itemised
from rulebase.learners.training import Training
from rulebase.model.model import Model, Record, Scoring, Strategy
from rulebase.model.rule_array import RuleArray
from rulebase.options import choice, option, share, switch, whole

METHODS = ("max_likelihood", "laplace", "scoring", "max_chi2", "chi2_bound")
DEFAULT_K = 5


@dataclass(frozen=True)
class Options(ClassRuleOptions):
    """By default, a support of 1% and any confidence."""

    sigma: Decimal = option(
        Decimal("0.1"),
        share,
        "An item's or class's minimum support, as a share of its own rows. Default: 0.1.",
        metavar="SHARE",
    )
    supports: GivenSupports = option(
        (), parse_supports, "Your own minimum supports: a CSV of column,value,support.", metavar="FILE"
    )
    method: str = option(
        METHODS[0],
        choice(*METHODS),
        f"How rules become an answer: {', '.join(METHODS)}. Default: the first.",
        metavar="NAME",
    )
    k: int | None = option(
        None,
        whole(1, 1000),
        f"The best rules of a class that laplace averages. Default: {DEFAULT_K}.",
        metavar="N",
    )
    prune: bool = option(False, switch, "Keep only the rules that CBA's coverage pruning keeps.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.k is not None and self.method != "laplace":
            raise RulebaseError("--k belongs to --method laplace.")


def fit(training: Training, options: Options) -> Model:
    data = options.itemised(training)
    minimum = minimum_supports(data, options)
    data = data.at_least(int(minimum.min()))
    mined, notes = mine_class_rules(data, minimum, options.confidence("0"), options)
    mined, default = prune(data, mined) if options.prune else (mined, training.majority)
    record = Record(notes=notes)
    if options.method == "max_likelihood":
        return list_model(data, mined, default, record)
    return training.model(
        weighted(data.rules(*mined), options.method, data.class_counts),
        default,
        record,
        classes=tuple(sorted(training.classes, key=lambda label: -training.class_counts[label])),
        strategy=Strategy.BEST_K_MEAN if options.method == "laplace" else Strategy.WEIGHTED_SUM,
        scoring=Scoring(k=options.k or DEFAULT_K, relative=True),
    )


def minimum_supports(data: Itemised, options: Options) -> Counts:
    """The MIS of each item, and then the MCS of each class."""
    floor = options.least_rows(data.training)
    minimum = np.array([max(floor, rows_for(options.sigma, rows)) for rows in data.transactions.supports.tolist()])
    apply_supports(options.supports, data, minimum)
    return minimum


def weighted(rules: RuleArray, method: str, class_counts: Counts) -> RuleArray:
    """With the weights that turn a prediction method into a sum or a mean. NaN marks a rule that it cannot use."""
    correct, matched = rules.correct.astype(np.float64), rules.matched.astype(np.float64)
    rows, in_class = float(class_counts.sum()), class_counts[rules.label].astype(np.float64)
    if method == "laplace":
        return replace(rules, weight=(correct + 1) / (matched + len(class_counts)))
    if method == "scoring":
        return replace(rules, weight=correct * correct / matched, tie_weight=correct)

    def chi_square(both: NDArray[np.float64]) -> NDArray[np.float64]:
        spread = matched * in_class * (rows - matched) * (rows - in_class)
        return rows * (both * rows - matched * in_class) ** 2 / np.where(spread > 0, spread, np.nan)

    upper_bound = chi_square(np.minimum(matched, in_class))
    if method == "chi2_bound":
        return replace(rules, weight=upper_bound)
    correlated = correct * rows > matched * in_class
    return replace(rules, weight=np.where(correlated, chi_square(correct) ** 2 / upper_bound, np.nan))
