"""What makes a chain of models sound."""

from collections.abc import Iterator

from rulebase.errors import RulebaseError
from rulebase.model.columns import name_key
from rulebase.model.model import Model


def upstream_models(model: Model) -> list[Model]:
    """Every model that it chains from, directly or not, each after those that it needs."""
    found = {each.reference: each for direct in model.upstream for each in (*upstream_models(direct), direct)}
    return list(found.values())


def _paths_upstream(model: Model) -> Iterator[tuple[Model, ...]]:
    """Every path from a model to one that it chains from, directly or not."""
    for upstream in model.upstream:
        yield (model, upstream)
        yield from ((model, *path) for path in _paths_upstream(upstream))


def check_chain(model: Model) -> None:
    """Refuse a cycle, and a column that would mean two things in one chain."""
    concluding: dict[str, Model] = {}
    for path in _paths_upstream(model):
        last = path[-1]
        tested = {name_key(column.name) for column in last.tested}
        targets = {name_key(each.target) for each in path[:-1]}
        if name_key(last.name) == name_key(model.name) or targets & (tested | {name_key(last.target)}):
            names = [each.name or each.target for each in path]
            cycle = " -> ".join(names if name_key(last.name) == name_key(model.name) else [*names, names[0]])
            raise RulebaseError(f"This would make a cycle: {cycle}. A model cannot depend on its own conclusion.")
        other = concluding.setdefault(name_key(last.target), last)
        if other.reference != last.reference:
            raise RulebaseError(
                f"'{last.target}' would come from both {other.reference} and {last.reference}. "
                "Chain from one version throughout."
            )
    for each in model.chain[:-1]:
        derived = {name_key(upstream.target) for upstream in each.upstream}
        for column in each.tested:
            if (key := name_key(column.name)) in concluding and key not in derived:
                raise RulebaseError(
                    f"{each.reference} reads '{column.name}' from the data, but {concluding[key].reference} "
                    "concludes it. Rename one of the two, or chain the first from the second."
                )
