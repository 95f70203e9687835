"""Names, values and conditions as the rule language spells them. It quotes as SQL does."""

import re
from collections.abc import Sequence
from functools import lru_cache

from rulebase.model.columns import BASKET, Value, spell
from rulebase.model.conditions import Condition, Op

KEYWORDS = frozenset({"AND", "ELSE", "HAS", "IF", "IN", "IS", "KNOWN", "MISSING", "NOT", "OR", "THEN"})


def name_text(name: str) -> str:
    if re.fullmatch(r"[^\W\d]\w*", name) and name.upper() not in KEYWORDS:
        return name
    return '"' + name.replace('"', '""') + '"'


def value_text(value: Value) -> str:
    return "'" + value.replace("'", "''") + "'" if isinstance(value, str) else spell(value)


@lru_cache(maxsize=2**16)
def condition_text(condition: Condition) -> str:
    values = ", ".join(map(value_text, condition.values))
    test = f"{condition.op.upper()} {f'({values})' if isinstance(condition.value, tuple) else values}".rstrip()
    if condition.op is Op.HAS and condition.column == BASKET:
        return test
    return f"{name_text(condition.column)} {test}"


def conjunction_text(conditions: Sequence[Condition]) -> str:
    return " AND ".join(map(condition_text, conditions))
