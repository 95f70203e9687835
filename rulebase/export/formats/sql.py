"""SQL: the steps of `inference.query`, between reading the cells and joining the answers back."""

import re
from collections.abc import Iterator, Mapping
from functools import cache, partial
from typing import NamedTuple

from rulebase.database import identifier, literal
from rulebase.errors import RulebaseError
from rulebase.export.formats.base import Format
from rulebase.inference.query import Query, Step, answer_names
from rulebase.model.conditions import Condition, Op
from rulebase.model.model import Model
from rulebase.table import condition_sql

TABLE = "cases"


class Stage(NamedTuple):
    model: Model
    query: Query
    steps: list[Step]


class Sql(Format):
    title = "SQL"
    literal = staticmethod(literal)
    quoted = staticmethod(identifier)

    def __init__(self, model: Model, table: str = TABLE, beside: tuple[str, ...] = ()) -> None:
        """`beside` names other columns that the table is known to have."""
        super().__init__(model)
        if not table.strip() or "\x00" in table:
            raise RulebaseError("--table needs the name of a table, such as patients or clinic.patients.")
        self.table_parts = table.split(".") if re.fullmatch(r"\w+(\.\w+){1,2}", table) else [table]
        self.table = ".".join(map(identifier, self.table_parts))
        self._known = [*beside, *self.fields.columns, model.target]
        self._test = cache(self._condition)

    def check(self) -> None:
        super().check()
        if self.fields.basket and len(self.fields.inputs) > 1:
            raise self.refusal("it tests both a basket and other columns, which no one table holds")

    @property
    def answer_names(self) -> list[str]:
        return answer_names(self._known)

    def step(self, name: str | int) -> str:
        """The name of a `WITH` query, which must not hide the user's table."""
        return identifier(f"{'my_' if self.table_parts[-1].lower().startswith('rulebase_') else ''}rulebase_{name}")

    def stages(self) -> Iterator[Stage]:
        for number, link in enumerate(self.model.chain, 1):
            prefix = "_" if link is self.model else f"_{number}_"
            query = Query(link, {}, prefix, portable=True, test=self._test, remark=partial(self.record, link))
            yield Stage(link, query, query.steps())

    @property
    def _cells(self) -> Mapping[str, str]:
        inputs = {field.name: identifier(field.identifier) for field in self.fields.inputs}
        return inputs | {link.target: f'"_{n}_prediction"' for n, link in enumerate(self.model.chain[:-1], 1)}

    def _condition(self, condition: Condition) -> str:
        if condition.op is Op.HAS:
            return f'"_id" IN (SELECT "_id" FROM {self.step("items")} WHERE item = {literal(condition.values[0])})'
        return condition_sql(condition, self._cells)
