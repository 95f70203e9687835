"""Local search for a first-match list: the most reward, less a penalty for its size."""

import math

import numpy as np

from rulebase.kernels import kernel
from rulebase.learners.search.conjunctions import (
    COUNT,
    FEATURE,
    STAKE_TOTAL,
    Array,
    Grid,
    empty_rule,
    grow,
    holds,
    matching_rows,
    polish,
    stake,
)

P = dict(
    alpha=0.008, z=0.7, s1=5.0, conflict=1.0,
    s0=5.0,
    floor=0.15,
    noise=0.0,
    rounds=6,
    tries=8,
    per=1.0,
    loose=0.5,
    top=0.3,
    starts=2,
    neutral=0.0,
    ruin=0.0,
    seed=0,
)


class RuleList:
    def __init__(self, grid: Grid, rewards: Array, unit: float, default: int, max_length: int) -> None:
        self.grid, self.rewards, self.unit = grid, rewards, unit
        self.blank = empty_rule(max_length)
        self.rules = self.blank[None].copy()
        self.labels = np.array([default])
        self.places = np.zeros(rewards.shape[1], np.int32)
        self.earned = rewards[default].copy()
        self.stakes = np.empty(rewards.shape[1], np.int64)

    def __len__(self) -> int:
        return len(self.labels) - 1

    @property
    def size(self) -> int:
        return int(self.rules[:, :, COUNT].sum())

    def remove(self, place):
        rule, label = self.rules[place].copy(), int(self.labels[place])
        self.rules = np.concatenate([self.rules[:place], self.rules[place + 1 :]])
        self.labels = np.concatenate([self.labels[:place], self.labels[place + 1 :]])
        _pass_on(self.grid.by_row, self.rules, self.labels, self.rewards, place, self.places, self.earned)
        return rule, label

    def insert(self, rule, label, place, rows):
        self.rules = np.concatenate([self.rules[:place], rule[None], self.rules[place:]])
        self.labels = np.concatenate([self.labels[:place], [label], self.labels[place:]])
        _take_over(rows, self.rewards[label], place, self.places, self.earned)

    def offer(self, rule, label, place, penalty, seed=-1):
        _set_stakes(self.rewards[label], self.earned, self.places, place, self.stakes)
        if seed >= 0:
            grow(self.grid, self.stakes, seed, 0.0, self.unit, penalty, rule)
        if polish(self.grid, self.stakes, 0.0, penalty, rule) <= 0:
            return False
        rows = matching_rows(self.grid.by_feature, rule)
        place = _best_place(rows, self.rewards[label], self.earned, self.places, len(self), place)
        self.insert(rule, label, place, rows)
        return True

    def sweep(self, penalty, random):
        place = len(self)
        while (place := place - 1) >= 0:
            self.offer(*self.remove(place), place, penalty)
        rest = np.flatnonzero(self.places == len(self))
        if len(rest):
            self.labels[-1] = self.rewards[:, rest].sum(axis=1).argmax()
            self.earned[rest] = self.rewards[self.labels[-1], rest]


def search(grid, rewards, total, max_length, max_rules=None, scale=1.0):
    conflict = max(0.0, total - float(rewards.max(axis=0).sum()))
    rewards = rewards - rewards.min(axis=0)
    factor = STAKE_TOTAL / rewards.max(axis=0).sum()
    rewards = (rewards * factor).astype(np.int32)
    ideal, wanted = rewards.max(axis=0), rewards.argmax(axis=0)
    best, most = None, -math.inf
    random = np.random.default_rng(P["seed"])
    a = P["alpha"] * total * factor
    for default in np.argsort(-rewards.sum(axis=1), kind="stable")[: P["starts"]].tolist():
        state = RuleList(grid, rewards, factor, default, max_length)

        def price_of(size):
            errors = (ideal - state.earned).sum() / factor + P["conflict"] * conflict
            return a * math.log(size + P["s0"]) + factor * (size * (P["floor"] + P["noise"] * math.sqrt(errors)) + 2 * P["z"] * math.sqrt(errors * (size + P["s1"])))

        def penalty():
            return price_of(state.size + 1) - price_of(state.size)

        rounds = 0
        while rounds < P["rounds"]:
            before = len(state)
            tries = int(P["tries"] + P["per"] * len(state))
            for _ in range(0, tries, 4):
                regret = (ideal - state.earned).cumsum()
                if regret[-1] == 0:
                    break
                price = penalty() * P["loose"]
                for seed in np.searchsorted(regret, random.random(4) * regret[-1], side="right").tolist():
                    if state.earned[seed] < ideal[seed]:
                        place = 0 if random.random() < P["top"] else int(state.places[seed])
                        state.offer(state.blank.copy(), int(wanted[seed]), place, price, seed)
            state.sweep(penalty() * P["loose"], random)
            state.sweep(penalty(), random)
            while max_rules is not None and len(state) > max_rules:
                state.remove(len(state) - 1)
            rounds += len(state) <= 1.25 * before + 1
            worth = state.earned.sum() - price_of(state.size)
            if worth > most:
                most, best = worth, (state.rules.copy(), state.labels.copy())
    return best


@kernel
def _set_stakes(rewards: Array, earned: Array, places: Array, place: int, stakes: Array) -> None:
    for row in range(len(stakes)):
        gain = (rewards[row] - earned[row]) * (places[row] >= place)
        stakes[row] = stake(gain, abs(gain))


@kernel
def _best_place(rows: Array, rewards: Array, earned: Array, places: Array, length: int, present: int) -> int:
    gains = np.zeros(length + 1, np.int64)
    for row in rows:
        gains[places[row]] += rewards[row] - earned[row]
    best = length
    for place in range(length - 1, -1, -1):
        gains[place] += gains[place + 1]
        if gains[place] > gains[best]:
            best = place
    return present if gains[present] == gains[best] else best


@kernel
def _take_over(rows: Array, rewards: Array, place: int, places: Array, earned: Array) -> None:
    for row in range(len(places)):
        places[row] += places[row] >= place
    for row in rows:
        if places[row] > place:
            places[row], earned[row] = place, rewards[row]


@kernel
def _pass_on(
    by_row: Array, rules: Array, labels: Array, rewards: Array, gone: int, places: Array, earned: Array
) -> None:
    for row in range(len(places)):
        if places[row] == gone:
            place, line = gone, 0
            while line < rules.shape[1] and rules[place, line, COUNT]:
                if holds(rules[place, line], by_row[row, rules[place, line, FEATURE]]):
                    line += 1
                else:
                    place, line = place + 1, 0
            places[row], earned[row] = place + 1, rewards[labels[place], row]
    for row in range(len(places)):
        places[row] -= places[row] > gone
