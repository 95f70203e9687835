"""How people write numbers, dates and times. Every reader and every typed query parses them here."""

import math
import re
from datetime import UTC, date, datetime, time, timedelta
from functools import cache
from typing import Any

from rulebase.model.columns import NOT_AVAILABLE, Kind, Value

MARKS = (".", ",")
ORDERS = ("dmy", "mdy", "ymd")

_NOT_AVAILABLE = frozenset(word.lower() for word in NOT_AVAILABLE)

SPACE_PATTERN = r"[\s\pZ\x0b\x1c-\x1f\x85]"
"""What `str.strip` removes, for DuckDB."""

MAX_EXACT = 2**53
"""Larger whole numbers would be rounded."""

_CURRENCY = r"(?:US|[ACR])?\$|[€£¥₹₩₽₺₪฿]|zł|Kč|kr\.?|(?:USD|EUR|GBP|CHF|JPY)(?= |\)|$)"
_LOOK_ALIKES = str.maketrans("０１２３４５６７８９．，－＋％−–\u00a0\u202f\u2009’", "0123456789.,-+%--   '")
_MONTHS = ("january february march april may june july august september october november december").split()  # noqa: SIM905
_MONTH_NUMBERS = {name[:size]: number for number, name in enumerate(_MONTHS, 1) for size in (3, 4, 9)}
_CLOCK = r"(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d{1,6})\d{0,3})?)? ?(?:([ap])\.?m\.?)?"
_ZONE = r"(z|utc|gmt|[-+]\d\d(?::?\d\d)?)"
_DAY = (
    r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
    r"(\d{1,4}|[a-z]{3,9})(?:st|nd|rd|th)?(\. |[-/. ])(\d\d?|[a-z]{3,9})(?:st|nd|rd|th)?(, |\. |[-/. ])(\d{1,4})"
)


def is_not_available(text: str) -> bool:
    return text.lower() in _NOT_AVAILABLE


def plain_pattern(kind: Kind, style: str) -> str:
    """Spellings that DuckDB's cast reads as this module does, in the syntax that Python and DuckDB share."""
    clock = r"([01][0-9]|2[0-3]):[0-5][0-9]"
    seconds = r":[0-5][0-9](\.[0-9]{1,6})?"
    day = "[12][0-9]{3}-[0-9]{2}-[0-9]{2}"
    if kind is Kind.NUMBER:
        return rf" *-?(0|[1-9][0-9]{{0,14}})([{style}][0-9]{{1,30}})?([eE][-+]?[0-9]{{1,2}})? *"
    if "%" in style:
        return r"[^\s\S]"
    stamp = f"{day}([ T]{clock}({seconds}(Z|[+]00(:00)?)?)?)?"
    return {Kind.DATE: day, Kind.TIMESTAMP: stamp, Kind.TIME: f"{clock}({seconds})?"}[kind]


@cache
def _plain_number(mark: str) -> re.Pattern[str]:
    return re.compile(plain_pattern(Kind.NUMBER, mark))


@cache
def _any_number(mark: str) -> re.Pattern[str]:
    group = "," if mark == "." else r"\."
    return re.compile(
        rf"""(?P<open>\()? (?P<sign>[-+])? (?:(?P<before>{_CURRENCY.replace(" ", "[ ]")})[ ]*)? (?P<inner>[-+(])?
        (?=[{mark}]?[0-9])
        (?P<whole>0 | [1-9][0-9]* | [1-9][0-9]{{0,2}}(?P<gap>{group}|[ '])[0-9]{{3}}(?:(?P=gap)[0-9]{{3}})*
            | [1-9][0-9]?(?:,[0-9][0-9])+{group}[0-9]{{3}})?
        (?:[{mark}](?P<fraction>[0-9]*))? (?P<exponent>[eE][-+]?[0-9]{{1,3}})?
        (?:[ ]*(?P<after>%|{_CURRENCY.replace(" ", "[ ]")}))? (?P<close>[-)])?""",
        re.VERBOSE,
    )


def read_amount(text: str, mark: str) -> tuple[float, str] | None:
    """A number, and its currency or percent sign. Codes such as 007, and what would be rounded, are not numbers."""
    if _plain_number(mark).fullmatch(text):
        return float(text.replace(",", ".")) + 0.0, ""
    found = len(text) < 400 and _any_number(mark).fullmatch(text.translate(_LOOK_ALIKES))
    if not found or (found["before"] and found["after"]):
        return None
    signs = "".join(filter(None, found.group("open", "sign", "inner", "close")))
    if signs not in ("", "+", "-", "()"):
        return None
    whole = re.sub(r"\D", "", found["whole"] or "0")
    digits = f"{whole}.{found['fraction'] or 0}"
    value = float(digits + (found["exponent"] or ""))
    if not math.isfinite(value) or (value == 0 and float(digits)):
        return None
    if int(whole) > MAX_EXACT and found["fraction"] is None and not found["exponent"]:
        return None
    return (-value if signs in ("-", "()") else value) + 0.0, found["before"] or found["after"] or ""


def read_number(text: str, mark: str = ".") -> float | None:
    amount = read_amount(text, mark)
    return amount[0] if amount else None


