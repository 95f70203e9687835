"""From training rows to the grown tree and the pruned one."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

import numpy as np

from rulebase.errors import RulebaseError
from rulebase.learners.c45 import Options
from rulebase.learners.c45.estimates import Confidence
from rulebase.learners.c45.features import Data, Floats, Test, encode
from rulebase.learners.c45.grow import grow
from rulebase.learners.c45.nodes import EQUAL, Limit, Nodes
from rulebase.learners.c45.prune import prune
from rulebase.learners.c45.splits import Search
from rulebase.learners.training import Training

Result = TypeVar("Result")

MAX_VISITS = 2_000_000_000
"""Rows times the nodes that they reach. Only rows that missing values spread over many branches come near it."""


@dataclass(frozen=True)
class Tree:
    nodes: Nodes
    """The root is first. Some are no longer reached from it."""
    totals: Sequence[Floats] = ()
    """After pruning, the weight of each class at each node."""

    def walk(self) -> Iterator[tuple[int, int]]:
        """Each node and its depth, depth first in branch order."""
        firsts, counts = self.nodes["first"].tolist(), self.nodes["children"].tolist()
        pending = [(0, 0)]
        while pending:
            yield (found := pending.pop())
            index, depth = found
            pending += [(firsts[index] + place, depth + 1) for place in reversed(range(counts[index]))]

    def leaves(self) -> list[int]:
        """Those that weigh at least one row."""
        is_leaf = ((self.nodes["children"] == 0) & (self.nodes["weight"] >= 1 - EQUAL)).tolist()
        return [index for index, _ in self.walk() if is_leaf[index]]

    def paths(self, data: Data) -> Iterator[tuple[int, tuple[Test, ...]]]:
        """Each node and the tests that lead to it, in the order of `walk`."""
        fields = self.nodes[["branch", "feature", "threshold"]].tolist()
        above: list[tuple[int, tuple[Test, ...]]] = []
        for index, depth in self.walk():
            del above[depth:]
            path: tuple[Test, ...] = ()
            if above:
                parent, path = above[-1]
                branch, (_, feature, threshold) = fields[index][0], fields[parent]
                sides = ((1, threshold), (threshold + 1, int(data.coded.sizes[feature])))
                path = (*path, Test(feature, *(sides[branch - 1] if threshold else (branch, branch))))
            above.append((index, path))
            yield index, path

    def to_json(self, data: Data) -> dict[str, Any]:
        """The form that `stored_tree` describes."""
        nodes: list[dict[str, Any]] = []
        places: dict[int, int] = {}
        for index, depth in self.walk():
            branch, label, feature, threshold, _, children, empty_label, _, _ = self.nodes[index].item()
            node = {"depth": depth, "branch": branch, "label": data.classes[label]}
            node["weights"] = {data.classes[c]: w for c, w in enumerate(self.totals[index].tolist()) if w}
            if children:
                node |= {"feature": places.setdefault(feature, len(places)), "empty": data.classes[empty_label]}
            if children and threshold:
                node["threshold"] = data.conditions(Test(feature, 1, threshold))[0].value
            nodes.append(node)
        features = [
            {"column": column.name, "branches": branches and [[c.to_json() for c in each] for each in branches]}
            for column, branches in (data.features[feature] for feature in places)
        ]
        return {"estimated_errors": float(self.nodes[0]["errors"]), "features": features, "nodes": nodes}


class Trees(NamedTuple):
    data: Data
    grown: Tree
    pruned: Tree


def learn_trees(training: Training, options: Options) -> Trees:
    data = encode(training, options)
    search = Search.of(data.coded, options.min_cases, data.gain_factors(options.column_cost or {}, training.inputs))
    values = np.concatenate([np.zeros(0), *data.values])
    value_starts = np.cumsum([0, *map(len, data.values)])
    grown = _finished(_interruptible(lambda limit: grow(data.coded, search, values, value_starts, limit)))
    pruned, totals = _interruptible(lambda limit: prune(data.coded, grown, Confidence.of(options.cf), limit))
    return Trees(data, Tree(grown), Tree(_finished(pruned), totals))


def _interruptible(work: Callable[[Limit], Result]) -> Result:
    """Run a long kernel beside this thread, which stays free to see Ctrl-C and stop it."""
    limit = np.array([MAX_VISITS], np.int64)
    with ThreadPoolExecutor(1) as pool:
        try:
            return pool.submit(copy_context().run, work, limit).result()
        finally:
            limit[0] = -1


def _finished(nodes: Nodes) -> Nodes:
    if not len(nodes):
        raise RulebaseError(
            f"c45 stopped at its limit of {MAX_VISITS:,} visits of a row to a node. A row with a missing value goes "
            "down every branch, so raise --min-cases, or leave out the emptiest columns with --ignore."
        )
    return nodes
