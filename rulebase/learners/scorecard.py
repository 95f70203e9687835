"""`scorecard`: each rule adds whole-number points to a class, and the highest total wins."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from rulebase.learners.search.options import Controls
from rulebase.model.model import Model, Scoring, Strategy
from rulebase.model.rules import default_rule

if TYPE_CHECKING:
    from rulebase.learners.training import Training


@dataclass(frozen=True)
class Options(Controls):
    """By default, the size is chosen from the data."""


def fit(training: "Training", options: Options) -> Model:
    from rulebase.learners.search.evidence import with_counts
    from rulebase.learners.search.points import search
    from rulebase.learners.search.problem import Problem

    problem = Problem.of(training, options)
    training = problem.training
    entries, base, scale = search(
        problem.grid, problem.shares, float(problem.shares.sum()), problem.max_length, problem.max_rules
    )
    rules = [problem.rule(coded, label)._replace(weight=float(points)) for coded, label, points in entries]
    starts = tuple((label, points) for label, points in zip(training.classes, base.tolist(), strict=True) if points)
    scoring = Scoring(base=starts, all_compete=True, scale=scale)
    default = default_rule(training.classes[base.argmax()]).with_shares(training.class_counts, len(training.classes))
    return problem.model(with_counts(training, rules), default, strategy=Strategy.WEIGHTED_SUM, scoring=scoring)
