"""Columns of numbers, dates and times: which style they are written in, and their values."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from rulebase.database import literal
from rulebase.errors import RulebaseError
from rulebase.ingest.cells import is_missing, shown
from rulebase.ingest.notation import MARKS, kind_of, plain_pattern, read_amount, read_as, read_moment
from rulebase.ingest.options import ReadOptions
from rulebase.ingest.recoding import Recoder
from rulebase.ingest.survey import Survey, cast_sql
from rulebase.model.columns import Column, Kind, Value, tidy


class Styles(NamedTuple):
    """The styles that read the most of a column's cells."""

    best: tuple[str, ...]
    rows: int
    """Rows that some style reads."""
    doubt: str | None
    """A cell on which the best styles disagree."""

    @property
    def proven(self) -> str | None:
        return self.best[0] if len(self.best) == 1 else None


def given_style(kind: Kind, options: ReadOptions) -> str:
    return (options.decimal if kind is Kind.NUMBER else options.date_format) or ""


def known_cells(column: Column, counts: Mapping[str, int]) -> Counter[str]:
    cells: Counter[str] = Counter()
    for spelling, rows in counts.items():
        if not is_missing(column, text := tidy(spelling)):
            cells[text] += rows
    return cells


def compare_styles(kind: Kind, cells: Mapping[str, int], styles: Sequence[str]) -> Styles:
    if kind is Kind.NUMBER and all(map(re.compile("-?[1-9][0-9]{0,14}|0").fullmatch, cells)):
        return Styles(MARKS, sum(cells.values()), None)
    readings = {style: [read_as(kind, text, style) for text in cells] for style in styles}
    scores = {
        style: sum(rows for rows, value in zip(cells.values(), values, strict=True) if value is not None)
        for style, values in readings.items()
    }
    best = tuple(style for style in styles if scores[style] == max(scores.values()))
    readable = zip(cells.values(), *readings.values(), strict=True)
    rivals = zip(cells, *(readings[style] for style in best), strict=True)
    return Styles(
        best,
        sum(rows for rows, *values in readable if any(value is not None for value in values)),
        min((text for text, *values in rivals if len(set(values) - {None}) > 1), default=None),
    )


def settle(survey: Survey, kind: Kind, styles: Styles, given: str, proven: Collection[str], stored: str = "") -> str:
    """The style of a column: from its own cells, the user, its neighbours or the model, in that order."""
    if given in styles.best:
        return given
    if styles.doubt is None:
        return styles.best[0]
    shown_elsewhere = [style for style in styles.best if style in proven]
    if kind is Kind.NUMBER:
        mark = _settle_mark("." if "." in styles.doubt else ",", survey.raw.delimiter, shown_elsewhere, stored)
        if mark:
            return mark
        remedy = "Give --decimal point or --decimal comma"
        meanings = [f"{read_as(kind, styles.doubt, style):g}" for style in styles.best]
    else:
        if stored in styles.best and shown_elsewhere in ([], [stored]):
            return stored
        if len(shown_elsewhere) == 1 and not stored:
            return shown_elsewhere[0]
        if "dmy" in styles.best and re.match(r"\d+\. ?\d+\. ?\d{4}", styles.doubt):
            return "dmy"  # Nobody writes the month first with points.
        orders = {read_as(kind, styles.doubt, style): style for style in reversed(styles.best)}
        meanings = [str(moment) for moment in reversed(orders) if moment]
        remedy = "Give " + " or ".join(f"--date-format {orders[moment]}" for moment in meanings)
    spelling = min(text for text in survey.evidence if tidy(text) == styles.doubt)
    raise RulebaseError(
        f"{survey.raw.place(survey.field, spelling)}: {shown(styles.doubt)} in column '{survey.field.name}' could be "
        f"{' or '.join(meanings)}, and no other cell tells which. {remedy}."
    )


def _settle_mark(seen: str, delimiter: str, shown_elsewhere: Sequence[str], stored: str) -> str | None:
    """Whether the mark `seen` in 1.234 or 1,234 is decimal. Semicolons go with decimal commas."""
    if len(shown_elsewhere) == 1:
        return None if (seen, shown_elsewhere[0]) == (".", ",") and delimiter != ";" else shown_elsewhere[0]
    if stored == seen:
        return seen
    if stored == ",":
        return "," if delimiter == ";" else None
    return "." if (delimiter != ";" if seen == "." else delimiter == ",") else None


@dataclass
class Reading:
    """A whole column read in one style. Of plain spellings it may know nothing, since a cast reads them."""

    survey: Survey
    column: Column
    style: str
    values: dict[str, Value | None] = field(default_factory=dict)
    """Spelling -> value, or None if it is missing."""
    odd: dict[str, int] = field(default_factory=dict)
    """Spellings that are neither -> their rows."""
    units: dict[str, str] = field(default_factory=dict)
    """Each currency or percent sign -> a spelling with it."""
    missing_rows: int = 0
    unit_rows: int = 0
    has_times: bool = False
    """Whether a column of dates has a time of day somewhere."""

    def __post_init__(self) -> None:
        kind = self.column.kind
        for spelling, rows in sorted(self.survey.unplain(kind, self.style, self.column.missing).items()):
            if is_missing(self.column, text := tidy(spelling)):
                self.values[spelling] = None
                self.missing_rows += rows
            elif (value := self._read(spelling, text, rows)) is None:
                self.odd[spelling] = rows
            else:
                self.values[spelling] = value

    def _read(self, spelling: str, text: str, rows: int) -> Value | None:
        kind = self.column.kind
        if kind is Kind.NUMBER:
            amount = read_amount(text, self.style)
            if amount and amount[1]:
                self.units.setdefault(amount[1], spelling)
                self.unit_rows += rows
            return amount[0] if amount else None
        # A pattern describes the unusual dates, and ISO ones may stand beside them.
        style = self.style if "%" not in self.style or read_moment(text, self.style) else "ymd"
        if kind is Kind.DATE and ":" in text + self.style and (moment := read_moment(text, style)):
            self.has_times |= kind_of(moment) is Kind.TIMESTAMP
        return read_as(kind, text, style) if style == self.style or text[4:5] == "-" else None

    def changes(self) -> dict[str, Value | None]:
        """The spellings that a cast would get wrong."""
        plain = re.compile(plain_pattern(self.column.kind, self.style)).fullmatch
        return {
            spelling: value
            for spelling, value in self.values.items()
            if (
                spelling not in ("", "?", "NA")
                if value is None
                else not plain(spelling) or (not value and "-" in spelling)
            )
        }

    def sql(self, recoder: Recoder) -> str:
        cell, kind = self.survey.cell, self.column.kind
        return without_markers(
            self.column, recoder.recode(cell, self.changes(), kind, cast_sql(cell, kind, self.style))
        )

    def name_odd(self) -> str:
        """The first few odd cells, and where they are."""
        places = self.survey.raw.places(self.survey.field, sorted(self.odd, key=self.odd.__getitem__)[-200:])
        named = [f"{shown(cell)} ({place})" for cell, place in list(places.items())[:3]]
        named = named or [shown(cell) for cell in list(self.odd)[:3]]
        return ", ".join(named) + (f" and {len(self.odd) - len(named):,} more" if len(self.odd) > len(named) else "")


def without_markers(column: Column, value: str) -> str:
    """With numbers that stand for a missing value, such as -999, as NULL."""
    if column.kind is Kind.NUMBER:
        for number in sorted(column.missing_numbers):
            value = f"nullif({value}, {literal(number)})"
    return value
