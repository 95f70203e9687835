"""From a table and the user's controls to a search's task, and from what it finds to a model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from rulebase.errors import RulebaseError, counted
from rulebase.learners.search.conjunctions import LONGEST_RULE, Array
from rulebase.learners.search.costs import Costs
from rulebase.learners.search.features import Feature, conditions_of, features_of
from rulebase.learners.search.options import Controls
from rulebase.learners.search.rows import Rows, grid_of
from rulebase.learners.search.sample import Sample, sample, with_weights
from rulebase.learners.search.sizing import MOST_CONDITIONS
from rulebase.learners.search.task import Task
from rulebase.learners.search.teacher import teach
from rulebase.learners.training import Training
from rulebase.model.columns import Column, Kind
from rulebase.model.conditions import Condition
from rulebase.model.model import Model, Record
from rulebase.model.rules import Rule
from rulebase.table import condition_sql


@dataclass(frozen=True)
class Problem:
    training: Training
    """The rows that count, with their `WEIGHT`."""
    features: list[Feature]
    task: Task
    costs: Costs
    experts: tuple[Rule, ...]
    expert_rows: list[Array]
    """For each expert rule, whether it matches each of the task's rows."""
    sampled: int | None
    """How many rows the search sees, unless it sees them all."""

    @classmethod
    def of(cls, training: Training, options: Controls) -> "Problem":
        if baskets := [column.name for column in training.inputs if column.kind is Kind.BASKET]:
            raise RulebaseError(
                f"This algorithm cannot test the baskets in '{baskets[0]}'. Leave it out with --ignore."
            )
        training = with_weights(training, options.row_weight)
        experts = _experts(training, options)
        costs = Costs.of(options, training)
        tests = list(dict.fromkeys(condition for rule in experts for condition in rule.conditions))
        cells, labels, weights, complete = _sample_with_tests(training, tests)
        features = features_of(training.inputs, cells, labels, weights)

        # Each expert condition is one more line of codes, which travels with its column into the made-up rows.
        codes = np.array([*(feature.codes for feature in features), *cells[len(training.inputs) :]], np.uint8)
        real = Rows.merged(codes.reshape(-1, len(labels)), labels, weights, len(training.classes))
        sources = [*(feature.column.name for feature in features), *(test.column for test in tests)]
        lesson = teach(real, features, sources, costs.importance, training.table.db.map)
        holds = dict(zip(tests, lesson.rows.codes[len(features) :], strict=True))
        task = Task(
            grid_of(lesson.rows.codes, features),
            lesson.rows.shares,
            lesson.real,
            lesson.mistakes,
            min(options.max_length or LONGEST_RULE, LONGEST_RULE),
            None if options.max_rules is None else options.max_rules - len(experts),
            options.size_penalty,
        )
        expert_rows = [np.all([holds[condition] for condition in rule.conditions], axis=0) for rule in experts]
        return cls(training, features, task, costs, experts, expert_rows, None if complete else len(labels))

    def rule(self, coded: Array, label: int) -> Rule:
        return Rule(0, conditions_of(coded, self.features), self.training.classes[label])

    def model(self, rules: Sequence[Rule], default: Rule, **parts: Any) -> Model:
        numbered = tuple(rule._replace(id=place + 1) for place, rule in enumerate(rules))
        notes = []
        if self.sampled:
            notes.append(f"The search saw a sample of {counted(self.sampled, 'different row')}; counts are from all.")
        if sum(rule.size for rule in rules) > 0.9 * MOST_CONDITIONS:
            notes.append(f"The search adds no rules beyond {MOST_CONDITIONS:,} conditions, and came close to that.")
        return self.training.model(numbered, default, Record(notes=tuple(notes)), **parts)


def _sample_with_tests(training: Training, tests: Sequence[Condition]) -> Sample:
    """The inputs, and then whether each test holds."""
    table, truths = training.table, [Column(f" test {place}", Kind.NUMBER) for place in range(len(tests))]
    for column, test in zip(truths, tests, strict=True):
        table = table.with_column(column, f"coalesce({condition_sql(test)}, false)::DOUBLE")
    return sample(training, table, [*training.inputs, *truths])


def _experts(training: Training, options: Controls) -> tuple[Rule, ...]:
    if not options.expert_rules:
        return ()
    from rulebase.model.language.parse import parse_rules

    target, text = training.target, "\n".join(options.expert_rules)
    parsed = parse_rules(text, training.inputs, target.name, target.values, "--expert-rules")
    rules = tuple(rule for rule in parsed if rule.enabled)
    if not rules:
        raise RulebaseError("--expert-rules: the file has no rule that is enabled. Start each on a line with IF.")
    if options.max_rules is not None and len(rules) > options.max_rules:
        raise RulebaseError(f"--expert-rules has {counted(len(rules), 'rule')}. Raise --max-rules to at least that.")
    longest = max(len(rule.conditions) for rule in rules)
    if longest > (options.max_length or longest):
        raise RulebaseError(f"An expert rule has {longest} conditions. Raise --max-length to at least that.")
    return rules
