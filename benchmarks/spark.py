"""Apriori on Spark, against the same search in one process and against MLlib's FPGrowth, at two sizes.

The two sizes give each engine a fixed cost and a cost per row, from which the size where Spark pays is projected.
"""

import argparse
import os
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import pyspark
from pyspark.ml.fpm import FPGrowth
from pyspark.sql import functions

import rulebase
from benchmarks.harness import hardware, markdown
from benchmarks.synthetic import write_table
from rulebase.cluster.options import Cluster

SUPPORT, CATEGORIES = 0.005, ["x0", "x1", "x3", "x4", "x6", "x7", "class"]


def timed(work: Callable[[], int]) -> tuple[float, int]:
    start, itemsets = time.perf_counter(), work()
    return time.perf_counter() - start, itemsets


def contest(spark, folder: Path, rows: int) -> list[float]:
    table = write_table(folder / str(rows), rows, parts=True)
    kb = rulebase.open(folder / f"{rows}.rulebase")
    options = {"algorithm": "apriori", "min_support": SUPPORT, "min_confidence": 0.8}
    frame = spark.read.parquet(str(table)).select(*CATEGORIES)
    baskets = frame.select(functions.array(*(functions.concat(functions.lit(c), c) for c in CATEGORIES)).alias("items"))
    results = [
        timed(lambda: kb.mine(table, ignore=["x2", "x5", "x8"], **options).record.details["itemsets"]),
        timed(lambda: kb.mine(frame, **options).record.details["itemsets"]),
        timed(lambda: FPGrowth(minSupport=SUPPORT).fit(baskets).freqItemsets.count()),
    ]
    assert len({itemsets for _, itemsets in results}) == 1, results
    return [seconds for seconds, _ in results]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--master", default="local-cluster[2,1,2048]")
    parser.add_argument("--rows", type=int, nargs=2, default=[500_000, 5_000_000])
    options = parser.parse_args()
    os.environ.setdefault("SPARK_HOME", pyspark.__path__[0])
    with TemporaryDirectory() as name:
        start = time.perf_counter()
        spark = Cluster(options.master).session()
        contest(spark, Path(name), 10_000)
        warm_up = time.perf_counter() - start
        small, large = (contest(spark, Path(name), rows) for rows in options.rows)
        cores = spark.sparkContext.defaultParallelism
        spark.stop()
    header = ["Rows", "One process, seconds", "`--engine spark`", "MLlib FPGrowth"]
    print(hardware(), markdown(header, [[options.rows[0], *small], [options.rows[1], *large]]), sep="\n\n")
    per_row = [(slow - quick) / (options.rows[1] - options.rows[0]) for quick, slow in zip(small, large, strict=True)]
    fixed = [quick - each * options.rows[0] for quick, each in zip(small, per_row, strict=True)]
    print(f"\nStarting and warming the cluster: {warm_up:.0f} s. Spark's fixed cost after that: {fixed[1]:.0f} s.")
    print(f"Seconds a million rows: {per_row[0] * 1e6:.2f} in one process, {per_row[1] * 1e6:.2f} on {cores} cores.")
    for projected in (8, 32, 128):
        saving = per_row[0] - per_row[1] * cores / projected
        pays = f"from {(fixed[1] - fixed[0]) / saving / 1e6:,.0f} million rows" if saving > 0 else "never"
        print(f"Projected for a running cluster of {projected} cores, if it scales perfectly: it pays {pays}.")


if __name__ == "__main__":
    main()
