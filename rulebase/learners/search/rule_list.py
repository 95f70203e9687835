"""A first-match list under construction. Its merit is the reward that its answers earn."""

import copy
from typing import Self

import numpy as np

from rulebase.kernels import kernel
from rulebase.learners.search.conjunctions import (
    COUNT,
    STAKE_TOTAL,
    Array,
    empty_rule,
    grow,
    keep_holding,
    matching_rows,
    polish,
    stake,
)
from rulebase.learners.search.sizing import Prices
from rulebase.learners.search.task import Task

PRICES = Prices(each=0.15, growth=0.002, chance=1.0, noise=2.4, trial=0.5)
"""In rows answered rightly."""


class RuleList:
    """`rules` and `labels` end with the default, which has no conditions."""

    def __init__(self, task: Task, rewards: Array, default: int) -> None:
        """`rewards` is (classes, rows): what each answer earns in each row."""
        rewards = rewards - rewards.min(axis=0)
        self.grid, self.blank = task.grid, empty_rule(task.max_length)
        self.unit = STAKE_TOTAL / max(1.0, float(rewards.max(axis=0).sum(dtype=float)))
        self.rewards = (rewards * self.unit).astype(np.int32)
        self.ideal = self.rewards.max(axis=0)
        self.rules, self.labels = self.blank[None].copy(), np.array([default])
        self.places = np.zeros(len(self.ideal), np.int32)
        """The rule that decides each row."""
        self.earned = self.rewards[default].copy()

    def __len__(self) -> int:
        return len(self.labels) - 1

    def size(self) -> int:
        return int(self.rules[:, :, COUNT].sum())

    def merit(self) -> float:
        return int(self.earned.sum()) / self.unit

    def predictions(self) -> Array:
        return np.asarray(self.labels[self.places])

    def copy(self) -> Self:
        other = copy.copy(self)
        other.labels, other.places, other.earned = self.labels.copy(), self.places.copy(), self.earned.copy()
        return other

    def remove(self, place: int) -> tuple[Array, int]:
        removed = self.rules[place].copy(), int(self.labels[place])
        self.rules = np.concatenate([self.rules[:place], self.rules[place + 1 :]])
        self.labels = np.concatenate([self.labels[:place], self.labels[place + 1 :]])
        _pass_on(self.grid.by_feature, self.rules, self.labels, self.rewards, place, self.places, self.earned)
        return removed

    def propose(self, draws: Array, penalty: float) -> None:
        regrets = (self.ideal - self.earned).cumsum()
        for turn, seed in enumerate(np.searchsorted(regrets, (draws * regrets[-1]).astype(np.int64) + 1).tolist()):
            if seed < len(regrets) and self.earned[seed] < self.ideal[seed]:
                # Most rules are tried just above the one that fails the row, and a third at the top.
                place = int(self.places[seed]) if turn % 3 else 0
                self._offer(self.blank.copy(), int(self.rewards[:, seed].argmax()), place, penalty, seed)

    def sweep(self, penalty: float) -> list[float]:
        worths = {}
        for place in reversed(range(len(self))):
            rule, label = self.remove(place)
            worth = self._offer(rule, label, place, penalty)
            worths[rule.tobytes()] = worth
        if len(rest := np.flatnonzero(self.places == len(self))):
            self.labels[-1] = self.rewards.take(rest, axis=1).sum(axis=1).argmax()
            self.earned[rest] = self.rewards[self.labels[-1], rest]
        return [worths.get(rule.tobytes(), np.inf) for rule in self.rules[:-1]]

    def drop_unfounded(self, rewards: Array) -> None:
        """Delete each rule whose class is not the best for the real rows that it decides, given their `rewards`."""
        place = 0
        while place < len(self):
            sums = rewards[:, self.places == place].sum(axis=1)
            if sums.min() < sums[self.labels[place]] == sums.max():
                place += 1
            else:
                self.remove(place)
        while len(self) and self.labels[-2] == self.labels[-1]:
            self.remove(len(self) - 1)

    def _offer(self, rule: Array, label: int, place: int, penalty: float, seed: int | None = None) -> float:
        """Fit a rule for a place and, if it pays, insert it where it earns most."""
        rewards = self.rewards[label]
        stakes = _stakes(rewards, self.earned, self.places, place)
        if seed is not None:
            grow(self.grid, stakes, seed, 0.0, self.unit, penalty * self.unit, rule)
        worth = polish(self.grid, stakes, 0.0, penalty * self.unit, rule)
        if worth > 0:
            rows = matching_rows(self.grid.by_feature, rule)
            place = _take_over(rows, rewards, len(self), place, self.places, self.earned)
            self.rules = np.concatenate([self.rules[:place], rule[None], self.rules[place:]])
            self.labels = np.concatenate([self.labels[:place], [label], self.labels[place:]])
        return worth


@kernel
def _stakes(rewards: Array, earned: Array, places: Array, place: int) -> Array:
    """What each row would gain if a rule at `place` matched it."""
    stakes = np.empty(len(places), np.int64)
    for row in range(len(stakes)):
        gain = (rewards[row] - earned[row]) * (places[row] >= place)
        stakes[row] = stake(gain, abs(gain))
    return stakes


@kernel
def _take_over(rows: Array, rewards: Array, length: int, tried: int, places: Array, earned: Array) -> int:
    """Give a new rule its rows at the best place, which is returned. It stays where it was tried on a tie."""
    gains = np.zeros(length + 1, np.int64)
    for row in rows:
        gains[places[row]] += rewards[row] - earned[row]
    best = length
    for place in range(length - 1, -1, -1):
        gains[place] += gains[place + 1]
        if gains[place] > gains[best]:
            best = place
    if gains[tried] == gains[best]:
        best = tried
    for row in range(len(places)):
        places[row] += places[row] >= best
    for row in rows:
        if places[row] > best:
            places[row], earned[row] = best, rewards[row]
    return best


@kernel
def _pass_on(
    by_feature: Array, rules: Array, labels: Array, rewards: Array, gone: int, places: Array, earned: Array
) -> None:
    """Hand the rows of a rule that has been taken out to the next that match them."""
    rows, count = np.empty(len(places) + 1, np.uint32), 0
    for row in range(len(places)):
        rows[count] = row
        count += places[row] == gone
    matching = np.empty(count + 1, np.uint32)
    for place in range(gone, len(rules)):
        rule, found, line = rules[place], count, 0
        for at in range(count):
            matching[at] = rows[at]
        while found and line < len(rule) and rule[line, COUNT]:
            found, line = keep_holding(by_feature, rule, line, matching, found), line + 1
        for at in range(found):
            places[matching[at]], earned[matching[at]] = place + 1, rewards[labels[place], matching[at]]
        if found:
            before, count = count, 0
            for at in range(before):
                rows[count] = rows[at]
                count += places[rows[at]] == gone
    for row in range(len(places)):
        places[row] -= places[row] > gone
