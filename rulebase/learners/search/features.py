"""Columns as features of at most 256 codes, and coded rules back as conditions that people read."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from rulebase.learners.search.conjunctions import ABOVE, AT_MOST, ONE_OF, OTHER_THAN, Array
from rulebase.learners.search.cuts import choose_cuts
from rulebase.model.columns import Column, Kind, Value
from rulebase.model.conditions import Condition, Op

_VALUES_PER_FEATURE, _FEATURES_PER_COLUMN = 254, 8


@dataclass(frozen=True)
class Feature:
    """Code 0 is a missing cell. Text has a code for each of `values`, and a last one for any other."""

    column: Column
    codes: Array
    values: tuple[str, ...] = ()
    gaps: Sequence[Sequence[float]] = ()
    """For an ordered column, the cells on either side of the cut that follows each code."""

    @property
    def code_count(self) -> int:
        return len(self.values) + len(self.gaps) + 2


def features_of(columns: Sequence[Column], cells: Sequence[Array], labels: Array, weights: Array) -> list[Feature]:
    """None for a column that is the same in every row, and several for text with many values."""
    ranked = {place: _ranked(cells[place]) for place, column in enumerate(columns) if column.kind.ordered}
    cuts = dict(zip(ranked, choose_cuts([ranks for _, ranks in ranked.values()], labels, weights), strict=True))
    features: list[Feature] = []
    for place, column in enumerate(columns):
        if place in ranked:
            values, ranks = ranked[place]
            codes = np.searchsorted([0, *cuts[place]], np.arange(len(values) + 1)).astype(np.uint8)
            gaps = np.column_stack([values[cuts[place] - 1], values[cuts[place]]]).tolist()
            features.append(Feature(column, codes[ranks], gaps=gaps))
        else:
            features += _text_features(column, cells[place], weights)
    return [feature for feature in features if feature.codes.min() != feature.codes.max()]


def _ranked(cells: Array) -> tuple[Array, Array]:
    """The different values, and each cell's rank among them from 1, or 0 if it is missing."""
    values, places = np.unique(cells, return_inverse=True)
    return values[~np.isnan(values)], np.where(np.isnan(cells), 0, places + 1)


def _text_features(column: Column, cells: Array, weights: Array) -> Iterator[Feature]:
    rows = np.bincount(cells + 1, weights)[1:]
    common = sorted(np.flatnonzero(rows).tolist(), key=lambda value: (-rows[value], column.values[value]))
    for start in range(0, len(common), _VALUES_PER_FEATURE)[:_FEATURES_PER_COLUMN]:
        named = common[start : start + _VALUES_PER_FEATURE]
        codes = np.full(len(rows) + 1, len(named) + 1, np.uint8)
        codes[[-1, *named]] = np.arange(len(named) + 1)
        yield Feature(column, codes[cells], tuple(column.values[value] for value in named))


def conditions_of(rule: Array, features: Sequence[Feature]) -> tuple[Condition, ...]:
    """A coded rule, in column order, with the values that it bars in a column gathered in one condition."""
    conditions: list[Condition] = []
    for place, test, count, *codes in sorted(rule.tolist(), key=lambda line: (line[0], -line[1])):
        if not count:
            continue
        feature = features[place]
        name = feature.column.name
        if codes[0] == 0:
            conditions.append(Condition(name, Op.MISSING if test == ONE_OF else Op.KNOWN))
        elif test in (AT_MOST, ABOVE):
            threshold = roundest(feature.column.kind, *feature.gaps[codes[0] - 1])
            conditions.append(Condition(name, Op.LE if test == AT_MOST else Op.GT, threshold))
        else:
            values: list[Value] = [feature.values[code - 1] for code in codes[:count]]
            single, several = (Op.NE, Op.NOT_IN) if test == OTHER_THAN else (Op.EQ, Op.IN)
            if test == OTHER_THAN and conditions and conditions[-1][:2] in ((name, single), (name, several)):
                values += conditions.pop().values
            conditions.append(Condition(name, *_naming(values, single, several)))
    columns = {feature.column.name: feature.column for feature in features}
    return tuple(_positive(condition, columns[condition.column]) for condition in conditions)


def _naming(values: Sequence[Value], single: Op, several: Op) -> tuple[Op, Value | tuple[Value, ...]]:
    return (several, tuple(sorted(values))) if len(values) > 1 else (single, values[0])


def _positive(condition: Condition, column: Column) -> Condition:
    """`sex = 'female'` for `sex != 'male'`: the values allowed, where that is no longer than those barred."""
    if condition.op in (Op.NE, Op.NOT_IN) and 0 < len(column.values) - condition.size <= condition.size:
        allowed = [value for value in column.values if value not in condition.values]
        return Condition(column.name, *_naming(allowed, Op.EQ, Op.IN))
    return condition


def roundest(kind: Kind, low: float, high: float) -> Value:
    """The roundest value from `low` up to, but not at, `high`. Of equally round ones, the most central."""
    for position in _round_numbers(low, high) if kind is Kind.NUMBER else _round_moments(kind, low, high):
        if low <= position < high:
            return kind.from_axis(position)
    return kind.from_axis(low)


def _round_numbers(low: float, high: float) -> Iterator[float]:
    """The multiples on either side of the middle, of ever smaller steps. Whole numbers keep the sums exact."""
    middle, over = ((Fraction(low) + Fraction(high)) / 2).as_integer_ratio()
    largest = math.ceil(math.log10(max(abs(low), abs(high))))
    yield 0.0
    for power in range(min(largest, 307), largest - 18, -1):
        step = 10 ** max(power, 0)
        for divisor in (10 ** max(-power, 0), 2 * 10 ** max(-power, 0)):
            below, rest = divmod(middle * divisor, over * step)
            for multiple in (below, below + 1) if 2 * rest <= over * step else (below + 1, below):
                if abs(multiple * step) < divisor << 1023:
                    yield multiple * step / divisor


def _round_moments(kind: Kind, low: float, high: float) -> Iterator[float]:
    """The ends of years and months for dates; for timestamps their starts, and those of days, hours and so on."""
    unit = "D" if kind is Kind.DATE else "s"
    shift = int(kind is Kind.DATE)
    middle = np.datetime64(math.floor((low + high) / 2 + shift), unit)  # type: ignore[call-overload]
    for period in ("Y", "M", "D") if kind is Kind.DATE else ("Y", "M", "D", "h", "15m", "m", "s"):
        starts = (middle.astype(f"M8[{period}]") + np.arange(2)).astype(f"M8[{unit}]").astype(np.int64) - shift
        yield from sorted(map(float, starts), key=lambda start: abs(2 * start - low - high))
