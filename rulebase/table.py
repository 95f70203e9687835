"""Typed rows in the scratch database: what `ingest` makes, `store` keeps and everything else reads."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Generic, NamedTuple, TypeVar

from rulebase.database import Database, identifier, literal
from rulebase.errors import RulebaseError
from rulebase.model.columns import Column, Kind, find_column, name_key, spell
from rulebase.model.conditions import Condition, Op

if TYPE_CHECKING:
    from numpy.typing import NDArray

ROW = '" row"'
"""Numbers a dataset's rows from 0. Users' column names are trimmed, so none can clash with it."""

SQL_TYPES = {
    Kind.NUMBER: "DOUBLE",
    Kind.DATE: "DATE",
    Kind.TIMESTAMP: "TIMESTAMP",
    Kind.TIME: "TIME",
    Kind.TEXT: "VARCHAR",
    Kind.BASKET: "VARCHAR[]",
}

MAX_CATEGORIES = 1000
"""The most classes, and the most distinct numbers or dates that can be read as categories."""


Part = TypeVar("Part")
Summand = TypeVar("Summand")
"""Anything that `+` combines: counts, arrays of them, or lists."""


@dataclass(frozen=True)
class Parts(Generic[Part]):
    held: Part

    def total(self, work: Callable[[Part], Summand]) -> Summand:
        return work(self.held)


@dataclass(frozen=True)
class Table:
    db: Database
    relation: str
    """A table's name or a bracketed query. It gives `ROW` and each column by name, typed by `SQL_TYPES`,
    in row order. Missing is NULL; text is tidy and in its column's own spelling; a basket has no repeats."""
    columns: tuple[Column, ...]
    distributed: ClassVar[bool] = False

    @cached_property
    def size(self) -> int:
        return self.total(lambda part: int(part.db.value(f"SELECT count(*) FROM {part.relation}")))

    def total(self, work: Callable[["Table"], Summand]) -> Summand:
        """The sum of `work` over the table's parts. Here there is one; on a cluster, `work` runs in the workers."""
        return work(self)

    def prepared(self, prepare: Callable[["Table"], Part]) -> "Parts[Part]":
        """Each part in a form that is kept for many sums."""
        return Parts(prepare(self))

    def tally(self, *keys: str) -> "Counter[tuple[Any, ...]]":
        """How many rows have each combination of some SQL values."""
        select = f"SELECT {', '.join(keys)}, count(*) FROM {self.relation} GROUP BY ALL"
        return self.total(lambda part: Counter({row[:-1]: row[-1] for row in part.db.rows(select)}))

    def column(self, name: str) -> Column:
        return find_column(self.columns, name)

    def named(self, names: Iterable[str]) -> list[str]:
        """The columns that an option names, one at a time or with commas between them."""
        known = {name_key(column.name) for column in self.columns}
        parts = (part for name in names for part in ([name] if name_key(name) in known else name.split(",")))
        return [self.column(part).name for part in parts]

    def where(self, test: str) -> "Table":
        return replace(self, relation=f"(SELECT * FROM {self.relation} WHERE {test})")

    def only(self, rows: "NDArray[Any]") -> "Table":
        """A copy of the rows with the given `ROW` numbers."""
        with self.db.viewing({"number": rows}) as wanted:
            select = f"SELECT * FROM {self.relation} WHERE {ROW} IN (FROM {wanted}) ORDER BY {ROW}"
            return replace(self, relation=self.db.create("rows", select))

    def with_column(self, column: Column, expression: str) -> "Table":
        """With a column added, or put in the place of its namesake."""
        cell = f"{expression} AS {identifier(column.name)}"
        if all(column.name != each.name for each in self.columns):
            return replace(self, relation=f"(SELECT *, {cell} FROM {self.relation})", columns=(*self.columns, column))
        columns = tuple(column if each.name == column.name else each for each in self.columns)
        return replace(self, relation=f"(SELECT * REPLACE ({cell}) FROM {self.relation})", columns=columns)

    def few_values(self, column: Column) -> list[Any] | None:
        """An ordered column's different values in order, or None if they are too many to be categories."""
        cell = identifier(column.name)
        distinct = f"SELECT DISTINCT {cell} FROM {self.relation} WHERE {cell} IS NOT NULL"
        found = set(self.total(lambda part: part.db.rows(f"{distinct} LIMIT {MAX_CATEGORIES + 1}")))
        return [plain(value) for (value,) in sorted(found)] if len(found) <= MAX_CATEGORIES else None

    def with_categories(self, name: str) -> "Table":
        """With a column of numbers or dates turned into text, spelled as the data spelled it."""
        column = self.column(name)
        if not column.kind.ordered:
            return self
        cell = identifier(column.name)
        if (values := self.few_values(column)) is None:
            raise RulebaseError(
                f"Column '{column.name}' has more than {MAX_CATEGORIES:,} different values, "
                "too many for classes or categories. Choose another column, or band this one first."
            )
        labels = {spell(value): column.label(value) for value in values}
        spellings = {written: labels[exact] for written, exact in column.spellings.items() if exact in labels}
        spellings |= {text: labels[spell(value)] for value in values for text in (spell(value), str(value))}
        spellings = {text: label for text, label in spellings.items() if text != label}
        text = Column(column.name, Kind.TEXT, tuple(labels.values()), spellings, column.missing)
        choices = " ".join(f"WHEN {literal(v)} THEN {literal(labels[spell(v)])}" for v in values)
        return self.with_column(text, f"CASE {cell} {choices} END" if values else "NULL::VARCHAR")

    def cases(self, columns: Sequence[Column] | None = None) -> list[dict[str, Any]]:
        """Every row as a `Case`. For small selections only."""
        names = [column.name for column in (self.columns if columns is None else columns)]
        rows = self.db.rows(f"SELECT {', '.join([ROW, *map(identifier, names)])} FROM {self.relation}")
        return [dict(zip(names, map(plain, row[1:]), strict=True)) for row in rows]


