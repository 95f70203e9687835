"""What the benchmarks share: the data folder, fair timing, and Markdown output."""

import argparse
import math
import os
import platform
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

COMMAND = str(Path(sys.executable).with_name("rulebase"))


def arguments(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder with tables/, folds/ and native/")
    return parser


def race(runs: Mapping[str, Callable[[], object]], repeats: int = 3, warm_up: bool = True) -> dict[str, float]:
    """The median seconds of each contestant. They take turns, so that a busy spell hits all alike."""
    seconds: dict[str, list[float]] = {name: [] for name in runs}
    for _ in range(repeats + warm_up):
        for name, run in runs.items():
            start = time.perf_counter()
            run()
            seconds[name].append(time.perf_counter() - start)
    return {name: statistics.median(times[warm_up:]) for name, times in seconds.items()}


def measure(*command: object) -> tuple[float, float]:
    """Run a process to its end, and give its seconds and its peak memory in MB."""
    start = time.perf_counter()
    process = subprocess.Popen([str(part) for part in command], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"Failed: {command}")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def geometric_mean(values: Iterable[float]) -> float:
    return math.exp(statistics.fmean(map(math.log, values)))


def markdown(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    def cell(value: object) -> str:
        if isinstance(value, float) and abs(value) < 100:
            return f"{value:.3g}"
        return f"{value:,.0f}" if isinstance(value, int | float) else str(value)

    return "\n".join(f"| {' | '.join(map(cell, row))} |" for row in [header, ["---"] * len(header), *rows])


def hardware() -> str:
    return f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}"
