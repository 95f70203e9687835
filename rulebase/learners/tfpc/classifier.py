"""From a T-tree to a list of rules, and a list's score on held-out records."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np

from rulebase.counting.counters import Counts
from rulebase.counting.levels import Bound
from rulebase.errors import counted
from rulebase.kernels import kernel, popcount
from rulebase.learners.tfpc.ptree import Ends, PTree
from rulebase.learners.tfpc.records import Records
from rulebase.learners.tfpc.ttree import Floats, Found, TTree, as_float
from rulebase.model.conditions import Op
from rulebase.model.rule_array import NONE, Indices, RuleArray


class Region(NamedTuple):
    """Thresholds: any support from `least` rows up, with any confidence in a range."""

    least: int
    low: Decimal
    high: Decimal

    def contains(self, other: "Region") -> bool:
        return self.least <= other.least and self.low <= other.low and other.high <= self.high


class Classifier(NamedTuple):
    pool: "RulePool"
    chosen: Counts
    default: int
    mined: int
    """The rules before the last of them became the default."""

    def rules(self) -> RuleArray:
        pool, chosen = self.pool, self.chosen
        itemsets = _itemsets(pool.tree.ranked, pool.paths[chosen])
        return pool.tree.records.data.rules(itemsets, pool.labels[chosen], pool.correct[chosen], pool.matched[chosen])


@dataclass(frozen=True)
class RulePool:
    """Every rule that is mined anywhere in a region, in TFPC's order, which does not depend on the thresholds."""

    tree: TTree
    region: Region
    length: int
    """It is complete for rules of up to this many items."""
    notes: tuple[str, ...]
    paths: Indices
    """Ranks: the class, and then the items from the rarest, padded on the right."""
    labels: Indices
    correct: Counts
    matched: Counts
    confidence: Floats
    ceiling: Floats

    @classmethod
    def mine(cls, tree: TTree, region: Region, max_length: int, max_candidates: int | None) -> "RulePool":
        rows, bound = len(tree.records), Bound.for_rows(len(tree.records), max_candidates)
        levels = tree.grow(region.least, as_float(region.high, rows), max_length, bound)
        width = max(len(levels), 1) + 1
        parts = [Found(np.zeros((0, width), np.int32), np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0))]
        for level in levels:
            confident = level.correct / level.matched >= as_float(region.low, rows)
            paths = np.pad(level.paths[confident], ((0, 0), (0, width - level.paths.shape[1])), constant_values=NONE)
            parts.append(Found(paths, level.correct[confident], level.matched[confident], level.ceiling[confident]))
        paths, correct, matched, ceiling = map(np.concatenate, zip(*parts, strict=True))
        itemsets, confidence = _itemsets(tree.ranked, paths), correct / matched
        labels = tree.ranked[paths[:, 0]] - np.int32(tree.records.data.first_class)
        narrow = np.int16 if len(tree.records.supports) < 2**15 else np.int32  # sorts by radix
        padding = (itemsets == NONE).sum(axis=1, dtype=narrow)
        order = np.lexsort([*itemsets.astype(narrow).T[::-1], labels.astype(narrow), padding, -correct, -confidence])
        notes = (bound.note(f"rules of up to {counted(len(levels), 'item')}"),) if bound.reached else ()
        arrays: list[Any] = [array[order] for array in (paths, labels, correct, matched, confidence, ceiling)]
        return cls(tree, region, len(levels) if bound.reached else max_length, notes, *arrays)

    def classifier(self, least: int, confidence: Decimal) -> Classifier:
        records = self.tree.records
        threshold = as_float(confidence, len(records))
        mined = np.flatnonzero((self.correct >= least) & (self.confidence >= threshold) & (self.ceiling < threshold))
        if not len(mined):
            return Classifier(self, mined, int(records.class_counts.argmax()), 0)
        listed = mined
        # A rule on a constant column is a default in all but name. Basket items stay, as in the published lists.
        for place in np.flatnonzero(self.matched[mined] == len(records))[::-1]:
            if records.data.transactions.items.all[self.tree.ranked[self.paths[mined[place], 1]]][0].op is not Op.HAS:
                listed = mined[: place + 1]
        default = int(self.labels[listed[-1]])
        others = np.flatnonzero(self.labels[listed] != default)
        return Classifier(self, listed[: others[-1] + 1 if len(others) else 0], default, len(mined))


def _itemsets(ranked: Indices, paths: Indices) -> Indices:
    """As sorted item numbers. Read as unsigned, the padding sorts last."""
    return np.sort(np.append(ranked, np.int32(NONE))[paths[:, 1:]].view(np.uint32)).view(np.int32)


class HeldOut:
    """Records to score a tree's classifiers on."""

    def __init__(self, records: Records, tree: TTree) -> None:
        self.size, self.class_count = len(records), len(records.class_counts)
        self.ends = Ends.of(PTree.of(records, tree.ranked), len(tree.ranked), self.class_count)

    def accuracy(self, classifier: Classifier) -> float:
        default = len(self.ends.bitmaps) - self.class_count + classifier.default
        return _rows_right(self.ends, classifier.pool.paths, classifier.chosen, default) / self.size


@kernel
def _rows_right(ends: Ends, paths: Indices, chosen: Counts, default: int) -> int:
    """By first match, over only the words that still hold an undecided record."""
    bitmaps, left, right = ends.bitmaps, len(ends.shifts), 0
    words, undecided = np.arange(left).astype(np.uint32), np.zeros(left, np.uint64)
    for rank in range(len(bitmaps)):
        for word in range(left):
            undecided[word] |= bitmaps[rank, word]
    places, matching = np.empty(left, np.uint32), np.empty(left, np.uint64)
    for rule in chosen:
        count, item = np.uint32(0), np.uint32(paths[rule, 1])
        for place in range(left):
            places[count], matching[count] = place, undecided[place] & bitmaps[item, words[place]]
            count = np.uint32(count + (matching[count] != 0))
        for column in range(2, paths.shape[1]):
            if paths[rule, column] == NONE or not count:
                break
            before, count, item = count, np.uint32(0), np.uint32(paths[rule, column])
            for entry in range(before):
                places[count], matching[count] = places[entry], matching[entry] & bitmaps[item, words[places[entry]]]
                count = np.uint32(count + (matching[count] != 0))
        for entry in range(np.int64(count) - 1, -1, -1):
            at, word = places[entry], words[places[entry]]
            right += popcount(matching[entry] & bitmaps[paths[rule, 0], word]) << ends.shifts[word]
            undecided[at] &= ~matching[entry]
            if not undecided[at]:
                left -= 1
                words[at], undecided[at] = words[left], undecided[left]
    for place in range(left):
        right += popcount(undecided[place] & bitmaps[default, words[place]]) << ends.shifts[words[place]]
    return right
