"""What `load` and `info` say of a table."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from rulebase.database import identifier
from rulebase.errors import counted
from rulebase.ingest.cells import quoted, shown
from rulebase.model.columns import Column, Kind, spell
from rulebase.table import MAX_CATEGORIES, ROW, Table, plain

SAMPLE_ROWS = 2000
_MIN_ROWS = 20
"""In fewer, a column may match the class or count the rows by chance."""


class Summary(NamedTuple):
    rows: int
    columns: list[dict[str, Any]]
    """Each column's name, type, missing (a count) and values (a short description)."""
    classes: dict[str, int]
    warnings: tuple[str, ...]


def summarise(table: Table, target: str | None) -> Summary:
    """Counts and ranges come from all rows. Suspicions are raised by a sample, then checked on all rows."""
    step = max(1, table.size // SAMPLE_ROWS)
    columns = [column for column in table.columns if column.kind is not Kind.BASKET]
    select = f"SELECT {', '.join([ROW, *(identifier(column.name) for column in columns)])} FROM {table.relation}"
    _, *cells = list(zip(*table.db.rows(f"{select} WHERE hash({ROW}) % {step} = 0 ORDER BY 1"), strict=True)) or [()]
    samples = {column.name: cells[position] if cells else () for position, column in enumerate(columns)}
    described = list(_describe(table, samples))
    target_column = table.column(target) if target else None
    classes = _classes(table, target_column) if target_column else {}
    inputs = [column for column in columns if not column.ignored and column != target_column]
    suspects = {
        "Likely identifier, which learners leave out": [column for column in inputs if column.identifier],
        "Likely row number or identifier, which --ignore would leave out": [
            column for column in inputs if _counts_rows(column, samples[column.name])
        ],
        "Gives the class away on its own; --ignore it unless it is known before the decision": [
            column
            for column in inputs
            if target_column and len(classes) > 1 and _gives_away(table, column, target_column, samples)
        ],
    }
    warnings = (f"{what}: {quoted(each.name for each in found)}." for what, found in suspects.items() if found)
    return Summary(table.size, described, classes, tuple(warnings))


def _describe(table: Table, samples: Mapping[str, Sequence[Any]]) -> Iterator[dict[str, Any]]:
    parts = []
    for column in table.columns:
        cell = identifier(column.name)
        extremes = f"min({cell}), max({cell})" if column.kind.ordered else "NULL, NULL"
        parts.append(f"count({cell}), {f'avg(len({cell})), NULL' if column.kind is Kind.BASKET else extremes}")
    found = table.db.rows(f"SELECT {', '.join(parts)} FROM {table.relation}")[0]
    for position, column in enumerate(table.columns):
        known, least, most = found[3 * position : 3 * position + 3]
        if not known:
            values = "empty"
        elif column.kind.ordered:
            values = f"{_short(least)} to {_short(most)}"
        elif column.kind is Kind.BASKET:
            values = f"{counted(len(column.values), 'item')}, {least:.1f} a basket"
        elif column.identifier:
            values = "identifier"
        else:
            counts = Counter(cell for cell in samples[column.name] if cell is not None)
            common = sorted(counts, key=lambda value: (-counts[value], value))[:3]
            values = f"{counted(len(column.values), 'value')}: {', '.join(_listed(value) for value in common)}"
            values += ", ..." if len(column.values) > len(common) else ""
        values += " (ignored)" * column.ignored
        yield {"name": column.name, "type": column.kind.value, "missing": table.size - known, "values": values}


def _listed(value: str) -> str:
    text = shown(value if len(value) <= 24 else value[:21] + "...")
    return text if "," in value else text[1:-1]


def _short(cell: Any) -> str:
    value = plain(cell)
    return value if isinstance(value, str) else spell(float(f"{value:.10g}") if value % 1 else value + 0.0)


def _classes(table: Table, target: Column) -> dict[str, int]:
    """Rows of each class in class order, or nothing if the column has too many values to be a class."""
    if target.kind is Kind.BASKET:
        return {}
    cell = identifier(target.name)
    select = f"SELECT {cell}, count(*) FROM {table.relation} WHERE {cell} IS NOT NULL GROUP BY 1"
    counts = dict(table.db.rows(f"{select} LIMIT {MAX_CATEGORIES + 1}"))
    if len(counts) > MAX_CATEGORIES:
        return {}
    if target.kind is Kind.TEXT:
        return {label: counts[label] for label in target.values if label in counts}
    return {target.label(plain(value)): counts[value] for value in sorted(counts)}


def _counts_rows(column: Column, cells: Sequence[Any]) -> bool:
    """Whether whole numbers rise from each row to the next."""
    if column.kind is not Kind.NUMBER or len(cells) < _MIN_ROWS or None in cells:
        return False
    return all(cell % 1 == 0 for cell in cells) and list(cells) == sorted(set(cells))


def _gives_away(table: Table, column: Column, target: Column, samples: Mapping[str, Sequence[Any]]) -> bool:
    pairs = [pair for pair in zip(samples[column.name], samples[target.name], strict=True) if pair[1] is not None]
    if len(pairs) < _MIN_ROWS or not _decides(column, pairs):
        return False
    if len(samples[column.name]) == table.size:
        return True
    cell, label = identifier(column.name), identifier(target.name)
    labelled = table.where(f"{label} IS NOT NULL").relation
    if column.kind is Kind.TEXT:
        select = f"SELECT 1 FROM {labelled} GROUP BY {cell} HAVING min({label}) <> max({label}) LIMIT 1"
        return table.db.value(select) is None
    spans = table.db.rows(
        f"SELECT min({cell}), max({cell}), count(*) > count({cell}), {label} FROM {labelled} GROUP BY 4"
    )
    ends = [(end, row[3]) for row in spans for end in (*row[:2], *([None] if row[2] else []))]
    return _decides(column, ends)


def _decides(column: Column, pairs: Sequence[tuple[Any, Any]]) -> bool:
    """Whether each category, or each of one range for every class, has a single class."""
    labels: defaultdict[Any, set[Any]] = defaultdict(set)
    for cell, label in pairs:
        labels[cell].add(label)
        if len(labels[cell]) > 1:
            return False
    classes = len({label for _, label in pairs})
    if column.kind is Kind.TEXT:
        return classes > 1 and 3 * len(labels) <= len(pairs)
    in_order = [labels[cell] for cell in sorted(cell for cell in labels if cell is not None)]
    runs = [each for position, each in enumerate(in_order) if not position or each != in_order[position - 1]]
    return classes > 1 and len(runs) == len(set().union(*runs))
