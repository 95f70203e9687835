"""CBA: Liu, Hsu and Ma (1998), "Integrating classification and association rule mining"."""

from dataclasses import dataclass

import numpy as np

from rulebase.learners.class_rules import ClassRuleOptions, mine_class_rules
from rulebase.learners.coverage import list_model, prune
from rulebase.learners.training import Training
from rulebase.model.model import Model, Record


@dataclass(frozen=True)
class Options(ClassRuleOptions):
    """By default, a support of 1% and a confidence of 50%."""


def fit(training: Training, options: Options) -> Model:
    least = options.least_rows(training)
    data = options.itemised(training).at_least(least)
    minimum = np.full(len(data.transactions.items), least)
    mined, notes = mine_class_rules(data, minimum, options.confidence("0.5"), options)
    return list_model(data, *prune(data, mined), Record(notes=notes, details={"mined": len(mined.labels)}))
