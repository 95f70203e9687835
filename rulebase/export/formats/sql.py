"""SQL: the steps of `inference.query`, between reading the cells and joining the answers back."""

import gc
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache, partial
from typing import NamedTuple

from rulebase.database import identifier, literal
from rulebase.errors import RulebaseError
from rulebase.export.formats.base import Format
from rulebase.inference.query import ANSWER, Query, Step, answer_names
from rulebase.model.conditions import Condition, Op
from rulebase.model.model import Model
from rulebase.model.text import condition_text
from rulebase.table import condition_sql

TABLE = "cases"
SUGGESTION = ("rank", "item", "confidence", "rule")

_MOST_COLUMNS = 1600


class Stage(NamedTuple):
    model: Model
    query: Query
    steps: list[Step]


@contextmanager
def _collector_paused() -> Iterator[None]:
    """The steps hold every rule at once and make no cycles. Scanning them again and again is slower than linear."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


class Sql(Format):
    title = "SQL"
    literal = staticmethod(literal)
    quoted = staticmethod(identifier)

    def __init__(self, model: Model, table: str = TABLE, beside: Sequence[str] = ()) -> None:
        """`beside` names other columns that the table is known to have."""
        super().__init__(model)
        if not table.strip() or "\x00" in table:
            raise RulebaseError("--table needs the name of a table, such as patients or clinic.patients.")
        self.table_parts = table.split(".") if re.fullmatch(r"\w+(\.\w+){1,2}", table) else [table]
        self.table = ".".join(map(identifier, self.table_parts))
        self.beside = beside
        self.test = cache(self._condition)

    def check(self) -> None:
        super().check()
        if self.fields.basket and len(self.fields.inputs) > 1:
            raise self.refusal("it tests both a basket and other columns, which no one table holds")
        steps = sum(10 + 5 * len(link.classes) * link.weighted for link in self.model.chain)
        if 2 * len(self.fields.inputs) + steps > _MOST_COLUMNS:
            raise self.refusal(f"its columns and classes would pass PostgreSQL's limit of {_MOST_COLUMNS:,} in a query")

    @property
    def answer_names(self) -> list[str]:
        known = [] if self.fields.basket else [*self.beside, *self.fields.columns, self.model.target]
        return answer_names(known, SUGGESTION if self.recommends else ANSWER)

    @property
    def template(self) -> str:
        return "sql_associations" if self.recommends else "sql"

    def key(self, condition: Condition) -> str:
        """How association rules, which are rows of a table, name a condition."""
        return literal(condition.values[0] if condition.op is Op.HAS else condition_text(condition))

    def step(self, name: str | int) -> str:
        """The name of a `WITH` query, which must not hide the user's table."""
        return identifier(f"{'my_' if self.table_parts[-1].lower().startswith('rulebase_') else ''}rulebase_{name}")

    def stages(self) -> Iterator[Stage]:
        for number, link in enumerate(self.model.chain, 1):
            prefix = "_" if link is self.model else f"_{number}_"
            query = Query(link, {}, prefix, portable=True, test=self.test, remark=partial(self.record, link))
            with _collector_paused():
                steps = query.steps()
            yield Stage(link, query, steps)

    @property
    def _cells(self) -> Mapping[str, str]:
        inputs = {field.name: identifier(field.identifier) for field in self.fields.inputs}
        return inputs | {link.target: f'"_{n}_prediction"' for n, link in enumerate(self.model.chain[:-1], 1)}

    def _condition(self, condition: Condition) -> str:
        if condition.op is Op.HAS:
            return f'"_id" IN (SELECT "_id" FROM {self.step("items")} WHERE item = {literal(condition.values[0])})'
        return condition_sql(condition, self._cells)
