"""Moving the models that chain from a model on to its latest version."""

from collections.abc import Sequence
from dataclasses import replace

from rulebase.errors import RulebaseError
from rulebase.model.chains import upstream_models
from rulebase.model.columns import name_key
from rulebase.model.model import OPEN_COLUMNS, Model, Strategy
from rulebase.store.models import Models, Version


def left_behind(models: Models, name: str) -> list[Version]:
    """The latest versions that chain directly from an earlier version of this model."""
    earlier = {version.id for version in models.history(name)[:-1]}
    return [version for version in models.latest() if earlier.intersection(version.upstream_ids)]


def to_move(models: Models, name: str) -> list[Model]:
    """Those left behind, and whatever chains from their latest versions, each after those that it needs."""
    found, latest = left_behind(models, name), models.latest()
    for version in found:  # grows as it goes
        found += [each for each in latest if version.id in each.upstream_ids and each not in found]
    return sorted(map(models.load, found), key=lambda model: len(upstream_models(model)))


def chained_from(model: Model, upstream: Sequence[Model]) -> Model:
    """With these versions in the place of their namesakes, or else as further inputs."""
    for new in upstream:
        if model.strategy is Strategy.ASSOCIATION:
            raise RulebaseError("Association rules cannot chain from another model. Leave out --using.")
        pins = {name_key(each.name): each for each in model.upstream}
        old = pins.get(name_key(new.name), new)
        column = next((each for each in model.columns if name_key(each.name) == name_key(old.target)), None)
        for rule in model.listed:
            for condition in (each for each in rule.conditions if column and each.column == column.name):
                gone = [f"'{value}'" for value in condition.values if value not in new.classes]
                if gone or condition.column != new.target:
                    raise RulebaseError(
                        f"Rule {rule.name} of '{model.name}' tests {gone[0] if gone else 'the column'} "
                        f"{'in ' if gone else ''}'{condition.column}', which {new.reference} does not conclude. "
                        f"`edit` '{model.name}', and change that rule together with its USING line."
                    )
        columns = tuple(new.conclusion if each is column else each for each in model.columns)
        incomplete = [name for name in model.open_columns if name != new.target]
        model = replace(
            model,
            columns=columns if column else (*columns, new.conclusion),
            upstream=tuple((pins | {name_key(new.name): new}).values()),
            record=model.record._replace(details={**model.record.details, OPEN_COLUMNS: incomplete}),
        )
    return model
