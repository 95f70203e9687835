"""A real cluster of two executor processes on loopback must give exactly the local rules and answers."""

import os
import random
import signal
from pathlib import Path

import duckdb
import pytest

import rulebase
from rulebase.cluster.options import Cluster
from rulebase.counting import bands
from rulebase.counting.counters import PartsCounter
from rulebase.inference.decide import decide
from rulebase.model.columns import Kind
from tests.commands import PENGUINS, fail, succeed
from tests.random_models import STRATEGIES, random_cases, random_model

pytestmark = [pytest.mark.cluster, pytest.mark.timeout(900)]

MASTER = "local-cluster[2,1,1024]"
ON_SPARK = {"engine": "spark", "master": MASTER}


@pytest.fixture(scope="module")
def spark():
    import pyspark

    os.environ |= {"SPARK_HOME": pyspark.__path__[0], "SPARK_LOCAL_HOSTNAME": "localhost"}
    session = Cluster(MASTER).session()
    yield session
    session.stop()


@pytest.fixture(scope="module")
def dataset(tmp_path_factory, spark):
    """Partitioned by island, so that no part has every class, and with a spelling that only one part uses."""
    folder = tmp_path_factory.mktemp("data") / "penguins"
    rows = (
        f"SELECT * REPLACE (if(island = 'Torgersen', upper(sex), sex) AS sex) FROM read_csv('{PENGUINS}', nullstr='NA')"
    )
    duckdb.execute(f"COPY ({rows}) TO '{folder}' (FORMAT parquet, PARTITION_BY island)")
    return folder


@pytest.fixture
def kb(tmp_path):
    return rulebase.open(tmp_path / "kb.rulebase")


def executors():
    """Those that descend from this process."""

    def descends(pid):
        while pid not in (0, 1, os.getpid()):
            pid = int(Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[1])
        return pid == os.getpid()

    found = []
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        try:
            if b"CoarseGrainedExecutorBackend" in path.read_bytes() and descends(int(path.parent.name)):
                found.append(int(path.parent.name))
        except OSError:
            continue
    return found


@pytest.mark.parametrize(
    ("verb", "options"),
    [
        ("learn", {"algorithm": "mmscba", "method": "scoring", "max_length": 3}),
        ("learn", {"algorithm": "cba", "max_length": 3}),
        ("mine", {"algorithm": "apriori", "min_support": "20%"}),
        ("mine", {"algorithm": "armica", "imperialists": 1}),
    ],
)
def test_the_rules_are_exactly_the_local_ones(kb, dataset, verb, options):
    remote = getattr(kb, verb)(dataset, target="species", model="remote", **options, **ON_SPARK)
    assert kb.names()["datasets"] == []
    local = getattr(kb, verb)(dataset, target="species", model="local", **options)
    assert len(local.rules) > 1
    assert (kb.model("remote").rules, remote.default, remote.scoring) == (local.rules, local.default, local.scoring)
    assert remote.columns == local.columns


def test_measurements_are_cut_in_the_workers(kb, spark, tmp_path, monkeypatch):
    rows = "SELECT hash(range) % 999983 / 7 AS x, (x + hash(range, 1) % 20000) // 50000 AS y FROM range(60000)"
    duckdb.execute(f"COPY (SELECT x, 'c' || y::INT % 3 AS y FROM ({rows})) TO '{tmp_path / 'rows.parquet'}'")
    frame = spark.read.parquet(str(tmp_path / "rows.parquet")).repartition(3)
    options = {"target": "y", "algorithm": "mmscba", "min_count": 1}
    with monkeypatch.context() as patched:
        patched.delattr(bands, "_each_value")  # which would bring the column to the driver
        remote = kb.learn(frame, **options)
    monkeypatch.setattr(bands, "FEW_VALUES", 60_000)
    assert len(remote.rules) > 10
    assert remote.rules == kb.learn(tmp_path / "rows.parquet", **options).rules


