"""Moving rules between arrays and the file, in bulk."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from rulebase.database import Database, statement
from rulebase.model.conditions import Condition
from rulebase.model.mined import MinedRules
from rulebase.model.rule_array import FIELDS, NONE, Indices, RuleArray
from rulebase.model.rules import DEFAULT_ID, Rule
from rulebase.model.text import condition_text
from rulebase.store.lists import list_sql, read_lists
from rulebase.store.mined import save_mined
from rulebase.store.rules import shares
from rulebase.table import code_sql


def save_rules(db: Database, model_id: int, rules: Sequence[Rule], default: Rule | None) -> None:
    array = rules if isinstance(rules, MinedRules) else RuleArray.of(rules)
    db.run(
        """INSERT INTO kb.model_conditions
        SELECT ?, position - 1, part ->> 0, part ->> 1, part ->> 2, part ->> 3
        FROM unnest(?::JSON::JSON[]) WITH ORDINALITY AS t(part, position)""",
        [
            model_id,
            json.dumps([(c.column, c.op, json.dumps(c.value), condition_text(c)) for c in array.pool]),
        ],
    )
    if isinstance(array, MinedRules):
        save_mined(db, model_id, array)
    else:
        _insert_rules(db, model_id, array, first=1)
    if default is not None:
        _insert_rules(db, model_id, RuleArray.of([default]), first=len(array) + 1)


def _insert_rules(db: Database, model_id: int, rules: RuleArray, first: int) -> None:
    if not len(rules):
        return
    arrays: dict[str, Any] = {"position": np.arange(first, first + len(rules), dtype=np.int32)}
    parts = {"body": list_sql(arrays, "body", rules.body), "head": list_sql(arrays, "head", rules.head)}
    parameters: dict[str, Any] = {"model": model_id, "labels": list(rules.labels)}
    for name in ("id", *FIELDS):
        if (array := getattr(rules, name)).strides == (0,):  # one value for all, which need not be written out
            parts[name], parameters[name] = f"${name}", None if array[0] != array[0] else array[0].item()
        else:
            parts[name], arrays[name] = name, np.ascontiguousarray(array)
    sparse = {
        "comment": rules.comments,
        "others": {i: json.dumps(pairs) for i, pairs in rules.others.items()},
    }
    for name, texts in sparse.items():
        parts[name] = f"(${name}::JSON::VARCHAR[])[nullif({name}, 0)]" if texts else "NULL"
        if texts:
            arrays[name] = _positions_among(rules.id, texts)
            parameters[name] = json.dumps([texts[rule_id] for rule_id in sorted(texts)])
    with db.viewing(arrays) as view:
        db.run(statement("save_rules", arrays=view, **parts), parameters)


def _positions_among(ids: Indices, texts: Mapping[int, str]) -> Indices:
    """The place of each id among the sorted keys, from 1, or 0 where it has no text."""
    keys = np.array(sorted(texts), np.int32)
    return np.where(np.isin(ids, keys), np.searchsorted(keys, ids) + 1, 0).astype(np.int32)


def load_rule_array(db: Database, model_id: int, pool: Sequence[Condition], classes: Sequence[str]) -> RuleArray:
    # Rows come back in the order written, which is the rules' order, so millions need no sort.
    source = f"kb.model_rules WHERE model_id = {int(model_id)} AND id != {DEFAULT_ID}"
    cells = {name: f"coalesce({name}, '{default}')" for name, (_, default) in FIELDS.items()}
    cells |= {"id": "id", "label": f"coalesce({code_sql('label', classes)}, {NONE})"}
    arrays = db.arrays(f"SELECT {', '.join(f'{cell} AS {name}' for name, cell in cells.items())} FROM {source}")
    texts = db.rows(f"SELECT id, comment, others FROM {source} AND (comment NOT NULL OR others NOT NULL)")
    return RuleArray.build(
        pool,
        classes,
        read_lists(db, "condition_ids", source),
        head=read_lists(db, "consequent_ids", source),
        comments={rule_id: comment for rule_id, comment, _ in texts if comment},
        others={rule_id: shares(others) for rule_id, _, others in texts if others},
        **dict(zip(cells, arrays, strict=True)),
    )
