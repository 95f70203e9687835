"""One randomised tree, for the teacher. Rows to be labelled go down it as it grows, so it is never stored."""

import numpy as np

from rulebase.kernels import kernel
from rulebase.learners.search.conjunctions import Array, Grid

_JUDGES = 128
"""A split is judged on this many of a node's rows. They are in no order, so the first will do."""


@kernel
def _partition(rows: Array, codes: Array, low: int, high: int, spare: Array) -> int:
    """Move the rows whose code lies in a range to the front, keeping their order, and count them."""
    inside = outside = np.uint64(0)
    for row in rows:
        goes_first = np.uint64((codes[row] >= low) & (codes[row] <= high))
        rows[inside] = spare[outside] = row
        inside += goes_first
        outside += np.uint64(1) - goes_first
    for place in range(outside):
        rows[inside + place] = spare[place]
    return np.int64(inside)


@kernel
def add_tree(grid: Grid, labels: Array, weights: Array, rows: Array, asked: Array, dice: Array, tries: int, least: int, votes: Array, judges, mode) -> None:
    classes = votes.shape[1]
    spare = np.empty(len(votes) + 1, np.uint32)
    whole, part = np.empty(classes), np.empty(classes)
    nodes, thrown = np.zeros((len(rows) + 1, 4), np.int64), 0
    nodes[0, 1], nodes[0, 3], pending = len(rows), len(asked), 1
    while pending:
        pending -= 1
        start, end, first, last = nodes[pending, 0], nodes[pending, 1], nodes[pending, 2], nodes[pending, 3]
        here, count = rows[start:end], end - start
        total, mixed = 0.0, False
        for row in here:
            if labels[row] != labels[here[0]]:
                mixed = True
                break
        if not mixed:
            for row in asked[first:last]:
                votes[row, labels[here[0]]] += 1
            continue
        seen = min(count, judges)
        for label in range(classes):
            whole[label] = part[label] = 0
        for row in here[:seen]:
            whole[labels[row]] += weights[row]
            total += weights[row]
        most, split, left = 0.0, (-1, 0, 0), tries * (mode if count > 32 else 1)
        for _ in range(4 * left if count > least else 0):
            thrown = thrown + 1 if thrown + 1 < len(dice) else 0
            feature = (dice[thrown, 0] * len(grid.nameable)) >> 30
            codes, place = grid.by_feature[feature], (dice[thrown, 1] * count) >> 30
            one = np.int64(codes[here[(dice[thrown, 2] * count) >> 30]])
            for _ in range(seen):
                if codes[here[place]] != one:
                    break
                place = place + 1 if place + 1 < count else 0
            other = np.int64(codes[here[place]])
            if one == other:
                continue
            low, high = 0, min(one, other) + ((dice[thrown, 3] * abs(one - other)) >> 30)
            if grid.nameable[feature]:
                low = high = one
            for row in here[:seen]:
                part[labels[row]] += weights[row] * ((codes[row] >= low) & (codes[row] <= high))
            inside = inside_squares = outside_squares = 0.0
            for label in range(classes):
                inside += part[label]
                inside_squares += part[label] ** 2
                outside_squares += (whole[label] - part[label]) ** 2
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
        if first < between:
            nodes[pending] = start, middle, first, between
            pending += 1
        if between < last:
            nodes[pending] = middle, end, between, last
            pending += 1
