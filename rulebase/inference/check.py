"""Faults in a rule set, found by reasoning on intervals and value sets."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import reduce
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rulebase.errors import listed
from rulebase.inference.limits import CheckOptions, Effort
from rulebase.inference.links import FirstMatch, Link, Outlook, State
from rulebase.inference.regions import lowest, members
from rulebase.inference.space import Budget, OutOfSteps, Space
from rulebase.model.columns import spell
from rulebase.model.conditions import Condition
from rulebase.model.model import Model, Strategy
from rulebase.model.rule_array import RuleArray
from rulebase.model.rules import Rule
from rulebase.model.text import condition_text, conjunction_text, name_text, value_text

_YES, _NO = 1, 2
"""Conclusions that stand in for a list's classes while one question is asked of it."""


class Finding(NamedTuple):
    rule: Rule
    kind: str
    reason: str
    related: tuple[str, ...] = ()
    """The other rules that the reason names."""


class Checked(NamedTuple):
    findings: list[Finding]
    notes: list[str]
    complete: bool
    rules: int


def check(model: Model, options: CheckOptions, matched: NDArray[np.int64]) -> Checked:
    """One model, given what its upstream can conclude. `matched` counts each rule's rows, or is negative if unknown."""
    rules = RuleArray.of(model.rules)
    enabled, notes = np.flatnonzero(rules.enabled), []
    if cut := len(enabled) > options.max_rules:
        notes.append(
            f"Reasoned about the first {options.max_rules:,} of the {len(enabled):,} rules of {model.reference}, and "
            "not about whether later rules make them needless. Raise --max-rules to cover more."
        )
    first = rules.take(enabled[: options.max_rules])
    association = model.strategy is Strategy.ASSOCIATION
    # Association rules all apply together. As a list of one class, their conditions can be reasoned about alike.
    reasoned = replace(model, strategy=Strategy.FIRST_MATCH) if association else model
    checker = Checker(replace(reasoned, rules=first), options)
    findings, undecided = checker.associations() if association else checker.findings(not cut), checker.undecided
    notes += [] if cut or association else checker.gaps()
    if undecided:
        notes.append(
            f"The search ran out of steps for {listed(undecided)} of {model.reference}, which may have "
            "faults that are not listed. Raise --max-steps to settle them."
        )
    impossible = {finding.rule.id for finding in findings if finding.kind == "never-fires"}
    findings += [
        Finding(rule, "no-data", "No row of the data meets its conditions.")
        for rule in rules.take(rules.enabled & (matched == 0))
        if rule.id not in impossible
    ]
    return Checked(findings, notes, not cut and not undecided, len(enabled))


