"""`diff` on 1,000 rules against a `classify` of adult, and how `import` grows with the number of rules."""

import random
import tempfile
from collections.abc import Sequence
from pathlib import Path

import rulebase
from benchmarks.harness import COMMAND, arguments, hardware, markdown, measure, race
from rulebase.model.columns import Column, Kind
from rulebase.model.text import name_text, value_text

RULES = 1000


def random_rules(count: int, rows: Sequence[dict[str, object]], columns: Sequence[Column], seed: int) -> str:
    """Each describes six cells of a real row, so that rules all the way down the list decide some rows."""
    rng = random.Random(seed)
    *inputs, target = columns
    lines = []
    for row in rng.choices(rows, k=count):
        known = [column for column in inputs if row[column.name] is not None]
        tests = [
            f"{name_text(column.name)} {'=' if column.kind is Kind.TEXT else rng.choice(['<=', '>='])} "
            + value_text(row[column.name])
            for column in rng.sample(known, 6)
        ]
        lines.append(f"IF {' AND '.join(tests)} THEN {name_text(target.name)} = {value_text(row[target.name])}")
    return "\n".join(lines)


def main() -> None:
    adult = arguments(__doc__).parse_args().data / "tables" / "adult.csv"
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        kb = rulebase.open(folder / "adult.rulebase")
        small = kb.learn(adult, model="small", algorithm="ecarg")
        columns, rows = (*small.columns, small.conclusion), kb.sql("FROM adult LIMIT 5000")
        for model, seed in (("large", 1), ("other", 2)):
            kb.import_rules(text=random_rules(RULES, rows, columns, seed), model=model)
        kb.delete("r3", model="large")

        def command(verb: str, *rest: object) -> object:
            return lambda: measure(COMMAND, verb, kb.path, *rest)

        answers = (adult, "--output", folder / "answers.csv")
        seconds = race(
            {
                "classify, the same rules": command("classify", *answers, "--model", "large@1"),
                f"classify, {len(small.rules)} rules": command("classify", *answers, "--model", "small"),
                "diff, one rule deleted": command("diff", "--model", "large"),
                "diff, every rule different": command("diff", "large@1", "other"),
            }
        )
        same, few, *_ = seconds.values()
        header = [f"{RULES:,} rules on adult", "Seconds", "To classify, same rules", "To classify, few rules"]
        print(markdown(header, ([task, taken, taken / same, taken / few] for task, taken in seconds.items())), "\n")

        costs = {}
        for count in (10_000, 100_000):
            (file := folder / f"rules{count}.rules").write_text(random_rules(count, rows, columns, count))
            costs[count] = measure(COMMAND, "import", kb.path, file)
        growth = ([count, taken, taken / costs[10_000][0], memory] for count, (taken, memory) in costs.items())
        print(markdown(["Rules imported and counted on adult", "Seconds", "To 10,000 rules", "Peak MB"], growth))
    print(f"\n{hardware()}")


if __name__ == "__main__":
    main()
