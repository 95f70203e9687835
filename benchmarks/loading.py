"""`rulebase load` against DuckDB's plain `read_csv`, each as a whole process.

The generated table has ten columns of whole numbers, decimals, dates and categories, and takes 75 bytes a row.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb

from benchmarks.harness import COMMAND, arguments, hardware, markdown, measure, race

GENERATE = """
COPY (
    SELECT hash(i, 0) % 90 AS age, hash(i, 1) % 100000 / 100 AS amount, 'group' || hash(i, 2) % 8 AS segment,
        ['Private', 'Self-employed', 'Federal government'][1 + (hash(i, 3) % 3)::INTEGER] AS employer,
        hash(i, 4) % 1000000 AS balance, DATE '2020-01-01' + (hash(i, 5) % 1000)::INTEGER AS opened,
        hash(i, 6) % 1000000 / 1e6 AS score, 'town ' || hash(i, 7) % 300 AS town, hash(i, 8) % 5 AS children,
        if(age > 40 AND score > 0.4 OR hash(i, 9) % 10 = 0, 'yes', 'no') AS class
    FROM range($rows) AS t(i)
) TO $path (FORMAT csv)
"""

PLAIN = "import duckdb, sys; duckdb.connect(sys.argv[1]).execute('CREATE TABLE t AS FROM read_csv(?)', sys.argv[2:])"


def compare(path: Path, folder: Path, repeats: int) -> list[object]:
    target = folder / "loaded.rulebase"

    def afresh(*command: object) -> None:
        target.unlink(missing_ok=True)
        measure(*command)

    runs = {
        "load": lambda: afresh(COMMAND, "load", target, path),
        "file": lambda: afresh(sys.executable, "-c", PLAIN, target, path),
        "memory": lambda: afresh(sys.executable, "-c", PLAIN, ":memory:", path),
    }
    seconds = race(runs, repeats, warm_up=False)
    ratios = [seconds["load"] / seconds[name] for name in ("file", "memory")]
    return [path.name, path.stat().st_size / 1e6, seconds["load"], *ratios]


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--rows", type=int, default=13_500_000, help="of the generated table; the default is 1 GB")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--memory-limit", help="instead, load once under this limit: try 1GB with --rows 50000000")
    options = parser.parse_args()
    with TemporaryDirectory() as name:
        folder = Path(name)
        generated = folder / "generated.csv"
        with duckdb.connect(config={"memory_limit": "300MB"}) as connection:  # A child's peak starts at its parent's.
            connection.execute(GENERATE, {"rows": options.rows, "path": str(generated)})
        if limit := options.memory_limit:
            measured = measure(COMMAND, "load", folder / "loaded.rulebase", generated, "--memory-limit", limit)
            print(markdown(["rows", "--memory-limit", "seconds", "peak MB"], [[options.rows, limit, *measured]]))
        else:
            rows = [compare(path, folder, options.repeats) for path in (generated, options.data / "tables/flights.csv")]
            print(markdown(["file", "MB", "load, seconds", "x read_csv into a file", "x read_csv into memory"], rows))
    print(f"\n{hardware()}")


if __name__ == "__main__":
    main()
