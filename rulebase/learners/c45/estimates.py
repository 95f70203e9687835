"""Pessimistic estimates of errors, which prune both the tree and the rules."""

import math
from typing import NamedTuple

import numpy as np

from rulebase.kernels import kernel

_FACTORS = (0, 0.001, 0.005, 0.01, 0.05, 0.1, 0.2, 0.4, 1)
_DEVIATIONS = (4, 3.09, 2.58, 2.33, 1.65, 1.28, 0.84, 0.25, 0)


class Confidence(NamedTuple):
    factor: float
    deviations: float

    @classmethod
    def of(cls, factor: float) -> "Confidence":
        """Through C4.5's own table of the normal distribution, so that the same trees are pruned."""
        return cls(factor, float(np.interp(factor, _FACTORS, _DEVIATIONS)))


@kernel
def extra_errors(weight: float, errors: float, confidence: Confidence) -> float:
    """The errors to expect beyond those observed."""
    if errors >= 0.9999:
        return _beyond_some(weight, errors, confidence.deviations)
    beyond_none = weight * (1 - math.pow(confidence.factor, 1 / weight))
    if errors < 1e-6:
        return beyond_none
    return (1 - errors) * beyond_none + errors * _beyond_some(weight, 1.0, confidence.deviations)


@kernel
def _beyond_some(weight: float, errors: float, z: float) -> float:
    corrected = errors + 0.5
    if corrected >= weight - 1e-9:
        return 0.67 * (weight - errors)
    spread = z * math.sqrt(corrected * (1 - corrected / weight) + z * z / 4)
    return weight * (corrected + z * z / 2 + spread) / (weight + z * z) - errors
