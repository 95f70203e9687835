"""DMN 1.3: FEEL literals, and conditions as the cells of a decision table."""

from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from functools import cache
from urllib.parse import quote

from rulebase.export.fields import Field, Naming
from rulebase.export.formats.base import OFF_THE_LINE, by_column
from rulebase.export.formats.markup import Markup, xml_text
from rulebase.model.columns import Kind, Value
from rulebase.model.conditions import Condition, Op
from rulebase.model.model import Model
from rulebase.model.rules import DEFAULT_ID, Rule

_KEYWORDS = (
    "and between else every external false for function if in instance not null of or return satisfies some then true"
)
# An input hides a function of its name, even from the functions that the export defines.
_CALLED = "abs count exp matches max mean min number replace split string sublist substring sum"
_OURS = "answer as_code as_moment as_number as_text cells decide item spelled vote"


class Dmn(Markup):
    title = "DMN"
    naming = Naming(reserved=f"{_KEYWORDS} {_CALLED} {_OURS}".split())

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self._entry = cache(self._unary_tests)

    def check(self) -> None:
        if self.recommends:
            raise self.refusal(
                "it holds association rules, which make no one decision", "Use clips, prolog, python, sql or pmml."
            )
        super().check()

    @staticmethod
    def literal(value: Value | None) -> str:
        """As FEEL, ready to stand in XML. Numbers are plain decimals, since not every engine reads an exponent."""
        if not isinstance(value, str):
            return "null" if value is None else f"{Decimal(repr(float(value))):f}".removesuffix(".0")
        body = OFF_THE_LINE.sub(
            lambda found: f"\\u{ord(found[0]):04X}", value.replace("\\", "\\\\").replace('"', '\\"')
        )
        return f'"{xml_text(body).replace("&quot;", chr(34))}"'

    def literals(self, values: Iterable[Value]) -> str:
        return ", ".join(map(self.literal, values))

    @property
    def namespace(self) -> str:
        return f"urn:rulebase:{quote(self.model.name, safe='')}"

    def rows(self, link: Model) -> Iterator[Rule]:
        """The last row matches every case, so that no engine warns of a table with no hit."""
        yield from self.rules(link)
        yield link.default if link.default and not link.weighted else Rule(DEFAULT_ID, ())

    def tested(self, link: Model) -> list[Field]:
        return [self.fields[column.name] for column in link.tested]

    def entries(self, tested: Sequence[Field], conditions: Sequence[Condition]) -> list[str]:
        """A rule's row of the table."""
        gathered = by_column(conditions)
        return [self._entry(*gathered[field.name]) if field.name in gathered else "-" for field in tested]

    def _unary_tests(self, *conditions: Condition) -> str:
        first, last = conditions[0], conditions[-1]
        values = self.literals(first.values)
        if len(conditions) == 1 and first.op is not Op.HAS:
            match first.op:
                case Op.EQ | Op.IN | Op.MISSING:
                    return values or "null"
                case Op.NE | Op.NOT_IN | Op.KNOWN:  # Without null, these would hold for a missing value.
                    return f"not({values}, null)" if values else "not(null)"
                case op:
                    return f"{xml_text(op)} {values}"
        if len(conditions) == 2 and self.fields[first.column].kind is Kind.NUMBER:
            low, high = (first, last) if first.op in (Op.GT, Op.GE) else (last, first)
            if low.op in (Op.GT, Op.GE) and high.op in (Op.LT, Op.LE) and low.values < high.values:
                ends = f"{self.literals(low.values)}..{self.literals(high.values)}"
                return f"{'(' if low.op is Op.GT else '['}{ends}{')' if high.op is Op.LT else ']'}"
        return " and ".join(dict.fromkeys(map(self._expression, conditions)))

    def _expression(self, condition: Condition) -> str:
        values = self.literals(condition.values)
        match condition.op:
            case Op.MISSING | Op.KNOWN:
                return "? = null" if condition.op is Op.MISSING else "? != null"
            case Op.HAS:
                test = f"list contains(?, {values})"
            case Op.IN | Op.NOT_IN:
                test = f"{'not' if condition.op is Op.NOT_IN else ''}(? in ({values}))"
            case op:
                test = f"? {xml_text(op)} {values}"
        return f"(if ? = null then false else {test})"
