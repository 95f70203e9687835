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
from rulebase.learners.class_rules import ClassRules
from rulebase.learners.coverage import list_model
from rulebase.learners.itemised import Itemised
from rulebase.learners.training import Training
from rulebase.model.model import Model, Record
from rulebase.model.rule_array import Indices, padded

DEFAULT_SUPPORT, DEFAULT_CONFIDENCE = "0.02", "0.6"


@dataclass(frozen=True)
class Options(Discretisation, Thresholds):
    """By default, a support of 2% and a confidence of 60%."""


def fit(training: Training, options: Options) -> Model:
    return cover(training, options, to_start=options.confidence(DEFAULT_CONFIDENCE), to_adopt=Decimal(1))


class Candidate(NamedTuple):
    """A rule, counted on the remaining rows."""

    items: tuple[int, ...]
    label: int
    correct: int
    matched: int

    @property
    def confidence(self) -> Fraction:
        return Fraction(self.correct, self.matched)


def cover(training: Training, options: Options, to_start: Decimal, to_adopt: Decimal) -> Model:
    """Adopt rules until none is left, given the confidence that a rule needs before and after growing."""
    data = Itemised.of(training, options).by_class().at_least(options.support_rows(training.size, DEFAULT_SUPPORT))
    search, remaining = _Search(data), data.class_counts.copy()
    adopted: list[Candidate] = []
    with progress("Covering rows", training.size) as advance:
        while rule := next((r for r in search.grown_rules(to_start) if r.confidence >= Fraction(to_adopt)), None):
            adopted.append(rule)
            search.counter.close([*rule.items, data.first_class + rule.label])
            remaining[rule.label] -= rule.correct
            advance(rule.correct)
    rule_counts = Counter(rule.label for rule in adopted)
    default = max(range(len(remaining)), key=lambda at: (remaining[at], rule_counts[at], data.class_counts[at]))
    labels, correct, matched = np.array([rule[1:] for rule in adopted], np.int64).reshape(-1, 3).T
    rules = ClassRules(padded([sorted(rule.items) for rule in adopted]), labels.astype(np.int32), correct, matched)
    return list_model(data, rules, training.classes[default], Record(details={"counted_on_remaining_rows": True}))


class _Search:
    def __init__(self, data: Itemised) -> None:
        self.counter = OpenRowCounter(data.transactions)
        self.groups = data.transactions.items.groups
        self.least = data.transactions.least_support
        self.items = data.useful_items
        self.frequent: list[Indices] = []
        """For each class, the items that enough of its remaining rows hold."""

    def grown_rules(self, least_confidence: Decimal) -> Iterator[Candidate]:
        """Each one-item rule in precedence order, grown. Batches double, as the first is often adopted."""
        seeds, start = self._seeds(least_confidence), 0
        while start < len(seeds):
            yield from self._grow(seeds[start : (start := 2 * start + 1)])

    def _seeds(self, least_confidence: Decimal) -> list[Candidate]:
        counts = self._count([((), self.items)])[0]
        places, labels = np.nonzero(counts >= self.least)
        items, correct, matched = self.items[places], counts[places, labels], counts.sum(axis=1)[places]
        # Supports only fall, so an item that is too rare in every class is never counted again.
        self.items, self.frequent = np.unique(items), [items[labels == label] for label in range(counts.shape[1])]
        order = precedence(items[:, None], correct, matched, labels)
        order = order[confident(correct, matched, least_confidence)[order]]
        rows = np.column_stack([items, labels, correct, matched])[order].tolist()
        return [Candidate((item,), *rest) for item, *rest in rows]

    def _grow(self, seeds: Sequence[Candidate]) -> list[Candidate]:
        """Add the best item to each rule, in step, for as long as that raises its confidence."""
        rules = list(seeds)
        growing = list(range(len(rules)))
        while growing := [index for index in growing if rules[index].confidence < 1]:
            choices = [(rules[index].items, self._further_items(rules[index])) for index in growing]
            improved = []
            for index, (_, items), counts in zip(growing, choices, self._count(choices), strict=True):
                longer = self._best_extension(rules[index], items, counts)
                if longer and longer.confidence > rules[index].confidence:
                    rules[index] = longer
                    improved.append(index)
            growing = improved
        return rules

    def _further_items(self, rule: Candidate) -> Indices:
        items = self.frequent[rule.label]
        return items.compress((self.groups[items, None] != self.groups[list(rule.items)]).all(axis=1))

    def _best_extension(self, rule: Candidate, items: Indices, counts: Counts) -> Candidate | None:
        enough = counts[:, rule.label] >= self.least
        if not enough.any():
            return None
        items, correct, matched = items[enough], counts[enough, rule.label], counts[enough].sum(axis=1)
        best = precedence(items[:, None], correct, matched)[0]
        return Candidate((*rule.items, int(items[best])), rule.label, int(correct[best]), int(matched[best]))

    def _count(self, choices: Sequence[tuple[tuple[int, ...], Indices]]) -> list[Counts]:
        """For each left side and its further items: (items, classes), the remaining rows that hold both."""
        sets = [np.column_stack([np.tile([self.counter.open, *left], (len(more), 1)), more]) for left, more in choices]
        counts = self.counter.count_by_class(np.concatenate(sets).astype(np.int32)).astype(np.int64)
        return np.split(counts, np.cumsum([len(part) for part in sets])[:-1])
