"""Classifying: against a hand-typed CASE, against importing DuckDB, and as models grow."""

import compileall
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb

import rulebase
from benchmarks.harness import COMMAND, arguments, hardware, markdown, measure, race
from rulebase.database import Database, literal
from rulebase.model.model import Model
from rulebase.store.file import RulebaseFile
from rulebase.table import conjunction_sql


def keep_first(kb: Path, model: Model, count: int, name: str) -> Model:
    assert len(model.rules) >= count
    with Database() as db, RulebaseFile(kb, db).writing() as contents:
        return contents.models.save(replace(model, rules=model.rules[:count], name=name))


def typed_by_hand(model: Model, source: Path, output: Path) -> str:
    """The class alone, where `classify` also gives the probability and the rule."""
    assert model.default
    branches = " ".join(f"WHEN {conjunction_sql(r.conditions)} THEN {literal(r.label or '')}" for r in model.rules)
    case = f"CASE {branches} ELSE {literal(model.default.label or '')} END"
    return f"COPY (SELECT *, {case} AS prediction FROM '{source}') TO '{output}'"


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[5_000_000, 10_000_000])
    parser.add_argument("--csv-rows", type=int, default=2_000_000)
    options = parser.parse_args()
    compileall.compile_dir(Path(rulebase.__file__).parent, quiet=1)  # as pip does, unless the install is editable
    adult, results = options.data / "tables" / "adult.csv", []

    def record(job: str, against: str, runs: list, repeats: int = 3) -> None:
        ours, theirs = race(dict(enumerate(runs)), repeats).values()
        results.append([job, against, ours, theirs, ours / theirs])

    with TemporaryDirectory() as name:
        folder = Path(name)
        kb = folder / "kb.rulebase"
        twenty = keep_first(kb, rulebase.open(kb).learn(adult, algorithm="ecarg2", min_support="0.5%"), 20, "twenty")
        jobs = [*((rows, "Parquet") for rows in options.rows), (options.csv_rows, "CSV")]
        for rows, kind in jobs:
            cases, ours, theirs = (folder / f"{each}.{kind.lower()}" for each in ("in", "ours", "theirs"))
            # Shuffled, so that Parquet cannot compress the repeats away.
            repeated = f"SELECT a.* FROM '{adult}' a, range({rows // 48_000 + 1}) ORDER BY random() LIMIT {rows}"
            duckdb.execute(f"COPY ({repeated}) TO '{cases}'")
            by_hand = f"import duckdb; duckdb.execute({typed_by_hand(twenty, cases, theirs)!r})"
            runs = [
                partial(measure, COMMAND, "classify", kb, cases, "--model", "twenty", "--output", ours),
                partial(measure, sys.executable, "-c", by_hand),
            ]
            record(f"`classify`, {rows:,} {kind} rows, 20 rules", "the same `CASE` typed into DuckDB", runs)
            differing = f"FROM '{ours}' a POSITIONAL JOIN '{theirs}' b WHERE a.prediction != b.prediction"
            assert not duckdb.execute(f"{differing} LIMIT 1").fetchall()

        case = [f"{name}={value}" for name, value in rulebase.open(kb).sql("FROM adult LIMIT 1")[0].items()]
        runs = [
            lambda: measure(COMMAND, "classify", kb, *case, "--model", "twenty"),
            lambda: measure(sys.executable, "-c", "import duckdb"),
        ]
        record("`classify`, one typed row", '`python -c "import duckdb"`', runs, repeats=15)

        for method in ("max_likelihood", "scoring"):
            mined = rulebase.open(kb).learn(
                algorithm="mmscba", method=method, min_support="0.1%", sigma=0, max_length=5
            )
            for count in (100_000, 10_000):
                keep_first(kb, mined, count, str(count))
            runs = [
                partial(measure, COMMAND, "classify", kb, adult, "--model", name, "--output", folder / "adult.parquet")
                for name in ("100000", "10000")
            ]
            record(f"`classify` of adult, 100,000 `{method}` rules", "the first 10,000", runs)
    print(hardware(), markdown(["Job", "Against", "Seconds", "Theirs", "Ours / theirs"], results), sep="\n\n")


if __name__ == "__main__":
    main()
