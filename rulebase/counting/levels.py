"""The level-wise search for frequent itemsets, written once for every miner and engine."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rulebase.counting.counters import Counter, Counts
from rulebase.counting.ordering import starts_of_runs
from rulebase.counting.ranges import pairs_in_ranges
from rulebase.errors import RulebaseError
from rulebase.model.rule_array import Indices

MAX_CANDIDATES = 3_000_000
_LEAST_BOUND = 100_000
_MAX_ROW_TESTS = 130 * 10**9
"""Candidates times rows. The default bound falls on long tables, so that a search stays within minutes."""


@dataclass
class Bound:
    """Stops a search before the level that would take it past a number of candidates in all."""

    limit: int
    used: int = 0
    reached: bool = False

    @classmethod
    def for_rows(cls, rows: int, given: int | None = None) -> "Bound":
        return cls(given or min(MAX_CANDIDATES, max(_LEAST_BOUND, round(_MAX_ROW_TESTS // max(rows, 1), -4))))

    def admit(self, parts: Iterable[Indices]) -> Indices | None:
        """A whole level's candidates, or None if they are too many or there are none."""
        admitted, used = [], self.used
        for part in parts:
            admitted.append(part)
            used += len(part)
            if used > self.limit:
                self.reached = True
                return None
        nothing_new, self.used = used == self.used, used
        return None if nothing_new else np.concatenate(admitted)

    def admit_singles(self, count: int) -> None:
        """The first level, without which there is no result to give."""
        if count > self.limit:
            raise RulebaseError(
                f"Even one-item rules have {count:,} candidates. Raise --max-candidates or --min-support."
            )
        self.used = count

    def note(self, searched: str) -> str:
        return (
            f"The search was cut short: it covered all {searched}, but the next level would pass "
            f"{self.limit:,} candidates. Raise --max-candidates to go on, or raise --min-support."
        )


def search(
    counter: Counter,
    first: Iterable[Indices],
    threshold: Callable[[Indices], Counts | int],
    groups: Indices,
    bound: Bound,
    max_length: int | None = None,
    anchored: int = 0,
    charge_joins: bool = False,
) -> Iterator[tuple[Indices, Counts]]:
    """Each level's frequent sets with their supports, starting from the candidates in `first`.

    Within a candidate, and from one to the next, items follow any one order. The first `anchored` items of a
    set decide its `threshold`, so only subsets that keep them need be frequent. With `charge_joins`, a union
    counts against the bound even if a subset rules it out, so that a depth-first search can stop at the same level.
    A counter may give a row of counts for each set, of which the first is its support.
    """
    candidates = bound.admit(first)
    while candidates is not None and len(candidates):
        supports = counter.count(candidates)
        frequent = supports.reshape(len(candidates), -1)[:, 0] >= threshold(candidates)
        level = candidates[frequent]
        yield level, supports[frequent]
        if max_length is not None and level.shape[1] >= max_length:
            return
        if not charge_joins:
            candidates = bound.admit(_with_frequent_subsets(joins(level, groups), level, anchored))
        elif (candidates := bound.admit(joins(level, groups))) is not None:
            candidates = next(_with_frequent_subsets([candidates], level, anchored))


def joins(level: Indices, groups: Indices) -> Iterator[Indices]:
    """The unions of sets that differ only in their last items, where a row could hold both."""
    starts = starts_of_runs(level[:, :-1])
    run_ends = np.append(np.flatnonzero(starts)[1:], len(level))[np.cumsum(starts) - 1]
    for left, right in pairs_in_ranges(np.arange(1, len(level) + 1), run_ends):
        possible = groups[level[left, -1]] != groups[level[right, -1]]
        yield np.column_stack([level[left[possible]], level[right[possible], -1]])


def _with_frequent_subsets(parts: Iterable[Indices], level: Indices, anchored: int) -> Iterator[Indices]:
    """Compared by hash: a collision only lets a hopeless candidate through to be counted."""
    length = level.shape[1]
    known = np.sort(_hashes(level, range(length)))
    for part in parts:
        for dropped in range(anchored, length - 1):
            wanted = _hashes(part, (place for place in range(length + 1) if place != dropped))
            part = part[known[np.searchsorted(known, wanted).clip(max=len(known) - 1)] == wanted]
        yield part


def _hashes(itemsets: Indices, places: Iterable[int]) -> NDArray[np.uint64]:
    """Exact and order-preserving for short sets of few items, which keeps look-ups in the cache."""
    hashes = np.zeros(len(itemsets), np.uint64)
    for place in places:
        hashes = hashes * np.uint64(1031) + itemsets[:, place].astype(np.uint64)
    return hashes
