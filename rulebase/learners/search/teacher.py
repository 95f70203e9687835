"""The teacher: a forest that labels made-up rows, and whose held-out mistakes show how noisy the table is.

A short model fitted to the real rows alone follows their accidents. Fitted also to the forest's opinion of rows
like them, it follows what the forest's trees agree on.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from rulebase.learners.search.conjunctions import Array
from rulebase.learners.search.features import Feature
from rulebase.learners.search.rows import Rows, distinct, grid_of
from rulebase.learners.search.trees import add_tree

Spread = Callable[[Callable[[int], Array], Iterable[int]], Iterator[Array]]
"""`map`, or one that uses threads."""

FEWEST_MADE, MOST_MADE = 4000, 20_000
SWAPPED = 0.22
"""A made-up row is a real one with about this share of its cells taken from other rows."""
SHARPNESS = 2
TREES, TREE_ROWS, BATCHES = 64, 800_000, 4
"""There are fewer trees where they would see more rows than this in all."""
_MANY_MISTAKES = 1000
_FEWEST_COUNTED = 500
"""However its rows repeat, a table counts for this many rows if it has them."""


class Lesson(NamedTuple):
    rows: Rows
    """Real and made-up, weighing as much in all as `real` does."""
    real: Array
    """The class weights of the real rows alone, for the same rows."""
    mistakes: float
    """The weight of the real rows that are misjudged by the trees that did not see them."""


def teach(real: Rows, features: Sequence[Feature], sources: Sequence[str], importance: Array, spread: Spread) -> Lesson:
    """`sources` names the column behind each line of codes. `importance` weighs the classes."""
    count, importance = real.codes.shape[1], importance[:, None].astype(np.float32)
    originals, made = _made_up(real, sources, min(max(count, FEWEST_MADE), MOST_MADE))
    codes = np.hstack([real.codes, made])
    firsts, sets = distinct(codes)
    changed = sets[count:][sets[count:] != sets[originals]]
    crowding = float(np.isin(changed, sets[:count]).mean()) if len(changed) else 1.0

    held_out, votes = _votes(real, made, features, spread)
    shares, mistakes = _weighed(real.shares, held_out, importance, crowding)
    total = float(shares.sum(dtype=float))
    share = _made_up_share(total, mistakes)
    votes = votes * importance
    opinions = votes**SHARPNESS
    opinions *= votes.sum(axis=0) / opinions.sum(axis=0) * (share * total / votes.sum(dtype=float))

    def merged(lines: Array) -> Array:
        return np.array([np.bincount(sets[: len(line)], line, len(firsts)) for line in lines], np.float32)

    rows = Rows(codes.take(firsts, axis=1), merged(np.hstack([shares * (1 - share), opinions])))
    return Lesson(rows, merged(shares), mistakes)


def _weighed(shares: Array, held_out: Array, importance: Array, crowding: float) -> tuple[Array, float]:
    """The real rows' class weights as a search should count them, and how much of that the forest gets wrong.

    `crowding` is how often a made-up row happens to equal a real one. Where that is often, repeated rows are fresh
    evidence. Elsewhere they are copies, or stand for rows that a sample left out, and a typical one counts once.
    """
    places, labels = np.nonzero(shares.T)
    weights = shares[labels, places]
    unit = max(1.0, min(float(np.median(weights)) ** (1 - crowding), float(weights.sum()) / _FEWEST_COUNTED))
    repeats = shares.take(places, axis=1)
    repeats[labels, np.arange(len(places))] -= np.minimum(weights, unit)
    shares = shares * importance / np.float32(unit)
    alone, helped = (
        float(shares[labels, places][(votes * importance).argmax(axis=0) != labels].sum(dtype=float))
        for votes in (held_out, held_out + repeats)
    )
    return shares, (1 - crowding) * alone + crowding * helped


def _made_up_share(total: float, mistakes: float) -> float:
    """Up to half the weight: less where real rows are plenty, or average out their own noise, or have hardly any."""
    plenty = min(1, MOST_MADE / total) * min(1, _MANY_MISTAKES / (mistakes + 1))
    return 0.5 * plenty * (mistakes + 5) / (mistakes + 5 + 0.01 * total)


def _made_up(real: Rows, sources: Sequence[str], count: int) -> tuple[Array, Array]:
    """The real rows that they start from, and their codes."""
    random = np.random.default_rng(0)
    below = real.shares.sum(axis=0).cumsum(dtype=float)
    originals = np.searchsorted(below, (np.arange(count) + 0.5) * (below[-1] / count))
    codes = real.codes.take(originals, axis=1)
    swaps = {source: random.integers(count, size=(2, int(count * SWAPPED))) for source in dict.fromkeys(sources)}
    for line, source in zip(codes, sources, strict=True):
        takers, givers = swaps[source]
        line[takers] = line[givers]
    return originals, codes


def _votes(real: Rows, made: Array, features: Sequence[Feature], spread: Spread) -> tuple[Array, Array]:
    """(classes, rows): the forest's probabilities for real rows and for made-up ones, from trees that never saw them.

    A real row is repeated for each class that it holds.
    """
    shares, (classes, count) = real.shares, real.shares.shape
    places, labels = np.nonzero(shares.T)
    weights, labels = shares[labels, places], labels.astype(np.uint32)
    grid = grid_of(np.hstack([real.codes.take(places, axis=1), made]), features)
    seen = 0.8 if count < MOST_MADE else 0.5
    trees = int(np.clip(TREE_ROWS / (count * seen), TREES // 4, TREES))
    tries = round(1.5 * len(grid.nameable) ** 0.5 + 1)

    def batch(seed: int) -> Array:
        random = np.random.default_rng([1, seed])
        dice = random.integers(2**30, size=(2**12, 4))
        votes, inside = np.zeros((len(grid.by_row), classes), np.float32), np.zeros(len(grid.by_row), bool)
        for _ in range(trees // BATCHES if len(grid.nameable) else 0):
            inside[: len(places)] = np.take(random.random(count), places) < seen
            rows, asked = np.flatnonzero(inside).astype(np.uint32), np.flatnonzero(~inside).astype(np.uint32)
            if len(rows):
                throws = dice[random.integers(len(dice) // 2) :]
                add_tree(grid, labels, weights, rows, throws, tries, 1 + count // 10_000, asked, votes)
        return votes

    prior = shares.sum(axis=1) / shares.sum()
    votes = np.ascontiguousarray(sum(spread(batch, range(BATCHES)), prior / 2).T)
    votes /= votes.sum(axis=0)
    return votes[:, : len(places)], votes[:, len(places) :]
