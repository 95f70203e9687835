"""Mining every class rule that meets its own minimum support. MMSCBA and CBA share this."""

from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from rulebase.counting.by_class import ByClass
from rulebase.counting.counters import Counts, make_counter
from rulebase.counting.discretise import Discretisation
from rulebase.counting.levels import Bound, search
from rulebase.counting.ordering import distinct_sets
from rulebase.counting.ranges import pairs_in_ranges
from rulebase.counting.sql_counter import SqlCounter
from rulebase.counting.thresholds import EngineChoice, SearchLimits, Thresholds, confident, precedence
from rulebase.errors import counted
from rulebase.learners.itemised import Itemised
from rulebase.learners.training import Training
from rulebase.model.rule_array import NONE, Indices

_ROWS_A_CLASS = 1000
"""With fewer rows for each class beyond two, a block for each class costs more than it saves."""


@dataclass(frozen=True)
class ClassRuleOptions(Discretisation, EngineChoice, SearchLimits, Thresholds):
    def itemised(self, training: Training) -> Itemised:
        """The rows in the layout that is quickest to count."""
        data, plenty = Itemised.of(training, self), training.size >= _ROWS_A_CLASS * (len(training.classes) - 2)
        return data.by_class() if plenty and self.engine in (None, "sql") else data

    def least_rows(self, training: Training) -> int:
        return self.support_rows(training.size, "0.01")


class ClassRules(NamedTuple):
    itemsets: Indices
    labels: Indices
    correct: Counts
    matched: Counts

    def take(self, which: Counts) -> "ClassRules":
        return ClassRules(self.itemsets[which], self.labels[which], self.correct[which], self.matched[which])


def mine_class_rules(
    data: Itemised, minimum: Counts, confidence: Decimal, options: ClassRuleOptions
) -> tuple[ClassRules, tuple[str, ...]]:
    """The rules whose support reaches the least `minimum` among their items and class, and any note on the bound.

    They are in precedence order.
    """
    bound = Bound.for_rows(data.training.size, options.max_candidates)
    counter, levels = _RuleCounter(data, minimum, options.engine or "sql"), []
    for sets, counts in _frequent_levels(counter, bound, options.max_length):
        keep = confident(counts[:, 0], counts[:, 1], confidence)
        levels.append((np.sort(sets[keep, 1:]), sets[keep, 0] - data.first_class, *counts[keep].T))
    width = len(levels)
    bodies, *rest = zip(*levels, strict=True)
    itemsets = np.concatenate([np.pad(b, ((0, 0), (0, width - b.shape[1])), constant_values=NONE) for b in bodies])
    rules = ClassRules(itemsets, *map(np.concatenate, rest))
    notes = (bound.note(f"rules of up to {counted(width, 'item')}"),) if bound.reached else ()
    return rules.take(precedence(itemsets, rules.correct, rules.matched, rules.labels)), notes


class _RuleCounter:
    """Counts sets of the form (class, anchor, further items)."""

    def __init__(self, data: Itemised, minimum: Counts, engine: str) -> None:
        self.data, self.minimum, self.counter = data, minimum, make_counter(engine, data.transactions)

    def threshold(self, sets: Indices) -> Counts:
        return np.asarray(np.minimum(self.minimum[sets[:, 0]], self.minimum[sets[:, 1]]))

    def count(self, itemsets: Indices) -> Counts:
        """(sets, 2): the rows that each rule gets right and, if those are enough, the rows that it matches.

        A left side that several classes share is counted once.
        """
        counts = np.zeros((len(itemsets), 2), np.int64)
        if isinstance(self.data.transactions, ByClass) and isinstance(self.counter, SqlCounter):
            distinct, places = distinct_sets(itemsets[:, 1:])
            by_class = self.counter.count_by_class(distinct)
            counts[:, 0] = by_class[places, itemsets[:, 0] - self.data.first_class]
            counts[:, 1] = by_class.sum(axis=1)[places]
        else:
            counts[:, 0] = self.counter.count(itemsets)
            frequent = counts[:, 0] >= self.threshold(itemsets)
            distinct, places = distinct_sets(itemsets[frequent, 1:])
            counts[frequent, 1] = self.counter.count(distinct)[places]
        return counts


def _frequent_levels(counter: _RuleCounter, bound: Bound, max_length: int | None) -> Iterator[tuple[Indices, Counts]]:
    """A subset of a qualifying rule need not qualify. But with the items in order of rising minimum support, a
    rule's first item and its class fix its threshold, and among rules that share both, pruning is safe.
    """
    items, classes = counter.data.useful_items, counter.data.class_items
    items = items[np.argsort(counter.minimum[items], kind="stable")]
    singles = np.column_stack([classes.repeat(len(items)), np.tile(items, len(classes))])
    bound.admit_singles(len(singles))
    counts, needed = counter.count(singles), counter.threshold(singles)
    anchors = np.flatnonzero(counts[:, 0] >= needed)
    yield singles[anchors], counts[anchors]
    if max_length == 1 or not len(anchors):
        return
    groups = counter.data.transactions.items.groups

    def pairs() -> Iterator[Indices]:
        for left, later in pairs_in_ranges(anchors + 1, (anchors // len(items) + 1) * len(items)):
            anchor = anchors[left]
            possible = (counts[later, 0] >= needed[anchor]) & (groups[singles[anchor, 1]] != groups[singles[later, 1]])
            yield np.column_stack([singles[anchor[possible]], singles[later[possible], 1]])

    yield from search(counter, pairs(), counter.threshold, groups, bound, max_length and max_length + 1, anchored=2)
