"""Items: the categories, intervals and basket entries that rows hold, numbered in item order."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rulebase.counting.discretise import Cuts
from rulebase.database import identifier, literal
from rulebase.model.columns import Column, Kind, Value
from rulebase.model.conditions import Condition, Op
from rulebase.model.rule_array import NONE, Indices, padded
from rulebase.table import code_sql

Item = tuple[Condition, ...]
"""An interval with two ends is two conditions."""

_FEW_VALUES = 4
"""So many are quicker to plan and to find with a CASE."""
_FEW_CUTS = 8


@dataclass(frozen=True)
class Items:
    columns: tuple[Column, ...]
    cuts: Cuts

    @cached_property
    def by_column(self) -> list[list[Item]]:
        return [_items_of(column, self.cuts.get(column.name, ())) for column in self.columns]

    @cached_property
    def all(self) -> list[Item]:
        return [item for items in self.by_column for item in items]

    @cached_property
    def starts(self) -> list[int]:
        """Each column's first item, and then the number of items."""
        return [0, *np.cumsum([len(items) for items in self.by_column]).tolist()]

    @cached_property
    def groups(self) -> Indices:
        """No row holds two items of one group: a column's items, or a basket entry alone."""
        groups = np.arange(len(self), dtype=np.int32)
        for column, start, stop in zip(self.columns, self.starts, self.starts[1:], strict=False):
            if column.kind is not Kind.BASKET:
                groups[start:stop] = start
        return groups

    def __len__(self) -> int:
        return self.starts[-1]

    def to_json(self) -> str:
        return json.dumps([[condition.to_json() for condition in item] for item in self.all])

    def cells(self) -> list[str]:
        """SQL for each column's item, or for a basket's list of them. It is NULL for a missing value."""
        starts = zip(self.columns, self.starts, strict=False)
        return [_item_sql(column, start, self.cuts.get(column.name, ())) for column, start in starts]

    def sql(self, cells: Sequence[str] | None = None) -> str:
        """A row's items as one list, made of the `cells`. The items of baskets come first."""
        pairs = list(zip(self.columns, cells or self.cells(), strict=True))
        singles = [cell for column, cell in pairs if column.kind is not Kind.BASKET]
        lists = [cell for column, cell in pairs if column.kind is Kind.BASKET]
        lists += [f"[{', '.join(singles)}]::INTEGER[]"] if singles or not lists else []
        return lists[0] if len(lists) == 1 else f"list_concat({', '.join(lists)})"

    @cached_property
    def _wording(self) -> "Wording":
        return Wording(self.all)

    @property
    def pool(self) -> tuple[Condition, ...]:
        return self._wording.pool

    def conditions(self, itemsets: Indices) -> Indices:
        return self._wording.conditions(itemsets)


@dataclass(frozen=True)
class Wording:
    """Some items, numbered from 0, and the conditions by which rules say them."""

    all: Sequence[Item]

    @cached_property
    def pool(self) -> tuple[Condition, ...]:
        return tuple(dict.fromkeys(condition for item in self.all for condition in item))

    def conditions(self, itemsets: Indices) -> Indices:
        """Padded rows of items as padded rows of indices into `pool`."""
        places = {condition: place for place, condition in enumerate(self.pool)}
        parts = padded([[places[condition] for condition in item] for item in self.all] + [[NONE]])
        if parts.shape[1] == 1:  # each item is a condition of its own, with the same number
            return itemsets
        lengths = (parts != NONE).sum(axis=1, dtype=np.int32)
        width = int(lengths[itemsets].sum(axis=1).max(initial=0))
        # Two spare columns take the padding that is written after a row's last condition.
        result = np.full((len(itemsets), width + 2), NONE, np.int32)
        rows, filled = np.arange(len(itemsets)), np.zeros(len(itemsets), np.int32)
        for items in itemsets.T:
            result[rows, filled], result[rows, filled + 1] = parts[items].T
            filled += lengths[items]
        return result[:, :width]


def _item_sql(column: Column, start: int, cuts: Sequence[Value]) -> str:
    cell = identifier(column.name)
    if column.kind is Kind.BASKET:
        return f"list_transform({cell}, lambda entry: {start} + {code_sql('entry', column.values)})"
    if column.kind.ordered:
        return _interval_sql(cell, start, cuts)
    if 0 < len(column.values) <= _FEW_VALUES:
        choices = "".join(f"WHEN {literal(value)} THEN {start + i} " for i, value in enumerate(column.values))
        return f"CASE {cell} {choices}END"
    return f"({start} + {code_sql(cell, column.values)})::INTEGER"


def _interval_sql(cell: str, start: int, cuts: Sequence[Value]) -> str:
    """A long table can have hundreds of cuts, so they are searched by halves."""
    if len(cuts) > _FEW_CUTS:
        half = len(cuts) // 2
        lower, upper = _interval_sql(cell, start, cuts[:half]), _interval_sql(cell, start + half + 1, cuts[half + 1 :])
        return f"CASE WHEN {cell} <= {literal(cuts[half])} THEN {lower} ELSE {upper} END"
    below = "".join(f"WHEN {cell} <= {literal(cut)} THEN {start + i} " for i, cut in enumerate(cuts))
    return f"CASE {below}WHEN {cell} IS NOT NULL THEN {start + len(cuts)} END"


def _items_of(column: Column, cuts: Sequence[Value]) -> list[Item]:
    name = column.name
    if not column.kind.ordered:
        return [(Condition(name, Op.HAS if column.kind is Kind.BASKET else Op.EQ, value),) for value in column.values]
    if not cuts:
        return [(Condition(name, Op.KNOWN),)]
    lower: list[Item] = [(), *((Condition(name, Op.GT, cut),) for cut in cuts)]
    upper: list[Item] = [*((Condition(name, Op.LE, cut),) for cut in cuts), ()]
    return [low + high for low, high in zip(lower, upper, strict=True)]
