"""What the verbs that make a version by hand share."""

import dataclasses
from collections.abc import Sequence
from typing import TYPE_CHECKING

from rulebase.api.base import Verbs
from rulebase.errors import RulebaseError
from rulebase.feedback import notice
from rulebase.model.columns import name_key
from rulebase.model.model import Model
from rulebase.store.file import Contents, RulebaseFile

if TYPE_CHECKING:
    from rulebase.api.revising import Draft, Saved


class Overtaken(RulebaseError):
    """Another command saved a version while this one worked on the one before."""


class SavingVerbs(Verbs):
    def update_dependants(self, model: str | None = None, *, message: str | None = None) -> list["Saved"]:
        """Give each model that chains from an earlier version of this one a version that chains from the latest."""
        from rulebase.api.dependants import chained_from, to_move
        from rulebase.api.drafting import Drafter

        while True:
            with self._scratch() as file:
                with file.reading() as contents:
                    latest = contents.models.get(contents.models.resolve(model).name)
                    drafter, drafts = Drafter(contents), []
                    newer = {name_key(latest.name): latest}
                    for old in to_move(contents.models, latest.name):
                        pins = [newer[key] for each in old.upstream if (key := name_key(each.name)) in newer]
                        moved = dataclasses.replace(chained_from(old, pins), version=0)
                        drafts.append(drafter.around(newer.setdefault(name_key(old.name), moved), old))
                if not drafts:
                    return []
                try:
                    why = message or f"Moved on to {latest.reference}"
                    return self._save_all(file, drafts, "update_dependants", why, by_hand=False)
                except Overtaken:
                    continue

    def _save_all(
        self,
        file: RulebaseFile,
        drafts: Sequence["Draft"],
        verb: str,
        message: str | None,
        refit: bool = False,
        by_hand: bool = True,
        exclusive: bool = True,
    ) -> list["Saved"]:
        """Finish drafts, each after those it chains from, and commit all or none. `refit` applies to the last."""
        from rulebase.api.dependants import left_behind
        from rulebase.api.revising import Difference, Saved, difference, finished, relinked

        models: dict[str, Model] = {}
        differences: list[Difference | None] = []
        for draft in drafts:
            model = finished(draft._replace(model=relinked(draft.model, models)), refit and draft is drafts[-1])
            old = draft.previous or (draft.baseline if draft.history else None)
            if old and not by_hand:
                model = dataclasses.replace(model, record=model.record._replace(edited=old.record.edited))
            models[name_key(model.name)] = model
            data = draft.dataset.name if draft.dataset else ""
            differences.append(difference(old, model, draft.table, data) if old else None)
        with file.writing() as contents:
            for draft, (key, model) in zip(drafts, models.items(), strict=True):
                if exclusive and getattr(contents.models.find(model.name), "version", 0) != len(draft.history):
                    raise Overtaken(f"Another command changed '{model.name}' meanwhile, so nothing was saved.")
                models[key] = contents.models.save(self._stamped(relinked(model, models), verb, message))
            saved = [
                Saved(
                    model,
                    changed and changed._replace(new=model.reference),
                    tuple(version.reference for version in left_behind(contents.models, model.name)),
                )
                for model, changed in zip(models.values(), differences, strict=True)
            ]
            for model in models.values():
                warn_if_pinned(contents, model)
        return saved

    def _with_dependants(self, saved: "Saved", update: bool) -> "Saved":
        if not (update and saved.dependants):
            return saved
        try:
            moved = self.update_dependants(saved.model.name)
        except RulebaseError as error:
            raise RulebaseError(
                f"Saved {saved.model.reference}, but could not move its dependants on. {error}"
            ) from error
        return saved._replace(dependants=(), others=(*saved.others, *moved))


def warn_if_pinned(contents: Contents, model: Model) -> None:
    chosen = contents.settings.get("model") or ""
    if chosen.startswith(f"{model.name}@"):
        notice(f"Commands still take {chosen}, which `use` chose. `use {model.name}` follows the latest version.")
