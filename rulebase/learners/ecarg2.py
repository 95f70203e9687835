"""ECARG2: ECARG that also adopts imperfect rules, if they reach the minimum confidence."""

from decimal import Decimal

from rulebase.learners.ecarg import DEFAULT_CONFIDENCE, Options, cover
from rulebase.learners.training import Training
from rulebase.model.model import Model

__all__ = ["Options", "fit"]


def fit(training: Training, options: Options) -> Model:
    return cover(training, options, to_start=Decimal(0), to_adopt=options.confidence(DEFAULT_CONFIDENCE))
