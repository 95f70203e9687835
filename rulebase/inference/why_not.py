"""What kept a case from a class, and a change to the fewest columns that gives it."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

import numpy as np

from rulebase.inference.decide import decide, with_conclusions
from rulebase.inference.explain import (
    MISSES_SHOWN,
    Json,
    concluding,
    failures,
    in_play,
    judge_by,
    nearest_misses,
    tried,
)
from rulebase.inference.links import State
from rulebase.inference.regions import Categories, Ranges, members, with_cells
from rulebase.inference.space import Budget, OutOfSteps, Space
from rulebase.model.conditions import Case, Op
from rulebase.model.model import Model
from rulebase.model.rule_array import RuleArray
from rulebase.model.text import conjunction_text

OTHER_CHANGES_SHOWN = 5
"""Not every column is in the user's power to change, so where one is enough, others that would be are shown too."""


def why_not(model: Model, case: Case, label: str, steps: int) -> Json:
    """`possible` is None, or `fewest` is False, where the search ran out of steps."""
    already = decide(model, case).prediction == label
    result = {"class": label, "already": already, **_blockers(model, with_conclusions(model, case), label)}
    result |= {"possible": True, "fewest": True, "changes": [], "instead": [], "then": None, "steps": steps}
    if already:
        return result
    search = Search(Space(model), case, label, steps)
    try:
        found = search.any_change()
    except OutOfSteps:
        found, result["possible"] = None, None
    else:
        result["possible"] = found is not None
    if result["possible"] is not False:
        found, result["fewest"] = search.fewest(found)
    if found is None:
        return result
    changes, changed = search.verified(found)
    _, probability, rule, _ = decide(model, changed)
    then = {"case": changed, "prediction": label, "probability": probability, "rule": rule and rule.name}
    others = search.single_changes(search.changed(found)[0]) if len(changes) == 1 else ()
    instead = [search.verified(other)[0][0] for other in islice(others, OTHER_CHANGES_SHOWN)]
    return result | {"possible": True, "changes": changes, "instead": instead, "then": then}


def _blockers(model: Model, case: Case, label: str) -> Json:
    rules = RuleArray.of(model.rules)
    own = in_play(model, rules) & concluding(rules, label)
    blocked, count = nearest_misses(rules, own, case)
    matched = np.flatnonzero(own & (failures(rules, case) == 0))
    outranked = [] if model.weighted else [tried(rule, judge_by(case)) for rule in rules.take(matched[:MISSES_SHOWN])]
    is_default = bool(model.default and model.default.label == label and not model.scoring.all_compete)
    return {"blocked": blocked, "blocked_count": count, "outranked": outranked, "is_default": is_default}


