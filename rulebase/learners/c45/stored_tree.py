"""The pruned tree as a model keeps it: printing it, and answering with it.

`details["tree"]` has `estimated_errors`, `features` and `nodes`. A feature has a `column` and, unless it is
continuous, the conditions of its `branches`. The nodes are listed depth first. Each has its `depth`, the `branch`
that leads to it (from 1), a `label` and class `weights`. One that tests has a `feature`, a `threshold` if that is
continuous, and the class for `empty` branches, which have no node.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rulebase.counting.items import Item
from rulebase.errors import RulebaseError, counted
from rulebase.learners.c45.features import UNKNOWN, Feature, read_cells
from rulebase.model.conditions import Condition, Op
from rulebase.model.model import Model
from rulebase.model.text import conjunction_text, value_text
from rulebase.table import Table

Node = Mapping[str, Any]


def tree_text(model: Model) -> str:
    """A line for each branch. A leaf shows its class, its weight of training rows and any errors among them."""
    tree = _tree_of(model)
    nodes, children = tree["nodes"], _children(tree["nodes"])
    lines, leaves = [], 0
    pending: list[tuple[Node, Mapping[int, int], str]] = [(nodes[0], children[0], "")]
    while pending:
        node, below, heading = pending.pop()
        if not below:
            weight = sum(node["weights"].values())
            errors = _weight_text(weight - node["weights"].get(node["label"], 0))
            counts = _weight_text(weight) + ("" if errors == "0" else f"/{errors}")
            lines.append(f"{heading}{': ' if heading else ''}{value_text(node['label'])} ({counts})")
            leaves += 1
            continue
        lines += [heading] if heading else []
        branches = branches_of(tree["features"][node["feature"]], node.get("threshold"))
        for branch in range(len(branches), 0, -1):
            test = conjunction_text(branches[branch - 1]) or f"NOT {conjunction_text(branches[0])}"
            child = below.get(branch)
            found = ({"label": node["empty"], "weights": {}}, {}) if child is None else (nodes[child], children[child])
            pending.append((*found, "|   " * node["depth"] + test))
    summary = f"{counted(leaves, 'leaf', 'leaves')}; {tree['estimated_errors']:,.1f} errors expected"
    return "\n".join([*lines, "", f"{summary} in {counted(model.record.rows, 'new row')}."])


def tree_predictions(model: Model, table: Table) -> NDArray[np.intp]:
    """The tree's answer for each row, as a position in `model.classes`."""
    tree = _tree_of(model)
    nodes, children = tree["nodes"], _children(tree["nodes"])
    features = [
        Feature(table.column(each["column"]), each["branches"] and branches_of(each)) for each in tree["features"]
    ]
    cells = read_cells(table, [feature.sql() for feature in features])
    places = {label: place for place, label in enumerate(model.classes)}
    weights = [sum(node["weights"].values()) for node in nodes]
    votes = np.zeros((table.size, len(places)))
    pending = [(0, np.arange(table.size), np.ones(table.size))]
    while pending:
        index, rows, shares = pending.pop()
        node = nodes[index]
        if not children[index]:
            for label, weight in node["weights"].items():
                votes[rows, places[label]] += shares * (weight / weights[index])
            continue
        codes = cells[node["feature"]][rows]
        if "threshold" in node:
            threshold = features[node["feature"]].column.kind.to_axis(node["threshold"])
            codes = (codes <= threshold) + 2 * (codes > threshold)
        unknown = codes == UNKNOWN
        empty = ~unknown
        for branch, child in children[index].items():
            if (taken := unknown | (codes == branch)).any():
                empty &= ~taken
                scale = np.where(unknown[taken], weights[child] / weights[index], 1.0)
                pending.append((child, rows[taken], shares[taken] * scale))
        votes[rows[empty], places[node["empty"]]] += shares[empty]
    return np.asarray(np.argmax(votes >= votes.max(axis=1, keepdims=True) - 1e-9, axis=1))


def _tree_of(model: Model) -> Mapping[str, Any]:
    if "tree" not in model.record.details:
        raise RulebaseError(f"Model '{model.name}' has no tree. Only `learn --algorithm c45` keeps one.")
    tree: Mapping[str, Any] = model.record.details["tree"]
    return tree


def _children(nodes: Sequence[Node]) -> list[dict[int, int]]:
    """For each node, branch -> child."""
    children: list[dict[int, int]] = [{} for _ in nodes]
    above: list[int] = []
    for index, node in enumerate(nodes):
        del above[node["depth"] :]
        if above:
            children[above[-1]][node["branch"]] = index
        above.append(index)
    return children


def branches_of(feature: Mapping[str, Any], threshold: Any = None) -> tuple[Item, ...]:
    if feature["branches"] is None:
        return tuple((Condition(feature["column"], op, threshold),) for op in (Op.LE, Op.GT))
    return tuple(tuple(map(Condition.from_json, branch)) for branch in feature["branches"])


def _weight_text(weight: float) -> str:
    return f"{abs(weight):.2f}".rstrip("0").removesuffix(".")
