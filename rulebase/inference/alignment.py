"""A stored dataset as a model reads it: with the model's names, types and spellings, and its upstream's answers."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from rulebase.database import identifier, literal
from rulebase.errors import RulebaseError
from rulebase.inference.batch import answer
from rulebase.model.columns import Column, Kind
from rulebase.model.model import Model
from rulebase.table import ROW, Table


def aligned(table: Table, columns: Iterable[Column]) -> Table:
    """With each of these columns under its name, kind and spellings. A column that the table lacks is an error."""
    for wanted in columns:
        if not wanted.kind.ordered:
            table = table.with_categories(wanted.name)
        found = table.column(wanted.name)
        if found.kind is not wanted.kind:
            raise RulebaseError(f"The model reads '{wanted.name}' as {wanted.kind}, but the data holds {found.kind}.")
        if found.name != wanted.name:
            relation = (
                f"(SELECT * RENAME ({identifier(found.name)} AS {identifier(wanted.name)}) FROM {table.relation})"
            )
            renamed = [replace(each, name=wanted.name) if each is found else each for each in table.columns]
            table = Table(table.db, relation, tuple(renamed))
        if found.kind is Kind.TEXT:
            table = _respelled(table, table.column(wanted.name), wanted)
    return table


def _respelled(table: Table, found: Column, wanted: Column) -> Table:
    read = {value: wanted.read_text(value) for value in found.values}
    choices = [
        f"WHEN {literal(old)} THEN {'NULL' if new is None else literal(new)}" for old, new in read.items() if new != old
    ]
    if not choices:
        return table
    values = tuple(dict.fromkeys(value for value in read.values() if value is not None))
    cell = identifier(found.name)
    column = replace(found, values=values, spellings=wanted.spellings)
    return table.with_column(column, f"CASE {cell} {' '.join(choices)} ELSE {cell} END")


def if_readable(table: Table | None, model: Model) -> Table | None:
    """The table as the model reads it, unless it has been replaced by one that lost a column or changed its type."""
    try:
        return table and aligned(table, model.inputs)
    except RulebaseError:
        return None


def labelled(table: Table, model: Model) -> Table:
    """The rows that have a class, as the model reads them."""
    table = aligned(table, (*model.inputs, model.conclusion))
    return table.where(f"{identifier(model.target)} IS NOT NULL")


def with_derived(table: Table, upstream: Sequence[Model]) -> Table:
    """With each model's answers as a column, in the place of any column of that name."""
    if not upstream:
        return table
    derived = table = aligned(table, [column for model in upstream for column in model.inputs])
    for model in upstream:
        answers = answer(table.db, model, derived.relation)
        derived = replace(derived, relation=answers.relation).with_column(model.conclusion, answers.prediction)
    cells = ", ".join([ROW, *(identifier(column.name) for column in derived.columns)])
    return replace(derived, relation=table.db.create("rows", f"SELECT {cells} FROM {derived.relation}"))
