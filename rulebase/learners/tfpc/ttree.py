"""The T-tree: itemsets with their full supports, each along the path that spells it backwards from its class."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rulebase.counting.counters import Counts
from rulebase.counting.levels import Bound
from rulebase.kernels import kernel
from rulebase.learners.tfpc.ptree import Ends, PTree, count_supports
from rulebase.learners.tfpc.records import Records
from rulebase.model.rule_array import NONE, Indices

Floats = NDArray[np.float64]

_PAIRS_A_CALL = 500_000
_WORDS_A_CALL = 2**25
_OLD, _ITEM, _SUBSETS = 0, 1, 2
"""The columns of a proposal. The last of its subsets is its parent."""


class Level(NamedTuple):
    """One entry for each set that was counted. Children lie together, by rising rank."""

    starts: Counts
    """Where the children of each node of the level above begin."""
    items: Indices
    correct: Counts
    matched: Counts
    """The support without the class, or NONE if the set was never frequent."""


class Found(NamedTuple):
    """The frequent sets of one level that are more confident than all their subsets, as only those can be rules."""

    paths: Indices
    correct: Counts
    matched: Counts
    ceiling: Floats
    """The highest confidence among a set's subsets. At a threshold up to that, a simpler rule blocks it."""


@dataclass
class TTree:
    """Grown again for new thresholds, it counts only the sets that it has not counted before."""

    records: Records
    ranked: Indices
    ends: Ends
    levels: list[Level]

    @classmethod
    def of(cls, records: Records, least: int) -> "TTree":
        """For supports of `least` rows or more."""
        ranked = records.ranked_items(least)
        return cls(records, ranked, Ends.of(PTree.of(records, ranked), len(ranked), len(records.class_counts)), [])

    def grow(self, least: int, confidence: float, max_length: int, bound: Bound) -> list[Found]:
        """By levels. A set that is infrequent, or confident enough to be a rule, gets no supersets."""
        class_count = len(self.records.class_counts)
        item_count = len(self.ranked) - class_count
        groups = self.records.data.transactions.items.groups[self.ranked]
        # An item that every record holds changes no count, so no longer rule with it could be the simplest.
        extends = self.records.supports[self.ranked] < len(self.records)
        paths = np.arange(item_count, len(self.ranked), dtype=np.int32)[:, None]
        peaks = np.full(class_count, -1.0)
        singles = np.arange(class_count * item_count, dtype=np.int32)
        bound.admit_singles(len(singles))
        proposals = np.column_stack([singles, *np.divmod(singles, item_count)[::-1]]) if item_count else None
        old_levels, self.levels = self.levels, []
        found = []
        while proposals is not None:
            parents, items = proposals[:, -1], np.ascontiguousarray(proposals[:, _ITEM])
            starts = np.append(0, np.cumsum(np.bincount(parents, minlength=len(paths))))
            paths = np.column_stack([paths.take(parents, axis=0), items])
            correct, matched = self._counts(paths, proposals[:, _OLD], old_levels.pop(0) if old_levels else None, least)
            self.levels.append(Level(starts, items, correct, matched))
            frequent = np.flatnonzero(correct >= least)
            ceiling = _highest(peaks, proposals, frequent)
            own = correct[frequent] / matched[frequent]
            better = frequent[own > ceiling]
            found.append(Found(paths[better], correct[better], matched[better], ceiling[own > ceiling]))
            if len(found) == max_length:
                break
            peaks = np.empty(len(paths))
            peaks[frequent] = np.maximum(own, ceiling)
            remaining = frequent[(own < confidence) & extends[items[frequent]]]
            proposals = bound.admit(_proposals(proposals, remaining, starts, groups, old_levels))
        return found

    def _counts(self, paths: Indices, old: Indices, old_level: Level | None, least: int) -> tuple[Counts, Counts]:
        if old_level is None:
            correct, matched = np.full(len(paths), NONE), np.full(len(paths), NONE)
        else:
            correct, matched = (np.append(counts, NONE)[old] for counts in (old_level.correct, old_level.matched))
        wanted = np.flatnonzero(correct == NONE)
        correct[wanted] = self._supports(paths.take(wanted, axis=0))
        wanted = np.flatnonzero((matched == NONE) & (correct >= least))
        matched[wanted] = self._supports(np.ascontiguousarray(paths.take(wanted, axis=0)[:, 1:]))
        return correct, matched

    def _supports(self, sets: Indices) -> Counts:
        chunk = max(1, _WORDS_A_CALL // len(self.ends.shifts))
        parts = (sets[start : start + chunk] for start in range(0, len(sets), chunk))
        counted = self.records.data.training.table.db.map(lambda part: count_supports(self.ends, part), parts)
        return np.concatenate([np.zeros(0, np.int64), *counted])


def as_float(confidence: Decimal, rows: int) -> float:
    """A threshold that `correct / matched >= threshold` applies exactly, to counts up to `rows`."""
    nearest, threshold = Fraction(confidence).limit_denominator(rows), float(confidence)
    return math.nextafter(threshold, 2) if nearest < confidence and float(nearest) == threshold else threshold


def _proposals(
    level: Indices, remaining: Counts, starts: Counts, groups: Indices, old_levels: list[Level]
) -> Iterator[Indices]:
    """The next level, a bounded number at a time."""
    kept = level.take(remaining, axis=0)
    kept_items, kept_starts = np.ascontiguousarray(kept[:, _ITEM]), np.searchsorted(remaining, starts)
    pairs = np.cumsum(np.arange(len(kept)) - kept_starts[kept[:, -1]])
    edges = [0, *(np.flatnonzero(np.diff(pairs // _PAIRS_A_CALL)) + 1).tolist(), len(kept)]
    old_starts, old_items = old_levels[0][:2] if old_levels else (starts[:0], kept_items[:0])
    for first, stop in zip(edges, edges[1:] if len(kept) else [], strict=False):
        room = np.empty((pairs[stop - 1] - (pairs[first - 1] if first else 0), level.shape[1] + 1), np.int32)
        yield _propose(kept, remaining, kept_items, kept_starts, first, stop, groups, old_starts, old_items, room)


@kernel
def _propose(
    kept: Indices,
    nodes: Counts,
    items: Indices,
    starts: Counts,
    first: int,
    stop: int,
    groups: Indices,
    old_starts: Counts,
    old_items: Indices,
    room: Indices,
) -> Indices:
    """Extend each set that remains by every item under which all its subsets have a child that remains."""
    others, used = kept.shape[1] - _SUBSETS - 1, 0
    cursors, limits = np.empty(others, np.int64), np.empty(others, np.int64)
    for index in range(first, stop):
        for place in range(others):
            subset = kept[index, _SUBSETS + place]
            cursors[place], limits[place] = starts[subset], starts[subset + 1]
        old, old_limit = 0, 0
        if len(old_starts) and kept[index, _OLD] != NONE:
            old, old_limit = old_starts[kept[index, _OLD]], old_starts[kept[index, _OLD] + 1]
        for sibling in range(starts[kept[index, -1]], index):
            item, place = items[sibling], 0
            if groups[item] == groups[items[index]]:
                continue
            while place < others:
                while cursors[place] < limits[place] and items[cursors[place]] < item:
                    cursors[place] += 1
                if cursors[place] == limits[place] or items[cursors[place]] != item:
                    break
                room[used, _SUBSETS + place] = nodes[cursors[place]]
                place += 1
            if place == others:
                while old < old_limit and old_items[old] < item:
                    old += 1
                room[used, _OLD] = old if old < old_limit and old_items[old] == item else NONE
                room[used, _ITEM], room[used, -2], room[used, -1] = item, nodes[sibling], nodes[index]
                used += 1
    return room[:used]


@kernel
def _highest(peaks: Floats, proposals: Indices, chosen: Counts) -> Floats:
    highest = np.full(len(chosen), -1.0)
    for place, node in enumerate(chosen):
        for column in range(_SUBSETS, proposals.shape[1]):
            highest[place] = max(highest[place], peaks[proposals[node, column]])
    return highest
