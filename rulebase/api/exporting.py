"""Exporting models."""

from rulebase.api.base import Verbs
from rulebase.errors import RulebaseError, listed
from rulebase.export.targets import TARGETS
from rulebase.files import PathLike, replacing


class ExportingVerbs(Verbs):
    def export(
        self,
        to: str | None = None,
        *,
        model: str | None = None,
        output: PathLike | None = None,
        table: str | None = None,
    ) -> str | None:
        """The model as the text of a target, or None if it is written to `output`."""
        from rulebase.export.rendering import prepare, render

        if to is None:
            raise RulebaseError(f"Say what to export to, with --to {listed(TARGETS)}.")
        if table is not None and to != "sql":
            raise RulebaseError("--table applies only to --to sql. Leave it out.")
        pieces = render(prepare(to, self.model(model), **({} if table is None else {"table": table})))
        if output is None:
            return "".join(pieces)
        with replacing(output, [self.path]) as draft, draft.open("w", encoding="utf-8", newline="") as file:
            file.writelines(pieces)
        return None
