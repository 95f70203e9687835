"""The teacher."""

from collections.abc import Sequence

import numpy as np

from rulebase.learners.search.conjunctions import Array, Grid
from rulebase.learners.search.features import Feature
from rulebase.learners.search.rows import Rows, distinct
from rulebase.learners.search.trees import add_tree

P = dict(
    made=4000,
    swap=0.25,
    share=0.5,
    sharp=2.0,
    trees=48,
    tries=1.5,
    bag=0.8,
    limit=25000,
    own=1.0,
    boost=0.0,
    rounds=60,
    depth=4,
    rate=0.3,
    btries=3.0,
    ridge=1.0,
    ratio=1.0,
    near=0.0,
    seed=0,
)


def taught(real: Rows, features: Sequence[Feature], sources: Array) -> Rows:
    count = real.codes.shape[1]
    if count > P["limit"] or not P["made"]:
        return real
    random = np.random.default_rng(P["seed"])
    weights = real.shares.sum(axis=0)
    made = int(max(P["made"], P["ratio"] * count))
    cumulative = weights.cumsum(dtype=float)
    drawn = np.searchsorted(cumulative, (np.arange(made) + 0.5) * cumulative[-1] / made)
    donors = np.array([random.permutation(drawn) for _ in range(sources.max() + 1)])
    donors = np.where(random.random(donors.shape) < P["swap"], donors, drawn)
    codes = np.take_along_axis(real.codes, donors[sources], axis=1)
    firsts, places = distinct(codes)
    rows = Rows(np.hstack([real.codes, codes.take(firsts, axis=1)]), real.shares)
    chances = forest(rows.grid(features), real.shares, random)[count:].T ** P["sharp"]
    chances *= np.bincount(places) * (cumulative[-1] * P["share"] / made) / chances.sum(axis=0)
    shares = np.hstack([real.shares * (1 - P["share"]), chances])
    firsts, places = distinct(rows.codes)
    return Rows(rows.codes.take(firsts, axis=1), np.array([np.bincount(places, each) for each in shares], np.float32))


def forest(grid: Grid, shares: Array, random: np.random.Generator) -> Array:
    targets = np.vstack([shares, shares.sum(axis=0)])
    totals = np.zeros((len(grid.by_row), len(shares)), np.float32)
    tries = round(P["tries"] * len(grid.nameable) ** 0.5 + 1)
    dice = random.integers(0, 2**30, (2**14, 4))
    for tree in range(P["trees"]):
        rows = np.flatnonzero(random.random(shares.shape[1]) < P["bag"]).astype(np.uint32)
        add_tree(grid, targets, rows, dice[random.integers(2**13) :], tries, 64, 1e-6, totals)
    return totals / P["trees"] + 1e-6
