"""What differs between two models: their rules, matched by meaning and by id, and their headers."""

from bisect import bisect_left
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import replace
from operator import attrgetter
from typing import NamedTuple

from rulebase.model.language.printer import NOTE, header_lines, rule_line, rule_text
from rulebase.model.model import Model
from rulebase.model.rules import Rule


class Change(NamedTuple):
    kind: str
    """header, added, removed, changed, moved, disabled, enabled, reweighted or commented."""
    rule: str | None
    before: str | None
    after: str | None


def logic(rule: Rule) -> Hashable:
    """Equal for rules that say the same thing."""
    return frozenset(rule.conditions), rule.label, frozenset(rule.consequent)


def changes(old: Model, new: Model) -> list[Change]:
    """Evidence is left out: it follows from the rules and the data."""
    old_lines, new_lines = _header(old), _header(new)
    gone = "\n".join(line for line in old_lines if line not in new_lines)
    come = "\n".join(line for line in new_lines if line not in old_lines)
    found = [Change("header", None, gone or None, come or None)] if gone or come else []
    before, after = list(old.rules), list(new.rules)
    related = (old.target, old.record.algorithm) == (new.target, new.record.algorithm)
    origins = _origins(before, after, by_id=related and (new.record.edited or old.record.edited))
    kept, in_order = set(origins), _longest_rise([origin for origin in origins if origin is not None])
    for place, rule in enumerate(before):
        if place not in kept:
            found += _compare(old, rule, new, None)
    for place, (rule, origin) in enumerate(zip(after, origins, strict=True)):
        found += _compare(old, None if origin is None else before[origin], new, rule)
        if origin is not None and origin not in in_order:
            now = f"position {place + 1}" + (", with other rules on either side" if origin == place else "")
            found.append(Change("moved", rule.name, f"position {origin + 1}", now))
    return [*found, *_compare(old, old.default, new, new.default)]


def _header(model: Model) -> dict[str, None]:
    bare = replace(model, record=model.record._replace(rows=0))
    return {line: None for line in header_lines(bare, with_upstream=False) if line and not line.startswith(NOTE)}


def _origins(before: Sequence[Rule], after: Sequence[Rule], by_id: bool) -> list[int | None]:
    """Where each rule stood before. A learner numbers its rules afresh, so only edits are traced `by_id`."""
    origins: list[int | None] = [None] * len(after)
    free = set(range(len(before)))
    keys: list[Callable[[Rule], Hashable]] = [attrgetter("id", "conditions", "label", "consequent"), logic]
    if by_id:
        keys.append(attrgetter("id"))
    for key in keys:
        places: dict[Hashable, list[int]] = {}
        for place in sorted(free, reverse=True):
            places.setdefault(key(before[place]), []).append(place)
        for place, rule in enumerate(after):
            if origins[place] is None and (candidates := places.get(key(rule))):
                origins[place] = origin = candidates.pop()
                free.remove(origin)
    return origins


def _longest_rise(numbers: Sequence[int]) -> set[int]:
    """The most rules that kept their order. The others are those that moved."""
    tails: list[int] = []
    previous: dict[int, int | None] = {}
    for number in numbers:
        place = bisect_left(tails, number)
        previous[number] = tails[place - 1] if place else None
        tails[place : place + 1] = [number]
    rise, last = set(), tails[-1] if tails else None
    while last is not None:
        rise.add(last)
        last = previous[last]
    return rise


def _compare(old: Model, before: Rule | None, new: Model, after: Rule | None) -> Iterator[Change]:
    if before is None or after is None:
        if before:
            yield Change("removed", before.name, rule_text(old, before), None)
        if after:
            yield Change("added", after.name, None, rule_text(new, after))
        return
    if before == after:
        return
    if logic(before) != logic(after):
        yield Change("changed", after.name, rule_text(old, before), rule_text(new, after))
    elif _parameters(before) != _parameters(after):
        yield Change("reweighted", after.name, _with_parameters(old, before), _with_parameters(new, after))
    if before.enabled != after.enabled:
        yield Change("enabled" if after.enabled else "disabled", after.name, None, rule_text(new, after))
    if before.comment != after.comment:
        yield Change("commented", after.name, before.comment or None, after.comment or None)


def _parameters(rule: Rule) -> Hashable:
    return rule.weight, rule.tie_weight, rule.probability, rule.others


def _with_parameters(model: Model, rule: Rule) -> str:
    return rule_line(model, rule._replace(comment="", matched=None, correct=None, concluded=None))
