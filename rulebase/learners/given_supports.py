"""Minimum supports that the user sets for single items and classes."""

import os
from collections.abc import Mapping
from typing import Any

from rulebase.counting.counters import Counts
from rulebase.counting.thresholds import rows_for
from rulebase.database import Database
from rulebase.errors import RulebaseError, suggestion
from rulebase.feedback import Collector, listening
from rulebase.files import PathLike
from rulebase.learners.itemised import Itemised
from rulebase.model.columns import Column, Kind, find_column
from rulebase.options import share

GivenSupports = tuple[tuple[str, str, str], ...]
"""(column, value, support). A whole number is a count of rows; anything else is a share."""

_HEADER = ["column", "value", "support"]


def parse_supports(given: Any) -> GivenSupports:
    """From a CSV file, a mapping such as `{"outlook=sunny": 3, "play=no": "2%"}`, or triples."""
    if isinstance(given, str | os.PathLike):
        rows = _read_rows(given)
    elif isinstance(given, Mapping):
        rows = [[*str(item).partition("=")[::2], support] for item, support in given.items()]
    else:
        rows = list(given)
    supports = []
    for row in rows:
        if len(row) != len(_HEADER):
            raise ValueError(f"'{','.join(map(str, row))}' is not a column, a value and a support.")
        column, value, support = (str(cell).strip() for cell in row)
        if not support.isdecimal():
            share(support)
        supports.append((column, value, support))
    return tuple(supports)


def _read_rows(path: PathLike) -> list[list[Any]]:
    from rulebase.ingest.options import ReadOptions
    from rulebase.ingest.queries import read_like

    columns = [Column(name, Kind.TEXT, missing=("",), keep_case=True) for name in _HEADER]
    with Database() as db, listening(Collector()):
        try:
            cases = read_like(db, path, columns, ReadOptions()).cases()
        except RulebaseError as error:
            raise ValueError(f"give a table with the columns {', '.join(_HEADER)}. {error}") from error
    return [[case[name] or "" for name in _HEADER] for case in cases]


def apply_supports(given: GivenSupports, data: Itemised, minimum: Counts) -> None:
    """Overwrite entries of `minimum`. A number names the interval that holds it; no value, the whole column."""
    items = data.transactions.items
    for name, value, support in given:
        column = find_column((*data.training.inputs, data.training.target), name)
        place = [each.name for each in items.columns].index(column.name)
        cell = _cell(column, value) if value else None
        rows = max(1, int(support)) if support.isdecimal() else rows_for(share(support), data.training.size)
        for number, item in enumerate(items.by_column[place], items.starts[place]):
            if cell is None or all(condition.holds(cell) for condition in item):
                minimum[number] = rows


def _cell(column: Column, text: str) -> Any:
    if column.kind.ordered:
        try:
            return column.kind.from_axis(float(text) if column.kind is Kind.NUMBER else column.kind.to_axis(text))
        except (TypeError, ValueError) as error:
            raise RulebaseError(
                f"--supports: '{text}' is not a {column.kind} like those in '{column.name}'."
            ) from error
    if (value := column.read_text(text)) not in column.values:
        raise RulebaseError(f"--supports: '{column.name}' has no value '{text}'. {suggestion(text, column.values)}")
    return {value} if column.kind is Kind.BASKET else value
