"""Cut points for ordered columns. Cuts c1 < ... < ck give (-inf, c1], (c1, c2], ..., (ck, +inf)."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rulebase.database import statement
from rulebase.errors import RulebaseError
from rulebase.model.columns import Column, Kind, Value, find_column
from rulebase.options import choice, option, pairs, switch, whole
from rulebase.table import Table, axis_sql

Floats = NDArray[np.float64]
Cuts = Mapping[str, Sequence[Value]]

DEFAULT_BINS = 4
EQUAL = 1e-9


def _points(value: Any) -> tuple[str, ...]:
    return tuple(str(point).strip() for point in (value.split(",") if isinstance(value, str) else value))


@dataclass(frozen=True)
class Discretisation:
    discretise: str | None = option(
        None,
        choice("mdl", "width", "frequency"),
        "How to cut numbers and dates: mdl (the default where there is a class), equal width or equal frequency.",
        metavar="METHOD",
    )
    bins: int | None = option(
        None, whole(2, 1000), f"Intervals for width or frequency. Default: {DEFAULT_BINS}.", metavar="N"
    )
    cuts: Mapping[str, tuple[str, ...]] | None = option(
        None, pairs(_points), "Your own cut points for a column.", metavar="COL=A,B,...", repeat=True
    )
    span: Mapping[str, tuple[str, ...]] | None = option(
        None, pairs(_points), "The range that equal widths divide.", metavar="COL=START,END", repeat=True
    )
    whole_cuts: bool = option(False, switch, "Round equal-width cuts down to whole numbers.")

    @property
    def asked_for(self) -> bool:
        return bool(self.discretise or self.bins or self.cuts or self.span or self.whole_cuts)


def learn_cuts(table: Table, columns: Sequence[Column], label_sql: str | None, options: Discretisation) -> Cuts:
    """The cuts of each ordered column, from these rows alone. `label_sql` numbers the classes from 0."""
    method = options.discretise or ("mdl" if label_sql else "frequency")
    if method == "mdl" and not label_sql:
        raise RulebaseError("--discretise mdl needs a class. Give --target, or choose width or frequency.")
    if method == "mdl" and options.bins:
        raise RulebaseError("MDL chooses its own intervals. With --bins, give --discretise width or frequency.")
    if method != "width" and (options.span or options.whole_cuts):
        raise RulebaseError("--span and --whole-cuts belong to --discretise width.")
    given, spans = _positions(columns, options.cuts, "--cuts"), _positions(columns, options.span, "--span")
    if any(len(span) != 2 for span in spans.values()):
        raise RulebaseError("--span takes a start and an end, as COL=0,100.")

    def cut(column: Column) -> Sequence[float]:
        if column.name in given:
            return given[column.name]
        values, counts = _value_counts(table, column, label_sql if method == "mdl" else None)
        if not len(values):
            return []
        if method == "width":
            start, end = spans.get(column.name, (values[0], values[-1]))
            return equal_width(start, end, options.bins or DEFAULT_BINS, options.whole_cuts)
        gaps = mdl(counts) if method == "mdl" else equal_frequency(counts[:, 0], options.bins or DEFAULT_BINS)
        return [midpoint(values[gap], values[gap + 1]) for gap in gaps]

    return {c.name: sorted({c.kind.from_axis(at) for at in cut(c)}) for c in columns if c.kind.ordered}


def _positions(
    columns: Sequence[Column], typed: Mapping[str, tuple[str, ...]] | None, flag: str
) -> dict[str, list[float]]:
    positions = {}
    for name, points in (typed or {}).items():
        column = find_column(columns, name)
        if not column.kind.ordered:
            raise RulebaseError(f"{flag}: column '{column.name}' holds text, which cannot be cut.")
        try:
            found = [float(point) if column.kind is Kind.NUMBER else column.kind.to_axis(point) for point in points]
        except (TypeError, ValueError):
            found = [math.nan]
        if not all(map(math.isfinite, found)):
            example = "1.5,10" if column.kind is Kind.NUMBER else column.kind.from_axis(0)
            raise RulebaseError(f"{flag}: write the points for '{column.name}' like {example}.")
        positions[column.name] = found
    return positions


def _value_counts(table: Table, column: Column, label_sql: str | None) -> tuple[Floats, NDArray[np.int64]]:
    """The distinct known values in rising order, and the rows of each class that hold each."""
    select = statement("value_counts", value=axis_sql(column), label=label_sql or "0", relation=table.relation)
    values, labels, rows = map(np.concatenate, zip(*table.total(lambda part: [part.db.arrays(select)]), strict=True))
    distinct, places = np.unique(values, return_inverse=True)
    counts = np.zeros((len(distinct), labels.max(initial=0) + 1), np.int64)
    np.add.at(counts, (places, labels), rows)
    return distinct, counts


def _decimal(value: float) -> Fraction:
    return Fraction(repr(float(value)))


def midpoint(below: float, above: float) -> float:
    """Halfway between two decimals: 5.55, not 5.550000000000001."""
    middle = float((_decimal(below) + _decimal(above)) / 2)
    return middle if middle < above else float(below)


def equal_width(start: float, end: float, segments: int, whole_cuts: bool = False) -> list[float]:
    first, width = _decimal(start), (_decimal(end) - _decimal(start)) / segments
    cuts = [first + step * width for step in range(1, segments)] if width > 0 else []
    return sorted({float(math.floor(cut) if whole_cuts else cut) for cut in cuts})


def equal_frequency(counts: NDArray[np.int64], segments: int) -> list[int]:
    """The gaps nearest to each quantile. Gap i lies after the i-th distinct value."""
    below = np.cumsum(counts)[:-1] * segments
    targets = np.arange(1, segments) * counts.sum()
    return sorted({int(np.abs(below - target).argmin()) for target in targets}) if len(below) else []


def mdl(counts: NDArray[np.int64]) -> list[int]:
    """The gaps that Fayyad and Irani's (1993) criterion accepts, given class counts for each distinct value."""
    gaps, pending = [], [(0, len(counts))]
    while pending:
        start, stop = pending.pop()
        if stop - start < 2:
            continue
        running = np.cumsum(counts[start:stop], axis=0)
        both, left = running[-1], running[:-1]
        rows = int(both.sum())
        remaining = (_information(left) + _information(both - left)) / rows
        best = int(np.argmax(remaining <= remaining.min() + EQUAL))
        parts = (both, left[best], both - left[best])
        (k, k1, k2) = (int(np.count_nonzero(part)) for part in parts)
        (h, h1, h2) = (float(_information(part) / part.sum()) for part in parts)
        price = (math.log2(rows - 1) + math.log2(3**k - 2) - k * h + k1 * h1 + k2 * h2) / rows
        if h - remaining[best] > price + EQUAL:
            gaps.append(start + best)
            pending += [(start, start + best + 1), (start + best + 1, stop)]
    return sorted(gaps)


def _information(counts: NDArray[np.int64]) -> Floats:
    """Rows times class entropy, along the last axis."""
    total = counts.sum(axis=-1)
    return np.asarray(total * np.log2(np.maximum(total, 1)) - (counts * np.log2(np.maximum(counts, 1))).sum(axis=-1))
