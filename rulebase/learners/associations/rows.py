"""The rows that a miner searches, and its only ways to count them."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from rulebase.counting.counters import Counter, Counts, make_counter
from rulebase.counting.discretise import Discretisation, learn_cuts
from rulebase.counting.items import Items
from rulebase.counting.levels import Bound
from rulebase.counting.ordering import set_order
from rulebase.counting.tidlists import TidlistCache, Transactions
from rulebase.database import Database, identifier
from rulebase.errors import RulebaseError
from rulebase.inference.selection import about
from rulebase.learners.associations.options import MiningOptions
from rulebase.learners.training import usable_columns
from rulebase.model.columns import Kind
from rulebase.model.model import Model
from rulebase.model.rule_array import Indices
from rulebase.table import Table, code_sql

_FEW_ITEMS = 150
_SPARSE = 1 / 32
"""Where the mean item is in a smaller share of rows, pairs are quicker counted by rows than by tid-lists."""


@dataclass(frozen=True)
class Rows:
    transactions: Transactions
    concludable: NDArray[np.bool_]
    """Whether each item may be on a rule's right side."""
    _counters: dict[str, tuple[int, Counter]] = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        table: Table,
        options: MiningOptions,
        target: str | None = None,
        ignore: Sequence[str] = (),
        categorical: Sequence[str] = (),
        cache: TidlistCache | None = None,
    ) -> "Rows":
        """A `target` is a column like any other, except that numbers are cut where they tell its values apart."""
        for name in (*categorical, *filter(None, [target])):
            table = table.with_categories(name)
        columns = usable_columns(table, ignore, categorical)
        if not columns or not table.size:
            raise RulebaseError(f"There is no {'row' if columns else 'column'} to mine. Load data that has some.")
        labelled, label_sql = table, None
        if target and (column := table.column(target)).kind is Kind.TEXT:
            label_sql = code_sql(identifier(column.name), column.values)
            labelled = table.where(f"{identifier(column.name)} IS NOT NULL")
        cuts = learn_cuts(labelled, columns, label_sql, options)
        if label_sql and not options.discretise:
            # A column that says nothing of the class may still go with others. Uncut, it would be in every rule.
            uncut = [column for column in columns if column.kind.ordered and not cuts[column.name]]
            cuts = {**cuts, **learn_cuts(table, uncut, None, Discretisation())}
        items = Items(columns, cuts)
        concludable = np.full(len(items), not options.consequent)
        for name in options.consequent:
            meant = about(Model("", (), columns, ()), name)
            concludable |= [meant(item[0]) for item in items.all]
        return cls(Transactions(table, items, cache=cache), concludable)

    @property
    def db(self) -> Database:
        return self.transactions.table.db

    @property
    def size(self) -> int:
        return self.transactions.table.size

    @property
    def items(self) -> Items:
        return self.transactions.items

    @property
    def supports(self) -> Counts:
        return self.transactions.supports

    def counter(self, engine: str, least: int) -> Counter:
        """One that knows every item with this support."""
        if engine not in self._counters or self._counters[engine][0] > least:
            self._counters[engine] = least, make_counter(engine, self.transactions.at_least(least))
        return self._counters[engine][1]

    def is_sparse(self, items: Indices) -> bool:
        return len(items) > _FEW_ITEMS and bool(self.supports[items].mean() < self.size * _SPARSE)

    def pairs(self, items: Indices, leading: int, least: int, bound: Bound) -> tuple[Indices, Counts]:
        """The pairs that `least` rows hold, in the order of `items`. Only these need count against the bound."""
        places, supports = self.transactions.pairs(items, leading, least, bound.limit + 1)
        order = set_order(places)
        return items[places[order]], supports[order]