@cache
def _moment_patterns() -> tuple[re.Pattern[str], re.Pattern[str]]:
    return re.compile(_CLOCK, re.ASCII), re.compile(rf"{_DAY}(?:(?:t|,? +){_CLOCK} ?{_ZONE}?)?", re.ASCII)


def read_moment(text: str, style: str) -> str | None:
    """A date, timestamp or time as ISO text. `style` is an order such as dmy, or a `strptime` pattern."""
    try:
        return _by_pattern(text, style) if "%" in style else _by_order(text.lower(), style)
    except (ValueError, OverflowError, KeyError):
        return None


def _by_pattern(text: str, pattern: str) -> str:
    moment = datetime.strptime(text, pattern)
    if not re.search("%[HI]", pattern):
        return moment.date().isoformat()
    return iso_text(moment if re.search("%[yYd]", pattern) else moment.time())


def _by_order(text: str, order: str) -> str | None:
    clock, stamp = _moment_patterns()
    if not text.isascii():
        text = text.translate(_LOOK_ALIKES)
    if found := clock.fullmatch(text):
        return _time(*found.groups()).isoformat()
    if not (found := stamp.fullmatch(text)) or not (day := _day(order, *found.groups()[:5])):
        return None
    if found[6] is None:
        return day.isoformat()
    moment = datetime.combine(day, _time(*found.groups()[5:10]))
    if (zone := found[11]) and zone[0] in "+-":
        moment -= timedelta(hours=int(zone[:3]), minutes=int(zone[0] + (zone[3:].lstrip(":") or "0")))
    return moment.isoformat(" ")


def _day(order: str, first: str, gap: str, second: str, last_gap: str, third: str) -> date | None:
    if first.isalpha():
        order = "mdy"
    elif len(first) == 4:
        order = "ymd"
    elif second.isalpha():
        order = "dmy"
    parts = dict(zip(order, (first, second, third), strict=True))
    year, month, day = parts["y"], parts["m"], parts["d"]
    if len(year) not in (2, 4) or len(day) > 2:
        return None
    if not month.isalpha():
        # 1.2.10 is a version and 1-2-10 a code, although 1/2/10 is a date.
        unpadded = len(year) == 2 and gap != "/" and len(month + day) < 4
        if gap != last_gap or gap == " " or len(month) > 2 or unpadded:
            return None
    century = 0 if len(year) == 4 else 1900 if int(year) >= 69 else 2000  # as POSIX has it
    return date(century + int(year), _MONTH_NUMBERS[month] if month.isalpha() else int(month), int(day))


def _time(hour: str, minute: str, second: str | None, fraction: str | None, half: str | None) -> time:
    if half and not 1 <= int(hour) <= 12:
        raise ValueError(hour)
    hours = int(hour) % 12 + 12 * (half == "p") if half else int(hour)
    return time(hours, int(minute), int(second or 0), int((fraction or "").ljust(6, "0")))


def iso_text(moment: date | time) -> str:
    """A moment with a time zone is given in UTC."""
    if not isinstance(moment, datetime):
        return moment.isoformat()
    if moment.tzinfo:
        moment = moment.astimezone(UTC).replace(tzinfo=None)
    return datetime.isoformat(moment, " ")


def kind_of(value: Value) -> Kind:
    if not isinstance(value, str):
        return Kind.NUMBER
    return Kind.TIME if value[2] == ":" else Kind.DATE if len(value) == 10 else Kind.TIMESTAMP


def read_as(kind: Kind, text: str, style: str) -> Value | None:
    """A cell as a value of an ordered kind. A date is its midnight, and a timestamp falls on its day."""
    if kind is Kind.NUMBER:
        return read_number(text, style)
    moment = read_moment(text, style)
    if moment is None or (kind is Kind.TIME) != (kind_of(moment) is Kind.TIME):
        return None
    if kind is Kind.DATE:
        return moment[:10]
    return f"{moment} 00:00:00" if kind is Kind.TIMESTAMP and len(moment) == 10 else moment


def styles_for(kind: Kind, *preferred: str) -> tuple[str, ...]:
    """The styles in which a kind may be written, after any that the user or the model names."""
    return tuple(dict.fromkeys((*filter(None, preferred), *(MARKS if kind is Kind.NUMBER else ORDERS))))


def split_notation(kind: Kind, notation: str) -> tuple[str, str]:
    """`Column.notation` as a style and a unit. For numbers it is the decimal mark and then any currency or
    percent sign, or empty for a point alone. For dates it is the order or pattern, if the data showed one."""
    return (notation[:1] or ".", notation[1:]) if kind is Kind.NUMBER else (notation, "")


def is_collection(value: Any) -> bool:
    return isinstance(value, list | tuple | set | frozenset | range) or getattr(value, "ndim", 0) == 1


def cell_text(value: Any) -> str:
    """A Python value as a file would spell it: empty if it is missing."""
    if isinstance(value, str):
        return value
    if value is None or type(value).__name__ in ("NAType", "NaTType"):
        return ""
    if type(value).__name__ == "datetime64":
        value = value.astype("datetime64[us]")
    if type(value).__name__ == "float32":
        value = float(str(value))
    if hasattr(value, "dtype") and getattr(value, "ndim", 1) == 0 and (item := value.item()) is not value:
        return cell_text(item) if type(item) is not type(value) else str(item)
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, date | time):
        return iso_text(value)
    return "" if isinstance(value, float) and math.isnan(value) else str(value)
