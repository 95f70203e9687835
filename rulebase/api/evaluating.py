"""Measuring a model, or ways of learning one, on rows that they have not seen."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from rulebase.api.base import Verbs, data_behind
from rulebase.database import identifier
from rulebase.errors import RulebaseError, counted, listed, suggestion
from rulebase.feedback import notice
from rulebase.learners.registry import DEFAULT_LEARNER, LEARNERS, learner_options, options_class
from rulebase.model.columns import Column
from rulebase.model.model import FEW_RULES, Model, Strategy
from rulebase.options import build, flag_of, names_of, option, take, texts, whole
from rulebase.store.file import RulebaseFile
from rulebase.table import Table

if TYPE_CHECKING:
    from rulebase.api.sources import Source
    from rulebase.evaluation.metrics import Evaluation
    from rulebase.evaluation.splits import Folds
    from rulebase.learners.recipe import Recipe

TEST_FILE = "a test file"


@dataclass(frozen=True)
class Folding:
    folds: int | None = option(None, whole(2), "The number of folds. Default: 10.", metavar="K")
    fold_file: str | None = option(None, str, "Your own folds: a line for each row, naming its fold.", metavar="FILE")
    group: str | None = option(None, str, "Keep rows that share this column's value in one fold.", metavar="COL")
    time: str | None = option(None, str, "Predict each period of this column from the earlier ones.", metavar="COL")
    seed: int | None = option(None, whole(0, 2**32 - 1), "Shuffle the folds differently.", metavar="N")

    def __post_init__(self) -> None:
        if self.group and self.time:
            raise RulebaseError("--group and --time exclude each other. Give one of them.")
        if self.time and self.seed is not None:
            raise RulebaseError("--time keeps the rows in order, so --seed has nothing to shuffle. Leave it out.")
        if self.fold_file and (self.folds or self.group or self.time or self.seed is not None):
            raise RulebaseError("--fold-file fixes the folds, so --folds, --group, --time and --seed do not apply.")

    def split(self, table: Table, target: str) -> "Folds":
        """Folds of the rows that have a class."""
        from rulebase.evaluation import splits

        rows = table.where(f"{identifier(table.column(target).name)} IS NOT NULL")
        if self.fold_file:
            return splits.from_file(rows, self.fold_file, table.size)
        if self.group:
            return splits.grouped(rows, self.group, self.folds, self.seed or 0)
        if self.time:
            return splits.in_time_order(rows, self.time, self.folds)
        return splits.stratified(rows, target, self.folds, self.seed or 0)


class EvaluatingVerbs(Verbs):
    def evaluate(
        self,
        *,
        model: str | None = None,
        algorithm: str | Sequence[str] | None = None,
        test: Any = None,
        data: str | None = None,
        target: str | None = None,
        ignore: str | Sequence[str] | None = None,
        categorical: str | Sequence[str] | None = None,
        **options: Any,
    ) -> list["Evaluation"]:
        """Held-out figures: on `test`, or else by learning again on each of several folds. Nothing is saved.

        It measures a stored model, or the algorithms named (`"all"` for every one) with the options given.
        """
        from rulebase.evaluation.validation import cross_validate
        from rulebase.ingest.options import ReadOptions

        folding, reading = build(Folding, take(Folding, options), "evaluate"), take(ReadOptions, options)
        choices = {"target": target, "ignore": ignore, "categorical": categorical}
        _refuse_unknown(options, names_of(Folding) + names_of(ReadOptions))
        if test is not None and folding != Folding():
            raise RulebaseError("--test takes the place of folds. Give one or the other.")
        if test is None:
            _refuse(reading, "says how to read --test FILE, which was not given")
        with self._scratch() as file:
            stored = _stored_model(file, model, algorithm)
            if stored:
                _refuse(options | choices, "would change how the model is learned. Give --algorithm to try that")
                if test is not None:
                    _refuse({"data": data}, "does not apply to a stored model with --test")
                    return [_test_model(file, stored, test, build(ReadOptions, reading, "evaluate"))]
            source, recipes = recipes_for(file, stored, algorithm, data, choices, options)
            if test is not None:
                return _test_recipes(source.table, recipes, test, build(ReadOptions, reading, "evaluate"))
            return cross_validate(recipes, source.table, folding.split(source.table, recipes[0].target))

    def evaluate_protocol(
        self, protocol: str, *, data: str | None = None, target: str | None = None, **options: Any
    ) -> dict[str, Any]:
        """TFPC under one of its five published protocols."""
        from rulebase.evaluation.protocols import run_protocol

        choices = {"target": target} | {name: options.pop(name, None) for name in ("ignore", "categorical")}
        with self._scratch() as file:
            source, (recipe,) = recipes_for(file, None, "tfpc", data, choices, options)
            return dict(run_protocol(protocol, recipe.training(source.table), recipe.options)._asdict())


def _refuse(options: Mapping[str, Any], reason: str) -> None:
    for name, value in options.items():
        if value is not None:
            raise RulebaseError(f"{flag_of(name)} {reason}.")


def _refuse_unknown(options: Mapping[str, Any], others: Sequence[str]) -> None:
    """What is left must be some learner's. `others` were taken out already, and may be what was meant."""
    known = (
        [*others, *(name for algorithm in LEARNERS for name in names_of(options_class(algorithm)))] if options else []
    )
    for name in options:
        if name not in known:
            raise RulebaseError(f"evaluate has no option '{name}'. {suggestion(name, known)}")


