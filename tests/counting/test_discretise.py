import bisect
import math
import random
from collections import Counter

import pytest
from sklearn.datasets import load_iris

from rulebase.counting import bands
from rulebase.counting.discretise import Discretisation, equal_width, learn_cuts
from rulebase.counting.items import Items
from rulebase.errors import RulebaseError
from rulebase.learners.training import Training
from rulebase.model.columns import Column, Kind
from rulebase.options import build
from tests.tables import example, table_of

EXPECTED = example("discretise.expected.json")


def cuts(db, cells, columns=None, **options):
    training = Training.of(table_of(db, cells, columns), "class")
    return learn_cuts(training.table, training.inputs, training.label_sql, build(Discretisation, options, "test"))


def two_classes(values):
    return {"x": values, "class": ["ab"[i % 2] for i in range(len(values))]}


def test_equal_width_worked_example(db):
    cells = two_classes([64.0, 70.0, None, 85.0])
    assert cuts(db, cells, discretise="width")["x"] == EXPECTED["equal width 64..85, 4 segments"]
    assert cuts(db, cells, discretise="width", whole_cuts=True)["x"] == EXPECTED["the same, integer"]
    assert cuts(db, cells, discretise="width", bins=2, span="x=0,10")["x"] == [5]


def test_equal_width_is_exact_in_decimals():
    assert equal_width(0.1, 0.4, 3) == [0.2, 0.3]
    assert equal_width(3, 3, 4) == []


def test_intervals_are_closed_on_the_right(db):
    table = table_of(db, {"x": [60.0, 69.25, 69.3, 99.0, None]})
    items = Items(table.columns, {"x": EXPECTED["equal width 64..85, 4 segments"]})
    found = [row[0] for row in db.rows(f"SELECT ({items.sql()})[1] FROM {table.relation}")]
    assert found == [*EXPECTED["intervals of 60, 69.25, 69.3, 99"], None]


def test_each_value_finds_its_interval_among_many(db):
    points, values = [float(at) for at in range(0, 100, 2)], [float(at) for at in range(-1, 101)]
    table = table_of(db, {"x": [*values, None]})
    found = db.rows(f"SELECT ({Items(table.columns, {'x': points}).sql()})[1] FROM {table.relation}")
    assert [item for (item,) in found] == [*(bisect.bisect_left(points, value) for value in values), None]


def test_mdl_on_iris_equals_weka(db):
    iris = load_iris()
    cells = {f"x{i}": column.tolist() for i, column in enumerate(iris.data.T)} | {"class": [*map(str, iris.target)]}
    assert list(cuts(db, cells).values()) == EXPECTED["MDL on iris"]


def mdl_by_definition(pairs):
    def entropy(part):
        return -sum(n / len(part) * math.log2(n / len(part)) for n in Counter(label for _, label in part).values())

    def sides(cut):
        return [pair for pair in pairs if pair[0] <= cut], [pair for pair in pairs if pair[0] > cut]

    def remaining(cut):
        return round(sum(len(side) * entropy(side) for side in sides(cut)) / len(pairs), 9)

    values = sorted({value for value, _ in pairs})
    if len(values) < 2:
        return []
    cut = min(((low + high) / 2 for low, high in zip(values, values[1:], strict=False)), key=remaining)  # noqa: RUF007
    left, right = sides(cut)
    k, k1, k2 = (len({label for _, label in part}) for part in (pairs, left, right))
    price = (
        math.log2(len(pairs) - 1) + math.log2(3**k - 2) - k * entropy(pairs) + k1 * entropy(left) + k2 * entropy(right)
    )
    if entropy(pairs) - remaining(cut) <= price / len(pairs) + 1e-9:
        return []
    return [*mdl_by_definition(left), cut, *mdl_by_definition(right)]


