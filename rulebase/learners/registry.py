"""The algorithms by name. Each is a module with an `Options` dataclass and `fit(training, options) -> Model`."""

from collections.abc import Mapping
from dataclasses import replace
from importlib import import_module
from typing import TYPE_CHECKING, Any

from rulebase.errors import RulebaseError, suggestion
from rulebase.model.model import Model
from rulebase.options import as_json, build

if TYPE_CHECKING:
    from rulebase.learners.training import Training

LEARNERS = {
    "compact": "rulebase.learners.compact",
    "scorecard": "rulebase.learners.scorecard",
    "mmscba": "rulebase.learners.mmscba",
    "cba": "rulebase.learners.cba",
    "ecarg": "rulebase.learners.ecarg",
    "ecarg2": "rulebase.learners.ecarg2",
    "tfpc": "rulebase.learners.tfpc",
    "c45": "rulebase.learners.c45",
}
DEFAULT_LEARNER = "compact"


def options_class(algorithm: str) -> Any:
    if algorithm not in LEARNERS:
        raise RulebaseError(f"There is no algorithm '{algorithm}'. {suggestion(algorithm, LEARNERS)}")
    return import_module(LEARNERS[algorithm]).Options


def learner_options(algorithm: str, given: Mapping[str, Any]) -> Any:
    return build(options_class(algorithm), given, algorithm)


def fit(algorithm: str, training: "Training", options: Any) -> Model:
    """Learn a finished model. One that comes without probabilities gets them from the training rows."""
    from rulebase.inference.calibration import calibrated

    model: Model = import_module(LEARNERS[algorithm]).fit(training, options)
    if model.default is None or model.default.probability is None:
        model = calibrated(model, training.table)
    record = model.record._replace(algorithm=algorithm, options=as_json(options))
    return replace(model, name=algorithm, record=record)
