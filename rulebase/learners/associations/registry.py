"""The miners by name. Each is a module with an `Options` dataclass and `mine(rows, options) -> Found`."""

from collections.abc import Mapping
from importlib import import_module
from typing import TYPE_CHECKING, Any

from rulebase.errors import RulebaseError, suggestion
from rulebase.options import build, flag_of, names_of

if TYPE_CHECKING:
    from rulebase.learners.associations.found import Found
    from rulebase.learners.associations.rows import Rows

MINERS = {
    "armica": "rulebase.learners.associations.armica",
    "apriori": "rulebase.learners.associations.apriori",
}
DEFAULT_MINER = "armica"


def options_class(algorithm: str) -> Any:
    if algorithm not in MINERS:
        raise RulebaseError(f"There is no miner '{algorithm}'. {suggestion(algorithm, MINERS)}")
    return import_module(MINERS[algorithm]).Options


def miner_options(algorithm: str, given: Mapping[str, Any]) -> Any:
    own = names_of(options_class(algorithm))
    for name in (name for name, value in given.items() if value is not None and name not in own):
        if other := next((miner for miner in MINERS if name in names_of(options_class(miner))), None):
            raise RulebaseError(f"{algorithm} does not use {flag_of(name)}. Leave it out, or give --algorithm {other}.")
    return build(options_class(algorithm), given, algorithm)


def run_miner(algorithm: str, rows: "Rows", options: Any) -> "Found":
    found: Found = import_module(MINERS[algorithm]).mine(rows, options)
    return found
