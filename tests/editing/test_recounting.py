import random

import pytest

from rulebase.inference.calibration import calibrated
from rulebase.inference.decide import decide
from rulebase.inference.recounting import recounted, with_probabilities
from rulebase.model.conditions import all_hold
from rulebase.model.model import Strategy
from tests.random_models import random_cases, random_model, raw_columns
from tests.tables import table_of


@pytest.mark.parametrize("seed", range(6))
def test_counts_are_those_found_row_by_row_and_probabilities_a_learners(db, seed):
    rng = random.Random(seed)
    model = random_model(rng, Strategy.FIRST_MATCH, 10, chained=seed % 3 == 0)
    cases = [case | {model.target: rng.choice(model.classes)} for case in random_cases(rng, model, 70)]
    columns = [*raw_columns(model), model.conclusion]
    table = table_of(db, {column.name: [case[column.name] for case in cases] for column in columns}, columns)
    counted = recounted(model, table, has_classes=True)
    for upstream in model.upstream:
        cases = [case | {upstream.target: decide(upstream, case).prediction} for case in cases]
    for rule in counted.rules:
        labels = [case[model.target] for case in cases if all_hold(rule.conditions, case)]
        assert (rule.matched, rule.correct) == (len(labels), labels.count(rule.label))
    ours, learners = with_probabilities(counted, table, refit=True), calibrated(counted, table)
    assert [rule.probability for rule in ours.rules] == pytest.approx(
        [r.probability for r in learners.rules], abs=1.1e-4
    )
    assert ([rule.others for rule in ours.rules], ours.default) == (
        [r.others for r in learners.rules],
        learners.default,
    )
