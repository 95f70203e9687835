"""Prolog: quoted atoms, and conditions as goals over a list of the cells that are known."""

import re
from collections.abc import Iterable, Sequence
from functools import cache

from rulebase.export.formats.base import OFF_THE_LINE, Format, by_column
from rulebase.model.columns import Kind, Value
from rulebase.model.conditions import Condition, Op
from rulebase.model.model import Model

_NUMBERS = {Op.EQ: "=:=", Op.NE: "=\\=", Op.LT: "<", Op.LE: "=<", Op.GT: ">", Op.GE: ">="}
_ATOMS = {Op.EQ: "==", Op.NE: "\\==", Op.LT: "@<", Op.LE: "@=<", Op.GT: "@>", Op.GE: "@>="}


class Prolog(Format):
    title = "Prolog"

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self._goals = cache(self._column_goals)

    @staticmethod
    def literal(value: Value | None) -> str:
        if isinstance(value, str):
            quoted = re.sub(r"['\\]", r"\\\g<0>", value)
            return "'" + OFF_THE_LINE.sub(lambda found: f"\\x{ord(found[0]):x}\\", quoted) + "'"
        # Standard Prolog needs a fraction before an exponent.
        return "none" if value is None else re.sub(r"^(-?\d+)e", r"\1.0e", repr(float(value)))

    def literals(self, values: Iterable[Value]) -> str:
        return f"[{', '.join(map(self.literal, values))}]"

    def body(self, conditions: Sequence[Condition]) -> str:
        """What follows a clause's head, whose argument for the cells is `Cells`."""
        goals = [self._goals(number, *together) for number, together in enumerate(by_column(conditions).values(), 1)]
        return " :-\n    " + ",\n    ".join(goals or ["is_list(Cells)"]) + "."

    def _column_goals(self, number: int, *conditions: Condition) -> str:
        name, cell = self.literal(conditions[0].column), f"X{number}"
        tests = [self._test(each, cell) for each in conditions if each.op not in (Op.MISSING, Op.KNOWN)]
        ops = {condition.op for condition in conditions}
        goals = [f"\\+ memberchk({name} = _, Cells)"] if Op.MISSING in ops else []
        if ops != {Op.MISSING}:
            goals.append(f"memberchk({name} = {cell if tests else '_'}, Cells)")
        return ", ".join(goals + tests)

    def _test(self, condition: Condition, cell: str) -> str:
        if condition.op is Op.HAS:
            return f"memberchk({self.literal(condition.values[0])}, {cell})"
        operators = _NUMBERS if self.fields[condition.column].kind is Kind.NUMBER else _ATOMS
        op = {Op.IN: Op.EQ, Op.NOT_IN: Op.NE}.get(condition.op, condition.op)
        tests = [f"{cell} {operators[op]} {self.literal(value)}" for value in condition.values]
        return f"once(({' ; '.join(tests)}))" if condition.op is Op.IN else ", ".join(tests)
