"""`scorecard`: each rule adds whole-number points to a class, and the highest total wins."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from rulebase.errors import RulebaseError
from rulebase.learners.search.options import Controls
from rulebase.model.model import Model, Scoring, Strategy
from rulebase.model.rules import Rule, default_rule

if TYPE_CHECKING:
    from rulebase.learners.training import Training

_MOST_POINTS = 200


@dataclass(frozen=True)
class Options(Controls):
    """By default, the size is chosen from the data."""


def fit(training: "Training", options: Options) -> Model:
    from rulebase.learners.search.evidence import with_counts
    from rulebase.learners.search.points import PRICES, Card, Entry
    from rulebase.learners.search.problem import Problem
    from rulebase.learners.search.sizing import search

    problem = Problem.of(training, options)
    training, task, classes = problem.training, problem.task, problem.training.classes
    experts = [
        Entry.of_expert(_expert_class(rule, classes), rows, rule.weight)
        for rule, rows in zip(problem.experts, problem.expert_rows, strict=True)
    ]
    card = search(task, PRICES, [Card(task, experts)], training.table.db.map).thinned()
    card.finish(task.real)

    kept = [
        rule._replace(weight=entry.points, tie_weight=0.0, probability=None, others=())
        for rule, entry in zip(problem.experts, card.experts, strict=True)
    ]
    entries = sorted(card.entries, key=lambda entry: (entry.label, -entry.points))
    learned = [problem.rule(entry.rule, entry.label)._replace(weight=entry.points) for entry in entries]
    starts = [entry.points - min(base.points for base in card.bases) for entry in card.bases]
    base = tuple((label, points) for label, points in zip(classes, starts, strict=True) if points)
    scoring = Scoring(base=base, all_compete=True, scale=card.scale(task.real))
    default = default_rule(classes[starts.index(max(starts))])
    default = default.with_shares(dict(zip(classes, task.real.sum(axis=1).tolist(), strict=True)), len(classes))
    rules = with_counts(training, kept + learned)
    return problem.model(rules, default, strategy=Strategy.WEIGHTED_SUM, scoring=scoring)


def _expert_class(rule: Rule, classes: tuple[str, ...]) -> int:
    if rule.label not in classes:
        raise RulebaseError(
            f"An expert rule gives points to '{rule.label}', which no training row has. "
            "Load rows of that class, or use --algorithm compact."
        )
    if rule.weight is not None and (rule.weight % 1 or abs(rule.weight) > _MOST_POINTS):
        raise RulebaseError(
            f"An expert rule gives {rule.weight:g} points. "
            f"Give a whole number up to {_MOST_POINTS}, or none to have them fitted."
        )
    return classes.index(rule.label)
