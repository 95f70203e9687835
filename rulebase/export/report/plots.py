"""Plots of confidence against support: association rules as points, and TFPC's climb as a path."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from rulebase.export.report.rule_table import Line
from rulebase.model.model import Model

_TICKS = 5


class Axis(NamedTuple):
    ticks: list[float]

    @classmethod
    def around(cls, shares: Sequence[float]) -> "Axis":
        """From one round share to another."""
        low, high = min(shares), max(shares)
        if high - low < 1e-9:
            low, high = max(0.0, low - 0.02), min(1.0, high + 0.02)
        power = 10 ** math.floor(math.log10((high - low) / _TICKS))
        step = next(power * size for size in (1, 2, 5, 10) if power * size * _TICKS >= high - low - 1e-12)
        first, last = math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9)
        return cls([place * step for place in range(first, last + 1)])

    def place(self, share: float) -> float:
        """From 0 at the first tick to 1 at the last."""
        return (share - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])


class Point(NamedTuple):
    support: float
    confidence: float
    value: float
    """A rule's lift, or the accuracy at a step of the climb."""
    line: Line | None = None


class Plot(NamedTuple):
    points: list[Point]
    across: Axis
    up: Axis


def rules_plot(lines: Sequence[Line]) -> Plot | None:
    points = [Point(e.support, e.confidence, e.lift, e) for e in lines if e.support and e.confidence and e.lift]
    return _plot(sorted(points, key=lambda point: point.value))


def climb_plot(model: Model) -> Plot | None:
    """The places where it stood, each once: a step that only shrinks the stride stays put."""
    steps = model.record.details.get("climb", ())
    return _plot(list(dict.fromkeys(Point(s["min_support"], s["min_confidence"], s["accuracy"]) for s in steps)))


def _plot(points: list[Point]) -> Plot | None:
    if not points:
        return None
    return Plot(points, Axis.around([p.support for p in points]), Axis.around([p.confidence for p in points]))
