"""From the unpruned tree to a first-match list: a cluster of rules for each class, pruned and put in order."""

from collections.abc import Mapping, Sequence

import numpy as np

from rulebase.errors import RulebaseError
from rulebase.feedback import progress
from rulebase.kernels import kernel, popcount
from rulebase.learners.c45 import Options
from rulebase.learners.c45.candidates import Candidate, candidates
from rulebase.learners.c45.estimates import Confidence
from rulebase.learners.c45.features import Data
from rulebase.learners.c45.row_sets import Integers, Matches, RowSets
from rulebase.learners.c45.selection import bits_per_test, select
from rulebase.learners.c45.trees import Tree
from rulebase.model.model import FEW_RULES
from rulebase.model.rule_array import RuleArray
from rulebase.model.rules import Rule


def draw_rules(data: Data, tree: Tree, options: Options) -> tuple[Sequence[Rule], str]:
    """The rules and the default."""
    if (leaves := len(tree.leaves())) > options.max_leaves:
        raise RulebaseError(
            f"The unpruned tree has {leaves:,} leaves, and the time to draw rules grows with their square. "
            f"Raise --min-cases for a smaller tree, or --max-leaves (now {options.max_leaves:,}) to go on."
        )
    rows = RowSets(data.coded, tree.nodes, [index for index, _ in tree.walk()])
    by_class: dict[int, list[Candidate]] = {}
    for candidate in candidates(data, tree, rows, Confidence.of(options.cf)):
        by_class.setdefault(candidate.label, []).append(candidate)
    test_bits, clusters = bits_per_test(data.coded), {}
    with progress("Selecting rules", len(by_class)) as advance:
        for label in sorted(by_class):
            clusters[label] = _without_redundant(select(by_class[label], rows, test_bits))
            advance(1)
    ordered, default = _in_order(clusters, rows)
    rules = tuple(_rule(data, number, each) for number, each in enumerate(_without_harmful(ordered, default, rows), 1))
    return rules if len(rules) <= FEW_RULES else RuleArray.of(rules), data.classes[default]


def _rule(data: Data, number: int, found: Candidate) -> Rule:
    return Rule(
        number,
        tuple(condition for test in found.tests for condition in data.conditions(test)),
        data.classes[found.label],
        comment=f"pessimistic confidence {1 - found.rate:.2%}",
        matched=found.matched,
        correct=found.matched - found.wrong,
    )


def _without_redundant(rules: Sequence[Candidate]) -> list[Candidate]:
    """By rising error rate, without any rule whose conditions imply another's."""
    rules = sorted(rules, key=lambda rule: round(rule.rate, 9))
    features = {feature: place for place, feature in enumerate({t.feature for rule in rules for t in rule.tests})}
    # The least code and the negated greatest that each rule allows: a narrower rule is nowhere smaller.
    bounds = np.full((len(rules), len(features), 2), -(2**31), np.int32)
    for own, rule in zip(bounds, rules, strict=True):
        for feature, low, high in rule.tests:
            own[features[feature]] = np.maximum(own[features[feature]], (low, -high))
    kept = []
    for index, rule in enumerate(rules):
        implied = np.flatnonzero((bounds[index] >= bounds).all(axis=(1, 2)))
        if implied[0] == index and (bounds[implied] == bounds[index]).all():
            kept.append(rule)
    return kept


def _in_order(clusters: Mapping[int, Sequence[Candidate]], rows: RowSets) -> tuple[list[Candidate], int]:
    """The clusters with the fewest false positives first, and the default for the rows that none matches."""
    waiting = {label: np.zeros_like(rows.everything) for label in clusters}
    for label, rules in clusters.items():
        for rule in rules:
            waiting[label] |= rows.matching(rule.tests)
    unmatched = rows.everything.copy()
    ordered: list[Candidate] = []

    def false_positives(label: int) -> int:
        return int(np.bitwise_count(waiting[label] & unmatched).sum(where=rows.word_labels != label))

    while waiting:
        label = min(waiting, key=false_positives)
        unmatched &= ~waiting.pop(label)
        ordered += clusters[label]
    left = rows.by_class(unmatched)
    return ordered, max(range(len(left)), key=lambda label: (left[label], rows.class_counts[label]))


def _without_harmful(rules: Sequence[Candidate], default: int, rows: RowSets) -> list[Candidate]:
    matches = rows.matches([rule.tests for rule in rules])
    labels = np.array([rule.label for rule in rules], np.int64)
    kept = np.arange(len(rules))
    while len(harmful := np.flatnonzero(_advantages(matches, kept, labels, default, rows.word_labels) < 0)):
        kept = np.delete(kept, harmful[0])
    return [rules[index] for index in kept.tolist()]


@kernel
def _advantages(matches: Matches, kept: Integers, labels: Integers, default: int, word_labels: Integers) -> Integers:
    """For each kept rule, the rows that it decides rightly, less those of them that the rest of the list would."""
    decided = np.empty_like(matches.bits)
    taken = np.zeros(len(word_labels), np.uint64)
    for rule in kept:
        for entry in range(matches.starts[rule], matches.starts[rule + 1]):
            word = matches.words[entry]
            decided[entry] = matches.bits[entry] & ~taken[word]
            taken[word] |= matches.bits[entry]
    rest_right = np.zeros(len(word_labels), np.uint64)
    for word, label in enumerate(word_labels):
        if label == default:
            rest_right[word] = ~np.uint64(0)
    advantages = np.zeros(len(kept), np.int64)
    for place in range(len(kept) - 1, -1, -1):
        rule = kept[place]
        for entry in range(matches.starts[rule], matches.starts[rule + 1]):
            word = matches.words[entry]
            advantages[place] -= popcount(decided[entry] & rest_right[word])
            if word_labels[word] == labels[rule]:
                advantages[place] += popcount(decided[entry])
                rest_right[word] |= matches.bits[entry]
            else:
                rest_right[word] &= ~matches.bits[entry]
    return advantages
