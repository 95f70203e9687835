"""Choosing among a model's stored itemsets."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np

from rulebase.counting.counters import Counts
from rulebase.counting.thresholds import rows_for
from rulebase.errors import counted
from rulebase.inference.selection import about
from rulebase.learners.associations.lattice import Lattice, Level
from rulebase.model.conditions import Condition, Op
from rulebase.model.mined import Itemsets, MinedRules
from rulebase.model.model import Model
from rulebase.model.rule_array import NONE, Indices
from rulebase.options import option, support, switch, texts, whole


@dataclass(frozen=True)
class ItemsetSelection:
    closed: bool = option(False, switch, "Only sets with no superset of the same support.")
    maximal: bool = option(False, switch, "Only sets with no frequent superset.")
    item: tuple[str, ...] = option(
        (), texts, "Only sets that hold this item, column or COL=VALUE.", metavar="ITEM", repeat=True
    )
    min_support: Decimal | None = option(None, support, "Only sets in this share of rows.", metavar="SHARE")
    min_count: int = option(0, whole(0), "Only sets in this many rows.", metavar="ROWS")
    min_length: int = option(1, whole(1), "Only sets of at least so many items.", metavar="N")
    max_length: int | None = option(None, whole(1), "Only sets of at most so many items.", metavar="N")
    limit: int | None = option(None, whole(0), "Only the first so many.", metavar="N")


class Itemset(NamedTuple):
    conditions: tuple[Condition, ...]
    length: int
    """Its items. An interval with two ends is one item, and two conditions."""
    rows: int
    support: float


@dataclass(frozen=True)
class ItemsetListing:
    """Iterating gives each `Itemset`, the most frequent first."""

    model: Model
    pool: Sequence[Condition]
    sets: Itemsets
    lengths: Counts

    def __len__(self) -> int:
        return len(self.lengths)

    def __repr__(self) -> str:
        return f"<{counted(len(self), 'itemset')} of {self.model.reference}>"

    def __iter__(self) -> Iterator[Itemset]:
        for start in range(0, len(self), 10_000):
            parts: list[Any] = [
                each[start : start + 10_000].tolist() for each in (self.sets.body, self.sets.support, self.lengths)
            ]
            for indices, rows, length in zip(*parts, strict=True):
                conditions = tuple(self.pool[index] for index in indices if index != NONE)
                yield Itemset(conditions, length, rows, rows / self.model.record.rows)


def select_itemsets(model: Model, rules: MinedRules, selection: ItemsetSelection) -> ItemsetListing:
    pool, stored = rules.pool, rules.itemsets.take(rules.itemsets.found)
    items = _as_items(pool, stored.body)
    lengths = (items != NONE).sum(axis=1)
    least = max(selection.min_count, rows_for(selection.min_support or Decimal(0), model.record.rows))
    keep = stored.support >= least
    if selection.closed or selection.maximal:
        above = _best_superset(items, lengths, stored.support)
        keep &= above < (least if selection.maximal else stored.support)
    for name in selection.item:
        keep &= np.array([*map(about(model, name), pool), False])[stored.body].any(axis=1)
    keep &= (lengths >= selection.min_length) & (lengths <= (selection.max_length or items.shape[1]))
    chosen = np.flatnonzero(keep)
    chosen = chosen[np.argsort(-stored.support[chosen], kind="stable")][: selection.limit]
    return ItemsetListing(model, pool, stored.take(chosen), lengths[chosen])


def _as_items(pool: Sequence[Condition], body: Indices) -> Indices:
    """Each item as its first condition, which no other item starts with."""
    is_lower = np.array([*(condition.op is Op.GT for condition in pool), False])
    if not is_lower.any():
        return body
    columns = np.unique([*(condition.column for condition in pool), ""], return_inverse=True)[1]
    items = body.copy()
    items[:, 1:][is_lower[body[:, :-1]] & (columns[body[:, :-1]] == columns[body[:, 1:]])] = NONE
    return np.sort(items.view(np.uint32), axis=1).view(np.int32)


def _best_superset(items: Indices, lengths: Counts, supports: Counts) -> Counts:
    """The highest support among each set's stored supersets, or 0. Sets are stored by length, in itemset order."""
    levels = [Level(items[lengths == n, :n], supports[lengths == n]) for n in range(1, lengths.max(initial=0) + 1)]
    lattice = Lattice.around(levels, lambda sets: np.zeros(len(sets), np.int64))
    above = np.zeros(len(lattice.supports), np.int64)
    for length in range(lattice.longest, 1, -1):
        reach = np.maximum(above, lattice.supports)[lattice.nodes(length)]
        for subsets in lattice.subsets(length).T:
            np.maximum.at(above, subsets, reach)
    return above[lattice.found]
