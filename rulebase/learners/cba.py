"""CBA: Liu, Hsu and Ma (1998), "Integrating classification and association rule mining"."""

from dataclasses import dataclass

import numpy as np

from rulebase.counting.counters import make_counter
from rulebase.counting.discretise import Discretisation
from rulebase.counting.thresholds import EngineChoice, SearchLimits, Thresholds
from rulebase.learners.class_rules import mine_class_rules
from rulebase.learners.itemised import Itemised
from rulebase.learners.training import Training
from rulebase.model.model import Model, Record


@dataclass(frozen=True)
class Options(Discretisation, EngineChoice, SearchLimits, Thresholds):
    """By default, a support of 1% and a confidence of 50%."""


def fit(training: Training, options: Options) -> Model:
    from rulebase.learners.coverage import prune

    data = Itemised.of(training, options)
    counter = make_counter(options.engine or "sql", data.transactions)
    minimum = np.full(len(data.transactions.items), options.support_rows(training.size, "0.01"))
    mined, notes = mine_class_rules(data, counter, minimum, options.confidence("0.5"), options)
    kept, default = prune(data, mined)
    return training.model(data.rules(*kept), default, Record(notes=notes, details={"mined": len(mined.labels)}))
