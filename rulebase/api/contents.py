"""Looking at what the file holds, choosing the defaults, and removing things."""

from typing import TYPE_CHECKING, Any, Literal

from rulebase.api.base import Verbs, data_behind
from rulebase.errors import RulebaseError, listed, suggestion
from rulebase.feedback import notice
from rulebase.model.model import Strategy
from rulebase.options import build
from rulebase.store.file import FORMAT_VERSION, Contents
from rulebase.store.settings import same_name

if TYPE_CHECKING:
    from rulebase.export.listing import Listing
    from rulebase.store.queries import QueryRows


class ContentsVerbs(Verbs):
    def info(self, *, data: str | None = None) -> dict[str, Any]:
        """The datasets with their columns, or just the one named, and the latest version of each model."""
        from rulebase.ingest.summary import summarise

        with self._scratch() as file:
            with file.reading() as contents:
                stored = [contents.datasets.get(name) for name in ([data] if data else contents.datasets.names())]
                tables = [contents.datasets.copy(dataset) for dataset in stored]
                versions = contents.models.latest()
                chosen = {what: contents.settings.get(what) for what in ("data", "model")}
            summaries = [summarise(table, dataset.target) for dataset, table in zip(stored, tables, strict=True)]
        datasets = [
            {"name": each.name, "version": each.version, "rows": each.rows, "target": each.target}
            | {"columns": summary.columns, "classes": summary.classes}
            for each, summary in zip(stored, summaries, strict=True)
        ]
        models = [
            {"name": each.name, "version": each.version, "algorithm": each.record.algorithm or None}
            | {"target": each.target or None, "strategy": each.strategy.value, "rules": each.rules, "size": each.size}
            | {"data": each.record.dataset or None, "edited": each.record.edited, "notes": list(each.record.notes)}
            for each in versions
        ]
        return {"format_version": FORMAT_VERSION, "use": chosen, "datasets": datasets, "models": models}

    def names(self) -> dict[str, list[str]]:
        """The names of the `models`, the `datasets` and their `columns`."""
        with self._scratch() as file, file.reading() as contents:
            datasets = contents.datasets.names()
            columns = {column.name: None for name in datasets for column in contents.datasets.get(name).columns}
            return {"models": contents.models.names(), "datasets": datasets, "columns": list(columns)}

    def rules(self, *, model: str | None = None, usage: bool = False, **filters: Any) -> "Listing":
        """A model's rules, filtered and sorted. With `usage`, also what each does on the training rows."""
        from rulebase.export.listing import Listing
        from rulebase.inference.selection import Selection, select_rules

        selection = build(Selection, filters, "rules")
        with self._scratch() as file:
            with file.reading() as contents:
                whole = contents.models.get(model)
                table = data_behind(contents, whole) if usage else None
            counts = None
            if usage:
                from rulebase.inference import alignment, evidence

                if whole.strategy is not Strategy.FIRST_MATCH:
                    raise RulebaseError(f"--usage is for first-match lists, and '{whole.name}' is {whole.strategy}.")
                if table is None or not whole.record.class_counts:
                    raise RulebaseError(
                        f"--usage needs rows with a known '{whole.target}', and this rulebase has none."
                    )
                counts = evidence.usage(whole, alignment.labelled(table, whole))
        return Listing(whole, select_rules(whole, selection), selection != Selection(), counts)

    def tree(self, model: str | None = None) -> str:
        """The pruned tree behind a c45 model, as text."""
        from rulebase.learners.c45 import tree_text

        if "tree" not in (found := self.model(model)).record.details:
            raise RulebaseError(f"Model '{found.name}' has no tree. `learn --algorithm c45` keeps one.")
        return tree_text(found)

    def use(self, name: str | None = None, *, model: str | None = None, data: str | None = None) -> dict[str, Any]:
        """Choose the model or dataset that verbs take when none is named, and give the choices in force."""
        choosing = name or model or data
        with self._scratch() as file, file.writing(create=False) if choosing else file.reading() as contents:
            model, data = _sorted_out(contents, name, model, data, prefer="model")
            if model:
                version = contents.models.resolve(model)
                contents.settings.set("model", version.reference if "@" in model else version.name)
            if data:
                contents.settings.set("data", contents.datasets.get(data).name)
            return {what: contents.settings.get(what) for what in ("model", "data")}

    def drop(self, name: str | None = None, *, model: str | None = None, data: str | None = None) -> dict[str, Any]:
        """Remove a dataset, or a model with all its versions, and give what was removed."""
        if not (name or model or data):
            raise RulebaseError("Name the model or dataset to drop. `info` lists them.")
        with self._scratch() as file, file.writing(create=False) as contents:
            model, data = _sorted_out(contents, name, model, data, prefer=None)
            if model and "@" in model:
                raise RulebaseError("A single version is never removed. Use `rollback`, or drop the whole model.")
            if model:
                contents.models.drop(model := contents.models.resolve(model).name)
            if data:
                contents.datasets.drop(dataset := contents.datasets.get(data))
                data = dataset.name
                if users := [each.name for each in contents.models.latest() if each.record.dataset == data]:
                    notice(f"Counted on '{data}', and still answering: {listed(users)}.")
        return {"model": model, "data": data}

    def sql(self, query: str) -> "QueryRows":
        """Run one read-only query. It sees the documented tables and views, and each dataset under its name."""
        from rulebase.store.queries import run_query

        with self._scratch() as file, file.reading() as contents:
            return run_query(contents, query)


def _sorted_out(
    contents: Contents, name: str | None, model: str | None, data: str | None, prefer: Literal["model"] | None
) -> tuple[str | None, str | None]:
    """Settle whether a bare name means a model or a dataset."""
    if not name:
        return model, data
    models, datasets = contents.models.names(), contents.datasets.names()
    is_model, is_data = same_name(name.partition("@")[0], models), same_name(name, datasets)
    if is_model and is_data and not prefer:
        raise RulebaseError(f"'{name}' names both a model and a dataset. Give it as --model or --data.")
    if not is_model and not is_data:
        raise RulebaseError(f"There is no model or dataset '{name}'. {suggestion(name, models + datasets)}")
    if model if is_model else data:
        raise RulebaseError(f"Name one {'model' if is_model else 'dataset'} at a time.")
    return (name, data) if is_model else (model, name)
