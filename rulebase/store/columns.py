"""Column definitions, which datasets and models store alike."""

import json
from collections.abc import Sequence
from typing import Literal

from rulebase.database import Database
from rulebase.model.columns import Column

Owner = Literal["dataset", "model"]


def save_columns(db: Database, owner: Owner, owner_id: int, columns: Sequence[Column]) -> None:
    db.run(
        f"""INSERT INTO kb.{owner}_columns
        SELECT ?, position, definition ->> 'name', definition ->> 'kind', definition
        FROM unnest(?::JSON[]) WITH ORDINALITY AS t(definition, position)""",
        [owner_id, [json.dumps(column.to_json()) for column in columns]],
    )


def load_columns(db: Database, owner: Owner, owner_id: int) -> tuple[Column, ...]:
    select = f"SELECT definition FROM kb.{owner}_columns WHERE {owner}_id = ? ORDER BY position"
    return tuple(Column.from_json(json.loads(definition)) for (definition,) in db.rows(select, [owner_id]))
