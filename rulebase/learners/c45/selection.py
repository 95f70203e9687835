"""For one class, the subset of its rules that describes it in the fewest bits."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rulebase.kernels import kernel, popcount
from rulebase.learners.c45.candidates import Candidate
from rulebase.learners.c45.features import UNKNOWN, Coded, Floats, Unsigned
from rulebase.learners.c45.nodes import EQUAL
from rulebase.learners.c45.row_sets import Bits, Integers, Matches, RowSets, lowest_bit

MAX_EXHAUSTIVE = 10
_IMPOSSIBLE = 1e6
_RULES_A_CALL = 5_000_000


def bits_per_test(coded: Coded) -> Floats:
    """What it costs to state a condition on each feature."""
    rows, bits = len(coded.labels), np.zeros(len(coded.sizes))
    for feature, continuous in enumerate(coded.continuous):
        counts = np.bincount(coded.codes[:, feature])
        if continuous:
            distinct = np.count_nonzero(counts)
            bits[feature] = 1 + math.log2(distinct) / 2 if distinct > 1 else 0
        else:
            known = counts[UNKNOWN + 1 :]
            bits[feature] = (known / rows * np.log2(rows / known)).sum()
    shares = bits[bits > 0] / bits.sum()
    return np.asarray(bits - (shares * np.log2(shares)).sum())


class _Problem(NamedTuple):
    costs: Floats
    rows: int
    in_class: int
    other: NDArray[np.uint8]
    """For each word, 1 if its rows are of another class."""
    by_rule: Matches
    word_starts: Integers
    word_rules: Unsigned
    word_bits: Bits
    """The entries of `by_rule` again, in word order."""


class _Subset(NamedTuple):
    """Some rules, with the counts that price every toggle kept up to date."""

    chosen: NDArray[np.bool_]
    cover: Unsigned
    """For each row, the chosen rules that match it."""
    by_none: Bits
    by_one: Bits
    swing: Integers
    """(rules, 2): the rows of the class, and of others, that toggling a rule would cover or uncover."""
    covered: Integers
    """The rows of the class, and of others, that are covered."""


def select(rules: Sequence[Candidate], rows: RowSets, test_bits: Floats) -> list[Candidate]:
    problem = _problem(rules, rows, test_bits)
    count, words = len(rules), len(rows.everything)
    subset = _Subset(
        np.zeros(count, np.bool_),
        np.zeros(64 * words, np.uint32),
        rows.everything.copy(),
        np.zeros(words, np.uint64),
        np.array([(rule.matched - rule.wrong, rule.wrong) for rule in rules], np.int64),
        np.zeros(2, np.int64),
    )
    best, shortest = subset.chosen.copy(), math.inf
    exhaustive = count <= MAX_EXHAUSTIVE
    for start in range(2**count if exhaustive else 2):
        wanted = (start >> np.arange(count)) % 2 == 1 if exhaustive else np.full(count, bool(start))
        for rule in np.flatnonzero(wanted != subset.chosen).tolist():
            _toggle(problem, subset, rule)
        length, finished = _descend(problem, subset, 0)
        while not (exhaustive or finished):
            length, finished = _descend(problem, subset, 1 + _RULES_A_CALL // count)
        if length < shortest - EQUAL:
            best, shortest = subset.chosen.copy(), length
    return [rule for rule, chosen in zip(rules, best, strict=True) if chosen]


def _problem(rules: Sequence[Candidate], rows: RowSets, test_bits: Floats) -> _Problem:
    def cost(rule: Candidate) -> float:
        orders = math.log2(math.factorial(len(rule.tests) - 1))
        return float(sum(test_bits[test.feature] for test in rule.tests)) - orders

    label, matches = rules[0].label, rows.matches([rule.tests for rule in rules])
    word_starts = np.append(0, np.cumsum(np.bincount(matches.words, minlength=len(rows.everything))))
    return _Problem(
        np.array([cost(rule) for rule in rules]),
        int(rows.class_counts.sum()),
        int(rows.class_counts[label]),
        (rows.word_labels != label).astype(np.uint8),
        matches,
        word_starts,
        *_by_word(matches, word_starts),
    )


@kernel
def _by_word(matches: Matches, word_starts: Integers) -> tuple[Unsigned, Bits]:
    rules, bits, places = np.empty_like(matches.words), np.empty_like(matches.bits), word_starts.copy()
    for rule in range(len(matches.starts) - 1):
        for entry in range(matches.starts[rule], matches.starts[rule + 1]):
            place = places[matches.words[entry]]
            rules[place], bits[place] = rule, matches.bits[entry]
            places[matches.words[entry]] += 1
    return rules, bits


@kernel
def _toggle(problem: _Problem, subset: _Subset, rule: int) -> None:
    """The rule's own swing stays as it is: toggling it back would undo just this."""
    chosen, cover, swing, matches = subset.chosen, subset.cover, subset.swing, problem.by_rule
    step, one = -1 if chosen[rule] else 1, np.uint64(1)
    chosen[rule] = not chosen[rule]
    for side in range(2):
        subset.covered[side] += step * swing[rule, side]
    for entry in range(matches.starts[rule], matches.starts[rule + 1]):
        word, left = matches.words[entry], matches.bits[entry]
        was_none, was_one = subset.by_none[word], subset.by_one[word]
        by_none, by_one = was_none & ~left, was_one & ~left
        while left:
            bit = lowest_bit(left)
            left &= left - one
            cover[64 * word + bit] += step
            by_none |= np.uint64(cover[64 * word + bit] == 0) << np.uint64(bit)
            by_one |= np.uint64(cover[64 * word + bit] == 1) << np.uint64(bit)
        if by_none == was_none and by_one == was_one:
            continue
        subset.by_none[word], subset.by_one[word], side = by_none, by_one, problem.other[word]
        for place in range(problem.word_starts[word], problem.word_starts[word + 1]):
            other, bits = problem.word_rules[place], problem.word_bits[place]
            if other != rule:
                now, before = (by_one, was_one) if chosen[other] else (by_none, was_none)
                swing[other, side] += popcount(bits & now) - popcount(bits & before)


