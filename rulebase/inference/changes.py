"""What differs between two models: their rules, matched by meaning and by id, and their headers."""

from bisect import bisect_left
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import zip_longest
from operator import attrgetter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rulebase.model.language.printer import NOTE, header_lines, rule_line, rule_text
from rulebase.model.model import Model
from rulebase.model.rule_array import NONE, RuleArray
from rulebase.model.rules import Rule, rule_name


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
    found = _header_changes(old, new)
    before, after = RuleArray.of(old.rules), RuleArray.of(new.rules)
    origins = _untouched(before, after)
    gone, come = np.setdiff1d(np.arange(len(before)), origins), np.flatnonzero(origins == NONE)
    was = dict(zip(gone.tolist(), before.take(gone), strict=True))
    now = dict(zip(come.tolist(), after.take(come), strict=True))
    related = (old.target, old.record.algorithm) == (new.target, new.record.algorithm)
    traced = _origins(was, now, by_id=related and (new.record.edited or old.record.edited))
    origins[list(traced)] = list(traced.values())
    for place in sorted(was.keys() - traced.values()):
        found += _compare(old, was[place], new, None)
    in_order = _longest_rise(origins[origins != NONE].tolist())
    for place, (rule_id, origin) in enumerate(zip(after.id.tolist(), origins.tolist(), strict=True)):
        if place in now:
            found += _compare(old, was.get(origin), new, now[place])
        if origin != NONE and origin not in in_order:
            position = f"position {place + 1}" + (", with other rules on either side" if origin == place else "")
            found.append(Change("moved", rule_name(rule_id), f"position {origin + 1}", position))
    return [*found, *_compare(old, old.default, new, new.default)]


def _header_changes(old: Model, new: Model) -> list[Change]:
    old_lines, new_lines = _header(old), _header(new)
    gone = "\n".join(line for line in old_lines if line not in new_lines)
    come = "\n".join(line for line in new_lines if line not in old_lines)
    return [Change("header", None, gone or None, come or None)] if gone or come else []


def _header(model: Model) -> dict[str, None]:
    bare = replace(model, record=model.record._replace(rows=0))
    return {line: None for line in header_lines(bare, with_upstream=False) if line and not line.startswith(NOTE)}


def _untouched(before: RuleArray, after: RuleArray) -> NDArray[np.intp]:
    """Where each rule stood before if all but its evidence is the same, as most of a large model's are."""
    _, old, new = np.intersect1d(before.id, after.id, return_indices=True)
    was, now = before.take(old), after.take(new)
    same = was.label_positions(labels := (*before.labels, *after.labels)) == now.label_positions(labels)
    for name in ("enabled", "weight", "tie_weight", "probability"):
        same &= np.isclose(getattr(was, name), getattr(now, name), rtol=0, atol=0, equal_nan=True)
    places = {condition: place for place, condition in enumerate(before.pool)}
    as_before = np.array([*(places.get(condition, len(before.pool)) for condition in after.pool), NONE])
    for sides in ((was.body, as_before[now.body]), (was.head, as_before[now.head])):
        for one, other in zip_longest(*(side.T for side in sides), fillvalue=NONE):
            same &= one == other
    texts = (was.comments.items() ^ now.comments.items(), was.others.items() ^ now.others.items())
    same &= ~np.isin(now.id, [rule_id for differing in texts for rule_id, _ in differing])
    origins = np.full(len(after), NONE)
    origins[new[same]] = old[same]
    return origins


def _origins(before: Mapping[int, Rule], after: Mapping[int, Rule], by_id: bool) -> dict[int, int]:
    """Each rule's place -> where it stood before. A learner numbers afresh, so only edits are traced `by_id`."""
    origins: dict[int, int] = {}
    keys: list[Callable[[Rule], Hashable]] = [attrgetter("id", "conditions", "label", "consequent"), logic]
    if by_id:
        keys.append(attrgetter("id"))
    for key in keys:
        places: dict[Hashable, list[int]] = {}
        for place in sorted(before.keys() - origins.values(), reverse=True):
            places.setdefault(key(before[place]), []).append(place)
        for place, rule in after.items():
            if place not in origins and (candidates := places.get(key(rule))):
                origins[place] = candidates.pop()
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
