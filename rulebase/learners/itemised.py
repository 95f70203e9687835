"""Training rows as transactions, for the learners that mine rules from items."""

from dataclasses import dataclass, replace

import numpy as np

from rulebase.counting.by_class import by_class
from rulebase.counting.counters import Counts
from rulebase.counting.discretise import Discretisation, learn_cuts
from rulebase.counting.items import Items
from rulebase.counting.tidlists import Transactions
from rulebase.learners.training import Training
from rulebase.model.rule_array import Indices, RuleArray
from rulebase.table import Table


@dataclass(frozen=True)
class Itemised:
    training: Training
    transactions: Transactions

    @classmethod
    def of(cls, training: Training, options: Discretisation, cut_on: Table | None = None) -> "Itemised":
        """Numbers and dates are cut where all the rows suggest, or those in `cut_on` alone."""
        cuts = learn_cuts(cut_on or training.table, training.inputs, training.label_sql, options)
        items = Items((*training.inputs, replace(training.target, values=training.classes)), cuts)
        return cls(training, Transactions(training.table, items, cache=training.cache, classes=len(training.classes)))

    def by_class(self) -> "Itemised":
        return replace(self, transactions=by_class(self.transactions))

    def at_least(self, least_support: int) -> "Itemised":
        return replace(self, transactions=self.transactions.at_least(least_support))

    @property
    def first_class(self) -> int:
        return self.transactions.first_class

    @property
    def class_items(self) -> Indices:
        return np.arange(self.first_class, len(self.transactions.items), dtype=np.int32)

    @property
    def class_counts(self) -> Counts:
        return self.transactions.supports[self.first_class :]

    @property
    def useful_items(self) -> Indices:
        """Those with a tid-list that some rows lack. An item in every row would only double the rules."""
        supports = self.transactions.supports[: self.first_class]
        useful = (supports >= self.transactions.least_support) & (supports < self.training.size)
        return np.flatnonzero(useful).astype(np.int32)

    def rules(self, itemsets: Indices, labels: Indices, correct: Counts, matched: Counts) -> RuleArray:
        """From sorted, padded itemsets and positions among the classes."""
        items = self.transactions.items
        body = items.conditions(itemsets)
        pool = items.pool[: -len(self.training.classes)]
        return RuleArray.build(pool, self.training.classes, body, label=labels, correct=correct, matched=matched)
