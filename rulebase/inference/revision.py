"""Which figures of a hand-changed model still hold, judged against the version that it was made from."""

from collections.abc import Hashable, Iterable
from dataclasses import replace
from typing import NamedTuple

from rulebase.inference.changes import logic
from rulebase.model.model import Model
from rulebase.model.rules import DEFAULT_ID, NO_ID, NO_WEIGHT, Rule


class Carried(NamedTuple):
    model: Model
    """Every rule has its own id. Counts and probabilities that no longer hold are None."""
    stale_weights: frozenset[int]
    """The changed rules that still carry the weight they had before."""


def carried(draft: Model, baseline: Model | None, last_id: int = 0) -> Carried:
    """New ids follow `last_id`, so that a deleted rule's id is never used again."""
    old = {rule.id: rule for rule in baseline.listed} if baseline else {}
    written = list(draft.rules)
    ids = _ids(written, old, last_id)
    typed = baseline is not None and not baseline.record.class_counts  # No data could have given its probabilities.
    rules, stale = [], set()
    for rule, rule_id in zip(written, ids, strict=True):
        before = old.get(rule_id if rule.id == NO_ID else rule.id)
        if before is None and rule.id not in (NO_ID, rule_id):  # a line that was copied, figures and all
            before = written[ids.index(rule.id)]
        if before and _has_figures_of(rule, before) and rule.weight == before.weight and _differ(rule, before):
            stale.add(rule_id)
        rule = _carry(rule, before, typed)
        rules.append(rule if rule.id == rule_id else rule._replace(id=rule_id))
    default = draft.default and _carry(draft.default, baseline.default if baseline else None, typed)
    scoring = draft.scoring
    if baseline and baseline.strategy is draft.strategy and scoring.scale is None:
        scoring = scoring._replace(scale=baseline.scoring.scale)
    return Carried(replace(draft, rules=tuple(rules), default=default, scoring=scoring), frozenset(stale))


def without_outdated(draft: Model, baseline: Model, others: Iterable[Model]) -> Model:
    """Without the figures that a changed rule still shows from some other version, which its text was printed from.

    A file that is kept, changed and imported many times holds these. `others` is read only as far as needed.
    """

    def figures(rule: Rule) -> Hashable:
        return rule.id, rule.matched, rule.correct, rule.probability if rule.matched is None else None

    def by_figures(model: Model) -> dict[Hashable, Rule]:
        return {figures(rule): rule for rule in model.with_default}

    rules, current = list(draft.with_default), by_figures(baseline)
    untraced = {
        place
        for place, rule in enumerate(rules)
        if (rule.matched is not None or (rule.id == DEFAULT_ID and rule.probability)) and figures(rule) not in current
    }
    versions = iter(others)
    while untraced and (version := next(versions, None)):
        printed = by_figures(version)
        for place in [place for place in untraced if figures(rules[place]) in printed]:
            untraced.remove(place)
            if _differ(rule := rules[place], origin := printed[figures(rule)]):
                rules[place] = _carry(rule, origin, typed=not version.record.class_counts)
                if version.record.algorithm == "mmscba" and rule.weight is not None and rule.weight == origin.weight:
                    rules[place] = rules[place]._replace(weight=NO_WEIGHT)
    default = rules.pop() if draft.default else None
    return replace(draft, rules=tuple(rules), default=default)


def _ids(rules: list[Rule], old: dict[int, Rule], last_id: int) -> list[int]:
    owners: dict[int, int] = {}
    for place, rule in enumerate(rules):
        # Of two lines with one id, the one that is unchanged keeps it.
        if rule.id not in owners or (
            rule.id in old and _differ(rules[owners[rule.id]], old[rule.id]) and not _differ(rule, old[rule.id])
        ):
            owners[rule.id] = place
    owners.pop(NO_ID, None)
    unclaimed: dict[Hashable, int] = {logic(rule): rule.id for rule in old.values() if rule.id not in owners}
    last = max([last_id, *old, *owners])
    ids = []
    for place, rule in enumerate(rules):
        if owners.get(rule.id) == place:
            ids.append(rule.id)
        else:
            ids.append((unclaimed and unclaimed.pop(logic(rule), 0)) or (last := last + 1))
    return ids


def _carry(rule: Rule, before: Rule | None, typed: bool) -> Rule:
    """A figure that the writer changed is theirs, and stays. So does a probability that was `typed` before."""
    if before is None or rule == before:
        return rule
    if rule.probability != before.probability and rule.others == before.others:
        rule = rule._replace(others=())
    if _differ(rule, before):
        if not _has_figures_of(rule, before):
            return rule
        as_printed = rule.matched == before.matched
        rule = rule._replace(matched=None, correct=None, concluded=None)
        if typed and rule.probability is None and rule.label == before.label:
            return rule._replace(probability=before.probability, others=before.others)
        outdated = not typed and as_printed and rule.probability == before.probability
        return rule._replace(probability=None, others=()) if outdated else rule
    if rule.probability is None:
        rule = rule._replace(probability=before.probability, others=before.others)
    if rule.lacks_weight and before.weight is not None:
        rule = rule._replace(weight=before.weight, tie_weight=before.tie_weight)
    return rule._replace(matched=before.matched, correct=before.correct, concluded=before.concluded)


def _differ(rule: Rule, other: Rule) -> bool:
    return rule[1:4] != other[1:4] and logic(rule) != logic(other)


def _has_figures_of(rule: Rule, before: Rule) -> bool:
    """With other counts, a rule that shares an id comes from another version, and its figures are its own."""
    return rule.matched is None or (rule.matched, rule.correct) == (before.matched, before.correct)
