"""The changes that `--why-not` proposes, against the smallest found by listing every case."""

import random

import pytest

from rulebase.inference.decide import decide
from rulebase.inference.why_not import why_not
from rulebase.model.conditions import Op
from tests.random_models import STRATEGIES, random_cases, random_model
from tests.reasoning.worlds import answered, every_case, facts, small_model


def differences(case, other):
    return {name: cell for name, cell in facts(other).items() if cell != facts(case)[name]}


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_the_change_works_and_none_is_smaller(strategy):
    rng, sizes = random.Random(strategy.value), set()
    for _ in range(70):
        model = small_model(rng, strategy)
        cases = answered(model, every_case(model))
        may_blank = {c.column for link in model.chain for c in link.conditions if c.op in (Op.MISSING, Op.KNOWN)}
        for case, _ in rng.sample(cases, 3):
            for label in model.classes:
                result = why_not(model, case, label, 10**6)
                ways = [differences(case, other) for other, prediction in cases if prediction == label]
                assert result["possible"] == bool(ways)
                natural = [
                    way
                    for way in ways
                    if all(cell != "unseen" and (cell is not None or name in may_blank) for name, cell in way.items())
                ]
                if ways and not result["already"]:
                    changed = result["then"]["case"]
                    assert decide(model, changed).prediction == label
                    assert result["fewest"]
                    assert len(differences(case, changed)) == len(result["changes"]) == min(map(len, natural or ways))
                    sizes.add(len(result["changes"]))
                    alone = {name for way in natural or ways if len(way) == 1 for name in way}
                    offered = {each.get("item", each["column"]) for each in result["changes"] + result["instead"]}
                    assert offered == alone or not alone
                    for change in result["changes"]:
                        for value in change.get("alternatives", ()):
                            assert decide(model, changed | {change["column"]: value}).prediction == label
    assert sizes >= {1, 2, 3}


def test_a_search_cut_short_stays_right_and_claims_no_more_than_it_showed():
    rng, doubts = random.Random(5), set()
    for number in range(120):
        model = random_model(rng, chained=number % 2)
        case, label = random_cases(rng, model, 1)[0], rng.choice(model.classes)
        full = why_not(model, case, label, 10**6)
        for steps in (2, 6, 15):
            short = why_not(model, case, label, steps)
            assert short["possible"] in (None, full["possible"])
            if short["changes"]:
                assert decide(model, short["then"]["case"]).prediction == label
                assert not short["fewest"] or len(short["changes"]) <= len(full["changes"])
            doubts.add((short["possible"], short["fewest"]))
    assert doubts >= {(None, False), (True, False), (True, True), (False, True)}
