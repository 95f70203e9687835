"""The `memory` engine's short cut to the sets that the level-wise search finds. Importing this loads numba.

The sets that start with one item are searched among that item's rows alone. Its partners are counted row by row,
and their tid-lists have a bit only for each of those rows, so sparse data costs as little as dense.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rulebase.counting.counters import Counts
from rulebase.counting.levels import Bound
from rulebase.counting.tidlists import Transactions
from rulebase.feedback import progress
from rulebase.kernels import kernel, popcount
from rulebase.learners.associations.lattice import Level
from rulebase.model.rule_array import Indices

_JOBS = 32
_DEEPEST = 64
"""No bound admits the 2**64 subsets of a longer set."""


class Occurrences(NamedTuple):
    """The rows as lists of items, which go by their places in the order of search."""

    entries: Indices
    """Row after row, each in rising order and ended by -1."""
    starts: Counts
    following: Counts
    """From `starts[item]`: for each row that holds the item, the entry after it."""


def search(
    transactions: Transactions,
    items: Indices,
    leading: int,
    least: int,
    bound: Bound,
    longest: int | None,
    sparse: bool,
) -> Iterator[Level]:
    """The levels from pairs on, of sets that start with one of the first `leading` items."""
    places = np.full(len(transactions.items), -1, np.int32)
    places[items] = np.arange(len(items))
    held = Occurrences(*_index(*transactions.in_memory, places, transactions.supports[items]))
    groups, charged = transactions.items.groups[items], np.zeros(_DEEPEST + 2, np.int64)
    limits = (least, bound.limit, min(longest or _DEEPEST, _DEEPEST), sparse)

    def explore(job: int) -> tuple[Indices, Counts]:
        counts = (before := charged.copy()).copy()  # What earlier jobs used only stops a hopeless one sooner.
        return _explore(held, np.arange(job, leading, _JOBS), groups, *limits, counts), counts - before

    parts = []
    with progress("Counting", _JOBS) as advance:
        for part, counts in transactions.table.db.map(explore, range(_JOBS)):
            parts.append(part)
            charged += counts
            advance(1)
    passed = np.cumsum(charged) > bound.limit
    bound.reached = bool(passed.any())
    lengths, lasts, supports = (np.concatenate([part[:, field] for part in parts]) for field in range(3))
    parts.clear()
    parents = np.flatnonzero(lengths == 1)
    sets = items[lasts[parents], None]
    for length in range(2, min(int(lengths.max(initial=0)) + 1, int((~passed).sum()))):
        nodes = np.flatnonzero(lengths == length)
        sets = np.column_stack([sets.take(np.searchsorted(parents, nodes) - 1, axis=0), items[lasts[nodes]]])
        parents = nodes
        yield Level(sets, supports[nodes].astype(np.int64))


@kernel
def _index(lengths: Indices, items: Indices, places: Indices, supports: Counts) -> tuple[Indices, Counts, Counts]:
    """Sorted by two passes: from rows to items, and back."""
    starts = np.zeros(len(supports) + 1, np.int64)
    for place in range(len(supports)):
        starts[place + 1] = starts[place] + supports[place]
    filled, following, ends = starts.copy(), np.empty(starts[-1], np.int64), np.empty(len(lengths), np.int64)
    read, written = 0, 0
    for row in range(len(lengths)):
        ends[row] = written
        for entry in range(read, read + lengths[row]):
            place = places[items[entry]]
            if place >= 0:
                following[filled[place]] = row
                filled[place] += 1
                written += 1
        read, written = read + lengths[row], written + 1
    entries = np.full(written, -1, np.int32)
    for place in range(len(supports)):
        for index in range(starts[place], starts[place + 1]):
            row = following[index]
            entries[ends[row]] = place
            ends[row] += 1
            following[index] = ends[row]
    return entries, starts, following


@kernel
def _explore(
    held: Occurrences,
    roots: Counts,
    groups: Indices,
    least: int,
    limit: int,
    longest: int,
    sparse: bool,
    charged: Counts,
) -> Indices:
    """The (length, last item, support) of each set, parents first. `charged` counts the candidates of each length."""
    found, count = np.empty((1024, 3), np.int32), 0
    together, slots = np.zeros(len(groups), np.int32), np.zeros(len(groups), np.int32)
    # A stack of siblings for each length: those at `cursor` to `stop` are still to be extended.
    cursor, stop = np.zeros(_DEEPEST + 2, np.int64), np.zeros(_DEEPEST + 2, np.int64)
    for root in roots:
        rows = held.following[held.starts[root] : held.starts[root + 1]]
        size = _count_partners(held.entries, rows, together, slots, root, least)
        for other in range(root + 1, len(groups)):
            charged[2] += together[other] >= least if sparse else groups[other] != groups[root]
        siblings, words = np.empty((2 * size + 1, 2), np.int32), (len(rows) + 63) // 64
        for other in range(root + 1, len(groups)):
            siblings[slots[other], 0], siblings[slots[other], 1], together[other] = other, together[other], 0
        bits = np.zeros((len(siblings), words), np.uint64)
        if longest > 2 and size > 1:
            _mark_rows(held.entries, rows, slots, bits)
        found = _with_room(found, count + 1)
        found[count, 0], found[count, 1], found[count, 2] = 1, root, len(rows)
        count, length, cursor[2], stop[2] = count + 1, 2, 0, size
        while length > 1:
            own, top = cursor[length], stop[length]
            if own == top or length > longest:
                length -= 1
                continue
            cursor[length] += 1
            if count == len(found):
                found = _with_room(found, count + 1)
            found[count, 0], found[count, 1], found[count, 2] = length, siblings[own, 0], siblings[own, 1]
            count += 1
            if length == longest or own + 1 == top:
                continue
            if 2 * top - own > len(siblings):
                siblings, bits = _with_room(siblings, 2 * top - own), _with_room(bits, 2 * top - own)
            free = top
            for other in range(own + 1, top):
                if groups[siblings[other, 0]] != groups[siblings[own, 0]]:
                    charged[length + 1] += 1
                    support = _intersect(bits[own], bits[other], bits[free])
                    siblings[free, 0], siblings[free, 1] = siblings[other, 0], support
                    free += support >= least
            length += 1
            cursor[length], stop[length] = top, free
            longest = _within(charged, length, limit, longest)
        longest = _within(charged, 2, limit, longest)
    return found[:count].copy()


@kernel
def _count_partners(entries: Indices, rows: Counts, together: Indices, slots: Indices, root: int, least: int) -> int:
    """Number the frequent partners from 0, and give how many they are. The rest share the slot after theirs."""
    for entry in rows:
        while entries[entry] >= 0:
            together[np.uint32(entries[entry])] += 1
            entry += 1
    size = 0
    for other in range(root + 1, len(slots)):
        slots[other] = size
        size += together[other] >= least
    for other in range(root + 1, len(slots)):
        slots[other] = slots[other] if together[other] >= least else size
    return size


@kernel
def _mark_rows(entries: Indices, rows: Counts, slots: Indices, bits: NDArray[np.uint64]) -> None:
    for row in range(len(rows)):
        entry, word, bit = rows[row], row >> 6, np.uint64(1) << np.uint64(row & 63)
        while entries[entry] >= 0:
            bits[np.uint32(slots[np.uint32(entries[entry])]), word] |= bit
            entry += 1


@kernel
def _intersect(first: NDArray[np.uint64], second: NDArray[np.uint64], both: NDArray[np.uint64]) -> int:
    support = 0
    for word in range(len(both)):
        both[word] = shared = first[word] & second[word]
        support += popcount(shared)
    return support


@kernel
def _within(charged: Counts, length: int, limit: int, longest: int) -> int:
    """The longest sets still worth seeking, now that those of this length have more candidates."""
    total = 0
    for shorter in range(2, length + 1):
        total += charged[shorter]
        if total > limit:
            return min(longest, shorter - 1)
    return longest


@kernel
def _with_room(rows: NDArray[Any], needed: int) -> NDArray[Any]:
    if needed <= len(rows):
        return rows
    larger = np.empty((max(needed, 2 * len(rows)), rows.shape[1]), rows.dtype)
    for row in range(len(rows)):  # A slice assignment takes seconds longer to compile.
        for column in range(rows.shape[1]):
            larger[row, column] = rows[row, column]
    return larger
