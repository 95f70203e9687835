"""The user's own read-only queries."""

from collections.abc import Sequence
from typing import Any

import duckdb

from rulebase.database import identifier, statement
from rulebase.errors import RulebaseError
from rulebase.store.file import TABLES, Contents
from rulebase.table import ROW

MAX_ROWS = 1_000_000


class QueryRows(list[dict[str, Any]]):
    """A query's rows, which name their `columns` even if there are none."""

    columns: Sequence[str] = ()


def run_query(contents: Contents, query: str) -> QueryRows:
    """Afterwards the scratch database stays locked down, and is good for nothing else."""
    db = contents.settings.db
    db.run("SET enable_external_access = false; SET lock_configuration = true")
    for table in TABLES:
        db.run(f"CREATE VIEW {table} AS FROM kb.{table}")
    db.run(statement("views"))  # ours, not the file's, which a stranger could have rewritten
    for name in contents.datasets.names():
        rows = contents.datasets.view(contents.datasets.get(name)).relation
        db.run(f"CREATE VIEW {rows.removeprefix('kb.')} AS FROM {rows}")
        db.run(f"CREATE VIEW IF NOT EXISTS {identifier(name)} AS SELECT * EXCLUDE ({ROW}) FROM {rows}")
    try:
        statements = db.connection.extract_statements(query)
        if len(statements) != 1 or statements[0].type != duckdb.StatementType.SELECT:
            raise RulebaseError("`sql` runs one SELECT. It cannot change the rulebase: the other verbs do that.")
        result = db.run(query)
        found = result.fetchmany(MAX_ROWS + 1)
    except duckdb.InterruptException:
        raise
    except duckdb.Error as error:
        raise RulebaseError(str(error).split("Error: ", 1)[-1]) from error
    if len(found) > MAX_ROWS:
        raise RulebaseError(f"The query gives more than {MAX_ROWS:,} rows. Add a LIMIT, or use a DuckDB client.")
    names: list[str] = []
    for name, *_ in result.description:
        while name in names:
            name += "_"
        names.append(name)
    named = QueryRows(dict(zip(names, row, strict=True)) for row in found)
    named.columns = names
    return named
