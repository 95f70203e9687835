"""Each path of the unpruned tree as a rule, without the conditions that it does not need."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rulebase.feedback import progress
from rulebase.kernels import kernel, popcount
from rulebase.learners.c45.estimates import Confidence, extra_errors
from rulebase.learners.c45.features import Data, Test
from rulebase.learners.c45.nodes import EQUAL
from rulebase.learners.c45.row_sets import Bits, Integers, RowSets
from rulebase.learners.c45.trees import Tree

WORST_RATE = 0.7


class Candidate(NamedTuple):
    tests: tuple[Test, ...]
    label: int
    matched: int
    wrong: int
    rate: float
    """The pessimistic error rate."""


def candidates(data: Data, tree: Tree, rows: RowSets, confidence: Confidence) -> list[Candidate]:
    leaves, labels = set(tree.leaves()), tree.nodes["label"].tolist()
    base_rates = (1 - (rows.class_counts + 1) / (rows.class_counts.sum() + 2)).tolist()
    # A rule cannot say that a basket lacks an item.
    unsayable = {Test(place, 2, 2) for place, each in enumerate(data.features) if () in (each.branches or ())}
    found: dict[tuple[frozenset[Test], int], Candidate] = {}
    with progress("Simplifying rules", len(leaves)) as advance:
        for index, path in tree.paths(data):
            if index not in leaves:
                continue
            advance(1)
            if not (tests := [test for test in path if test not in unsayable]):
                continue
            label, passing = labels[index], np.array([rows.passing(test) for test in tests])
            kept, matched, wrong, rate = _simplify(
                passing, rows.everything, rows.word_labels, label, base_rates[label], confidence
            )
            if len(kept) and matched and rate < base_rates[label] - EQUAL and rate <= WORST_RATE + EQUAL:
                rule = Candidate(tuple(tests[place] for place in kept), label, matched, wrong, rate)
                found.setdefault((frozenset(rule.tests), label), rule)
    return list(found.values())


@kernel
def _simplify(
    passing: Bits, everything: Bits, word_labels: Integers, label: int, base_rate: float, confidence: Confidence
) -> tuple[NDArray[np.uint32], int, int, float]:
    """The tests to keep, and the rule's rows, errors and pessimistic rate."""
    kept, length = np.arange(len(passing)).astype(np.uint32), len(passing)
    while True:
        matched, wrong = _near_misses(passing, kept[:length], everything, word_labels, label)
        observed, rate = _rates(matched[length], wrong[length], base_rate, confidence)
        droppable, weakest, least = False, 0, np.inf
        for place in range(length):
            observed_without, rate_without = _rates(
                matched[length] + matched[place], wrong[length] + wrong[place], base_rate, confidence
            )
            droppable |= rate_without <= rate + EQUAL or observed_without <= observed + EQUAL
            if rate_without <= least + EQUAL:
                weakest, least = place, min(least, rate_without)
        if not droppable:
            return kept[:length], matched[length], wrong[length], rate
        length -= 1
        for place in range(weakest, length):
            kept[place] = kept[place + 1]


@kernel
def _rates(matched: int, wrong: int, base_rate: float, confidence: Confidence) -> tuple[float, float]:
    if not matched:
        return 0.0, base_rate
    return wrong / matched, (wrong + extra_errors(float(matched), float(wrong), confidence)) / matched


@kernel
def _near_misses(
    passing: Bits, tests: NDArray[np.uint32], everything: Bits, word_labels: Integers, label: int
) -> tuple[Integers, Integers]:
    """The rows that fail each test alone and, last, those that fail none; then the other classes' among them."""
    words = len(everything)
    all_pass, most_pass = everything.copy(), everything.copy()
    for test in tests:
        bits = passing[test]
        for word in range(words):
            most_pass[word] = (most_pass[word] & bits[word]) | all_pass[word]
            all_pass[word] &= bits[word]
    matched, wrong = np.zeros(len(tests) + 1, np.int64), np.zeros(len(tests) + 1, np.int64)
    for word in range(words):
        if most_pass[word]:
            other = word_labels[word] != label
            for place in range(len(tests) + 1):
                rows = all_pass[word] if place == len(tests) else most_pass[word] & ~passing[tests[place], word]
                matched[place] += popcount(rows)
                wrong[place] += popcount(rows) * other
    return matched, wrong
