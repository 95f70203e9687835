"""CBA's database-coverage pruning: algorithm M1 of Liu, Hsu and Ma (1998)."""

import numpy as np
from numpy.typing import NDArray

from rulebase.kernels import kernel
from rulebase.learners.class_rules import ClassRules
from rulebase.learners.itemised import Itemised
from rulebase.model.rule_array import NONE, Indices

Bitmaps = NDArray[np.uint64]

_WORDS_A_CALL = 2**27
_WORDS_A_TEST = 32


def prune(data: Itemised, rules: ClassRules) -> tuple[ClassRules, str]:
    """The shortest prefix of the useful rules that makes the fewest errors, and its default."""
    bitmaps = data.transactions.bitmaps
    open_rows = bitmaps[data.class_items]  # for each class
    totals = data.transactions.supports[data.class_items]
    open_counts, errors = totals, 0

    def default_and_errors() -> tuple[int, int]:
        default = max(range(len(totals)), key=lambda label: (open_counts[label], totals[label]))
        return default, errors + int(open_counts.sum() - open_counts[default])

    kept: list[int] = []
    prefixes = [default_and_errors()]
    position = 0
    while position < len(rules.labels) and open_counts.any():
        stop = min(len(rules.labels), position + 1 + _WORDS_A_CALL // bitmaps.shape[1])
        position = _first_useful(bitmaps, open_rows, rules.itemsets, rules.labels, position, stop)
        if position == stop:
            continue
        items = rules.itemsets[position]
        covered = np.bitwise_and.reduce(bitmaps[items[items != NONE]])
        closed = np.bitwise_count(open_rows & covered).sum(axis=1, dtype=np.int64)
        open_rows &= ~covered
        open_counts = open_counts - closed
        errors += int(closed.sum() - closed[rules.labels[position]])
        kept.append(position)
        prefixes.append(default_and_errors())
        position += 1
    length = min(range(len(prefixes)), key=lambda length: prefixes[length][1])
    return rules.take(np.array(kept[:length], np.int64)), data.training.classes[prefixes[length][0]]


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
