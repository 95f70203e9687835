"""Probabilities for a model that has none, from the rows that it was learned on."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rulebase.database import identifier
from rulebase.inference.batch import Answers, answer
from rulebase.inference.decide import FLOOR
from rulebase.inference.query import OUT
from rulebase.model.model import Model
from rulebase.model.rule_array import RuleArray
from rulebase.model.rules import DEFAULT_ID, DIGITS, PRIOR_ROWS, Rule, rule_id
from rulebase.table import ROW, Table, code_sql

_SCALE_ROWS = 5000
"""About this many rows are plenty to fit one number."""

Decided = Mapping[int, Mapping[str, int]]
"""Rule id -> class -> the rows that the rule decides."""


def calibrated(model: Model, table: Table, decided: Decided | None = None) -> Model:
    """With every probability set from a table whose rows all have a class."""
    if model.weighted:
        return _with_scale(model, table)
    decided = decided or decided_rows(model, table)
    array = with_shares(RuleArray.of(model.rules), decided, len(model.classes))
    rules = array if isinstance(model.rules, RuleArray) else tuple(array)
    return replace(model, rules=rules, default=_default(model, decided.get(DEFAULT_ID, {})))


def decided_rows(model: Model, table: Table) -> Decided:
    def count(part: Table) -> Counter[tuple[Any, ...]]:
        answers = answer(part.db, model, part.relation)
        return replace(part, relation=answers.relation).tally(answers.rule, identifier(model.target))

    decided: defaultdict[int, dict[str, int]] = defaultdict(dict)
    order = {label: position for position, label in enumerate(model.classes)}
    for (name, label), rows in sorted(table.total(count).items(), key=lambda entry: order.get(entry[0][1], -1)):
        if name is not None:
            decided[rule_id(name)][label] = rows
    return decided


def with_shares(array: RuleArray, decided: Decided, class_count: int) -> RuleArray:
    """A rule that decides no training row falls back on the rows that it matches."""
    correct, matched = np.maximum(array.correct, 0), np.maximum(array.matched, 0)
    probability = ((correct + PRIOR_ROWS / class_count) / (matched + PRIOR_ROWS)).round(DIGITS)
    probability = probability.clip(max=round(1 - 10**-DIGITS, DIGITS))
    deciding = np.flatnonzero(np.isin(array.id, list(decided)))
    changed = [rule.with_shares(decided[rule.id], class_count) for rule in array.take(deciding)]
    probability[deciding] = [rule.probability for rule in changed]
    return replace(array, probability=probability, others={rule.id: rule.others for rule in changed if rule.others})


def _default(model: Model, counts: Mapping[str, int]) -> Rule | None:
    if model.default is None:
        return None
    default = model.default._replace(matched=sum(counts.values()), correct=counts.get(model.default.label or "", 0))
    # With no rows of its own, all that is known of the default is the share of its class.
    return default.with_shares(counts or model.record.class_counts, len(model.classes))


def _with_scale(model: Model, table: Table) -> Model:
    """Fit the softmax's one number by likelihood."""
    sample = table.where(f"hash({ROW}) % {math.ceil(table.size / _SCALE_ROWS)} = 0")
    label = f"coalesce({code_sql(identifier(model.target), model.classes)}, -1)"
    parts = sample.total(lambda part: [_score_gaps(part, answer(part.db, model, part.relation), label)])
    gaps, voted, labels = map(np.concatenate, zip(*parts, strict=True))
    unvoted = np.bincount(labels[~voted & (labels >= 0)], minlength=len(model.classes))
    counts = {label: int(rows) for label, rows in zip(model.classes, unvoted, strict=True) if rows}
    gaps, labels = gaps[voted & (labels >= 0)], labels[voted & (labels >= 0)]
    # Smoothed as a rule's shares are, so that separable rows do not send the scale to infinity.
    doubt = PRIOR_ROWS / (len(labels) + PRIOR_ROWS)
    observed = ((1 - doubt) * gaps[np.arange(len(labels)), labels] + doubt * gaps.mean(axis=1)).sum()
    low, high = 1e-6, 1e6
    for _ in range(24):
        scale = math.sqrt(low * high)
        low, high = (scale, high) if (_softmax(gaps * scale) * gaps).sum() < observed else (low, scale)
    scoring = model.scoring._replace(scale=float(f"{low:.4g}"))
    default = _default(model, counts)
    return replace(model, scoring=scoring, default=default and default._replace(matched=None, correct=None))


def _score_gaps(table: Table, answers: Answers, extra: str) -> tuple[NDArray[np.float64], NDArray[np.bool_], Any]:
    """How far each class is behind the top score, whether any class competed, and a further value."""
    model = answers.query.model
    names = [answers.query.name("score", index) for index in range(len(model.classes))]
    *columns, further = table.db.arrays(f"SELECT {', '.join(names)}, {extra} FROM {answers.relation}")
    scores = np.column_stack(columns)
    competed = scores > float(OUT)
    top = np.where(competed.any(axis=1), scores.max(axis=1), 0.0)[:, None]
    gaps = np.minimum(np.where(competed, scores, 0.0) - top, 0.0)
    if model.scoring.relative:
        gaps /= np.where(np.abs(top) > FLOOR, np.abs(top), 1.0)
    return gaps, np.asarray(competed.any(axis=1)), further


def _softmax(powers: NDArray[np.float64]) -> NDArray[np.float64]:
    odds = np.exp(powers)
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))


def distributions(model: Model, table: Table) -> NDArray[np.float64]:
    """(rows, classes): the probability of every class, NaN where the model states none."""
    answers = answer(table.db, model, table.relation)

    def shares(rule: Rule | None) -> list[float]:
        stated = rule and rule.distribution(model.classes)
        return list(stated.values()) if stated else [math.nan] * len(model.classes)

    if model.weighted:
        gaps, voted, _ = _score_gaps(table, answers, "0")
        scale = math.nan if model.scoring.scale is None else model.scoring.scale
        return np.where(voted[:, None], _softmax(gaps * scale), shares(model.default))
    select = f"SELECT coalesce(TRY_CAST({answers.rule}[2:] AS INTEGER), {DEFAULT_ID}) FROM {answers.relation}"
    ids, places = np.unique(table.db.arrays(select)[0], return_inverse=True)
    rules = RuleArray.of(model.rules)
    by_id = {rule.id: rule for rule in rules.take(np.isin(rules.id, ids))}
    return np.array([shares(by_id.get(i, model.default)) for i in ids.tolist()]).reshape(-1, len(model.classes))[places]
