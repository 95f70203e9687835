"""Consultations, against `decide` on every case that their answers leave open."""

import random
from collections import defaultdict
from dataclasses import replace

import pytest

from rulebase.api.consultation import Consultation
from rulebase.cli.narration import steps_lines
from rulebase.feedback import Collector, listening
from rulebase.inference.consult import Consultant
from rulebase.inference.decide import decide
from rulebase.inference.space import Space
from rulebase.model.model import FEW_RULES
from rulebase.model.rule_array import RuleArray
from tests.random_models import STRATEGIES, random_cases, random_model
from tests.reasoning.worlds import answered, every_case, facts, small_model


def reply(question, case):
    cell = case[question.column]
    if question.item:
        return question.item in cell
    return "other" if cell == "unseen" else cell


def can_matter(subject, left):
    outcomes = defaultdict(set)
    for case, prediction in left:
        outcomes[tuple(cell for name, cell in facts(case).items() if name != subject)].add(prediction)
    return any(len(found) > 1 for found in outcomes.values())


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_every_question_can_matter_and_it_stops_as_soon_as_none_can(strategy):
    rng, questions = random.Random(strategy.value), 0
    for _ in range(70):
        model = small_model(rng, strategy)
        cases = answered(model, every_case(model))
        consultant = Consultant(Space(model), [case for case, _ in rng.sample(cases, rng.choice([0, 20]))], 10**6)
        for case, expected in rng.sample(cases, 4):
            consultation, left = Consultation(consultant, {}), cases
            while question := consultation.question:
                subject = question.item or question.column
                assert can_matter(subject, left)
                assert consultation.why()[-1]["model"] == model.reference
                consultation.answer(reply(question, case))
                left = [pair for pair in left if facts(pair[0])[subject] == facts(case)[subject]]
            assert {prediction for _, prediction in left} == {consultation.prediction} == {expected}
            how = consultation.how()
            assert list(steps_lines(how["steps"]))
            if how["rule"]:
                decisions = [decide(model, each) for each, _ in left]
                assert {(d.rule.name, d.probability) for d in decisions} == {(how["rule"], how["probability"])}
            questions += consultation.asked
    assert questions > 250


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_rules_held_as_arrays_are_consulted_alike(strategy):
    rng = random.Random(3)
    model = random_model(rng, strategy, FEW_RULES + 200, chained=True)
    model = replace(model, rules=RuleArray.of(model.rules))
    consultation = Consultation(Consultant(Space(model), [], 100), {})
    for case in random_cases(rng, model, 4):
        consultation.restart()
        while question := consultation.question:
            consultation.answer(reply(question, case))
        assert consultation.prediction == decide(model, case).prediction


@pytest.mark.parametrize("steps", [1, 3, 10_000])
def test_the_conclusion_is_that_of_the_full_row_however_short_the_search(steps):
    rng = random.Random(steps)
    with listening(heard := Collector()):
        for number in range(50):
            model = random_model(rng, chained=number % 2)
            consultant = Consultant(Space(model), [], steps)
            for case in random_cases(rng, model, 4):
                consultation = Consultation(consultant, {})
                while question := consultation.question:
                    consultation.answer(reply(question, case))
                assert consultation.prediction == decide(model, case).prediction
    assert any("may be needless" in notice for notice in heard.notices) == (steps < 10_000)
