"""A scorecard under construction. Its merit is the log-likelihood of the softmax of its scores."""

import copy
import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from rulebase.kernels import kernel
from rulebase.learners.search.conjunctions import (
    COUNT,
    STAKE_TOTAL,
    Array,
    empty_rule,
    grow,
    matching_rows,
    polish,
    stake,
)
from rulebase.learners.search.sizing import Prices
from rulebase.learners.search.task import Task

PRICES = Prices(each=0.3, growth=0.012, chance=1.25, noise=0.0, trial=0.6)
"""In nats."""

POINT = 0.2
"""The score, in nats, that one point stands for."""

_RIDGE = 0.01
"""Keeps the score of a rule that is never wrong finite."""
_SCALE_ROWS = 10_000
_FULL_REFIT, _MOST_THINNED = 8, 40
"""Thinning refits all the scores this often for each rule, so it is for cards of up to this many rules."""


@dataclass
class Entry:
    rule: Array
    label: int
    rows: Array
    score: float = 0.0
    fixed: bool = False

    @classmethod
    def of_expert(cls, label: int, matches: Array, points: float | None) -> "Entry":
        return cls(
            empty_rule(0), label, np.flatnonzero(matches).astype(np.uint32), (points or 0) * POINT, points is not None
        )

    @property
    def points(self) -> float:
        return float(round(self.score / POINT))


class Card:
    """`bases` are entries that match every row, one for each class. `experts` stay, whatever they are worth."""

    def __init__(self, task: Task, experts: list[Entry]) -> None:
        self.grid, self.shares, self.blank = task.grid, task.shares, empty_rule(task.max_length)
        self.weights = task.shares.sum(axis=0)
        self.unit = STAKE_TOTAL / float(self.weights.sum(dtype=float))
        self.odds = np.ones(task.shares.shape)
        """The exponential of each class's score in each row."""
        self.sums = self.odds.sum(axis=0)
        everyone = np.arange(len(self.weights), dtype=np.uint32)
        self.bases = [Entry(self.blank, label, everyone) for label in range(len(task.shares))]
        self.experts = experts
        self.entries: list[Entry] = []
        self.penalty = 0.0
        """The price of a condition at the last sweep."""
        for entry in experts:
            self._shift(entry, entry.score)
        self._refit(_FULL_REFIT)

    def __len__(self) -> int:
        return len(self.entries)

    def size(self) -> int:
        return sum(int(entry.rule[:, COUNT].sum()) for entry in self.entries)

    def merit(self) -> float:
        return float((self.shares * np.log(self.odds / self.sums)).sum())

    def predictions(self) -> Array:
        return np.asarray(self.odds.argmax(axis=0))

    def copy(self) -> Self:
        other = copy.copy(self)
        other.odds, other.sums = self.odds.copy(), self.sums.copy()
        other.bases, other.experts, other.entries = (
            [replace(entry) for entry in entries] for entries in (self.bases, self.experts, self.entries)
        )
        return other

    def remove(self, place: int) -> Entry:
        entry = self.entries.pop(place)
        self._shift(entry, -entry.score)
        self._fit(self.bases[entry.label])
        return entry

    def propose(self, draws: Array, penalty: float) -> None:
        lacking = np.maximum(self.shares - self.odds * (self.weights / self.sums), 0).cumsum()
        for cell in np.searchsorted(lacking, draws * lacking[-1]).tolist():
            label, seed = divmod(cell, len(self.weights))
            rule, stakes = self.blank.copy(), self._stakes(label)
            grow(self.grid, stakes, seed, self.unit, self.unit, penalty * self.unit, rule)
            if polish(self.grid, stakes, self.unit, penalty * self.unit, rule) > 0:
                self._offer(rule, label, 0.0, penalty)

    def sweep(self, penalty: float) -> list[float]:
        self.penalty = penalty
        self._refit(2)
        worths = []
        for _ in range(len(self)):
            entry = self.remove(0)
            rule = entry.rule.copy()
            polish(self.grid, self._stakes(entry.label), self.unit, penalty * self.unit, rule)
            worths.append(self._offer(rule, entry.label, entry.score, penalty))
        self._refit(2)
        return [worth for worth in worths if worth > 0]

    def thinned(self) -> Self:
        """Without rules that the others can make up for once they are refitted, which a sweep does not see."""
        card = self.copy()
        card._refit(_FULL_REFIT)
        merit = card.merit()
        for place in reversed(range(len(card) if len(card) <= _MOST_THINNED else 0)):
            trial = card.copy()
            size = int(trial.remove(place).rule[:, COUNT].sum())
            trial._refit(_FULL_REFIT)
            if (left := trial.merit()) > merit - self.penalty * size:
                card, merit = trial, left
        return card

    def finish(self, real: Array) -> None:
        """Round the scores in turn, letting those still free make up for it. Rules need `real` rows behind them."""
        for place, entry in reversed(list(enumerate(self.entries))):
            if not real[entry.label, entry.rows].any():
                self.remove(place)
        for entries, least in ((self.experts, 1), (self.entries, 0), (self.bases, -math.inf)):
            for entry in (each for each in entries if not each.fixed):
                self._fit(entry)
                score = max(least, entry.points) * POINT
                self._shift(entry, score - entry.score)
                entry.score, entry.fixed = score, True
        self.entries = [entry for entry in self.entries if entry.points]

    def scale(self, real: Array) -> float:
        """The nats in a point that make the `real` rows likeliest, up to what the teacher's sharpened rows allow."""
        rows = np.flatnonzero(real.any(axis=0))[:_SCALE_ROWS]
        scores, real = np.log(self.odds[:, rows] / self.sums[rows]), real[:, rows]

        def likelihood(share: float) -> float:
            return float((real * (share * scores - np.log(np.exp(share * scores).sum(axis=0)))).sum())

        return round(POINT * max((twentieths / 20 for twentieths in range(20, 5, -1)), key=likelihood), 4)

    def _stakes(self, label: int) -> Array:
        return _stakes(self.shares[label], self.weights, self.odds[label], self.sums, self.unit)

    def _offer(self, rule: Array, label: int, score: float, penalty: float) -> float:
        """Add a rule if the exact gain repays its size, and say by how much it does."""
        entry = Entry(rule, label, matching_rows(self.grid.by_feature, rule), score)
        rows = entry.rows
        self._shift(entry, score)
        self._fit(entry, 3)
        worth = _gain(rows, self.shares[label], self.weights, self.odds[label], self.sums, entry.score)
        worth -= penalty * int(rule[:, COUNT].sum())
        twins = (e for e in self.entries if e.label == label and len(e.rows) == len(rows))
        if twin := next((each for each in twins if np.array_equal(each.rows, rows)), None):
            twin.score, worth = twin.score + entry.score, 0.0
        elif entry.score > 0 and worth > 0:
            self.entries.append(entry)
        else:
            self._shift(entry, -entry.score)
            worth = 0.0
        self._fit(self.bases[label])
        return worth

    def _refit(self, times: int) -> None:
        for entry in [*self.bases, *self.experts, *self.entries] * times:
            self._fit(entry)

    def _fit(self, entry: Entry, steps: int = 1) -> None:
        for _ in range(0 if entry.fixed else steps):
            label = entry.label
            step = _newton_step(entry.rows, self.shares[label], self.weights, self.odds[label], self.sums, entry.score)
            self._shift(entry, step)
            entry.score += step

    def _shift(self, entry: Entry, score: float) -> None:
        _multiply(entry.rows, self.odds, entry.label, self.sums, math.exp(score))


