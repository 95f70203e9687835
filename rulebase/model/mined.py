"""Association rules as a miner finds them: references to itemsets, which many rules share. This loads numpy."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, overload

import numpy as np
from numpy.typing import NDArray

from rulebase.model.conditions import Condition
from rulebase.model.rule_array import NONE, Indices, RuleArray, Selector
from rulebase.model.rules import Rule


class Itemsets(NamedTuple):
    body: Indices
    """Indices into a pool of conditions, padded on the right."""
    support: NDArray[np.int64]
    found: NDArray[np.bool_]
    """False for a set that the search did not keep, and that is only there as a part of another."""

    def take(self, which: Selector) -> "Itemsets":
        return Itemsets(self.body[which], self.support[which], self.found[which])

    def bodies(self, places: Indices) -> Indices:
        """Those of some sets, with no more padding than they need."""
        used = np.zeros(len(self.body), np.bool_)
        used[places] = True
        width = np.count_nonzero((self.body[used] != NONE).any(axis=0))
        return self.body[:, :width].take(places, axis=0).astype(np.int32)


class Splits(NamedTuple):
    """Rules as places among itemsets: all of a rule's items, its left side and its right side."""

    whole: Indices
    body: Indices
    head: Indices

    def take(self, which: Selector) -> "Splits":
        return Splits(self.whole[which], self.body[which], self.head[which])


@dataclass(frozen=True, eq=False)
class MinedRules(Sequence[Rule]):
    """Ids count from 1. The rules are written out only when they are looked at."""

    pool: tuple[Condition, ...]
    itemsets: Itemsets
    splits: Splits

    @cached_property
    def array(self) -> RuleArray:
        return self[:]

    @property
    def size(self) -> int:
        sizes = sum((part != NONE).view(np.int8) for part in self.itemsets.body.T) + np.zeros(1, np.int16)
        return int(sizes.take(self.splits.whole).sum())

    def used_conditions(self) -> list[Condition]:
        return self.array.used_conditions()

    def __len__(self) -> int:
        return len(self.splits.whole)

    @overload
    def __getitem__(self, index: int) -> Rule: ...
    @overload
    def __getitem__(self, index: slice) -> RuleArray: ...
    def __getitem__(self, index: int | slice) -> Rule | RuleArray:
        if not isinstance(index, slice):
            return self[(place := range(len(self))[index]) : place + 1][0]
        (whole, body, head), sets = self.splits.take(index), self.itemsets
        return RuleArray.build(
            self.pool,
            (),
            sets.bodies(body),
            head=sets.bodies(head),
            id=np.arange(*index.indices(len(self)), dtype=np.int32) + 1,
            correct=sets.support[whole],
            matched=sets.support[body],
            concluded=sets.support[head],
        )

    def __iter__(self) -> Iterator[Rule]:
        return iter(self.array)

    def __eq__(self, other: object) -> bool:
        return self.array == other
