"""Columns of text and of baskets: their values, and the spellings that mean each."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace

from rulebase.database import literal
from rulebase.errors import RulebaseError, listed
from rulebase.feedback import notice
from rulebase.ingest.cells import shown
from rulebase.ingest.limits import MAX_CELL_LENGTH, MAX_VALUES, long_cell
from rulebase.ingest.notation import SPACE_PATTERN, read_number
from rulebase.ingest.raw import Field, Raw
from rulebase.ingest.recoding import inline_recoding
from rulebase.model.columns import Column, Kind, is_word, tidy

_MIN_IDENTIFIER_ROWS = 10
_PLAIN_TEXT = "[!-~]([ -~]*[!-~])?"
_NO_BREAK_SPACE = "\u00a0"


def is_identifier(distinct: int, known: int, rows: int) -> bool:
    """Whether a column differs in nearly every row."""
    return known >= max(_MIN_IDENTIFIER_ROWS, rows / 2) and distinct >= 0.9 * known


def check_spellings(raw: Raw, field: Field, spellings: Iterable[str]) -> None:
    for spelling in spellings:
        if len(spelling) > MAX_CELL_LENGTH:
            raise long_cell(raw.place(field, spelling))
        if "\0" in spelling:
            raise RulebaseError(f"{raw.place(field, spelling)}: {shown(spelling)} holds a NUL character. Remove it.")


def too_many_values(raw: Raw, field: Field) -> RulebaseError:
    return RulebaseError(
        f"Column '{field.name}' of {raw.label} has more than {MAX_VALUES:,} different values, which is the limit. "
        f"Group them first, or leave it out of the rules with --ignore."
    )


def with_values(column: Column, counts: Mapping[str, int], numeric_order: bool = False) -> Column:
    """With further spellings taken in. A new word is shown in its commonest spelling; a known one stays as it is."""
    cells: Counter[str] = Counter()
    for spelling, rows in counts.items():
        cells[tidy(spelling)] += rows
    spellings = dict(column.spellings)
    new = [text for text in cells if text not in column.missing and text not in spellings]
    values = dict.fromkeys(column.values)
    if column.keep_case or column.identifier or all(map(str.isdecimal, new)):
        values |= dict.fromkeys(new)
    else:
        shown_as = {_word_key(value): value for value in reversed(values)}
        merged = defaultdict(list)
        for text in sorted(new, key=lambda text: (-cells[text], text)):
            if text not in values:
                spaced = text.replace(_NO_BREAK_SPACE, " ")
                values[value := shown_as.setdefault(_word_key(text), spaced)] = None
                if value != text:
                    spellings[text] = value
                if value != spaced:
                    merged[value].append(text)
        if merged:
            examples = (f"{' and '.join(map(shown, others))} as {shown(value)}" for value, others in merged.items())
            notice(f"Column '{column.name}': read {listed(examples, 3)}. --keep-case keeps them apart.")
    return replace(column, values=in_order(values, numeric_order), spellings=spellings)


def in_order(values: Collection[str], numeric: bool) -> tuple[str, ...]:
    """By code point, or by size if they are meant as numbers and all are."""
    if numeric and all(map(str.isdecimal, values)):
        return tuple(sorted(values, key=lambda token: (len(token.lstrip("0")), token.lstrip("0"), token)))
    if numeric and None not in (numbers := {value: read_number(value) for value in values}).values():
        return tuple(sorted(values, key=lambda value: (numbers[value], value)))
    return tuple(sorted(values))


def _word_key(text: str) -> str:
    spaced = text.replace(_NO_BREAK_SPACE, " ")
    return spaced.lower() if is_word(text) else spaced


def resolve(column: Column, spellings: Iterable[str]) -> dict[str, str | None]:
    """`Column.read_text` for spellings that the column has taken in, without building `Column.accepted`."""
    texts = {spelling: tidy(spelling) for spelling in spellings}
    return {raw: None if text in column.missing else column.spellings.get(text, text) for raw, text in texts.items()}


def tidy_sql(column: Column, cell: str) -> str:
    """For a column with too many values to list. Most cells skip the costly part."""
    spaces = SPACE_PATTERN + "+"
    trimmed = f"nfc_normalize(regexp_replace({cell}, '^{spaces}|{spaces}$', '', 'g'))"
    text = f"CASE WHEN regexp_full_match({cell}, '{_PLAIN_TEXT}') THEN {cell} ELSE {trimmed} END"
    return f"CASE WHEN ({text}) NOT IN ({', '.join(map(literal, column.missing))}) THEN {text} END"


def unlisted_sql(raw: Raw, column: Column, cell: str) -> str:
    """`tidy_sql` for cells that will be stored. One pass checks their length, and whether any needs tidying."""
    tidy_already = (
        f"regexp_full_match({cell}, '{_PLAIN_TEXT}') AND {cell} NOT IN ({', '.join(map(literal, column.missing))})"
    )
    longest, all_tidy = raw.db.rows(f"SELECT max(length({cell})), bool_and({tidy_already}) FROM {raw.relation}")[0]
    if longest > MAX_CELL_LENGTH:
        raise long_cell(f"{raw.label}, column '{column.name}'")
    return cell if all_tidy else tidy_sql(column, cell)


def item_counts(raw: Raw, field: Field) -> dict[str, int]:
    select = f"""SELECT item, count(*) FROM (SELECT unnest({items_sql(field)}) AS item FROM {raw.relation})
                 GROUP BY 1 LIMIT {MAX_VALUES + 2}"""
    counts = dict(raw.db.rows(select))
    counts.pop(None, None)
    if len(counts) > MAX_VALUES:
        raise RulebaseError(
            f"{raw.label} has more than {MAX_VALUES:,} different items, which is the limit. "
            "Group them first, or check --delimiter."
        )
    check_spellings(raw, field, counts)
    return counts


def items_sql(field: Field) -> str:
    if field.type.endswith("]"):
        return f"{field.cell}::VARCHAR[]"
    # A basket as `classify` writes it to a text file, or as one would type it.
    return f"string_split(regexp_replace({field.cell}::VARCHAR, '^\\[(.*)\\]$', '\\1'), ',')"


def basket_sql(field: Field, values: Mapping[str, str | None]) -> str:
    """The field's items in their own spelling, without repeats."""
    items = items_sql(field)
    changes = {spelling: value for spelling, value in values.items() if value != spelling.strip(" ")}
    padded = any(spelling != spelling.strip(" ") for spelling in values)
    if changes or padded:
        item = inline_recoding("item", changes, Kind.TEXT, "trim(item, ' ')" if padded else "item")
        return f"list_distinct(list_transform({items}, lambda item: {item}))"
    if field.type != "VARCHAR[]":
        return f"list_distinct({items})"
    # Searching a short list is several times quicker than hashing it.
    firsts = (
        f"list_filter({field.cell}, lambda item, place: item IS NOT NULL AND list_position({field.cell}, item) = place)"
    )
    return f"CASE WHEN len({field.cell}) > 100 THEN list_distinct({field.cell}) ELSE {firsts} END"
