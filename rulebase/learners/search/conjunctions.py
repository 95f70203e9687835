"""The search for one rule: given a gain and a weight for each row, find the conjunction that is worth most.

A rule is an array with a line for each condition: its feature, its test, how many codes it names, and those codes.
Lines that name no code are unused, and come last. Code 0 is a missing cell, which only `ONE_OF` can accept.

A row's gain and weight are whole numbers packed in one int64, its *stake*, so that one addition sums both, exactly.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rulebase.kernels import kernel

Array = NDArray[Any]

FEATURE, TEST, COUNT, CODES = range(4)
AT_MOST, ABOVE, ONE_OF, OTHER_THAN = range(4)
LONGEST_RULE, LARGEST_SET = 12, 13
WIDTH = CODES + LARGEST_SET

STAKE_TOTAL = 2.0**29
"""Gains and weights are scaled so that neither can sum to more than this."""

_GROWING_ROWS = 400
"""Growing looks at about this many rows of each sign. Polishing looks at all."""


class Grid(NamedTuple):
    """Rows as codes."""

    by_feature: NDArray[np.uint8]
    by_row: NDArray[np.uint8]
    starts: NDArray[np.uint32]
    """Where each feature's codes start in a histogram, and lastly its length."""
    nameable: NDArray[np.int64]
    """For a text feature, the last code that stands for one value. 0 for an ordered feature."""


def empty_rule(max_length: int) -> Array:
    return np.zeros((max_length, WIDTH), np.int32)


@kernel
def stake(gain: float, weight: float) -> int:
    return (int(gain) << 32) + int(weight)


@kernel
def _worth(stakes: int, centre: float, ridge: float) -> float:
    """With no ridge, the gain. Otherwise the fall in loss from a Newton step, for gains measured from `centre`."""
    gain, weight = float(stakes >> 32), float(stakes & 0xFFFFFFFF)
    if ridge == 0:
        return gain
    gain -= centre * weight
    return 0.5 * gain * abs(gain) / (weight + ridge)


@kernel
def _accepted_range(test: int, code: int) -> tuple[Any, Any, Any, bool]:
    """A test that names one code accepts a range of codes, and may bar that one: loops on this have no branches."""
    low = np.uint8(code + 1 if test == ABOVE else code if test == ONE_OF else 1)
    high = np.uint8(code if test in (AT_MOST, ONE_OF) else 255)
    return low, high, np.uint8(code), test == OTHER_THAN


@kernel
def keep_holding(by_feature: Array, rule: Array, line: int, rows: Array, count: int) -> int:
    """Move to the front those of the first `count` rows for which one condition holds, and give their number."""
    feature, found = rule[line, FEATURE], 0
    if rule[line, COUNT] > 1:
        for place in range(count):
            row, named = rows[place], False
            for member in range(rule[line, COUNT]):
                named |= by_feature[feature, row] == rule[line, CODES + member]
            rows[found] = row
            found += named
        return found
    low, high, barred, bars = _accepted_range(rule[line, TEST], rule[line, CODES])
    for place in range(count):
        row = rows[place]
        code, rows[found] = by_feature[feature, row], row
        found += not ((code < low) | (code > high) | (bars & (code == barred)))
    return found


@kernel
def _count_failures(by_feature: Array, rule: Array, failures: Array) -> int:
    """Give each row 32 for every condition that it fails, plus that condition's line. Returns the rule's length."""
    for row in range(len(failures)):
        failures[row] = 0
    for line in range(len(rule)):
        if rule[line, COUNT] == 0:
            return line
        codes, mark = by_feature[rule[line, FEATURE]], 32 + line
        if rule[line, COUNT] > 1:
            marks = np.full(256, mark, np.uint16)
            for member in range(rule[line, COUNT]):
                marks[rule[line, CODES + member]] = 0
            for row in range(len(failures)):
                failures[row] += marks[codes[row]]
            continue
        low, high, barred, bars = _accepted_range(rule[line, TEST], rule[line, CODES])
        for row in range(len(failures)):
            fails = (codes[row] < low) | (codes[row] > high) | (bars & (codes[row] == barred))
            failures[row] += np.uint16(mark * fails)
    return len(rule)