class Checker:
    def __init__(self, model: Model, options: CheckOptions) -> None:
        self.model, self.options = model, options
        self.space = space = Space(model)
        self.link = space.links[-1]
        self.rules = list(self.link.rules)
        self.steps = options.max_steps or Effort().steps(replace(model, rules=()))
        self.known = space.state()
        for index in space.inputs:
            variable = space.variables[index]
            unlisted = variable.known if variable.column.name in space.open_columns else 0
            self.known[index] = variable.familiar | unlisted
        self.anything = self.known if options.assume_known else space.state()
        self.undecided: dict[str, None] = {}

    def findings(self, whole: bool) -> list[Finding]:
        """At most one for each rule, apart from overlaps. Those on a list's dead or needless rules hold together."""
        found: dict[int, Finding] = {}
        bits = range(len(self.rules))
        self._gather(found, bits, self._never_fires)
        if isinstance(self.link, FirstMatch):
            self._gather(found, bits, self._shadowed)
            # From the end, leaving out each rule that is reported, so that all of those can be deleted together.
            self._gather(found, bits[::-1] if whole else (), self._needless)
        else:
            self._gather(found, np.argsort(self.link.positions).tolist(), self._repeats)
        overlaps: dict[int, Finding] = {}
        if self.options.overlaps and not self.model.weighted:
            standing = self.link.active & ~sum(1 << bit for bit in found)
            self._gather(overlaps, [bit for bit in bits if bit not in found], lambda bit: self._overlap(bit, standing))
        voteless = [
            Finding(rule, "redundant", "It has no weight, so it casts no vote.")
            for rule in (self.model.rules if self.model.weighted and self.model.record.edited else ())
            if rule.weight is None
        ]
        order = {rule.id: place for place, rule in enumerate(self.model.rules)}
        return sorted([*found.values(), *overlaps.values(), *voteless], key=lambda finding: order[finding.rule.id])

    def associations(self) -> list[Finding]:
        found: dict[int, Finding] = {}
        for examine in (self._never_fires, self._says_nothing_new):
            self._gather(found, range(len(self.rules)), examine)
        return [found[bit] for bit in sorted(found)]

    def _says_nothing_new(self, bit: int) -> Finding | None:
        rule = self.rules[bit]
        if set(rule.consequent) <= set(rule.conditions):
            return Finding(rule, "redundant", "It concludes only what its conditions already say.")
        alike = self._alike.setdefault((*self._inside(bit), frozenset(rule.consequent)), [])
        alike.append(rule)
        return _duplicate(rule, alike[0].name) if len(alike) > 1 else None

    def _gather(self, found: dict[int, Finding], bits: Sequence[int], examine: Callable[[int], Finding | None]) -> None:
        self._standing = self.link.active & ~sum(1 << bit for bit in found)
        self._alike: dict[tuple[Any, ...], list[Rule]] = {}
        for bit in bits:
            try:
                if bit not in found and self.rules[bit].name not in self.undecided and (finding := examine(bit)):
                    found[bit] = finding
                    self._standing ^= 1 << bit if finding.kind == "redundant" else 0
            except OutOfSteps:
                self.undecided[self.rules[bit].name] = None

    def _inside(self, *bits: int) -> State:
        """The cases that meet the conditions of some rules."""
        state = self.anything.copy()
        for bit in bits:
            for index, regions in self.link.box(bit).items():
                state[index] &= regions
        return state

    def _can_happen(self, state: State) -> State | None:
        return self.space.find(state, Budget(self.steps), self.space.links[:-1] or [self.link]) if all(state) else None

    def _never_fires(self, bit: int) -> Finding | None:
        rule, state, space = self.rules[bit], self._inside(bit), self.space
        if not all(state):
            index = state.index(0)
            return Finding(rule, "never-fires", self._clash([c for c in rule.conditions if space.tests[c][0] == index]))
        derived = [each for each in rule.conditions if space.tests[each][0] not in space.inputs]
        if not derived or self._can_happen(state):
            return None
        sources = listed(link.reference for link in self.model.chain if link.target in {c.column for c in derived})
        rest = [each for each in rule.conditions if each not in derived]
        alone = [*self.anything[: len(space.inputs)], *state[len(space.inputs) :]]
        where = f" where {conjunction_text(rest)}" if rest and self._can_happen(alone) else ""
        return Finding(
            rule, "never-fires", f"It needs {conjunction_text(derived)}, which {sources} never gives{where}."
        )

    def _clash(self, conditions: Sequence[Condition]) -> str:
        """The fewest conditions on one column that leave it no value."""
        index = self.space.tests[conditions[0]][0]
        groups = (group for size in (1, 2, len(conditions)) for group in combinations(conditions, size))
        for group in groups:
            allowed = reduce(int.__and__, (self.space.tests[each][1] for each in group))
            if not allowed & self.anything[index]:
                break
        together = {1: "", 2: "both "}.get(len(group), "all of ")
        value = "known value" if allowed else "value"
        return f"No {value} of {name_text(group[0].column)} meets {together}{' and '.join(map(condition_text, group))}."

    def _search(self, state: State, yes: int, no: int) -> tuple[State | None, int]:
        """A case whose first match among some rules is one of `yes`. Failing that, the rules that stood in the way."""
        assert isinstance(self.link, FirstMatch)
        asked, blocking = self.link.regrouped([(_YES, yes), (_NO, no)]), 0

        def dead_end(link: Link, outlook: Outlook) -> None:
            nonlocal blocking
            blocking |= outlook.sure if link is asked else 0

        links = [*self.space.links[:-1], asked]
        return self.space.find([*state[:-1], _YES], Budget(self.steps), links, dead_end=dead_end), blocking

    def _shadowed(self, bit: int) -> Finding | None:
        rule, state, earlier = self.rules[bit], self._inside(bit), (1 << bit) - 1
        escape, blocking = self._search(state, 1 << bit, earlier)
        if escape:
            return None
        names = self._names(blocking)
        others = [self.rules[each] for each in members(blocking)]
        disagreeing = tuple(other for other in others if other.label != rule.label)
        if len(others) > 1:
            covers = f"{listed(names)} come earlier and between them match every case that it does"
        elif self._inside(lowest(blocking)) != state:
            covers = f"{names[0]} comes earlier and matches every case that it does"
        elif disagreeing:
            reason = f"{names[0]} has the same conditions but concludes {_label(others[0])}, and comes first."
            return Finding(rule, "contradiction", reason, names)
        else:
            return _duplicate(rule, names[0])
        instead = listed(dict.fromkeys(map(_label, others)))
        outcome = f"Those cases get {instead}." if disagreeing else "Those cases get the same conclusion."
        return Finding(rule, "shadowed", f"It never decides: {covers}. {outcome}", names)

    def _agreeing(self, bit: int) -> int:
        assert isinstance(self.link, FirstMatch)
        return dict(self.link.groups)[self.link.conclusion(self.rules[bit].label)]

    def _needless(self, bit: int) -> Finding | None:
        others, earlier = self._standing & ~(1 << bit), (1 << bit) - 1
        disagreeing = others & ~earlier & ~self._agreeing(bit)
        difference, blocking = self._search(self._inside(bit), disagreeing, others ^ disagreeing)
        if difference:
            return None
        names = self._names(blocking & ~earlier)
        givers = listed("the default" if name == "default" else name for name in names)
        reason = f"Deleting it changes no answer: its cases get {_label(self.rules[bit])} further down, from {givers}."
        return Finding(self.rules[bit], "redundant", reason, names)

    def _overlap(self, bit: int, standing: int) -> Finding | None:
        earlier = self.link.look(self._inside(bit)).alive & standing & ((1 << bit) - 1) & ~self._agreeing(bit)
        shared = {other: state for other in members(earlier) if (state := self._can_happen(self._inside(bit, other)))}
        if not shared:
            return None
        names, first = self._names(sum(1 << other for other in shared)), min(shared)
        tested = {each.column for rule in (self.rules[bit], self.rules[first]) for each in rule.conditions}
        example = self.space.example(shared[first])
        case = _case_text({name: cell for name, cell in example.items() if name in tested or self.model.upstream})
        reason = f"Only the order decides between it and {listed(names)}. {names[0]} concludes "
        return Finding(
            self.rules[bit], "overlap", f"{reason}{_label(self.rules[first])}, and both match {case}.", names
        )

    def _repeats(self, bit: int) -> Finding | None:
        rule, model = self.rules[bit], self.model
        if (
            not rule.weight
            and not rule.tie_weight
            and model.scoring.all_compete
            and model.strategy is Strategy.WEIGHTED_SUM
        ):
            return Finding(rule, "redundant", "It adds no points, so deleting it changes no answer.")
        alike = self._alike.setdefault(tuple(self._inside(bit)), [])
        alike.append(rule)
        for other in alike[:-1]:
            sign, same = (rule.weight or 0.0) * (other.weight or 0.0), other.label == rule.label
            gives = f"{other.name} has the same conditions and gives {spell(other.weight or 0.0)} to {_label(other)}"
            if same and sign > 0:
                return Finding(rule, "duplicate", f"{gives} too, so the same evidence counts twice.", (other.name,))
            # A learner spreads one piece of evidence over several classes on purpose.
            if (same and sign < 0) or (not same and sign > 0 and model.record.edited):
                return Finding(rule, "contradiction", f"{gives}, so the two pull opposite ways.", (other.name,))
        return None

    def gaps(self) -> list[str]:
        """A note if some case gets no decision."""
        if self.model.default:
            return []
        gap = None
        for state in (self.known, self.anything):
            with suppress(OutOfSteps):
                gap = gap or self.space.find([*state[:-1], self.link.conclusion(None)], Budget(self.steps))
        case = gap and _case_text(self.space.example(gap))
        return [f"{self.model.reference} has no ELSE, so some cases get no decision, such as {case}."] if case else []

    def _names(self, rules: int) -> tuple[str, ...]:
        return tuple(self.rules[bit].name if bit < len(self.rules) else "default" for bit in members(rules))


def _duplicate(rule: Rule, of: str) -> Finding:
    return Finding(rule, "duplicate", f"{of} has the same conditions and the same conclusion.", (of,))


def _label(rule: Rule) -> str:
    return value_text(rule.label or "")


def _case_text(case: Mapping[str, Any]) -> str:
    parts = []
    for name, cell in case.items():
        if isinstance(cell, frozenset):
            parts.append(f"a basket of {listed(map(value_text, sorted(cell))) or 'other items'}")
        else:
            parts.append(f"{name_text(name)} missing" if cell is None else f"{name_text(name)} = {value_text(cell)}")
    return listed(parts)
