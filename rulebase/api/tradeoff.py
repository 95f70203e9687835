"""Accuracy against size."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from rulebase.api.base import Verbs
from rulebase.api.evaluating import Folding, recipes_for
from rulebase.errors import RulebaseError
from rulebase.learners.registry import DEFAULT_LEARNER, LEARNERS, learner_options, options_class
from rulebase.options import build, names_of, take, texts

if TYPE_CHECKING:
    from rulebase.evaluation.tradeoff import Point

PENALTIES = (16, 8, 4, 2, 1, 0.5)


def priced_learners() -> dict[str, Any]:
    """The options class of each learner that has a size penalty."""
    return {name: options_class(name) for name in LEARNERS if "size_penalty" in names_of(options_class(name))}


class TradeoffVerbs(Verbs):
    def tradeoff(
        self,
        *,
        algorithm: str | Sequence[str] | None = None,
        size_penalty: float | Iterable[float | str] | None = None,
        data: str | None = None,
        target: str | None = None,
        ignore: str | Sequence[str] | None = None,
        categorical: str | Sequence[str] | None = None,
        **options: Any,
    ) -> list["Point"]:
        """Cross-validated accuracy and size at several size penalties. Nothing is saved.

        `options` are the learner's other options, and those that choose the folds in `evaluate`.
        """
        from rulebase.evaluation.tradeoff import tradeoff

        priced, algorithms = list(priced_learners()), texts(algorithm or DEFAULT_LEARNER)
        algorithms = tuple(priced) if "all" in algorithms else algorithms
        if others := [name for name in algorithms if name not in priced]:
            raise RulebaseError(
                f"`tradeoff` varies --size-penalty, which only {' and '.join(priced)} have. "
                f"Choose one of them, or measure '{others[0]}' with `evaluate`."
            )
        given = texts(PENALTIES if size_penalty is None else size_penalty)
        penalties = [learner_options(algorithms[0], {"size_penalty": each}).size_penalty for each in given]
        folding = build(Folding, take(Folding, options), "tradeoff")
        choices = {"target": target, "ignore": ignore, "categorical": categorical}
        with self._scratch() as file:
            source, recipes = recipes_for(file, None, algorithms, data, choices, options)
            folds = folding.split(source.table, recipes[0].target)
            return [point for each in recipes for point in tradeoff(each, source.table, folds, penalties or PENALTIES)]
