"""Choosing a node's test by gain ratio.

No value is compared after coding. Each feature's rows are put in code order, through a histogram where it has
few values for the node's size and by radix sort elsewhere, and then swept once.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rulebase.counting.radix import sorted_order
from rulebase.kernels import kernel
from rulebase.learners.c45.features import UNKNOWN, Coded, Floats, Unsigned
from rulebase.learners.c45.nodes import EQUAL

SLACK = 0.001
_MAX_HISTOGRAM = 2**17
_MAX_LOGS = 2**16


class Search(NamedTuple):
    """The settings of a search for tests, and its working space."""

    min_cases: float
    gain_factors: Floats
    averaged: NDArray[np.bool_]
    """Whether a feature's gain counts towards the average that a test must reach."""
    logs: Floats
    """w * log2(w) for whole weights."""
    histogram: Floats
    codes: Unsigned
    labels: Unsigned
    weights: Floats
    """With `codes` and `labels`, the entries of one feature in code order."""
    by_class: Floats

    @classmethod
    def of(cls, coded: Coded, min_cases: int, gain_factors: Floats) -> "Search":
        rows = len(coded.labels)
        many_valued = ~coded.continuous & (10 * coded.sizes >= 3 * rows)
        whole = np.arange(min(rows, _MAX_LOGS) + 1.0)
        cells = (coded.sizes + 1) * coded.class_count
        return cls(
            float(min_cases),
            gain_factors,
            ~many_valued | many_valued.all(),
            whole * np.log2(np.maximum(whole, 1)),
            np.zeros(cells[cells <= _MAX_HISTOGRAM].sum()),
            np.empty(rows, np.uint32),
            np.empty(rows, np.uint32),
            np.empty(rows),
            np.zeros((3, coded.class_count)),
        )


@kernel
def best_test(
    coded: Coded, search: Search, features: Unsigned, rows: Unsigned, weights: Floats, total: float
) -> tuple[int, int, int, Unsigned]:
    """The feature, or -1; the codes on either side of a continuous one's gap; the features still worth trying."""
    offsets = _fill_histograms(coded, search.histogram, features, rows, weights)
    gains, splits = np.empty(len(features)), np.empty(len(features))
    gaps = np.zeros((len(features), 2), np.int64)
    alive, alive_count = np.empty(len(features), np.uint32), 0
    gain_sum, gain_count = 0.0, 0
    histogram, codes, labels, amounts = search.histogram, search.codes, search.labels, search.weights
    for place, feature in enumerate(features):
        if offsets[place] < 0:
            count = _sort_entries(coded, search, feature, rows, weights)
        else:
            count, cell = 0, offsets[place]
            for code in range(coded.sizes[feature] + 1):
                for label in range(coded.class_count):
                    if histogram[cell] > 0:
                        codes[count], labels[count], amounts[count] = code, label, histogram[cell]
                        histogram[cell] = 0.0
                        count += 1
                    cell += 1
        gain, split, below, above, divisible = _assess(
            codes, labels, amounts, count, search.by_class, search.logs, coded.continuous[feature], search.min_cases
        )
        gains[place], splits[place] = gain * search.gain_factors[feature] / total, split / total
        gaps[place, 0], gaps[place, 1] = below, above
        if coded.continuous[feature] and gain / total <= EQUAL:
            gains[place] = np.nan
        if search.averaged[feature] and not math.isnan(gains[place]):
            gain_sum, gain_count = gain_sum + gains[place], gain_count + 1
        if divisible:
            alive[alive_count] = feature
            alive_count += 1
    best, best_ratio = -1, -1.0
    for place in range(len(features) if gain_count else 0):
        eligible = gains[place] >= gain_sum / gain_count - SLACK - EQUAL and splits[place] > SLACK + EQUAL
        if eligible and gains[place] / splits[place] > best_ratio + EQUAL:
            best, best_ratio = place, gains[place] / splits[place]
    if best < 0:
        return -1, 0, 0, alive[:0]
    return int(features[best]), gaps[best, 0], gaps[best, 1], alive[:alive_count]


