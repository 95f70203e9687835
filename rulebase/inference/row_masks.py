"""The rows that each rule matches, as the bits of an integer.

An edit needs every rule's rows once. This gets them with no query to plan for each rule and no kernel to load.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rulebase.database import identifier
from rulebase.inference.alignment import with_derived
from rulebase.model.columns import Kind
from rulebase.model.conditions import TESTS, Condition, Op
from rulebase.model.model import Model
from rulebase.model.rules import Rule
from rulebase.table import ROW, Table, axis_sql, code_sql

_BLOCK_ROWS = 2**17
_MASKS_KEPT = 2**13
"""At most 128 MB of them."""


class Block:
    """Some of a table's rows. Bit n stands for the nth of them."""

    def __init__(self, table: Table) -> None:
        self._table = table
        self.numbers: NDArray[np.int64] = table.db.arrays(f"SELECT {ROW} FROM {table.relation} ORDER BY 1")[0]
        self.everything = (1 << len(self.numbers)) - 1
        self._cells = lru_cache(None)(self._read)
        self.holding = lru_cache(_MASKS_KEPT)(self._holding)

    def matching(self, conditions: Sequence[Condition]) -> int:
        mask = self.everything
        for condition in conditions:
            mask = mask and mask & self.holding(condition)
        return mask

    def deciding(self, rules: Sequence[Rule], default: Rule | None) -> Iterator[tuple[Rule, int]]:
        """The rules of a first-match list that decide any rows, with those rows."""
        left = self.everything
        for rule in (*rules, *([default] if default else [])):
            if left and rule.enabled and (mask := left & self.matching(rule.conditions)):
                left ^= mask
                yield rule, mask

    def flags(self, mask: int) -> NDArray[np.bool_]:
        packed = np.frombuffer(mask.to_bytes(len(self.numbers) // 8 + 1, "little"), np.uint8)
        return np.unpackbits(packed, count=len(self.numbers), bitorder="little").view(np.bool_)

    def _holding(self, condition: Condition) -> int:
        kind, codes, rows, cells = self._cells(condition.column)
        op, known = condition.op, ~np.isnan(cells)
        wanted = [kind.to_axis(value) if kind.ordered else codes.get(value, -1) for value in condition.values]
        if op is Op.HAS:
            holds = np.zeros(len(self.numbers), np.bool_)
            holds[rows[cells == wanted[0]]] = True
        elif op in (Op.MISSING, Op.KNOWN):
            holds = known == (op is Op.KNOWN)
        elif op in (Op.IN, Op.NOT_IN):
            holds = known & np.isin(cells, wanted, invert=op is Op.NOT_IN)
        else:
            holds = known & TESTS[op](cells, wanted[0])
        return int.from_bytes(np.packbits(holds, bitorder="little").tobytes(), "little")

    def _read(self, name: str) -> tuple[Kind, dict[Any, int], NDArray[np.intp], NDArray[np.float64]]:
        """A column's cells as numbers, NaN for missing, each with its row. A basket has a cell for each item."""
        table, column = self._table, self._table.column(name)
        cell = f"unnest({identifier(column.name)})" if column.kind is Kind.BASKET else identifier(column.name)
        source = f"(SELECT {ROW} AS number, {cell} AS cell FROM {table.relation})"
        texts = [] if column.kind.ordered else table.db.rows(f"SELECT DISTINCT cell FROM {source} WHERE cell NOT NULL")
        values = [text for (text,) in texts]
        position = axis_sql(column, "cell") if column.kind.ordered else code_sql("cell", values)
        numbers, cells = table.db.arrays(f"SELECT number, coalesce({position}::DOUBLE, 'NaN') FROM {source} ORDER BY 1")
        codes = {value: code for code, value in enumerate(values)}
        return column.kind, codes, np.searchsorted(self.numbers, numbers), cells


def blocks(table: Table, model: Model) -> Iterator[Block]:
    """An aligned table's rows, with the upstream conclusions that any of the model's rules test."""
    tested = {each.column for rule in model.rules for each in rule.conditions} if model.upstream else set()
    table = with_derived(table, [upstream for upstream in model.upstream if upstream.target in tested])
    last = table.db.value(f"SELECT coalesce(max({ROW}), -1) FROM {table.relation}")
    for start in range(0, last + 1, _BLOCK_ROWS):
        yield Block(table.where(f"{ROW} >= {start} AND {ROW} < {start + _BLOCK_ROWS}"))
