"""ECARG: Thanajiranthorn and Songram (2020), "Efficient rule generation for associative classification".

It adopts only rules that are right on all the remaining rows that they match.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from rulebase.counting.counters import Counts
from rulebase.counting.discretise import Discretisation
from rulebase.counting.sql_counter import OpenRowCounter
from rulebase.counting.thresholds import Thresholds, confident, precedence
from rulebase.feedback import progress
from rulebase.learners.itemised import Itemised
from rulebase.learners.training import Training
from rulebase.model.model import Model, Record
from rulebase.model.rule_array import padded

DEFAULT_SUPPORT, DEFAULT_CONFIDENCE = "0.02", "0.6"


@dataclass(frozen=True)
class Options(Discretisation, Thresholds):
    """By default, a support of 2% and a confidence of 60%."""


def fit(training: Training, options: Options) -> Model:
    return cover(training, options, to_start=options.confidence(DEFAULT_CONFIDENCE), to_adopt=Decimal(1))


class Candidate(NamedTuple):
    """A rule, counted on the remaining rows."""

    items: tuple[int, ...]
    class_item: int
    correct: int
    matched: int

    @property
    def confidence(self) -> Fraction:
        return Fraction(self.correct, self.matched)


def cover(training: Training, options: Options, to_start: Decimal, to_adopt: Decimal) -> Model:
    """Adopt rules until none is left, given the confidence that a rule needs before and after growing."""
    data = Itemised.of(training, options)
    search = _Search(data, options.support_rows(training.size, DEFAULT_SUPPORT))
    adopted: list[Candidate] = []
    remaining = Counter({int(item): int(data.transactions.supports[item]) for item in data.class_items})
    totals = remaining.copy()
    with progress("Covering rows", training.size) as advance:
        while rule := next((r for r in search.grown_rules(to_start) if r.confidence >= Fraction(to_adopt)), None):
            adopted.append(rule)
            search.counter.close([*rule.items, rule.class_item])
            remaining[rule.class_item] -= rule.correct
            advance(rule.correct)
    rule_counts = Counter(rule.class_item for rule in adopted)
    default = max(totals, key=lambda item: (remaining[item], rule_counts[item], totals[item]))
    class_items, correct, matched = np.array([rule[1:] for rule in adopted], np.int64).reshape(-1, 3).T
    itemsets = padded([sorted(rule.items) for rule in adopted])
    rules = data.rules(itemsets, (class_items - data.first_class).astype(np.int32), correct, matched)
    return training.model(
        rules, training.classes[default - data.first_class], Record(details={"counted_on_remaining_rows": True})
    )


class _Search:
    def __init__(self, data: Itemised, least: int) -> None:
        self.counter = OpenRowCounter(data.transactions)
        self.groups = data.transactions.items.groups
        self.least = least
        items = data.useful_items[data.transactions.supports[data.useful_items] >= least]
        # Supports only fall, so an item that is too rare in a class is never tried there again.
        self.frequent = {int(class_item): items for class_item in data.class_items}

    def grown_rules(self, least_confidence: Decimal) -> Iterator[Candidate]:
        """Each one-item rule in precedence order, grown. Batches double, as the first is often adopted."""
        seeds, start = self._seeds(least_confidence), 0
        while start < len(seeds):
            yield from self._grow(seeds[start : (start := 2 * start + 1)])

    def _seeds(self, least_confidence: Decimal) -> list[Candidate]:
        empty = [Candidate((), class_item, 0, 0) for class_item in self.frequent]
        extensions = self._extensions(empty)
        self.frequent = {rule.class_item: found[0] for rule, found in zip(empty, extensions, strict=True)}
        items, correct, matched = np.concatenate(extensions, axis=1)
        class_items = np.repeat(list(self.frequent), [found.shape[1] for found in extensions])
        order = precedence(items[:, None], correct, matched, class_items)
        order = order[confident(correct, matched, least_confidence)[order]]
        rows = np.column_stack([items, class_items, correct, matched])[order].tolist()
        return [Candidate((item,), *rest) for item, *rest in rows]

    def _grow(self, seeds: Sequence[Candidate]) -> list[Candidate]:
        """Add the best item to each rule, in step, for as long as that raises its confidence."""
        rules = list(seeds)
        growing = list(range(len(rules)))
        while growing := [index for index in growing if rules[index].confidence < 1]:
            extensions = self._extensions([rules[index] for index in growing])
            improved = []
            for index, found in zip(growing, extensions, strict=True):
                if found.size:
                    item, correct, matched = found[:, precedence(found[0][:, None], *found[1:])[0]].tolist()
                    longer = Candidate((*rules[index].items, item), rules[index].class_item, correct, matched)
                    if longer.confidence > rules[index].confidence:
                        rules[index] = longer
                        improved.append(index)
            growing = improved
        return rules

    def _extensions(self, rules: Sequence[Candidate]) -> list[Counts]:
        """For rules of one length: rows of (item, correct, matched) for each item that leaves enough support."""
        choices, sets = [], []
        for rule in rules:
            items = self.frequent[rule.class_item]
            choices.append(items[~np.isin(self.groups[items], self.groups[list(rule.items)])])
            for within in (rule.class_item, self.counter.open):
                prefix = np.tile([self.counter.open, within, *rule.items], (len(choices[-1]), 1))
                sets.append(np.column_stack([prefix, choices[-1]]))
        counts = self.counter.count(np.concatenate(sets).astype(np.int32))
        parts = np.split(counts, np.cumsum([len(part) for part in sets])[:-1])
        found: list[Counts] = [np.vstack(each) for each in zip(choices, parts[::2], parts[1::2], strict=True)]
        return [each[:, each[1] >= self.least] for each in found]
