"""Eight-point hill climbing over support and confidence, in exact decimals."""

from collections.abc import Callable, Sequence
from decimal import Decimal
from typing import NamedTuple


class Position(NamedTuple):
    """Both are shares."""

    support: Decimal
    confidence: Decimal


class Step(NamedTuple):
    action: str
    """`move`, `shrink` or `plateau`."""
    position: Position
    score: float


FIRST_STEPS = Position(Decimal("0.064"), Decimal("0.08"))
LEAST_STEPS = Position(Decimal("0.001"), Decimal("0.01"))
LOWEST, HIGHEST = Decimal("0.0001"), Decimal("0.999")

_COMPASS = ((1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1))
"""Clockwise from north, which is more support. East is more confidence."""
_TURNS = (-1, 1, -2, 2, -3, 3, 4)


def climb(start: Position, score: Callable[[Sequence[Position]], Sequence[float]]) -> list[Step]:
    """The steps taken, of which the last holds the result. `score` gets each step's new positions together."""
    here, steps, path = start, FIRST_STEPS, []
    scores: dict[Position, float] = {}
    while steps != LEAST_STEPS:
        around = [
            Position(here.support + north * steps.support, here.confidence + east * steps.confidence)
            for north, east in _COMPASS
        ]
        available = [here, *(point for point in around if all(LOWEST < share < HIGHEST for share in point))]
        if new := [point for point in available if point not in scores]:
            scores.update(zip(new, score(new), strict=True))
        top = max(scores[point] for point in available)
        best = [place for place, point in enumerate(around) if point in available and scores[point] == top]
        if scores[here] == top:
            steps = Position(*(max(step / 2, least) for step, least in zip(steps, LEAST_STEPS, strict=True)))
            path.append(Step("shrink", here, top))
        elif 3 * len(best) > 2 * len(available):
            return [*path, Step("plateau", around[best[-1]], top)]
        else:
            here = around[_heading(best)]
            path.append(Step("move", here, top))
    return path


def _heading(best: Sequence[int]) -> int:
    """The best point nearest to where the best points lie on the whole."""
    north, east = (sum(_COMPASS[place][axis] for place in best) for axis in range(2))
    aim = ((north > 0) - (north < 0), (east > 0) - (east < 0))
    first, turns = (0, _TURNS) if aim == (0, 0) else (_COMPASS.index(aim), (0, *_TURNS))
    return next(place for turn in turns if (place := (first + turn) % len(_COMPASS)) in best)


def lowest_support(start: Position) -> Decimal:
    """The least that a climb could reach, since it moves by multiples of the least step."""
    lowest = start.support % LEAST_STEPS.support
    return min(start.support, lowest if lowest > LOWEST else lowest + LEAST_STEPS.support)
