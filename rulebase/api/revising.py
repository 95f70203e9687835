"""Finishing a hand-changed model, saving it, and comparing it with what it replaces."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from rulebase.database import identifier
from rulebase.errors import RulebaseError, counted, listed
from rulebase.feedback import notice
from rulebase.inference.changes import Change, changes
from rulebase.inference.effect import Effect, effect, with_classes
from rulebase.inference.revision import carried
from rulebase.model.chains import check_chain
from rulebase.model.columns import name_key, spell
from rulebase.model.language.printer import rule_text
from rulebase.model.model import FEW_RULES, OPEN_COLUMNS, Model, Record, Strategy
from rulebase.model.rules import Rule
from rulebase.store.datasets import Dataset
from rulebase.store.models import Version
from rulebase.table import Table

ROWS_SHOWN = 10
_LAST_ID = "last_id"
_ROUNDING = 0.005
"""How far a typed probability may be above the true one."""


class Draft(NamedTuple):
    model: Model
    baseline: Model | None
    """The version that its figures were written for."""
    dataset: Dataset | None
    table: Table | None
    history: tuple[Version, ...]
    """The versions under its name when it was read."""
    previous: Model | None = None
    """The version that it replaces, where that may not be the baseline."""


class Difference(NamedTuple):
    old: str
    new: str
    changes: list[Change]
    effect: Effect | None
    """None for association rules, and where there are no rows to compare on."""

    def __repr__(self) -> str:
        rows = f", another answer on {counted(self.effect.changed, 'row')}" if self.effect else ""
        return f"<Difference {self.old} -> {self.new}: {counted(len(self.changes), 'change')}{rows}>"

    def to_json(self) -> dict[str, Any]:
        rows = self.effect._asdict() if self.effect else dict.fromkeys(Effect._fields)
        return {"old": self.old, "new": self.new, "changes": [each._asdict() for each in self.changes], **rows}


class Saved(NamedTuple):
    """A new version."""

    model: Model
    difference: Difference | None
    """None for a first version."""
    dependants: tuple[str, ...] = ()
    """The models that still chain from an earlier version."""
    others: tuple["Saved", ...] = ()
    """Saved with it: upstream models that its text brought, and dependants that were moved on."""


def finished(draft: Draft, refit: bool = False) -> Model:
    """With ids, evidence and parameters. Only those of changed rules are estimated, unless `refit` is asked."""
    check_chain(draft.model)
    last_id = max([0, *(each.record.details.get(_LAST_ID, each.rules) for each in draft.history)])
    model, stale = carried(draft.model, baseline := draft.baseline, last_id)
    _check_figures(model, baseline)
    untouched = baseline is not None and _answers_alike(baseline, model)
    last_id = max([last_id, *(rule.id for rule in model.rules)])
    model = replace(model, record=_record(model.record, baseline, untouched, last_id))
    if baseline and model.default and not untouched:  # It counts the rows that the rules leave over.
        model = replace(model, default=model.default._replace(matched=None, correct=None))
    dataset, record = draft.dataset, model.record
    same_data = dataset and (dataset.name, dataset.version) == (record.dataset, record.dataset_version)
    unweighed = {rule.id: place for place, rule in enumerate(model.rules, 1) if rule.lacks_weight}
    has_classes = False
    if draft.table and dataset and (refit or unweighed or not (untouched and same_data)):
        model, has_classes = _counted(model, draft.table, dataset, set(unweighed), stale, refit)
    elif refit:
        raise RulebaseError("--refit needs data, and no dataset holds these columns. `load` it first.")
    if unweighed and not has_classes:
        word = "POINTS +5" if model.strategy is Strategy.WEIGHTED_SUM else "WEIGHT 0.9"
        raise RulebaseError(
            f"Rule {min(unweighed.values())} in the list has no weight, and there are no rows with "
            f"a class to fit one on. End it with one, as in {word}."
        )
    was = baseline and baseline.default and baseline.default.label
    if model.weighted and model.scoring.all_compete and baseline and model.default and model.default.label != was:
        notice("ELSE decides nothing while all classes compete. To favour a class, raise its START points.")
    return model if len(model.rules) > FEW_RULES else replace(model, rules=tuple(model.rules))


def _check_figures(model: Model, baseline: Model | None) -> None:
    """Refuse figures that would not mean what their writer thinks."""
    for rule in (each for each in model.with_default if each.others):
        shares = dict(rule.others)
        if rule.label in shares or (rule.probability or 0) + sum(shares.values()) > 1 + _ROUNDING * (len(shares) + 1):
            raise RulebaseError(
                f"The probabilities of `{rule_text(model, rule)}` name its class twice, or add up to more than 1. "
                "Correct them, or remove them to have them estimated."
            )
    if baseline and baseline.strategy is Strategy.WEIGHTED_SUM and not baseline.scoring.all_compete:
        against = _counting_against(model)
        if against and not model.scoring.all_compete and not _counting_against(baseline):
            raise RulebaseError(
                f"`{rule_text(model, against[0])}` would make '{against[0].label}' win where no other rule matches, "
                "since only classes with a matching rule compete. Give the points to another class; or, with `edit`, "
                "add ALL COMPETE to the STRATEGY line and put the class that should win a tie first on the TARGET line."
            )


def _counting_against(model: Model) -> list[Rule]:
    return [rule for rule in model.listed if (rule.weight or 0) < 0] if model.strategy is Strategy.WEIGHTED_SUM else []


def _answers_alike(old: Model, new: Model) -> bool:
    def essence(model: Model) -> Any:
        rules = [(rule[:5], rule.weight) for rule in model.with_default]
        pins = [each.reference for each in model.upstream]
        return rules, pins, model.strategy, model.scoring, model.classes, [(c.name, c.kind) for c in model.tested]

    return len(old.rules) == len(new.rules) and essence(old) == essence(new)


def _record(written: Record, baseline: Model | None, untouched: bool, last_id: int) -> Record:
    """What a learner recorded, such as its tree, is dropped once it no longer describes the rules."""
    old = baseline.record if baseline else Record()
    kept = old if old.algorithm == written.algorithm else Record()
    details = {**(kept.details if untouched else {}), _LAST_ID: last_id}
    details[OPEN_COLUMNS] = list(written.details.get(OPEN_COLUMNS, ()))
    counted = written if written.rows else old
    return written._replace(
        options=kept.options,
        notes=kept.notes,
        details=details,
        rows=counted.rows,
        class_counts=counted.class_counts,
        dataset=old.dataset,
        dataset_version=old.dataset_version,
        edited=True,
    )


def _counted(
    model: Model, table: Table, dataset: Dataset, absent: set[int], stale: Collection[int], refit: bool
) -> tuple[Model, bool]:
    """Also whether the rows had classes, so that the `absent` weights could be fitted."""
    from rulebase.inference.recounting import readable, recounted, with_probabilities
    from rulebase.model.rule_array import RuleArray

    model = replace(model, rules=RuleArray.of(model.rules))
    try:
        table = readable(table, model)
    except RulebaseError as error:
        if refit:
            raise RulebaseError(f"Cannot refit on '{dataset.name}'. {error}") from error
        notice(f"The rules were not counted on '{dataset.name}': {_cause(error)}.")
        return model, False
    model = replace(model, record=model.record._replace(dataset=dataset.name, dataset_version=dataset.version))
    classed = with_classes(table, model) if model.target else None
    if classed is None:
        if refit and model.target:
            raise RulebaseError(f"--refit needs rows with a class, and '{dataset.name}' has none for '{model.target}'.")
        return recounted(model, table, has_classes=False), False
    classed = classed.where(f"{identifier(model.target)} IS NOT NULL")
    model = recounted(model, classed, has_classes=True)
    if model.weighted and (absent or stale or refit):
        model = _weighed(model, classed, absent, stale, refit)
    return with_probabilities(model, classed, refit), True


def _weighed(model: Model, table: Table, absent: set[int], stale: Collection[int], refit: bool) -> Model:
    """A weight that is a formula of a rule's counts follows them. A scorecard's points stay as they are written."""
    method = model.record.options.get("method") if model.record.algorithm == "mmscba" else None
    if model.strategy is Strategy.BEST_K_MEAN:
        method, stale = "laplace", stale if method else ()
    if method and method != "max_likelihood":
        return _by_formula(model, method, {rule.id for rule in model.rules} if refit else absent.union(stale))
    if not (absent or refit):
        return model
    from rulebase.inference.points import with_points

    voting = {rule.id for rule in model.rules if rule.enabled and rule.weight is not None} if refit else set()
    model = with_points(model, table, absent | voting, with_base=refit and model.scoring.all_compete)
    if weak := [f"{r.name} ({spell(r.weight or 0.0)})" for r in model.rules if r.id in absent and (r.weight or 0) <= 0]:
        notice(f"Beside the other rules, the data gives no points to {listed(weak)}. To overrule it, write POINTS +5.")
    if not model.scoring.all_compete:  # There any vote, even one against a class, makes it a candidate.
        against = {rule.id for rule in model.rules if rule.id in absent | voting and (rule.weight or 0) <= 0}
        rules = tuple(rule._replace(weight=None) if rule.id in against else rule for rule in model.rules)
        model = replace(model, rules=rules)
    return model


def _by_formula(model: Model, method: str, ids: Collection[int]) -> Model:
    import numpy as np

    from rulebase.learners.mmscba import weighted
    from rulebase.model.rule_array import RuleArray

    array = RuleArray.of([rule for rule in model.rules if rule.id in ids])
    array = replace(array, labels=model.classes, label=array.label_positions(model.classes))
    counts = np.array([model.record.class_counts.get(label, 0) for label in model.classes])
    with np.errstate(divide="ignore", invalid="ignore"):
        fitted = {rule.id: rule for rule in weighted(array, method, counts)}
    return replace(model, rules=tuple(fitted.get(rule.id, rule) for rule in model.rules))


def relinked(model: Model, newer: Mapping[str, Model]) -> Model:
    """Chaining from other copies of the same upstream models, given by the key of their name."""
    return replace(model, upstream=tuple(newer.get(name_key(each.name), each) for each in model.upstream))


def difference(old: Model, new: Model, table: Table | None, data: str, most: int | None = ROWS_SHOWN) -> Difference:
    rows = None
    if table and Strategy.ASSOCIATION not in (old.strategy, new.strategy):
        try:
            rows = effect(old, new, table, data, most)
        except RulebaseError as error:
            notice(f"The answers were not compared on '{data}': {_cause(error)}.")
    return Difference(old.reference, new.reference, changes(old, new), rows)


def _cause(error: RulebaseError) -> str:
    """Without the remedy, which is for another command."""
    return str(error).partition(". ")[0].rstrip(".")
