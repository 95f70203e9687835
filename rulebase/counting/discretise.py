"""Cut points for ordered columns. Cuts c1 < ... < ck give (-inf, c1], (c1, c2], ..., (ck, +inf)."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np

from rulebase.counting.bands import Bands, Finding, settle
from rulebase.counting.mdl import mdl
from rulebase.errors import RulebaseError
from rulebase.model.columns import Column, Kind, Value, find_column
from rulebase.options import choice, option, pairs, switch, whole
from rulebase.table import Table, axis_sql

Cuts = Mapping[str, Sequence[Value]]

DEFAULT_BINS = 4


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
        value, bins = axis_sql(column), options.bins or DEFAULT_BINS
        if method == "width":
            select = f"SELECT min({value}), max({value}) FROM {table.relation} HAVING count({value}) > 0"
            ends = table.total(lambda part: [end for row in part.db.rows(select) for end in row])
            if not ends:
                return []
            start, end = spans.get(column.name, (min(ends), max(ends)))
            return equal_width(start, end, bins, options.whole_cuts)
        if label_sql and method == "mdl":
            bands, gaps = settle(table, value, label_sql, mdl)
        else:
            bands, gaps = settle(table, value, "0", partial(equal_frequency, segments=bins))
        return [midpoint(bands.high[gap], bands.low[gap + 1]) for gap in gaps]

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


def equal_frequency(bands: Bands, segments: int) -> Finding:
    """The gaps nearest to each quantile."""
    below = np.cumsum(bands.counts[:, 0]) * segments
    targets = np.arange(1, segments) * bands.counts.sum()
    gaps = sorted({int(np.abs(below[:-1] - target).argmin()) for target in targets}) if len(bands) > 1 else []
    return Finding(gaps, below.searchsorted(targets).tolist())
