"""The most that a source may hold. Rows are not limited."""

from rulebase.errors import RulebaseError

MAX_COLUMNS = 10_000
MAX_CELL_LENGTH = 1_000_000
MAX_LINE_LENGTH = 20_000_000

MAX_VALUES = 1_000_000
"""Different categories in a column, or different items in baskets."""

MAX_LISTED_IDENTIFIERS = 50_000
"""An identifier with more values still loads, but `Column.values` does not list them."""

MAX_SPELLINGS = 5_000_000
"""Different numbers or dates in a column that are not written plainly, such as $1,200 or 31/01/2024 09:30."""


def check_width(place: str, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise RulebaseError(
            f"{place} has {columns:,} columns, and the limit is {MAX_COLUMNS:,}. "
            "Leave some out or, if they are items, use --layout baskets or --layout long."
        )


def long_cell(place: str) -> RulebaseError:
    return RulebaseError(
        f"{place}: a cell is longer than the limit of {MAX_CELL_LENGTH:,} characters. "
        "Shorten it, or look for a quote that is never closed."
    )
