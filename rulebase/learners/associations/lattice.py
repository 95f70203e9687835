"""Itemsets together with all their subsets, linked so that any part of a set is found in a few steps."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rulebase.counting.counters import Counts
from rulebase.counting.loops import sized
from rulebase.counting.ordering import BLOCK, distinct_sets, set_order, without_each
from rulebase.model.rule_array import NONE, Indices


class Level(NamedTuple):
    """Sets of one length."""

    sets: Indices
    supports: Counts

    def take(self, which: NDArray[np.bool_] | NDArray[np.int64]) -> "Level":
        rows = np.flatnonzero(which) if which.dtype == np.bool_ else which
        return Level(self.sets.take(rows, axis=0), self.supports[rows])

    def in_item_order(self) -> "Level":
        sets = np.sort(self.sets, axis=1)
        return Level(sets, self.supports).take(set_order(sets))


class Links(NamedTuple):
    """The sets as a trie. Nodes are numbered by length and then in itemset order, from 0 for the empty set."""

    starts: Counts
    """The first node of each length, and then the number of nodes."""
    last: Indices
    """Each node's last item."""
    children: Indices
    """The first node that extends each node by an item. Its other children follow."""
    subsets: Indices
    """Flat: for each node, the node left by dropping each of its items."""
    offsets: Counts
    """A node's subsets start at `offsets[length] + node * length`."""


@dataclass(frozen=True)
class Lattice:
    items: Indices
    """The items that occur. Here they go by their places in this array."""
    table: Indices
    """Each node's items, padded, in the narrowest type that holds them."""
    links: Links
    supports: Counts
    found: NDArray[np.bool_]
    """False for a node that is only there as a subset of another."""

    @classmethod
    def of(cls, levels: Sequence[Level], found: Sequence[NDArray[np.bool_]] | None = None) -> "Lattice":
        """From levels in item order that hold every subset of their sets."""
        levels = [level for level in levels if len(level.sets)]
        sizes = np.array([1, *(len(level.sets) for level in levels)])
        starts, lengths = np.append(0, np.cumsum(sizes)), np.arange(len(sizes))
        offsets = np.cumsum(sizes * lengths) - starts[1:] * lengths
        items = levels[0].sets[:, 0] if levels else np.zeros(0, np.int32)
        places = np.zeros(items.max(initial=0) + 1, np.min_scalar_type(-len(items) - 1))
        places[items] = np.arange(len(items))
        table, last = np.full((starts[-1], len(levels)), NONE, places.dtype), np.full(starts[-1], NONE, np.int32)
        for length, level in enumerate(levels, 1):
            nodes = slice(*starts[length : length + 2])
            table[nodes, :length] = places.take(level.sets)
            last[nodes] = table[nodes, length - 1]
        children = np.full(len(last) + 1, len(last), np.int32)
        links = Links(starts, last, children, np.zeros(sizes @ lengths, np.int32), offsets)
        below = np.zeros((1, 0), np.int32)
        for level in levels:
            sized(_link, len(links.subsets))(np.ascontiguousarray(level.sets), np.ascontiguousarray(below), links)
            below = level.sets
        supports = np.concatenate([[0], *(level.supports for level in levels)])
        return cls(
            items, table, links, supports, np.concatenate([[False], *(found or [np.ones(len(last) - 1, np.bool_)])])
        )

    @classmethod
    def around(cls, levels: Sequence[Level], count: Callable[[Indices], Counts]) -> "Lattice":
        """From a level of each length from 1, with items in item order. Subsets that they lack are counted."""
        whole: list[Level] = []
        found: list[NDArray[np.bool_]] = []
        for given in reversed(levels):
            sets, places = distinct_sets(np.concatenate([given.sets, *(without_each(up.sets) for up in whole[:1])]))
            known, supports = np.zeros(len(sets), np.bool_), np.zeros(len(sets), np.int64)
            known[places[: len(given.sets)]], supports[places[: len(given.sets)]] = True, given.supports
            if not known.all():
                supports[~known] = count(sets[~known])
            whole.insert(0, Level(sets, supports))
            found.insert(0, known)
        return cls.of(whole, found)

    @property
    def longest(self) -> int:
        return len(self.links.starts) - 2

    def nodes(self, length: int) -> slice:
        return slice(*self.links.starts[length : length + 2].tolist())

    def subsets(self, length: int) -> Indices:
        """(nodes of that length, length)."""
        nodes, offset = self.nodes(length), self.links.offsets[length]
        return self.links.subsets[offset + nodes.start * length : offset + nodes.stop * length].reshape(-1, length)

    def sets(self, nodes: Indices) -> Indices:
        """Padded rows of places among `items`, in the narrow type of `table`."""
        width = int(np.searchsorted(self.links.starts, nodes.max(initial=0), side="right")) - 1
        sets = np.empty((len(nodes), width), self.table.dtype, order="F")  # They are stored a column at a time.
        for start in range(0, len(nodes), BLOCK):
            sets[start : start + BLOCK] = self.table.take(nodes[start : start + BLOCK], axis=0)[:, :width]
        return sets


def _link(sets: Indices, below: Indices, links: Links) -> None:
    """Fill in the links between a level and the one below."""
    starts, last, children, subsets, offsets = links
    length = sets.shape[1]
    parent = starts[length - 1]
    children[parent] = starts[length]
    for index in range(len(sets)):
        node, place = starts[length] + index, 0
        while place < length - 1:
            if below[parent - starts[length - 1], place] == sets[index, place]:
                place += 1
            else:
                parent, place = parent + 1, 0
                children[parent] = node
        own, inherited = offsets[length] + node * length, offsets[length - 1] + parent * (length - 1)
        subsets[own + length - 1] = parent
        for place in range(length - 1):
            # Without an earlier item, the set is a child of its parent without that item.
            shorter = subsets[inherited + place]
            low, span = children[shorter], children[shorter + 1] - children[shorter]
            while span > 1:
                half = span >> 1
                low += half if last[low + half] <= last[node] else 0
                span -= half
            subsets[own + place] = low
    children[parent + 1 : starts[length] + 1] = starts[length + 1]
