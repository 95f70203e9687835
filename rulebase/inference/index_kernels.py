"""The T-tree of rule conditions, and the walks over it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rulebase.kernels import kernel

Ints = NDArray[np.int32]
Floats = NDArray[np.float64]

CONDITION, SKIP, EARLIEST, FIRST_RULE = range(4)
"""A node's fields: its test, the node after its subtree, the earliest rule in its subtree, and where in
`positions` its own rules start. They end where the next node's start."""


class Tree(NamedTuple):
    nodes: Ints
    """In depth-first order, from the root, which tests nothing, to a sentinel."""
    positions: Ints
    """The rules' positions in the model, in the order of their paths."""
    ranges: Floats
    """For each condition: its feature, and the lowest and highest value that pass. NaN passes none."""


def build(paths: Ints, positions: Ints, ranges: Floats) -> Tree:
    """`paths` are the rules' conditions, padded with -1 and in lexicographic order."""
    return Tree(_nodes(np.ascontiguousarray(paths), positions), positions, ranges)


@kernel
def _shared_length(paths: Ints, rule: int) -> int:
    depth = 0
    while rule and depth < paths.shape[1] and 0 <= paths[rule, depth] == paths[rule - 1, depth]:
        depth += 1
    return depth


@kernel
def _nodes(paths: Ints, positions: Ints) -> Ints:
    count = 1
    for rule in range(len(paths)):
        for depth in range(_shared_length(paths, rule), paths.shape[1]):
            count += paths[rule, depth] >= 0
    nodes = np.zeros((count + 1, 4), np.int32)
    open_nodes = np.zeros(paths.shape[1] + 1, np.int32)
    count, depth = 1, 0
    for rule in range(len(paths)):
        shared = _shared_length(paths, rule)
        while depth > shared:
            nodes[open_nodes[depth], SKIP] = count
            depth -= 1
        while depth < paths.shape[1] and paths[rule, depth] >= 0:
            nodes[count, CONDITION] = paths[rule, depth]
            nodes[count, EARLIEST] = positions[rule]
            nodes[count, FIRST_RULE] = rule
            depth += 1
            open_nodes[depth] = count
            count += 1
        for above in range(1, depth + 1):
            nodes[open_nodes[above], EARLIEST] = min(nodes[open_nodes[above], EARLIEST], positions[rule])
    for above in range(depth + 1):
        nodes[open_nodes[above], SKIP] = count
    nodes[count, FIRST_RULE] = len(paths)
    return nodes


@kernel
def _test_conditions(ranges: Floats, row: Floats, holds: NDArray[np.bool_]) -> None:
    for condition in range(len(ranges)):
        value = row[int(ranges[condition, 0])]
        holds[condition] = (ranges[condition, 1] <= value) & (value <= ranges[condition, 2])


@kernel
def first_matches(tree: Tree, rows: Floats, after: Ints, none: int) -> Ints:
    nodes, positions, ranges = tree
    first = np.empty(len(rows), np.int32)
    holds = np.zeros(len(ranges), np.bool_)
    for row in range(len(rows)):
        _test_conditions(ranges, rows[row], holds)
        best, node = none, 0
        while node < len(nodes) - 1:
            if node and not (nodes[node, EARLIEST] < best and holds[nodes[node, CONDITION]]):
                node = nodes[node, SKIP]
                continue
            for rule in range(nodes[node, FIRST_RULE], nodes[node + 1, FIRST_RULE]):
                if after[row] < positions[rule] < best:
                    best = positions[rule]
            node += 1
        first[row] = best
    return first


@kernel
def all_matches(tree: Tree, row: Floats, holds: NDArray[np.bool_], found: Ints) -> int:
    """Fill `found` with the matching rules, as places in `tree.positions`, and give their number."""
    nodes, _, ranges = tree
    _test_conditions(ranges, row, holds)
    count, node = 0, 0
    while node < len(nodes) - 1:
        if node and not holds[nodes[node, CONDITION]]:
            node = nodes[node, SKIP]
            continue
        for rule in range(nodes[node, FIRST_RULE], nodes[node + 1, FIRST_RULE]):
            found[count] = rule
            count += 1
        node += 1
    return count


@kernel
def tally(
    tree: Tree, rows: Floats, labels: Ints, weights: Floats, tie_weights: Floats, classes: int, k: int
) -> tuple[Floats, Floats, Ints]:
    """For each row and class: the sum of weights (with k, the mean of the k largest), the sum of tie
    weights, and the position of the heaviest rule, or -1."""
    sums, ties = np.zeros((len(rows), classes)), np.zeros((len(rows), classes))
    heaviest = np.full((len(rows), classes), -1, np.int32)
    holds, found = np.zeros(len(tree.ranges), np.bool_), np.empty(len(labels), np.int32)
    best = np.empty((classes, max(1, min(k, len(labels)))))
    for row in range(len(rows)):
        best[:] = -np.inf
        for match in range(all_matches(tree, rows[row], holds, found)):
            rule = found[match]
            label, weight, position = labels[rule], weights[rule], tree.positions[rule]
            sums[row, label] += weight
            ties[row, label] += tie_weights[rule]
            if weight > best[label, 0] or (weight == best[label, 0] and position < heaviest[row, label]):
                heaviest[row, label] = position
            for place in range(best.shape[1] if weight > best[label, -1] else 0):
                if weight > best[label, place]:
                    best[label, place], weight = weight, best[label, place]
        for label in range(classes if k else 0):
            total, count = 0.0, 0
            for weight in best[label]:
                if weight > -np.inf:
                    total, count = total + weight, count + 1
            sums[row, label] = total / max(1, count)
    return sums, ties, heaviest


@kernel
def count(tree: Tree, rows: Floats, labels: Ints) -> Ints:
    """The rows that each rule matches, and those that it gets right. A row's last feature is its class."""
    counts = np.zeros((2, len(labels)), np.int32)
    holds, found = np.zeros(len(tree.ranges), np.bool_), np.empty(len(labels), np.int32)
    for row in range(len(rows)):
        for match in range(all_matches(tree, rows[row], holds, found)):
            counts[0, found[match]] += 1
            counts[1, found[match]] += labels[found[match]] == rows[row, -1]
    return counts
