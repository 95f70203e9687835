"""What one model of a chain can still conclude when a case is only partly known.

A set of rules is a bit mask, a bit for each rule, so that one AND tests a million rules against a column.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from copy import copy
from functools import cached_property, reduce
from operator import and_, or_
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from rulebase.inference.decide import Decision, by_rule, vote
from rulebase.inference.regions import Variable, lowest, members
from rulebase.model.conditions import Condition, Op
from rulebase.model.model import FEW_RULES, Model, Strategy
from rulebase.model.rule_array import NONE, RuleArray
from rulebase.model.rules import Rule

State = list[int]
"""For each variable, the regions that it may still be in."""
Test = tuple[int, int]
"""A condition, as its variable and the regions where it holds."""
Box = dict[int, int]
"""A rule's conditions, as the regions that they allow of each variable."""

_CACHED_BITS = 2**26
_RUN = 32
"""Regions are summed up this many at a time, since a column may have thousands."""
_WHOLE_RUN = 2**_RUN - 1
_SLACK = 1e-7
"""Scores this close, relative to all the points in play, are left for `decide` to tell apart."""


class Outlook(NamedTuple):
    outcomes: int
    """Every conclusion that is still possible, and perhaps some that are not. Exact once no rule is open."""
    alive: int
    """The rules that may still match and count."""
    sure: int
    open: int
    """The rules that may or may not match, where that could bear on the conclusion."""
    doubts: list[tuple[int, int]]
    """Variables, each with the rules that it neither passes nor fails yet."""
    scores: Sequence[tuple[float, float]] = ()
    """The least and the most that each class can score."""


class Passing(dict[int, tuple[int, int, int]]):
    """A variable's regions -> the rules that pass in some of them, in all, and in some but not all."""

    def __init__(self, by_region: list[int], rule_count: int) -> None:
        self.by_region = by_region
        self._capacity = _CACHED_BITS // (rule_count + 256)
        runs = {start: by_region[start : start + _RUN] for start in range(0, len(by_region), _RUN)}
        self._in_some = {start: reduce(or_, run) for start, run in runs.items()}
        self._in_every = {start: reduce(and_, run) for start, run in runs.items()}

    def __missing__(self, regions: int) -> tuple[int, int, int]:
        some, every, left = 0, -1, regions
        while left:
            start = lowest(left) // _RUN * _RUN
            chosen = left >> start & _WHOLE_RUN
            left ^= chosen << start
            if chosen == _WHOLE_RUN:
                some, every = some | self._in_some[start], every & self._in_every[start]
            else:
                rules = [self.by_region[start + region] for region in members(chosen)]
                some, every = reduce(or_, rules, some), reduce(and_, rules, every)
        if len(self) > self._capacity:
            self.clear()
        found = self[regions] = (some, every, some ^ every)
        return found


def _by_region(tests: Sequence[tuple[int, int]], size: int, rules: int) -> list[int]:
    """Those of some rules that pass in each region. A test is the regions where it holds, and the rules without it."""
    everywhere, mixed = (1 << size) - 1, []
    for regions, others in tests:
        if not (regions := regions & everywhere):
            rules &= others
        elif regions != everywhere:
            mixed.append((regions, others))
    if not mixed:
        return [rules] * size
    half = size // 2
    later = [(regions >> half, others) for regions, others in mixed]
    return _by_region(mixed, half, rules) + _by_region(later, size - half, rules)


def as_mask(flags: NDArray[np.bool_]) -> int:
    return int.from_bytes(np.packbits(flags, bitorder="little").tobytes(), "little")


