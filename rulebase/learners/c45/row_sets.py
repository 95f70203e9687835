"""The rows that tests and rules match, as bitmaps.

Rows are sorted by class and then by the tree's branches, and each class is padded to whole words. So a word has
one class, and a rule's rows lie in few words.
"""

from collections.abc import Sequence
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rulebase.kernels import kernel, popcount
from rulebase.learners.c45.features import UNKNOWN, Coded, Test, Unsigned
from rulebase.learners.c45.nodes import Nodes

Bits = NDArray[np.uint64]
Integers = NDArray[np.int64]

_CACHE_BYTES = 2**28


class Matches(NamedTuple):
    """The words in which each of some rules matches a row: rule i has the entries from starts[i] to starts[i + 1]."""

    starts: Integers
    words: Unsigned
    bits: Bits


class RowSets:
    def __init__(self, coded: Coded, nodes: Nodes, node_order: Sequence[int]) -> None:
        ranks = np.zeros(len(nodes), np.int64)
        ranks[node_order] = np.arange(len(node_order))
        order = np.lexsort((ranks[_leaves_reached(coded, nodes)], coded.labels))
        self.class_counts = np.bincount(coded.labels, minlength=coded.class_count)
        words = -(-self.class_counts // 64)
        self.word_labels = np.arange(coded.class_count).repeat(words)
        padding = 64 * words - self.class_counts
        places = np.arange(len(order)) + (np.cumsum(padding) - padding)[coded.labels[order]]
        width = 64 * len(self.word_labels)

        @cache
        def column(feature: int) -> NDArray[np.unsignedinteger]:
            codes = np.full(width, UNKNOWN, np.min_scalar_type(coded.sizes[feature]))
            codes[places] = coded.codes[order, feature]
            return codes

        @lru_cache(maxsize=max(64, _CACHE_BYTES // (width // 8)))
        def passing(test: Test) -> Bits:
            codes = column(test.feature)
            return _packed((codes >= test.low) & (codes <= test.high))

        self.passing = passing
        self.everything = _packed(np.bincount(places, minlength=width) > 0)

    def matching(self, tests: Sequence[Test]) -> Bits:
        bits = self.everything.copy()
        for test in tests:
            bits &= self.passing(test)
        return bits

    def matches(self, rules: Sequence[Sequence[Test]]) -> Matches:
        words, bits = [np.zeros(0, np.uint32)], [np.zeros(0, np.uint64)]
        for tests in rules:
            matching = self.matching(tests)
            words.append(np.flatnonzero(matching != 0).astype(np.uint32))
            bits.append(matching[words[-1]])
        return Matches(np.cumsum([len(each) for each in words]), np.concatenate(words), np.concatenate(bits))

    def by_class(self, bits: Bits) -> Integers:
        return np.bincount(self.word_labels, np.bitwise_count(bits), len(self.class_counts)).astype(np.int64)


def _packed(rows: NDArray[np.bool_]) -> Bits:
    return np.packbits(rows, bitorder="little").view(np.uint64)


@kernel
def lowest_bit(bits: np.uint64) -> int:
    return popcount(~bits & (bits - np.uint64(1)))


@kernel
def _leaves_reached(coded: Coded, nodes: Nodes) -> Integers:
    """Where each row stops: at a leaf, or at a test of a value that it lacks."""
    reached = np.zeros(len(coded.labels), np.int64)
    for row in range(len(reached)):
        node = nodes[0]
        while node["children"]:
            code = coded.codes[row, node["feature"]]
            if code == UNKNOWN:
                break
            branch = 1 + (code > node["threshold"]) if node["threshold"] else code
            low, high = np.int64(node["first"]), np.int64(node["first"] + node["children"] - 1)
            while low < high:
                middle = (low + high) // 2
                low, high = (middle + 1, high) if nodes[middle]["branch"] < branch else (low, middle)
            reached[row], node = low, nodes[low]
    return reached
