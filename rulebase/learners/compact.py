"""`compact`: a short first-match list over raw columns."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from rulebase.learners.search.options import Controls
from rulebase.model.model import Model
from rulebase.model.rules import default_rule

if TYPE_CHECKING:
    from rulebase.learners.training import Training


@dataclass(frozen=True)
class Options(Controls):
    """By default, the size is chosen from the data."""


def fit(training: "Training", options: Options) -> Model:
    from rulebase.learners.search.evidence import decided, with_counts
    from rulebase.learners.search.problem import Problem
    from rulebase.learners.search.rule_list import search

    problem = Problem.of(training, options)
    training, classes = problem.training, problem.training.classes
    rewards = -problem.costs.T @ problem.shares
    for rows in problem.expert_rows:
        rewards[:, rows] = 0
    coded, labels = search(problem.grid, rewards, float(problem.shares.sum()), problem.max_length, problem.max_rules)
    rules = with_counts(training, [*problem.experts, *map(problem.rule, coded[:-1], labels)])
    rows, weights = decided(training, rules)
    default = default_rule(classes[labels[-1]])._replace(matched=int(rows[-1].sum()), correct=int(rows[-1, labels[-1]]))
    *rules, default = (
        rule.with_shares(dict(zip(classes, shares, strict=True)), len(classes))
        for rule, shares in zip([*rules, default], weights.tolist(), strict=True)
    )
    return problem.model(rules, default)
