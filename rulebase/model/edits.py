"""Changes to single rules, each giving a new model. Figures that a change outdates are left for the caller."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from rulebase.errors import RulebaseError, listed
from rulebase.model.model import Model
from rulebase.model.rules import DEFAULT_ID, NO_ID, Rule, rule_id, rule_name

RuleId = str | int


class Place(NamedTuple):
    position: int | None = None
    """Counted from 1."""
    before: RuleId | None = None
    after: RuleId | None = None

    def among(self, model: Model, rules: Sequence[Rule]) -> int:
        """Where to insert among these rules: at the end, if no place is given."""
        if sum(part is not None for part in self) > 1:
            raise RulebaseError("Give one place: a position, --before or --after.")
        if self.position is not None:
            if self.position not in range(1, len(rules) + 2):
                raise RulebaseError(f"There is no position {self.position!r}. Choose one from 1 to {len(rules) + 1:,}.")
            return int(self.position) - 1
        if (name := self.after if self.before is None else self.before) is None:
            return len(rules)
        ids, anchor = [*(rule.id for rule in rules), DEFAULT_ID], find_rule(model, name).id
        if anchor not in ids:
            raise RulebaseError("A rule cannot move next to itself. Name another rule.")
        return min(len(rules), ids.index(anchor) + (self.after is not None))


def find_rule(model: Model, name: RuleId) -> Rule:
    wanted = rule_id(name)
    rules = model.with_default
    if (found := next((rule for rule in rules if rule.id == wanted), None)) is None:
        known = f"Its rules are: {listed(rule.name for rule in rules)}." if rules else "It has no rules."
        raise RulebaseError(f"{model.reference} has no rule {rule_name(wanted)}. {known}")
    return found


def added(model: Model, typed: Model, place: Place) -> Model:
    """`typed` holds the new rules, under the model's header."""
    if typed.default and model.default:
        raise RulebaseError("This model already has an ELSE. Rewrite it with `change default`.")
    rules = list(model.listed)
    at = place.among(model, rules)
    rules[at:at] = [rule._replace(id=NO_ID) for rule in typed.rules]
    return replace(_widened(model, typed), rules=tuple(rules), default=typed.default or model.default)


def rewritten(model: Model, name: RuleId, typed: Model) -> Model:
    """The rule keeps its id and its place, and its comment and weight unless the text gives others."""
    if rule_id(name) == DEFAULT_ID and not model.default and not typed.rules:
        return added(model, typed, Place())
    old, written = find_rule(model, name), typed.with_default
    if len(written) != 1 or (written[0].id == DEFAULT_ID) != (old.id == DEFAULT_ID):
        raise RulebaseError(f"Give one rule for {old.name}, starting with {'IF' if old.id else 'ELSE'}.")
    new = written[0]
    new = new._replace(id=old.id, comment=new.comment or old.comment, enabled=new.enabled and old.enabled)
    if new.lacks_weight and old.weight is not None:
        new = new._replace(weight=old.weight, tie_weight=old.tie_weight)
    return with_fields(_widened(model, typed), [name], **new._asdict())


def moved(model: Model, name: RuleId, place: Place) -> Model:
    rule = find_rule(model, name)
    if rule.id == DEFAULT_ID:
        raise RulebaseError("The default always comes last. Move another rule instead.")
    if place == Place():
        raise RulebaseError("Say where to: a position such as 1, or --before or --after another rule.")
    rules = [each for each in model.listed if each.id != rule.id]
    rules.insert(place.among(model, rules), rule)
    return replace(model, rules=tuple(rules))


def switched(model: Model, names: Sequence[RuleId], enabled: bool) -> Model:
    ids = _ids(model, names)
    if DEFAULT_ID in ids:
        raise RulebaseError("The default cannot be switched on or off. `delete default` removes it.")
    if all(rule.enabled == enabled for rule in model.listed if rule.id in ids):
        state = "enabled" if enabled else "disabled"
        raise RulebaseError(f"Already {state}: {listed(map(rule_name, sorted(ids)))}. Nothing was changed.")
    return with_fields(model, names, enabled=enabled)


def without(model: Model, names: Sequence[RuleId]) -> Model:
    ids = _ids(model, names)
    rules = tuple(rule for rule in model.listed if rule.id not in ids)
    return replace(model, rules=rules, default=None if DEFAULT_ID in ids else model.default)


def with_fields(model: Model, names: Sequence[RuleId], /, **fields: Any) -> Model:
    ids = _ids(model, names)
    rules = tuple(rule._replace(**fields) if rule.id in ids else rule for rule in model.listed)
    default = model.default._replace(**fields) if model.default and DEFAULT_ID in ids else model.default
    return replace(model, rules=rules, default=default)


def _ids(model: Model, names: Sequence[RuleId]) -> set[int]:
    if not names:
        raise RulebaseError("Name a rule, such as r3. `rules` lists them.")
    present = {rule.id for rule in model.listed}
    return {rule_id(name) if rule_id(name) in present else find_rule(model, name).id for name in names}


def _widened(model: Model, typed: Model) -> Model:
    """With the columns, values and classes that the typed rules brought."""
    record = model.record._replace(details=typed.record.details)
    return replace(model, columns=typed.columns, classes=typed.classes, record=record)
