"""Every case that a chain of models can meet, and exact searches through them, bounded by a count of steps."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from rulebase.inference.batch import require_classifier
from rulebase.inference.links import FirstMatch, Link, Outlook, State, Test, Weighted, halves
from rulebase.inference.regions import Categories, Variable, lowest, members, variables_of, with_cells
from rulebase.model.conditions import Case, Condition, Op
from rulebase.model.model import Model

Live = list[tuple[Link, Outlook]]
"""The models whose conclusion is open and bears on the last one's, which comes first."""


class OutOfSteps(Exception):
    """A search reached its bound, so nothing follows from its having found nothing."""


@dataclass
class Budget:
    steps: int

    def spend(self) -> None:
        self.steps -= 1
        if self.steps < 0:
            raise OutOfSteps


class Space:
    """The variables are the inputs, and then each model's conclusion. A state's masks for those are its goals."""

    def __init__(self, model: Model) -> None:
        require_classifier(model)
        self.model = model
        conditions: dict[str, list[Condition]] = {}
        for condition in dict.fromkeys(c for link in model.chain for c in link.conditions):
            conditions.setdefault(condition.column, []).append(condition)
        self.variables = [each for column in model.inputs for each in variables_of(column, conditions[column.name])]
        self.inputs = range(len(self.variables))
        self.open_columns = {name for link in model.chain for name in link.open_columns}
        """Those whose values are known only from the rules that name them."""
        for link in model.chain:
            named = [value for condition in conditions.get(link.target, ()) for value in condition.values]
            self.variables.append(Categories(link.conclusion, [*link.classes, *named]))
        self.outcome = len(self.variables) - 1
        self._indices = {(each.column.name, each.item): i for i, each in enumerate(self.variables[:-1])}
        self.tests = {condition: self._test(condition) for group in conditions.values() for condition in group}
        self.links: list[Link] = [
            (Weighted if link.weighted else FirstMatch)(link, self.variables, outcome, self.tests)
            for outcome, link in enumerate(model.chain, len(self.inputs))
        ]

    def _test(self, condition: Condition) -> Test:
        index = self._indices[condition.column, str(condition.value) if condition.op is Op.HAS else None]
        return index, self.variables[index].mask(condition)

    def state(self, case: Case | None = None) -> State:
        """All the cases that agree with this one on the columns that it gives."""
        state = [variable.everything for variable in self.variables]
        for index in self.inputs:
            if case and (variable := self.variables[index]).column.name in case:
                state[index] = 1 << variable.region(case[variable.column.name])
        return state

    def example(self, state: State) -> dict[str, Any]:
        """One case of a state, with familiar values where it allows them."""
        cells: dict[Variable, Any] = {
            variable: variable.example(lowest(regions & variable.familiar or regions))
            for variable, regions in zip(self.variables[: len(self.inputs)], state, strict=False)
        }
        return with_cells({}, cells)

    def look(self, state: State) -> list[Outlook]:
        """Each model's outlook, given what those before it can conclude. Goals play no part."""
        state, outlooks = state.copy(), []
        for link in self.links:
            outlooks.append(link.look(state))
            state[link.outcome] = outlooks[-1].outcomes
        return outlooks

    def live(self, state: State) -> Live:
        needed, live = {self.outcome}, []
        for link, outlook in zip(self.links[::-1], self.look(state)[::-1], strict=True):
            if link.outcome in needed and outlook.open:
                live.append((link, outlook))
                needed.update(index for index, doubt in outlook.doubts if doubt & outlook.open)
        return live

    def open_inputs(self, live: Live) -> list[int]:
        """The inputs that some open rule is waiting for."""
        waiting = {index for _, outlook in live for index, doubt in outlook.doubts if doubt & outlook.open}
        return sorted(waiting.intersection(self.inputs))

    def answers(self, state: State, live: Live, index: int) -> list[int]:
        """An input's regions, in groups that the open rules cannot tell apart."""
        tests = [(link.passing[index].by_region, outlook.open) for link, outlook in live if index in link.passing]
        groups: dict[tuple[int, ...], int] = {}
        for region in members(state[index]):
            key = tuple(by_region[region] & rules for by_region, rules in tests)
            groups[key] = groups.get(key, 0) | 1 << region
        return list(groups.values())

    def find(
        self,
        state: State,
        budget: Budget,
        links: Sequence[Link] | None = None,
        steer: Callable[[list[State]], Iterable[State]] = iter,
        dead_end: Callable[[Link, Outlook], object] | None = None,
    ) -> State | None:
        """A part of a state in which every case meets the goals, or None if no case does.

        `steer` may reorder, narrow or drop branches. `dead_end` hears why each hopeless one failed.
        """
        stack = [state]
        while stack:
            budget.spend()
            state = stack.pop()
            narrowed, unmet = state.copy(), None
            for link in links or self.links:
                outlook = link.look(narrowed)
                narrowed[link.outcome] &= outlook.outcomes
                if not narrowed[link.outcome]:
                    if dead_end:
                        dead_end(link, outlook)
                    break
                if narrowed[link.outcome] != outlook.outcomes:
                    unmet = link, outlook
            else:
                if unmet is None:
                    return narrowed
                stack += list(steer(unmet[0].branches(narrowed, unmet[1])))[::-1]
        return None

    def settled(self, state: State, budget: Budget) -> int | None:
        """The one conclusion that every case of a state gets, if there is just one."""
        outcomes = self.look(state)[-1].outcomes
        if outcomes.bit_count() == 1:
            return outcomes
        one = self.look([regions & -regions for regions in state])[-1].outcomes
        return None if self.find([*state[:-1], outcomes & ~one], budget) else one

    def matters(self, state: State, index: int, budget: Budget) -> bool:
        """Whether two cases of a state that differ in this input alone get different conclusions."""
        stack = [state]
        while stack:
            budget.spend()
            state = stack.pop()
            live = self.live(state)
            if index not in self.open_inputs(live):
                continue
            if parts := self._split_elsewhere(state, live, index):
                stack += parts[::-1]
                continue
            seen = set()
            for regions in self.answers(state, live, index):
                budget.spend()
                seen.add(self.look(halves(state, index, regions)[0])[-1].outcomes)
                if len(seen) > 1:
                    return True
        return False

    def _split_elsewhere(self, state: State, live: Live, index: int) -> list[State]:
        """Split on another input: first so that rules on this one may match, then so that the others do not."""
        for on_this_one in (True, False):
            for link, outlook in live:
                others = [(i, doubt) for i, doubt in outlook.doubts if i != index and i in self.inputs]
                rules = 0
                for _, doubt in others:
                    rules |= doubt & outlook.open
                if on_this_one:
                    rules &= dict(outlook.doubts).get(index, 0)
                if rules:
                    parts = link.split(state, link.foremost(rules), outlook._replace(doubts=others))
                    return parts if on_this_one else parts[::-1]
        return []