@pytest.mark.parametrize("seed", range(15))
def test_mdl_follows_its_definition(db, seed):
    rng = random.Random(seed)
    values = [float(rng.randint(0, 20)) for _ in range(120)]
    labels = ["abc"[int(value // 5) % 3] if rng.random() < 0.85 else rng.choice("abc") for value in values]
    found = cuts(db, {"x": [*values, None], "class": [*labels, "a"]})["x"]
    assert found == mdl_by_definition(list(zip(values, labels, strict=True))) != []


@pytest.fixture
def coarse_bands(monkeypatch):
    """Short columns are cut as those too long for memory are. Gives the most bands that a search has held."""
    for name, value in {"FEW_VALUES": 0, "RUN_ROWS": 100, "NEW_BANDS": 4, "LEAST_PIECES": 3}.items():
        monkeypatch.setattr(bands, name, value)
    sizes, in_order = [0], bands._in_order
    monkeypatch.setattr(bands, "_in_order", lambda *parts: sizes.append(sum(map(len, parts))) or in_order(*parts))
    return lambda: max(sizes)


SPREADS = [
    lambda rng: rng.random(),
    lambda rng: rng.gauss(0, 1),
    lambda rng: rng.choice([-1, 1]) * 10 ** rng.uniform(-300, 300),
    lambda rng: rng.choice([0.0, -0.0, float(rng.randint(-9, 9)), rng.random()]),
    lambda rng: 1 + rng.randint(0, 40) * 2**-52,
]


def stepped_column(seed, rows):
    rng = random.Random(seed)
    values = [SPREADS[seed % len(SPREADS)](rng) for _ in range(rows)]
    steps, classes, noise = sorted(rng.sample(values, 5)), "abcdef"[: rng.randint(2, 6)], rng.choice([0, 0.1, 0.4, 0.7])
    planted = [classes[bisect.bisect(steps, value) % len(classes)] for value in values]
    labels = [rng.choice(classes) if rng.random() < noise else label for label in planted]
    return {"x": [None, *values], "class": ["b", *labels]}


@pytest.mark.parametrize("seed", range(30))
@pytest.mark.parametrize("options", [{}, {"discretise": "frequency", "bins": 7}])
def test_bands_give_the_cuts_that_single_values_do(db, request, seed, options):
    cells = stepped_column(seed, 400)
    expected = cuts(db, cells, **options)
    most_bands = request.getfixturevalue("coarse_bands")
    assert cuts(db, cells, **options) == expected
    assert most_bands() > 0


@pytest.mark.parametrize("labels", ["planted", "paired"])
def test_a_column_of_different_values_is_never_held_whole(db, coarse_bands, monkeypatch, labels):
    monkeypatch.setattr(bands, "RUN_ROWS", 8000)
    values = [math.sqrt(row) for row in range(20_000)]
    if labels == "planted":
        found = cuts(db, {"x": values, "class": ["ab"[value > 100] for value in values]})["x"]
        assert found == [pytest.approx((100 + math.sqrt(10_001)) / 2, abs=1e-12)]
    else:  # where every cut is as bad as every other
        assert cuts(db, {"x": values * 2, "class": ["a"] * 20_000 + ["b"] * 20_000})["x"] == []
    assert 0 < coarse_bands() < 1000


def test_equal_frequency_never_parts_equal_values(db):
    assert cuts(db, two_classes([*map(float, range(1, 9))]), discretise="frequency")["x"] == [2.5, 4.5, 6.5]
    assert cuts(db, two_classes([0.0] * 7 + [1.0]), discretise="frequency")["x"] == [0.5]


def test_given_points_are_sorted_without_repeats(db):
    assert cuts(db, two_classes([1.0, 9.0]), cuts="X=5,2,5")["x"] == [2, 5]
    with pytest.raises(RulebaseError, match="write the points for 'x' like"):
        cuts(db, two_classes([1.0, 9.0]), cuts="x=five")


def test_a_cut_separates_neighbouring_floats_and_dates(db):
    low = 0.3
    high = math.nextafter(low, 1)
    assert cuts(db, {"x": [low] * 9 + [high] * 9, "class": ["a"] * 9 + ["b"] * 9})["x"] == [low]
    columns = [Column("x", Kind.DATE), Column("class", Kind.TEXT, ("a", "b"))]
    cells = {"x": ["2021-01-01"] * 9 + ["2021-01-02"] * 9, "class": ["a"] * 9 + ["b"] * 9}
    assert cuts(db, cells, columns)["x"] == ["2021-01-01"]
