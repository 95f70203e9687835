"""The text that exports read as a number, date or time. Each form is one that `classify` reads in the same way.

The patterns are in the syntax that Python, Java and XPath share.
"""

import re
from typing import NamedTuple

from rulebase.model.columns import Kind

BLANKS = " \t\n\r\xa0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a\u202f\u205f\u3000"
"""What every export trims from a cell: tabs, line ends and Unicode's spaces. Editors would change a CR before an LF."""

NUMBER = "[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][-+]?[0-9]+)?"
THOUSANDS = "[-+]?[1-9][0-9]{0,2}[.][0-9]{3}([eE].*)?"
"""Where the data had decimal commas, the point in this text may part thousands. Exports refuse it."""

_DAY = "[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])"
_CLOCK = "([01][0-9]|2[0-3]):[0-5][0-9](:[0-5][0-9]([.][0-9]{1,9})?)?"


class Shape(NamedTuple):
    """ISO text without a zone: as a pattern, and in parts for the engines that have no patterns."""

    pattern: str
    zeros: str
    """The longest form, with 0 for each digit."""
    lengths: tuple[int, ...]
    """Where it may end."""
    limits: tuple[tuple[int, str, str], ...]
    """Each pair of digits that has a range: how many characters come before it, its lowest and its highest."""
    width: int
    """Padded from `zeros` and cut to this, less a fraction of zero, it is as the rules write it."""


_TIMESTAMP = Shape(
    f"{_DAY}([ T]{_CLOCK})?",
    "0000-00-00 00:00:00.000000000",
    (10, 16, 19, *range(21, 30)),
    ((5, "01", "12"), (8, "01", "31"), (11, "00", "23"), (14, "00", "59"), (17, "00", "59")),
    26,
)
SHAPES = {
    Kind.TIMESTAMP: _TIMESTAMP,
    Kind.DATE: _TIMESTAMP._replace(width=10),
    Kind.TIME: Shape(
        _CLOCK, "00:00:00.000000000", (5, 8, *range(10, 19)), ((0, "00", "23"), (3, "00", "59"), (6, "00", "59")), 15
    ),
}


def unambiguous(number: str) -> str:
    """Plain text for a number, with a fourth decimal where three could be thousands."""
    return re.sub("(?=[eE])|$", "0", number, count=1) if re.fullmatch(THOUSANDS, number) else number
