"""The in-memory classifier and explanations, against `decide`."""

import random
from collections import defaultdict
from dataclasses import replace

import pytest

from rulebase.api.classifier import Classifier
from rulebase.cli.narration import condition_rows, explanation_lines
from rulebase.errors import RulebaseError
from rulebase.inference.decide import decide, with_conclusions
from rulebase.inference.explain import explain
from rulebase.inference.why_not import why_not
from rulebase.model.columns import Column, Kind
from rulebase.model.conditions import Condition, Op
from rulebase.model.model import FEW_RULES, Model
from rulebase.model.rule_array import RuleArray
from rulebase.model.rules import Rule, default_rule
from tests.random_models import STRATEGIES, random_cases, random_model
from tests.reasoning.worlds import every_case, small_model


def models_with_cases(seed):
    rng = random.Random(seed)
    for number in range(40):
        model = random_model(rng, chained=number % 2)
        yield model, random_cases(rng, model, 10)
        model = small_model(rng)
        yield model, rng.sample(every_case(model), 10)
    for strategy in STRATEGIES:
        model = random_model(rng, strategy, FEW_RULES + 50)
        yield replace(model, rules=RuleArray.of(model.rules)), random_cases(rng, model, 5)


def test_the_classifier_answers_as_decide_does():
    for model, cases in models_with_cases(1):
        classifier = Classifier(model)
        for case in cases * 2:
            prediction, probability, rule, _ = decide(model, case)
            assert classifier(case) == {
                "prediction": prediction,
                "probability": probability,
                "rule": rule and rule.name,
            }


def test_the_classifier_reads_a_dict_as_classify_does():
    columns = (Column("Age", Kind.NUMBER), Column("pay", Kind.NUMBER, missing=("", "?", "-999")))
    rules = (Rule(1, (Condition("Age", Op.GT, 40.0),), "old"), Rule(2, (Condition("pay", Op.LT, 5.0),), "poor"))
    classifier = Classifier(Model("kind", ("old", "poor", "other"), columns, rules, default_rule("other")))
    assert classifier({" age": "41", "PAY": None, "more": 1})["prediction"] == "old"
    assert classifier({"Age": float("nan"), "pay": 4})["prediction"] == "poor"
    assert classifier({"Age": "?", "pay": -999})["prediction"] == "other"
    classifier({"Age": 50, "pay": 1}).clear()
    assert classifier({"Age": 50, "pay": 1})["rule"] == "r1"
    for case, message in [
        ({"Age": 50}, "leaves out"),
        (defaultdict(int), "leaves out"),
        ({"Age": "x", "pay": 1}, "not one"),
    ]:
        with pytest.raises(RulebaseError, match=message):
            classifier(case)


def test_an_explanation_adds_up_and_can_be_told():
    for model, cases in models_with_cases(2):
        for case in cases[:3]:
            result, full = explain(model, case), with_conclusions(model, case)
            assert result["prediction"] == decide(model, case).prediction
            for step in result["steps"]:
                assert all(each["holds"] for rule in step["rules"] for each in rule["conditions"])
                assert not any(all(each["holds"] for each in rule["conditions"]) for rule in step["missed"])
                tests = [each for rule in step["rules"] + step["missed"] for each in rule["conditions"]]
                assert all(each["actual"] == full[each["column"]] for each in tests if each["op"] != "has")
                for score in step["scores"] if len(model.rules) < FEW_RULES else ():
                    weights = [rule["weight"] for rule in step["rules"] if rule["label"] == score["class"]]
                    total = score["start"] + sum(weights) / (max(1, len(weights)) if "k" in step else 1)
                    assert total == pytest.approx(score["score"])
            result |= {"decided": None, "similar": [], "why_not": why_not(model, case, model.classes[0], 50)}
            assert not any("\n" in line or "None" in line for line in explanation_lines(result))
            assert list(condition_rows(result))
