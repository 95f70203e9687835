"""Growing the tree, depth first."""

import numpy as np
from numpy.typing import NDArray

from rulebase.kernels import kernel
from rulebase.learners.c45.features import Coded, Floats
from rulebase.learners.c45.nodes import (
    EQUAL,
    NODE,
    Limit,
    Nodes,
    branch_rows,
    divide,
    heaviest,
    undivided,
    weigh,
    wide,
    with_room,
)
from rulebase.learners.c45.splits import SLACK, Search, best_test

_ROUNDING = 2.0**-51


@kernel
def grow(coded: Coded, search: Search, values: Floats, value_starts: NDArray[np.int64], limit: Limit) -> Nodes:
    """The nodes, each before its children, or none if the limit was passed.

    `values` holds the distinct values of one feature after another.
    """
    row_count, feature_count = coded.codes.shape
    nodes, used, visited = np.empty(256, NODE), 1, 0
    nodes[0]["branch"] = 0
    everything = undivided(np.arange(row_count).astype(np.uint32), np.ones(row_count))
    pending = [(0, everything, 0, np.arange(feature_count).astype(np.uint32))]
    while pending:
        index, parent_division, place, features = pending.pop()
        rows, weights = branch_rows(parent_division, place)
        visited += len(rows)
        if visited > limit[0]:
            return nodes[:0]
        totals = weigh(coded, rows, weights)
        label, weight = heaviest(totals, wide(0))
        node = nodes[index]
        node["label"] = node["empty_label"] = label
        node["weight"], node["errors"] = weight, weight - totals[label]
        node["feature"] = node["threshold"] = node["first"] = node["children"] = 0
        if node["errors"] <= EQUAL or weight < 2 * search.min_cases - EQUAL:
            continue
        feature, below, above, features = best_test(coded, search, features, rows, weights, weight)
        if feature < 0:
            continue
        threshold = _threshold(values[value_starts[feature] :], below, above) if below else 0
        division = divide(coded, feature, threshold, rows, weights)
        node["feature"], node["threshold"] = feature, threshold
        node["first"], node["children"] = used, len(division.branches)
        nodes = with_room(nodes, used + len(division.branches))
        for place, branch in enumerate(division.branches):
            nodes[used]["branch"] = branch
            pending.append((used, division, place, features))
            used += 1
    _collapse(nodes[:used])
    return nodes[:used]


@kernel
def _threshold(values: Floats, below: int, above: int) -> int:
    """The code of the largest value that does not exceed the midpoint between two codes' values."""
    low, high = values[below - 1], values[above - 1]
    middle = low / 2 + high / 2 + _ROUNDING * max(abs(low), abs(high))  # in binary, 0.1/2 + 0.7/2 falls short of 0.4
    while above - below > 1:
        code = (below + above) // 2
        below, above = (code, above) if values[code - 1] <= middle else (below, code)
    return below


@kernel
def _collapse(nodes: Nodes) -> None:
    """Make a leaf of each node whose leaves do no better than it does."""
    for index in range(len(nodes) - 1, -1, -1):
        node, errors = nodes[index], 0.0
        for child in range(node["first"], node["first"] + node["children"]):
            errors += nodes[child]["errors"]
        if errors >= node["errors"] - SLACK - EQUAL:
            node["children"] = 0
        elif node["children"]:
            node["errors"] = errors
