"""Held-out figures for a way of learning, or for a finished model."""

import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from statistics import fmean
from typing import NamedTuple

from rulebase.database import identifier
from rulebase.evaluation.metrics import Confusion, Evaluation, confusion_of
from rulebase.evaluation.splits import Folds
from rulebase.feedback import Collector, listening, notice, progress
from rulebase.inference.alignment import labelled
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
    from rulebase.inference.alignment import aligned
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


def cross_validate(recipe: Recipe, table: Table, folds: Folds) -> Evaluation:
    trials = []
    with progress(f"Evaluating {recipe.algorithm}", folds.tests) as advance:
        for training, test in fold_tables(table, folds):
            trials.append(fit_and_test(recipe, training, test))
            advance(1)
    classes = table.with_categories(recipe.target).column(recipe.target).values
    return pooled(recipe.algorithm, folds.description, classes, trials)


def fold_tables(table: Table, folds: Folds) -> Iterator[tuple[Table, Table]]:
    """Each fold's training and test rows, which last until the next."""
    for training_rows, test_rows in folds.splits():
        training, test = table.only(training_rows), table.only(test_rows)
        yield training, test
        table.db.run(f"DROP TABLE {training.relation}; DROP TABLE {test.relation}")


def pooled(algorithm: str, method: str, classes: Sequence[str], trials: Sequence[Trial]) -> Evaluation:
    counts: Confusion = sum((each.counts for each in trials), Counter())
    notes = list(dict.fromkeys(note for each in trials for note in each.notes))
    for note in notes:
        notice(f"{algorithm}: {note}")

    def share(rights: Iterable[int | None]) -> float | None:
        known = [right for right in rights if right is not None]
        return sum(known) / counts.total() if len(known) == len(trials) else None

    seconds = [each.seconds for each in trials if each.seconds is not None]
    details = {"tree_accuracy": share(each.tree_right for each in trials), "notes": notes or None}
    return Evaluation(
        algorithm,
        method,
        classes,
        counts,
        rules=fmean(each.rules for each in trials),
        size=fmean(each.size for each in trials),
        fit_seconds=fmean(seconds) if seconds else None,
        baseline=share(each.majority_right for each in trials),
        details={key: value for key, value in details.items() if value is not None},
    )


def rows_in_both(test: Table, training: Table) -> int:
    """The test rows that equal a training row in every column that the two share."""
    kinds = {column.name: column.kind for column in training.columns}
    cells = [identifier(column.name) for column in test.columns if kinds.get(column.name) is column.kind]
    same = " AND ".join(f"test.{cell} IS NOT DISTINCT FROM seen.{cell}" for cell in cells)
    select = f"SELECT count(*) FROM {test.relation} AS test SEMI JOIN {training.relation} AS seen ON {same}"
    return int(test.db.value(select))