def test_sparse_baskets_from_a_data_frame(kb, spark):
    rng = random.Random(0)
    picks = [rng.sample(range(99), 1) + rng.sample(range(200), 3) for _ in range(2000)]
    baskets = [[f"i{item}" for item in {*items, items[0] + 100}] for items in picks]
    frame = spark.createDataFrame([(basket,) for basket in baskets], "items array<string>").repartition(3)
    options = {"algorithm": "apriori", "min_count": 15, "min_confidence": 0.3}
    local = kb.mine([{"items": basket} for basket in baskets], **options)
    assert len(local.rules) > 1
    assert kb.mine(frame, **options).rules == local.rules


def test_losing_an_executor_changes_nothing(kb, dataset, monkeypatch):
    count, calls, killed = PartsCounter.count, [], []

    def count_after_a_loss(counter, itemsets):
        calls.append(itemsets)
        if len(calls) == 3:
            killed.append(executors()[0])
            os.kill(killed[0], signal.SIGKILL)
        return count(counter, itemsets)

    monkeypatch.setattr(PartsCounter, "count", count_after_a_loss)
    options = {"target": "species", "algorithm": "mmscba", "max_length": 2}
    assert kb.learn(dataset, **options, **ON_SPARK).rules == kb.learn(dataset, **options).rules
    assert killed
    assert killed[0] not in executors()


@pytest.mark.parametrize("seed", range(6))
def test_native_answers_equal_pythons_with_awkward_text(spark, seed):
    from rulebase.cluster.classifying import classify_frame

    rng = random.Random(seed)
    model = None
    while not (model and model.inputs and all(c.kind in (Kind.TEXT, Kind.NUMBER) for c in model.inputs)):
        model = random_model(rng, STRATEGIES[seed % 3], [None, 100][seed % 2], chained=seed > 2)
    cases = random_cases(rng, model, 50)
    schema = ", ".join(f"`{c.name}` {'double' if c.kind.ordered else 'string'}" for c in model.inputs)
    answers = classify_frame(
        model, spark.createDataFrame([[case[c.name] for c in model.inputs] for case in cases], schema)
    )
    assert "MapInArrow" not in answers._jdf.queryExecution().executedPlan().toString()
    decisions = [decide(model, case) for case in cases]
    expected = [(d.prediction, pytest.approx(d.probability), d.rule and d.rule.name) for d in decisions]
    assert [tuple(row[-3:]) for row in answers.collect()] == expected


def test_a_label_is_not_taken_for_a_spark_variable(kb, spark):
    rows = [{"x": x, "c": c} for x, c in [("Abc", "${env:HOME}"), ("b", "plain")] * 3]
    kb.learn(rows, algorithm="ecarg")
    assert kb.classify(spark.createDataFrame([(" ABC",)], "X string")).first().prediction == "${env:HOME}"


def test_a_32_bit_float_is_the_number_that_it_prints_as(kb, spark):
    kb.learn([{"x": x, "y": y} for x, y in [(0.2, "low"), (0.21, "high")] * 20], algorithm="c45")
    frame = kb.classify(spark.createDataFrame([(0.2,), (0.21,)], "x float"))
    assert [row.prediction for row in frame.collect()] == ["low", "high"]


@pytest.mark.parametrize("algorithm", ["ecarg2", "mmscba"])
def test_the_command_classifies_small_and_large_models(kb, dataset, tmp_path, algorithm):
    kb.learn(dataset, target="species", algorithm=algorithm)
    command = ["classify", kb.path, dataset, "--engine", "spark", "--master", MASTER, "--output", tmp_path / "out"]
    succeed(*command)
    keys = ("body_mass_g", "bill_length_mm", "prediction", "probability", "rule")
    remote = duckdb.execute(f"SELECT {', '.join(keys)} FROM '{tmp_path}/out/*.parquet'").fetchall()
    assert sorted(remote, key=str) == sorted((tuple(row[key] for key in keys) for row in kb.classify(dataset)), key=str)
    assert "already exists" in fail(*command)


def test_mistakes_get_one_message(kb, dataset, tmp_path):
    on_spark = ["--algorithm", "cba", "--engine", "spark", "--master", MASTER]
    assert "does not exist" in fail("learn", kb.path, tmp_path / "absent", *on_spark)
    assert "no column 'nope'" in fail("learn", kb.path, dataset, "--ignore", "nope", *on_spark)
    assert not kb.path.exists()
