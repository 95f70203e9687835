"""A column's endless values as a few regions, within each of which every condition gives one answer.

A set of regions is a bit mask, so reasoning on intervals and value sets is arithmetic on integers.
"""

import math
from abc import ABC, abstractmethod
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date, datetime, timedelta
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal
from itertools import count
from typing import Any

from rulebase.model.columns import Column, Kind, Value, spell
from rulebase.model.conditions import Condition, Op

Cut = tuple[Any, bool]
"""A threshold, and whether the cut lies just above it or else just below."""


def members(mask: int) -> Iterator[int]:
    """The positions of a mask's set bits, lowest first."""
    digits = bin(mask)[:1:-1]
    position = digits.find("1")
    while position >= 0:
        yield position
        position = digits.find("1", position + 1)


def lowest(mask: int) -> int:
    return (mask & -mask).bit_length() - 1


class Variable(ABC):
    """One thing that can be asked of a case. The last region is that of a missing value."""

    item: str | None = None

    def __init__(self, column: Column, known_regions: int) -> None:
        self.column = column
        self.size = known_regions + 1
        self.missing = 1 << known_regions
        self.known = self.missing - 1
        self.everything = self.known | self.missing
        self.familiar = self.known
        """Without missing values, or categories that the model has never seen."""

    def region(self, cell: Any) -> int:
        return self.size - 1 if cell is None else self._region(cell)

    def mask(self, condition: Condition) -> int:
        """The regions where a condition holds."""
        if condition.op in (Op.MISSING, Op.KNOWN):
            return self.missing if condition.op is Op.MISSING else self.known
        named = sum({1 << self._region(value) for value in condition.values})
        match condition.op:
            case Op.NE | Op.NOT_IN:
                return self.known & ~named
            case Op.LT | Op.GE:
                return named - 1 if condition.op is Op.LT else self.known & ~(named - 1)
            case Op.LE | Op.GT:
                return 2 * named - 1 if condition.op is Op.LE else self.known & ~(2 * named - 1)
            case _:
                return named

    def example(self, region: int, near: Any = None) -> Any:
        """A cell in a region, as close to another cell as it can plainly be."""
        return None if region == self.size - 1 else self._example(region, near)

    @abstractmethod
    def _region(self, cell: Any) -> int: ...

    @abstractmethod
    def _example(self, region: int, near: Any) -> Any: ...


class Categories(Variable):
    """Each value that a condition names, and then all others together."""

    def __init__(self, column: Column, named: Iterable[Value]) -> None:
        wanted = dict.fromkeys(named)
        self.named = list(dict.fromkeys([*(value for value in column.values if value in wanted), *wanted]))
        self.unnamed = [value for value in column.values if value not in wanted]
        self._regions = {value: region for region, value in enumerate(self.named)}
        super().__init__(column, len(self.named) + 1)
        if not self.unnamed:
            self.familiar >>= 1

    @property
    def unseen(self) -> str:
        """A category that the model does not know."""
        names = ("other" + "*" * stars for stars in count())
        taken = (self.column.accepted, self.column.missing, self._regions)
        return next(name for name in names if all(name not in each for each in taken))

    def _region(self, cell: Any) -> int:
        return self._regions.get(cell, len(self.named))

    def _example(self, region: int, near: Any) -> Any:
        return self.named[region] if region < len(self.named) else (self.unnamed or [self.unseen])[0]


class Item(Variable):
    """Whether a basket holds one item. A missing basket holds none, so the two cases share a region."""

    PRESENT, ABSENT = range(2)
    item: str

    def __init__(self, column: Column, item: str) -> None:
        super().__init__(column, 1)
        self.item = item
        self.familiar = self.everything

    def mask(self, condition: Condition) -> int:
        return 1 << self.PRESENT

    def _region(self, cell: Any) -> int:
        return self.PRESENT if self.item in cell else self.ABSENT

    def _example(self, region: int, near: Any) -> Any:
        return frozenset({self.item})


