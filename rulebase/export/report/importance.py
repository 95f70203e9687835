"""Which columns matter: by how many answers rest on each or, without data, by how many rules name it."""

from typing import NamedTuple

import numpy as np

from rulebase.database import identifier, statement
from rulebase.export.report.wording import phrase
from rulebase.inference.batch import answer
from rulebase.model.conditions import Condition, Op
from rulebase.model.model import FEW_RULES, Model
from rulebase.model.rule_array import RuleArray
from rulebase.table import ROW, Table

MOST_MEASURED = 100
_MOST_SHOWN = 15
_SAMPLE_ROWS = 2000
_SAMPLE_ROWS_FOR_MANY_RULES = 200


class Influence(NamedTuple):
    name: str
    rules: int
    changed: float | None
    """The share of answers that change when each row takes this column's cell from another row."""


class Importance(NamedTuple):
    columns: list[Influence]
    """Most important first."""
    left_out: int
    unmeasured: int
    """Of those left out, the ones that were not scrambled."""
    sample: int
    """The rows that were scrambled, if any."""


def importance(model: Model, table: Table | None) -> Importance:
    mentions = _mentions(model)
    names = sorted(mentions, key=lambda name: -mentions[name])[:MOST_MEASURED]
    sample, changed = 0, {}
    if table is not None and names:
        many = any(len(link.rules) > FEW_RULES for link in model.chain)
        sample = min(table.size, _SAMPLE_ROWS_FOR_MANY_RULES if many else _SAMPLE_ROWS)
        changed = dict(zip(names, _changed_answers(model, table, names, sample), strict=True))
        names.sort(key=lambda name: -changed[name])
    columns = [Influence(name, mentions[name], changed.get(name)) for name in names[:_MOST_SHOWN]]
    return Importance(columns, len(mentions) - len(columns), len(mentions) - len(names) if sample else 0, sample)


def _mentions(model: Model) -> dict[str, int]:
    """The enabled rules of the chain that name each input or, in association rules, each item."""

    def subject(condition: Condition) -> str:
        return str(phrase(condition)) if condition.op is Op.HAS and not model.classes else condition.column

    mentions: dict[str, int] = {}
    for link in model.chain:
        rules = RuleArray.of(link.rules)
        subjects, codes = np.unique(np.array([*map(subject, rules.pool)], object), return_inverse=True)
        named = np.append(codes, -1).astype(np.int32)[np.hstack([rules.body, rules.head])[rules.enabled]]
        named.sort(axis=1)
        once = named[(named >= 0) & (np.diff(named, axis=1, prepend=-1) != 0)]
        for name, count in zip(subjects, np.bincount(once, minlength=len(subjects)).tolist(), strict=True):
            mentions[name] = mentions.get(name, 0) + count
    derived = {link.target for link in model.chain[:-1]}
    return {name: count for name, count in mentions.items() if count and name not in derived}


def _changed_answers(model: Model, table: Table, names: list[str], sample: int) -> list[float]:
    """All the trials go through the model together, so that a large one is indexed once."""
    cells = ", ".join(
        f'if(" scrambled" = {trial}, other.{cell}, own.{cell}) AS {cell}'
        for trial, cell in enumerate(map(identifier, names), 1)
    )
    select = statement(
        "scramble_columns", row=ROW, relation=table.relation, rows=sample, columns=len(names), cells=cells
    )
    answers = answer(table.db, model, f"({select})")
    rows = table.db.rows(f'SELECT {answers.prediction} FROM {answers.relation} ORDER BY " scrambled", " place"')
    usual, *scrambled = np.array(rows, object).reshape(-1, sample)
    return [float((each != usual).mean()) for each in scrambled]
