"""`cba` and `mmscba` on the sql engine against pyARC, at the same support, confidence and length.

Both sides start from rows in memory and end with a finished model, in a process that is already warm.
pyARC has no multiple supports, so `mmscba` runs with sigma 0 against its rule generation.
"""

import json
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.harness import arguments, hardware, markdown, race
from rulebase.counting.discretise import Discretisation
from rulebase.database import Database, identifier, literal
from rulebase.ingest.options import LoadOptions
from rulebase.ingest.tables import read_table
from rulebase.learners.itemised import Itemised
from rulebase.learners.registry import fit, learner_options
from rulebase.learners.training import Training

SETTINGS = {"car": 6, "vote": 4, "mushroom": 4, "nursery": 8, "adult": 4}
"""The longest rule for each table. Support is 1% and confidence 50%, CBA's defaults."""

PYARC = """
import contextlib, io, json, sys, time
import pandas
from pyarc import CBA, TransactionDB
from pyarc.algorithms import createCARs, generateCARs
frame, length = pandas.read_csv(sys.argv[1], dtype=str, keep_default_na=False), int(sys.argv[2]) + 1  # and the class
with contextlib.redirect_stdout(io.StringIO()):
    start = time.perf_counter()
    rows = TransactionDB.from_DataFrame(frame)
    loaded = time.perf_counter()
    mined = len(generateCARs(rows, support=1, confidence=50, maxlen=length))
    generated = time.perf_counter()
    kept = len(CBA(support=0.01, confidence=0.5, maxlen=length, algorithm="m1").fit(rows).clf.rules)
    cba = time.perf_counter() - generated + loaded - start
print(json.dumps({"mmscba": [generated - start, mined], "cba": [cba, kept]}))
"""


def discretised(db: Database, source: Path, output: Path) -> None:
    """Each cell as its item's number, so that both sides get the same items. Constant columns are left out."""
    table = read_table(db, [source], LoadOptions(), None).table
    data = Itemised.of(Training.of(table, table.columns[-1].name), Discretisation())
    items = data.transactions.items
    cells = [
        f"'v' || coalesce(items[{place + 1}]::VARCHAR, 'none') AS {identifier(column.name)}"
        for place, column in enumerate(items.columns)
        if len(items.by_column[place]) > 1
    ]
    rows = f"SELECT {items.sql()} AS items FROM {table.relation}"
    db.run(f"COPY (SELECT {', '.join(cells)} FROM ({rows})) TO {literal(str(output))}")


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--python", default=sys.executable, help="an interpreter that has pyARC and pyfim")
    options, results = parser.parse_args(), []
    for name, length in SETTINGS.items():
        with Database() as db, TemporaryDirectory() as folder:
            discretised(db, options.data / "tables" / f"{name}.csv", path := Path(folder) / "items.csv")
            theirs = json.loads(subprocess.check_output([options.python, "-c", PYARC, path, str(length)]))
            table = read_table(db, [path], LoadOptions(), None).table
            for algorithm, own in (("cba", {}), ("mmscba", {"sigma": 0})):
                given = {"min_support": "1%", "min_confidence": "50%", "max_length": length, "engine": "sql"}
                settings, models = learner_options(algorithm, given | own), []

                def learn(algorithm=algorithm, settings=settings, table=table, models=models) -> None:
                    models.append(fit(algorithm, Training.of(table, table.columns[-1].name), settings))

                ours, (seconds, rules) = race({"ours": learn})["ours"], theirs[algorithm]
                assert not models[0].record.notes
                results.append([name, algorithm, length, len(models[0].rules), rules, ours, seconds, seconds / ours])
    header = ["Table", "Learner", "Length", "Rules", "pyARC's", "Seconds", "pyARC's", "Times as fast"]
    print(hardware(), markdown(header, results), sep="\n\n")


if __name__ == "__main__":
    main()
