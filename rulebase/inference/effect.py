"""The rows whose answer differs between two models."""

from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from rulebase.database import identifier, literal
from rulebase.errors import RulebaseError
from rulebase.inference.alignment import aligned
from rulebase.inference.batch import answer
from rulebase.inference.row_masks import blocks
from rulebase.model.columns import name_key
from rulebase.model.model import Model, Strategy
from rulebase.model.rules import DEFAULT_ID, rule_name
from rulebase.table import ROW, Table, plain

_FIELDS = ("row", "before", "after", "rule_before", "rule_after", "actual", "outcome")


class Effect(NamedTuple):
    data: str
    rows: int
    changed: int
    better: int | None
    """Now right. None where the rows do not hold the class."""
    worse: int | None
    examples: list[dict[str, Any]]
    """Changed rows in order, counted from 1, each with the `values` that either model tests."""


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
    tested = {name_key(column.name) for column in (*old.inputs, *new.inputs)}
    names = [column.name for column in table.columns if name_key(column.name) in tested]
    cells = ["c.place + 1", *(f"c.{field}" for field in _FIELDS[1:]), *(f"t.{identifier(each)}" for each in names)]
    listed = db.rows(
        f"SELECT {', '.join(cells)} FROM {changed} AS c JOIN {table.relation} AS t ON c.place = t.{ROW} "
        f"ORDER BY c.place {'' if most is None else f'LIMIT {int(most)}'}"
    )
    examples = [
        dict(zip(_FIELDS, row, strict=False))
        | {"values": dict(zip(names, map(plain, row[len(_FIELDS) :]), strict=True))}
        for row in listed
    ]
    judged = all(classed)
    return Effect(name, table.size, count, better if judged else None, worse if judged else None, examples)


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
    if model.strategy is not Strategy.FIRST_MATCH:
        answers = answer(table.db, model, table.relation)
        cells = f"{answers.prediction} AS class, {answers.rule} AS rule"
        return f"SELECT {ROW} AS place, {cells}, {actual} AS actual FROM {answers.relation}"
    classes = f"[{', '.join(map(literal, model.classes))}]"
    name = f"CASE d.id WHEN {DEFAULT_ID} THEN {literal(rule_name(DEFAULT_ID))} ELSE 'r' || nullif(d.id, -1) END"
    return f"""SELECT d.place, {classes}[nullif(d.label, 0)] AS class, {name} AS rule, t.actual
        FROM {_first_matches(table, model)} AS d
        JOIN (SELECT {ROW} AS place, {actual} AS actual FROM {table.relation}) AS t USING (place)"""


def _first_matches(table: Table, model: Model) -> str:
    """Each row's rule id, or -1, and its class counted from 1. Planning a long list's query would take longer."""
    rules = [rule for rule in model.rules if rule.enabled]
    places = {label: place for place, label in enumerate(model.classes, 1)}
    parts = [np.empty((3, 0), np.int64)]
    for block in blocks(table, replace(model, rules=rules)):
        parts.append(part := np.vstack([block.numbers, np.full((2, len(block.numbers)), [[-1], [0]])]))
        for rule, mask in block.deciding(rules, model.default):
            part[1:, np.flatnonzero(block.flags(mask))] = [[rule.id], [places[rule.label or ""]]]
    with table.db.viewing(dict(zip(("place", "id", "label"), np.hstack(parts), strict=True))) as view:
        return table.db.create("decided", f"FROM {view}")