@kernel
def _fill_histograms(
    coded: Coded, histogram: Floats, features: Unsigned, rows: Unsigned, weights: Floats
) -> NDArray[np.int64]:
    """One pass over the rows for all features with few values. Gives where each one's cells start, or -1."""
    offsets = np.empty(len(features), np.int64)
    chosen, starts = np.empty(len(features), np.uint32), np.empty(len(features), np.uint32)
    count = used = 0
    for place, feature in enumerate(features):
        cells, offsets[place] = (coded.sizes[feature] + 1) * coded.class_count, -1
        if cells <= min(_MAX_HISTOGRAM, 8 * len(rows) + 32):
            offsets[place], chosen[count], starts[count] = used, feature, used
            count, used = count + 1, used + cells
    codes, classes = coded.codes, np.uint32(coded.class_count)
    for index in range(len(rows) if count else 0):
        row, weight = rows[index], weights[index]
        label = coded.labels[row]
        for place in range(count):
            histogram[starts[place] + codes[row, chosen[place]] * classes + label] += weight
    return offsets


@kernel
def _sort_entries(coded: Coded, search: Search, feature: int, rows: Unsigned, weights: Floats) -> int:
    keys = np.empty(len(rows), np.uint32)
    for index in range(len(rows)):
        keys[index] = coded.codes[rows[index], feature]
    for place, entry in enumerate(sorted_order(keys, coded.sizes[feature])):
        search.codes[place], search.weights[place] = keys[entry], weights[entry]
        search.labels[place] = coded.labels[rows[entry]]
    return len(rows)


@kernel
def _weighted_log(weight: float, logs: Floats) -> float:
    whole = int(weight)
    if whole == weight and whole < len(logs):
        return float(logs[whole])
    return weight * math.log2(weight) if weight > 0 else 0.0


@kernel
def _assess(
    codes: Unsigned,
    labels: Unsigned,
    weights: Floats,
    count: int,
    by_class: Floats,
    logs: Floats,
    continuous: bool,
    min_cases: float,
) -> tuple[float, float, int, int, bool]:
    """Gain and split information, both times the node's weight, with a gain of NaN if there is no test.

    Then the codes around the best gap, and whether a node below this one could still test the feature.
    """
    whole, part, terms = 0, 1, 2  # the rows of `by_class`
    first, known, unknown, class_count = 0, 0.0, 0.0, by_class.shape[1]
    while first < count and codes[first] == UNKNOWN:
        unknown, first = unknown + weights[first], first + 1
    if first == count or codes[first] == codes[count - 1]:
        return np.nan, 0.0, 0, 0, False
    for label in range(class_count):
        by_class[whole, label] = by_class[part, label] = 0.0
    for entry in range(first, count):
        by_class[whole, labels[entry]] += weights[entry]
        known += weights[entry]
    class_terms = 0.0
    for label in range(class_count):
        by_class[terms, label] = _weighted_log(by_class[whole, label], logs)
        class_terms += by_class[terms, label]
    before = _weighted_log(known, logs) - class_terms
    split = _weighted_log(known + unknown, logs) - _weighted_log(unknown, logs)

    if not continuous:
        after, large_parts, weight = 0.0, 0, 0.0
        for entry in range(first, count):
            by_class[part, labels[entry]] += weights[entry]
            weight += weights[entry]
            if entry + 1 == count or codes[entry + 1] != codes[entry]:
                term = _weighted_log(weight, logs)
                after, split = after + term, split - term
                for member in range(first, entry + 1):
                    after -= _weighted_log(by_class[part, labels[member]], logs)
                    by_class[part, labels[member]] = 0.0
                large_parts += weight >= min_cases - EQUAL
                first, weight = entry + 1, 0.0
        return before - after if large_parts > 1 else np.nan, split, 0, 0, large_parts > 1

    least = max(min_cases, min(25.0, 0.1 * known / class_count)) - EQUAL
    margin = EQUAL * (known + unknown)
    tried, best, best_after, best_sides, low = 0, 0, np.inf, 0.0, 0.0
    for entry in range(first, count - 1):
        moved = labels[entry]
        by_class[part, moved] += weights[entry]
        low += weights[entry]
        if known - low < least:
            break
        below = by_class[part, moved]
        term = _weighted_log(below, logs) + _weighted_log(by_class[whole, moved] - below, logs)
        class_terms += term - by_class[terms, moved]
        by_class[terms, moved] = term
        if low >= least and codes[entry + 1] != codes[entry]:
            tried += 1
            sides = _weighted_log(low, logs) + _weighted_log(known - low, logs)
            if sides - class_terms < best_after - margin:
                best, best_after, best_sides = entry, sides - class_terms, sides
    if not tried:
        return np.nan, 0.0, 0, 0, True
    return before - best_after - math.log2(tried), split - best_sides, int(codes[best]), int(codes[best + 1]), True
