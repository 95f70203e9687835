"""The rows whose answer differs between two models."""

from contextlib import suppress
from typing import Any, NamedTuple

from rulebase.database import identifier
from rulebase.errors import RulebaseError
from rulebase.inference.alignment import aligned
from rulebase.inference.batch import answer
from rulebase.model.model import Model
from rulebase.table import ROW, Table, plain

ROW_FIELDS = ("row", "before", "after", "rule_before", "rule_after", "actual", "outcome")


class Effect(NamedTuple):
    data: str
    rows: int
    changed: int
    better: int | None
    """Now right. None where the rows do not hold the class."""
    worse: int | None
    tested: list[str]
    """The columns that either model tests."""
    examples: list[dict[str, Any]]
    """Changed rows in order, counted from 1, each with the `values` of those columns."""


def effect(old: Model, new: Model, table: Table, name: str, most: int | None) -> Effect:
    db = table.db
    classed = [with_classes(table, model) for model in (old, new)]
    before, after = (_answers(table, model, rows) for model, rows in zip((old, new), classed, strict=True))
    changed = db.create(
        "changed",
        f"""SELECT place, a.class AS before, b.class AS after, a.rule AS rule_before, b.rule AS rule_after, b.actual,
               CASE WHEN b.class = b.actual THEN 'better' WHEN a.class = a.actual THEN 'worse' END AS outcome
        FROM ({before}) AS a JOIN ({after}) AS b USING (place) WHERE a.class IS DISTINCT FROM b.class""",
    )
    select = "SELECT count(*), count(*) FILTER (outcome = 'better'), count(*) FILTER (outcome = 'worse')"
    count, better, worse = db.rows(f"{select} FROM {changed}")[0]
    names = list(dict.fromkeys(table.column(column.name).name for column in (*old.inputs, *new.inputs)))
    cells = ["c.place + 1", *(f"c.{field}" for field in ROW_FIELDS[1:]), *(f"t.{identifier(each)}" for each in names)]
    listed = db.rows(
        f"SELECT {', '.join(cells)} FROM {changed} AS c JOIN {table.relation} AS t ON c.place = t.{ROW} "
        f"ORDER BY c.place {'' if most is None else f'LIMIT {int(most)}'}"
    )
    examples = [
        dict(zip(ROW_FIELDS, row, strict=False))
        | {"values": dict(zip(names, map(plain, row[len(ROW_FIELDS) :]), strict=True))}
        for row in listed
    ]
    judged = all(classed)
    return Effect(name, table.size, count, better if judged else None, worse if judged else None, names, examples)


def with_classes(table: Table, model: Model) -> Table | None:
    """The table with its classes as the model spells them, if it holds any. A hand-made concept is in no table."""
    with suppress(RulebaseError):
        table = aligned(table, [model.conclusion])
        if set(model.classes).intersection(table.column(model.target).values):
            return table
    return None


def _answers(table: Table, model: Model, classed: Table | None) -> str:
    table = aligned(classed or table, model.inputs)
    actual = identifier(model.target) if classed else "NULL::VARCHAR"
    answers = answer(table.db, model, table.relation)
    cells = f"{answers.prediction} AS class, {answers.rule} AS rule, {actual} AS actual"
    return f"SELECT {ROW} AS place, {cells} FROM {answers.relation}"
