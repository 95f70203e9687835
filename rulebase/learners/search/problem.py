"""From a table and the user's controls to the arrays that a search works on."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rulebase.errors import RulebaseError, counted
from rulebase.learners.search.conjunctions import LONGEST_RULE, Array, Grid
from rulebase.learners.search.costs import cost_matrix
from rulebase.learners.search.features import Feature, conditions_of, features_of
from rulebase.learners.search.options import Controls
from rulebase.learners.search.rows import Rows
from rulebase.learners.search.sample import sample, with_weights
from rulebase.learners.search.teacher import taught
from rulebase.learners.training import Training
from rulebase.model.columns import Column, Kind
from rulebase.model.model import Model, Record
from rulebase.model.rules import Rule
from rulebase.table import conjunction_sql


@dataclass(frozen=True)
class Problem:
    training: Training
    """The rows that count, with their `WEIGHT`."""
    features: list[Feature]
    grid: Grid
    shares: Array
    """(classes, rows of the grid): the weight of each class in each row."""
    costs: Array
    """(actual, predicted)."""
    experts: tuple[Rule, ...]
    expert_rows: list[Array]
    """For each expert rule, whether it matches each row of the grid."""
    max_rules: int | None
    """Beside the expert rules."""
    max_length: int
    notes: tuple[str, ...]

    @classmethod
    def of(cls, training: Training, options: Controls) -> "Problem":
        if baskets := [column.name for column in training.inputs if column.kind is Kind.BASKET]:
            raise RulebaseError(
                f"This algorithm cannot test the baskets in '{baskets[0]}'. Leave it out with --ignore."
            )
        training = with_weights(training, options.row_weight)
        experts = _experts(training, options)
        # Expert conditions are worked out in SQL, and travel with their column into the teacher's rows.
        tests = list(dict.fromkeys(condition for rule in experts for condition in rule.conditions))
        table, truths = training.table, [Column(f" test {place}", Kind.NUMBER) for place in range(len(tests))]
        for column, test in zip(truths, tests, strict=True):
            table = table.with_column(column, f"coalesce({conjunction_sql([test])}, false)::DOUBLE")
        inputs = training.inputs
        cells, labels, weights, complete = sample(replace(training, table=table), [*inputs, *truths])
        found = table.db.map(lambda at: list(features_of(inputs[at], cells[at], labels, weights)), range(len(inputs)))
        features = [feature for some in found for feature in some]
        codes = np.array([*(feature.codes for feature in features), *cells[len(inputs) :]], np.uint8)
        rows = Rows.merged(codes.reshape(-1, len(labels)), labels, weights, len(training.classes))
        costs = cost_matrix(options, training.target, training.classes, rows.shares.sum(axis=1, dtype=float))
        names = [*(feature.column.name for feature in features), *(test.column for test in tests)]
        if features:
            rows = taught(rows, features, np.unique(names, return_inverse=True)[1])
        holds = dict(zip(tests, rows.codes[len(features) :], strict=True))
        return cls(
            training,
            features,
            rows.grid(features),
            rows.shares,
            costs,
            experts,
            [np.all([holds[condition] for condition in rule.conditions], axis=0) for rule in experts],
            None if options.max_rules is None else options.max_rules - len(experts),
            min(options.max_length or LONGEST_RULE, LONGEST_RULE),
            () if complete else (f"The search saw a sample of {len(labels):,} different rows; counts are from all.",),
        )

    def rule(self, coded: Array, label: int) -> Rule:
        return Rule(0, conditions_of(coded, self.features), self.training.classes[label])

    def model(self, rules: list[Rule], default: Rule, **parts: Any) -> Model:
        numbered = tuple(rule._replace(id=place + 1) for place, rule in enumerate(rules))
        return self.training.model(numbered, default, Record(notes=self.notes), **parts)


def _experts(training: Training, options: Controls) -> tuple[Rule, ...]:
    if not options.expert_rules:
        return ()
    from rulebase.model.language.parse import parse_rules

    target = training.target
    parsed = parse_rules("\n".join(options.expert_rules), training.inputs, target.name, target.values)
    rules = tuple(rule for rule in parsed if rule.enabled and rule.conditions)
    if options.max_rules is not None and len(rules) > options.max_rules:
        raise RulebaseError(f"There are {counted(len(rules), 'expert rule')}. Raise --max-rules to at least that.")
    longest = max((len(rule.conditions) for rule in rules), default=0)
    if longest > (options.max_length or longest):
        raise RulebaseError(f"An expert rule has {longest} conditions. Raise --max-length to at least that.")
    return rules
