"""Exporting models."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rulebase.api.base import Verbs, data_behind
from rulebase.errors import RulebaseError
from rulebase.export.targets import TARGETS
from rulebase.feedback import notice
from rulebase.files import PathLike, replacing

if TYPE_CHECKING:
    from rulebase.export.formats.base import Format
    from rulebase.export.verification import Agreement


class ExportingVerbs(Verbs):
    def export(
        self,
        to: str | None = None,
        *,
        model: str | None = None,
        output: PathLike | None = None,
        table: str | None = None,
        template: PathLike | None = None,
        verify: bool = False,
        on_agreement: "Callable[[Agreement], object] | None" = None,
    ) -> str | None:
        """A model as the text of a target or of your own `template`, or None if it is written to `output`.

        The target may be left to the ending of `output`.
        With `verify` it first runs in the target's real engines. Any disagreement is an error, and nothing is written.
        Each engine's result is a notice, or else goes to `on_agreement`.
        """
        from rulebase.export.custom import render_custom
        from rulebase.export.rendering import render

        if to is None and template is None and output is not None:
            to = next((name for name, ending in TARGETS.items() if ending == Path(output).suffix.lower()), None)
        if (to is None) == (template is None):
            raise RulebaseError(f"Give either --to, with one of {', '.join(TARGETS)}, or --template FILE.")
        if table is not None and to != "sql":
            raise RulebaseError("--table applies only to --to sql. Leave it out.")
        if template is not None and verify:
            raise RulebaseError("--verify knows no engine for your own template. Leave it out.")

        def pieces() -> Iterable[str]:
            if template is not None:
                return [render_custom(template, self.model(model))]
            export = self._prepared(str(to), model, table)
            if not verify:
                return render(export)
            text = "".join(render(export))
            self._verify(export, text, on_agreement or (lambda agreement: notice(str(agreement))))
            return [text]

        if output is None:
            return "".join(pieces())
        inputs = [self.path] if template is None else [self.path, template]
        with replacing(output, inputs) as draft, draft.open("w", encoding="utf-8", newline="") as file:
            file.writelines(pieces())
        return None

    def _prepared(self, target: str, name: str | None, table: str | None) -> "Format":
        from rulebase.export.rendering import prepare

        options: dict[str, Any] = {} if table is None else {"table": table}
        with self._scratch() as file, file.reading() as contents:
            model = contents.models.get(name)
            if target == "sql" and (dataset := contents.datasets.find(model.record.dataset)):
                options["beside"] = [column.name for column in dataset.columns]
        return prepare(target, model, **options)

    def _verify(self, export: "Format", text: str, on_agreement: "Callable[[Agreement], object]") -> None:
        from rulebase.export.verification import generated_trials, judge, present_engines, stored_trials

        engines = present_engines(export.target)
        with self._scratch() as file:
            with file.reading() as contents:
                table = data_behind(contents, export.model)
            trials = stored_trials(export, table) + generated_trials(export.model)
        for engine in engines:
            if (agreement := judge(engine, text, export, trials)).disagreements:
                raise RulebaseError(f"{agreement} Nothing was written. Use another target, and report this fault.")
            on_agreement(agreement)
