"""Regenerates docs/papers.md: the figures that the papers print, beside ours. Nothing here is timed."""

import csv
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import chain
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import Any

import rulebase
from benchmarks.accuracy import load
from benchmarks.harness import arguments, markdown
from rulebase.counting.discretise import Discretisation, learn_cuts
from rulebase.database import Database, Resources
from rulebase.evaluation import splits
from rulebase.evaluation.metrics import Evaluation
from rulebase.evaluation.protocols import PROTOCOLS, run_protocol
from rulebase.evaluation.validation import cross_validate
from rulebase.feedback import Collector, listening
from rulebase.learners.recipe import Recipe
from rulebase.learners.registry import learner_options
from rulebase.model.model import Model

ECARG = {  # accuracy % and rules of ECARG, then of ECARG2
    "anneal": (95.21, 14, 96.77, 17),
    "breast-cancer": (70.33, 3, 73.02, 35),
    "car": (73.43, 5, 87.79, 18),
    "contact-lenses": (70.83, 7, 65.00, 8),
    "diabetes": (67.32, 4, 73.70, 38),
    "iris": (95.33, 4, 96.00, 9),
    "labor": (92.67, 9, 84.00, 9),
    "lymph": (88.51, 19, 81.81, 20),
    "mushroom": (98.15, 12, 98.90, 13),
    "post-operative": (70.00, 11, 60.00, 27),
    "tic-tac-toe": (65.34, 6, 88.94, 33),
    "vote": (95.31, 11, 95.17, 10),
    "wine": (98.87, 9, 97.16, 7),
    "zoo": (95.00, 10, 96.00, 10),
}
MMSCBA_METHODS = ("max_likelihood", "laplace", "scoring", "max_chi2")
MMSCBA = {
    "balance-scale": (74.8, 59.3, 70.8, 38.4),
    "breast-cancer": (70.5, 59.5, 70.6, 62.4),
    "breast-w": (96.3, 95.0, 77.0, 81.8),
    "monks-2": (65.7, 62.9, 67.2, 60.4),
    "transfusion": (75.9, 57.1, 76.2, 73.0),
}
ARMICA = {"supermarket": ("27.5%", "71%"), "breast-cancer": ("36.18%", "47%"), "nursery": ("33.33%", '"1%"')}
BREAST_CANCER_RANGES = {  # its ARFF file declares these, though some never occur
    "age": [f"{low}-{low + 9}" for low in range(10, 100, 10)],
    "tumor-size": [f"{low}-{low + 4}" for low in range(0, 60, 5)],
    "inv-nodes": [*(f"{low}-{low + 2}" for low in range(0, 36, 3)), "36-39"],
}
TFPC = {  # accuracy % and rules under each protocol
    "pima.D38.N768.C2": ((73.18, 25), (74.35, 25.6), (73.96, 51), (74.87, 20.6), (73.57, 44.7)),
    "breast.D20.N699.C2": ((89.11, 14), (89.98, 14), (89.11, 14), (89.98, 14), (89.98, 14)),
    "ticTacToe.D29.N958.C2": ((71.61, 77), (66.60, 73.1), (88.31, 59), (93.22, 71), (90.61, 40.7)),
}
C45 = ("iris", "vote", "breast-w", "diabetes", "soybean", "tic-tac-toe")


class Folded:
    """One table and its ten folds."""

    def __init__(self, db: Database, data: Path, name: str, categorical: bool = False) -> None:
        self.training = training = load(db, data / "tables" / f"{name}.csv", categorical)
        self.folds = splits.from_file(training.table, data / "folds" / f"{name}.txt", training.size)

    def evaluate(self, algorithm: str, **options: object) -> Evaluation:
        training = self.training
        recipe = Recipe(algorithm, learner_options(algorithm, options), training.target.name, training.inputs)
        return cross_validate([recipe], training.table, self.folds)[0]

    def accuracy(self, algorithm: str, **options: object) -> str:
        return f"{100 * self.evaluate(algorithm, **options).accuracy:.1f}"


def ecarg_row(db: Database, data: Path, name: str) -> list[float]:
    table, row = Folded(db, data, name), []
    training = table.training
    cuts = learn_cuts(training.table, training.inputs, training.label_sql, Discretisation())
    for algorithm, published in (("ecarg", ECARG[name][:2]), ("ecarg2", ECARG[name][2:])):
        leaky = table.evaluate(algorithm, cuts=cuts)
        honest = table.evaluate(algorithm) if cuts else leaky
        row += [*published, 100 * leaky.accuracy, leaky.rules, 100 * honest.accuracy]
    return row


def ecarg_table(figures: list[list[float]]) -> str:
    rows = {**dict(zip(ECARG, figures, strict=True)), "mean": list(map(fmean, zip(*figures, strict=True)))}
    cells = "{:.2f} / {:.3g}|{:.1f} / {:.1f}|{:.1f}"
    header = [f"{name}: {side}" for name in ("ECARG", "ECARG2") for side in ("paper", "ours", "cut per fold")]
    lines = [[name, *f"{cells}|{cells}".format(*row).split("|")] for name, row in rows.items()]
    return markdown(["Table", *header], lines)


