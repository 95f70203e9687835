"""The HTML report."""

from collections.abc import Mapping
from contextlib import nullcontext
from typing import TYPE_CHECKING, Any

from rulebase.api.base import data_behind
from rulebase.api.evaluating import EvaluatingVerbs, Folding
from rulebase.errors import RulebaseError
from rulebase.feedback import notice, progress
from rulebase.files import PathLike, replacing
from rulebase.model.model import FEW_RULES, Model, Strategy
from rulebase.options import build, flag_of, names_of, take
from rulebase.table import Table

if TYPE_CHECKING:
    from rulebase.evaluation.metrics import Evaluation

MOST_CELLS_TO_REFIT = 300_000
"""A model is learned again on each fold unasked only where that is quick: a small table, and few rules."""


class ReportingVerbs(EvaluatingVerbs):
    def report(
        self,
        *,
        model: str | None = None,
        output: PathLike | None = None,
        test: Any = None,
        training_only: bool = False,
        **options: Any,
    ) -> str:
        """One self-contained HTML page about a model, which is also written to `output` if that is given.

        `test` and the options for folds are `evaluate`'s. The filters of `rules` choose the rules that it lists.
        """
        from rulebase.api.sources import as_sources, paths_among
        from rulebase.export.report.page import render
        from rulebase.export.report.rule_table import check_selection
        from rulebase.inference.selection import Selection, select_rules
        from rulebase.ingest.options import ReadOptions

        check_selection(selection := build(Selection, take(Selection, options), "report"))
        testing = {name: value for name, value in {"test": test, **options}.items() if value is not None}
        for name in testing:
            if name not in ("test", *names_of(Folding), *names_of(ReadOptions)):
                raise RulebaseError(f"report does not use {flag_of(name)}. Leave it out.")
            if training_only:
                raise RulebaseError(f"--training-only and {flag_of(name)} exclude each other. Give one of them.")
        inputs = [self.path, *paths_among([*as_sources(test), testing.get("fold_file")])]
        with nullcontext() if output is None else replacing(output, inputs) as draft, self._scratch() as file:
            with file.reading() as contents:
                found = contents.models.get(model)
                # Association rules, and a concept that the data has no column for, have no classes to count.
                data = data_behind(contents, found, exact=True) if found.record.class_counts else None
            select_rules(found, selection)  # A mistaken filter is refused before any folds are learned.
            held_out = None if training_only else self._held_out(found, data, testing)
            with progress("Writing the report"):
                page = render(found, data, held_out, selection)
            if draft:
                draft.write_text(page, encoding="utf-8", newline="")
        return page

    def _held_out(self, model: Model, data: Table | None, testing: Mapping[str, Any]) -> "Evaluation | None":
        from rulebase.learners.recipe import can_relearn

        if not testing and model.strategy is Strategy.ASSOCIATION:
            return None
        if not testing and (data is None or not can_relearn(model)):
            notice(
                "The report has no held-out accuracy. Give --test FILE with labelled rows that are new to the model."
            )
            return None
        if not testing and data and not _quick_to_refit(model, data):
            notice("The report shows training accuracy only. Give --folds 10 or --test FILE for held-out figures.")
            return None
        return self.evaluate(model=model.reference, **testing)[0]


def _quick_to_refit(model: Model, data: Table) -> bool:
    few_rules = all(len(link.rules) <= FEW_RULES for link in model.chain)
    return few_rules and data.size * len(data.columns) <= MOST_CELLS_TO_REFIT