@kernel
def matching_rows(by_feature: Array, rule: Array) -> Array:
    failures = np.empty(by_feature.shape[1], np.uint16)
    _count_failures(by_feature, rule, failures)
    rows, found = np.empty(len(failures) + 1, np.uint32), 0
    for row in range(len(failures)):
        rows[found] = row
        found += failures[row] == 0
    return rows[:found]


@kernel
def _best_condition(
    grid: Grid, sums: Array, total: int, seed: int, centre: float, ridge: float, penalty: float, best: Array
) -> float:
    """Write to `best` the condition worth most, from a histogram. It holds for the `seed` row, unless that is -1."""
    most, chosen = -math.inf, (0, 0, 0)
    for feature in range(len(grid.nameable)):
        bins = sums[grid.starts[feature] : grid.starts[feature + 1]]
        own = np.int64(grid.by_row[seed, feature]) if seed >= 0 else -1
        known, nameable, below, last = total - bins[0], grid.nameable[feature], 0, 0
        for code in range(nameable + 1 if nameable else len(bins)):
            if bins[code] == 0:
                continue
            # Each code gives a test and its opposite. For code 0 they are `is missing` and `is known`.
            if nameable or code == 0:
                test, named, inside = ONE_OF, code, bins[code]
                outside, seed_inside = known - inside if code else known, own == code
            else:
                test, named, inside = AT_MOST, (last + code - 1) >> 1, below  # in the middle of any empty bins
                outside, seed_inside = known - below, 0 < own <= named
                below, last = below + bins[code], code
                if inside == 0:
                    continue
            worth = _worth(inside, centre, ridge)
            if worth > most and (own < 0 or seed_inside):
                most, chosen = worth, (feature, test, named)
            worth = _worth(outside, centre, ridge)
            if worth > most and own != 0 and not seed_inside:
                most, chosen = worth, (feature, test + 1, named)
    best[FEATURE], best[TEST], best[CODES] = chosen
    best[COUNT] = 1
    return most - penalty


@kernel
def _best_set(grid: Grid, sums: Array, ridge: float, penalty: float, most: float, best: Array) -> float:
    """Write to `best` a set of values, if one is worth more than `most` after the penalty for each value."""
    members = np.empty(LARGEST_SET, np.int32)
    for feature in range(len(grid.nameable)):
        if grid.nameable[feature] < 4:
            continue
        bins = sums[grid.starts[feature] : grid.starts[feature + 1]]
        taken, worth = 0, 0.0
        for count in range(LARGEST_SET):
            members[count], worth = 0, worth + penalty
            for code in range(1, grid.nameable[feature] + 1):
                joined = _worth(taken + bins[code], 0.0, ridge)
                if bins[code] >> 32 > 0 and joined > worth:
                    fresh = True
                    for place in range(count):
                        fresh &= members[place] != code
                    if fresh:
                        members[count], worth = code, joined
            if members[count] == 0:
                break
            taken += bins[members[count]]
            if worth - penalty * (count + 1) > most:
                most = worth - penalty * (count + 1)
                best[FEATURE], best[TEST], best[COUNT] = feature, ONE_OF, count + 1
                for place in range(count + 1):
                    best[CODES + place] = members[place]
    return most


@kernel
def _tally(by_row: Array, starts: Array, row: int, amount: int, sums: Array) -> None:
    for feature in range(by_row.shape[1]):
        sums[starts[feature] + by_row[row, feature]] += amount


