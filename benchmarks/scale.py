"""A table larger than memory: each verb's time and the process's peak memory, under a memory limit."""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.growth import write_table
from benchmarks.harness import COMMAND, hardware, markdown, measure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=50_000_000)
    parser.add_argument("--memory-limit", default="1GB")
    parser.add_argument("--varied", action="store_true", help="unrounded numbers, and a column of 40,000 categories")
    options = parser.parse_args()
    print(hardware(), markdown(["Job", "Seconds", "Peak MB"], []), sep="\n\n")
    with TemporaryDirectory() as name:
        kb, output = Path(name) / "kb.rulebase", Path(name) / "answers.parquet"
        table = write_table(Path(name) / "table.parquet", options.rows, varied=options.varied)
        jobs = {
            "`load`": ["load", kb, table, "--target", "class"],
            "`mmscba`, 1%, length 3": ["learn", kb, "--algorithm", "mmscba", "--min-support", "1%", "--max-length", 3],
            "`ecarg2`": ["learn", kb, "--algorithm", "ecarg2"],
            "`compact`": ["learn", kb, "--algorithm", "compact"],
            "`armica`": ["mine", kb, "--algorithm", "armica"],
            "`classify`": ["classify", kb, table, "--model", "compact", "--output", output],
        }
        for job, command in jobs.items():
            seconds, memory = measure(COMMAND, *command, "--memory-limit", options.memory_limit)
            print(f"| {job} | {seconds:.0f} | {memory:,.0f} |", flush=True)


if __name__ == "__main__":
    main()