def as_positions(mask: int) -> NDArray[np.intp]:
    packed = np.frombuffer(mask.to_bytes(mask.bit_length() // 8 + 1, "little"), np.uint8)
    return np.unpackbits(packed, bitorder="little").view(np.bool_).nonzero()[0]


def halves(state: State, index: int, regions: int) -> list[State]:
    """The part of a state where a variable is in these regions, and then the rest."""
    inside, outside = state.copy(), state.copy()
    inside[index] &= regions
    outside[index] &= ~regions
    return [inside, outside]


class Link(ABC):
    def __init__(
        self, model: Model, variables: Sequence[Variable], outcome: int, tests: Mapping[Condition, Test]
    ) -> None:
        self.model = model
        self.variables = variables
        self.outcome = outcome
        """The variable that it concludes."""
        rules = RuleArray.of(model.rules)
        self.positions = self._order(rules)
        """For each bit, the rule's position in the model."""
        self.rules = rules.take(self.positions)
        self.labels = self.rules.label_positions(model.classes)
        self.active = (2 << len(self.rules)) - 1
        """The rules in play. The last bit is the default, which tests nothing."""
        self._tests = {place: tests[each] for place, each in enumerate(rules.pool) if each in tests}
        self._boxes: dict[int, Box] = {}
        self.passing = self._passing()

    def _passing(self) -> dict[int, Passing]:
        users = np.zeros((len(self.rules.pool) + 1, len(self.rules) // 8 + 1), np.uint8)
        for bit in range(8):
            for place in self.rules.body[bit::8].T:
                users[place, np.arange(len(place))] |= 1 << bit
        tests: dict[int, list[tuple[int, int]]] = {}
        for condition, (index, regions) in self._tests.items():
            others = self.active ^ int.from_bytes(users[condition].tobytes(), "little")
            tests.setdefault(index, []).append((regions, others))
        return {
            index: Passing(_by_region(tests[index], self.variables[index].size, self.active), len(self.rules))
            for index in sorted(tests)
        }

    def rule(self, bit: int) -> Rule:
        return self.model.rules[int(self.positions[bit])]

    def box(self, bit: int) -> Box:
        if (box := self._boxes.get(bit)) is None:
            box = self._boxes[bit] = {}
            for condition in self.rules.body[bit].tolist():
                if condition != NONE:
                    index, regions = self._tests[condition]
                    box[index] = box.get(index, -1) & regions
        return box

    def conclusion(self, label: str | None) -> int:
        return 1 << self.variables[self.outcome].region(label)

    def _match(self, state: State) -> tuple[int, int, list[tuple[int, int]]]:
        alive = sure = self.active
        doubts = []
        for index, passing in self.passing.items():
            some, every, doubt = passing[state[index]]
            alive &= some
            sure &= every
            if doubt:
                doubts.append((index, doubt))
        return alive, sure, doubts

    def split(self, state: State, bit: int, outlook: Outlook) -> list[State]:
        """A state in two, by one undecided test of a rule: where it passes, and where it fails."""
        index = next(index for index, doubt in outlook.doubts if doubt >> bit & 1)
        return halves(state, index, self.box(bit)[index])

    @abstractmethod
    def _order(self, rules: RuleArray) -> NDArray[np.intp]: ...

    @abstractmethod
    def look(self, state: State) -> Outlook: ...

    @abstractmethod
    def decision(self, matching: int) -> Decision:
        """The answer when just these rules match."""

    @abstractmethod
    def foremost(self, rules: int) -> int:
        """The one among some rules that has most say."""

    @abstractmethod
    def branches(self, state: State, outlook: Outlook) -> list[State]:
        """Narrower states that together cover this one. The likeliest to give a conclusion that it allows is first."""

    @abstractmethod
    def uncertainty(self, outlook: Outlook) -> float:
        """How much is left to settle."""


class FirstMatch(Link):
    def _order(self, rules: RuleArray) -> NDArray[np.intp]:
        return np.flatnonzero(rules.enabled)

    @cached_property
    def groups(self) -> list[tuple[int, int]]:
        """Each conclusion, with the rules that give it."""
        model = self.model
        groups = {self.conclusion(label): as_mask(self.labels == i) for i, label in enumerate(model.classes)}
        default = self.conclusion(model.default.label if model.default else None)
        groups[default] = groups.get(default, 0) | 1 << len(self.rules)
        return list(groups.items())

    @cached_property
    def _blanks(self) -> dict[int, int]:
        """The variables where a missing value fails every test, with that region."""
        tested = {condition.column for condition in self.model.conditions if condition.op is Op.MISSING}
        return {i: self.variables[i].missing for i in self.passing if self.variables[i].column.name not in tested}

    def regrouped(self, groups: list[tuple[int, int]]) -> Self:
        """With only some of the rules in play, and other conclusions given to them."""
        other = copy(self)
        other.groups, other.active, other._blanks = groups, sum(rules for _, rules in groups), self._blanks
        return other

    def look(self, state: State) -> Outlook:
        alive, sure, doubts = self._match(state)
        first = sure & -sure
        alive &= 2 * first - 1
        outcomes = rivals = 0
        for conclusion, rules in self.groups:
            if left := alive & rules:
                outcomes |= conclusion
                if left < first:
                    rivals |= left
        return Outlook(outcomes, alive, first, alive & ((1 << rivals.bit_length()) - 1), doubts)

    def decision(self, matching: int) -> Decision:
        first = lowest(matching)
        return by_rule(self.rule(first) if first < len(self.rules) else self.model.default)

    def foremost(self, rules: int) -> int:
        return lowest(rules)

    def branches(self, state: State, outlook: Outlook) -> list[State]:
        helping = sum(rules for conclusion, rules in self.groups if conclusion & state[self.outcome])
        aims = outlook.open & helping
        threats = outlook.open & ((aims & -aims) - 1)
        blanked, stopped, once, twice = state.copy(), 0, 0, 0
        for index, doubt in outlook.doubts:
            twice |= once & doubt
            once |= doubt
            if blank := state[index] & self._blanks.get(index, 0):
                blanked[index] = blank
                stopped |= doubt
        # The rules before the first that helps must fail. Those that a missing value cannot stop, and those with
        # just one test left, are the likeliest to prove that hopeless.
        stubborn = threats & ~stopped
        if aims and not stubborn & ~twice:
            return self.split(state, lowest(aims), outlook)
        threats = stubborn or threats
        parts = self.split(state, lowest(threats & ~twice or threats), outlook)[::-1]
        return parts if stubborn else [blanked, *parts]

    def uncertainty(self, outlook: Outlook) -> float:
        """The pairs of possible rules that disagree."""
        counts = [(outlook.alive & rules).bit_count() for _, rules in self.groups]
        return sum(counts) ** 2 - sum(count**2 for count in counts)


class Weighted(Link):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        model, weights = self.model, self.rules.weight
        self.active >>= 1
        self._summed = model.strategy is Strategy.WEIGHTED_SUM
        base = dict(model.scoring.base) if self._summed else {}
        self._base = np.array([base.get(label, 0.0) for label in model.classes])
        self._sizes = np.abs(weights)
        self._sides = 2 * self.labels + (weights > 0)
        self._starts = np.searchsorted(self.labels, np.arange(len(model.classes) + 1))
        self.voters = [as_mask(self.labels == index) for index in range(len(model.classes))]
        self._conclusions = [self.conclusion(label) for label in model.classes]

    def _order(self, rules: RuleArray) -> NDArray[np.intp]:
        """By class, and then heaviest first."""
        voting = np.flatnonzero(rules.enabled & ~np.isnan(rules.weight))
        return voting[np.lexsort((-rules.weight[voting], rules.label_positions(self.model.classes)[voting]))]

    def look(self, state: State) -> Outlook:
        alive, sure, doubts = self._match(state)
        unsure, all_compete = alive ^ sure, self.model.scoring.all_compete
        scores, extent = (self._sums if self._summed else self._means)(as_positions(sure), as_positions(unsure))
        floors = [low for (low, _), rules in zip(scores, self.voters, strict=True) if all_compete or sure & rules]
        floor = max(floors, default=-np.inf) - _SLACK * (extent + 1)
        outcomes = 0 if floors else self.conclusion(self.model.default.label if self.model.default else None)
        for (_, high), rules, conclusion in zip(scores, self.voters, self._conclusions, strict=True):
            if high >= floor and (all_compete or alive & rules):
                outcomes |= conclusion
        if outcomes.bit_count() > 1 and not unsure:
            outcomes = self.conclusion(self.decision(sure).prediction)
        return Outlook(outcomes, alive, sure, unsure if outcomes.bit_count() > 1 else 0, doubts, scores)

    def _sums(self, sure: NDArray[np.intp], unsure: NDArray[np.intp]) -> tuple[list[tuple[float, float]], float]:
        had, more = (
            np.bincount(self._sides[bits], self._sizes[bits], 2 * len(self._base)).tolist() for bits in (sure, unsure)
        )
        base = self._base.tolist()
        now = [start + had[2 * i + 1] - had[2 * i] for i, start in enumerate(base)]
        scores = [(score - more[2 * i], score + more[2 * i + 1]) for i, score in enumerate(now)]
        return scores, sum(had) + sum(more) + sum(map(abs, base))

    def _means(self, sure: NDArray[np.intp], unsure: NDArray[np.intp]) -> tuple[list[tuple[float, float]], float]:
        k, weights, scores = self.model.scoring.k, self.rules.weight, []
        by_class = (np.split(bits, bits.searchsorted(self._starts[1:-1])) for bits in (sure, unsure))
        for had, more in zip(*by_class, strict=True):
            best = weights[had[:k]].tolist()
            means = [sum(best) / max(1, len(best))] if best or self.model.scoring.all_compete or not len(more) else []
            # The extremes come from adding just the few heaviest, or just the few lightest.
            for extras in (weights[more[:k]], weights[more[: -k - 1 : -1]]):
                top = best
                for extra in extras.tolist():
                    top = sorted([*top, extra], reverse=True)[:k]
                    means.append(sum(top) / len(top))
            scores.append((min(means), max(means)))
        return scores, self._largest

    @cached_property
    def _largest(self) -> float:
        return float(self._sizes.max(initial=0))

    def matching(self, rules: int) -> Sequence[Rule]:
        if len(self.rules) <= FEW_RULES:
            return [self.rule(bit) for bit in members(rules & self.active)]
        return self.rules.take(as_positions(rules & self.active))

    def decision(self, matching: int) -> Decision:
        return vote(self.model, self.matching(matching))

    def foremost(self, rules: int) -> int:
        bits = as_positions(rules)
        return int(bits[self._sizes[bits].argmax()])

    def branches(self, state: State, outlook: Outlook) -> list[State]:
        bit = self.foremost(outlook.open)
        helps = bool(self._conclusions[self.labels[bit]] & state[self.outcome]) == (self.rules.weight[bit] >= 0)
        return self.split(state, bit, outlook)[:: 1 if helps else -1]

    def uncertainty(self, outlook: Outlook) -> float:
        """The points by which other classes could still pass the leader."""
        if not outlook.open:
            return 0.0
        leader = max(range(len(outlook.scores)), key=outlook.scores.__getitem__)
        floor = outlook.scores[leader][0]
        leads = sum(max(0.0, high - floor) for i, (_, high) in enumerate(outlook.scores) if i != leader)
        return leads + self._largest * outlook.open.bit_count() / (len(self.rules) + 1)
