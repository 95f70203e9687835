"""Class weights and the costs of mistakes, as one matrix."""

from collections.abc import Sequence

import numpy as np

from rulebase.errors import RulebaseError, listed, suggestion
from rulebase.learners.search.conjunctions import Array
from rulebase.learners.search.options import Controls
from rulebase.model.columns import Column


def cost_matrix(options: Controls, target: Column, classes: Sequence[str], class_rows: Array) -> Array:
    """(actual, predicted), scaled so that a mistake on an average row costs 1.

    Classes that the column has but these rows lack, as in a fold, are passed over.
    """
    places = {label: place for place, label in enumerate(classes)}
    costs = 1 - np.eye(len(classes))
    for pair, cost in (options.cost or {}).items():
        actual, predicted = _mistake(pair, target)
        if actual in places and predicted in places:
            costs[places[actual], places[predicted]] = cost
    if isinstance(options.class_weight, str):
        costs /= class_rows[:, None]
    else:
        for name, weight in (options.class_weight or {}).items():
            if (label := target.read_text(name)) not in target.values:
                raise RulebaseError(f"--class-weight: there is no class '{name}'. {suggestion(name, target.values)}")
            if label in places:
                costs[places[label]] *= weight
    mean = class_rows @ costs.sum(axis=1) / class_rows.sum() / max(1, len(classes) - 1)
    return np.asarray(costs / (mean or 1))


def _mistake(pair: str, target: Column) -> tuple[str, str]:
    """A class may itself hold a colon, so try each one."""
    for colon in (place for place, character in enumerate(pair) if character == ":"):
        actual, predicted = target.read_text(pair[:colon]), target.read_text(pair[colon + 1 :])
        if actual in target.values and predicted in target.values and actual != predicted:
            return str(actual), str(predicted)
    raise RulebaseError(
        f"--cost: '{pair}' does not name two different classes. "
        f"Write ACTUAL:PREDICTED=COST, choosing from: {listed(target.values)}."
    )