@kernel
def _stakes(shares: Array, weights: Array, odds: Array, sums: Array, unit: float) -> Array:
    """The slope and curvature of each row's likelihood in one class's score."""
    stakes = np.empty(len(sums), np.int64)
    for row in range(len(stakes)):
        chance = min(1.0, odds[row] / sums[row])
        expected = weights[row] * chance
        stakes[row] = stake(unit * (shares[row] - expected), unit * expected * (1 - chance))
    return stakes


@kernel
def _multiply(rows: Array, odds: Array, label: int, sums: Array, times: float) -> None:
    for row in rows:
        before = sums[row]
        sums[row] += odds[label, row] * (times - 1)
        odds[label, row] *= times
        if sums[row] < 0.3 * before:  # or rounding errors would come to outweigh what is left
            sums[row] = 0
            for each in range(len(odds)):
                sums[row] += odds[each, row]


@kernel
def _newton_step(rows: Array, shares: Array, weights: Array, odds: Array, sums: Array, score: float) -> float:
    slope, curvature = -_RIDGE * score, _RIDGE
    for row in rows:
        chance = min(1.0, odds[row] / sums[row])
        slope += shares[row] - weights[row] * chance
        curvature += weights[row] * chance * (1 - chance)
    return max(-1.5, min(1.5, slope / curvature))


@kernel
def _gain(rows: Array, shares: Array, weights: Array, odds: Array, sums: Array, score: float) -> float:
    """How much likelihood a rule that is in place brings."""
    gain, without = -_RIDGE * score * score / 2, math.exp(-score)
    for row in rows:
        chance = min(1.0, odds[row] / sums[row])
        gain += shares[row] * score + weights[row] * math.log(1 - chance + without * chance)
    return gain