@kernel
def _descend(problem: _Problem, subset: _Subset, steps: int) -> tuple[float, bool]:
    """Make the toggle that saves most, up to `steps` times. Gives the length, and whether no toggle helps."""
    chosen, costs, swing = subset.chosen, problem.costs, subset.swing
    while True:
        size, theory = 0, 0.0
        for rule in range(len(costs)):
            size, theory = size + chosen[rule], theory + costs[rule] * chosen[rule]
        right, wrong = subset.covered[0], subset.covered[1]
        exceptions = _exception_bits(problem.rows, problem.in_class, right, wrong)
        length = (theory - math.lgamma(size + 1) / math.log(2)) / 2 + math.log2(problem.rows) + exceptions
        if not steps:
            return length, False
        best, best_change = -1, 0.0
        order_in, order_out = math.log2(size + 1), math.log2(max(size, 1))
        for rule in range(len(costs)):
            step = -1 if chosen[rule] else 1
            change = step * (costs[rule] - (order_out if chosen[rule] else order_in)) / 2
            if swing[rule, 0] or swing[rule, 1]:
                new_right, new_wrong = right + step * swing[rule, 0], wrong + step * swing[rule, 1]
                change += _exception_bits(problem.rows, problem.in_class, new_right, new_wrong) - exceptions
            if change < best_change - EQUAL:
                best, best_change = rule, change
        if best < 0:
            return length, True
        _toggle(problem, subset, best)
        steps -= 1


@kernel
def _exception_bits(rows: int, in_class: int, right: int, wrong: int) -> float:
    """The bits to name the false positives and the misses, given that the two should be about as many."""
    matched, missed = right + wrong, in_class - right
    even = (wrong + missed) / 2
    if 2 * matched > rows:
        return _naming_bits(matched, wrong, even) + _naming_bits(rows - matched, missed, float(missed))
    return _naming_bits(matched, wrong, float(wrong)) + _naming_bits(rows - matched, missed, even)


@kernel
def _naming_bits(rows: int, errors: int, expected: float) -> float:
    if expected == 0:
        return 0.0 if errors == 0 else _IMPOSSIBLE
    if expected >= rows:
        return 0.0 if errors == rows else _IMPOSSIBLE
    return -errors * math.log2(expected / rows) - (rows - errors) * math.log2(1 - expected / rows)
