"""Backward chaining: asking for a case one value at a time, and only until its answer is settled."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from rulebase.inference.decide import Decision
from rulebase.inference.explain import MISSES_SHOWN, VOTES_SHOWN, Json, Judge, start_of, step_of, tried
from rulebase.inference.links import FirstMatch, Link, Outlook, State, Weighted, as_mask, as_positions, halves
from rulebase.inference.regions import Categories, lowest, members
from rulebase.inference.space import Budget, Live, OutOfSteps, Space
from rulebase.model.conditions import Case, Condition, Op

RULES_SHOWN = 5
_PRIOR_ROWS = 2
"""An answer's chance is its share of the training rows that agree so far, drawn towards its share of all rows."""

Answers = dict[int, Any]
"""Input -> its cell."""


class Turn(NamedTuple):
    """What to do, given the answers so far."""

    ask: int | None
    prediction: str | None = None
    exact: bool = True
    """False where a search ran out of steps, so that the question may be needless."""


class Consultant:
    """Holds no answers itself, so one serves any number of consultations."""

    def __init__(self, space: Space, rows: Sequence[Case], steps: int) -> None:
        self.space, self.steps = space, steps
        self._all_rows = (1 << len(rows)) - 1
        self._rows: list[list[int]] = []
        self._shares: list[list[float]] = []
        for index in space.inputs:
            variable = space.variables[index]
            regions = np.array([variable.region(row[variable.column.name]) for row in rows], np.intp)
            self._rows.append([as_mask(regions == region) for region in range(variable.size)])
            prior = [1.0 if variable.familiar >> region & 1 else 0.1 for region in range(variable.size)]
            if isinstance(variable, Categories) and variable.unnamed:
                prior[-2] = len(variable.unnamed)
            counts = np.bincount(regions, minlength=variable.size) + np.array(prior) / sum(prior)
            self._shares.append((counts / counts.sum()).tolist())

    def state(self, answers: Answers) -> State:
        state = self.space.state()
        for index, cell in answers.items():
            state[index] = 1 << self.space.variables[index].region(cell)
        return state

    def turn(self, answers: Answers) -> Turn:
        space, state, budget = self.space, self.state(answers), Budget(self.steps)
        try:
            if conclusion := space.settled(state, budget):
                return Turn(None, space.variables[-1].example(lowest(conclusion)))
        except OutOfSteps:
            return Turn(self._ranked(state, answers)[0], exact=False)
        for index in self._ranked(state, answers):
            try:
                if space.matters(state, index, budget):
                    return Turn(index)
            except OutOfSteps:
                return Turn(index, exact=False)
        raise AssertionError("The conclusion is open, yet no input can change it.")

    def _ranked(self, state: State, answers: Answers) -> list[int]:
        """The open inputs, starting with the one whose answer is expected to leave least unsettled."""
        space, live = self.space, self.space.live(state)
        agreeing = self._all_rows
        for index in answers:
            agreeing &= self._rows[index][lowest(state[index])]
        before = {link.outcome: link.uncertainty(outlook) or 1.0 for link, outlook in live}

        def chance(index: int, regions: int) -> float:
            rows, shares = self._rows[index], self._shares[index]
            return sum((rows[r] & agreeing).bit_count() + _PRIOR_ROWS * shares[r] for r in members(regions))

        def left(after: Live) -> float:
            return sum(link.uncertainty(outlook) / before[link.outcome] for link, outlook in after)

        def expected(index: int) -> float:
            groups = space.answers(state, live, index)
            return sum(chance(index, each) * left(space.live(halves(state, index, each)[0])) for each in groups)

        return sorted(space.open_inputs(live), key=lambda index: round(expected(index), 9))

    def worth_knowing(self, answers: Answers, unknown: Sequence[int]) -> list[int]:
        """Of some inputs that were answered as missing, those whose values could change the conclusion."""
        state = self.state({index: cell for index, cell in answers.items() if index not in unknown})
        budget, idle = Budget(self.steps), []
        with suppress(OutOfSteps):
            for index in unknown:
                idle += [] if self.space.matters(state, index, budget) else [index]
        return [index for index in unknown if index not in idle]

    def why(self, answers: Answers, index: int) -> list[Json]:
        """The rules that wait for an input, and then those that wait for their conclusions, up the chain."""
        state, waited_for, steps = self.state(answers), {index}, []
        judge = self._judge(answers)
        for link, outlook in self.space.live(state)[::-1]:
            waiting = 0
            for variable, doubt in outlook.doubts:
                waiting |= doubt & outlook.open if variable in waited_for else 0
            if waiting:
                waited_for.add(link.outcome)
                rules = [tried(link.rule(bit), judge) for bit in _foremost(link, waiting, RULES_SHOWN)]
                step = step_of(link.model, Decision(None, None, None))
                steps.append(step | {"rules": rules, "rule_count": waiting.bit_count()})
        return steps

    def how(self, answers: Answers, prediction: str | None) -> list[Json]:
        """As `explain`'s steps, for the models that the answers settle. A rule is named only if it surely decides."""
        space, judge, steps = self.space, self._judge(answers), []
        for link, outlook in zip(space.links, space.look(self.state(answers)), strict=True):
            if link is space.links[-1]:
                steps.append(_how(link, outlook, prediction, judge))
            elif outlook.outcomes.bit_count() == 1:
                steps.append(
                    _how(link, outlook, space.variables[link.outcome].example(lowest(outlook.outcomes)), judge)
                )
        return steps

    def _judge(self, answers: Answers) -> Judge:
        space, state, cells = self.space, self.state(answers), dict(answers)
        for link, outlook in zip(space.links, space.look(state), strict=True):
            if outlook.outcomes.bit_count() == 1:
                cells[link.outcome] = space.variables[link.outcome].example(lowest(outlook.outcomes))
            state[link.outcome] = outlook.outcomes

        def judge(condition: Condition) -> tuple[Any, bool | None]:
            index, regions = space.tests[condition]
            holds = bool(state[index] & regions) if index in cells else None
            return holds if condition.op is Op.HAS else cells.get(index), holds

        return judge


