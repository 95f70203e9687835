"""The dataset that a verb works on: read from files and not yet saved, or copied from the rulebase."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from rulebase.cluster.options import Cluster
from rulebase.errors import RulebaseError
from rulebase.ingest.options import LoadOptions
from rulebase.options import build, flag_of
from rulebase.store.datasets import Dataset
from rulebase.store.file import Contents, RulebaseFile
from rulebase.table import Table

if TYPE_CHECKING:
    from rulebase.counting.tidlists import TidlistCache

_MOST_CACHED_ROWS = 2_000_000


def as_sources(source: Any) -> list[Any]:
    """One path or frame, or several paths. A list of dicts or of baskets is one table."""
    if isinstance(source, list | tuple) and not (
        source and isinstance(source[0], Mapping | list | tuple | set | frozenset)
    ):
        return list(source)
    return [] if source is None else [source]


def as_name(column: Any) -> str | None:
    """A frame's columns may be named by numbers, 0 among them."""
    return None if column is None else str(column)


def paths_among(sources: Sequence[Any]) -> list[Any]:
    return [source for source in sources if isinstance(source, str | os.PathLike)]


@dataclass
class Source:
    name: str
    table: Table
    target: str | None
    """The class column that was named at loading, by the user or by the file's format."""
    stored: Dataset | None = None
    """The dataset in the file that holds these very rows, if there is one."""
    replace: bool = False

    @classmethod
    def from_rulebase(cls, contents: Contents, name: str | None) -> "Source":
        dataset = contents.datasets.get(name)
        return cls(dataset.name, contents.datasets.copy(dataset), dataset.target, dataset)

    @classmethod
    def from_files(
        cls,
        file: RulebaseFile,
        sources: Sequence[Any],
        options: LoadOptions,
        name: str | None,
        target: str | None,
        replace_data: bool,
    ) -> "Source":
        """Read files, and refuse now, before any long search, what `save` would refuse."""
        from rulebase.ingest.tables import read_table

        if file.exists:
            with file.reading():  # A file that is no rulebase is the likelier mistake, and quicker to find.
                pass
        loaded = read_table(file.db, sources, options, target := as_name(target))
        target = loaded.table.column(target).name if target else loaded.target
        source = cls(name or loaded.name, loaded.table, target, None, replace_data)
        if file.exists:
            with file.reading() as contents:
                source.stored = source._same_rows(contents)
        return source

    @classmethod
    def for_search(
        cls,
        file: RulebaseFile,
        source: Any,
        load_options: Mapping[str, Any],
        name: str | None,
        target: str | None,
        replace_data: bool,
        cluster: Cluster | None = None,
    ) -> "Source":
        """For `learn` and `mine`: the files given, else a stored dataset. The caller applies `ignore`."""
        options = build(LoadOptions, load_options, "load")
        if cluster:
            if name:
                raise RulebaseError("With --engine spark the rows stay where they are, so --data has nothing to name.")
            frame = cluster.frame(as_sources(source))  # which says so if the extra is not installed
            from rulebase.cluster.reading import read_distributed

            return Unstored("", read_distributed(file.db, frame, options, target), target)
        if sources := as_sources(source):
            found = cls.from_files(file, sources, options, name, target, replace_data)
            if found.stored:  # what `load` was told still holds
                found.target = found.target or found.stored.target
                found.table = replace(found.table, columns=found.stored.columns)
            return found
        for option, value in load_options.items():
            if value is not None and option not in ("ignore", "categorical"):
                raise RulebaseError(f"{flag_of(option)} says how to read a file, but no file was given.")
        with file.reading() as contents:
            return cls.from_rulebase(contents, name)

    def _same_rows(self, contents: Contents) -> Dataset | None:
        existing = contents.datasets.find(self.name)
        if existing and contents.datasets.holds(existing, self.table):
            return existing
        if existing and not self.replace:
            raise RulebaseError(
                f"Dataset '{existing.name}' already holds different data, or the same file read with other options. "
                "Give --replace to overwrite it, or --data to choose another name."
            )
        return None

    def save(self, contents: Contents) -> Dataset:
        """The dataset in the file that holds these rows, stored now if need be."""
        if self.stored and self.stored.id == getattr(contents.datasets.find(self.name), "id", None):
            return self.stored
        if self.stored:
            raise RulebaseError(f"Dataset '{self.name}' was changed by another command meanwhile. Run this one again.")
        return self._same_rows(contents) or contents.datasets.save(self.name, self.table, self.target)

    def cache(self, file: RulebaseFile) -> "TidlistCache":
        """After the search, `save_cache` keeps whatever it built."""
        from rulebase.counting.tidlists import TidlistCache

        def fetch(key: str) -> Any:
            if self.stored is None:
                return None
            with file.reading() as contents:
                return contents.datasets.copy_tidlists(self.stored.id, key)

        return TidlistCache(fetch)


class Unstored(Source):
    """Rows on a cluster. Only the rules learned from them reach the file."""

    def save(self, contents: Contents) -> Dataset:
        return Dataset(0, "", 0, self.target, self.table.size, "", self.table.columns)


def save_cache(contents: Contents, dataset: Dataset, cache: "TidlistCache") -> None:
    # Replacing a long table's cache would hold the file, and memory, for longer than building it anew takes.
    if cache.built and dataset.rows <= _MOST_CACHED_ROWS:
        contents.datasets.save_tidlists(dataset.id, cache.built)


def check_replaceable(contents: Contents, name: str, replace_model: bool) -> None:
    """A search never takes the place of someone's hand work unasked."""
    existing = contents.models.find(name)
    if existing and existing.record.edited and not replace_model:
        raise RulebaseError(
            f"Model '{existing.name}' was written or edited by hand. Give --model to choose another name, "
            "or --replace to put the new rules in its place (its earlier versions are kept)."
        )
