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
    groups = transactions.items.groups[items]

    def attempt(length: int) -> list[Indices] | None:
        """The sets up to this length, unless they have too many candidates."""
        parts, used = [], 0

        def explore(job: int) -> tuple[Indices, int]:
            return _explore(held, np.arange(job, leading, _JOBS), groups, least, length, sparse, bound.limit - used)

        with progress("Counting", _JOBS) as advance:
            for part, candidates in transactions.table.db.map(explore, range(_JOBS)):
                parts.append(part)
                if (used := used + candidates) > bound.limit:
                    return None
                advance(1)
        return parts

    fits, too_long = 1, min(longest or _DEEPEST, _DEEPEST)
    parts = attempt(too_long)
    bound.reached = parts is None
    while bound.reached and too_long - fits > 1:  # Find the level at which the level-wise search would stop.
        middle = min(2 * fits, (fits + too_long) // 2)
        if (shorter := attempt(middle)) is None:
            too_long = middle
        else:
            fits, parts = middle, shorter
    return _levels(np.concatenate(parts), items) if parts else iter(())


def _levels(found: Indices, items: Indices) -> Iterator[Level]:
    lengths = found[:, 0].astype(np.uint8)
    parents = np.flatnonzero(lengths == 1)
    sets = items[found[parents, 1], None]
    for length in range(2, int(lengths.max()) + 1):
        nodes = np.flatnonzero(lengths == length)
        sets = np.column_stack([sets.take(np.searchsorted(parents, nodes) - 1, axis=0), items[found[nodes, 1]]])
        parents = nodes
        yield Level(sets, found[nodes, 2].astype(np.int64))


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
    held: Occurrences, roots: Counts, groups: Indices, least: int, longest: int, sparse: bool, limit: int
) -> tuple[Indices, int]:
    """The (length, last item, support) of each set, parents first, and the candidates. It gives up past `limit`."""
    found, count, candidates = np.empty((1024, 3), np.int32), 0, 0
    together, slots = np.zeros(len(groups), np.int32), np.zeros(len(groups), np.int32)
    # A stack of siblings for each length: those at `cursor` to `stop` are still to be extended.
    cursor, stop = np.zeros(_DEEPEST + 2, np.int64), np.zeros(_DEEPEST + 2, np.int64)
    for root in roots:
        rows = held.following[held.starts[root] : held.starts[root + 1]]
        siblings = _partners(held.entries, rows, together, root, least)
        size = len(siblings)
        candidates += size
        for other in range(root + 1, 0 if sparse else len(groups)):
            candidates += together[other] < least and groups[other] != groups[root]
        bits = _tidlists(held.entries, rows[: len(rows) if longest > 2 and size > 1 else 0], siblings, slots)
        found = _with_room(found, count + 1)
        found[count, 0], found[count, 1], found[count, 2] = 1, root, len(rows)
        count, length, cursor[2], stop[2] = count + 1, 2, 0, size
        while length > 1 and candidates <= limit:
            own, top = cursor[length], stop[length]
            if own == top:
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
                    candidates += 1
                    support = 0
                    for word in range(bits.shape[1]):
                        shared = bits[own, word] & bits[other, word]
                        bits[free, word] = shared
                        support += popcount(shared)
                    siblings[free, 0], siblings[free, 1] = siblings[other, 0], support
                    free += support >= least
            length += 1
            cursor[length], stop[length] = top, free
        if candidates > limit:
            break
    return found[:count].copy(), candidates


@kernel
def _partners(entries: Indices, rows: Counts, together: Indices, root: int, least: int) -> Indices:
    """The later items that enough of these rows hold, each with that number."""
    together[root:] = 0
    for entry in rows:
        while entries[entry] >= 0:
            together[np.uint32(entries[entry])] += 1
            entry += 1
    later, size = together[root + 1 :], 0
    for other in range(len(later)):
        size += later[other] >= least
    partners, size, other = np.empty((size, 2), np.int32), 0, root
    while size < len(partners):
        other += 1
        if together[np.uint32(other)] >= least:
            partners[size, 0], partners[size, 1] = other, together[other]
            size += 1
    return partners


@kernel
def _tidlists(entries: Indices, rows: Counts, partners: Indices, slots: Indices) -> NDArray[np.uint64]:
    """Other items all have slot 0, whose list is thrown away. That is quicker than asking which they are."""
    bits = np.zeros((len(partners) + 1, (len(rows) + 63) // 64), np.uint64)
    for partner in range(len(partners)):
        slots[partners[partner, 0]] = partner + 1
    for row in range(len(rows)):
        entry, word, bit = rows[row], row >> 6, np.uint64(1) << np.uint64(row & 63)
        while entries[entry] >= 0:
            bits[np.uint32(slots[np.uint32(entries[entry])]), word] |= bit
            entry += 1
    for partner in range(len(partners)):
        slots[partners[partner, 0]] = 0
    return bits[1:]


@kernel
def _with_room(rows: NDArray[Any], needed: int) -> NDArray[Any]:
    if needed <= len(rows):
        return rows
    larger = np.empty((max(needed, 2 * len(rows)), rows.shape[1]), rows.dtype)
    for row in range(len(rows)):  # A slice assignment takes seconds longer to compile.
        for column in range(rows.shape[1]):
            larger[row, column] = rows[row, column]
    return larger