class Search:
    """A change is a state with one region for each input."""

    def __init__(self, space: Space, case: Case, label: str, steps: int) -> None:
        self.space, self.case, self.label, self.steps = space, case, label, steps
        self.goal = space.links[-1].conclusion(label)
        self.now = space.state(case)
        self.ranges = self._ranges()

    def _ranges(self) -> list[State]:
        """The values that a change may use, from the most natural to any at all.

        Blanking a cell stops nearly every rule, so it is the last resort unless the rules speak of missing values.
        """
        space = self.space
        presence = {c.column for c in space.tests if c.op in (Op.MISSING, Op.KNOWN)}
        familiar, practical, anything = ([*space.state()[:-1], self.goal] for _ in range(3))
        for index in space.inputs:
            variable = space.variables[index]
            familiar[index] = practical[index] = variable.familiar | self.now[index]
            if variable.column.name in space.open_columns:
                practical[index] |= variable.known
            elif isinstance(variable, Categories) and len(variable.column.values) == 1:  # a tick, or else nothing
                familiar[index] = practical[index] = familiar[index] | variable.missing
            if variable.column.name in presence:
                practical[index] |= variable.missing
        return [familiar, practical, anything]

    def changed(self, state: State) -> list[int]:
        return [index for index in self.space.inputs if not state[index] & self.now[index]]

    def any_change(self) -> State | None:
        """Some change from which no column can be left out. Afterwards `ranges` holds just those to search."""
        _, practical, anything = self.ranges
        self.ranges.pop()
        found = self._within(practical, len(self.now), Budget(self.steps))
        if found is None and anything != practical:
            self.ranges = [anything]
            found = self._within(anything, len(self.now), Budget(self.steps))
        for index in self.changed(found) if found else ():
            if found and self._gives(undone := _with(found, index, self.now[index])):
                found = undone
        return found

    def fewest(self, found: State | None) -> tuple[State | None, bool]:
        """Try one column, then two, and so on. Also whether that showed that no fewer will do."""
        budget, most, ruled_out = Budget(self.steps), len(self.changed(found) if found else self.space.inputs), 0
        with suppress(OutOfSteps):
            for size in range(1, most + 1):
                for allowed in dict.fromkeys(map(tuple, self.ranges)):
                    if better := self._within(list(allowed), size, budget):
                        return better, True
                ruled_out = size
        return found, found is not None and ruled_out >= most - 1

    def _within(self, allowed: State, size: int, budget: Budget) -> State | None:
        now = self.now

        def steer(branches: list[State]) -> Iterable[State]:
            for state in branches:
                if (changed := len(self.changed(state))) < size:
                    yield state
                elif changed == size:
                    yield [regions & kept or regions for regions, kept in zip(state, now, strict=True)]

        found = self.space.find(allowed, budget, steer=steer)
        return found and [self._nearest_first(index, regions)[0] for index, regions in enumerate(found)]

    def _nearest_first(self, index: int, regions: int) -> list[int]:
        variable, here = self.space.variables[index], self.now[index].bit_length() - 1
        ordinary = variable.familiar | self.now[index]
        far = variable.size if isinstance(variable, Ranges) else 1  # all other categories are equally far
        return [
            1 << r for r in sorted(members(regions), key=lambda r: (not ordinary >> r & 1, min(far, abs(r - here))))
        ]

    def _gives(self, state: State) -> bool:
        return self.space.look(state)[-1].outcomes == self.goal

    def single_changes(self, apart_from: int) -> Iterator[State]:
        """For each other input that can give the class alone, such a change, as far as the steps allow."""
        budget = Budget(self.steps)
        with suppress(OutOfSteps):
            for index in self.space.inputs:
                allowed = _with([*self.now[:-1], self.goal], index, self.ranges[-1][index])
                if index != apart_from and (found := self._within(allowed, 1, budget)):
                    yield found

    def verified(self, state: State) -> tuple[list[Json], Case]:
        """The changes and the changed case, once `decide` has confirmed it."""
        cells = self._closest(state)
        changed = with_cells(self.case, {self.space.variables[index]: cell for index, cell in cells.items()})
        if decide(self.space.model, changed).prediction != self.label:
            raise AssertionError(f"A change that was found for '{self.label}' does not give it.")
        return [self._described(changed, index) for index in cells], changed

    def _closest(self, state: State) -> dict[int, Any]:
        """For each changed input, the value nearest to the present one that still gives the class."""
        cells = {}
        for index in self.changed(state):
            variable = self.space.variables[index]
            choices = self._nearest_first(index, self.ranges[-1][index])
            state = next(moved for regions in choices if self._gives(moved := _with(state, index, regions)))
            if state[index] != self.now[index]:
                cells[index] = variable.example(state[index].bit_length() - 1, self.case[variable.column.name])
        return cells

    def _described(self, changed: Case, index: int) -> Json:
        """One change, with the other values that would do as well, given the rest of the changes."""
        variable, state = self.space.variables[index], self.space.state(changed)
        name = variable.column.name
        before, after = self.case[name], changed[name]
        if variable.item is not None:
            return {
                "column": name,
                "item": variable.item,
                "from": variable.item not in after,
                "to": variable.item in after,
            }
        change = {"column": name, "from": before, "to": after}

        def works(region: int) -> bool:
            return 0 <= region < variable.size - 1 and self._gives(_with(state, index, 1 << region))

        if isinstance(variable, Categories):
            regions = set(filter(works, range(variable.size)))
            others = [each for each in variable.column.values if variable.region(each) in regions and each != after]
            return change | {"unseen": after == variable.unseen, "alternatives": others}
        if isinstance(variable, Ranges) and after is not None:
            first = last = variable.region(after)
            while works(first - 1):
                first -= 1
            while works(last + 1):
                last += 1
            return change | {"range": conjunction_text(variable.bounds(first, last))}
        return change


def _with(state: State, index: int, regions: int) -> State:
    return [*state[:index], regions, *state[index + 1 :]]
