"""Loading data."""

import dataclasses
from typing import TYPE_CHECKING, Any, NamedTuple

from rulebase.api.base import Verbs
from rulebase.errors import RulebaseError, counted, listed
from rulebase.feedback import notice
from rulebase.model.columns import Column
from rulebase.options import build
from rulebase.store.datasets import Dataset
from rulebase.table import Table

if TYPE_CHECKING:
    from rulebase.api.sources import Source
    from rulebase.ingest.options import LoadOptions
    from rulebase.ingest.summary import Summary
    from rulebase.store.file import RulebaseFile


class Loaded(NamedTuple):
    dataset: Dataset
    summary: "Summary"
    changed: bool
    """False where the rulebase already held these rows."""

    def __repr__(self) -> str:
        rows, columns = counted(self.dataset.rows, "row"), counted(len(self.dataset.columns), "column")
        return f"<Loaded '{self.dataset.name}': {rows}, {columns}>"


class LoadingVerbs(Verbs):
    def load(
        self,
        source: Any,
        *,
        data: str | None = None,
        target: str | None = None,
        append: bool = False,
        replace: bool = False,
        **options: Any,
    ) -> Loaded:
        """Store a path, several paths, or a pandas, Polars or Arrow table as a dataset."""
        from rulebase.api.sources import Source, as_name, as_sources
        from rulebase.ingest.options import LoadOptions
        from rulebase.ingest.summary import summarise

        reading, sources = build(LoadOptions, options, "load"), as_sources(source)
        if append and replace:
            raise RulebaseError("--append and --replace exclude each other. Give one of them.")
        if not sources:
            raise RulebaseError("Give a file to load.")
        with self._scratch() as file:
            if append:
                found, previous = _appended(file, sources, reading, data, as_name(target))
            else:
                found, previous = Source.from_files(file, sources, reading, data, target, replace), None
            found.target = found.target or (found.stored and found.stored.target)
            found.table = dataclasses.replace(found.table, columns=_marked(found.table, reading))
            if found.stored:
                _report_unignored(found.stored.columns, found.table)
            summary = summarise(found.table, found.target)
            with file.writing() as contents:
                if previous and contents.datasets.get(previous.name).id != previous.id:
                    found.stored = previous  # so that saving refuses to lose the other command's rows
                dataset = contents.datasets.describe(found.save(contents), found.target, found.table.columns)
        for warning in summary.warnings:
            notice(warning)
        return Loaded(dataset, summary, changed=found.stored is None)


def _marked(table: Table, options: "LoadOptions") -> tuple[Column, ...]:
    ignored = table.named(options.ignore)
    return tuple(dataclasses.replace(each, ignored=True) if each.name in ignored else each for each in table.columns)


def _report_unignored(before: tuple[Column, ...], table: Table) -> None:
    if names := [each.name for each in before if each.ignored and not table.column(each.name).ignored]:
        notice(f"No longer ignored, since this load does not give --ignore for them: {listed(names)}.")


def _appended(
    file: "RulebaseFile", sources: list[Any], options: "LoadOptions", name: str | None, target: str | None
) -> tuple["Source", Dataset | None]:
    from rulebase.api.sources import Source
    from rulebase.ingest.sources import stem_of
    from rulebase.ingest.tables import append_table

    with file.reading() as contents:
        namesake = contents.datasets.find(stem_of(sources[0]))
        existing = Source.from_rulebase(contents, name or (namesake.name if namesake else None))
    table = append_table(file.db, existing.table, sources, options)
    target = table.column(target).name if target else existing.target
    return Source(existing.name, table, target, None, replace=True), existing.stored
