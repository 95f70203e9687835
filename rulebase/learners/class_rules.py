"""Mining every class rule that meets its own minimum support. MMSCBA and CBA share this."""

from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from rulebase.counting.counters import Counter, Counts
from rulebase.counting.levels import Bound, pairs_in_ranges, search
from rulebase.counting.ordering import distinct_sets
from rulebase.counting.thresholds import SearchLimits, confident, precedence
from rulebase.errors import RulebaseError, counted
from rulebase.learners.itemised import Itemised
from rulebase.model.rule_array import NONE, Indices


class ClassRules(NamedTuple):
    """In precedence order."""

    itemsets: Indices
    labels: Indices
    correct: Counts
    matched: Counts

    def take(self, which: Counts) -> "ClassRules":
        return ClassRules(self.itemsets[which], self.labels[which], self.correct[which], self.matched[which])


def mine_class_rules(
    data: Itemised, counter: Counter, minimum: Counts, confidence: Decimal, limits: SearchLimits
) -> tuple[ClassRules, tuple[str, ...]]:
    """The rules whose support reaches the least `minimum` among their items and class, and any note on the bound."""
    bound = Bound.for_rows(data.training.size, limits.max_candidates)
    levels = []
    for sets, correct in _frequent_levels(data, counter, minimum, bound, limits.max_length):
        matched = _count_distinct(counter, sets[:, 1:])
        keep = confident(correct, matched, confidence)
        levels.append((np.sort(sets[keep, 1:]), sets[keep, 0] - data.first_class, correct[keep], matched[keep]))
    width = len(levels)
    bodies, *rest = zip(*levels, strict=True)
    itemsets = np.concatenate([np.pad(b, ((0, 0), (0, width - b.shape[1])), constant_values=NONE) for b in bodies])
    rules = ClassRules(itemsets, *map(np.concatenate, rest))
    notes = (bound.note(f"rules of up to {counted(width, 'item')}"),) if bound.reached else ()
    return rules.take(precedence(itemsets, rules.correct, rules.matched, rules.labels)), notes


def _frequent_levels(
    data: Itemised, counter: Counter, minimum: Counts, bound: Bound, max_length: int | None
) -> Iterator[tuple[Indices, Counts]]:
    """Sets of the form (class, anchor, further items).

    A subset of a qualifying rule need not qualify. But with the items in order of rising minimum support, a
    rule's first item and its class fix its threshold, and among rules that share both, pruning is safe.
    """

    def threshold(sets: Indices) -> Counts:
        return np.asarray(np.minimum(minimum[sets[:, 0]], minimum[sets[:, 1]]))

    items = data.useful_items
    items = items[data.transactions.supports[items] >= minimum.min()]
    items = items[np.argsort(minimum[items], kind="stable")]
    classes = data.class_items
    singles = np.column_stack([classes.repeat(len(items)), np.tile(items, len(classes))])
    if bound.admit([singles]) is None and bound.reached:
        raise RulebaseError(
            f"Even one-item rules have {len(singles):,} candidates. Raise --max-candidates or --min-support."
        )
    supports = counter.count(singles)
    needed = threshold(singles)
    anchors = np.flatnonzero(supports >= needed)
    yield singles[anchors], supports[anchors]
    if max_length == 1 or not len(anchors):
        return
    groups = data.transactions.items.groups

    def pairs() -> Iterator[Indices]:
        for left, later in pairs_in_ranges(anchors + 1, (anchors // len(items) + 1) * len(items)):
            anchor = anchors[left]
            possible = (supports[later] >= needed[anchor]) & (groups[singles[anchor, 1]] != groups[singles[later, 1]])
            yield np.column_stack([singles[anchor[possible]], singles[later[possible], 1]])

    yield from search(counter, pairs(), threshold, groups, bound, max_length and max_length + 1, anchored=2)


def _count_distinct(counter: Counter, itemsets: Indices) -> Counts:
    """Count once a left side that several classes share."""
    distinct, places = distinct_sets(itemsets)
    return counter.count(distinct)[places]
