"""The outer search, for lists and scorecards alike: add rules, refit them all, and settle on a size."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple, Protocol, Self, TypeVar

import numpy as np

from rulebase.learners.search.conjunctions import Array
from rulebase.learners.search.task import Task

MOST_CONDITIONS = 3000
"""No rules are added to a model of this size."""

_BATCH = 8
"""Seeds are drawn this many at a time. A round tries one for each rule, and a batch for each 6,000 rows."""
_ROUNDS = 3
_TOLERATED_LAG = 0.003
_CHEAPER, _CHEAPEST = 0.75, 0.15
"""While a model lags behind the teacher, prices fall by the first factor, down to the second in all."""


class Prices(NamedTuple):
    """What a model of some size must repay, in a learner's own units. It has three parts."""

    each: float
    """For each condition."""
    growth: float
    """For each row, times the logarithm of the size: doubling a model must always buy the same accuracy."""
    chance: float
    """Times the root of (size * the teacher's mistakes), which is how much a search gains by luck."""
    noise: float
    """Added to `chance`, times the share of rows that the teacher gets wrong."""
    trial: float
    """New rules come in at this share of the price, since some pay only together."""


class Draft(Protocol):
    """A model under construction."""

    def __len__(self) -> int: ...
    def size(self) -> int: ...
    def merit(self) -> float: ...
    def predictions(self) -> Array: ...
    def copy(self) -> Self: ...
    def remove(self, place: int) -> object: ...

    def propose(self, draws: Array, penalty: float) -> None:
        """For each draw from 0 to 1, grow a rule around a badly served row, and keep it if it pays."""

    def sweep(self, penalty: float) -> list[float]:
        """Refit or delete each rule given all the others. Returns what those that stay are worth, in order."""


Drafted = TypeVar("Drafted", bound=Draft)
Spread = Callable[[Callable[[int], Drafted], Iterable[int]], Iterator[Drafted]]


def search(task: Task, prices: Prices, starts: Sequence[Drafted], spread: Spread[Drafted]) -> Drafted:
    """The best model that grows from one of the empty `starts`."""
    if not len(task.grid.nameable) or task.max_rules == 0:
        return starts[0]
    goal = _Goal(task, prices, float(task.shares.sum(dtype=float)))
    grown = spread(lambda at: goal.settle(starts[at], _ROUNDS, np.random.default_rng([2, at])), range(len(starts)))
    draft, random = max(grown, key=goal.worth), np.random.default_rng(3)
    # A model that is worse on rows it has seen than the teacher is on rows it has not has more to learn.
    while task.by_accuracy and goal.times > _CHEAPEST and draft.size() < MOST_CONDITIONS and goal.lags(draft):
        goal = goal._replace(times=goal.times * _CHEAPER)
        draft = goal.settle(draft, 1, random)
    steps = math.ceil(abs(math.log2(task.size_penalty)))
    for _ in range(steps):
        goal = goal._replace(times=goal.times * task.size_penalty ** (1 / steps))
        draft = goal.settle(draft, 1, random)
    return goal.settle(draft, _ROUNDS, random)


class _Goal(NamedTuple):
    task: Task
    prices: Prices
    total: float
    times: float = 1.0

    def price(self, size: int) -> float:
        prices, mistakes, size = self.prices, self.task.mistakes, size + 5
        luck = (prices.chance + prices.noise * mistakes / self.total) * math.sqrt(mistakes * size)
        return self.times * (prices.each * size + prices.growth * self.total * math.log(size) + luck)

    def penalty(self, draft: Draft) -> float:
        """The price of one more condition."""
        size = draft.size()
        return self.price(size + 1) - self.price(size)

    def worth(self, draft: Draft) -> float:
        return draft.merit() - self.price(draft.size())

    def lags(self, draft: Draft) -> bool:
        real, mistakes = self.task.real, self.task.mistakes
        wrong = real.sum(dtype=float) - np.take_along_axis(real, draft.predictions()[None], axis=0).sum(dtype=float)
        return bool(wrong > mistakes + math.sqrt(mistakes + 1) + _TOLERATED_LAG * self.total)

    def settle(self, draft: Drafted, rounds: int, random: np.random.Generator) -> Drafted:
        """The best draft of some rounds of adding and refitting. Rounds of quick growth are not counted."""
        best, most, peak = draft.copy(), self.worth(draft), len(draft)
        batches = min(4, math.ceil(len(self.task.grid.by_row) / 6000))
        while rounds:
            for _ in range(batches + len(draft) // _BATCH):
                if draft.size() < MOST_CONDITIONS:
                    draft.propose(random.random(_BATCH), self.penalty(draft) * self.prices.trial)
            worths = draft.sweep(self.penalty(draft))
            while (excess := len(draft) - (self.task.max_rules or len(draft))) > 0:
                for place in sorted(np.argsort(worths, kind="stable")[: 1 + excess // 3].tolist(), reverse=True):
                    draft.remove(place)
                worths = draft.sweep(self.penalty(draft))
            rounds -= len(draft) <= 1.25 * peak + 1
            peak = max(peak, len(draft))
            if (worth := self.worth(draft)) > most:
                best, most = draft.copy(), worth
        return best
