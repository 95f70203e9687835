"""`apriori` against pyfim, rusket and arules, and `armica` against Weka's Apriori.

Each Apriori run is a whole process, from the file to the rules with one item on the right and 80% confidence, which
is all that pyfim and arules give. The peers leave theirs in memory; ours are also sorted and committed to a file.
"""

import csv
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import threading
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from benchmarks.harness import COMMAND, arguments, geometric_mean, hardware, markdown
from rulebase.database import Database
from rulebase.ingest.options import LoadOptions
from rulebase.ingest.tables import read_table
from rulebase.learners.associations.registry import miner_options, run_miner
from rulebase.learners.associations.rows import Rows

PEERS = Path(__file__).parent / "peers"
CONFIDENCE = 0.8

CASES = {
    "mushroom": ("native/fimi/mushroom.dat", 800, 600),
    "chess": ("native/fimi/chess.dat", 1800, 1700),
    "connect-4": ("tables/connect-4.csv", 56000, 53000),
    "retail": ("native/fimi/retail.dat", 6, 5),
    "T10I4D100K": ("native/fimi/T10I4D100K.dat", 6, 5),
    "online-retail": ("native/baskets/online-retail.txt", 40, 37),
}
"""The file, a support in rows at which the fastest peer needs a few seconds, and a lower one."""


class Run(NamedTuple):
    seconds: float
    megabytes: float
    output: str


def run(*command: object, patience: float = 3600) -> Run | None:
    """None if the process had not finished in time."""
    start = time.perf_counter()
    with subprocess.Popen([str(part) for part in command], stdout=subprocess.PIPE, text=True) as process:
        (timer := threading.Timer(patience, process.kill)).start()
        output = process.stdout.read()
        timer.cancel()
        timer.join()
        if (seconds := time.perf_counter() - start) >= patience:
            return None
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"Failed: {command}")
    return Run(max(seconds, time.perf_counter() - start), usage.ru_maxrss / 1024, output)


def mine(folder: Path, *options: object) -> Run:
    (kb := folder / "mined.rulebase").unlink(missing_ok=True)
    return run(COMMAND, "mine", kb, *options, "--format", "json")


def as_baskets(table: Path, folder: Path) -> Path:
    """The peers read no tables, so they get each cell already numbered as an item."""
    numbers: dict[tuple[int, str], int] = {}
    with table.open(newline="") as file, (path := folder / "baskets.dat").open("w") as baskets:
        for row in list(csv.reader(file))[1:]:
            print(*(numbers.setdefault(cell, len(numbers)) for cell in enumerate(row)), file=baskets)
    return path


def apriori_against_peers(path: Path, count: int, peers: dict[str, list[object]], folder: Path) -> list[object]:
    is_table = path.suffix == ".csv"
    options = [path, "--algorithm", "apriori", "--min-count", count, "--min-confidence", CONFIDENCE]
    options += ["--max-consequent", 1, "--max-candidates", 10**9, "--layout", "table" if is_table else "baskets"]
    ours = mine(folder, *options, "--keep-case")
    rules = json.loads(ours.output)["rules"]
    given = [as_baskets(path, folder) if is_table else path, "," if path.suffix == ".txt" else " ", count, CONFIDENCE]
    fastest, best = "", Run(3600, 0, "")
    for name, command in peers.items():
        if theirs := run(*command, *given, patience=best.seconds):  # A slower peer is not waited for.
            fastest, best = name, theirs
    if int(best.output) != rules:
        raise SystemExit(f"On {path.name}, {fastest} gives {int(best.output):,} rules and rulebase {rules:,}.")
    again = [(mine(folder, *options, "--keep-case"), run(*peers[fastest], *given)) for _ in range(2)]
    ours, best = (sorted(runs)[1] for runs in zip((ours, best), *again, strict=True))  # the median of three
    ratios = [best.seconds / ours.seconds, ours.megabytes / best.megabytes]
    return [count, rules, fastest, best.seconds, ours.seconds, *ratios]


def armica_against_weka(path: Path, weka: Path, folder: Path) -> list[list[object]]:
    """Weka is given ARMICA's thresholds. The paper times the mining alone, as Weka's own `Elapsed time` does.

    Weka numbers the values while it reads the file, before its clock starts. Ours is timed with and without that step.
    """
    runs, elapsed, mining, with_coding = {"ours": [], "weka": []}, [], [], []
    for _ in range(5):
        runs["ours"].append(mine(folder, path))
        found = json.loads(runs["ours"][-1].output)
        command = ["java", "--add-opens", "java.base/java.lang=ALL-UNNAMED", "-cp", weka, "weka.associations.Apriori"]
        command += ["-t", path, "-N", 10**6, "-D", 1, "-C", found["min_confidence"]]
        runs["weka"].append(theirs := run(*command, "-M", found["min_count"] / found["rows"]))
        if theirs.output.count("==>") != found["rules"]:
            raise SystemExit(f"Weka gives {theirs.output.count('==>')} rules and rulebase {found['rules']}.")
        elapsed.append(float(re.search(r"Elapsed time: ([\d.]+)s", theirs.output)[1]))
        with Database() as db:
            table, options = read_table(db, [path], LoadOptions(), None).table, miner_options("armica", {})
            start = time.perf_counter()
            (rows := Rows.of(table, options)).transactions.horizontal  # noqa: B018
            coded = time.perf_counter()
            run_miner("armica", rows, options).model(rows, "armica", options)
            mining.append(time.perf_counter() - coded)
            with_coding.append(time.perf_counter() - start)
    timings = {
        "numbered items to rules": (elapsed, mining),
        "text cells to rules": (elapsed, with_coding),
        "whole process": [[each.seconds for each in runs[name]] for name in ("weka", "ours")],
    }
    medians = {name: [*map(statistics.median, both)] for name, both in timings.items()}
    return [[name, found["rules"], theirs, ours, theirs / ours] for name, (theirs, ours) in medians.items()]


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--python", default=sys.executable, help="a Python that has pyfim, rusket and pyarrow")
    parser.add_argument("--weka", type=Path, help="weka.jar, as in python-weka-wrapper3; without it, no ARMICA")
    parser.add_argument("--cases", nargs="*", choices=CASES, default=list(CASES))
    parser.add_argument("--lower", action="store_true", help="the lower supports, which take three times as long")
    options = parser.parse_args()
    methods = ("pyfim-eclat", "pyfim-fpgrowth", "rusket-fpgrowth")
    peers = {name: [options.python, PEERS / "mine.py", name] for name in methods}
    if rscript := shutil.which("Rscript"):
        peers["arules"] = [rscript, PEERS / "mine.R"]
    print(f"{hardware()}. Peers: {', '.join(peers)}.\n")
    with TemporaryDirectory() as name:
        folder, rows = Path(name), []
        mine(folder, options.data / CASES["chess"][0], "--algorithm", "apriori", "--min-count", 2600)  # compiles
        for case in options.cases:
            path, *counts = CASES[case]
            rows.append([case, *apriori_against_peers(options.data / path, counts[options.lower], peers, folder)])
        if rows:
            means = [geometric_mean(row[place] for row in rows) for place in (-2, -1)]
            header = ["data", "support", "rules", "fastest peer", "its s", "our s", "speed-up", "our memory / its"]
            print(markdown(header, [*rows, ["geometric mean", *[""] * 5, *means]]), end="\n\n")
        if options.weka:
            rows = armica_against_weka(options.data / "native" / "arff" / "supermarket.arff", options.weka, folder)
            print(markdown(["supermarket", "rules", "Weka's Apriori s", "armica s", "speed-up"], rows))


if __name__ == "__main__":
    main()
