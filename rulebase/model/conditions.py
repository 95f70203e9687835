"""A condition: one test of one column."""

import operator
from collections.abc import Callable, Iterable, Mapping
from enum import StrEnum
from typing import Any, NamedTuple

from rulebase.model.columns import BASKET, Value

Case = Mapping[str, Any]
"""Column name -> a `Value`, a set of items for a basket, or None for missing."""


class Op(StrEnum):
    EQ = "="
    NE = "!="
    LT = "<"
    LE = "<="
    GT = ">"
    GE = ">="
    IN = "in"
    NOT_IN = "not in"
    MISSING = "is missing"
    KNOWN = "is known"
    HAS = "has"


TESTS: Mapping[Op, Callable[[Any, Any], bool]] = {
    Op.EQ: operator.eq,
    Op.NE: operator.ne,
    Op.LT: operator.lt,
    Op.LE: operator.le,
    Op.GT: operator.gt,
    Op.GE: operator.ge,
    Op.IN: lambda cell, values: cell in values,
    Op.NOT_IN: lambda cell, values: cell not in values,
    Op.MISSING: lambda cell, _: False,
    Op.KNOWN: lambda cell, _: True,
    Op.HAS: operator.contains,
}
"""What each operator says of a known cell and the condition's value."""


class Condition(NamedTuple):
    column: str
    op: Op
    value: Value | tuple[Value, ...] | None = None

    def holds(self, cell: Any) -> bool:
        """A missing value satisfies only `is missing`."""
        return self.op is Op.MISSING if cell is None else TESTS[self.op](cell, self.value)

    @property
    def values(self) -> tuple[Value, ...]:
        """The thresholds, categories or item that it names."""
        if self.value is None:
            return ()
        return self.value if isinstance(self.value, tuple) else (self.value,)

    @property
    def size(self) -> int:
        return max(1, len(self.values))

    def to_json(self) -> dict[str, Any]:
        value = list(self.value) if isinstance(self.value, tuple) else self.value
        column = {} if self.op is Op.HAS and self.column == BASKET else {"column": self.column}
        return {**column, "op": self.op.value, "value": value}

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> "Condition":
        def typed(value: Any) -> Value:
            return value if isinstance(value, str) else float(value)

        value = data.get("value")
        if value is not None:
            value = tuple(map(typed, value)) if isinstance(value, list) else typed(value)
        return cls(data.get("column", BASKET), Op(data["op"]), value)


def all_hold(conditions: Iterable[Condition], case: Case) -> bool:
    return all(condition.holds(case.get(condition.column)) for condition in conditions)
