"""The `memory` engine: supports counted by a compiled loop over bitmaps."""

import numpy as np
from numpy.typing import NDArray

from rulebase.counting.counters import Counts
from rulebase.counting.tidlists import Transactions
from rulebase.feedback import progress
from rulebase.kernels import kernel, popcount
from rulebase.model.rule_array import Indices

_WORDS_A_CALL = 2**26


class MemoryCounter:
    def __init__(self, transactions: Transactions) -> None:
        self.db = transactions.table.db
        self.bitmaps, self.places, _ = transactions.bitmaps

    def count(self, itemsets: Indices) -> Counts:
        chunk = max(1, _WORDS_A_CALL // self.bitmaps.shape[1])
        itemsets = np.ascontiguousarray(self.places[itemsets])
        parts = [itemsets[start : start + chunk] for start in range(0, len(itemsets), chunk)]
        supports = [np.zeros(0, np.int64)]
        with progress("Counting", len(parts)) as advance:
            for part in self.db.map(lambda part: count_bitmaps(self.bitmaps, part), parts):
                supports.append(part)
                advance(1)
        return np.concatenate(supports)


@kernel
def count_bitmaps(bitmaps: NDArray[np.uint64], itemsets: Indices) -> Counts:
    """A set reuses the intersections of the items that it shares, from the left, with the set before."""
    length, words = itemsets.shape[1], bitmaps.shape[1]
    supports = np.zeros(len(itemsets), np.int64)
    shared = np.full((length, words), ~np.uint64(0))
    for index in range(len(itemsets)):
        depth = 0
        while index and depth < length - 1 and itemsets[index, depth] == itemsets[index - 1, depth]:
            depth += 1
        for place in range(depth, length - 1):
            before, after, bits = shared[place], shared[place + 1], bitmaps[itemsets[index, place]]
            for word in range(words):
                after[word] = before[word] & bits[word]
        prefix, last, total = shared[length - 1], bitmaps[itemsets[index, length - 1]], 0
        for word in range(words):
            total += popcount(prefix[word] & last[word])
        supports[index] = total
    return supports
