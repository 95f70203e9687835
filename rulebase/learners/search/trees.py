"""One randomised tree, for the teacher. Rows to be labelled go down it as it grows, so it is never stored."""

import numpy as np

from rulebase.kernels import kernel
from rulebase.learners.search.conjunctions import Array, Grid


@kernel
def _partition(rows: Array, codes: Array, low: int, high: int, spare: Array) -> int:
    """Move the rows whose code lies in a range to the front, and count them."""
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
def add_tree(
    grid: Grid, targets: Array, rows: Array, dice: Array, tries: int, depth: int, ridge: float, totals: Array
) -> None:
    """Fit a tree to `rows`, and add its leaves' values to the `totals` of every row of the grid.

    `targets` has a line of weighted values for each class and a last line of weights; a leaf holds their ratio.
    Each split is the best of `tries` random ones, drawn with the random numbers in `dice`.
    """
    classes = len(targets) - 1
    everyone, spare = np.empty(len(totals), np.uint32), np.empty(len(totals) + 1, np.uint32)
    for row in range(len(totals)):
        everyone[row] = row
    local, inside = np.empty((classes + 1, len(rows)), np.float32), np.empty(len(rows), np.float32)
    sums, present = np.empty(classes + 1, np.float32), np.empty(classes + 1, np.int64)
    nodes, thrown = [(0, len(rows), 0, len(totals), 0)], 0
    while nodes:
        start, end, first, last, level = nodes.pop()
        here, count, live = rows[start:end], end - start, 0
        for line in range(classes + 1):
            total, seen = np.float32(0), False
            for place in range(count):
                local[live, place] = value = targets[line, here[place]]
                total += value
                seen |= value != 0
            sums[line], present[live] = total, line
            live += seen
        most, split, left = 0.0, (-1, 0, 0), tries
        for _ in range(4 * tries if level < depth and live > 2 and count > 1 else 0):
            thrown = thrown + 1 if thrown + 1 < len(dice) else 0
            feature = (dice[thrown, 0] * len(grid.nameable)) >> 30
            codes, place = grid.by_feature[feature], (dice[thrown, 1] * count) >> 30
            one = np.int64(codes[here[(dice[thrown, 2] * count) >> 30]])
            for _ in range(count):
                if codes[here[place]] != one:
                    break
                place = place + 1 if place + 1 < count else 0
            other = np.int64(codes[here[place]])
            if one == other:
                continue
            low, high = 0, min(one, other) + ((dice[thrown, 3] * abs(one - other)) >> 30)
            if grid.nameable[feature]:
                low = high = one
            for place in range(count):
                inside[place] = (codes[here[place]] >= low) & (codes[here[place]] <= high)
            weight = _dot(inside, local[live - 1], count)
            rest, worth = max(sums[classes] - weight, 0.0), 1e-30
            for line in range(live - 1):
                part = _dot(inside, local[line], count)
                worth += part**2 / (weight + ridge) + (sums[present[line]] - part) ** 2 / (rest + ridge)
            if worth > most:
                most, split = worth, (feature, low, high)
            left -= 1
            if left == 0:
                break
        feature, low, high = split
        if feature < 0:
            for line in present[: live - 1]:
                value = sums[line] / (sums[classes] + ridge)
                for row in everyone[first:last]:
                    totals[row, line] += value
            continue
        middle = start + _partition(here, grid.by_feature[feature], low, high, spare)
        between = first + _partition(everyone[first:last], grid.by_feature[feature], low, high, spare)
        nodes.append((start, middle, first, between, level + 1))
        nodes.append((middle, end, between, last, level + 1))


@kernel
def _dot(one: Array, other: Array, count: int) -> float:
    a = b = c = d = np.float32(0)
    whole = count & -4
    for place in range(0, whole, 4):
        at = np.uint64(place)
        a += one[at] * other[at]
        b += one[at + np.uint64(1)] * other[at + np.uint64(1)]
        c += one[at + np.uint64(2)] * other[at + np.uint64(2)]
        d += one[at + np.uint64(3)] * other[at + np.uint64(3)]
    for place in range(whole, count):
        a += one[place] * other[place]
    return float(a + b + c + d)
