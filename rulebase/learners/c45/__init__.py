"""C4.5 trees and rules, after Release 8.

Quinlan (1993), "C4.5: Programs for Machine Learning", and (1996), "Improved use of continuous attributes in C4.5".
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from rulebase.counting.discretise import Discretisation
from rulebase.learners.c45.stored_tree import tree_predictions, tree_text
from rulebase.learners.training import Training
from rulebase.model.model import Model, Record
from rulebase.options import number, option, pairs, share, whole

__all__ = ["Options", "fit", "tree_predictions", "tree_text"]


def _cost(value: Any) -> float:
    if (cost := number()(value)) <= 0:
        raise ValueError(f"a cost must be above 0, and {value} is not.")
    return cost


def _confidence_factor(value: Any) -> float:
    if not 0 < (factor := float(share(value))) < 1:
        raise ValueError(f"{value} must lie strictly between 0% and 100%.")
    return factor


@dataclass(frozen=True)
class Options(Discretisation):
    """Numbers and dates are split where the tree finds best, unless an option asks to cut them first."""

    min_cases: int = option(2, whole(1, 10**9), "The least rows in two branches of a test. Default: 2.", metavar="ROWS")
    cf: float = option(0.25, _confidence_factor, "Confidence factor; less prunes more. Default: 0.25.", metavar="SHARE")
    column_cost: Mapping[str, float] | None = option(
        None, pairs(_cost), "What it costs to test a column. Default: 1 each.", metavar="COL=COST", repeat=True
    )
    max_leaves: int = option(
        100_000, whole(1), "Refuse to draw rules from a tree with more leaves. Default: 100,000.", metavar="N"
    )


def fit(training: Training, options: Options) -> Model:
    from rulebase.learners.c45.rule_list import draw_rules
    from rulebase.learners.c45.trees import learn_trees

    trees = learn_trees(training, options)
    rules, default = draw_rules(trees.data, trees.grown, options)
    details = {"tree": trees.pruned.to_json(trees.data), "unpruned_leaves": len(trees.grown.leaves())}
    return training.model(rules, default, Record(details=details))
