"""Cross-validate `compact` and `scorecard` on the given folds, and write docs/accuracy.md with its plot.

Peers' accuracy and size come from peers.tsv. The forest's probabilities are measured here.
"""

import csv
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from statistics import fmean
from string import Template
from typing import NamedTuple

import numpy as np

from benchmarks.harness import arguments, geometric_mean, markdown
from rulebase.database import Database, Resources
from rulebase.evaluation.metrics import Evaluation
from rulebase.feedback import Collector, listening
from rulebase.inference.calibration import distributions
from rulebase.ingest.options import LoadOptions
from rulebase.ingest.tables import read_table
from rulebase.learners.registry import fit, learner_options
from rulebase.learners.training import Training

LEARNERS = ("compact", "scorecard")
PEERS = {"C50rules": "C5.0 rules", "JRip": "JRip", "PART": "PART", "J48": "J48", "RF": "random forest"}
C50, FOREST = PEERS["C50rules"], PEERS["RF"]
LARGE, THREE_FOLDS = 2000, 20_000


class Figures(NamedTuple):
    """Shares are in percent."""

    accuracy: float
    macro_f1: float
    size: float | None
    calibration_error: float | None = None
    brier: float | None = None


Results = Mapping[str, Mapping[str, Figures]]
"""Table -> learner -> figures."""


def load(db: Database, path: Path, categorical: bool = False) -> Training:
    with listening(Collector()):
        table = read_table(db, [path], LoadOptions(), None).table
        for column in table.columns if categorical else ():
            table = table.with_categories(column.name)
        return Training.of(table, table.columns[-1].name)


def one_hot(training: Training) -> tuple[np.ndarray, np.ndarray]:
    """The rows as scikit-learn's forest takes them, and their classes."""
    cells, labels = training.arrays()
    parts = [
        each if column.kind.ordered else each[:, None] == np.arange(len(column.values))
        for column, each in zip(training.inputs, cells, strict=True)
    ]
    return np.column_stack(parts).astype(np.float32), labels


def measure(data: Path, peers: Results, seed: int | None, name: str) -> dict[str, Figures]:
    folds = np.loadtxt(data / "folds" / f"{name}.txt", dtype=int)
    with Database(Resources(threads=1)) as db:
        whole = load(db, data / "tables" / f"{name}.csv")
        labels = whole.arrays([]).labels
        if seed is not None:  # each class's rows swap folds among themselves
            shuffled = np.lexsort((np.random.default_rng(seed).random(len(labels)), labels))
            folds[labels.argsort(kind="stable")] = folds[shuffled]
        tests = [folds == fold for fold in range(3 if len(folds) >= THREE_FOLDS else 10)]
        actual = np.concatenate([labels[test] for test in tests])
        results = dict(peers.get(name, {}))
        for learner in LEARNERS:
            chances, sizes = zip(*(held_out(whole, learner, test) for test in tests), strict=True)
            results[learner] = figures(actual, np.vstack(chances), fmean(sizes))
        if len(folds) >= LARGE and name in (data / "suite.txt").read_text().split():
            own = figures(actual, np.vstack(list(forest_chances(whole, tests))), None)
            results[FOREST] = results[FOREST]._replace(calibration_error=own.calibration_error, brier=own.brier)
    print(name, *(f"{learner} {results[learner].accuracy:.1f}%" for learner in LEARNERS), flush=True)
    return results


def held_out(whole: Training, learner: str, test: np.ndarray) -> tuple[np.ndarray, int]:
    """At its defaults, a learner answers the likeliest class, so its probabilities say everything."""
    model = fit(learner, whole.only(np.flatnonzero(~test)), learner_options(learner, {}))
    chances = np.zeros((test.sum(), len(whole.classes)))
    known = [whole.classes.index(label) for label in model.classes]
    chances[:, known] = distributions(model, whole.table.only(np.flatnonzero(test)))
    return chances, model.size


def forest_chances(whole: Training, tests: Sequence[np.ndarray]) -> Iterator[np.ndarray]:
    from sklearn.ensemble import RandomForestClassifier

    rows, labels = one_hot(whole)
    for test in tests:
        forest = RandomForestClassifier(random_state=0).fit(rows[~test], labels[~test])
        chances = np.zeros((test.sum(), len(whole.classes)))
        chances[:, forest.classes_] = forest.predict_proba(rows[test])
        yield chances


def figures(actual: np.ndarray, chances: np.ndarray, size: float | None) -> Figures:
    predicted, stated = chances.argmax(axis=1), chances.max(axis=1)
    counts = Counter(zip(map(str, actual), map(str, predicted), strict=True))
    result = Evaluation("", "", (), counts, 0, 0, None, None)
    gaps = np.bincount(np.minimum(stated * 10, 9).astype(int), stated - (predicted == actual))
    brier = ((chances - np.eye(chances.shape[1])[actual]) ** 2).sum(axis=1).mean()
    return Figures(100 * result.accuracy, 100 * result.macro_f1, size, 100 * abs(gaps).sum() / len(actual), brier)


