"""Single cells and typed queries, read by a model's stored columns in plain Python."""

import math
import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any

from rulebase.errors import RulebaseError, listed
from rulebase.feedback import notice
from rulebase.ingest.notation import (
    MARKS,
    ORDERS,
    cell_text,
    is_collection,
    is_not_available,
    read_amount,
    read_as,
    read_moment,
    read_number,
    split_notation,
    styles_for,
)
from rulebase.model.columns import NOT_AVAILABLE, Column, Kind, Value, is_word, name_key, spell, tidy

EXAMPLES = {Kind.NUMBER: "12.5", Kind.DATE: "2024-01-31", Kind.TIMESTAMP: "2024-01-31 09:30", Kind.TIME: "09:30"}


def read_case(values: Mapping[str, Any], columns: Sequence[Column], needed: Sequence[Column]) -> dict[str, Any]:
    """A `Case` from typed text or Python values. Names that match no column are ignored."""
    by_name = {column.name: column for column in (*columns, *needed)}
    by_key: dict[str, Column] | None = None
    case: dict[str, Any] = {}
    wanted = {column.name for column in needed}
    for name, value in values.items():
        if (column := by_name.get(name)) is None:
            by_key = by_key or {name_key(each): column for each, column in by_name.items()}
            if (column := by_key.get(name_key(str(name)))) is None:
                continue
        if column.name in case:
            raise RulebaseError(f"Column '{column.name}' is given twice. Give it once.")
        try:
            expected_to_be_new = column.identifier and column.name not in wanted
            case[column.name] = column.read_text(cell_text(value)) if expected_to_be_new else read_cell(column, value)
        except RulebaseError:
            if column.name in wanted:
                raise
            case[column.name] = None  # It cannot change the answer, and a file's would not even be read.
    if absent := [column.name for column in needed if column.name not in case]:
        raise RulebaseError(
            f"The answer depends on {quoted(absent)}, which the case leaves out. "
            f"Give a value, or {absent[0]}=? if it is missing."
        )
    return case


def read_cell(column: Column, value: Any) -> Any:
    """One cell as a `Case` holds it. A basket is a collection of items, or text with commas between them."""
    if column.kind is Kind.BASKET:
        return _read_basket(column, value)
    if column.kind is Kind.NUMBER and type(value) in (float, int, bool) and abs(value) < 1e308:
        return None if value in column.missing_numbers else value + 0.0
    if not isinstance(value, str) and is_collection(value):
        raise RulebaseError(f"A case has one value of '{column.name}', not several. Give several cases as a table.")
    text = cell_text(value)
    if column.kind is Kind.TEXT:
        category = read_category(column, text, numeric=not isinstance(value, str))
        if category is not None and category not in column.accepted:
            report_unseen(column, [category])
        return category
    if column.kind is Kind.NUMBER and not isinstance(value, str) and hasattr(value, "__float__") and text:
        try:
            number = float(text if type(value).__name__ == "float32" else value)
        except (TypeError, ValueError, OverflowError):
            raise RulebaseError(f"Column '{column.name}' holds numbers, and {shown(text)} is not one.") from None
        return None if math.isnan(number) or number in column.missing_numbers else number + 0.0
    return _read_ordered(column, tidy(text))


def read_category(column: Column, text: str, *, numeric: bool = False) -> str | None:
    """`Column.read_text`, except that a source's number matches the category that spells the same number."""
    category = column.read_text(text)
    if not numeric or category is None or category in column.accepted:
        return category
    if (number := read_number(category)) is None:
        return None if category == "nan" else category
    if number in column.missing_numbers:
        return None
    return categories_by_number(column.values).get(number) or spell(number)


@lru_cache(maxsize=64)
def categories_by_number(values: tuple[str, ...]) -> dict[float, str]:
    """The categories that a program would turn into numbers, as it does 05 and 1.50, unless two give the same."""
    numbers = [read_number(re.sub(r"^0+(?=[0-9])", "", value)) for value in values]
    times = Counter(numbers)
    return {n: value for n, value in zip(numbers, values, strict=True) if n is not None and times[n] == 1}


