"""Error-based pruning: a subtree gives way to a leaf, or to its heaviest branch, where that should do as well."""

import numpy as np
from numpy.typing import NDArray

from rulebase.kernels import kernel
from rulebase.learners.c45.estimates import Confidence, extra_errors
from rulebase.learners.c45.features import UNKNOWN, Coded, Floats, Unsigned
from rulebase.learners.c45.nodes import (
    EQUAL,
    Division,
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

_TOLERANCE = 0.1 + EQUAL


@kernel
def prune(coded: Coded, grown: Nodes, confidence: Confidence, limit: Limit) -> tuple[Nodes, list[Floats]]:
    """A pruned copy of the tree and the class weights at each node; no nodes if the limit was passed."""
    nodes, used, visited = grown.copy(), len(grown), 0
    totals = [np.zeros(coded.class_count)] * used
    incomplete = _incomplete_rows(coded)
    everything = undivided(np.arange(len(coded.labels)).astype(np.uint32), np.ones(len(coded.labels)))
    # A node is met twice: with its place in its parent's division, and after its children with its own division.
    pending = [(0, everything, 0, True)]
    while pending:
        index, division, place, entering = pending.pop()
        if visited > limit[0]:
            return nodes[:0], totals
        node = nodes[index]
        if entering:
            rows, weights = branch_rows(division, place)
            visited += len(rows)
            totals[index] = weigh(coded, rows, weights)
            node["label"], node["weight"] = heaviest(totals[index], wide(node["label"]))
            node["errors"] = _as_leaf(totals[index], confidence)
            if not node["children"]:
                continue
            own = divide(coded, wide(node["feature"]), wide(node["threshold"]), rows, weights)
            if len(own.branches) > node["children"]:
                nodes = with_room(nodes, used + len(own.branches))
                _add_leaves(nodes, index, own.branches, used)
                used += len(own.branches)
                while len(totals) < used:
                    totals.append(totals[0])
            pending.append((index, own, 0, False))
            for place in range(len(own.branches)):
                pending.append((nodes[index]["first"] + place, own, place, True))
            continue
        as_leaf, as_tree, largest = node["errors"], 0.0, wide(node["first"])
        for child in range(node["first"], node["first"] + node["children"]):
            as_tree += nodes[child]["errors"]
            if nodes[child]["weight"] >= nodes[largest]["weight"] - EQUAL:
                largest = child
        as_branch = as_leaf
        if nodes[largest]["children"]:
            rows, weights, adding = _rows_to_send(division, largest - node["first"], incomplete)
            as_branch, work = _as_branch(coded, nodes, totals, largest, rows, weights, adding, confidence)
            visited += work
        if as_leaf <= min(as_tree, as_branch) + _TOLERANCE:
            node["children"] = 0
        elif as_branch <= as_tree + _TOLERANCE:
            nodes[largest]["branch"] = node["branch"]
            nodes[index] = nodes[largest]
            pending.append((index, undivided(division.rows, division.weights), 0, True))
        else:
            node["errors"] = as_tree
    return nodes[:used], totals


@kernel
def _incomplete_rows(coded: Coded) -> NDArray[np.bool_]:
    incomplete = np.zeros(len(coded.labels), np.bool_)
    for row in range(len(incomplete)):
        unknown = 0
        for feature in range(coded.codes.shape[1]):
            unknown += coded.codes[row, feature] == UNKNOWN
        incomplete[row] = unknown > 0
    return incomplete


@kernel
def _as_leaf(totals: Floats, confidence: Confidence) -> float:
    label, weight = heaviest(totals, wide(0))
    errors = weight - totals[label]
    return float(errors + extra_errors(weight, errors, confidence))


@kernel
def _add_leaves(nodes: Nodes, index: int, branches: NDArray[np.int64], first: int) -> None:
    """Move a raised node's children to `first`, with a leaf for each branch that was empty until now."""
    node = nodes[index]
    old, stop = node["first"], node["first"] + node["children"]
    for place, branch in enumerate(branches):
        if old < stop and nodes[old]["branch"] == branch:
            nodes[first + place] = nodes[old]
            old += 1
        else:
            nodes[first + place] = node
            leaf = nodes[first + place]
            leaf["branch"], leaf["label"], leaf["children"] = branch, node["empty_label"], 0
    node["first"], node["children"] = first, len(branches)


@kernel
def _rows_to_send(division: Division, place: int, incomplete: NDArray[np.bool_]) -> tuple[Unsigned, Floats, bool]:
    """The rows to send down a branch that would take them all, and whether they add to those already there.

    Without missing values a branch's own rows stay where they are. With them, every share may shift.
    """
    for row in division.rows:
        if incomplete[row]:
            return division.rows, division.weights, False
    start, skipped = division.starts[place], division.starts[place + 1] - division.starts[place]
    rows = np.empty(len(division.rows) - skipped, np.uint32)
    for index in range(len(rows)):
        rows[index] = division.rows[index if index < start else index + skipped]
    return rows, np.ones(len(rows)), True


@kernel
def _as_branch(
    coded: Coded,
    nodes: Nodes,
    totals: list[Floats],
    top: int,
    rows: Unsigned,
    weights: Floats,
    adding: bool,
    confidence: Confidence,
) -> tuple[float, int]:
    """A subtree's estimate if it took these rows and relabelled its leaves, and the rows visited to learn that."""
    estimate, visited = nodes[top]["errors"] if adding else 0.0, 0
    pending = [(top, undivided(rows, weights), 0)]
    while pending:
        index, division, place = pending.pop()
        rows, weights = branch_rows(division, place)
        visited += len(rows)
        if index < 0 or not nodes[index]["children"]:
            reached = weigh(coded, rows, weights)
            if adding and index >= 0:
                estimate -= nodes[index]["errors"]
                for label, weight in enumerate(totals[index]):
                    reached[label] += weight
            estimate += _as_leaf(reached, confidence)
            continue
        node = nodes[index]
        own = divide(coded, wide(node["feature"]), wide(node["threshold"]), rows, weights)
        child, last = wide(node["first"]), node["first"] + node["children"] - 1
        for place, branch in enumerate(own.branches):
            while child < last and nodes[child]["branch"] < branch:
                child += 1
            pending.append((child if nodes[child]["branch"] == branch else -1, own, place))
    return estimate, visited
