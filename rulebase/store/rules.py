"""Reading a model's rules. A small model is read without numpy, whose import would double a query's time."""

import json
from collections.abc import Sequence

from rulebase.database import Database
from rulebase.model.conditions import Condition
from rulebase.model.model import FEW_RULES
from rulebase.model.rules import DEFAULT_ID, Rule, Shares


def load_rules(db: Database, model_id: int, count: int, classes: Sequence[str]) -> tuple[Sequence[Rule], Rule | None]:
    """The rules, and the default apart."""
    pool = load_pool(db, model_id)
    few = count <= FEW_RULES
    select = f"""
        SELECT id, condition_ids, label, consequent_ids, enabled, coalesce(comment, ''), weight, tie_weight,
               probability, others, matched, correct, concluded
        FROM kb.model_rules WHERE model_id = ? AND position > {0 if few else count} ORDER BY position"""
    rules = [
        Rule._make(
            (
                id_,
                tuple(pool[i] for i in body),
                label,
                tuple(pool[i] for i in head),
                *rest,
                shares(others),
                e,
                r,
                c,
            )
        )
        for id_, body, label, head, *rest, others, e, r, c in db.rows(select, [model_id])
    ]
    default = rules.pop() if rules and rules[-1].id == DEFAULT_ID else None
    if few:
        return tuple(rules), default
    from rulebase.store.rule_arrays import load_rule_array

    return load_rule_array(db, model_id, pool, classes), default


def load_pool(db: Database, model_id: int) -> list[Condition]:
    select = "SELECT column_name, op, value FROM kb.model_conditions WHERE model_id = ? ORDER BY id"
    return [
        Condition.from_json({"column": column, "op": op, "value": json.loads(value)})
        for column, op, value in db.rows(select, [model_id])
    ]


def shares(stored: str | None) -> Shares:
    return tuple((label, share) for label, share in json.loads(stored)) if stored else ()
