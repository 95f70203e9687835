"""CLIPS: strings, and conditions as the constraints of a pattern."""

from collections.abc import Sequence
from functools import cache

from rulebase.export.fields import Naming
from rulebase.export.formats.base import Format, by_column
from rulebase.model.columns import Kind, Value
from rulebase.model.conditions import Condition, Op
from rulebase.model.model import Model


class Clips(Format):
    title = "CLIPS"
    naming = Naming(r"[A-Za-z][A-Za-z0-9_-]*", ("id", "stage", "nil"))

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self._slot = cache(self._constraint)

    @staticmethod
    def literal(value: Value | None) -> str:
        """CLIPS has no other escapes: it reads `\\n` as the letter n."""
        if isinstance(value, str):
            return '"' + value.replace("\\", "\\\\").replace('"', '\\"') + '"'
        return "nil" if value is None else repr(float(value))

    def literals(self, values: Sequence[Value]) -> str:
        return " ".join(map(self.literal, values))

    def pattern(self, conditions: Sequence[Condition]) -> str:
        """A pattern names a slot once, so the conditions are gathered by column."""
        return "".join(f" {self._slot(*together)}" for together in by_column(conditions).values())

    def _constraint(self, *conditions: Condition) -> str:
        first, slot = conditions[0], self.fields[conditions[0].column].identifier
        if self.fields[first.column].kind is Kind.BASKET:
            return f"({slot} $?{slot}&{'&'.join(f':{self.test(condition)}' for condition in conditions)})"
        if all(condition.op is Op.MISSING for condition in conditions):
            return f"({slot} nil)"
        if len(conditions) == 1 and first.op in (Op.EQ, Op.IN) and isinstance(first.values[0], str):
            return f"({slot} {'|'.join(map(self.literal, first.values))})"
        # Without the guard, "not equal" would hold for a missing value, and `>` would be an error.
        tests = [f":{self.test(condition)}" for condition in conditions if condition.op is not Op.KNOWN]
        return f"({slot} {'&'.join([f'?{slot}', '~nil', *tests])})"

    def test(self, condition: Condition) -> str:
        """A function call that says whether a condition holds of a known cell."""
        field = self.fields[condition.column]
        cell, values, is_number = f"?{field.identifier}", self.literals(condition.values), field.kind is Kind.NUMBER
        match condition.op:
            case Op.MISSING | Op.KNOWN:
                return f"({'eq' if condition.op is Op.MISSING else 'neq'} {cell} nil)"
            case Op.HAS:
                return f"(member$ {values} {cell})"
            case Op.NE | Op.NOT_IN:
                return f"({'<>' if is_number else 'neq'} {cell} {values})"
            case Op.EQ:
                return f"({'=' if is_number else 'eq'} {cell} {values})"
            case Op.IN:
                return f"(not ({'<>' if is_number else 'neq'} {cell} {values}))"
            case op:
                return f"({op} {cell} {values})" if is_number else f"({op} (str-compare {cell} {values}) 0)"
