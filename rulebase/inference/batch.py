"""Answers for a whole relation, as a query that DuckDB runs."""

from collections.abc import Mapping
from typing import NamedTuple

from rulebase.database import Database
from rulebase.errors import RulebaseError
from rulebase.inference.query import Query, apply
from rulebase.model.model import FEW_RULES, Model, Strategy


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


def answer(db: Database, model: Model, relation: str, cells: Mapping[str, str] | None = None) -> Answers:
    """Follow the model's chain over a relation. `cells` gives the SQL for inputs not under their own name."""
    require_classifier(model)
    cells = dict(cells or {})
    for link in model.chain:
        query = Query(link, dict(cells), prefix=f" {db.new_name('model')} ")
        # A weighted rule's test is repeated in several sums, and planning those soon outlasts running them.
        if len(link.rules) * (8 if link.weighted else 1) <= FEW_RULES:
            relation = apply(query.steps(), relation)
        else:
            from rulebase.inference.index import answer_by_index

            relation = answer_by_index(db, query, relation)
        cells[link.target] = query.name("prediction")
    return Answers(relation, query)


def require_classifier(model: Model) -> None:
    if model.strategy is Strategy.ASSOCIATION:
        raise RulebaseError(f"Model '{model.name}' holds association rules, which have no class. Use `recommend`.")