def mmscba_row(db: Database, data: Path, name: str) -> list[str]:
    accuracy = partial(Folded(db, data, name, categorical=name != "transfusion").accuracy, engine="memory")
    ours = [
        " / ".join(accuracy("mmscba", method=method, **setting) for method in MMSCBA_METHODS)
        for setting in ({"min_support": "0.2%", "sigma": 0.5}, {})
    ]
    return [name, " / ".join(map(str, MMSCBA[name])), *ours, accuracy("mmscba", method="chi2_bound"), accuracy("cba")]


def write_arff(source: Path, output: Path, declared: dict[str, list[str]]) -> Path:
    """A table of plain words as ARFF, with every column nominal."""
    with source.open(newline="") as file:
        names, *rows = csv.reader(file)
    lines = ["@relation rows"]
    for name, cells in zip(names, zip(*rows, strict=True), strict=True):
        lines.append(f"@attribute {name} {{{','.join(declared.get(name) or sorted(set(cells) - {''}))}}}")
    output.write_text("\n".join([*lines, "@data", *(",".join(cell or "?" for cell in row) for row in rows)]))
    return output


def armica_row(_: Database, data: Path, name: str) -> list[object]:
    def rules_of(model: Model) -> set[object]:
        return {(rule.conditions, rule.consequent, rule.correct, rule.matched) for rule in model.rules}

    with TemporaryDirectory() as folder:
        source = data / "native" / "arff" / f"{name}.arff"
        if not source.exists():
            declared = BREAST_CANCER_RANGES if name == "breast-cancer" else {}
            source = write_arff(data / "tables" / f"{name}.csv", Path(folder, source.name), declared)
        base = rulebase.open(Path(folder, "papers.rulebase"))
        armica = base.mine(source, algorithm="armica")
        details = armica.record.details
        weakest = min(rule.correct * 10**9 // rule.matched for rule in armica.rules) / 10**9  # rounded down
        apriori = base.mine(algorithm="apriori", min_count=details["min_count"], min_confidence=weakest)
    support, confidence = ARMICA[name]
    thresholds = [support, f"{details['min_support']:.2%}", confidence, f"{details['min_confidence']:.1%}"]
    same = "yes" if rules_of(armica) == rules_of(apriori) else f"no: it has {len(apriori.rules)}"
    return [name, details["items"], *thresholds, len(armica.rules), same]


def tfpc_rows(db: Database, data: Path, name: str) -> list[list[str]]:
    training, rows = load(db, data / "native" / "lucs" / f"{name}.num"), []
    for protocol, (accuracy, rules) in zip(PROTOCOLS, TFPC[name], strict=True):
        ours = run_protocol(protocol, training, learner_options("tfpc", {}))
        figures = [f"{accuracy:.2f} / {rules:g}", f"{100 * ours.accuracy:.2f} / {ours.rules:g}"]
        thresholds = f"{ours.min_support:.1%}, {ours.min_confidence:.0%}"
        rows.append([name, f"`{protocol}`", *figures, thresholds, "optimistic" if ours.optimistic else ""])
    return rows


def c45_row(db: Database, data: Path, name: str) -> list[str]:
    result = Folded(db, data, name).evaluate("c45")
    shares = (result.details["tree_accuracy"], result.accuracy)
    return [name, *(f"{100 * share:.1f}" for share in shares), f"{result.rules:.1f}"]


def measured(job: Callable[[Database, Path, str], Any], data: Path, name: str) -> Any:
    with Database(Resources(threads=1)) as db, listening(Collector()):
        return job(db, data, name)


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--output", type=Path, default=Path(__file__).parents[1] / "docs" / "papers.md")
    options = parser.parse_args()
    jobs = {armica_row: ARMICA, tfpc_rows: TFPC, c45_row: C45, mmscba_row: MMSCBA, ecarg_row: ECARG}
    with ProcessPoolExecutor() as pool:
        started = [pool.map(partial(measured, job, options.data), names) for job, names in jobs.items()]
        armica, tfpc, c45, mmscba, ecarg = map(list, started)
    tables = {
        "ecarg": ecarg_table(ecarg),
        "mmscba": markdown(
            ["Table", "Paper", "Ours: support 0.2%, sigma 0.5", "Ours: defaults", "`chi2_bound`", "`cba`"], mmscba
        ),
        "armica": markdown(
            ["Data", "Items", "Support: paper", "ours", "Confidence: paper", "ours", "Rules", "As Apriori"], armica
        ),
        "tfpc": markdown(["File", "Protocol", "Reference", "Ours", "Thresholds", "Note"], chain.from_iterable(tfpc)),
        "c45": markdown(["Table", "Tree: accuracy %", "Rules: accuracy %", "Rules"], c45),
    }
    page = Path(__file__).with_name("papers.template.md").read_text(encoding="utf-8")
    options.output.write_text(page.format(**tables), encoding="utf-8")
    print("\n\n".join(f"{name}\n\n{table}" for name, table in tables.items()))


if __name__ == "__main__":
    main()
