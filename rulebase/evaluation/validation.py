"""Held-out figures for a way of learning, or for a finished model."""

import re
import time
from collections import Counter
from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import Any, NamedTuple

from rulebase.database import identifier
from rulebase.errors import listed
from rulebase.evaluation.metrics import Confusion, Evaluation, confusion_of
from rulebase.evaluation.splits import Folds
from rulebase.feedback import Collector, listening, notice, progress
from rulebase.inference.alignment import aligned, labelled
from rulebase.learners.recipe import Recipe
from rulebase.model.model import Model
from rulebase.table import Table, code_sql


class Trial(NamedTuple):
    """One model on one set of test rows."""

    counts: Confusion
    rules: int
    size: int
    seconds: float | None
    majority_right: int | None
    tree_right: int | None
    notes: tuple[str, ...]


def trial(model: Model, test: Table, seconds: float | None = None) -> Trial:
    test = labelled(test, model)
    counts, in_training = confusion_of(model, test), model.record.class_counts
    majority = max(in_training, key=in_training.__getitem__, default=None)
    majority_right = sum(rows for (actual, _), rows in counts.items() if actual == majority) if majority else None
    return Trial(
        counts, len(model.rules), model.size, seconds, majority_right, _tree_right(model, test), model.record.notes
    )


def _tree_right(model: Model, test: Table) -> int | None:
    if "tree" not in model.record.details or model.record.edited or model.upstream:
        return None
    from rulebase.learners.c45 import tree_predictions

    present = {column.name for column in test.columns}
    if any(column.name not in present for column in model.columns):
        return None  # The tree may test columns that its rules do without.
    label = f"coalesce({code_sql(identifier(model.target), model.classes)}, -1)"
    labels = test.db.arrays(f"SELECT {label} FROM {test.relation}")[0]
    return int((tree_predictions(model, aligned(test, model.columns)) == labels).sum())


def fit_and_test(recipe: Recipe, training: Table, test: Table) -> Trial:
    start = time.perf_counter()
    with listening(Collector()):
        model = recipe.fit(training)
    return trial(model, test, time.perf_counter() - start)


def cross_validate(recipes: Sequence[Recipe], table: Table, folds: Folds) -> list[Evaluation]:
    """Each recipe on the same folds. They all have one target."""
    trials: list[list[Trial]] = [[] for _ in recipes]
    algorithms = listed(dict.fromkeys(recipe.algorithm for recipe in recipes), 3)
    with progress(f"Evaluating {algorithms}", folds.tests * len(recipes)) as advance:
        for training_rows, test_rows in folds.splits():
            training, test = table.only(training_rows), table.only(test_rows)
            for recipe, done in zip(recipes, trials, strict=True):
                done.append(fit_and_test(recipe, training, test))
                advance(1)
            table.db.run(f"DROP TABLE {training.relation}; DROP TABLE {test.relation}")
    classes = table.with_categories(recipes[0].target).column(recipes[0].target).values
    results = zip(recipes, trials, strict=True)
    return [pooled(recipe.algorithm, folds.description, classes, done) for recipe, done in results]


def pooled(algorithm: str, method: str, classes: Sequence[str], trials: Sequence[Trial], **details: Any) -> Evaluation:
    counts: Confusion = sum((each.counts for each in trials), Counter())

    def share(rights: Iterable[int | None]) -> float | None:
        known = [right for right in rights if right is not None]
        return sum(known) / counts.total() if len(known) == len(trials) else None

    seconds = [each.seconds for each in trials if each.seconds is not None]
    notes = _notes(trials)
    for note in notes:
        notice(f"{algorithm}: {note}")
    own = {"tree_accuracy": share(each.tree_right for each in trials), "notes": notes or None}
    return Evaluation(
        algorithm,
        method,
        classes,
        counts,
        rules=fmean(each.rules for each in trials),
        size=fmean(each.size for each in trials),
        fit_seconds=fmean(seconds) if seconds else None,
        baseline=share(each.majority_right for each in trials),
        details={key: value for key, value in own.items() if value is not None} | details,
    )


def _notes(trials: Sequence[Trial]) -> list[str]:
    """Of those that differ from fold to fold only in their figures, the first."""
    alike: dict[str, list[str]] = {}
    for note in (note for each in trials for note in each.notes):
        alike.setdefault(re.sub(r"[0-9][0-9,.]*", "", note), []).append(note)
    return [
        notes[0] if len(set(notes)) == 1 else f"In one fold, of {len(notes)} alike: {notes[0]}"
        for notes in alike.values()
    ]


def rows_in_both(test: Table, training: Table) -> int:
    """The test rows that equal a training row in every column that the two share."""
    kinds = {column.name: column.kind for column in training.columns}
    cells = [identifier(column.name) for column in test.columns if kinds.get(column.name) is column.kind]
    same = " AND ".join(f"test.{cell} IS NOT DISTINCT FROM seen.{cell}" for cell in cells)
    select = f"SELECT count(*) FROM {test.relation} AS test SEMI JOIN {training.relation} AS seen ON {same}"
    return int(test.db.value(select))
