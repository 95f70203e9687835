"""`compact`: a short first-match list over raw columns."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from rulebase.learners.search.options import Controls
from rulebase.model.model import Model
from rulebase.model.rules import Rule, default_rule

if TYPE_CHECKING:
    from rulebase.learners.search.problem import Problem
    from rulebase.learners.training import Training

_OWN_CLASS_ROWS = 0.5
"""Added to a rule's own class before taking shares, so that one with few rows or none still leans its way."""


@dataclass(frozen=True)
class Options(Controls):
    """By default, the size is chosen from the data."""


def fit(training: "Training", options: Options) -> Model:
    from rulebase.learners.search.evidence import decided, with_counts
    from rulebase.learners.search.problem import Problem

    problem = Problem.of(training, options)
    training = problem.training
    rules = [*(rule._replace(weight=None, tie_weight=0.0) for rule in problem.experts), *_search(problem)]
    classes = tuple(dict.fromkeys([*training.classes, *(str(rule.label) for rule in problem.experts)]))
    rows, weights = decided(training, rules[:-1])
    for place, rule in enumerate(rules):
        shares = {str(rule.label): 0.0} | dict(zip(training.classes, weights[place].tolist(), strict=True))
        shares[str(rule.label)] += _OWN_CLASS_ROWS
        if place >= len(problem.experts) and not problem.costs.given:  # all the rows can overrule a sample
            rule = rule._replace(label=max(shares, key=shares.__getitem__))
        rules[place] = rule.with_shares({label: shares.get(label, 0.0) for label in classes}, len(classes))
    correct = rows[-1, classes.index(str(rules[-1].label))]
    default = rules.pop()._replace(matched=int(rows[-1].sum()), correct=int(correct))
    return problem.model(with_counts(training, rules), default, classes=classes)


def _search(problem: "Problem") -> list[Rule]:
    """The rules that follow the experts', ending with the default."""
    from rulebase.learners.search.rule_list import PRICES, RuleList
    from rulebase.learners.search.sizing import search

    task = problem.task._replace(by_accuracy=not problem.costs.surcharges)
    for rows in problem.expert_rows:
        task = task.only(~rows) if task.real[:, ~rows].any() else task._replace(max_rules=0)
    rewards = problem.costs.rewards(task.shares)
    # Among a few classes it matters which is left to the default, so the two largest are both tried.
    defaults = (-rewards.sum(axis=1)).argsort(kind="stable")[: 2 if len(rewards) <= 5 else 1]
    found = search(task, PRICES, [RuleList(task, rewards, label) for label in defaults], problem.training.table.db.map)
    found.drop_unfounded(problem.costs.rewards(task.real))
    rules = map(problem.rule, found.rules[:-1], found.labels)
    return [*rules, default_rule(problem.training.classes[found.labels[-1]])]
