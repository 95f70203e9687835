"""CBA's database-coverage pruning: algorithm M1 of Liu, Hsu and Ma (1998)."""

from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rulebase.counting.counters import Counts
from rulebase.kernels import kernel
from rulebase.learners.class_rules import ClassRules
from rulebase.learners.itemised import Itemised
from rulebase.model.rule_array import NONE, Indices

Bitmaps = NDArray[np.uint64]

_WORDS_A_CALL = 2**27
_WORDS_A_TEST = 32


def prune(data: Itemised, rules: ClassRules) -> tuple[ClassRules, str]:
    """The shortest prefix of the useful rules that makes the fewest errors, and its default."""
    kept, closed = _useful_rules(data, rules)
    totals = data.transactions.supports[data.class_items]
    closed = np.vstack([np.zeros_like(totals), closed])  # the empty prefix competes too
    still_open = totals - closed.cumsum(axis=0)
    right = np.append(0, closed[np.arange(1, len(closed)), rules.labels[kept]]).cumsum() + still_open.max(axis=1)
    length = int(right.argmax())
    default = max(range(len(totals)), key=lambda label: (still_open[length, label], totals[label]))
    return rules.take(kept[:length]), data.training.classes[default]


def _useful_rules(data: Itemised, rules: ClassRules) -> tuple[Counts, Counts]:
    """Those that get an open row right, and the rows of each class that each one closes.

    A rule that is useful in one part of a distributed table closes rows in all. So each pass assumes what the
    last one found, which is right for ever more of the list, until the parts agree. One part needs one pass.
    """
    class_items, assumed = data.class_items, np.zeros(0, np.int64)
    while True:
        walks = data.transactions.bitmap_parts.total(partial(_walk, class_items, rules.itemsets, rules.labels, assumed))
        assumed = np.unique(np.concatenate([walk.closing[walk.useful] for walk in walks]))
        if all(np.array_equal(walk.closing, assumed) for walk in walks):
            return assumed, np.sum([walk.closed for walk in walks], axis=0)


class _Walk(NamedTuple):
    closing: Counts
    """The positions of the rules that closed rows."""
    useful: NDArray[np.bool_]
    closed: Counts


def _walk(class_items: Indices, itemsets: Indices, labels: Indices, assumed: Counts, bitmaps: Bitmaps) -> list[_Walk]:
    open_rows = bitmaps[class_items]
    closing, closed = [], []
    position, step = 0, 1 + _WORDS_A_CALL // bitmaps.shape[1]
    for next_assumed in [*assumed.tolist(), len(labels)]:
        while position <= next_assumed and position < len(labels):
            stop = min(next_assumed, position + step)
            position = _first_useful(bitmaps, open_rows, itemsets, labels, position, stop) if open_rows.any() else stop
            if position < stop or position == next_assumed < len(labels):
                covered = np.bitwise_and.reduce(bitmaps[itemsets[position][itemsets[position] != NONE]])
                closed.append(np.bitwise_count(open_rows & covered).sum(axis=1, dtype=np.int64))
                closing.append(position)
                open_rows &= ~covered
                position += 1
    positions, counts = np.array(closing, np.int64), np.array(closed, np.int64).reshape(-1, len(class_items))
    return [_Walk(positions, counts[np.arange(len(positions)), labels[positions]] > 0, counts)]


@kernel
def _first_useful(
    bitmaps: Bitmaps, open_rows: Bitmaps, itemsets: Indices, labels: Indices, start: int, stop: int
) -> int:
    """The first rule in a range that gets an open row right, or the range's end."""
    shared = np.empty(_WORDS_A_TEST, np.uint64)
    for rule in range(start, stop):
        for first in range(0, bitmaps.shape[1], _WORDS_A_TEST):
            rows = open_rows[labels[rule], first : first + _WORDS_A_TEST]
            any_row = np.uint64(0)
            for word in range(len(rows)):
                shared[word] = rows[word]
                any_row |= rows[word]
            for item in itemsets[rule]:
                if item == NONE or not any_row:
                    break
                bits, any_row = bitmaps[item, first:], np.uint64(0)
                for word in range(len(rows)):
                    shared[word] &= bits[word]
                    any_row |= shared[word]
            if any_row:
                return rule
    return stop
