"""Tables for tests, built straight from Python values so that no reader is involved."""

import json
import os
from pathlib import Path

import pytest

from rulebase.database import identifier
from rulebase.model.columns import Column, Kind
from rulebase.table import ROW, SQL_TYPES, Table

FIXTURES = Path(__file__).parent / "fixtures"
DATA = Path(os.environ.get("RULEBASE_DATA", Path(__file__).parents[2] / "shared" / "data"))

needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="the public data sets are absent: set RULEBASE_DATA")


def table_of(db, cells, columns=None):
    """From {name: values}, with None for missing. Without `columns`, floats are numbers and the rest text."""
    columns = tuple(columns or (_column(name, values) for name, values in cells.items()))
    parts = [f"unnest(?::JSON::{SQL_TYPES[column.kind]}[]) AS {identifier(column.name)}" for column in columns]
    select = f"SELECT row_number() OVER () - 1 AS {ROW}, * FROM (SELECT {', '.join(parts)})"
    values = [json.dumps(cells[column.name], default=sorted) for column in columns]
    return Table(db, db.create("rows", select, values), columns)


def _column(name, values):
    known = {value for value in values if value is not None}
    if known and all(isinstance(value, float) for value in known):
        return Column(name, Kind.NUMBER)
    return Column(name, Kind.TEXT, tuple(sorted(known)))


def example(name):
    """A worked example's JSON, or its table as {name: values}."""
    text = (FIXTURES / "examples" / name).read_text()
    if name.endswith(".json"):
        return json.loads(text)
    header, *rows = (line.split(",") for line in text.splitlines())
    return dict(zip(header, map(list, zip(*rows, strict=True)), strict=True))
