"""The estimator."""

import dataclasses
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from rulebase.api.base import Verbs
from rulebase.api.learning import plan
from rulebase.api.sources import Source, check_replaceable
from rulebase.database import Database, Resources
from rulebase.errors import RulebaseError
from rulebase.feedback import notice
from rulebase.files import PathLike
from rulebase.inference.batch import answer
from rulebase.inference.calibration import distributions
from rulebase.ingest.options import LoadOptions, ReadOptions
from rulebase.ingest.queries import read_like
from rulebase.ingest.tables import read_table
from rulebase.learners.recipe import Recipe
from rulebase.learners.registry import DEFAULT_LEARNER, learner_options, options_class
from rulebase.model.columns import tidy
from rulebase.model.model import Model
from rulebase.options import build, names_of, take
from rulebase.sklearn import inputs
from rulebase.store.settings import checked_name
from rulebase.table import Table, code_sql


class EstimatorError(RulebaseError, ValueError):
    """A user's mistake, in the type that scikit-learn expects of one."""


class RuleClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """IF-THEN rules learned from raw columns: numbers, text, dates and missing values need no encoding.

    Parameters
    ----------
    algorithm : str
        Any algorithm of `rulebase learn`.
    max_rules, max_length : int, optional
        The most rules in the model, and the most conditions in a rule.
    class_weight : dict or "balanced", optional
        How much a row of each class counts, for `compact` and `scorecard`.
    categorical, ignore : list of names or positions, optional
        Columns to read as categories, and columns to keep out of the rules.
    threads : int, optional
        By default, one for each core. The rules do not depend on it.
    **options
        Any other option of `rulebase learn`, with `_` for `-`. Each is a parameter that a search can tune.

    Attributes
    ----------
    model_ : Model
        The rules. A notebook shows it as a table.
    classes_, n_features_in_, feature_names_in_
        As in every scikit-learn classifier.
    """

    model_: Model

    def __init__(
        self,
        algorithm: str = DEFAULT_LEARNER,
        *,
        max_rules: int | None = None,
        max_length: int | None = None,
        class_weight: Mapping[Any, float] | str | None = None,
        categorical: Sequence[str | int] | None = None,
        ignore: Sequence[str | int] | None = None,
        threads: int | None = None,
        **options: Any,
    ) -> None:
        self.algorithm = algorithm
        self.max_rules = max_rules
        self.max_length = max_length
        self.class_weight = class_weight
        self.categorical = categorical
        self.ignore = ignore
        self.threads = threads
        self._options = options

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {**super().get_params(deep), **self._options}

    def set_params(self, **params: Any) -> Self:
        """Which options exist depends on the algorithm, so `fit` is what refuses an unknown one."""
        named = super().get_params(deep=False)
        self._options = self._options | {name: value for name, value in params.items() if name not in named}
        super().set_params(**{name: value for name, value in params.items() if name in named})
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn the rules. Whole-number weights count as repeats of a row; `compact` and `scorecard` take them."""
        if self.__sklearn_is_fitted__():
            del self.model_  # Should this fit fail, the old rules must not answer with the new classes.
        with self._database() as db:
            X = validate_data(self, inputs.as_matrix(X), skip_check_array=True, y="no_validation")
            self.classes_, codes = inputs.encode_labels(y)
            check_consistent_length(X, codes)
            self._labels = inputs.label_texts(self.classes_)
            names = list(getattr(self, "feature_names_in_", (f"x{at}" for at in range(self.n_features_in_))))
            options = self._learning_options(names)
            reading = build(LoadOptions, take(LoadOptions, options), "RuleClassifier")
            with inputs.as_source(db, X, names) as source:
                table = read_table(db, [source], reading, None).table
            self._names = [column.name for column in table.columns]
            if sample_weight is not None:
                self._check_takes_weights(options)
                table = inputs.with_values(table, "sample_weight", inputs.as_weights(sample_weight, codes))
                options["row_weight"] = table.columns[-1].name
            settings = learner_options(self.algorithm, options)
            named = isinstance(name := getattr(y, "name", None), str) and tidy(name)
            table = inputs.with_values(table, named or "class", codes, self._labels)
            found = Source("data", table, table.columns[-1].name)
            target, columns = plan(found, None, reading.ignore, reading.categorical)
            self.model_ = Recipe(self.algorithm, settings, target, columns).fit(table)
        for note in self.model_.record.notes:
            notice(note)
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        """What `rulebase classify` answers, in the type of `y`."""
        with self._rows(X) as table:
            answers = answer(table.db, self.model_, table.relation)
            codes = table.db.arrays(f"SELECT {code_sql(answers.prediction, self._labels)} FROM {answers.relation}")[0]
        return np.asarray(self.classes_[codes])

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """The probability of each of `classes_`. A class whose rows all weighed nothing has none."""
        with self._rows(X) as table:
            stated = distributions(self.model_, table)
        shares = np.zeros((len(stated), len(self.classes_)))
        shares[:, list(map(self._labels.index, self.model_.classes))] = stated
        return np.asarray(shares / shares.sum(axis=1, keepdims=True))  # They are stored rounded, as they are printed.

    def save(self, path: PathLike, model: str | None = None, *, replace: bool = False) -> Model:
        """Add the rules to a rulebase file, new or not, as the next version of `model`. No rows are stored."""
        check_is_fitted(self)
        return _Saving(path).save(dataclasses.replace(self.model_, name=model or self.model_.name), replace)

    def _learning_options(self, names: Sequence[str]) -> dict[str, Any]:
        """The parameters, with columns and classes under the names that the model gives them."""
        options = {name: value for name, value in self.get_params().items() if name not in ("algorithm", "threads")}
        for key in ("categorical", "ignore"):
            if options[key] is not None:
                given = [options[key]] if np.isscalar(options[key]) else options[key]
                options[key] = [_column_name(key, each, names) for each in given]
        texts = dict(zip(self.classes_.tolist(), self._labels, strict=True))

        def spelled(label: Any) -> Any:
            return tuple(map(spelled, label)) if isinstance(label, tuple) else texts.get(label, label)

        if isinstance(weights := options["class_weight"], Mapping):
            options["class_weight"] = {spelled(label): weight for label, weight in weights.items()}
        if isinstance(costs := options.get("cost"), Mapping):
            options["cost"] = {spelled(key) if isinstance(key, tuple) else key: cost for key, cost in costs.items()}
        return options

    def _check_takes_weights(self, options: Mapping[str, Any]) -> None:
        if not takes_option(self.algorithm, "row_weight"):
            raise RulebaseError(
                f"{self.algorithm} does not use sample_weight. Leave it out, or use compact or scorecard."
            )
        if options.get("row_weight") is not None:
            raise RulebaseError("sample_weight and row_weight exclude each other. Give one of them.")

    @contextmanager
    def _database(self) -> Iterator[Database]:
        try:
            with Database(build(Resources, {"threads": self.threads}, "RuleClassifier")) as db:
                yield db
        except RulebaseError as error:
            raise EstimatorError(str(error)) from None

    @contextmanager
    def _rows(self, X: Any) -> Iterator[Table]:
        """Read by the model's stored columns, as any query is."""
        check_is_fitted(self)
        X = validate_data(self, inputs.as_matrix(X), reset=False, skip_check_array=True)
        with self._database() as db:
            with inputs.as_source(db, X, self._names) as source:
                table = read_like(db, source, self.model_.inputs, ReadOptions())
            yield table


def takes_option(algorithm: str, name: str) -> bool:
    return name in names_of(options_class(algorithm))


def _column_name(option: str, given: Any, names: Sequence[str]) -> str:
    if isinstance(given, str):
        return given
    if isinstance(given, bool) or not isinstance(given, int | np.integer) or not -len(names) <= given < len(names):
        raise RulebaseError(f"{option}: {given!r} is no column. Give names, or positions from 0 to {len(names) - 1}.")
    return names[int(given)]


class _Saving(Verbs):
    def save(self, model: Model, replace: bool) -> Model:
        checked_name(model.name, "model")
        with self._scratch() as file, file.writing() as contents:
            check_replaceable(contents, model.name, replace)
            return contents.models.save(self._stamped(model, "RuleClassifier.save"))
