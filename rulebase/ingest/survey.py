"""Looking at the different spellings in a column, so that Python judges each once and never sees the rows."""

import re
from collections import Counter
from collections.abc import Mapping
from functools import cached_property

from rulebase.database import literal
from rulebase.errors import RulebaseError
from rulebase.ingest.limits import MAX_SPELLINGS
from rulebase.ingest.notation import plain_pattern
from rulebase.ingest.raw import Field, Raw
from rulebase.model.columns import Kind
from rulebase.table import MAX_CATEGORIES, SQL_TYPES

SAMPLE_ROWS = 2000
_FEW = 5000

_NUMBER_TYPES = re.compile(r"U?(TINYINT|SMALLINT|INTEGER|BIGINT|HUGEINT)|FLOAT|DOUBLE|DECIMAL\([\d, ]*\)")


def stored_kind(field: Field) -> Kind | None:
    """The kind that the source's own type gives, or None if the cells must be read as text."""
    if field.type.endswith("]"):
        return Kind.BASKET
    if _NUMBER_TYPES.fullmatch(field.type):
        return Kind.NUMBER
    if field.type.startswith("TIMESTAMP"):
        return Kind.TIMESTAMP
    return {"DATE": Kind.DATE, "TIME": Kind.TIME, "TIME_NS": Kind.TIME}.get(field.type)


def stored_sql(field: Field, kind: Kind) -> str:
    """A typed field as a value of an ordered kind, with NaN as NULL and instants in UTC."""
    cell = f"make_timestamp(epoch_us({field.cell}))" if "ZONE" in field.type else field.cell
    if field.type in ("FLOAT", "DOUBLE"):
        # Widened directly, the 32-bit 0.2 is 0.20000000298, and would fail `<= 0.2`.
        return f"nullif({cell}{'::VARCHAR' * (field.type == 'FLOAT')}::DOUBLE, 'NaN'::DOUBLE)"
    return f"{cell}::{SQL_TYPES[kind]}"


def text_sql(field: Field) -> str:
    if field.type in ("FLOAT", "DOUBLE") or ("ZONE" in field.type and stored_kind(field)):
        cell = f"nullif({field.cell}, 'NaN')" if "ZONE" not in field.type else stored_sql(field, Kind.TIMESTAMP)
        return f"regexp_replace({cell}::VARCHAR, '\\.0$', '')"
    return field.cell if field.type == "VARCHAR" else f"{field.cell}::VARCHAR"


def cast_sql(cell: str, kind: Kind, style: str) -> str:
    """The value of a plainly written cell."""
    if kind is not Kind.NUMBER:
        return f"TRY_CAST({cell} AS {SQL_TYPES[kind]})"
    with_point = cell if style == "." else f"replace({cell}, ',', '.')"
    return f"TRY_CAST({with_point} AS DOUBLE)"


class Surveyor:
    """Shares one sample of a source's rows among its columns."""

    def __init__(self, raw: Raw) -> None:
        self.raw = raw

    @property
    def is_small(self) -> bool:
        return self.raw.size <= SAMPLE_ROWS

    @cached_property
    def samples(self) -> dict[str, Counter[str]]:
        """Of each field that is text, from rows spread over the whole source."""
        raw = self.raw
        fields = [field for field in raw.fields if stored_kind(field) is None]
        spread = "true" if self.is_small else f"hash(rowid) % {raw.size // SAMPLE_ROWS} = 0"
        select = f"SELECT {', '.join(map(text_sql, fields))} FROM {raw.relation} WHERE {spread}"
        columns = list(zip(*raw.db.rows(select), strict=True)) or [()] * len(fields)
        samples = {field.cell: Counter(cells) for field, cells in zip(fields, columns, strict=True)}
        for sample in samples.values():
            del sample[None]
        return samples


class Survey:
    """The cells of one field, as text."""

    def __init__(self, surveyor: Surveyor, field: Field) -> None:
        self.surveyor = surveyor
        self.raw = surveyor.raw
        self.field = field
        self.cell = text_sql(field)

    @cached_property
    def few(self) -> Mapping[str, int] | None:
        """Every spelling and its number of rows, unless there are many."""
        if stored_kind(self.field) is None:
            sample = self.surveyor.samples[self.field.cell]
            if self.surveyor.is_small:
                return sample
            if len(sample) > MAX_CATEGORIES:
                return None
        return self.spellings(_FEW)

    @cached_property
    def evidence(self) -> Mapping[str, int]:
        """What a guess at the type starts from. The guess is then checked against every cell."""
        if self.few is not None:
            return self.few
        select = f"""SELECT {self.cell} FROM {self.raw.relation} WHERE {self.cell} IS NOT NULL
                     ORDER BY hash(rowid) LIMIT {SAMPLE_ROWS}"""
        if stored_kind(self.field) is None and len(sample := self.surveyor.samples[self.field.cell]) > 100:
            return sample
        return Counter(cell for (cell,) in self.raw.db.rows(select))

    @cached_property
    def known(self) -> int:
        """How many cells are not empty."""
        if self.few is not None:
            return sum(self.few.values())
        return int(self.raw.db.value(f"SELECT count({self.cell}) FROM {self.raw.relation}"))

    @cached_property
    def distinct(self) -> int:
        if self.few is not None:
            return len(self.few)
        select = f"SELECT count(DISTINCT hash({self.cell})) FROM {self.raw.relation} WHERE {self.cell} IS NOT NULL"
        return int(self.raw.db.value(select))

    def counts(self) -> Mapping[str, int]:
        """Every spelling, however many."""
        return self.few if self.few is not None else self.spellings(self.distinct * 2) or {}

    def unplain(self, kind: Kind, style: str, markers: tuple[str, ...]) -> Mapping[str, int]:
        """At least those spellings that are missing markers, or that a cast would not read rightly."""
        if self.few is not None:
            return self.few
        pattern = plain_pattern(kind, style)
        test = f"NOT regexp_full_match({self.cell}, {literal(pattern)})"
        if kind is not Kind.NUMBER:
            test += f" OR {cast_sql(self.cell, kind, style)} IS NULL"
            if plain_markers := [marker for marker in markers if re.fullmatch(pattern, marker)]:
                test += f" OR {self.cell} IN ({', '.join(map(literal, plain_markers))})"
        if (counts := self.spellings(MAX_SPELLINGS, test)) is None:
            raise RulebaseError(
                f"Column '{self.field.name}' of {self.raw.label} has more than {MAX_SPELLINGS:,} different {kind}s "
                "that are not written plainly, which is the limit. Write numbers as 1234.5 and dates as 2024-01-31."
            )
        return counts

    def spellings(self, most: int, test: str = "true") -> dict[str, int] | None:
        """Those that pass a test, with their rows, or None if there are more than `most`."""
        select = f"""SELECT {self.cell}, count(*) FROM {self.raw.relation} WHERE {test} GROUP BY 1 LIMIT {most + 2}"""
        counts = dict(self.raw.db.rows(select))
        counts.pop(None, None)
        return counts if len(counts) <= most else None
