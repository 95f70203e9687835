"""A model's history: listing its versions, comparing two, and restoring one."""

from os import PathLike
from typing import TYPE_CHECKING, Any

from rulebase.api.base import data_behind
from rulebase.api.saving import Overtaken, SavingVerbs, warn_if_pinned
from rulebase.errors import RulebaseError
from rulebase.feedback import notice
from rulebase.model.model import Model, Strategy
from rulebase.options import build
from rulebase.store.file import RulebaseFile
from rulebase.store.models import Models, Version
from rulebase.table import Table

if TYPE_CHECKING:
    from rulebase.api.revising import Difference, Saved

VersionName = str | int


class VersionVerbs(SavingVerbs):
    def history(self, model: str | None = None) -> list[dict[str, Any]]:
        """Every version, oldest first. With `NAME@VERSION`, those up to that one."""
        with self._scratch() as file, file.reading() as contents:
            chosen = contents.models.resolve(model)
            versions = contents.models.history(chosen.name)[: chosen.version if "@" in (model or "") else None]
            names = contents.models.names() if any(each.upstream_ids for each in versions) else []
            references = {each.id: each.reference for name in names for each in contents.models.history(name)}
        return [
            {"model": each.name, "version": each.version, "time": each.record.created}
            | {"rules": each.rules, "size": each.size, "edited": each.record.edited}
            | {"using": [references[pin] for pin in each.upstream_ids]}
            | {"message": each.record.message or None, "command": each.record.command}
            for each in versions
        ]

    def diff(
        self,
        old: VersionName | None = None,
        new: VersionName | None = None,
        *,
        model: str | None = None,
        data: str | None = None,
        test: Any = None,
        rows: int | None = None,
        **options: Any,
    ) -> "Difference":
        """The rules that differ, and the rows whose answer does: all of them, or the first `rows`.

        `old` and `new` are version numbers or models. By default they are the model and its version before.
        The rows are those of `test`, a file or frame, else of the dataset `data`, else the model's own.
        """
        from rulebase.api.revising import Difference, difference
        from rulebase.inference.changes import changes
        from rulebase.inference.effect import effect

        if test is not None and data:
            raise RulebaseError("Give either --test or --data.")
        if rows is not None and not (isinstance(rows, int) and rows >= 0):
            raise RulebaseError("--rows is how many changed rows to list. Give a whole number, from 0.")
        if test is None and any(value is not None for value in options.values()):
            raise RulebaseError("Options on how to read a file need --test FILE. Leave them out.")
        with self._scratch() as file:
            with file.reading() as contents:
                first, second = map(contents.models.load, _pair(contents.models, old, new, model))
                table, name = None, ""
                if data:
                    table, name = contents.datasets.copy(dataset := contents.datasets.get(data)), dataset.name
                for each in (second, first) if test is None else ():
                    if table is None:
                        table, name = data_behind(contents, each), each.record.dataset
            associations = Strategy.ASSOCIATION in (first.strategy, second.strategy)
            if associations and (test is not None or data):
                raise RulebaseError("Association rules are compared as rules only. Leave out --test and --data.")
            if test is None and not data:
                if table is None and not associations:
                    notice("There is no data to compare the answers on. Give --test FILE or --data NAME.")
                return difference(first, second, table, name, rows)
            table = table or _test_rows(file, first, second, test, options)
            answers = effect(
                first, second, table, name or (str(test) if isinstance(test, str | PathLike) else "test"), rows
            )
            return Difference(first.reference, second.reference, changes(first, second), answers)

    def rollback(
        self,
        version: VersionName | None = None,
        *,
        model: str | None = None,
        message: str | None = None,
        update_dependants: bool = False,
    ) -> "Saved":
        """Restore a version, by default the one before the latest, as a new version."""
        from rulebase.api.dependants import left_behind
        from rulebase.api.revising import Saved, difference

        with self._scratch() as file:
            with file.reading() as contents:
                wanted = _version(contents.models, version, model)
                latest = contents.models.resolve(wanted.name)
                if model and contents.models.resolve(model).name != latest.name:
                    raise RulebaseError(f"'{version}' is not a version of '{model}'. Give a number, or one model.")
                if not (_is_number(version) or "@" in str(version or model)):
                    wanted = _before(contents.models, latest, "restore")
                if wanted.version == latest.version:
                    raise RulebaseError(f"{latest.reference} is already the latest. `history` lists the others.")
                restored = contents.models.load(wanted, every_itemset=True)
                replaced, table = contents.models.load(latest), data_behind(contents, restored)
            found = difference(replaced, restored, table, restored.record.dataset)
            with file.writing(create=False) as contents:
                if contents.models.resolve(latest.name).id != latest.id:
                    raise Overtaken(f"Another command changed '{latest.name}' meanwhile. See `history`, and try again.")
                stamped = self._stamped(restored, "rollback", message or f"Restored version {wanted.version}")
                saved = contents.models.save(stamped)
                dependants = tuple(each.reference for each in left_behind(contents.models, saved.name))
                warn_if_pinned(contents, saved)
        result = Saved(saved, found._replace(new=saved.reference), dependants)
        return self._with_dependants(result, update_dependants)


def _is_number(name: VersionName | None) -> bool:
    return str(name).removeprefix("@").isdecimal()


def _version(models: Models, name: VersionName | None, model: str | None) -> Version:
    """A number is a version of `model`; anything else names a model."""
    if not _is_number(name):
        return models.resolve(model if name is None else str(name))
    return models.resolve(f"{(model or '').partition('@')[0]}@{str(name).removeprefix('@')}")


def _before(models: Models, version: Version, purpose: str) -> Version:
    if version.version == 1:
        raise RulebaseError(f"{version.reference} is the first version, so there is none before it to {purpose}.")
    return models.resolve(f"{version.name}@{version.version - 1}")


def _pair(models: Models, old: VersionName | None, new: VersionName | None, model: str | None) -> list[Version]:
    if old is None:
        second = _version(models, new, model)
        return [_before(models, second, "compare with"), second]
    first = _version(models, old, model)
    if new is not None or model:
        return [first, _version(models, new, model or first.name)]
    latest = models.resolve(first.name)
    named_only = not _is_number(old) and "@" not in str(old)
    return [_before(models, latest, "compare with") if named_only else first, latest]


def _test_rows(file: RulebaseFile, old: Model, new: Model, source: Any, options: Any) -> Table:
    from rulebase.ingest.options import ReadOptions
    from rulebase.ingest.queries import read_like
    from rulebase.model.columns import name_key

    needed = {name_key(column.name): column for column in (*old.inputs, *new.inputs)}
    return read_like(file.db, source, list(needed.values()), build(ReadOptions, options, "diff"), [new.conclusion])
