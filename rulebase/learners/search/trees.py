"""One randomised tree, for the teacher. Rows to be labelled go down it as it grows, so it is never stored."""

from typing import Any

import numpy as np

from rulebase.kernels import kernel
from rulebase.learners.search.conjunctions import Array, Grid

_JUDGES = 128
"""A split is judged on this many of a node's rows. They are in no order, so the first will do."""


@kernel
def add_tree(
    grid: Grid,
    labels: Array,
    weights: Array,
    rows: Array,
    dice: Array,
    tries: int,
    leaf_rows: int,
    asked: Array,
    votes: Array,
) -> None:
    """Fit a tree to `rows`, and add its class shares to the `votes` of the `asked` rows.

    Each split is the best of `tries` random ones, or twice as many in a large node, cut between the codes of two
    random rows. `dice` holds lines of four random numbers below 2**30.
    """
    classes = votes.shape[1]
    whole, part, spare = np.zeros(classes), np.zeros(classes), np.empty(len(votes) + 1, np.uint32)
    nodes, pending, thrown = np.empty((len(rows) + 1, 4), np.int64), 1, 0
    nodes[0, 0], nodes[0, 1], nodes[0, 2], nodes[0, 3] = 0, len(rows), 0, len(asked)
    while pending:
        pending -= 1
        start, end, first, last = nodes[pending, 0], nodes[pending, 1], nodes[pending, 2], nodes[pending, 3]
        if first == last:
            continue
        here, count = rows[start:end], end - start
        mixed = False
        for row in here:
            if labels[row] != labels[here[0]]:
                mixed = True
                break
        if not mixed:
            for row in asked[first:last]:
                votes[row, labels[here[0]]] += 1
            continue
        judges, total = here[:_JUDGES], 0.0
        for label in range(classes):
            whole[label] = 0
        for row in judges:
            whole[labels[row]] += weights[row]
            total += weights[row]
        most, split, left = 0.0, (-1, 0, 0), 2 * tries if count > 32 else tries
        for _ in range(4 * left if count > leaf_rows else 0):
            thrown = thrown + 1 if thrown + 1 < len(dice) else 0
            feature, place = (dice[thrown, 0] * len(grid.nameable)) >> 30, (dice[thrown, 1] * count) >> 30
            codes = grid.by_feature[feature]
            one: Any = np.int64(codes[here[(dice[thrown, 2] * count) >> 30]])
            for _ in range(len(judges)):
                if codes[here[place]] != one:
                    break
                place = place + 1 if place + 1 < count else 0
            other = np.int64(codes[here[place]])
            if one == other:
                continue
            low, high = 0, min(one, other) + ((dice[thrown, 3] * abs(one - other)) >> 30)
            if grid.nameable[feature]:
                low = high = one
            for row in judges:
                part[labels[row]] += weights[row] * ((codes[row] >= low) & (codes[row] <= high))
            inside = inside_squares = outside_squares = 0.0
            for label in range(classes):
                inside += part[label]
                inside_squares += part[label] * part[label]
                outside_squares += (whole[label] - part[label]) * (whole[label] - part[label])
                part[label] = 0
            purity = inside_squares / (inside + 1e-9) + outside_squares / (abs(total - inside) + 1e-9)
            if purity > most:
                most, split = purity, (feature, low, high)
            left -= 1
            if left == 0:
                break
        feature, low, high = split
        if feature < 0:
            for row in asked[first:last]:
                for label in range(classes):
                    votes[row, label] += whole[label] / total
            continue
        middle = start + _partition(here, grid.by_feature[feature], low, high, spare)
        between = first + _partition(asked[first:last], grid.by_feature[feature], low, high, spare)
        nodes[pending, 1], nodes[pending, 3] = middle, between
        pending += 2
        nodes[pending - 1, 0], nodes[pending - 1, 1] = middle, end
        nodes[pending - 1, 2], nodes[pending - 1, 3] = between, last


@kernel
def _partition(rows: Array, codes: Array, low: int, high: int, spare: Array) -> np.int64:
    """Move the rows whose code lies in a range to the front, keeping their order, and count them."""
    inside = outside = np.uint64(0)
    for row in rows:
        goes_first = np.uint64((codes[row] >= low) & (codes[row] <= high))
        rows[inside] = spare[outside] = row
        inside += goes_first
        outside += np.uint64(1) - goes_first
    for place in range(outside):
        rows[inside + np.uint64(place)] = spare[place]
    return np.int64(inside)
