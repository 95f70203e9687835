"""Every learner at its defaults on every table, through the command line: time, memory, and any bound reached."""

import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import rulebase
from benchmarks.harness import COMMAND, arguments, hardware, markdown, measure
from rulebase.learners.registry import LEARNERS


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--algorithm", nargs="+", default=list(LEARNERS))
    options = parser.parse_args()
    runs: dict[str, list[tuple[str, float, float, bool]]] = {name: [] for name in options.algorithm}
    for table in sorted((options.data / "tables").glob("*.csv")):
        with TemporaryDirectory() as folder:
            kb = Path(folder) / "kb.rulebase"
            subprocess.run([COMMAND, "load", kb, table], check=True, capture_output=True)
            for algorithm, results in runs.items():
                seconds, memory = measure(COMMAND, "learn", kb, "--algorithm", algorithm)
                (notes,) = (each["notes"] for each in rulebase.open(kb).info()["models"] if each["name"] == algorithm)
                cut = "cut short" in str(notes)
                results.append((table.stem, seconds, memory, cut))
    rows = []
    for algorithm, results in runs.items():
        slowest, largest = (max(results, key=lambda result, place=place: result[place]) for place in (1, 2))
        median = sorted(result[1] for result in results)[len(results) // 2]
        noted = sum(result[3] for result in results)
        rows.append([algorithm, median, f"{slowest[1]:.1f} ({slowest[0]})", f"{largest[2]:,.0f} ({largest[0]})", noted])
    header = ["Learner", "Median seconds", "Most seconds", "Most MB", "Tables cut short by the bound"]
    print(hardware(), markdown(header, rows), sep="\n\n")


if __name__ == "__main__":
    main()
