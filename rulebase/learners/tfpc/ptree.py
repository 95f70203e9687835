"""The P-tree: a prefix tree of the records with unbranched chains merged, and supports counted from it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rulebase.counting.counters import Counts
from rulebase.counting.radix import sorted_order
from rulebase.kernels import kernel, popcount
from rulebase.learners.tfpc.records import Records
from rulebase.model.rule_array import NONE, Indices

Bits = NDArray[np.uint64]


class PTree(NamedTuple):
    """One entry for each node, depth first. Items are ranks, so a record's class comes last."""

    parent: Counts
    support: Counts
    """Partial: the records that begin with the node's prefix."""
    start: Counts
    stop: Counts
    """A node's label, which is what it adds to its parent's prefix, is `ranks[start:stop]`."""
    ranks: Indices

    @classmethod
    def of(cls, records: Records, ranked: Indices) -> "PTree":
        rank_of = np.full(len(records.data.transactions.items), NONE, np.int32)
        rank_of[ranked] = np.arange(len(ranked))
        starts, ranks = _in_rank_order(records.lengths, records.items, rank_of, len(ranked))
        parent, support, start, stop = _nodes(starts, ranks, len(ranked))
        return cls(parent, support, start, stop, ranks)


class Ends(NamedTuple):
    """The nodes of a P-tree whose labels end in a class, as bitmaps.

    Every record has a class, so an itemset's support is the sum of the partial supports of those of these nodes
    whose prefixes hold it. A node has a bit for each binary digit of its partial support, and the bits of a word
    all stand for one power of two. That lets a sum take 64 nodes at a time.
    """

    bitmaps: Bits
    """(ranks, words)"""
    shifts: NDArray[np.uint8]

    @classmethod
    def of(cls, tree: PTree, rank_count: int, class_count: int) -> "Ends":
        last = tree.ranks[tree.stop - 1]
        ends = np.flatnonzero(last >= rank_count - class_count)
        ends = ends[np.argsort(last[ends], kind="stable")]
        supports = tree.support[ends]
        planes = [ends[(supports >> shift) % 2 == 1] for shift in range(int(supports.max(initial=1)).bit_length())]
        planes = [np.append(plane, np.full(-len(plane) % 64, NONE)) for plane in planes]
        shifts = np.arange(len(planes), dtype=np.uint8).repeat([len(plane) // 64 for plane in planes])
        return cls(_bitmaps(tree, np.concatenate(planes), rank_count), shifts)


@kernel
def _in_rank_order(lengths: Counts, items: Indices, rank_of: Indices, rank_count: int) -> tuple[Counts, Indices]:
    """Each record's start, and its ranks in rising order: sorted by filing the records under each rank."""
    starts, rank_starts = np.zeros(len(lengths) + 1, np.int64), np.zeros(rank_count + 1, np.int64)
    for item in items:
        rank_starts[rank_of[item] + 1] += rank_of[item] != NONE
    for rank in range(rank_count):
        rank_starts[rank + 1] += rank_starts[rank]
    holders, entry = np.empty(rank_starts[-1], np.int32), 0
    for record, length in enumerate(lengths):
        starts[record + 1] = starts[record]
        for item in items[entry : entry + length]:
            if rank_of[item] != NONE:
                holders[rank_starts[rank_of[item]]] = record
                rank_starts[rank_of[item]] += 1
                starts[record + 1] += 1
        entry += length
    ranks, places, rank = np.empty(len(holders), np.int32), starts.copy(), 0
    for entry, holder in enumerate(holders):
        while entry >= rank_starts[rank]:
            rank += 1
        ranks[places[holder]] = rank
        places[holder] += 1
    return starts, ranks


@kernel
def _nodes(starts: Counts, ranks: Indices, rank_count: int) -> tuple[Counts, Counts, Counts, Counts]:
    """Sort the records by one more item at each node. None is a prefix of another, as each ends in its class."""
    count = len(starts) - 1
    most = 2 * count + rank_count
    parent, support = np.empty(most, np.int64), np.empty(most, np.int64)
    start, stop = np.empty(most, np.int64), np.empty(most, np.int64)
    order, used = np.arange(count), 0
    pending = [(NONE, 0, count, -1)]
    while pending:
        above, low, high, depth = pending.pop()
        node, reached = NONE, depth + 1
        if depth >= 0:
            first, length = starts[order[low]], starts[order[low] + 1] - starts[order[low]]
            while depth and reached < length and _agree(starts, ranks, order[low:high], reached):
                reached += 1
            node, used = used, used + 1
            parent[node], support[node], start[node], stop[node] = above, high - low, first + depth, first + reached
            if reached == length:
                continue
        members, keys = order[low:high].copy(), np.empty(high - low, np.uint32)
        for index, record in enumerate(members):
            keys[index] = ranks[starts[record] + reached]
        by_key, group_end = sorted_order(keys, rank_count), high
        for index in range(high - low - 1, -1, -1):
            order[low + index] = members[by_key[index]]
            if index == 0 or keys[by_key[index - 1]] != keys[by_key[index]]:
                pending.append((node, low + index, group_end, reached))
                group_end = low + index
    return parent[:used], support[:used], start[:used], stop[:used]


@kernel
def _agree(starts: Counts, ranks: Indices, records: Counts, depth: int) -> bool:
    place, wanted = 1, ranks[starts[records[0]] + depth]
    while place < len(records) and ranks[starts[records[place]] + depth] == wanted:
        place += 1
    return place == len(records)


@kernel
def _bitmaps(tree: PTree, nodes: Counts, rank_count: int) -> Bits:
    bitmaps = np.zeros((rank_count, len(nodes) // 64), np.uint64)
    for place in range(len(nodes)):
        node, bit = nodes[place], np.uint64(1) << np.uint64(place % 64)
        while node != NONE:
            for entry in range(tree.start[node], tree.stop[node]):
                bitmaps[tree.ranks[entry], place // 64] |= bit
            node = tree.parent[node]
    return bitmaps


@kernel
def count_supports(ends: Ends, sets: Indices) -> Counts:
    """A set reuses the words that are left of the items that it shares, from the left, with the set before."""
    length, word_count = sets.shape[1], len(ends.shifts)
    words, bits = np.empty((length, word_count), np.uint32), np.empty((length, word_count), np.uint64)
    shifts, left = np.empty(word_count, np.int64), np.full(length, word_count)
    for word in range(word_count):
        words[0, word], bits[0, word] = word, ~np.uint64(0)
    supports, last = np.zeros(len(sets), np.int64), length - 1
    for index in range(len(sets)):
        shared = 0
        while index and shared < last and sets[index, shared] == sets[index - 1, shared]:
            shared += 1
        for depth in range(shared, last):
            item, kept = np.uint32(sets[index, depth]), np.uint32(0)
            for place in range(left[depth]):
                both = bits[depth, place] & ends.bitmaps[item, words[depth, place]]
                words[depth + 1, kept], bits[depth + 1, kept] = words[depth, place], both
                kept = np.uint32(kept + (both != 0))
            left[depth + 1] = kept
        if shared < last or not index:
            for place in range(left[last]):
                shifts[place] = ends.shifts[words[last, place]]
        item, total = np.uint32(sets[index, last]), 0
        for place in range(left[last]):
            total += popcount(bits[last, place] & ends.bitmaps[item, words[last, place]]) << shifts[place]
        supports[index] = total
    return supports
