"""What all the real rows say of finished rules, counted in SQL."""

from collections.abc import Sequence

import numpy as np

from rulebase.database import identifier
from rulebase.learners.search.conjunctions import Array
from rulebase.learners.search.sample import WEIGHT
from rulebase.learners.training import Training
from rulebase.model.rules import Rule
from rulebase.table import conjunction_sql


def with_counts(training: Training, rules: Sequence[Rule]) -> list[Rule]:
    """With `matched` and `correct`, over every row that a rule matches."""
    counts = [f"count(CASE WHEN {conjunction_sql(rule.conditions)} THEN 1 END)" for rule in rules]
    select = (
        f"SELECT {', '.join([identifier(training.target.name), *counts])} FROM {training.table.relation} GROUP BY 1"
    )
    by_class = {label: rows for label, *rows in training.table.db.rows(select)} if rules else {}
    return [
        rule._replace(
            matched=sum(rows[place] for rows in by_class.values()),
            correct=by_class[rule.label][place] if rule.label in by_class else 0,
        )
        for place, rule in enumerate(rules)
    ]


def decided(training: Training, rules: Sequence[Rule]) -> tuple[Array, Array]:
    """(rules and then the default, classes): the rows that each is first to match, and their weight."""
    branches = " ".join(f"WHEN {conjunction_sql(rule.conditions)} THEN {place}" for place, rule in enumerate(rules))
    first = f"CASE {branches} ELSE {len(rules)} END" if rules else "0"
    places, labels, *sums = training.table.db.arrays(
        f"SELECT {first} AS first, {training.label_sql} AS label, count(*), sum({identifier(WEIGHT.name)}) "
        f"FROM {training.table.relation} GROUP BY 1, 2"
    )
    rows, weights = np.zeros((2, len(rules) + 1, len(training.classes)))
    rows[places, labels], weights[places, labels] = sums
    return rows.astype(np.int64), weights
