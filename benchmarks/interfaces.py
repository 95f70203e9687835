"""Every verb through the command, a running shell and Python, on a small table and a large one."""

import argparse
import logging
import os
import shlex
import statistics
import subprocess
from collections import defaultdict
from collections.abc import Callable
from contextlib import chdir
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import rulebase
from benchmarks.harness import COMMAND, hardware, markdown, race
from benchmarks.synthetic import write_table
from rulebase.api import Rulebase
from rulebase.cli.verbs import MODULES

INTERFACES = ("command", "shell", "Python")
CASE = {f"x{i}": "42.5" if i % 3 == 2 else "v1" for i in range(9)}
TYPED = " ".join(f"{name}={value}" for name, value in CASE.items())
RULE = "IF x2 > 97.25 THEN class = 'yes'"
RULES = "IF x0 = 'v0' THEN class = 'yes'\nIF x1 = 'v1' AND x5 < 60 THEN class = 'yes'\nELSE class = 'no'\n"
QUERY = "SELECT class, count(*) FROM cases GROUP BY ALL"

Job = tuple[str, Callable[[Rulebase], object]]

# One session, in order. Each is a line for the command and the shell, and the same in Python.
JOBS: dict[str, Job] = {
    "`load`": ("load cases.parquet --target class", lambda kb: kb.load("cases.parquet", target="class")),
    "`info`": ("info", lambda kb: kb.info()),
    "`sql`": (f'sql "{QUERY}"', lambda kb: kb.sql(QUERY)),
    "`learn`": ("learn", lambda kb: kb.learn()),
    "`use`": ("use compact", lambda kb: kb.use("compact")),
    "`evaluate`, 3 folds": ("evaluate --folds 3", lambda kb: kb.evaluate(folds=3)),
    "`evaluate --test`": ("evaluate --test cases.parquet", lambda kb: kb.evaluate(test="cases.parquet")),
    "`tradeoff`, 2 folds, 2 sizes": (
        "tradeoff --folds 2 --size-penalty 1 --size-penalty 4",
        lambda kb: kb.tradeoff(folds=2, size_penalty=[1, 4]),
    ),
    "`rules`": ("rules", lambda kb: str(kb.rules())),
    "`rules --usage`": ("rules --usage", lambda kb: list(kb.rules(usage=True).rows())),
    "`classify`, one case": (f"classify {TYPED}", lambda kb: kb.classify(CASE)),
    "`classify`, to a file": (
        "classify cases.parquet --output answers.parquet",
        lambda kb: kb.classify("cases.parquet", output="answers.parquet"),
    ),
    "`explain`": (f"explain {TYPED}", lambda kb: kb.explain(CASE)),
    "`consult`": (f"consult {TYPED} --how", lambda kb: kb.consult(CASE).how()),
    "`check`": ("check", lambda kb: kb.check()),
    "`export --verify`, SQL": ("export --to sql --verify", lambda kb: kb.export(to="sql", verify=True)),
    "`export`, CLIPS": ("export --to clips", lambda kb: kb.export(to="clips")),
    "`report --training-only`": ("report --training-only", lambda kb: kb.report(training_only=True)),
    "`add`": (f'add --position 1 "{RULE}"', lambda kb: kb.add(RULE, position=1)),
    "`edit`": ("edit", lambda kb: kb.edit()),
    "`change`": (f'change r1 "{RULE}"', lambda kb: kb.change("r1", RULE)),
    "`move`": ("move r1 --after r2", lambda kb: kb.move("r1", after="r2")),
    "`disable`": ("disable r2", lambda kb: kb.disable("r2")),
    "`enable`": ("enable r2", lambda kb: kb.enable("r2")),
    "`delete`": ("delete r2", lambda kb: kb.delete("r2")),
    "`diff`": ("diff --rows 10", lambda kb: kb.diff(rows=10)),
    "`rollback`": ("rollback", lambda kb: kb.rollback()),
    "`history`": ("history", lambda kb: kb.history()),
    "`import`": ("import own.rules", lambda kb: kb.import_rules("own.rules")),
    "`mine`": ("mine", lambda kb: kb.mine()),
    "`mine`, Apriori at 1%": (
        "mine --algorithm apriori --min-support 1%",
        lambda kb: kb.mine(algorithm="apriori", min_support="1%"),
    ),
    "`itemsets`": ("itemsets --model apriori", lambda kb: list(kb.itemsets(model="apriori"))),
    "`recommend`": ("recommend x0=v0 --model apriori", lambda kb: kb.recommend({"x0": "v0"}, model="apriori")),
    "`drop`": ("drop apriori", lambda kb: kb.drop("apriori")),
}


def by_command(line: str) -> None:
    verb, *rest = shlex.split(line)
    done = subprocess.run([COMMAND, verb, "command.rulebase", *rest], input="", capture_output=True, text=True)
    if "Error: " in done.stderr:  # not by its exit code, which also tells of a check's findings
        raise SystemExit(f"Failed: {line}\n{done.stderr}")


def by_shell(shell: subprocess.Popen[str], line: str) -> None:
    """The end of `help`, which takes under a millisecond, shows that the line before it is done."""
    print(line, "help", sep="\n", file=shell.stdin, flush=True)
    while "`quit` leaves" not in (said := shell.stdout.readline()):
        if not said or "Error: " in said:
            raise SystemExit(f"Failed in the shell: {line}\n{said}")


def session(shell: subprocess.Popen[str], rows: int, repeats: int) -> dict[str, list[float]]:
    """Each job's median seconds through each interface. They take turns, each on a rulebase of its own."""
    write_table(Path("cases.parquet"), rows)
    kb, seconds = rulebase.open("python.rulebase"), defaultdict(list)
    for _ in range(repeats):
        for path in Path().glob("*.rulebase"):
            path.unlink()
        for name, (line, call) in JOBS.items():
            runs = (partial(by_command, line), partial(by_shell, shell, line), partial(call, kb))
            seconds[name].append(race(dict(zip(INTERFACES, runs, strict=True)), repeats=1, warm_up=False))
    return {
        name: [statistics.median(run[each] for run in runs) for each in INTERFACES] for name, runs in seconds.items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--small", type=int, default=1000, metavar="ROWS")
    parser.add_argument("--large", type=int, default=500_000, metavar="ROWS")
    options = parser.parse_args()
    if untimed := set(MODULES) - {"shell", *(line.split()[0] for line, _ in JOBS.values())}:
        raise SystemExit(f"Add a job for: {', '.join(sorted(untimed))}")
    logging.getLogger("rulebase").setLevel(logging.ERROR)
    os.environ["VISUAL"] = os.environ["EDITOR"] = "sed -i s/97.25/98.25/"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with (
        TemporaryDirectory() as folder,
        chdir(folder),
        subprocess.Popen([COMMAND, "shell", "shell.rulebase"], text=True, **pipes) as shell,
    ):
        Path("own.rules").write_text(RULES)
        small = session(shell, options.small, repeats=3)  # the median leaves out the first run's imports
        large = session(shell, options.large, repeats=1)
    header = [f"{rows:,} rows, {each}" for rows in (options.small, options.large) for each in INTERFACES]
    table = [[name, *(round(seconds * 1000) for seconds in small[name] + large[name])] for name in JOBS]
    print(hardware(), markdown(["Milliseconds", *header], table), sep="\n\n")


if __name__ == "__main__":
    main()
