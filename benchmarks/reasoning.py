"""The questions that `consult` asks, one query against CLIPS, and `check` against `classify`."""

import csv
import random
import statistics
from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import clips

import rulebase
from benchmarks.harness import COMMAND, arguments, hardware, markdown, measure, race
from rulebase.api import Rulebase
from rulebase.export.formats.clips import Clips
from rulebase.feedback import Collector, listening
from rulebase.model.columns import Kind
from rulebase.model.language.printer import rule_text
from rulebase.model.model import Model

TABLES = ("mushroom", "credit-g", "adult")
Row = dict[str, Any]


def some_rows(path: Path, count: int) -> list[Row]:
    with path.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    return random.Random(0).sample(rows, min(count, len(rows)))


def questions(kb: Rulebase, model: str, rows: Sequence[Row]) -> float:
    """The mean number asked. Each conclusion is held to `classify`."""
    consultation, asked = kb.consult(model=model), []
    for row, answer in zip(rows, kb.classify(rows, model=model), strict=True):
        consultation.restart()
        while question := consultation.question:
            consultation.answer(row[question.column])
        assert consultation.prediction == answer["prediction"]
        asked.append(consultation.asked)
    return statistics.fmean(asked)


def consulting(kbs: dict[str, Rulebase], data: Path, algorithms: Sequence[str], count: int) -> str:
    lines = []
    for algorithm in algorithms:
        shares = []
        for name, kb in kbs.items():
            model, rows = kb.learn(algorithm=algorithm), some_rows(data / "tables" / f"{name}.csv", count)
            asked, columns = questions(kb, algorithm, rows), len(rows[0]) - 1
            shares.append(asked / columns)
            lines.append([algorithm, name, len(model.rules), columns, len(model.inputs), asked, f"{shares[-1]:.0%}"])
        lines.append([algorithm, "mean", "", "", "", "", f"{statistics.fmean(shares):.0%}"])
    return markdown(["Learner", "Table", "Rules", "Columns", "Tested", "Questions", "Share of columns"], lines)


def lean_clips(model: Model) -> Callable[[Row], str]:
    """The least that CLIPS needs for a list: a rule each, ordered by salience, and the first to fire answers."""
    export, environment = Clips(model), clips.Environment()
    slots = {field.name: field.identifier for field in export.fields.inputs}
    environment.build(f"(deftemplate case {' '.join(f'(slot {slot})' for slot in slots.values())})")
    environment.build("(defglobal ?*answer* = nil)")
    for place, rule in enumerate([*model.rules, model.default]):
        assert rule is not None
        environment.build(
            f"(defrule {rule.name}-rule (declare (salience {-place})) ?case <- (case{export.pattern(rule.conditions)})"
            f" => (bind ?*answer* {export.literal(rule.label)}) (retract ?case))"
        )
    template, answer = environment.find_template("case"), environment.find_global("answer")

    def query(row: Row) -> str:
        template.assert_fact(**{slot: row[name] for name, slot in slots.items() if row[name] is not None})
        environment.run()
        return str(answer.value)

    return query


def querying(kb: Rulebase, name: str, rows: Sequence[Row]) -> str:
    model = kb.model(name)
    typed = [
        {c.name: (float if c.kind is Kind.NUMBER else str)(row[c.name]) if row[c.name] else None for c in model.inputs}
        for row in rows
    ]
    ours, theirs = kb.classifier(name), lean_clips(model)
    assert [ours(row)["prediction"] for row in typed] == [theirs(row) for row in typed]
    seconds = race({"ours": lambda: list(map(ours, typed)), "clips": lambda: list(map(theirs, typed))}, repeats=7)
    micro = [seconds[each] / len(typed) * 1e6 for each in ("ours", "clips")]
    line = [len(model.rules), len(model.inputs), *micro, seconds["clips"] / seconds["ours"]]
    return markdown(["Rules", "Columns", "rulebase, µs a query", "clipspy, µs a query", "Times as fast"], [line])


def checking(kb: Rulebase, name: str, adult: Path, output: Path) -> str:
    allow = [f"--allow={kind}" for kind in ("contradiction", "shadowed", "redundant", "duplicate", "no-data")]
    found = kb.check(model=name)
    assert found["complete"]
    ways = {
        "command": {
            "check": lambda: measure(COMMAND, "check", kb.path, "--model", name, *allow),
            "classify": lambda: measure(COMMAND, "classify", kb.path, adult, "--model", name, "--output", output),
            "small": lambda: measure(COMMAND, "classify", kb.path, adult, "--model", "compact", "--output", output),
        },
        "Python": {
            "check": lambda: kb.check(model=name),
            "classify": lambda: kb.classify(adult, model=name, output=output),
            "small": lambda: kb.classify(adult, model="compact", output=output),
        },
    }
    lines = []
    for way, runs in ways.items():
        seconds = race(runs)
        ratios = (seconds["check"] / seconds[each] for each in ("classify", "small"))
        lines.append([way, found["rules"], len(found["findings"]), seconds["check"], *ratios])
    header = ["From", "Rules", "Findings", "check, s", "Against classify of adult", "Against it with the compact model"]
    return markdown(header, lines)


def mined_list(kb: Rulebase, mined: Model, count: int) -> str:
    """Import a list of rules drawn evenly from a mined model, in their order, and give its name."""
    rules = [*mined.rules[:: len(mined.rules) // count]][:count]
    assert mined.default is not None
    text = "\n".join(rule_text(mined, rule) for rule in [*rules, mined.default])
    kb.import_rules(text=text, model=f"list{count}")
    return f"list{count}"


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--algorithm", action="append", help="a learner to consult; by default compact and scorecard")
    parser.add_argument("--rows", type=int, default=100, help="consultations for each table")
    options = parser.parse_args()
    with TemporaryDirectory() as folder, listening(Collector()):
        kbs = {name: rulebase.open(Path(folder) / f"{name}.rulebase") for name in TABLES}
        for name, kb in kbs.items():
            kb.load(options.data / "tables" / f"{name}.csv")
        print(hardware(), end="\n\n")
        print(consulting(kbs, options.data, options.algorithm or ["compact", "scorecard"], options.rows), end="\n\n")
        kb, adult = kbs["adult"], options.data / "tables" / "adult.csv"
        if "compact" not in kb.names()["models"]:
            kb.learn(algorithm="compact")
        mined = kb.learn(algorithm="mmscba", max_length=4, engine="memory")
        print(querying(kb, mined_list(kb, mined, 20), some_rows(adult, 2000)), end="\n\n")
        print(checking(kb, mined_list(kb, mined, 1000), adult, Path(folder) / "answers.csv"))


if __name__ == "__main__":
    main()
