"""Class weights and the costs of mistakes."""

from typing import NamedTuple

import numpy as np

from rulebase.errors import RulebaseError, listed, suggestion
from rulebase.learners.search.conjunctions import Array
from rulebase.learners.search.options import Controls
from rulebase.learners.search.sample import class_weights
from rulebase.learners.training import Training
from rulebase.model.columns import Column


class Costs(NamedTuple):
    importance: Array
    """For each class, the mean cost of mistaking it. That of an average row is 1."""
    surcharges: dict[int, Array]
    """For a class whose mistakes differ in cost, the share by which each answer costs more than their mean."""
    given: bool

    @classmethod
    def of(cls, options: Controls, training: Training) -> "Costs":
        """Classes that the column has but these rows lack, as in a fold, are passed over."""
        target, count = training.target, len(training.classes)
        if not (options.cost or options.class_weight):
            return cls(np.ones(count), {}, False)
        places = {label: place for place, label in enumerate(training.classes)}
        wrong, rows = 1 - np.eye(count), class_weights(training)
        costs = wrong.copy()
        for pair, cost in (options.cost or {}).items():
            actual, predicted = _mistake(pair, target)
            if actual in places and predicted in places:
                costs[places[actual], places[predicted]] = cost
        means = np.maximum(costs.sum(axis=1) / max(1, count - 1), 1e-6)
        surcharges = {label: extra for label, extra in enumerate(costs / means[:, None] - wrong) if extra.any()}
        if isinstance(options.class_weight, str):
            means /= rows
        else:
            for name, weight in (options.class_weight or {}).items():
                if (label := target.read_text(name)) not in target.values:
                    hint = suggestion(name, target.values)
                    raise RulebaseError(f"--class-weight: there is no class '{name}'. {hint}")
                if label in places:
                    means[places[label]] *= weight
        return cls(means / np.average(means, weights=rows), surcharges, True)

    def rewards(self, shares: Array) -> Array:
        """(classes, rows): what each answer earns in rows whose class shares are weighted by `importance`."""
        rewards = shares.copy()
        for label, extra in self.surcharges.items():
            rewards -= extra[:, None] * shares[label]
        return rewards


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