def _foremost(link: Link, rules: int, most: int) -> list[int]:
    bits: list[int] = []
    while rules and len(bits) < most:
        bits.append(link.foremost(rules))
        rules ^= 1 << bits[-1]
    return bits


def _how(link: Link, outlook: Outlook, prediction: str | None, judge: Judge) -> Json:
    model, certain = link.model, outlook.alive == outlook.sure
    decision = link.decision(outlook.sure) if certain else Decision(prediction, None, None)
    step = step_of(model, decision)
    if isinstance(link, Weighted):
        if certain and not decision.scores:
            return step | {"rules": [tried(decision.rule, judge)] if decision.rule else []}
        return step | _points(link, outlook, prediction, judge)
    assert isinstance(link, FirstMatch)
    agreeing = dict(link.groups).get(link.conclusion(prediction), 0)
    backstop = link.decision(outlook.sure).rule
    might = (outlook.alive ^ outlook.sure) & agreeing
    ruled_out = (outlook.sure - 1) & ~outlook.alive & ~agreeing
    return step | {
        "rules": [tried(backstop, judge)] if backstop and backstop.label == prediction else [],
        "might": [tried(link.rule(bit), judge) for bit in _foremost(link, might, RULES_SHOWN)],
        "might_count": might.bit_count(),
        "missed": [tried(link.rule(bit), judge) for bit in islice(members(ruled_out), MISSES_SHOWN)],
        "missed_count": ruled_out.bit_count(),
    }


def _points(link: Weighted, outlook: Outlook, prediction: str | None, judge: Judge) -> Json:
    model = link.model
    counts = np.bincount(link.labels[as_positions(outlook.sure)], minlength=len(model.classes)).tolist()
    scores: list[Json] = []
    shown: list[Json] = []
    for place in sorted(range(len(counts)), key=lambda i: (model.classes[i] != prediction, -outlook.scores[i][1])):
        label, (least, most), voters = model.classes[place], outlook.scores[place], link.voters[place]
        if model.scoring.all_compete or outlook.alive & voters:
            figures = {"start": start_of(model, label), "rules": counts[place]}
            scores.append({"class": label, "score": least, "at_most": most, **figures})
            shown += [tried(link.rule(bit), judge) for bit in _foremost(link, outlook.sure & voters, VOTES_SHOWN)]
    return {"rules": shown, "scores": scores}
