"""Deciding the type of each column from all of its cells."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from rulebase.database import literal
from rulebase.errors import RulebaseError, suggestion
from rulebase.feedback import notice
from rulebase.ingest import categories
from rulebase.ingest.cells import quoted, shown
from rulebase.ingest.limits import MAX_LISTED_IDENTIFIERS, MAX_VALUES
from rulebase.ingest.notation import MAX_EXACT, kind_of, read_as, read_moment, styles_for
from rulebase.ingest.options import LoadOptions
from rulebase.ingest.ordered import (
    Reading,
    Styles,
    compare_styles,
    given_style,
    known_cells,
    settle,
    without_markers,
)
from rulebase.ingest.raw import NUMERIC_ORDER, Field, Raw
from rulebase.ingest.recoding import Recoder, Typed
from rulebase.ingest.survey import Survey, Surveyor, stored_kind, stored_sql
from rulebase.model.columns import NOT_AVAILABLE, Column, Kind, name_key, spell, tidy
from rulebase.table import MAX_CATEGORIES

MANY_VALUES = 10
"""With no more different numbers than this, a word among them is one more category, as in 2, 3, 4, more."""


class _Guess(NamedTuple):
    kind: Kind
    styles: Styles
    share: float
    """Of the known cells, how many are of that kind."""


class Inferrer:
    def __init__(self, raw: Raw, options: LoadOptions, target: str | None, recoder: Recoder | None = None) -> None:
        self.raw = raw
        self.options = options
        self.recoder = recoder or Recoder(raw)
        self._surveyor = Surveyor(raw)
        self.categorical = self._named(options.categorical, "--categorical")
        self._ignored = self._named(options.ignore, "--ignore")
        self._target = name_key(target or "")
        self._check_markers()

    def convert(self, fields: Collection[Field]) -> list[Typed]:
        surveys = [Survey(self._surveyor, field) for field in fields]
        guesses = [self._guess(survey) for survey in surveys]
        proven = {guess.styles.proven for guess in guesses if guess and guess.share == 1 and guess.styles.proven}
        proven |= {field.checked.notation for field in fields if field.checked}
        typed = [self._convert(survey, guess, proven) for survey, guess in zip(surveys, guesses, strict=True)]
        self._report_kept_markers(surveys, [each.column for each in typed])
        return typed

    def _report_kept_markers(self, surveys: Sequence[Survey], columns: Sequence[Column]) -> None:
        """A file that writes NA for a missing number may well mean the same by it among words."""
        for marker in NOT_AVAILABLE:
            names = [each.name for each in columns if marker in each.values and each.name not in self._ignored]
            if names and any(
                column.kind.ordered and not stored_kind(survey.field) and marker in survey.evidence
                for survey, column in zip(surveys, columns, strict=True)
            ):
                notice(
                    f"'{marker}' is missing among numbers and dates, but a value in {quoted(names, 5)}. "
                    f"If it means missing there too, give --missing {shown(marker)}."
                )

    def _named(self, names: Collection[str], flag: str) -> set[str]:
        """The fields that an option names, one at a time or with commas between them."""
        found = set()
        for given in names:
            for name in [given] if name_key(given) in self.raw.by_key else given.split(","):
                if name_key(name) not in self.raw.by_key:
                    raise RulebaseError(f"{flag}: there is no column '{name}'. {suggestion(name, self.raw.names)}")
                found.add(self.raw.by_key[name_key(name)].name)
        return found

    def _check_markers(self) -> None:
        """COL=VALUE with a mistyped column would mark nothing. A marker such as `n=0` stands if a cell holds it."""
        cells = ", ".join(f"trim({field.cell}::VARCHAR)" for field in self.raw.fields)
        for marker in self.options.missing:
            name = marker.rpartition("=")[0]
            if re.search(r"\w", name) and name_key(name) not in self.raw.by_key:
                holding = f"SELECT 1 FROM {self.raw.relation} WHERE {literal(tidy(marker))} IN ({cells}) LIMIT 1"
                if not self.raw.db.rows(holding):
                    raise RulebaseError(f"--missing: there is no column '{name}'. {suggestion(name, self.raw.names)}")

    def markers(self, column: str) -> list[str]:
        """What --missing names for a column."""
        markers = []
        for marker in self.options.missing:
            name, equals, value = marker.rpartition("=")
            if not (equals and name_key(name) in self.raw.by_key):
                markers.append(tidy(marker))
            elif name_key(name) == name_key(column):
                markers.append(tidy(value))
        return markers

    def _blank(self, field: Field, kind: Kind) -> Column:
        """A column with its missing markers, and nothing learned from its cells yet."""
        missing = [*(field.declared.missing if field.declared else ("", "?")), *self.markers(field.name)]
        if kind.ordered:
            return Column(field.name, kind, missing=tuple(dict.fromkeys((*missing, *NOT_AVAILABLE))))
        declared = field.declared or Column(field.name, kind)
        values = tuple(value for value in declared.values if value not in missing)
        keep_case = self.options.keep_case
        return Column(field.name, kind, values, {}, tuple(dict.fromkeys(missing)), keep_case, declared.notation)

    def _is_text(self, field: Field) -> bool:
        return field.name in self.categorical or bool(field.declared and field.declared.kind is Kind.TEXT)

    def _is_lenient(self, field: Field) -> bool:
        return field.name in self._ignored or name_key(field.name) == self._target

    def _guess(self, survey: Survey) -> _Guess | None:
        field = survey.field
        pattern = self.options.date_format or ""
        if self._is_text(field) or (stored_kind(field) and not ("%" in pattern and "INT" in field.type)):
            return None
        cells = known_cells(self._blank(field, Kind.NUMBER), survey.evidence)
        total = cells.total()
        cells = Counter({text: rows for text, rows in cells.items() if len(text) < 400 and re.search(r"\d", text)})
        if not cells or 2 * cells.total() < total:
            return None
        by_pattern = "%" in pattern and all(read_moment(text, pattern) for text in cells)
        if stored_kind(field) and not by_pattern:
            return None
        best = None
        if not by_pattern or (field.declared and field.declared.kind is Kind.NUMBER):
            best = _Guess(Kind.NUMBER, styles := compare_styles(Kind.NUMBER, cells, (".", ",")), styles.rows / total)
        if best is None or best.share < 0.5:
            orders = styles_for(Kind.DATE, pattern)
            moments = (next(filter(None, (read_moment(text, order) for order in orders)), None) for text in cells)
            if kinds := Counter(map(kind_of, filter(None, moments))):
                timed = kinds[Kind.TIME] > kinds[Kind.DATE] + kinds[Kind.TIMESTAMP]
                kind = Kind.TIME if timed else Kind.TIMESTAMP if kinds[Kind.TIMESTAMP] else Kind.DATE
                best = _Guess(kind, styles := compare_styles(kind, cells, orders), styles.rows / total)
        return best if best and best.share >= 0.5 else None

    def _convert(self, survey: Survey, guess: _Guess | None, proven: Collection[str]) -> Typed:
        field = survey.field
        kind = stored_kind(field)
        if kind is Kind.BASKET:
            return self._basket(field)
        typed = None
        if guess:
            try:
                typed = self._ordered(survey, guess, proven)
            except RulebaseError:
                if field.name not in self._ignored and not (self._is_lenient(field) and guess.styles.doubt is None):
                    raise
        elif kind and not self._is_text(field):
            typed = self._stored(survey, kind)
        elif field.declared and field.declared.kind.ordered and not self._is_text(field):
            column = self._blank(field, field.declared.kind)
            typed = Typed(column, Reading(survey, column, styles_for(column.kind)[0]).sql(self.recoder))
        return typed or self._text(survey)

    def _stored(self, survey: Survey, kind: Kind) -> Typed | None:
        field = survey.field
        column = self._blank(field, kind)
        value = field.cell if field.checked else stored_sql(field, kind)
        if kind is not Kind.NUMBER and (moments := [read_as(kind, marker, "ymd") for marker in column.missing]):
            for moment in filter(None, moments):
                value = f"nullif({value}, {literal(moment)})"
        if field.checked:
            return Typed(replace(column, notation=field.checked.notation.strip(".")), without_markers(column, value))
        if kind is Kind.NUMBER and ("BIGINT" in field.type or "HUGEINT" in field.type or field.type.endswith(",0)")):
            least, most = self.raw.db.rows(f"SELECT min({field.cell}), max({field.cell}) FROM {self.raw.relation}")[0]
            if max(-(least or 0), most or 0) > MAX_EXACT:
                notice(f"Column '{field.name}' is read as text, since its numbers are too long to keep exactly.")
                return None
        try:
            require_finite(self.raw, field, column)
        except RulebaseError:
            if self._is_lenient(field):
                return None
            raise
        if kind is Kind.TIMESTAMP and "ZONE" not in field.type:
            # pandas has no type for dates, and keeps them as midnights.
            select = f"SELECT bool_and({value}::TIME = TIME '00:00') FROM {self.raw.relation}"
            if self.raw.db.value(select):
                return Typed(replace(column, kind=Kind.DATE), f"({value})::DATE")
        return Typed(column, finite_sql(field, column, value))

    def _ordered(self, survey: Survey, guess: _Guess, proven: Collection[str]) -> Typed | None:
        field, kind = survey.field, guess.kind
        if guess.share < 0.9 and not field.declared:
            self._report_mixed(survey, guess)
            return None
        given = "." if field.declared and kind is Kind.NUMBER else given_style(kind, self.options)
        style = settle(survey, kind, guess.styles, given, proven)
        reading = Reading(survey, self._blank(field, kind), style)
        if reading.has_times:
            reading = Reading(survey, self._blank(field, Kind.TIMESTAMP), style)
        if reading.odd:
            self._refuse_odd(reading, guess)
            return None
        column = replace(reading.column, notation=self._notation(reading, guess), spellings=spellings_of(reading))
        markers = [tidy(spelling) for spelling, value in reading.values.items() if value is None]
        column = replace(column, missing=tuple(dict.fromkeys((*column.missing, *markers))))
        return Typed(column, reading.sql(self.recoder))

    def _notation(self, reading: Reading, guess: _Guess) -> str:
        """Also tells the user how any unusual spelling was understood."""
        column, style = reading.column, reading.style
        matters = guess.styles.doubt is not None or guess.styles.proven is not None or "%" in style
        if column.kind is not Kind.NUMBER:
            zoned = (text for text, value in reading.values.items() if value and re.search(r":.*[-+]\d", text))
            if next(zoned, None):
                notice(f"Column '{column.name}': times with an offset are converted to UTC.")
            return style if matters else ""
        bare = reading.survey.known - reading.missing_rows - reading.unit_rows
        zeros = sum((reading.survey.few or {}).get(text, 0) for text, value in reading.values.items() if value == 0)
        if len(reading.units) > 1 or ("%" in reading.units and bare > zeros):
            examples = ", ".join(
                f"{shown(cell)} ({place})"
                for cell, place in self.raw.places(reading.survey.field, list(reading.units.values())[:2]).items()
            )
            raise RulebaseError(
                f"Column '{column.name}' mixes units: {examples}{' and bare numbers' * (len(reading.units) == 1)}. "
                f"Put them on one scale, or give --categorical or --ignore for this column."
            )
        for text, value in reading.values.items():
            if value is not None and not re.fullmatch(rf"\s*[-+]?[0-9]*[{style}]?[0-9]*([eE][-+]?[0-9]+)?\s*", text):
                notice(f"Column '{column.name}': read {shown(tidy(text))} as {spell(value)}, and others likewise.")
                break
        notation = (style if matters else ".") + next(iter(reading.units), "")
        return "" if notation == "." else notation

    def _refuse_odd(self, reading: Reading, guess: _Guess) -> None:
        """Stop, unless the column is better understood as text."""
        survey, field, kind = reading.survey, reading.survey.field, reading.column.kind
        odd = [tidy(cell) for cell in reading.odd]
        if kind is Kind.NUMBER and not field.declared and all(map(str.isdecimal, odd)):
            cells = known_cells(reading.column, survey.evidence)
            if all(map(str.isdecimal, cells)) and (len({*map(len, odd), *map(len, cells)}) == 1 or len(odd[0]) > 15):
                notice(f"Column '{field.name}' is read as text, since it holds codes such as {shown(odd[0])}.")
                return
        known = survey.known - reading.missing_rows
        styles = styles_for(kind)
        other = sum(
            rows for cell, rows in reading.odd.items() if all(read_as(kind, tidy(cell), s) is None for s in styles)
        )
        many = survey.few is None or len(set(reading.values.values()) - {None}) > MANY_VALUES
        if not field.declared and (not many or other > 0.05 * known):
            self._report_mixed(survey, guess)
            return
        marker = tidy(max(reading.odd, key=reading.odd.__getitem__))
        raise RulebaseError(
            f"Column '{field.name}' holds {kind}s, except for {reading.name_odd()}. Mend those cells; or give "
            f"--missing {shown(marker)} if it means missing, --categorical {shown(field.name)} to read the column "
            f"as text, or --ignore {shown(field.name)}."
        )

    def _report_mixed(self, survey: Survey, guess: _Guess) -> None:
        """Say that a column of measurements has become text. Among a few small numbers, a word is no surprise."""
        field = survey.field
        cells = known_cells(self._blank(field, guess.kind), survey.evidence)
        odd = sorted(text for text in cells if read_as(guess.kind, text, guess.styles.best[0]) is None)
        ordinary = [text for text in cells if text not in set(odd[:1000])] if len(cells) < 50 else list(cells)
        if len(ordinary) <= MANY_VALUES and all(map(str.isdecimal, ordinary)) and cells.total() > 2 * len(cells):
            return
        if field.name not in self._ignored:
            examples = f": {quoted(odd, 3)}" if odd else ""
            notice(
                f"Column '{field.name}' is read as text, since some cells are not {guess.kind}s{examples}. "
                "If those mean missing, name them with --missing."
            )

    def _text(self, survey: Survey) -> Typed:
        field = survey.field
        column = self._blank(field, Kind.TEXT)
        named = field.name in self.categorical
        if survey.few is None and survey.distinct > MAX_LISTED_IDENTIFIERS:
            unique = not named and categories.is_identifier(survey.distinct, survey.known, self.raw.size)
            if unique or field.name in self._ignored:
                return Typed(replace(column, identifier=True), categories.unlisted_sql(self.raw, column, survey.cell))
            if survey.distinct > MAX_VALUES:
                raise categories.too_many_values(self.raw, field)
        counts = survey.counts()
        categories.check_spellings(self.raw, field, counts)
        known = [rows for spelling, rows in counts.items() if spelling.strip() not in column.missing]
        column = replace(
            column, identifier=not named and categories.is_identifier(len(known), sum(known), self.raw.size)
        )
        column = categories.with_values(column, counts, named or column.notation == NUMERIC_ORDER)
        return Typed(column, self.recoder.recode_text(survey.cell, categories.resolve(column, counts)))

    def _basket(self, field: Field) -> Typed:
        column = self._blank(field, Kind.BASKET)
        counts = categories.item_counts(self.raw, field)
        column = categories.with_values(column, counts, column.notation == NUMERIC_ORDER)
        return Typed(column, categories.basket_sql(field, categories.resolve(column, counts)))


def spellings_of(reading: Reading) -> Mapping[str, str]:
    """`Column.spellings` of an ordered column, which class labels are restored from."""
    counts = reading.survey.few
    if counts is None or len(set(reading.values.values()) - {None}) > MAX_CATEGORIES:
        return {}
    rows: Counter[str] = Counter()
    exact = {}
    for spelling, value in reading.values.items():
        if value is not None:
            rows[tidy(spelling)] += counts[spelling]
            exact[tidy(spelling)] = spell(value)
    if all(text == value for text, value in exact.items()):
        return {}
    return {text: exact[text] for text in sorted(exact, key=lambda text: (-rows[text], text))}


def require_finite(raw: Raw, field: Field, column: Column) -> None:
    """Refuse infinities in a typed field, unless they are named as missing."""
    if field.type not in ("FLOAT", "DOUBLE", "DATE") and not field.type.startswith("TIMESTAMP"):
        return
    cell = field.cell
    if column.kind is Kind.NUMBER:
        test = f"isinf({cell})"
    else:
        test = f"{stored_sql(field, column.kind)} NOT BETWEEN '0001-01-01' AND '9999-12-31 23:59:59.999999'"
    for (text,) in raw.db.rows(f"SELECT DISTINCT {cell}::VARCHAR FROM {raw.relation} WHERE {test} ORDER BY 1 LIMIT 9"):
        if text not in column.missing:
            raise RulebaseError(
                f"{raw.place(field, text)}: '{field.name}' is {text}, which no threshold can be set by. "
                f"Mend it, or give --missing={text} if it means missing."
            )


def finite_sql(field: Field, column: Column, value: str) -> str:
    if infinite := [marker for marker in column.missing if marker.lstrip("-") in ("inf", "infinity")]:
        value = f"CASE WHEN {field.cell}::VARCHAR NOT IN ({', '.join(map(literal, infinite))}) THEN {value} END"
    return without_markers(column, value)
