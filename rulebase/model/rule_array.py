"""Rules held as arrays, for mined models of up to millions of rules. Importing this loads numpy."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from rulebase.model.conditions import Condition
from rulebase.model.rules import Rule, Shares

Indices = NDArray[np.int32]
Selector = slice | Sequence[int] | NDArray[Any]
"""Some positions, a slice or a mask."""
NONE = -1
"""Pads rows of indices, and stands for None among labels and counts. Among floats, NaN does."""

FIELDS: Mapping[str, tuple[type, Any]] = {
    "label": (np.int32, NONE),
    "enabled": (np.bool_, True),
    "weight": (np.float64, np.nan),
    "tie_weight": (np.float64, 0.0),
    "probability": (np.float64, np.nan),
    "matched": (np.int64, NONE),
    "correct": (np.int64, NONE),
    "concluded": (np.int64, NONE),
}
"""The type and default of each array that has one entry per rule, apart from `id`."""


@dataclass(frozen=True, eq=False)
class RuleArray(Sequence[Rule]):
    """The fields of `Rule`, an array each. Indexing makes a `Rule`."""

    pool: tuple[Condition, ...]
    labels: tuple[str, ...]
    body: Indices
    """(rules, longest rule): indices into `pool`, padded on the right."""
    head: Indices
    """Likewise for the consequents of association rules."""
    id: Indices
    label: Indices
    enabled: NDArray[np.bool_]
    weight: NDArray[np.float64]
    tie_weight: NDArray[np.float64]
    probability: NDArray[np.float64]
    matched: NDArray[np.int64]
    correct: NDArray[np.int64]
    concluded: NDArray[np.int64]
    comments: Mapping[int, str] = field(default_factory=dict)
    others: Mapping[int, Shares] = field(default_factory=dict)
    """By rule id, as are the comments: few rules have either."""

    @classmethod
    def build(cls, pool: Sequence[Condition], labels: Sequence[str], body: Indices, **given: Any) -> "RuleArray":
        """From the arrays that a miner has. Ids count from 1, and other fields take their defaults."""
        count = len(body)
        for name, (dtype, default) in FIELDS.items():
            array: NDArray[Any] = np.asarray(given.get(name, default), dtype=dtype)
            given[name] = array if array.ndim else np.broadcast_to(array, count)
        given.setdefault("head", np.empty((count, 0), np.int32))
        given.setdefault("id", np.arange(1, count + 1, dtype=np.int32))
        return cls(tuple(pool), tuple(labels), body, **given)

    @classmethod
    def of(cls, rules: Sequence[Rule]) -> "RuleArray":
        if isinstance(array := getattr(rules, "array", rules), RuleArray):  # as `MinedRules` has
            return array
        pool: dict[Condition, int] = {}
        labels: dict[str, int] = {}

        def indices(conditions: tuple[Condition, ...]) -> list[int]:
            return [pool.setdefault(condition, len(pool)) for condition in conditions]

        body = padded([indices(rule.conditions) for rule in rules])
        head = padded([indices(rule.consequent) for rule in rules])
        arrays = {
            name: [default if (value := getattr(rule, name)) is None else value for rule in rules]
            for name, (_, default) in FIELDS.items()
        }
        arrays["label"] = [NONE if r.label is None else labels.setdefault(r.label, len(labels)) for r in rules]
        return cls.build(
            list(pool),
            list(labels),
            body,
            head=head,
            id=np.array([rule.id for rule in rules], np.int32),
            comments={rule.id: rule.comment for rule in rules if rule.comment},
            others={rule.id: rule.others for rule in rules if rule.others},
            **arrays,
        )

    def take(self, which: Selector) -> "RuleArray":
        return replace(self, **{name: getattr(self, name)[which] for name in ("body", "head", "id", *FIELDS)})

    def renumbered(self) -> "RuleArray":
        """With ids counted from 1, for rules that have no comments or class shares yet."""
        return replace(self, id=np.arange(1, len(self) + 1, dtype=np.int32))

    def label_positions(self, classes: Sequence[str]) -> Indices:
        """The position of each rule's label among `classes`."""
        positions = [classes.index(label) if label in classes else NONE for label in self.labels]
        return np.array([*positions, NONE], np.int32)[self.label]

    @property
    def size(self) -> int:
        if self.enabled.all() and all(condition.size == 1 for condition in self.pool):
            return int(np.count_nonzero(self.body != NONE) + np.count_nonzero(self.head != NONE))
        sizes = np.array([condition.size for condition in self.pool] + [0], np.int32)
        return sum(int(sizes[part].sum(where=self.enabled)) for part in (*self.body.T, *self.head.T))

    def used_conditions(self) -> list[Condition]:
        """The conditions on the left side of enabled rules."""
        used = np.zeros(len(self.pool) + 1, np.bool_)
        for part in self.body.T:
            used[part[self.enabled]] = True
        return [self.pool[index] for index in np.flatnonzero(used[:-1])]

    def __len__(self) -> int:
        return len(self.id)

    @overload
    def __getitem__(self, index: int) -> Rule: ...
    @overload
    def __getitem__(self, index: slice) -> "RuleArray": ...
    def __getitem__(self, index: int | slice) -> "Rule | RuleArray":
        return self.take(index) if isinstance(index, slice) else next(self.take([index])._rules())

    def __iter__(self) -> Iterator[Rule]:
        for start in range(0, len(self), 10_000):
            yield from self[start : start + 10_000]._rules()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and len(self) == len(other) and all(map(Rule.__eq__, self, other))

    def _rules(self) -> Iterator[Rule]:
        def conditions(rows: Indices) -> list[tuple[Condition, ...]]:
            return [tuple([self.pool[index] for index in row if index != NONE]) for row in rows.tolist()]

        def optional(array: NDArray[Any]) -> list[Any]:
            absent = np.isnan(array) if array.dtype.kind == "f" else array == NONE
            return list(np.where(absent, np.array(None), array))

        ids = self.id.tolist()
        return map(
            Rule,
            ids,
            conditions(self.body),
            [None if index == NONE else self.labels[index] for index in self.label.tolist()],
            conditions(self.head),
            self.enabled.tolist(),
            [self.comments.get(rule_id, "") for rule_id in ids],
            optional(self.weight),
            self.tie_weight.tolist(),
            optional(self.probability),
            [self.others.get(rule_id, ()) for rule_id in ids],
            optional(self.matched),
            optional(self.correct),
            optional(self.concluded),
        )


def padded(rows: Sequence[Sequence[int]]) -> Indices:
    width = max(map(len, rows), default=0)
    return np.array([[*row, *[NONE] * (width - len(row))] for row in rows], np.int32).reshape(len(rows), width)
