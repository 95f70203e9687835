"""Exports: agreement with `classify` on every row of three public tables, and time against the number of rules.

Running thousands of rules on every row takes the engines several minutes. `--tables credit-g` is quick.
"""

import csv
import logging
import random
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import rulebase
from benchmarks.harness import arguments, hardware, markdown, race
from rulebase.export.probes import Probe
from rulebase.export.rendering import prepare, render
from rulebase.export.targets import TARGETS
from rulebase.export.verification import ENGINES, Trial, judge
from rulebase.model.columns import Column, Kind
from rulebase.model.conditions import Condition, Op
from rulebase.model.model import Model, Strategy
from rulebase.model.rule_array import RuleArray
from rulebase.model.rules import Rule, default_rule

METHODS = ("max_likelihood", "laplace", "scoring", "max_chi2", "chi2_bound")
LEARNERS = {
    "cba": {"algorithm": "cba"},
    "ecarg2": {"algorithm": "ecarg2"},
    **{f"mmscba, {method}": {"algorithm": "mmscba", "method": method, "max_length": 2} for method in METHODS},
}
JUDGES = [(target, each) for target in ("clips", "sql") for each in ENGINES[target] if each.name in ("CLIPS", "SQLite")]


def agreement(table: Path, folder: Path) -> Iterator[list[object]]:
    """The engines get the file's own text. Rows that are alike in every tested column are run once."""
    kb = rulebase.open(folder / f"{table.stem}.rulebase")
    kb.load(table)
    with table.open(newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    for label, options in LEARNERS.items():
        model, start = kb.learn(model="tried", **options), time.perf_counter()
        trials: dict[tuple[object, ...], Trial] = {}
        for row, answer in zip(rows, kb.classify_each(table, model="tried"), strict=True):
            cells = {column.name: row[column.name] for column in model.inputs}
            expected = [answer[key] for key in ("prediction", "probability", "rule")]
            trial = trials.get(key := (*cells.values(), *expected)) or Trial(Probe(cells, {}, typed=False), expected)
            trials[key] = trial._replace(stored_rows=trial.stored_rows + 1)
        results = []
        for target, engine in JUDGES:
            export = prepare(target, model)
            results.append(judge(engine, "".join(render(export)), export, list(trials.values())))
        wrong = [len(result.disagreements) for result in results]
        logging.info("%s, %s: %s disagreements, %.0f s", table.stem, label, wrong, time.perf_counter() - start)
        yield [table.stem, label, len(model.rules), results[0].stored_rows, *wrong]


def synthetic(count: int, strategy: Strategy) -> Model:
    """Rules of three conditions, held as arrays, as a large stored model is."""
    rng, values = random.Random(0), tuple(f"v{number}" for number in range(20))
    columns = tuple(Column(f"c{n}", Kind.NUMBER) if n % 2 else Column(f"c{n}", Kind.TEXT, values) for n in range(12))

    def condition(column: Column) -> Condition:
        if column.kind is Kind.TEXT:
            return Condition(column.name, rng.choice([Op.EQ, Op.NE]), rng.choice(values))
        return Condition(column.name, rng.choice([Op.LE, Op.GT]), rng.randrange(64) / 10)

    figure = "probability" if strategy is Strategy.FIRST_MATCH else "weight"
    rules = [
        Rule(number, tuple(map(condition, rng.sample(columns, 3))), rng.choice("abc"), matched=9, correct=7)._replace(
            **{figure: round(rng.random(), 4)}
        )
        for number in range(1, count + 1)
    ]
    return Model("class", tuple("abc"), columns, RuleArray.of(rules), default_rule("a"), strategy, name="large")


def scaling(repeats: int) -> Iterator[list[object]]:
    for strategy in (Strategy.FIRST_MATCH, Strategy.WEIGHTED_SUM):
        small, large = synthetic(10_000, strategy), synthetic(100_000, strategy)
        for target in TARGETS:

            def export(model: Model, target: str = target) -> int:
                return sum(map(len, render(prepare(target, model))))

            export(small)  # compiles the template, which would flatter the ratio
            seconds = race({"small": lambda m=small: export(m), "large": lambda m=large: export(m)}, repeats, False)
            yield [target, strategy.value, seconds["small"], seconds["large"], seconds["large"] / seconds["small"]]


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--tables", nargs="*", default=["credit-g", "mushroom", "adult"])
    parser.add_argument("--repeats", type=int, default=1, help="of each timing; 0 leaves the timings out")
    options = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    logging.getLogger("rulebase").setLevel(logging.ERROR)
    if options.repeats:
        header = ["Target", "Strategy", "10,000 rules (s)", "100,000 rules (s)", "Ratio"]
        print(markdown(header, scaling(options.repeats)), end="\n\n", flush=True)
    with TemporaryDirectory() as folder:
        tables = (options.data / "tables" / f"{name}.csv" for name in options.tables)
        rows = [row for table in tables for row in agreement(table, Path(folder))]
    header = ["Table", "Model", "Rules", "Rows", *(f"Disagreements in {engine.name}" for _, engine in JUDGES)]
    print(markdown(header, rows), hardware(), sep="\n\n")
    if any(any(row[4:]) for row in rows):
        raise SystemExit("An export disagrees with classify.")


if __name__ == "__main__":
    main()
