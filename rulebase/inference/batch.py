"""Answers for a whole relation, as a query that DuckDB runs."""

from collections.abc import Mapping
from typing import NamedTuple

from rulebase.database import Database
from rulebase.errors import RulebaseError
from rulebase.inference.query import Query, apply
from rulebase.model.model import FEW_RULES, Model, Strategy

_MANY_ROWS = 1_000_000


class Answers(NamedTuple):
    relation: str
    """The input's rows in order, with further columns whose names start with a space."""
    query: Query
    """The last model's. Its `cells` include what each upstream model concluded."""

    @property
    def prediction(self) -> str:
        return self.query.name("prediction")

    @property
    def probability(self) -> str:
        return f"{self.query.name('probability')}::DOUBLE"

    @property
    def rule(self) -> str:
        return self.query.name("rule")


def answer(
    db: Database, model: Model, relation: str, cells: Mapping[str, str] | None = None, enums: bool = False
) -> Answers:
    """Follow the model's chain over a relation. It may be read twice, so its rows must have a fixed order.

    `cells` gives the SQL for inputs not under their own name.
    With `enums`, the class and the rule may be of ENUM types, which are written to a file faster than text.
    """
    require_classifier(model)
    cells, source = dict(cells or {}), relation
    for link in model.chain:
        query = Query(link, dict(cells), prefix=f" {db.new_name('model')} ", enums=enums and link is model)
        if _suits_sql(db, link, source):
            relation = apply(query.steps(), relation)
        else:
            from rulebase.inference.index import answer_by_index

            relation = answer_by_index(db, query, relation)
        cells[link.target] = query.name("prediction")
    return Answers(relation, query)


def _suits_sql(db: Database, model: Model, relation: str) -> bool:
    """A long query takes long to plan, which pays only on many rows. A weighted rule's test occurs in several sums."""
    if len(model.rules) <= FEW_RULES // 8:
        return True
    if model.weighted or len(model.rules) > FEW_RULES:
        return False
    return bool(db.rows(f"SELECT 1 FROM {relation} LIMIT 1 OFFSET {_MANY_ROWS}"))


def require_classifier(model: Model) -> None:
    if model.strategy is Strategy.ASSOCIATION:
        raise RulebaseError(f"Model '{model.name}' holds association rules, which have no class. Use `recommend`.")
