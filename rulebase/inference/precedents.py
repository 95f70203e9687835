"""The training rows behind an answer: how its rule fared on them, and those most like the case."""

from typing import Any

from rulebase.database import identifier, literal
from rulebase.inference.alignment import aligned
from rulebase.inference.batch import answer
from rulebase.inference.explain import Json
from rulebase.model.columns import Column, Kind, name_key
from rulebase.model.conditions import Case, Op
from rulebase.model.model import FEW_RULES, Model
from rulebase.table import ROW, Table, axis_sql, plain

_SAMPLE_ROWS = 2000
_CANDIDATES = 200
"""A large model answers only this many of the nearest rows, rather than all."""


def sample(model: Model, table: Table) -> list[dict[str, Any]]:
    """Enough rows, always the same ones, to tell which answers are likely."""
    table = aligned(table, model.inputs)
    return table.where(f"hash({ROW}) % {table.size // _SAMPLE_ROWS + 1} = 0").cases(model.inputs)


def precedents(model: Model, table: Table, case: Case, rule: str | None, count: int) -> Json:
    """`similar` rows are numbered from 1. For a list, they are among those that the same rule decides."""
    has_class = any(name_key(column.name) == name_key(model.target) for column in table.columns)
    table = aligned(table, (*model.inputs, *([model.conclusion] if has_class else [])))
    db, actual = table.db, identifier(model.target) if has_class else "NULL"
    terms = [_distance(model, table, column, case[column.name]) for column in model.inputs]
    distance = f"list_sum([{', '.join(['0', *terms])}]::DOUBLE[])"
    relation = table.where(f"{actual} IS NOT NULL").relation if has_class else table.relation
    every_row = not model.weighted and all(len(link.rules) <= FEW_RULES for link in model.chain)
    if not every_row:
        nearest = f"FROM {relation} ORDER BY {distance}, {ROW} LIMIT {count if model.weighted else count + _CANDIDATES}"
        relation = db.create("rows", nearest)
    answers = answer(db, model, relation)
    same = f"{answers.rule} IS NOT DISTINCT FROM {'NULL' if rule is None else literal(rule)}"
    decided = None
    if every_row:
        select = f"SELECT count(*), count(*) FILTER ({actual} = {answers.prediction}) FROM {answers.relation}"
        rows, right = db.rows(f"{select} WHERE {same}")[0]
        decided = {"rows": rows, "correct": right if has_class and rule else None}
    names = [column.name for column in model.inputs]
    cells = ", ".join([f"{ROW} + 1", actual, answers.prediction, answers.rule, *map(identifier, names)])
    order = [distance, ROW] if model.weighted else [f"NOT ({same})", distance, ROW]
    rows = db.rows(f"SELECT {cells} FROM {answers.relation} ORDER BY {', '.join(order)} LIMIT {count}")
    similar = [
        dict(zip(("row", "class", "prediction", "rule"), row, strict=False))
        | {"values": dict(zip(names, map(plain, row[4:]), strict=True))}
        for row in rows
    ]
    return {"decided": decided, "similar": similar}


def _distance(model: Model, table: Table, column: Column, cell: Any) -> str:
    """SQL for how far a row's cell is from the case's, from 0 to 1 as in Gower's distance; for a basket, an item."""
    own = identifier(column.name)
    if column.kind is Kind.BASKET:
        tested = {c.values[0] for link in model.chain for c in link.conditions if c.op is Op.HAS}
        held, lacked = (f"[{', '.join(map(literal, sorted(items)))}]" for items in (tested & set(cell or ()), tested))
        return f"coalesce(len(list_intersect({own}, {lacked})) - 2 * len(list_intersect({own}, {held})), 0)"
    if cell is None:
        return f"({own} IS NOT NULL)::INTEGER"
    if not column.kind.ordered:
        return f"({own} IS DISTINCT FROM {literal(cell)})::INTEGER"
    axis = axis_sql(column)
    spread = table.db.value(f"SELECT max({axis}) / 2 - min({axis}) / 2 FROM {table.relation}") or 1.0
    gap = f"abs({axis} / 2 - {literal(column.kind.to_axis(cell) / 2)}) / {literal(spread)}"
    return f"least(1, {gap})"  # `least` passes over NULL, so a missing cell is as far as any can be
