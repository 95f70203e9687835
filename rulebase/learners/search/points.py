"""Local search for a scorecard: the least softmax loss, plus a penalty for its size."""

import math

import numpy as np

from rulebase.kernels import kernel
from rulebase.learners.search.conjunctions import (
    COUNT,
    STAKE_TOTAL,
    Array,
    Grid,
    empty_rule,
    grow,
    matching_rows,
    polish,
    stake,
)

P = dict(
    alpha=0.01, s0=5.0, floor=0.7, rounds=4, tries=8, per=0.7, loose=0.6, ridge=0.3, refits=2, seed=0, step=0.25, hs=1.0
)


class Card:
    def __init__(self, grid, shares, max_length):
        self.grid, self.shares = grid, shares
        self.weights = shares.sum(axis=0)
        self.factor = STAKE_TOTAL / float(self.weights.sum())
        self.odds = np.ones(shares.shape)
        self.sums = self.odds.sum(axis=0)
        self.stakes = np.empty(shares.shape[1], np.int64)
        self.everyone = np.arange(shares.shape[1], dtype=np.uint32)
        self.base = np.zeros(len(shares))
        self.entries = []
        self.blank = empty_rule(max_length)
        self.refit(3)

    @property
    def size(self):
        return sum(int(e[0][:, COUNT].sum()) for e in self.entries)

    def fit(self, rows, label, points, ridge, steps=1):
        return _fit_points(rows, self.shares[label], self.weights, self.odds[label], self.sums, points, ridge, steps)

    def shift(self, rows, label, by):
        _shift(rows, self.odds[label], self.sums, by)

    def refit(self, times):
        for _ in range(times):
            for label in range(len(self.base)):
                self.base[label] = self.fit(self.everyone, label, self.base[label], 0.01)
            for e in self.entries:
                e[3] = self.fit(e[2], e[1], e[3], P["ridge"])
            self.sums = self.odds.sum(axis=0)

    def offer(self, rule, label, penalty, seed):
        _set_stakes(
            self.shares[label],
            self.weights,
            self.odds[label],
            self.sums,
            self.factor,
            self.everyone[:0],
            0.0,
            self.stakes,
        )
        ridge = P["ridge"] * self.factor
        grow(self.grid, self.stakes, seed, ridge, ridge, penalty * self.factor, rule)
        if polish(self.grid, self.stakes, ridge, penalty * self.factor, rule) > 0:
            rows = matching_rows(self.grid.by_feature, rule)
            self.entries.append([rule, label, rows, self.fit(rows, label, 0.0, P["ridge"], 3)])
            self.base[label] = self.fit(self.everyone, label, self.base[label], 0.01)

    def sweep(self, penalty):
        kept = []
        for rule, label, rows, points in self.entries:
            # The quadratic model is taken where the rule is in place.
            _set_stakes(
                self.shares[label], self.weights, self.odds[label], self.sums, self.factor, rows, points, self.stakes
            )
            worth = polish(self.grid, self.stakes, P["ridge"] * self.factor, penalty * self.factor, rule)
            self.shift(rows, label, -points)
            if worth > 0:
                rows = matching_rows(self.grid.by_feature, rule)
                self.shift(rows, label, points)
                kept.append([rule, label, rows, self.fit(rows, label, points, P["ridge"], 2)])
            else:
                self.base[label] = self.fit(self.everyone, label, self.base[label], 0.01)
        self.entries = kept


def search(grid, shares, total, max_length, max_rules=None, scale=1.0):
    card = Card(grid, shares, max_length)
    random = np.random.default_rng(P["seed"])

    def penalty():
        return P["alpha"] * total / (card.size + P["s0"]) + P["floor"]

    rounds = 0
    for _ in range(40):
        before = len(card.entries)
        for _ in range(0, int(P["tries"] + P["per"] * before), 8):
            lack = np.maximum(shares - card.odds * (card.weights / card.sums), 0).cumsum()
            price = penalty() * P["loose"]
            for cell in np.searchsorted(lack, random.random(8) * lack[-1]).tolist():
                label, seed = divmod(cell, shares.shape[1])
                card.offer(card.blank.copy(), label, price, seed)
        card.refit(P["refits"])
        card.sweep(penalty())
        card.refit(P["refits"])
        rounds += len(card.entries) <= 1.2 * before + 1
        if rounds == P["rounds"]:
            break
    card.entries = card.entries[:max_rules]
    card.refit(5)
    entries = [(rule, label, round(points / P["step"])) for rule, label, _, points in card.entries]
    return [e for e in entries if e[2] > 0], np.round((card.base - card.base.min()) / P["step"]), P["step"]


@kernel
def _set_stakes(shares, weights, odds, sums, factor, rows, points, stakes):
    for row in range(len(stakes)):
        chance = odds[row] / sums[row]
        stakes[row] = stake(
            factor * (shares[row] - weights[row] * chance), factor * weights[row] * chance * (1 - chance)
        )
    less = math.exp(-points)
    for row in rows:
        chance = odds[row] * less / (sums[row] + odds[row] * (less - 1))
        stakes[row] = stake(
            factor * (shares[row] - weights[row] * chance), factor * weights[row] * chance * (1 - chance)
        )


@kernel
def _shift(rows, odds, sums, points):
    times = math.exp(points)
    for row in rows:
        sums[row] = max(sums[row] + odds[row] * (times - 1), odds[row] * times)
        odds[row] *= times


@kernel
def _fit_points(rows, shares, weights, odds, sums, points, ridge, steps):
    for _ in range(steps):
        slope, curve = -ridge * points, ridge
        for row in rows:
            chance = odds[row] / sums[row]
            slope += shares[row] - weights[row] * chance
            curve += weights[row] * chance * (1 - chance)
        step = max(-1.5, min(1.5, slope / curve))
        _shift(rows, odds, sums, step)
        points += step
    return points