class Ranges(Variable):
    """The intervals between the thresholds. None is empty: no date lies between two days in a row."""

    def __init__(self, column: Column, conditions: Iterable[Condition]) -> None:
        sides = {Op.LT: (False,), Op.GE: (False,), Op.LE: (True,), Op.GT: (True,)}
        cuts = {(v, above) for c in conditions for v in c.values for above in sides.get(c.op, (False, True))}
        by_start = {beside(column.kind, value, 1) if above else value: (value, above) for value, above in sorted(cuts)}
        self.cuts: list[Cut] = []
        self.starts: list[Any] = []
        """The least value of each region but the first."""
        for start, cut in by_start.items():
            if start is not None and beside(column.kind, start, -1) is not None:
                self.cuts.append(cut)
                self.starts.append(start)
        super().__init__(column, len(self.cuts) + 1)

    def bounds(self, first: int, last: int) -> list[Condition]:
        """The conditions that mark out a run of regions."""
        name = self.column.name
        lower = [Condition(name, Op.GT if above else Op.GE, at) for at, above in self.cuts[:first][-1:]]
        upper = [Condition(name, Op.LE if above else Op.LT, at) for at, above in self.cuts[last : last + 1]]
        return lower + upper

    def _region(self, cell: Any) -> int:
        return bisect_right(self.starts, cell)

    def _example(self, region: int, near: Any) -> Any:
        kind = self.column.kind
        if not self.cuts:
            return kind.from_axis(0) if near is None else near
        upwards = region > 0 and (near is None or self._region(near) <= region or region == len(self.cuts))
        edge = self.starts[region - 1] if upwards else beside(kind, self.starts[region], -1)
        threshold = self.cuts[region - upwards][0]
        rounded = _rounded(kind, edge, upwards, threshold if near is None else near, threshold)
        return next((value for value in rounded if self._region(value) == region), edge)


def beside(kind: Kind, value: Any, direction: int) -> Any:
    """The very next value above (1) or below (-1), or None if there is none."""
    if kind is Kind.NUMBER:
        number = math.nextafter(value, direction * math.inf)
        return number if math.isfinite(number) else None
    try:
        if kind is Kind.DATE:
            return (date.fromisoformat(value) + timedelta(days=direction)).isoformat()
        day = "2000-01-02 " if kind is Kind.TIME else ""
        moment = (datetime.fromisoformat(day + value) + timedelta(microseconds=direction)).isoformat(" ")
    except OverflowError:
        return None
    return moment.removeprefix(day) if moment.startswith(day) else None


def _rounded(kind: Kind, edge: Any, upwards: bool, like: Any, threshold: Any) -> Iterator[Value]:
    """An interval's edge rounded inwards: first to as many digits as `like` has, then to more."""
    if kind is Kind.NUMBER:
        context = Context(prec=700, rounding=ROUND_CEILING if upwards else ROUND_FLOOR)
        like = threshold if like == 0 and abs(threshold) < 1 else like
        digits = max(0, -int(Decimal(spell(like)).as_tuple().exponent))
        for places in range(digits, digits + 17):
            yield float(context.quantize(Decimal(repr(edge)), Decimal(1).scaleb(-places))) + 0.0
    elif "." in edge and "23:59:59" not in edge:
        second = kind.to_axis(edge[:-7])
        yield kind.from_axis(second + upwards)
    elif "." in edge and not upwards:
        yield edge[:-7]


def variables_of(column: Column, conditions: Sequence[Condition]) -> list[Variable]:
    """What the conditions on one column ask of it."""
    if column.kind.ordered:
        return [Ranges(column, conditions)]
    if column.kind is Kind.TEXT:
        return [Categories(column, [value for condition in conditions for value in condition.values])]
    return [Item(column, item) for item in dict.fromkeys(str(condition.value) for condition in conditions)]


def with_cells(case: Mapping[str, Any], cells: Mapping[Variable, Any]) -> dict[str, Any]:
    """A case with some variables changed. An item's cell is any basket that says whether it is there."""
    changed = dict(case)
    for variable, cell in cells.items():
        name, item = variable.column.name, variable.item
        if item is not None:
            basket = changed.get(name) or frozenset()
            cell = basket | {item} if item in (cell or ()) else basket - {item}
        changed[name] = cell
    return changed
