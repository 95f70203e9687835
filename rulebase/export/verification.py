"""Running an export in its real engines, and comparing every answer with the model's own."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from rulebase.database import identifier
from rulebase.errors import RulebaseError, counted
from rulebase.export.engines import clips, dmn, pmml, prolog, python, reading_back, sql
from rulebase.export.engines.base import Answer, Engine, EngineError, own_answer
from rulebase.export.formats.base import Format
from rulebase.export.probes import Probe, Prober
from rulebase.feedback import notice, progress
from rulebase.inference.alignment import aligned
from rulebase.inference.batch import answer
from rulebase.model.conditions import Case
from rulebase.model.model import Model
from rulebase.table import ROW, Table, plain

ENGINES = {
    "rules": [reading_back.RULES],
    "clips": clips.ENGINES,
    "prolog": prolog.ENGINES,
    "sql": sql.ENGINES,
    "python": python.ENGINES,
    "pmml": pmml.ENGINES,
    "dmn": dmn.ENGINES,
    "json": [reading_back.JSON],
}
MOST_STORED_CASES = 100_000
MOST_RULE_TRIES = 20_000_000
"""An engine may try every rule on every case, so a large model is given fewer of the stored ones."""


class Trial(NamedTuple):
    probe: Probe
    expected: Answer
    stored_rows: int = 0
    """How many of the dataset's rows it stands for. None do for a generated case."""


class Disagreement(NamedTuple):
    cells: Case
    expected: Answer
    found: Answer


class Agreement(NamedTuple):
    engine: str
    stored_rows: int
    generated_rows: int
    disagreements: list[Disagreement]

    def __str__(self) -> str:
        rows = f"{counted(self.stored_rows, 'stored row')} and {counted(self.generated_rows, 'generated row')}"
        if not self.disagreements:
            return f"{self.engine} agrees with the model on all {rows}."
        cells, expected, found = self.disagreements[0]
        return (
            f"{self.engine} disagrees with the model on {counted(len(self.disagreements), 'case')}, among {rows}. "
            f"For {dict(cells)} it gives {tuple(found)}, and the model {tuple(expected)}."
        )


def present_engines(target: str) -> list[Engine]:
    for engine in ENGINES[target]:
        if not engine.present():
            if not engine.optional:
                raise RulebaseError(f"--verify needs {engine.name}, which was not found. {engine.install}")
            notice(f"Not verified in {engine.name}. {engine.install}")
    return [engine for engine in ENGINES[target] if engine.present()]


def generated_trials(model: Model) -> list[Trial]:
    return [Trial(probe, own_answer(model, probe.case)) for probe in Prober(model).probes()]


def stored_trials(export: Format, table: Table | None) -> list[Trial]:
    """Each different case in a table once, with the answer that a batch `classify` gives."""
    model, columns = export.model, [export.fields.columns[field.name] for field in export.fields.inputs]
    try:
        if table is None:
            raise RulebaseError("The rulebase holds no dataset for this model.")
        table = aligned(table, columns)
    except RulebaseError as error:
        notice(f"Verifying on generated rows only. {error}")
        return []
    names = [column.name for column in columns]
    cells = "".join(f"{identifier(name)}, " for name in names)
    counts = f'min({ROW}) AS {ROW}, count(*) AS " rows" FROM {table.relation} GROUP BY ALL HAVING count(*) > 0'
    most = min(MOST_STORED_CASES, MOST_RULE_TRIES // (1 + sum(len(link.rules) for link in model.chain)))
    # The hash spreads a sample over the whole table.
    distinct = table.db.create("rows", f"FROM (SELECT {cells}{counts}) ORDER BY hash({ROW}) LIMIT {most}")
    if export.recommends:
        rows = table.db.rows(f'SELECT {cells}" rows" FROM {distinct}')
    else:
        answers = answer(table.db, model, distinct)
        figures = f"{answers.prediction}, {answers.probability}, {answers.rule}"
        rows = table.db.rows(f'SELECT {cells}" rows", {figures} FROM {answers.relation}')
    trials = []
    for row in rows:
        case = dict(zip(names, map(plain, row), strict=False))
        count, *given = row[len(names) :]
        trials.append(Trial(Probe(case, case), tuple(given) or own_answer(model, case), count))
    if (covered := sum(trial.stored_rows for trial in trials)) < table.size:
        notice(f"Verifying {covered:,} of the {table.size:,} stored rows, spread over the whole dataset.")
    return trials


def judge(engine: Engine, text: str, export: Format, trials: Sequence[Trial]) -> Agreement:
    try:
        disagreements = list(_disagreements(engine, text, export, trials))
    except EngineError as error:
        raise RulebaseError(f"{engine.name} could not run the export: {' '.join(str(error).split())[:600]}") from error
    stored = [trial.stored_rows for trial in trials]
    return Agreement(engine.name, sum(stored), stored.count(0), disagreements)


def _disagreements(engine: Engine, text: str, export: Format, trials: Sequence[Trial]) -> Iterator[Disagreement]:
    trials = [trial for trial in trials if export.reads_spellings or trial.probe.typed]
    with progress(f"Verifying in {engine.name}", len(trials)) as advance:
        answers = engine.run(text, export, [trial.probe for trial in trials])
        for trial, found in zip(trials, answers, strict=True):
            if not same(trial.expected, tuple(found)):
                yield Disagreement(trial.probe.cells, trial.expected, found)
            advance(1)


def same(expected: Any, found: Any) -> bool:
    """Exactly, except that probabilities may differ by rounding. A list that ends in `...` is only a beginning."""
    if expected == found:
        return True
    if isinstance(expected, list | tuple) and isinstance(found, list | tuple):
        if found and found[-1] is ...:
            expected, found = expected[: len(found) - 1], found[:-1]
        return len(expected) == len(found) and all(map(same, expected, found))
    return isinstance(expected, float) and isinstance(found, int | float) and abs(expected - found) <= 1e-9