class Tidlists(NamedTuple):
    """A table's rows as items, horizontally and vertically, in two scratch tables."""

    key: str
    items: str
    """JSON: the conditions that each item number stands for."""
    transactions: str
    lists: str


def plain(cell: Any) -> Any:
    """A typed cell from DuckDB as a `Case` holds it."""
    if isinstance(cell, list):
        return frozenset(cell)
    return str(cell) if hasattr(cell, "isoformat") else cell


def axis_sql(column: Column, cell: str | None = None) -> str:
    """SQL for `Kind.to_axis` of an ordered column."""
    cell = cell or identifier(column.name)
    if column.kind is Kind.NUMBER:
        return cell
    return f"({cell} - DATE '1970-01-01')::DOUBLE" if column.kind is Kind.DATE else f"epoch({cell})"


def code_sql(cell: str, values: Sequence[str]) -> str:
    """SQL for the position of a text among `values`: NULL if it is missing or not one of them."""
    if not values:
        return "NULL::INTEGER"
    texts = ", ".join(map(literal, values))
    if len(values) <= 8:  # where a scan beats hashing
        return f"(list_position([{texts}], {cell}) - 1)"
    return f"enum_code(TRY_CAST({cell} AS ENUM({texts})))::INTEGER"


def condition_sql(condition: Condition, cells: Mapping[str, str] | None = None) -> str:
    """SQL that is true where a condition holds. `cells` gives the SQL for columns not under their own name."""
    cell = (cells or {}).get(condition.column) or identifier(condition.column)
    values = ", ".join(map(literal, condition.values))
    match condition.op:
        case Op.MISSING:
            return f"{cell} IS NULL"
        case Op.KNOWN:
            return f"{cell} IS NOT NULL"
        case Op.IN | Op.NOT_IN:
            return f"{cell} {condition.op.upper()} ({values})"
        case Op.HAS:
            return f"list_contains({cell}, {values})"
        case _:
            return f"{cell} {'<>' if condition.op is Op.NE else condition.op} {values}"


def conjunction_sql(conditions: Sequence[Condition], cells: Mapping[str, str] | None = None) -> str:
    return " AND ".join(condition_sql(condition, cells) for condition in conditions) or "1 = 1"
