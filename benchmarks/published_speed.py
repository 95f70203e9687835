"""`c45`'s tree against Weka's J48, and a TFPC climb against one TFPC run.

Both trees go from typed rows in memory to a pruned tree, on one thread, in a process that is already warm.
Their times are CPU seconds, which for J48 leave out Java's garbage collection and compilation.
A climb is the `split_hc` protocol. The run is the `split` protocol at the lowest support that the climb scored,
and at the confidence where it ended.
"""

import subprocess
import time
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.accuracy import load
from benchmarks.harness import arguments, hardware, markdown, race
from rulebase.database import Database, Resources, identifier, literal
from rulebase.evaluation.protocols import run_protocol
from rulebase.feedback import Collector, listening
from rulebase.learners import c45, tfpc
from rulebase.learners.c45.trees import learn_trees
from rulebase.learners.tfpc.learning import tune
from rulebase.learners.tfpc.records import Records, first_half
from rulebase.learners.training import Training
from rulebase.table import code_sql

WARM_UPS, REPEATS = 2, 5
TREE_TABLES = ("adult", "connect-4", "skin")
CLIMB_FILES = ("native/lucs/*.num", "tables/adult.csv", "tables/connect-4.csv", "tables/nursery.csv")

J48 = """
import java.io.*;
public class Trees {
    public static void main(String[] arguments) throws Exception {
        var rows = new weka.core.Instances(new BufferedReader(new FileReader(arguments[0])));
        rows.setClassIndex(rows.numAttributes() - 1);
        var requests = new BufferedReader(new InputStreamReader(System.in));
        var clock = java.lang.management.ManagementFactory.getThreadMXBean();
        while (requests.readLine() != null) {
            long start = clock.getCurrentThreadCpuTime();
            var tree = new weka.classifiers.trees.J48();
            tree.buildClassifier(rows);
            System.out.println((clock.getCurrentThreadCpuTime() - start) / 1e9 + " " + tree.measureNumLeaves());
        }
    }
}
"""


def write_arff(training: Training, path: Path) -> None:
    """With each category as its number, so that nothing needs quoting."""
    header, cells = ["@relation rows"], []
    for place, column in enumerate((*training.inputs, training.target)):
        cell, codes = identifier(column.name), ",".join(map(str, range(len(column.values))))
        header.append(f"@attribute c{place} {'numeric' if column.kind.ordered else '{' + codes + '}'}")
        cells.append(cell if column.kind.ordered else code_sql(cell, column.values))
    select = f"SELECT {', '.join(cells)} FROM {training.table.relation}"
    training.table.db.run(f"COPY ({select}) TO {literal(str(path))} (FORMAT csv, HEADER false, NULL '?')")
    path.write_text("\n".join([*header, "@data", path.read_text()]))


def tree_against_j48(training: Training, weka: Path) -> list[object]:
    with TemporaryDirectory() as folder:
        source, rows = Path(folder, "Trees.java"), Path(folder, "rows.arff")
        source.write_text(J48)
        write_arff(training, rows)
        command = ["java", "--add-opens=java.base/java.lang=ALL-UNNAMED", "-cp", weka, source, rows]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as java:
            ours, theirs = [], []
            for _ in range(WARM_UPS + REPEATS):
                print(file=java.stdin, flush=True)
                if not (reply := java.stdout.readline()):
                    raise SystemExit(f"Java could not run J48 from {weka}.")
                seconds, their_leaves = map(float, reply.split())
                start = time.process_time()
                data, _, tree = learn_trees(training, c45.Options())
                ours.append(time.process_time() - start)
                theirs.append(seconds)
    # J48 counts a leaf for each empty branch too.
    tests = [node for index, _ in tree.walk() if (node := tree.nodes[index])["children"]]
    leaves = 1 + sum(1 if node["threshold"] else int(data.coded.sizes[node["feature"]]) - 1 for node in tests)
    our_time, their_time = median(ours[WARM_UPS:]), median(theirs[WARM_UPS:])
    return [training.size, leaves, int(their_leaves), our_time, their_time, their_time / our_time]


def climb_against_run(training: Training) -> list[object]:
    half = first_half(training.size)
    records = Records.of(training, tfpc.Options(), half)
    tuned = tune(records.only(half), records.only(~half), tfpc.Options())
    lowest = min(position.support for position in tuned.scores)
    once = tfpc.Options(min_support=lowest, min_confidence=tuned.position.confidence)
    seconds = race(
        {
            "climb": partial(run_protocol, "split_hc", training, tfpc.Options()),
            "run": partial(run_protocol, "split", training, once),
        }
    )
    thresholds = f"{lowest:.1%}, {tuned.position.confidence:.0%}"
    return [len(tuned.scores), thresholds, seconds["climb"], seconds["run"], seconds["climb"] / seconds["run"]]


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--weka", type=Path, help="weka.jar, as in python-weka-wrapper3; without it, only TFPC is run")
    parser.add_argument("--climb", action="append", help="files to climb on, as a pattern within the data folder")
    options = parser.parse_args()
    print(hardware())
    with Database(Resources(threads=1)) as db, listening(Collector()):
        if options.weka:
            paths = [options.data / "tables" / f"{name}.csv" for name in TREE_TABLES]
            rows = [[path.stem, *tree_against_j48(load(db, path), options.weka)] for path in paths]
            header = ["Table", "Rows", "Our leaves", "J48's", "Our seconds", "J48's", "Times as fast"]
            print(f"\n{markdown(header, rows)}")
        paths = [path for pattern in options.climb or CLIMB_FILES for path in sorted(options.data.glob(pattern))]
        rows = [[path.name, *climb_against_run(load(db, path))] for path in paths]
        header = ["File", "Positions", "The run's thresholds", "Climb seconds", "Run seconds", "Climb / run"]
        print(f"\n{markdown(header, rows)}")


if __name__ == "__main__":
    main()
