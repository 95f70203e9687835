"""A tree as an array of nodes, and how a node's test divides its rows."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rulebase.counting.radix import sorted_order
from rulebase.kernels import kernel
from rulebase.learners.c45.features import UNKNOWN, Coded, Floats, Unsigned

EQUAL = 1e-9
"""Gains, weights and bits that are this close are equal."""

NODE = np.dtype(
    [
        ("branch", np.int32),  # the code that leads here; under a continuous test, 1 for `<=` and 2 for `>`
        ("label", np.int32),
        ("feature", np.int32),
        ("threshold", np.int32),  # the highest code on the `<=` side, or 0 for a discrete test
        ("first", np.int32),  # children lie side by side, in branch order
        ("children", np.int32),  # 0 for a leaf. A branch that no row takes has no node...
        ("empty_label", np.int32),  # ...and answers with this class
        ("weight", np.float64),
        ("errors", np.float64),  # of the leaves below: observed after growing, estimated after pruning
    ],
    align=True,
)
Nodes = NDArray[Any]
Limit = NDArray[np.int64]
"""One number: the most rows that a kernel may visit. Another thread lowers it to stop the kernel."""

wide: Callable[[Any], int] = np.int64  # type: ignore[assignment]
"""Widens an argument, so that numba compiles the callee for one integer type and not for each."""


class Division(NamedTuple):
    """A node's rows in branch order, after those whose value is unknown."""

    rows: Unsigned
    weights: Floats
    branches: NDArray[np.int64]
    starts: NDArray[np.int64]
    """Of each branch, and then the number of rows."""
    known_weight: float


@kernel
def divide(coded: Coded, feature: int, threshold: int, rows: Unsigned, weights: Floats) -> Division:
    count, codes = len(rows), coded.codes[:, feature]
    keys = np.empty(count, np.uint32)
    for index in range(count):
        code = codes[rows[index]]
        keys[index] = (code != UNKNOWN) + (code > threshold) if threshold else code
    highest = 2 if threshold else coded.sizes[feature]
    order = sorted_order(keys, highest)
    sorted_rows, sorted_weights = np.empty(count, np.uint32), np.empty(count)
    branches, starts = np.empty(min(count, highest), np.int64), np.empty(min(count, highest) + 1, np.int64)
    found, last, known_weight = 0, UNKNOWN, 0.0
    for place in range(count):
        entry = order[place]
        sorted_rows[place], sorted_weights[place] = rows[entry], weights[entry]
        if keys[entry] != last:
            last = keys[entry]
            branches[found], starts[found] = last, place
            found += 1
        if found:
            known_weight += weights[entry]
    starts[found] = count
    return Division(sorted_rows, sorted_weights, branches[:found], starts[: found + 1], known_weight)


@kernel
def undivided(rows: Unsigned, weights: Floats) -> Division:
    """All the rows as one branch."""
    starts = np.zeros(2, np.int64)
    starts[1] = len(rows)
    return Division(rows, weights, starts[:1], starts, 1.0)


@kernel
def branch_rows(division: Division, index: int) -> tuple[Unsigned, Floats]:
    """A branch's own rows, and its share of each row whose value is unknown."""
    unknown, start, stop = division.starts[0], division.starts[index], division.starts[index + 1]
    if not unknown:
        return division.rows[start:stop], division.weights[start:stop]
    own, own_weight = stop - start, 0.0
    rows, weights = np.empty(own + unknown, np.uint32), np.empty(own + unknown)
    for place in range(own):
        rows[place], weights[place] = division.rows[start + place], division.weights[start + place]
        own_weight += weights[place]
    share = own_weight / division.known_weight
    for place in range(unknown):
        rows[own + place], weights[own + place] = division.rows[place], division.weights[place] * share
    return rows, weights


@kernel
def weigh(coded: Coded, rows: Unsigned, weights: Floats) -> Floats:
    """The weight of each class."""
    totals = np.zeros(coded.class_count)
    for index in range(len(rows)):
        totals[coded.labels[rows[index]]] += weights[index]
    return totals


@kernel
def heaviest(totals: Floats, preferred: int) -> tuple[int, float]:
    """The heaviest class, which is `preferred` if that ties, and the weight of all classes."""
    label, weight = preferred, 0.0
    for other in range(len(totals)):
        weight += totals[other]
        if totals[other] > totals[label] + EQUAL:
            label = other
    return label, weight


@kernel
def with_room(nodes: Nodes, needed: int) -> Nodes:
    if needed <= len(nodes):
        return nodes
    larger = np.empty(2 * needed, NODE)
    for index in range(len(nodes)):
        larger[index] = nodes[index]
    return larger