def read_peers(path: Path) -> Results:
    peers: dict[str, dict[str, Figures]] = {}
    for row in csv.DictReader(path.read_text().splitlines(), delimiter="\t"):
        if row["peer"] in PEERS:
            size = float(row["conditions"]) if row["conditions"] else None
            found = Figures(100 * float(row["accuracy"]), 100 * float(row["macro_f1"]), size)
            peers.setdefault(row["dataset"], {})[PEERS[row["peer"]]] = found
    return peers


def means(results: Results) -> dict[str, Figures]:
    """For each learner that finished every table. Size is against C5.0's."""
    summary = {}
    for learner in (*LEARNERS, *PEERS.values()):
        if all(learner in table for table in results.values()):
            own = [table[learner] for table in results.values()]
            ratios = (((t[learner].size or 0) + 1) / (t[C50].size + 1) for t in results.values())
            size = None if own[0].size is None else geometric_mean(ratios)
            summary[learner] = Figures(fmean(f.accuracy for f in own), fmean(f.macro_f1 for f in own), size)
    return summary


def text(value: float | None, digits: int = 1) -> str:
    return "" if value is None else f"{value:,.{digits}f}"


def summary_table(summary: Mapping[str, Figures]) -> str:
    rows = [[name, text(f.accuracy), text(f.size, 2), text(f.macro_f1)] for name, f in summary.items()]
    return markdown(["Learner", "Mean accuracy %", "Size against C5.0", "Mean macro-F1 %"], rows)


def each_table(results: Results) -> str:
    sized, absent = (*LEARNERS, C50), Figures(None, None, None)
    rows = [
        [name]
        + [text(table.get(learner, absent).accuracy) for learner in (*sized, FOREST)]
        + [text(table.get(learner, absent).size, 0) for learner in sized]
        for name, table in results.items()
    ]
    return markdown(["Table", *(f"{n} %" for n in (*sized, FOREST)), *(f"{n}, size" for n in sized)], rows)


def probabilities(results: Results) -> str:
    learners = (*LEARNERS, FOREST)
    lines = {
        name: [table[each].calibration_error for each in learners] + [table[each].brier for each in learners]
        for name, table in results.items()
    }
    lines["**mean**"] = [fmean(column) for column in zip(*lines.values(), strict=True)]
    rows = [[name, *map(text, line[:3]), *(text(brier, 3) for brier in line[3:])] for name, line in lines.items()]
    return markdown(["Table", *(f"{n}, error" for n in learners), *(f"{n}, Brier" for n in learners)], rows)


def worst(results: Results, learner: str) -> str:
    gaps = {name: table[learner].accuracy - table[C50].accuracy for name, table in results.items() if C50 in table}
    name = min(gaps, key=gaps.__getitem__)
    return f"{gaps[name]:+.1f} points ({name})"


def plot(summary: Mapping[str, Figures], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.subplots()
    for name, point in summary.items():
        colour = "#0b62a4" if name in LEARNERS else "#666666"
        if point.size is None:
            axes.axhline(point.accuracy, color=colour, linestyle="--", linewidth=1)
            axes.annotate(name, (0.99, point.accuracy), (0, 4), ("axes fraction", "data"), "offset points", ha="right")
        else:
            axes.scatter(point.size, point.accuracy, 70, colour, zorder=3)
            axes.annotate(name, (point.size, point.accuracy), (8, -3), textcoords="offset points", color=colour)
    axes.set(xscale="log", xlabel="Size against C5.0 rules (smaller is better)", ylabel="Mean accuracy, %")
    axes.set_xticks([0.5, 1, 2, 4], ["0.5", "1", "2", "4"])
    axes.minorticks_off()
    axes.margins(0.12)
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=130, metadata={"Software": None})


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--docs", type=Path, default=Path(__file__).parents[1] / "docs", help="where to write")
    parser.add_argument("--tables", nargs="+", help="only these tables, printed and not written")
    parser.add_argument("--seed", type=int, help="draw other folds, printed and not written; peers keep theirs")
    parser.add_argument("--jobs", type=int, help="tables to run at once; default: one per core")
    options = parser.parse_args()
    suite = (options.data / "suite.txt").read_text().split()
    rows = {path.stem: len(path.read_text().split()) for path in sorted((options.data / "folds").glob("*.txt"))}
    names = sorted(options.tables or rows, key=rows.__getitem__, reverse=True)
    with ProcessPoolExecutor(options.jobs) as pool:
        found = pool.map(partial(measure, options.data, read_peers(options.data / "peers.tsv"), options.seed), names)
        results = dict(sorted(zip(names, found, strict=True)))
    in_suite = {name: table for name, table in results.items() if name in suite}
    large = {name: table for name, table in results.items() if rows[name] >= LARGE}
    summary = means(in_suite) if in_suite else {}
    print(each_table(results), summary_table(summary), sep="\n\n")
    if options.tables or options.seed is not None:
        return
    page = Template(Path(__file__).with_name("accuracy.template.md").read_text()).substitute(
        count=len(in_suite),
        summary=summary_table(summary),
        suite=each_table(in_suite),
        others=each_table({name: table for name, table in results.items() if name not in suite}),
        probabilities=probabilities({name: table for name, table in large.items() if name in suite}),
        **{f"worst_{learner}": worst(large, learner) for learner in LEARNERS},
    )
    (options.docs / "accuracy.md").write_text(page)
    plot(summary, options.docs / "accuracy.png")


if __name__ == "__main__":
    main()
