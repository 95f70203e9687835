"""How to learn a model, such that it can be done again on other rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from rulebase.counting.tidlists import TidlistCache
from rulebase.database import identifier
from rulebase.errors import RulebaseError
from rulebase.feedback import notice
from rulebase.inference.alignment import aligned, with_derived
from rulebase.inference.batch import require_classifier
from rulebase.inference.calibration import calibrated
from rulebase.learners.registry import LEARNERS, fit, learner_options
from rulebase.learners.training import Training
from rulebase.model.columns import Column, name_key
from rulebase.model.model import Model
from rulebase.table import Table


@dataclass(frozen=True)
class Recipe:
    algorithm: str
    options: Any
    target: str
    inputs: tuple[Column, ...]
    """As the learner reads them: a column of numbers may be named here as text."""
    upstream: tuple["Upstream", ...] = ()
    """A recipe stands for an upstream model that is learned again with this one."""

    @classmethod
    def of(cls, model: Model) -> "Recipe":
        """The recipe that made a model. Upstream models learned from the same data are learned again too."""
        require_classifier(model)
        if not can_relearn(model):
            raise RulebaseError(
                f"Model '{model.name}' was written or edited by hand, so cross-validation cannot learn it again. "
                "Give --test FILE with labelled rows that it has not seen."
            )
        record = model.record
        options = learner_options(record.algorithm, record.options)
        # A learner may keep a column out of its model, such as the rows' weights.
        inputs = tuple(map(Column.from_json, record.details.get("unused_columns", ())))
        upstream = tuple(_held_out(each, record.dataset) for each in model.upstream)
        return cls(record.algorithm, options, model.target, model.columns + inputs, upstream)

    def training(self, table: Table, upstream: Sequence[Model] = (), cache: TidlistCache | None = None) -> Training:
        derived = {model.target for model in upstream}
        table = aligned(table, [column for column in self.inputs if column.name not in derived])
        table = with_derived(table.with_categories(self.target), upstream)
        target = table.column(self.target)
        inputs = tuple(table.column(column.name) for column in self.inputs)
        # The cache is keyed by the stored rows, which say nothing of what an upstream model concludes.
        return Training(
            table.where(f"{identifier(target.name)} IS NOT NULL"), target, inputs, None if upstream else cache
        )

    def fit(self, table: Table, cache: TidlistCache | None = None) -> Model:
        upstream = _fitted(self.upstream, table)
        training = self.training(table, upstream, cache)
        if len(training.classes) < 2:  # a fold can lack a rare class
            return calibrated(training.model((), training.majority), training.table)
        model = fit(self.algorithm, training, self.options)
        kept = {name_key(column.name) for column in model.columns}
        if unused := [column.to_json() for column in training.inputs if name_key(column.name) not in kept]:
            model = replace(
                model, record=model.record._replace(details={**model.record.details, "unused_columns": unused})
            )
        return replace(model, upstream=upstream)


@dataclass(frozen=True)
class Relinked:
    """A model that stays as it is, over upstream models that may be learned again."""

    model: Model
    upstream: tuple["Upstream", ...]

    def fit(self, table: Table) -> Model:
        return replace(self.model, upstream=_fitted(self.upstream, table))


Upstream = Model | Recipe | Relinked


def can_relearn(model: Model) -> bool:
    return not model.record.edited and model.record.algorithm in LEARNERS


def _fitted(upstream: Sequence[Upstream], table: Table) -> tuple[Model, ...]:
    return tuple(each if isinstance(each, Model) else each.fit(table) for each in upstream)


def _held_out(model: Model, dataset: str) -> Upstream:
    """A model learned from the dataset under test has seen the test rows, however far up the chain it is."""
    if model.record.algorithm in LEARNERS and model.record.dataset == dataset:
        if can_relearn(model):
            return Recipe.of(model)
        notice(
            f"{model.reference} was learned from these rows and then edited, so it cannot be learned again on each "
            "fold, which flatters the figures. Give --test FILE with new rows."
        )
    return Relinked(model, tuple(_held_out(each, dataset) for each in model.upstream))