def _stored_model(file: RulebaseFile, name: str | None, algorithm: object) -> Model | None:
    """The model to measure, unless algorithms are named or there is none yet."""
    if name and algorithm:
        raise RulebaseError("--model measures a stored model, and --algorithm a fresh one. Give one or the other.")
    with file.reading() as contents:
        return None if algorithm or not (name or contents.models.names()) else contents.models.get(name)


def recipes_for(
    file: RulebaseFile,
    model: Model | None,
    algorithm: str | Sequence[str] | None,
    data: str | None,
    choices: Mapping[str, Any],
    options: Mapping[str, Any],
) -> tuple["Source", list["Recipe"]]:
    """The data, and the recipe of a stored model or one for each algorithm. `choices` are `plan`'s."""
    from rulebase.api.learning import plan
    from rulebase.api.sources import Source
    from rulebase.learners.recipe import Recipe

    recipe = model and Recipe.of(model)
    with file.reading() as contents:
        source = Source.from_rulebase(contents, data or (model.record.dataset if model else None))
        learned = [each for each in contents.models.latest() if each.record.dataset == source.name and each.target]
    if model and recipe:
        if not data and source.stored and source.stored.version != model.record.dataset_version:
            notice(f"Dataset '{source.name}' has changed since '{model.name}' was learned. The folds use today's rows.")
        return source, [recipe]
    if choices["target"] is None and not source.target and len(earlier := {each.target for each in learned}) == 1:
        source.target = earlier.pop()
    names = list(dict.fromkeys(texts(algorithm or DEFAULT_LEARNER)))
    settings = _options_for_each(list(LEARNERS) if "all" in names else names, options)
    target, inputs = plan(source, **choices)
    for version in learned:
        ignored = version.record.details.get("ignored", ()) if version.target == target else ()
        if used := [column.name for column in inputs if column.name in ignored]:
            notice(f"These figures use {listed(used)}, which '{version.name}' ignores. Give --ignore to compare alike.")
    return source, [Recipe(name, each, target, inputs) for name, each in settings.items()]


def _options_for_each(algorithms: Sequence[str], options: Mapping[str, Any]) -> dict[str, Any]:
    """Each algorithm takes the options that it uses. One that none of them uses is a mistake."""
    used = {name: set(names_of(options_class(name))) for name in algorithms}
    anywhere = set().union(*used.values())
    return {
        name: learner_options(name, {key: value for key, value in options.items() if key in own or key not in anywhere})
        for name, own in used.items()
    }


def _test_model(file: RulebaseFile, model: Model, source: Any, reading: Any) -> "Evaluation":
    from rulebase.evaluation.drift import drifted_rules
    from rulebase.evaluation.validation import pooled, trial
    from rulebase.inference.alignment import labelled
    from rulebase.inference.batch import require_classifier
    from rulebase.inference.evidence import usage
    from rulebase.ingest.queries import read_like

    require_classifier(model)
    with file.reading() as contents:
        data = data_behind(contents, model)
        unchanged = data and contents.datasets.get(model.record.dataset).version == model.record.dataset_version
    needed = (*model.inputs, model.conclusion)
    names = {column.name for column in needed} | {link.target for link in model.chain}
    others = {column.name: column for column in (*(data.columns if data else ()), *model.columns)}
    optional = [column for name, column in others.items() if name not in names and not column.identifier]
    test = _with_classes(read_like(file.db, source, needed, reading, optional, model.target), model.conclusion)
    training = labelled(data, model) if data and unchanged and model.record.class_counts else None
    details: dict[str, Any] = {
        "model": model.reference,
        "in_training": training and _overlap(test, training),
        "drift": drifted_rules(model, training, test),
    }
    if model.strategy is Strategy.FIRST_MATCH:
        counts = usage(model, test)._asdict()
        details["usage"] = [
            {"rule": model.rules[at].name if at < len(model.rules) else "default"}
            | {name: int(array[at]) for name, array in counts.items()}
            for at in (range(len(model.rules) + 1) if len(model.rules) <= FEW_RULES else counts["used"].nonzero()[0])
        ]
    return pooled(model.record.algorithm or model.name, TEST_FILE, model.classes, [trial(model, test)], **details)


def _test_recipes(table: Table, recipes: Sequence["Recipe"], source: Any, reading: Any) -> list["Evaluation"]:
    from rulebase.evaluation.validation import fit_and_test, pooled
    from rulebase.ingest.queries import read_like

    training = recipes[0].training(table)
    columns = (*training.inputs, training.target)
    test = _with_classes(read_like(table.db, source, columns, reading, target=training.target.name), training.target)
    seen = _overlap(test, training.table)
    return [
        pooled(recipe.algorithm, TEST_FILE, training.classes, [fit_and_test(recipe, table, test)], in_training=seen)
        for recipe in recipes
    ]


def _with_classes(test: Table, classes: Column) -> Table:
    target = classes.name
    rows = test.where(f"{identifier(target)} IS NOT NULL")
    if not rows.size:
        raise RulebaseError(f"No test row has a value for '{target}', so there is nothing to score.")
    labels = sorted(label for (label,) in rows.tally(identifier(target)))
    if set(labels).isdisjoint(classes.values):
        raise RulebaseError(
            f"The test rows give '{target}' as {listed(labels)}, but the model's classes are {listed(classes.values)}. "
            "Spell them as the training data does."
        )
    if unlabelled := test.size - rows.size:
        notice(f"Set aside {counted(unlabelled, 'test row')} with no value for '{target}'.")
    return rows


def _overlap(test: Table, training: Table) -> int:
    from rulebase.evaluation.validation import rows_in_both

    if rows := rows_in_both(test, training):
        notice(
            f"{rows:,} of {counted(test.size, 'test row')} also occur in the training data, which flatters the figures."
        )
    return rows
