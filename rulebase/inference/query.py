"""A model as SQL: a few steps, each adding named values to the rows of the one before.

Batches run these steps in DuckDB, and `export --to sql` prints them in the portable form.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from rulebase.database import balanced, identifier, literal
from rulebase.feedback import notice
from rulebase.inference.decide import FLOOR, MARGIN, heaviest_first
from rulebase.model.columns import Value, name_key
from rulebase.model.conditions import Condition
from rulebase.model.model import Model, Strategy
from rulebase.model.rules import DEFAULT_ID, Rule, rule_name
from rulebase.table import conjunction_sql

Step = dict[str, str]
"""Quoted name -> expression."""

ANSWER = ("prediction", "probability", "rule")

OUT = "-1e300"
"""The score of a class that does not compete. NULL would spread through the comparisons."""

_WEIGHT_WIDTH = 25  # a sign, 18 digits, a point and an exponent of up to three digits


@dataclass(frozen=True)
class Query:
    model: Model
    cells: Mapping[str, str]
    """The SQL for each column that is not under its own name."""
    prefix: str
    """Keeps this model's values apart from the input's columns and from other models'."""
    portable: bool = False
    """Only SQL that DuckDB, SQLite and PostgreSQL share."""
    enums: bool = False
    """Whether a choice among texts is of an ENUM type."""
    test: Callable[[Condition], str] | None = None
    """The SQL for a condition, where it is not the usual test of a cell."""
    remark: Callable[[Rule], str] | None = None
    """One line to print above a rule, as a comment."""

    def name(self, what: str, position: int | str = "") -> str:
        return identifier(f"{self.prefix}{what}{position}")

    def steps(self) -> list[Step]:
        """They end with `prediction`, `probability` and `rule`, all NULL for "no decision"."""
        return self._tally() + self.vote() if self.model.weighted else self._first_match()

    def _first_match(self) -> list[Step]:
        rules = [rule for rule in self.model.rules if rule.enabled]
        place = self._case([(rule, str(index + 1)) for index, rule in enumerate(rules)], str(len(rules) + 1))
        outcomes = [_outcome(rule) for rule in [*rules, self.model.default]]
        answer = {
            self.name(what): self._pick(self.name("place"), [outcome[what] for outcome in outcomes])
            for what in outcomes[0]
        }
        return [{self.name("place"): place}, answer]

    def _tally(self) -> list[Step]:
        """For each class: its `sum`, its `ties` and the name of its `heaviest` matching rule."""
        voting = heaviest_first(self.model.rules)
        first: Step = {}
        second: Step = {}
        for index, label in enumerate(self.model.classes):
            rules = [rule for rule in voting if rule.label == label]
            names = [(rule, literal(rule.name)) for rule in rules]
            first[self.name("heaviest", index)] = self._case(names, "CAST(NULL AS TEXT)")
            if self._has_ties:
                first[self.name("ties", index)] = self._sum([(rule, rule.tie_weight) for rule in rules])
            if self.model.strategy is Strategy.WEIGHTED_SUM:
                first[self.name("sum", index)] = self._sum([(rule, rule.weight or 0.0) for rule in rules])
            else:
                first[self.name("weights", index)] = self._weights_text(rules)
                second[self.name("sum", index)] = self._mean_of_best(self.name("weights", index), len(rules))
        return [first, second] if second else [first]

    def vote(self) -> list[Step]:
        """From the tallies to the answer, leaving each class's `score` on the way."""
        model, name = self.model, self.name
        classes = range(len(model.classes))
        base = dict(model.scoring.base) if model.strategy is Strategy.WEIGHTED_SUM else {}
        scores: Step = {}
        for index, label in enumerate(model.classes):
            score = f"{literal(base[label])} + {name('sum', index)}" if label in base else name("sum", index)
            if not model.scoring.all_compete:
                score = f"CASE WHEN {name('heaviest', index)} IS NULL THEN {OUT} ELSE {score} END"
            scores[name("score", index)] = f"CAST({score} AS DOUBLE PRECISION)"
        top = name("top")
        steps = [scores, {top: self._greatest(list(scores))}]
        wins = [_reaches(score, top) for score in scores]
        if self._has_ties:
            tied = {name("tied", i): f"CASE WHEN {wins[i]} THEN {name('ties', i)} ELSE {OUT} END" for i in classes}
            steps += [tied, {name("top_tied"): self._greatest(list(tied))}]
            wins = [_reaches(each, name("top_tied")) for each in tied]
        choices = " ".join(f"WHEN {wins[index]} THEN {index + 2}" for index in classes)
        steps.append({name("winner"): f"CASE WHEN {top} = {OUT} THEN 1 {choices} END"})
        default, no_rule = _outcome(model.default), literal(rule_name(DEFAULT_ID))
        heaviest = " ".join(f"WHEN {i + 2} THEN coalesce({name('heaviest', i)}, {no_rule})" for i in classes)
        answer = {
            "prediction": self._pick(name("winner"), [default["prediction"], *map(literal, model.classes)]),
            "probability": f"CASE {name('winner')} WHEN 1 THEN {default['probability']} ELSE {self._softmax()} END",
            "rule": f"CASE {name('winner')} WHEN 1 THEN {default['rule']} {heaviest} END",
        }
        return [*steps, {name(what): sql for what, sql in answer.items()}]

    @property
    def _has_ties(self) -> bool:
        rules = self.model.rules
        return bool(rules.tie_weight.any()) if hasattr(rules, "tie_weight") else any(r.tie_weight for r in rules)

    def _softmax(self) -> str:
        scoring, top = self.model.scoring, self.name("top")
        if scoring.scale is None:
            return "NULL"
        size = f"CASE WHEN abs({top}) > {FLOOR} THEN abs({top}) ELSE 1 END"
        scale = literal(scoring.scale) + (f" / {size}" if scoring.relative else "")
        terms = []
        for index in range(len(self.model.classes)):
            score = self.name("score", index)
            if not scoring.all_compete:
                score = f"CASE WHEN {score} > {OUT} THEN {score} WHEN {top} < 0 THEN {top} ELSE 0 END"
            power = f"({score} - {top}) * {scale}"
            terms.append(f"CASE WHEN {power} < -700 THEN 0 ELSE exp({power}) END")  # PostgreSQL fails on underflow
        return f"1 / ({balanced(terms, '+')})"

    def _test(self, rule: Rule) -> str:
        if self.test and rule.conditions:
            return " AND ".join(map(self.test, rule.conditions))
        return conjunction_sql(rule.conditions, self.cells)

    def _remark(self, rule: Rule) -> str:
        return f"\n  -- {self.remark(rule)}" if self.remark else ""

    def _case(self, results: Sequence[tuple[Rule, str]], otherwise: str) -> str:
        branches = "".join(f"{self._remark(rule)}\n  WHEN {self._test(rule)} THEN {result}" for rule, result in results)
        return f"CASE{branches}\n  ELSE {otherwise}\nEND" if results else otherwise

    def _sum(self, weights: Sequence[tuple[Rule, float]]) -> str:
        terms = [
            f"\n  CASE WHEN {self._test(rule)} THEN {_double(weight)} ELSE 0 END" for rule, weight in weights if weight
        ]
        return balanced(terms, "+") or "0"

    def _weights_text(self, rules: Sequence[Rule]) -> str:
        """The matching weights, heaviest first, in slots of one width: SQL's only portable list."""
        terms = [
            f"\n  CASE WHEN {self._test(rule)} THEN '{rule.weight:>{_WEIGHT_WIDTH}.17e}' ELSE '' END" for rule in rules
        ]
        return balanced(terms, "||") or "CAST('' AS TEXT)"

    def _mean_of_best(self, text: str, rule_count: int) -> str:
        slots = range(min(self.model.scoring.k, rule_count))
        best = [
            f"coalesce(CAST(nullif(substr({text}, {slot * _WEIGHT_WIDTH + 1}, {_WEIGHT_WIDTH}), '') "
            "AS DOUBLE PRECISION), 0)"
            for slot in slots
        ]
        filled = f"length(substr({text}, 1, {len(slots) * _WEIGHT_WIDTH})) / {_WEIGHT_WIDTH}"
        return f"({balanced(best, '+')}) / coalesce(nullif({filled}, 0), 1)" if best else "0"

    def _pick(self, position: str, choices: Sequence[str]) -> str:
        """The choice at a position counted from 1."""
        if self.enums and (texts := [choice for choice in dict.fromkeys(choices) if choice.startswith("'")]):
            return f"CAST([{', '.join(choices)}] AS ENUM({', '.join(texts)})[])[{position}]"
        if not self.portable:
            return f"[{', '.join(choices)}][{position}]"
        branches = "".join(f"\n  WHEN {index + 1} THEN {choice}" for index, choice in enumerate(choices))
        return f"CASE {position}{branches}\nEND"

    def _greatest(self, values: Sequence[str]) -> str:
        if not self.portable or len(values) == 1:
            return f"greatest({', '.join(values)})" if len(values) > 1 else values[0]
        branches = (
            f"WHEN {' AND '.join(f'{value} >= {later}' for later in values[index + 1 :])} THEN {value}"
            for index, value in enumerate(values[:-1])
        )
        return f"CASE {' '.join(branches)} ELSE {values[-1]} END"


