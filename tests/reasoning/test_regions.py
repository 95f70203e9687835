"""Regions, at the edges of what each kind of value can be."""

import math
import random

import pytest

from rulebase.inference.regions import Ranges
from rulebase.inference.space import Space
from rulebase.model.columns import Column, Kind
from rulebase.model.conditions import Condition, Op, all_hold
from rulebase.model.model import Model
from rulebase.model.rules import Rule

EDGES = {
    Kind.NUMBER: [-1.7976931348623157e308, -5e-324, 0.0, 5e-324, 0.3, math.nextafter(0.3, 1), 1.7976931348623157e308],
    Kind.DATE: ["0001-01-01", "2024-02-28", "2024-02-29", "2024-03-02", "9999-12-31"],
    Kind.TIME: ["00:00:00", "08:30:00", "08:30:00.000001", "23:59:59", "23:59:59.999999"],
    Kind.TIMESTAMP: ["0001-01-01 00:00:00", "2024-02-28 23:59:59.999999", "2024-02-29 00:00:00", "9999-12-31 23:59:59"],
}


@pytest.mark.parametrize("kind", EDGES)
@pytest.mark.parametrize("ops", [(Op.LT,), (Op.GT,), (Op.LE, Op.GE), (Op.EQ, Op.NE)])
def test_every_region_has_a_value_and_masks_agree_with_conditions(kind, ops):
    conditions = [Condition("x", op, value) for op in ops for value in EDGES[kind]]
    variable = Ranges(Column("x", kind), conditions)
    for near in (None, *EDGES[kind]):
        examples = [variable.example(region, near) for region in range(variable.size)]
        assert [variable.region(cell) for cell in examples] == list(range(variable.size))
        for cell in (*examples, near):
            assert all(c.holds(cell) == bool(variable.mask(c) >> variable.region(cell) & 1) for c in conditions)


@pytest.mark.parametrize(
    ("op", "threshold", "now", "suggested"),
    [
        (Op.GT, 75.0, 60.0, 76.0),
        (Op.LE, 77.5, 85.0, 77.0),
        (Op.GT, 2.45, 1.4, 2.5),
        (Op.LT, 0.3, 0.45, 0.29),
        (Op.GT, 7073.5, 0.0, 7074.0),
        (Op.GT, 3e-08, 0.0, 4e-08),
        (Op.GT, "2024-02-28", "2020-01-01", "2024-02-29"),
        (Op.LT, "08:30:00", "09:00:00", "08:29:59"),
    ],
)
def test_a_suggested_value_is_as_round_as_the_one_it_replaces(op, threshold, now, suggested):
    kind = Kind.NUMBER if isinstance(now, float) else Kind.TIME if ":" in now else Kind.DATE
    variable = Ranges(Column("x", kind), [Condition("x", op, threshold)])
    assert variable.example(1 - variable.region(now), now) == suggested


@pytest.mark.parametrize("seed", range(3))
def test_the_rules_that_pass_among_hundreds_of_regions_are_those_found_one_by_one(seed):
    rng = random.Random(seed)

    def condition():
        return Condition("x", rng.choice([Op.LT, Op.GE, Op.NE, Op.EQ]), float(rng.randrange(300)))

    rules = [Rule(number, (condition(), condition()), "a") for number in range(1, 100)]
    space = Space(Model("y", ("a",), (Column("x", Kind.NUMBER),), rules))
    variable, passing = space.variables[0], space.links[0].passing[0]
    cells = [variable.example(region) for region in range(variable.size)]
    runs = [range(*sorted(rng.sample(range(variable.size + 1), 2))) for _ in range(10)]
    for regions in [*runs, rng.sample(range(variable.size), 3), range(variable.size)]:
        holds = [[all_hold(rule.conditions, {"x": cells[region]}) for region in regions] for rule in rules] + [[True]]
        expected = tuple(sum(judge(each) << bit for bit, each in enumerate(holds)) for judge in (any, all))
        assert passing[sum(1 << region for region in regions)][:2] == expected
