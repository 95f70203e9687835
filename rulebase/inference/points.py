"""Points for some of a scorecard's rules, fitted by likelihood while the others stay as they are."""

import math
from collections.abc import Collection
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from rulebase.database import identifier
from rulebase.errors import RulebaseError
from rulebase.inference.alignment import with_derived
from rulebase.inference.calibration import calibrated
from rulebase.model.model import FEW_RULES, Model
from rulebase.table import ROW, Table, code_sql, conjunction_sql

Floats = NDArray[np.float64]

_MOST_CELLS = 20_000_000
_USUAL_SCALE = 0.1
"""The log-odds that a point stands for, where no rule has points yet."""
_RIDGE = 0.5
"""Keeps the points of a rule that is never wrong finite."""


def with_points(model: Model, table: Table, ids: Collection[int], with_base: bool) -> Model:
    """Every row has a class. The points are whole numbers if all the others are."""
    if len(model.rules) > FEW_RULES or model.scoring.relative:
        raise RulebaseError("This model's weights are not a scorecard's, so they cannot be fitted. Write them in.")
    rules = [rule._replace(weight=None) if rule.id in ids else rule for rule in model.rules]
    stated = [rule.weight for rule in rules if rule.weight is not None]
    scale = model.scoring.scale or (stated and calibrated(replace(model, rules=rules), table).scoring.scale) or 0.0
    scale = scale if 1e-4 < scale < 1e4 else _USUAL_SCALE
    matches, labels = _matches(model, table)
    votes = np.array([[rule.label == label for label in model.classes] for rule in rules], np.float64)
    # The starting points are rules that match every row.
    votes = np.vstack([votes.reshape(-1, len(model.classes)), np.eye(len(model.classes))])
    matches = np.column_stack([matches, np.ones((len(labels), len(model.classes)))])
    base = dict(model.scoring.base)
    points = np.array([rule.weight or 0.0 for rule in rules] + [base.get(label, 0.0) for label in model.classes])
    free = np.array([rule.id in ids for rule in rules] + [with_base] * len(model.classes))
    voting = np.array([rule.enabled for rule in rules] + [True] * len(model.classes))
    fixed = matches @ (votes * (points * scale * (voting & ~free))[:, None])
    fitted = _fit(matches[:, free], votes[free], fixed, labels) / scale
    whole = all(weight.is_integer() for weight in stated)
    points[free] = [round(each) if whole else float(f"{each:.3g}") for each in fitted.tolist()]
    weights = points.tolist()
    rules = [rule._replace(weight=w) if rule.id in ids else rule for rule, w in zip(rules, weights, strict=False)]
    starts = tuple((label, w) for label, w in zip(model.classes, weights[len(rules) :], strict=True) if w)
    return replace(
        model, rules=tuple(rules), scoring=model.scoring._replace(base=starts) if with_base else model.scoring
    )


def _matches(model: Model, table: Table) -> tuple[Floats, NDArray[np.int32]]:
    table = with_derived(table, model.upstream)
    label = code_sql(identifier(model.target), model.classes)
    step = max(1, math.ceil(table.size * (len(model.rules) + len(model.classes)) / _MOST_CELLS))
    tests = [f"coalesce({conjunction_sql(rule.conditions)}, false) AS r{rule.id}" for rule in model.rules]
    *matches, labels = table.db.arrays(
        f"SELECT {', '.join([*tests, label])} FROM {table.relation} WHERE {label} NOT NULL AND hash({ROW}) % {step} = 0"
    )
    return np.array(matches, np.float64).reshape(len(tests), len(labels)).T, labels


def _fit(matches: Floats, votes: Floats, fixed: Floats, labels: NDArray[np.int32]) -> Floats:
    from scipy.optimize import minimize
    from scipy.special import log_softmax

    rows = np.arange(len(labels))

    def loss(weights: Floats) -> tuple[float, Floats]:
        logs = log_softmax(fixed + matches @ (votes * weights[:, None]), axis=1)
        residuals = np.exp(logs)
        residuals[rows, labels] -= 1
        gradient = ((matches.T @ residuals) * votes).sum(axis=1) + _RIDGE * weights
        return float(_RIDGE / 2 * weights @ weights - logs[rows, labels].sum()), gradient

    found = minimize(loss, np.zeros(len(votes)), jac=True, method="L-BFGS-B", options={"maxiter": 500, "ftol": 1e-12})
    return np.asarray(found.x)