@kernel
def grow(grid: Grid, stakes: Array, seed: int, ridge: float, unit: float, penalty: float, rule: Array) -> None:
    """Fill an empty rule with conditions that hold for the seed row, each raising the mean gain most surely.

    It keeps the first few that are worth most. `unit` is the weight of one row.
    """
    rows, count, gainers = np.empty(len(stakes) + 1, np.uint32), 0, 0
    for row in range(len(stakes)):
        rows[count] = row
        count += stakes[row] != 0
        gainers += stakes[row] >> 32 > 0
    sums = np.empty(grid.starts[-1], np.int64)
    most, length = -math.inf, 0
    for line in range(len(rule)):
        if gainers in (0, count):
            break
        for place in range(len(sums)):
            sums[place] = 0
        total = 0
        for sign in range(2):
            # A run of rows is a fair sample, as rows are in no order.
            many = gainers if sign else count - gainers
            step = 1 + many // _GROWING_ROWS
            wanted, place = many // step, (seed * 7919) % count
            while wanted:
                row = rows[place]
                if (stakes[row] >> 32 > 0) == sign:
                    _tally(grid.by_row, grid.starts, row, stakes[row] * step, sums)
                    total += stakes[row] * step
                    wanted -= 1
                place = place + 1 if place + 1 < count else 0
        centre = (total >> 32) / max(1, total & 0xFFFFFFFF)
        if _best_condition(grid, sums, total, seed, centre, unit, 0.0, rule[line]) <= 0:
            break
        count, gainers, total = keep_holding(grid.by_feature, rule, line, rows, count), 0, 0
        for place in range(count):
            total += stakes[rows[place]]
            gainers += stakes[rows[place]] >> 32 > 0
        worth = _worth(total, 0.0, ridge) - penalty * (line + 1)
        if worth > most:
            most, length = worth, line + 1
    for line in range(length, len(rule)):
        rule[line, COUNT] = 0


@kernel
def polish(grid: Grid, stakes: Array, ridge: float, penalty: float, rule: Array) -> float:
    """Drop, replace or add one condition at a time until nothing helps. Returns the worth after the penalty."""
    failures, rows = np.empty(len(stakes), np.uint16), np.empty(len(stakes) + 1, np.uint32)
    found, best = np.zeros(WIDTH, np.int32), np.zeros(WIDTH, np.int32)
    nobody: Any = np.int64(-1)  # a plain -1 would compile the callee a second time
    while True:
        length = _count_failures(grid.by_feature, rule, failures)
        count = 0
        for row in range(len(stakes)):
            rows[count] = row
            count += (failures[row] < 64) & (stakes[row] != 0)
        # A histogram for the rows that fail only each condition, and a last one for those that fail none.
        sums, totals = np.zeros((length + 1, int(grid.starts[-1])), np.int64), np.zeros(length + 1, np.int64)
        for row in rows[:count]:
            line = failures[row] - 32 if failures[row] else length
            _tally(grid.by_row, grid.starts, row, stakes[row], sums[line])
            totals[line] += stakes[row]
        size = 0
        for line in range(length):
            size += rule[line, COUNT]
        present = _worth(totals[length], 0.0, ridge) - penalty * size
        most, changed = present + 1, -1
        for line in range(min(length + 1, len(rule))):
            total, others = totals[length], size
            if line < length:
                total, others = total + totals[line], size - rule[line, COUNT]
                for place in range(sums.shape[1]):
                    sums[line, place] += sums[length, place]
            worth = _best_condition(grid, sums[line], total, nobody, 0.0, ridge, penalty, found)
            worth = _best_set(grid, sums[line], ridge, penalty, worth, found)
            if line < length and length > 1 and _worth(total, 0.0, ridge) >= worth:
                worth, found[COUNT] = _worth(total, 0.0, ridge), 0
            if worth - penalty * others > most:
                most, changed = worth - penalty * others, line
                found, best = best, found
        if changed < 0:
            return present if length else -math.inf
        for place in range(WIDTH):
            rule[changed, place] = best[place] if best[COUNT] else rule[length - 1, place]
        if best[COUNT] == 0:
            rule[length - 1, COUNT] = 0
