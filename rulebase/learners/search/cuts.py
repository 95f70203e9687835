"""Where ordered columns may be cut: at quantiles, and exactly where a decision tree would like to cut them."""

from collections.abc import Sequence

import numpy as np

from rulebase.kernels import kernel
from rulebase.learners.search.conjunctions import Array

EVEN_CUTS, TREE_CUTS = 24, 24
_TREE_DEPTH = 6


def choose_cuts(columns: Sequence[Array], labels: Array, weights: Array) -> list[Array]:
    """Columns hold the rank of each cell among the different values, from 1, or 0 if it is missing.

    A cut is the last rank on its lower side. A column with few values is cut between all of them.
    """
    tops = [int(ranks.max()) for ranks in columns]
    parts = min(max(EVEN_CUTS, 2 * int(labels.max())), 250 - TREE_CUTS)  # one column may set many classes apart
    if max(tops, default=0) <= parts + TREE_CUTS:
        return [np.arange(1, top) for top in tops]
    gains, cuts = _tree_cuts(columns, labels.astype(np.uint32), weights)
    chosen = []
    for ranks, top, gain, cut in zip(columns, tops, gains, cuts, strict=True):
        if top <= parts + TREE_CUTS:
            chosen.append(np.arange(1, top))
            continue
        below = np.bincount(ranks, weights)[1:].cumsum()
        even = 1 + np.searchsorted(below, np.arange(1, parts + 1) * (below[-1] / (parts + 1)))
        best = list(dict.fromkeys(cut[np.argsort(-gain, kind="stable")[: np.count_nonzero(gain)]].tolist()))
        chosen.append(np.unique(np.clip([*even, *best[:TREE_CUTS]], 1, top - 1)))
    return chosen


def _tree_cuts(columns: Sequence[Array], labels: Array, weights: Array) -> tuple[Array, Array]:
    """(columns, nodes): the best cut of every column in every node of one greedy tree, and what it gains."""
    ranks = np.array(columns, np.uint32)
    orders = ranks.argsort(axis=1).astype(np.uint32)
    classes, everyone = int(labels.max()) + 1, np.arange(len(labels))
    nodes = np.zeros(len(labels), np.uint32)
    gains, cuts = [], []
    for level in range(_TREE_DEPTH):
        totals = np.bincount(nodes * classes + labels, weights, classes << level).reshape(-1, classes)
        gain, cut = np.zeros((len(ranks), len(totals)), np.float32), np.zeros((len(ranks), len(totals)), np.int64)
        for column, order in enumerate(orders):
            _scan(order, ranks[column], nodes, labels, weights, totals, gain[column], cut[column])
        gains.append(gain)
        cuts.append(cut)
        chosen = gain.argmax(axis=0)[nodes]
        nodes = 2 * nodes + (ranks[chosen, everyone] > cut[chosen, nodes])
    return np.hstack(gains), np.hstack(cuts)


@kernel
def _scan(
    order: Array, ranks: Array, nodes: Array, labels: Array, weights: Array, totals: Array, gains: Array, cuts: Array
) -> None:
    """Move rows, in order, to the lower side of their node, and keep each node's best fall in Gini impurity."""
    moved = np.zeros(totals.shape)
    lower, lower_squares, last = np.zeros(len(totals)), np.zeros(len(totals)), np.zeros(len(totals))
    whole, whole_squares, upper_squares = np.zeros(len(totals)), np.zeros(len(totals)), np.zeros(len(totals))
    for node in range(len(totals)):
        for total in totals[node]:
            whole[node] += total
            whole_squares[node] += total * total
        upper_squares[node] = whole_squares[node]
    for row in order:
        node, label, weight = nodes[row], labels[row], weights[row]
        if 0 < last[node] < ranks[row]:
            purity = lower_squares[node] / lower[node] + upper_squares[node] / (whole[node] - lower[node])
            gain = np.float32(purity - whole_squares[node] / whole[node])
            if gain > gains[node] + 1e-6:
                gains[node], cuts[node] = gain, (last[node] + ranks[row] - 1) / 2
        lower_squares[node] += weight * (2 * moved[node, label] + weight)
        upper_squares[node] -= weight * (2 * (totals[node, label] - moved[node, label]) - weight)
        moved[node, label] += weight
        lower[node] += weight
        last[node] = ranks[row]
