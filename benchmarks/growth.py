"""How time and peak memory grow at ten times the rows, the columns and the rules, through the command line."""

import argparse
import random
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.harness import COMMAND, hardware, markdown, measure

Figures = dict[str, tuple[float, float]]


def write_table(path: Path, rows: int, columns: int = 10, varied: bool = False) -> Path:
    """In a process of its own: on Linux a command's peak memory starts from its parent's."""
    call = f"write_table({str(path)!r}, {rows}, {columns}, varied={varied})"
    measure(sys.executable, "-c", f"from benchmarks.synthetic import write_table; {call}")
    return path


def on_table(folder: Path, rows: int, columns: int) -> Figures:
    kb, table = folder / f"{rows}x{columns}.rulebase", write_table(folder / "table.parquet", rows, columns)
    return {
        "load": measure(COMMAND, "load", kb, table, "--target", "class"),
        "learn": measure(COMMAND, "learn", kb),
        "classify": measure(COMMAND, "classify", kb, table, "--output", folder / "answers.parquet"),
    }


def on_rules(folder: Path, count: int) -> Figures:
    kb, table, rng = folder / f"{count}.rulebase", write_table(folder / "table.parquet", 20_000), random.Random(0)
    measure(COMMAND, "load", kb, table, "--target", "class")
    lines = [
        f"IF x0 = 'v{rng.randrange(10)}' AND x1 = 'v{rng.randrange(10)}' AND x2 > {rng.randrange(100)} "
        f"AND x5 <= {rng.randrange(100)} THEN class = '{rng.choice(['yes', 'no'])}'\n"
        for _ in range(count)
    ]
    (folder / "mine.rules").write_text("".join(lines) + "ELSE class = 'no'\n")
    return {
        "import": measure(COMMAND, "import", kb, folder / "mine.rules"),
        "rules": measure(COMMAND, "rules", kb),
        "classify": measure(COMMAND, "classify", kb, table, "--output", folder / "answers.parquet"),
    }


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    with TemporaryDirectory() as name:
        folder = Path(name)
        on_table(folder, 1000, 10), on_rules(folder, 2000)  # compiles the kernels
        pairs = {
            "Rows, 200,000 to 2,000,000": (on_table(folder, 200_000, 10), on_table(folder, 2_000_000, 10)),
            "Columns, 50 to 500": (on_table(folder, 20_000, 50), on_table(folder, 20_000, 500)),
            "Rules, 10,000 to 100,000": (on_rules(folder, 10_000), on_rules(folder, 100_000)),
        }
    rows = [
        [
            growth,
            f"`{verb}`",
            large[verb][0],
            large[verb][0] / small[verb][0],
            large[verb][1],
            large[verb][1] / small[verb][1],
        ]
        for growth, (small, large) in pairs.items()
        for verb in small
    ]
    print(hardware(), markdown(["Ten times the", "Verb", "Seconds", "Times", "Peak MB", "Times"], rows), sep="\n\n")


if __name__ == "__main__":
    main()
