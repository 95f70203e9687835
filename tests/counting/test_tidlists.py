import numpy as np

from rulebase.counting.items import Items
from rulebase.counting.tidlists import Transactions
from rulebase.database import Database, Resources
from rulebase.model.columns import Column, Kind
from rulebase.table import ROW, Table


def test_pairs_are_counted_in_less_memory_than_the_rows_take():
    """Each column is one digit of the row's number, so any two digits meet in a hundredth of the rows."""
    columns = tuple(Column(f"x{place}", Kind.TEXT, tuple("0123456789")) for place in range(6))
    digits = ", ".join(f"(range // {10**place} % 10)::VARCHAR AS x{place}" for place in range(6))
    with Database(Resources(threads=2, memory_limit=30 * 10**6)) as db:
        table = Table(db, f"(SELECT range AS {ROW}, {digits} FROM range(3_000_000))", columns)
        _, supports = Transactions(table, Items(columns, {})).pairs(np.arange(60, dtype=np.int32), 60, 1, 10**6)
    assert supports.tolist() == [30_000] * (15 * 100)
