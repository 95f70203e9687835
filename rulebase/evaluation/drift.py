"""Rules whose coverage or confidence on new rows differs from that on the training rows by more than chance."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from rulebase.inference.evidence import Counts, count_matches
from rulebase.model.model import Model
from rulebase.model.rule_array import RuleArray
from rulebase.model.text import conjunction_text
from rulebase.table import Table

SIGNIFICANCE = 0.01
"""The chance of any false alarm for a whole model: it is divided among the tests (Bonferroni)."""


def drifted_rules(model: Model, training: Table | None, test: Table) -> list[dict[str, Any]] | None:
    """The surest first, or None if there are no counts to compare with. Both tables are `labelled`."""
    rules = RuleArray.of(model.rules)
    if training is not None:
        rows, (matched, correct) = training.size, count_matches(model, training)
    elif model.record.rows and not model.record.details.get("counted_on_remaining_rows"):
        rows, matched, correct = model.record.rows, rules.matched, rules.correct
    else:
        return None
    now_matched, now_correct = count_matches(model, test)
    comparable = rules.enabled & (matched >= 0)
    shares = {
        "coverage": (matched, np.full(len(rules), rows), now_matched, np.full(len(rules), test.size)),
        "confidence": (correct, matched, now_correct, now_matched),
    }
    moved = []
    for name, counts in shares.items():
        tested = np.flatnonzero(comparable & (counts[1] > 0) & (counts[3] > 0))
        hits, total, now_hits, now_total = (each[tested] for each in counts)
        p_values = fisher_two_sided(hits, total, now_hits, now_total)
        alarms = np.flatnonzero(p_values < SIGNIFICANCE / max(1, len(shares) * comparable.sum()))
        for at, rule in zip(alarms, rules.take(tested[alarms]), strict=True):
            figures = {"was": hits[at] / total[at], "now": now_hits[at] / now_total[at], "p_value": p_values[at]}
            about = {"rule": rule.name, "conditions": conjunction_text(rule.conditions), "measure": name}
            moved.append(about | {key: float(value) for key, value in figures.items()})
    return sorted(moved, key=lambda each: each["p_value"])


def fisher_two_sided(hits: Counts, total: Counts, other_hits: Counts, other_total: Counts) -> NDArray[np.float64]:
    """Fisher's exact test that two shares are equal, as twice the smaller tail."""
    from scipy.stats import hypergeom

    table = (total + other_total, hits + other_hits, total)
    return np.asarray(np.minimum(1, 2 * np.minimum(hypergeom.cdf(hits, *table), hypergeom.sf(hits - 1, *table))))
