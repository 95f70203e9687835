"""Training rows as transactions, for the learners that mine rules from items."""

from dataclasses import dataclass, replace

import numpy as np

from rulebase.counting.counters import Counts
from rulebase.counting.discretise import Discretisation, learn_cuts
from rulebase.counting.items import Items
from rulebase.counting.tidlists import Transactions
from rulebase.learners.training import Training
from rulebase.model.rule_array import Indices, RuleArray


@dataclass(frozen=True)
class Itemised:
    training: Training
    transactions: Transactions
    """The classes are the last items."""

    @classmethod
    def of(cls, training: Training, options: Discretisation, least_support: int = 1) -> "Itemised":
        cuts = learn_cuts(training.table, training.inputs, training.label_sql, options)
        items = Items((*training.inputs, replace(training.target, values=training.classes)), cuts)
        return cls(training, Transactions(training.table, items, least_support, training.cache))

    @property
    def first_class(self) -> int:
        return self.transactions.items.starts[-2]

    @property
    def class_items(self) -> Indices:
        return np.arange(self.first_class, len(self.transactions.items), dtype=np.int32)

    @property
    def useful_items(self) -> Indices:
        """Those that some rows hold and others lack. An item in every row would only double the rules."""
        supports = self.transactions.supports[: self.first_class]
        return np.flatnonzero((supports > 0) & (supports < self.training.size)).astype(np.int32)

    def rules(self, itemsets: Indices, labels: Indices, correct: Counts, matched: Counts) -> RuleArray:
        """From sorted, padded itemsets and positions among the classes."""
        items = self.transactions.items
        body = items.conditions(itemsets)
        pool = items.pool[: -len(self.training.classes)]
        return RuleArray.build(pool, self.training.classes, body, label=labels, correct=correct, matched=matched)