def same_classes(column: Column, labels: Collection[str]) -> dict[str, str | None]:
    """The class that each label writes in another style, as 1,50 does 1.5, or None for a missing one."""
    if not set(NOT_AVAILABLE) <= set(column.missing):  # The classes are text, in which 250.0 and 250.00 are two codes.
        words = {value.casefold(): value for value in column.values if is_word(value) and not column.keep_case}
        return {label: words[label.casefold()] for label in labels if label.casefold() in words}

    def meanings(text: str) -> set[Any]:
        return {*(read_amount(text, mark) for mark in MARKS), *(read_moment(text, order) for order in ORDERS)} - {None}

    classes = {value: meanings(value) for value in column.values}
    found: dict[str, str | None] = {label: None for label in labels if is_not_available(label)}
    for label in labels:
        if len(meant := meanings(label)) == 1 and len(alike := [c for c in classes if meant <= classes[c]]) == 1:
            found[label] = alike[0]
    return found


def is_missing(column: Column, text: str) -> bool:
    """Whether a tidy cell of an ordered column is missing."""
    return text in column.missing or is_not_available(text)


def check_unit(column: Column, unit: str, text: str) -> None:
    """Refuse a sign that changes the scale: 12% could be 12 or 0.12, and dollars are not euros."""
    expected = split_notation(column.kind, column.notation)[1]
    if unit and unit != expected and (expected or unit == "%"):
        seen = f"were in {expected}" if expected else "had no % sign"
        raise RulebaseError(
            f"'{column.name}' is {shown(text)}, but its training values {seen}. "
            "Write it as a bare number on their scale."
        )


def report_unseen(column: Column, values: Collection[str]) -> None:
    if values and (column.values or not column.identifier):
        what = "items" if column.kind is Kind.BASKET else f"values of '{column.name}'"
        notice(f"Unseen {what}, which the model does not know: {quoted(sorted(values), 5)}.")


def shown(text: str) -> str:
    """A cell for a message: quoted, short and on one line."""
    short = text if len(text) <= 40 else text[:37] + "..."
    return "'" + "".join(each if each.isprintable() else repr(each)[1:-1] for each in short) + "'"


def quoted(texts: Iterable[str], most: int = 12) -> str:
    return listed(map(shown, texts), most)


def _read_basket(column: Column, value: Any) -> frozenset[str] | None:
    if isinstance(value, str):
        value = [value] if tidy(value) in column.accepted else value.split(",")
    elif not isinstance(value, Iterable):
        if not cell_text(value):
            return None
        value = [value]
    items = frozenset(filter(None, (column.read_text(cell_text(item)) for item in value)))
    report_unseen(column, [item for item in items if item not in column.accepted])
    return items


def _read_ordered(column: Column, text: str) -> Value | None:
    if is_missing(column, text):
        return None
    kind = column.kind
    style = split_notation(kind, column.notation)[0]
    if kind is Kind.NUMBER:
        amount = read_amount(text, style)
        # Rules print a decimal point, so 1.234 may not be what the data meant by it.
        if amount and style == "," and read_number(text) not in (None, amount[0]) and "." in text:
            raise RulebaseError(
                f"{shown(text)} is ambiguous for '{column.name}', whose data has decimal commas. "
                f"Write {text.replace('.', '')} or {text.replace('.', ',')}."
            )
        if amount := amount or read_amount(text, "," if style == "." else "."):
            check_unit(column, amount[1], text)
            return None if amount[0] in column.missing_numbers else amount[0]
    elif style and (moment := read_as(kind, text, style)):
        return moment
    elif moments := {read_as(kind, text, order) for order in styles_for(kind)} - {None}:
        if len(moments) == 1:
            return moments.pop()
        raise RulebaseError(f"{shown(text)} is ambiguous for '{column.name}'. Write it as {EXAMPLES[kind]}.")
    raise RulebaseError(
        f"Column '{column.name}' holds {kind}s, and {shown(text)} is not one. "
        f"Write it as {EXAMPLES[kind]}, or ? if it is missing."
    )
