"""Counting what each rule does on a table whose rows all have a class."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rulebase.database import identifier
from rulebase.inference.alignment import with_derived
from rulebase.inference.index import Rows, RuleIndex
from rulebase.model.model import Model
from rulebase.model.rule_array import NONE, RuleArray
from rulebase.table import Table, code_sql

Counts = NDArray[np.int64]


class Usage(NamedTuple):
    """For each rule of a first-match list, and then for the default."""

    used: Counts
    """The rows that it decides."""
    wrong: Counts
    better: Counts
    """Rows that it gets right and the next matching rule, or else the default, would not."""
    worse: Counts


def _prepared(model: Model, table: Table) -> tuple[str, str]:
    """The rows with their upstream conclusions, and SQL for their class, which is -2 if the model lacks it."""
    needed = [upstream for upstream in model.upstream if upstream in model.chain]
    return with_derived(table, needed).relation, f"coalesce({code_sql(identifier(model.target), model.classes)}, -2)"


def count_matches(model: Model, table: Table) -> tuple[Counts, Counts]:
    """The rows that each enabled rule matches, wherever it stands in the list, and those among them of its class."""
    index = RuleIndex(model)
    labels = index.rules.label_positions(model.classes)
    counts = np.zeros((2, len(index.rules)), np.int64)
    relation, label = _prepared(model, table)
    for results in index.scan(table.db, relation, lambda rows: index.count(rows, labels), label):
        counts += sum(results)
    return counts[0], counts[1]


def usage(model: Model, table: Table) -> Usage:
    index = RuleIndex(model)
    default = RuleArray.of([model.default]).label_positions(model.classes) if model.default else NONE
    labels = np.append(index.rules.label_positions(model.classes), default)

    def work(rows: Rows) -> NDArray[np.int32]:
        first = index.first(rows)
        right, next_right = labels[first] == rows[-1], labels[index.first(rows, apart_from=first)] == rows[-1]
        return np.vstack([first, np.ones_like(right), ~right, right & ~next_right, next_right & ~right])

    counts = np.zeros((4, len(labels)), np.int64)
    relation, label = _prepared(model, table)
    for results in index.scan(table.db, relation, work, label):
        first, *flags = np.concatenate(results, axis=1)
        counts += [np.bincount(first[flag == 1], minlength=len(labels)) for flag in flags]
    return Usage(*counts)
