"""The top of a C4.5 tree, as nested branches. `learners.c45.stored_tree` describes the stored form."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from rulebase.learners.c45.stored_tree import branches_of
from rulebase.model.conditions import Condition
from rulebase.model.model import Model

MOST_BRANCHES = 400
_MOST_OPEN_BRANCHES = 25
_MOST_LEVELS = 25


@dataclass
class Branch:
    conditions: Sequence[Condition]
    """Empty at the root, and for the branch that takes whatever its sibling does not."""
    label: str
    weights: Mapping[str, float]
    is_leaf: bool
    children: list["Branch"] = field(default_factory=list)

    @property
    def rows(self) -> float:
        return sum(self.weights.values())


class Tree(NamedTuple):
    root: Branch
    levels: int
    left_out: int
    """The branches below those levels."""
    open_levels: int
    """Those that are unfolded at first, so that the top splits can be seen together."""


def tree_of(model: Model) -> Tree | None:
    """As many whole levels as fit, and always the first. Branches that no training row took are not stored."""
    if not (stored := model.record.details.get("tree")):
        return None
    nodes = stored["nodes"]
    levels = _levels_within(nodes, MOST_BRANCHES)
    above: list[tuple[Mapping[str, Any], Branch]] = []
    shown = [node for node in nodes if node["depth"] <= levels]
    for node in shown:
        del above[node["depth"] :]
        conditions: Sequence[Condition] = ()
        if above:
            parent = above[-1][0]
            conditions = branches_of(stored["features"][parent["feature"]], parent.get("threshold"))[node["branch"] - 1]
        branch = Branch(conditions, node["label"], node["weights"], "feature" not in node)
        if above:
            above[-1][1].children.append(branch)
        above.append((node, branch))
    return Tree(above[0][1], levels, len(nodes) - len(shown), _levels_within(nodes, _MOST_OPEN_BRANCHES))


def _levels_within(nodes: Sequence[Mapping[str, Any]], branches: int) -> int:
    widths = Counter(node["depth"] for node in nodes)
    levels = 1
    while levels < _MOST_LEVELS and sum(widths[depth] for depth in range(1, levels + 2)) <= branches:
        levels += 1
    return levels
