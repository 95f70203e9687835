"""Moving mined rules and their itemsets between arrays and the file."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from rulebase.database import Database
from rulebase.model.conditions import Condition
from rulebase.model.mined import Itemsets, MinedRules, Splits
from rulebase.store.lists import list_sql, read_lists


def save_mined(db: Database, model_id: int, rules: MinedRules) -> None:
    body, support, found = rules.itemsets
    sets: dict[str, Any] = {"id": np.arange(len(body), dtype=np.int32), "support": support, "found": found}
    conditions = list_sql(sets, "body", body)
    with db.viewing(sets) as view:
        db.run(f"INSERT INTO kb.model_itemsets SELECT ?, id, {conditions}, support, found FROM {view}", [model_id])
    with db.viewing({"id": np.arange(1, len(rules) + 1, dtype=np.int32), **rules.splits._asdict()}) as view:
        db.run(f"INSERT INTO kb.model_associations SELECT ?, * FROM {view}", [model_id])


def load_mined(db: Database, model_id: int, pool: Sequence[Condition], every_itemset: bool) -> MinedRules:
    """With `every_itemset`, also those that no rule refers to, which may be millions for a few rules."""
    # Rows come back in the order written, so millions need no sort.
    own = f"WHERE model_id = {int(model_id)}"
    splits = Splits(*db.arrays(f"SELECT itemset_id, body_id, head_id FROM kb.model_associations {own}"))
    source = f"kb.model_itemsets {own}"
    if not every_itemset and len(splits.whole) < db.value(f"SELECT count(*) FROM {source}") // 10:
        used, places = np.unique(np.concatenate(splits), return_inverse=True)
        with db.viewing({"id": used}) as wanted:
            source = db.create("itemsets", f"FROM {source} AND id IN (FROM {wanted}) ORDER BY id")
        splits = Splits(*places.astype(np.int32).reshape(3, -1))
    sets = Itemsets(read_lists(db, "condition_ids", source), *db.arrays(f"SELECT support, found FROM {source}"))
    return MinedRules(tuple(pool), sets, splits)
