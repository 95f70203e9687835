"""Reading a source into plain Python values."""

import pytest

from rulebase.errors import RulebaseError
from rulebase.feedback import Collector, listening
from rulebase.ingest.options import LoadOptions
from rulebase.ingest.tables import read_table
from rulebase.options import build


def write(db, content, name="data.csv"):
    path = db.folder / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def load(db, source, name="data.csv", target=None, **options):
    """From a file's content, or from any source."""
    source = write(db, source, name) if isinstance(source, str | bytes) else source
    return read_table(db, [source], build(LoadOptions, options, "load"), target).table


def cells(table):
    rows = table.cases()
    return {column.name: [row[column.name] for row in rows] for column in table.columns}


def read(db, source, name="data.csv", **options):
    return cells(load(db, source, name, **options))


def column(db, values, **options):
    """One column's cells, read from a file in which each is quoted."""
    table = load(db, "x,y\n" + "".join(f'"{value}",k\n' for value in values), **options)
    return table.column("x"), cells(table)["x"]


def refusal(work, *arguments, **options):
    with pytest.raises(RulebaseError) as caught:
        work(*arguments, **options)
    return str(caught.value)


def noticed(work, *arguments, **options):
    """A result, and the notices on the way to it."""
    with listening(collector := Collector()):
        result = work(*arguments, **options)
    return result, " ".join(collector.notices)
