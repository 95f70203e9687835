"""A model's answers as columns of a Spark DataFrame."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import sqlglot
from pyspark.sql import functions, types

from rulebase.cluster.options import spark_errors
from rulebase.cluster.parts import PART_ROWS, grouped, worker_database
from rulebase.errors import RulebaseError
from rulebase.feedback import Collector, listening
from rulebase.inference.batch import answer
from rulebase.inference.query import ANSWER, Query, answer_names
from rulebase.ingest.cells import read_cell, report_unseen
from rulebase.ingest.options import ReadOptions
from rulebase.ingest.queries import read_cases
from rulebase.model.columns import Column, Kind, name_key
from rulebase.model.model import Model

_MAX_SPELLINGS = 10_000
_MAX_NATIVE_SIZE = 300
"""In comparisons. Spark's planner exhausts the driver's memory on a few thousand."""
_TYPES = ("string", "double", "string")


def classify_frame(model: Model, frame: Any) -> Any:
    """With `prediction`, `probability` and `rule`: a native expression wherever the model fits in one."""
    fields = {name_key(field.name): field for field in frame.schema.fields}
    if absent := [column.name for column in model.inputs if name_key(column.name) not in fields]:
        raise RulebaseError(f"The data has no column '{absent[0]}', which the model needs. Add it, even if empty.")
    names = answer_names(frame.columns)
    with spark_errors():
        if sum(link.size for link in model.chain) <= _MAX_NATIVE_SIZE:
            cells = {c.name: _cell(frame, c, fields[name_key(c.name)]) for c in model.inputs}
            if all(cell is not None for cell in cells.values()):
                return _natively(model, frame, cells, names)
        return _in_workers(model, frame, names)


def _named(name: str) -> Any:
    return functions.col(f"`{name.replace('`', '``')}`")


def _cell(frame: Any, column: Column, field: Any) -> Any:
    """A typed cell as an expression, or None where reading it takes more than a cast or a short look-up."""
    cell, stored = _named(field.name), field.dataType
    if column.kind is Kind.NUMBER and isinstance(stored, types.NumericType):
        number = (cell.cast("string") if isinstance(stored, types.FloatType) else cell).cast("double")  # as it prints
        return functions.when(~number.isin([math.nan, *column.missing_numbers]), number)
    if (
        column.kind is Kind.DATE
        and isinstance(stored, types.DateType)
        and not any(m[:1].isdigit() for m in column.missing)
    ):
        return cell
    if column.kind is not Kind.TEXT or not isinstance(stored, types.StringType):
        return None
    spellings = [row[0] for row in frame.select(cell).dropna().distinct().limit(_MAX_SPELLINGS + 1).collect()]
    if len(spellings) > _MAX_SPELLINGS:
        return None
    with listening(Collector()):
        values = {spelling: read_cell(column, spelling) for spelling in spellings}
    if unseen := {value for value in values.values() if value is not None and value not in column.accepted}:
        report_unseen(column, unseen)
    if not (odd := {spelling: value for spelling, value in values.items() if value != spelling}):
        return cell
    lookup = functions.create_map(*(functions.lit(text).cast("string") for pair in odd.items() for text in pair))
    return functions.when(cell.isin(list(odd)), lookup[cell]).otherwise(cell)


def _natively(model: Model, frame: Any, cells: Mapping[str, Any], names: Sequence[str]) -> Any:
    kept = [_named(name) for name in frame.columns]
    aliases = {name: f" cell {place}" for place, name in enumerate(cells)}
    frame = frame.withColumns({aliases[name]: cell for name, cell in cells.items()})
    known = {name: f'"{alias}"' for name, alias in aliases.items()}
    for place, link in enumerate(model.chain):
        query = Query(link, dict(known), f" model {place} ", portable=True)
        for step in query.steps():
            frame = frame.withColumns({name.strip('"'): _expression(sql) for name, sql in step.items()})
        known[link.target] = query.name("prediction")
    added = [_named(query.name(what).strip('"')).cast(kind) for what, kind in zip(ANSWER, _TYPES, strict=True)]
    return frame.select(*kept, *(cell.alias(name) for cell, name in zip(added, names, strict=True)))


def _expression(sql: str) -> Any:
    # Spark would substitute a variable for ${...}, even inside a user's text.
    return functions.expr(sqlglot.transpile(sql, read="duckdb", write="spark")[0].replace("${", "$\\u007B"))


def _in_workers(model: Model, frame: Any, names: Sequence[str]) -> Any:
    def run(batches: Iterable[Any]) -> Iterator[Any]:
        for rows in grouped(batches, PART_ROWS):
            with worker_database() as db, listening(Collector()):
                cases = read_cases(db, rows, model.inputs, ReadOptions())
                answers = answer(db, model, cases.relation, cases.cells)
                select = f"SELECT {answers.prediction}, {answers.probability}, {answers.rule} FROM {answers.relation}"
                for name, column in zip(names, db.connection.sql(select).to_arrow_table().columns, strict=True):
                    rows = rows.append_column(name, column)
            yield from rows.to_batches()

    schema = types.StructType(list(frame.schema.fields))
    for name, kind in zip(names, _TYPES, strict=True):
        schema.add(name, kind)
    return frame.mapInArrow(run, schema)