def _reaches(value: str, top: str) -> str:
    return f"{value} >= {top} - {MARGIN} * abs({top}) - {FLOOR}"


def _double(value: float) -> str:
    """Small whole numbers stay readable; large ones could overflow an integer sum."""
    return literal(value) if abs(value) < 2**16 else f"{value:.17e}"


def _outcome(rule: Rule | None) -> dict[str, str]:
    def sql(value: Value | None, sql_type: str) -> str:
        return f"CAST(NULL AS {sql_type})" if value is None else literal(value)

    return {
        "prediction": sql(rule and rule.label, "TEXT"),
        "probability": sql(rule and rule.probability, "DOUBLE PRECISION"),
        "rule": sql(rule and rule.name, "TEXT"),
    }


def apply(steps: Sequence[Step], relation: str) -> str:
    """A relation with the steps' values added."""
    for step in steps:
        relation = f"(SELECT *, {', '.join(f'{sql} AS {name}' for name, sql in step.items())} FROM {relation})"
    return relation


def answer_names(input_names: Sequence[str], usual_names: Sequence[str] = ANSWER) -> list[str]:
    """An input column is never overwritten: the answer takes a longer name instead."""
    taken = {name_key(str(name)) for name in input_names}
    names = []
    for usual in usual_names:
        name = usual
        while name in taken:
            name = f"rulebase_{name}"
        if name != usual:
            notice(f"The input has a column '{usual}', so the answer's {usual} is in '{name}'.")
        names.append(name)
    return names
