"""Writing and changing rules by hand.

Each verb saves a new version and gives a `Saved`. All take a `message` for the history, `refit` to estimate every
weight and probability again, and `update_dependants` to move on the models that chain from this one.
"""

import dataclasses
import os
import re
import shlex
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict, Unpack

from rulebase.api.saving import Overtaken, SavingVerbs
from rulebase.errors import RulebaseError
from rulebase.feedback import notice
from rulebase.files import PathLike
from rulebase.model import edits
from rulebase.model.edits import RuleId
from rulebase.model.model import Model
from rulebase.options import texts
from rulebase.store.settings import checked_name

if TYPE_CHECKING:
    from rulebase.api.drafting import Drafter
    from rulebase.api.revising import Saved


class Saving(TypedDict, total=False):
    model: str | None
    data: str | None
    message: str | None
    refit: bool
    update_dependants: bool


class EditingVerbs(SavingVerbs):
    def import_rules(
        self,
        source: PathLike | Mapping[str, Any] | None = None,
        *,
        text: str | None = None,
        using: str | Sequence[str] = (),
        replace: bool = False,
        **saving: Unpack[Saving],
    ) -> "Saved":
        """Read a model from a file or from `text`, in the rule language or JSON, or from a dict of that JSON.

        Its name is `model`, else that of its MODEL line, else the file's stem, else its target's.
        """
        from rulebase.api.rule_files import rule_file_text

        _check_keys(saving)
        if (source is None) == (text is None):
            raise RulebaseError("Give either a rule file or text=.")
        if not isinstance(source, str | os.PathLike | Mapping | None) or not isinstance(text, str | None):
            raise RulebaseError("Give a rule file's path, a dict of the JSON form, or text= as one string.")
        if source is None or isinstance(source, Mapping):
            saved = self._import(text if source is None else source, "", saving, texts(using), replace)
        elif "\n" in str(source) or re.match(r"(?i)IF .* THEN |ELSE .*=", str(source)):
            raise RulebaseError("This looks like rules, not a file's name. Use `add`, or text= in Python.")
        else:
            name = "" if str(source) == "-" else str(source)
            saved = self._import(rule_file_text(source), name, saving, texts(using), replace)
        return self._with_dependants(saved, saving.get("update_dependants", False))

    def edit(
        self,
        editor: Callable[[str], str] | None = None,
        *,
        retry: Callable[[RulebaseError], bool] | None = None,
        **saving: Unpack[Saving],
    ) -> "Saved | None":
        """Change a model's text in $EDITOR, or with a function. It gives None if nothing was changed.

        After a mistake the editor opens again for as long as `retry` says so.
        """
        from rulebase.api.rule_files import edited
        from rulebase.model.language.printer import model_lines, note_line

        _check_keys(saving)
        with self._scratch() as file, file.reading() as contents:
            base = contents.models.get(saving.get("model"))
            latest = contents.models.resolve(base.name).version
        _warn_if_earlier(base, latest)
        hint = f"Editing {base.reference}. A new rule needs nothing in brackets. Save and close to make a new version."
        text = "\n".join([note_line(hint), *model_lines(base, with_upstream=False), ""])

        def save(changed: str) -> "Saved":
            return self._import(changed, "", saving, (), False, base, latest)

        def remedy(path: str) -> str:
            return f"To save it: rulebase import {shlex.quote(str(self.path))} {path} --model {shlex.quote(base.name)}"

        saved = edited(text, save, editor, retry, remedy) or (save(text) if saving.get("refit") else None)
        return saved and self._with_dependants(saved, saving.get("update_dependants", False))

    def add(
        self,
        text: str,
        *,
        position: int | None = None,
        before: RuleId | None = None,
        after: RuleId | None = None,
        using: str | Sequence[str] = (),
        **saving: Unpack[Saving],
    ) -> "Saved":
        """Add a rule, last unless a place is given, or an ELSE. In a rulebase with no model, it starts one."""
        if not (self.path.exists() and self._has_models()):
            return self.import_rules(text=text, using=using, **saving)

        def apply(model: Model, drafter: "Drafter") -> Model:
            return edits.added(model, drafter.typed(model, text), edits.Place(position, before, after))

        return self._revise("add", apply, saving, texts(using))

    def change(
        self,
        rule: RuleId | None = None,
        text: str | None = None,
        *,
        comment: str | None = None,
        using: str | Sequence[str] = (),
        **saving: Unpack[Saving],
    ) -> "Saved":
        """Rewrite a rule or its comment. With no rule, only apply `using` or `refit`."""
        if (rule is None) != (text is None and comment is None) or (
            rule is None and not (using or saving.get("refit"))
        ):
            raise RulebaseError(
                "Name a rule and give its new text, as in: change r3 \"IF age > 60 THEN risk = 'high'\""
            )

        def apply(model: Model, drafter: "Drafter") -> Model:
            if rule is not None and text is not None:
                model = edits.rewritten(model, rule, drafter.typed(model, text))
            return model if rule is None or comment is None else edits.with_fields(model, [rule], comment=comment)

        return self._revise("change", apply, saving, texts(using))

    def move(
        self,
        rule: RuleId,
        position: int | None = None,
        *,
        before: RuleId | None = None,
        after: RuleId | None = None,
        **saving: Unpack[Saving],
    ) -> "Saved":
        """Put a rule at a position, counted from 1, or next to another."""
        return self._revise(
            "move", lambda model, _: edits.moved(model, rule, edits.Place(position, before, after)), saving
        )

    def disable(self, *rules: RuleId, **saving: Unpack[Saving]) -> "Saved":
        """Keep rules in the model, but let them decide nothing."""
        return self._revise("disable", lambda model, _: edits.switched(model, rules, enabled=False), saving)

    def enable(self, *rules: RuleId, **saving: Unpack[Saving]) -> "Saved":
        return self._revise("enable", lambda model, _: edits.switched(model, rules, enabled=True), saving)

    def delete(self, *rules: RuleId, **saving: Unpack[Saving]) -> "Saved":
        """Remove rules, or `default`. Earlier versions keep them."""
        return self._revise("delete", lambda model, _: edits.without(model, rules), saving)

    def _has_models(self) -> bool:
        with self._scratch() as file, file.reading() as contents:
            return bool(contents.models.names())

    def _import(
        self,
        given: Any,
        source: str,
        saving: Saving,
        using: Sequence[str],
        overwrite: bool,
        base: Model | None = None,
        latest: int = 0,
    ) -> "Saved":
        """`base` is the version that was opened in the editor, at a time when the newest was `latest`."""
        from rulebase.api.drafting import Drafter
        from rulebase.api.rule_files import rule_language
        from rulebase.model.language.header import sections

        with self._scratch() as file:
            with rule_language(given, source) as text:
                parts = sections(text, source)
                stated = parts[-1].reference.name if parts[-1].reference else ""
                name = base.name if base else saving.get("model") or stated or Path(source).stem or parts[-1].target
                name = checked_name(name or "rules", "model")
                with file.reading() if file.exists else nullcontext() as contents:
                    drafts = Drafter(contents, saving.get("data")).read(parts, name, using, overwrite, base)
            if base:
                drafts[-1] = drafts[-1]._replace(history=drafts[-1].history[:latest])
            verb, refit = "edit" if base else "import", saving.get("refit", False)
            *brought, saved = self._save_all(file, drafts, verb, saving.get("message"), refit, exclusive=bool(base))
        return saved._replace(others=tuple(brought))

    def _revise(
        self, verb: str, apply: Callable[[Model, "Drafter"], Model], saving: Saving, using: Sequence[str] = ()
    ) -> "Saved":
        """If another command saves a version first, the change is made again on that one."""
        from rulebase.api.dependants import chained_from
        from rulebase.api.drafting import Drafter

        _check_keys(saving)
        while True:
            with self._scratch() as file:
                with file.reading() as contents:
                    base, drafter = contents.models.get(saving.get("model")), Drafter(contents, saving.get("data"))
                    model = apply(chained_from(base, [drafter.upstream(name) for name in using]), drafter)
                    draft = drafter.around(dataclasses.replace(model, version=0), base)
                _warn_if_earlier(base, len(draft.history))
                try:
                    refit = saving.get("refit", False)
                    # A newer pin alone leaves a learned model one that can be learned again.
                    by_hand = refit or model.rules is not base.rules or len(model.upstream) > len(base.upstream)
                    [saved] = self._save_all(file, [draft], verb, saving.get("message"), refit, by_hand)
                except Overtaken:
                    continue
            return self._with_dependants(saved, saving.get("update_dependants", False))


def _check_keys(saving: Saving) -> None:
    if unknown := saving.keys() - Saving.__annotations__.keys():
        raise RulebaseError(
            f"There is no option '{min(unknown)}'. The options are: {', '.join(Saving.__annotations__)}."
        )


def _warn_if_earlier(base: Model, latest: int) -> None:
    if base.version != latest:
        notice(f"This starts from {base.reference}, so what later versions changed, up to @{latest}, is left out.")
