"""How fast `compact` fits: against C5.0 rules, against a random forest on small tables, and on millions of rows.

Each time runs from typed rows in memory to a finished model. The peers keep their default settings.
"""

import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier

from benchmarks.accuracy import LARGE, load, one_hot
from benchmarks.harness import arguments, geometric_mean, hardware, markdown, race
from rulebase.database import Database, Resources, literal
from rulebase.evaluation.validation import trial
from rulebase.learners.registry import fit, learner_options
from rulebase.learners.training import Training
from rulebase.model.model import Model

LARGE_TABLES = ("adult", "bank-marketing", "credit-default", "magic", "connect-4", "skin", "flights")
JOBS = ("c50", "forest", "millions")


def compact(training: Training) -> Callable[[], Model]:
    def run() -> Model:  # a new Training each time, so that nothing is remembered
        fresh = Training(training.table, training.target, training.inputs)
        return fit("compact", fresh, learner_options("compact", {}))

    return run


def c50(rscript: str, path: Path, limit: float) -> tuple[float, str]:
    """Its seconds, and ">" if it was stopped then."""
    command = [rscript, Path(__file__).parent / "peers" / "c50.R", path, str(limit)]
    printed = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()
    return float(printed.lstrip(">")), ">" * printed.startswith(">")


def against_c50(db: Database, data: Path, rscript: str, limit: float) -> str:
    rows, ratios, any_stopped = [], [], ""
    for name in LARGE_TABLES:
        path = data / "tables" / f"{name}.csv"
        ours = race({"ours": compact(load(db, path))}, repeats=1, warm_up=False)["ours"]
        theirs, stopped = c50(rscript, path, limit)
        ratios.append(theirs / ours)
        rows.append([name, ours, f"{stopped}{theirs:.3g}", f"{stopped}{theirs / ours:.1f}"])
        any_stopped = any_stopped or stopped
    rows.append(["geometric mean", "", "", f"{any_stopped}{geometric_mean(ratios):.1f}"])
    return markdown(["Table", "compact, s", "C5.0 rules, s", "Times as fast"], rows)


def against_forest(db: Database, data: Path) -> str:
    rows = []
    for name in (data / "suite.txt").read_text().split():
        if len((data / "folds" / f"{name}.txt").read_text().split()) < LARGE:
            training = load(db, data / "tables" / f"{name}.csv")
            arrays = one_hot(training)
            seconds = race({"ours": compact(training), "forest": lambda a=arrays: RandomForestClassifier().fit(*a)})
            rows.append([name, seconds["ours"], seconds["forest"], seconds["ours"] / seconds["forest"]])
    rows.append(["geometric mean", "", "", geometric_mean(row[-1] for row in rows)])
    return markdown(["Table", "compact, s", "Random forest, s", "Times as long"], rows)


def generated(db: Database, path: Path, first: int, count: int) -> Training:
    """Ten columns and a class from three rules and a slanted boundary, flipped in a twentieth of the rows."""
    numbers = ", ".join(f"hash(hash(i) // 2 + {place}) % 10000 / 100 AS n{place}" for place in range(7))
    texts = ", ".join(f"'v' || hash(hash(i) // 2 + {10 + size}) % {size} AS t{size}" for size in (3, 8, 30))
    rules = "(n0 > 62.5 AND t3 <> 'v0') OR (n1 <= 20 AND t8 IN ('v1', 'v5')) OR (n2 > 90 AND n3 > 35) OR n4 + n5 > 160"
    db.run(
        f"COPY (SELECT * EXCLUDE (i), if(({rules}) <> (hash(hash(i) // 2 + 99) % 20 = 0), 'yes', 'no') AS class "
        f"FROM (SELECT i, {numbers}, {texts} FROM range({first}, {first + count}) AS rows(i))) TO {literal(str(path))}"
    )
    return load(db, path)


def coded(training: Training) -> tuple[np.ndarray, np.ndarray]:
    cells, labels = training.arrays()
    return np.column_stack(cells), labels


def on_millions(db: Database, count: int, rscript: str, limit: float) -> str:
    with TemporaryDirectory() as folder:
        path = Path(folder) / "rows.csv"
        test, training = generated(db, path, count, 100_000), generated(db, path, 0, count)
        stopped_at = c50(rscript, path, limit) if limit else None
    boosting = HistGradientBoostingClassifier(categorical_features=[not c.kind.ordered for c in training.inputs])
    arrays, models = coded(training), []
    runs = {"ours": lambda: models.append(compact(training)()), "boosting": lambda: boosting.fit(*arrays)}
    ours, theirs = race(runs, repeats=1, warm_up=False).values()
    right = sum(
        rows for (actual, predicted), rows in trial(models[0], test.table).counts.items() if actual == predicted
    )
    rows = [
        ["compact", ours, "", f"{right / test.size:.1%}"],
        ["HistGradientBoosting", theirs, f"{theirs / ours:.1f}", f"{boosting.score(*coded(test)):.1%}"],
    ]
    if stopped_at:
        seconds, stopped = stopped_at
        rows.append(["C5.0 rules", f"{stopped}{seconds:.3g}", f"{stopped}{seconds / ours:.1f}", ""])
    return markdown([f"{count:,} rows", "Seconds", "compact is this many times as fast", "Held-out accuracy"], rows)


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=JOBS)
    parser.add_argument("--rscript", default=shutil.which("Rscript"), help="an Rscript that has the package C50")
    parser.add_argument("--limit", type=float, default=30, help="stop C5.0 after this many seconds")
    parser.add_argument("--rows", type=int, default=5_000_000)
    parser.add_argument("--threads", type=int, help="for compact; default: one per core")
    options = parser.parse_args()
    if "c50" in options.jobs and not options.rscript:
        parser.error("Rscript is not on PATH. Give --rscript, or leave c50 out of --jobs.")
    print(hardware())
    with Database(Resources(threads=options.threads)) as db:
        compact(load(db, options.data / "tables" / "titanic.csv"))()  # compile, or load what was compiled
        jobs = {
            "c50": lambda: against_c50(db, options.data, options.rscript, options.limit),
            "forest": lambda: against_forest(db, options.data),
            "millions": lambda: on_millions(db, options.rows, options.rscript, options.limit if options.rscript else 0),
        }
        for job in options.jobs:
            print(f"\n{jobs[job]()}", flush=True)


if __name__ == "__main__":
    main()
