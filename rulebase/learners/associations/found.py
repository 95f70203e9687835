"""What a miner found, and the model that it becomes."""

import math
from collections.abc import Mapping
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from rulebase.counting.items import Wording
from rulebase.errors import counted
from rulebase.learners.associations.lattice import Lattice
from rulebase.learners.associations.rows import Rows
from rulebase.model.mined import Itemsets, MinedRules, Splits
from rulebase.model.model import Model, Record, Strategy
from rulebase.options import as_json


class Found(NamedTuple):
    lattice: Lattice
    rules: Splits
    """In precedence order."""
    support: Fraction
    """The threshold, in rows."""
    confidence: Fraction | None
    complete: bool
    """Whether the sets are all that have that support, at the lengths and with the consequents asked for."""
    notes: tuple[str, ...] = ()
    details: Mapping[str, Any] = {}

    def model(self, rows: Rows, algorithm: str, options: Any) -> Model:
        lattice = self.lattice
        wording = Wording([rows.items.all[item] for item in lattice.items.tolist()])
        sets = Itemsets(wording.conditions(lattice.table), lattice.supports, lattice.found)
        rules = MinedRules(wording.pool, sets, self.rules)
        details = {
            "itemsets": int(np.count_nonzero(lattice.found)),
            "min_support": _at_most(self.support / rows.size),
            "min_count": max(1, math.ceil(self.support)),
            "min_confidence": None if self.confidence is None else _at_most(self.confidence),
            "complete": self.complete,
            **self.details,
        }
        record = Record(algorithm, as_json(options), rows=rows.size, notes=self.notes, details=details)
        return Model("", (), rows.items.columns, rules, strategy=Strategy.ASSOCIATION, name=algorithm, record=record)


def cut_short(length: int, limit: int, what: str, narrowing: str = "--max-length with --max-consequent") -> str:
    return (
        f"The search was cut short: it covered sets of up to {counted(length, 'item')}, but the next level would pass "
        f"{limit:,} {what}. Raise --max-candidates to go on, or ask for less by {narrowing}."
    )


def _at_most(share: Fraction) -> float:
    """A threshold that lets the same rules through when it is typed in again."""
    near = float(share)
    return near if Fraction(repr(near)) <= share else math.nextafter(near, 0)
