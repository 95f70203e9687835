"""The teacher."""

from collections.abc import Sequence

import numpy as np

from rulebase.learners.search.conjunctions import Array, Grid
from rulebase.learners.search.features import Feature
from rulebase.learners.search.rows import Rows, distinct
from rulebase.learners.search.trees import add_tree

P = dict(made=4000, most=20000, swap=0.2, share=0.5, sharp=2.0, trees=64, work=800_000, tries=1.5, bag=0.8, own=0.0, ratio=1.0, seed=0, judges=128, mode=2, least=10000, cal=0, skill=0)
LAST = {}


def taught(real: Rows, features: Sequence[Feature], sources: Array) -> Rows:
    count = real.codes.shape[1]
    random = np.random.default_rng(P["seed"])
    weights = real.shares.sum(axis=0)
    made = int(max(P["made"], min(P["most"], P["ratio"] * count)))
    cumulative = weights.cumsum(dtype=float)
    total = cumulative[-1]
    drawn = np.searchsorted(cumulative, (np.arange(made) + 0.5) * total / made)
    donors = drawn[random.integers(made, size=(sources.max() + 1, made))]
    donors = np.where(random.random(donors.shape) < P["swap"], donors, drawn)
    codes = np.take_along_axis(real.codes, donors[sources], axis=1)
    labels, places = np.nonzero(real.shares.T)[::-1]
    both = Rows(np.hstack([real.codes.take(places, axis=1), codes]), real.shares)
    votes = forest(both.grid(features), labels, places, real.shares[labels, places], len(real.shares), random)
    entry_weights = real.shares[labels, places]
    prior = real.shares.sum(axis=1) / total
    votes += prior * 0.5
    chances = np.ascontiguousarray(votes.T)
    chances /= chances.sum(axis=0)
    held = chances[:, : len(places)]
    errors = float(entry_weights[held.argmax(axis=0) != labels].sum())
    power = 1.0
    if P["cal"]:
        some = slice(0, 3000)
        lifts = np.log(held[:, some] / prior[:, None])
        def loss(power):
            z = lifts * power + np.log(prior)[:, None]
            return np.minimum(entry_weights[some], 3) @ (np.log(np.exp(z).sum(axis=0)) - z[labels[some], np.arange(z.shape[1])])
        power = min([0, 0.2, 0.4, 0.6, 0.8, 1, 1.25, 1.5, 2, 2.5], key=loss)
        chances = (chances / prior[:, None]) ** power * prior[:, None]
        chances /= chances.sum(axis=0)
    LAST.update(errors=errors, power=power)
    held = chances[:, : len(places)].copy()
    chances = chances[:, len(places):] ** P["sharp"]
    share = P["share"] * min(1, made / count)
    chances *= (total * share / made) / chances.sum(axis=0)
    shares = real.shares.copy()
    if P["own"]:
        doubt = P["own"] * (max(0, 1 - power) if P["skill"] else 1) * np.minimum(weights, 1)
        first = np.unique(places, return_index=True)[1]
        shares = shares * (1 - doubt / weights) + held[:, first] * doubt
    shares = np.hstack([shares * (1 - share), chances])
    codes = np.hstack([real.codes, codes])
    firsts, places = distinct(codes)
    return Rows(codes.take(firsts, axis=1), np.array([np.bincount(places, each) for each in shares], np.float32))


def forest(grid, labels, places, weights, classes, random):
    votes = np.zeros((len(grid.by_row), classes), np.float32)
    tries = round(P["tries"] * len(grid.nameable) ** 0.5 + 1)
    dice = random.integers(0, 2**30, (2**13, 4))
    count = places[-1] + 1
    bag = P["bag"] if count < 20000 else 0.5
    labels = labels.astype(np.uint16)
    for tree in range(int(np.clip(P["work"] / (count * bag), 16, P["trees"]))):
        inside = np.zeros(len(votes), bool)
        inside[: len(places)] = (random.random(count) < bag)[places]
        if inside.any():
            add_tree(grid, labels, weights, np.flatnonzero(inside).astype(np.uint32), np.flatnonzero(~inside).astype(np.uint32), dice[random.integers(2**12) :], tries, 1 + count // P["least"], votes, P["judges"], P["mode"])
    return votes
