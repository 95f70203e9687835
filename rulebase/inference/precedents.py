"""The training rows behind an answer: how its rule fared on them, and those most like the case.

Tables come `aligned` with the model's inputs.
"""

from typing import Any

from rulebase.database import balanced, identifier, literal
from rulebase.inference.alignment import labelled
from rulebase.inference.batch import answer
from rulebase.inference.decide import decide
from rulebase.inference.explain import Json
from rulebase.model.columns import Column, Kind, name_key
from rulebase.model.conditions import Case, Op
from rulebase.model.model import FEW_RULES, Model
from rulebase.table import ROW, Table, axis_sql, conjunction_sql, plain

_SAMPLE_ROWS = 2000


def sample(model: Model, table: Table) -> list[dict[str, Any]]:
    """Enough rows, always the same ones, to tell which answers are likely."""
    return table.where(f"hash({ROW}) % {table.size // _SAMPLE_ROWS + 1} = 0").cases(model.inputs)


def precedents(model: Model, table: Table, case: Case, count: int) -> Json:
    """`similar` rows are numbered from 1. For a list, those that the same rule decides come first."""
    has_class = any(name_key(column.name) == name_key(model.target) for column in table.columns)
    table = labelled(table, model) if has_class else table
    actual, names = identifier(model.target) if has_class else "NULL", [column.name for column in model.inputs]
    relation, alike, decided, rule = table.relation, "true", None, decide(model, case).rule
    if not model.weighted and all(len(link.rules) <= FEW_RULES for link in model.chain):
        answers = answer(table.db, model, relation)
        relation, alike = (
            answers.relation,
            f"{answers.rule} = {literal(rule.name)}" if rule else f"{answers.rule} IS NULL",
        )
        select = f"SELECT count(*), count(*) FILTER ({actual} = {answers.prediction}) FROM {relation} WHERE {alike}"
        rows, right = table.db.rows(select)[0]
        decided = {"rows": rows, "correct": right if has_class and rule else None}
    elif rule and not model.weighted:  # Answering every row would be slow, so its conditions stand in for it.
        alike = conjunction_sql([each for each in rule.conditions if each.column in names])
    terms = ["0", *(_distance(model, table, column, case[column.name]) for column in model.inputs)]
    order = f"({alike}) IS NOT TRUE, {balanced(terms, '+')} + 0, {ROW}"
    cells = ", ".join([f"{ROW} + 1", actual, *map(identifier, names)])
    similar = []
    for number, label, *row in table.db.rows(
        f"SELECT {cells} FROM {relation} ORDER BY {order} LIMIT {count if names else 0}"
    ):
        values = dict(zip(names, map(plain, row), strict=True))
        prediction, _, by, _ = decide(model, values)
        similar.append(
            {"row": number, "class": label, "prediction": prediction, "rule": by and by.name, "values": values}
        )
    return {"decided": decided, "similar": similar}


def _distance(model: Model, table: Table, column: Column, cell: Any) -> str:
    """SQL for how far a row's cell is from the case's, from 0 to 1 as in Gower's distance; for a basket, an item."""
    own = identifier(column.name)
    if column.kind is Kind.BASKET:
        tested = {c.values[0] for link in model.chain for c in link.conditions if c.op is Op.HAS}
        held, every = (f"[{', '.join(map(literal, sorted(items)))}]" for items in (tested & set(cell or ()), tested))
        return f"coalesce(len(list_intersect({own}, {every})) - 2 * len(list_intersect({own}, {held})), 0)"
    if cell is None:
        return f"({own} IS NOT NULL)::INTEGER"
    if not column.kind.ordered:
        return f"({own} IS DISTINCT FROM {literal(cell)})::INTEGER"
    axis = axis_sql(column)
    low, high = (end or 0.0 for end in table.db.rows(f"SELECT min({axis}), max({axis}) FROM {table.relation}")[0])
    position = min(max(column.kind.to_axis(cell), low), high)
    # Halved, so that the gap between the largest numbers does not overflow.
    return f"coalesce(abs({axis} / 2 - {literal(position / 2)}) / {literal(high / 2 - low / 2 or 1.0)}, 1)"
