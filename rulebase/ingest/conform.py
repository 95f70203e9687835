"""Reading a source by columns that are already known: a model's, or a dataset's that it is appended to."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from rulebase.errors import RulebaseError
from rulebase.ingest import categories
from rulebase.ingest.cells import check_unit, quoted, read_category, report_unseen, same_classes
from rulebase.ingest.inference import finite_sql, require_finite, spellings_of
from rulebase.ingest.limits import MAX_VALUES
from rulebase.ingest.notation import split_notation, styles_for
from rulebase.ingest.options import ReadOptions
from rulebase.ingest.ordered import Reading, Styles, compare_styles, given_style, known_cells, settle
from rulebase.ingest.raw import NUMERIC_ORDER, Field, Raw
from rulebase.ingest.recoding import Recoder, Typed
from rulebase.ingest.survey import Survey, Surveyor, stored_kind, stored_sql, text_sql
from rulebase.model.columns import Column, Kind, name_key, tidy

_DAYS = (Kind.DATE, Kind.TIMESTAMP)
_GLANCED_ROWS = 20_000


class Conformer:
    def __init__(self, raw: Raw, options: ReadOptions, appending: bool = False, target: str | None = None) -> None:
        self.raw = raw
        self.options = options
        self.appending = appending
        """Whether new spellings join the columns, rather than being reported as unseen."""
        self.target = target
        self.recoder = Recoder(raw)
        self._surveyor = Surveyor(raw)

    def convert(self, columns: Sequence[Column]) -> list[Typed]:
        if absent := [column.name for column in columns if name_key(column.name) not in self.raw.by_key]:
            raise RulebaseError(
                f"{self.raw.label} has no column {quoted(absent)}, which the model needs. Its columns are "
                f"{quoted(self.raw.names)}. Add what it lacks, with empty cells if the values are missing."
            )
        surveys = [Survey(self._surveyor, self.raw.by_key[name_key(column.name)]) for column in columns]
        styles = [self._styles(column, survey) for column, survey in zip(columns, surveys, strict=True)]
        proven = {each.proven for each in styles if each and each.proven}
        return [self._convert(*parts, proven) for parts in zip(columns, surveys, styles, strict=True)]

    def report_unseen(self, columns: Sequence[Column]) -> None:
        """For columns that cannot change an answer, so a look at the first rows will do."""
        found = [
            (column, field)
            for column in columns
            if column.kind is Kind.TEXT and column.values and not (column.identifier or column.ignored)
            if (field := self.raw.by_key.get(name_key(column.name)))
        ]
        if not found:
            return
        cells = ", ".join(f"{text_sql(field)} AS cell{position}" for position, (_, field) in enumerate(found))
        first_rows = f"SELECT {cells} FROM {self.raw.relation} LIMIT {_GLANCED_ROWS}"
        distinct = self.raw.db.rows(f"SELECT list_distinct(list(COLUMNS(*))) FROM ({first_rows})")[0]
        for (column, field), spellings in zip(found, distinct, strict=True):
            self._take_in(column, dict.fromkeys(spellings or (), 1), numeric=stored_kind(field) is Kind.NUMBER)

    def _styles(self, column: Column, survey: Survey) -> Styles | None:
        """None unless the field is text that must be read as an ordered kind."""
        kind = column.kind
        if not kind.ordered or _fits(survey.field, kind):
            return None
        stored = split_notation(kind, column.notation)[0]
        styles = styles_for(kind, given_style(kind, self.options), stored)
        return compare_styles(kind, known_cells(column, survey.evidence), styles)

    def _convert(self, column: Column, survey: Survey, styles: Styles | None, proven: Collection[str]) -> Typed:
        field = survey.field
        if styles:
            return self._ordered(column, survey, styles, proven)
        if column.kind is Kind.TEXT:
            return self._text(column, survey)
        if column.kind is Kind.BASKET:
            column, values = self._take_in(column, categories.item_counts(self.raw, field), numeric=False)
            return Typed(column, categories.basket_sql(field, values))
        if self.appending:
            require_finite(self.raw, field, column)
            timed = (
                f"SELECT bool_or({stored_sql(field, Kind.TIMESTAMP)}::TIME <> TIME '00:00') FROM {self.raw.relation}"
            )
            if column.kind is Kind.DATE and self.raw.db.value(timed):
                column = replace(column, kind=Kind.TIMESTAMP, spellings={})
        value = finite_sql(field, column, stored_sql(field, column.kind))
        self._check_scale(column, value)
        return Typed(column, value)

    def _check_scale(self, column: Column, value: str) -> None:
        """A spreadsheet holds what it shows as 30% as 0.3, where a text file's 30% was read as 30."""
        if split_notation(column.kind, column.notation)[1] != "%":
            return
        typical = self.raw.db.value(f"SELECT quantile_disc(nullif(abs({value}), 0), 0.5) FROM {self.recoder.relation}")
        if typical and typical < 1:
            raise RulebaseError(
                f"'{column.name}' was loaded with % signs, but {self.raw.label} has bare numbers such as {typical:g}, "
                f"which could be {typical:g}% or {100 * typical:g}%. Give them as text with % signs, as in a CSV file."
            )

    def _ordered(self, column: Column, survey: Survey, styles: Styles, proven: Collection[str]) -> Typed:
        kind = column.kind
        given = "." if survey.field.declared and kind is Kind.NUMBER else given_style(kind, self.options)
        style = settle(survey, kind, styles, given, proven, split_notation(kind, column.notation)[0])
        reading = Reading(survey, column, style)
        if reading.has_times and self.appending:
            reading = Reading(survey, column := replace(column, kind=Kind.TIMESTAMP, spellings={}), style)
        if reading.odd:
            remedy = (
                " If they are codes, load all the files together with --replace and --categorical." * self.appending
            )
            if kind in _DAYS:
                remedy = " For another spelling, give a --date-format such as %Y%m%d."
            raise RulebaseError(
                f"Column '{column.name}' holds {kind}s, but not in {reading.name_odd()}. "
                f"Mend those cells, or leave them empty if they are missing.{remedy}"
            )
        for unit, spelling in reading.units.items():
            try:
                check_unit(column, unit, spelling)
            except RulebaseError as error:
                raise RulebaseError(f"{self.raw.place(survey.field, spelling)}: {error}") from None
        if self.appending and column.spellings:
            # Labels keep the spelling that they had.
            column = replace(column, spellings={**column.spellings, **spellings_of(reading), **column.spellings})
        value = reading.sql(self.recoder)
        if not reading.units:
            self._check_scale(column, value)
        return Typed(column, value)

    def _text(self, column: Column, survey: Survey) -> Typed:
        if column.identifier and not column.values:
            return Typed(column, categories.tidy_sql(column, survey.cell))
        if (counts := survey.spellings(MAX_VALUES)) is None:
            if column.identifier:
                return self._text(replace(column, values=(), spellings={}), survey)
            raise categories.too_many_values(self.raw, survey.field)
        categories.check_spellings(self.raw, survey.field, counts)
        column, values = self._take_in(column, counts, numeric=stored_kind(survey.field) is Kind.NUMBER)
        return Typed(column, self.recoder.recode_text(survey.cell, values))

    def _take_in(
        self, column: Column, counts: Mapping[str, int], numeric: bool
    ) -> tuple[Column, Mapping[str, str | None]]:
        """The column with any new values listed, and the value of each spelling."""
        numbered = column.notation == NUMERIC_ORDER
        if self.appending and not numeric:
            column = categories.with_values(_with_accepted(column, counts), counts, numbered)
            return column, categories.resolve(column, counts)
        values = {spelling: read_category(column, spelling, numeric=numeric) for spelling in counts}
        unseen = {value for value in values.values() if value is not None and value not in column.accepted}
        if unseen and column.name == self.target:
            classes = same_classes(column, unseen)
            values = {spelling: value and classes.get(value, value) for spelling, value in values.items()}
            unseen -= classes.keys()
        if unseen:
            if not self.appending:
                report_unseen(column, unseen)
            column = replace(column, values=categories.in_order([*column.values, *unseen], numbered))
        return column, values


def _with_accepted(column: Column, spellings: Collection[str]) -> Column:
    """Appended rows mean by 1.0 what a query would. Case is left to `with_values`, which reports it."""
    others = {
        text: value
        for text in map(tidy, spellings)
        if (value := column.accepted.get(text, text)).casefold() != text.casefold()
    }
    return replace(column, spellings={**column.spellings, **others})


def _fits(field: Field, kind: Kind) -> bool:
    """Whether a cast gives the field's values as that kind."""
    stored = Kind.NUMBER if field.type == "BOOLEAN" else stored_kind(field)
    return stored is kind or (stored in _DAYS and kind in _DAYS)
