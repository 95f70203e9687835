"""Which rule of a list decides each training row: for its probabilities, and for CBA's database-coverage pruning."""

from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rulebase.counting.counters import Counts
from rulebase.counting.tidlists import Bitmaps
from rulebase.inference.calibration import calibrated
from rulebase.learners.class_rules import ClassRules
from rulebase.learners.itemised import Itemised
from rulebase.model.model import Model, Record
from rulebase.model.rule_array import NONE, Indices
from rulebase.model.rules import DEFAULT_ID

_WORDS_A_BATCH = 2**15
"""So many stay in the processor's cache."""
_BLOCKS_AT_ONCE = 16


def list_model(data: Itemised, rules: ClassRules, default: str, record: Record) -> Model:
    """A first-match model, with probabilities from the rows that each rule decides."""
    transactions, classes = data.transactions, data.training.classes
    walk = partial(_walk, data.class_items, rules, np.ones(len(rules.labels), np.bool_))
    if transactions.table.distributed:
        walks = transactions.bitmap_parts.total(walk)
    else:
        starts = range(0, len(transactions.blocks), _BLOCKS_AT_ONCE)
        walks = [each for start in starts for each in walk(transactions.bitmaps_of(start, start + _BLOCKS_AT_ONCE))]
    closing, closed = _summed(walks)
    ids, closed = [*(closing + 1).tolist(), DEFAULT_ID], np.vstack([closed, data.class_counts - closed.sum(axis=0)])
    decided = {
        rule_id: {label: rows for label, rows in zip(classes, counts, strict=True) if rows}
        for rule_id, counts in zip(ids, closed.tolist(), strict=True)
    }
    return calibrated(data.training.model(data.rules(*rules), default, record), data.training.table, decided)


def prune(data: Itemised, rules: ClassRules) -> tuple[ClassRules, str]:
    """The shortest prefix of the useful rules that makes the fewest errors, and its default (CBA's algorithm M1)."""
    kept, closed = _useful_rules(data, rules)
    totals = data.class_counts
    closed = np.vstack([np.zeros_like(totals), closed])  # the empty prefix competes too
    still_open = totals - closed.cumsum(axis=0)
    right = np.append(0, closed[np.arange(1, len(closed)), rules.labels[kept]]).cumsum() + still_open.max(axis=1)
    length = int(right.argmax())
    default = max(range(len(totals)), key=lambda label: (still_open[length, label], totals[label]))
    return rules.take(kept[:length]), data.training.classes[default]


def _useful_rules(data: Itemised, rules: ClassRules) -> tuple[Counts, Counts]:
    """Those that get an open row right, and the rows of each class that each one closes.

    A rule that is useful in one part of a distributed table closes rows in all. So each pass assumes what the
    last one found, which is right for ever more of the list, until nothing changes. One part needs one pass.
    """
    assumed = np.zeros(len(rules.labels), np.bool_)
    while True:
        walks = data.transactions.bitmap_parts.total(partial(_walk, data.class_items, rules, assumed))
        closing, closed = _summed(walks)
        useful = np.zeros_like(assumed)
        useful[closing] = closed[np.arange(len(closing)), rules.labels[closing]] > 0
        if len(walks) == 1 or np.array_equal(useful, assumed):
            return closing, closed
        assumed = useful


class _Walk(NamedTuple):
    closing: Counts
    """The positions of the rules that closed rows."""
    closed: Counts
    """(rules, classes)"""


def _summed(walks: list[_Walk]) -> _Walk:
    closing, places = np.unique(np.concatenate([walk.closing for walk in walks]), return_inverse=True)
    closed = np.zeros((len(closing), walks[0].closed.shape[1]), np.int64)
    np.add.at(closed, places, np.concatenate([walk.closed for walk in walks]))
    return _Walk(closing, closed)


def _walk(class_items: Indices, rules: ClassRules, always: NDArray[np.bool_], bitmaps: Bitmaps) -> list[_Walk]:
    """Each rule in turn closes the open rows that it matches, if it gets one of them right or does so `always`."""
    bits, places, weights = bitmaps
    by_class = bits[places[class_items]]
    open_rows = np.vstack([by_class, np.bitwise_or.reduce(by_class)])
    sought = np.where(always, len(class_items), rules.labels)
    closing, closed, start = [], [], 0
    while start < len(sought) and len(live := np.flatnonzero(open_rows[-1])):
        if len(live) < 0.7 * len(weights):
            bits, open_rows, weights = bits.take(live, axis=1), open_rows.take(live, axis=1), weights[live]
        stop = start + 1 + _WORDS_A_BATCH // len(weights)
        matched = _matched(bits, places, rules.itemsets[start:stop])
        for place in np.flatnonzero((matched & open_rows[sought[start:stop]]).any(axis=1)).tolist():
            if np.count_nonzero(matched[place] & open_rows[sought[start + place]]):
                taken = open_rows & matched[place]
                open_rows ^= taken
                closing.append(start + place)
                closed.append(np.bitwise_count(taken[:-1]) @ weights)
        start = stop
    return [_Walk(np.array(closing, np.int64), np.array(closed, np.int64).reshape(-1, len(class_items)))]


def _matched(bits: NDArray[np.uint64], places: Indices, itemsets: Indices) -> NDArray[np.uint64]:
    """(sets, words): the rows that hold each set."""
    padding = itemsets == NONE
    first, *others = places[np.where(padding, itemsets[:, :1], itemsets)].T[~padding.all(axis=0)]
    matched: NDArray[np.uint64] = bits[first]
    for items in others:
        matched &= bits[items]
    return matched
