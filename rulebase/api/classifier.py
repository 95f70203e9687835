"""A model held in memory, for programs that ask it one case at a time."""

from bisect import bisect_right
from collections.abc import Mapping
from typing import Any

from rulebase.inference.links import Link
from rulebase.inference.regions import Ranges
from rulebase.inference.space import Space
from rulebase.ingest.queries import read_case, read_cell
from rulebase.model.columns import Column, Kind
from rulebase.model.model import FEW_RULES, Model

_REMEMBERED = 4096
"""Cells a column, and answers a model."""
_LARGEST = 2.0**53


class Cells(dict[Any, int]):
    """A column's cells -> the rules of the whole chain that each passes. Text is read once and remembered."""

    def __init__(self, classifier: "Classifier", column: Column, indices: list[int]) -> None:
        self.column = column
        self._variables = [(classifier.space.variables[index], classifier.passing(index)) for index in indices]
        variable, self.by_region = self._variables[0]
        plain = isinstance(variable, Ranges) and column.kind is Kind.NUMBER and not column.missing_numbers
        self.starts: list[float] | None = getattr(variable, "starts", None) if plain else None

    def __missing__(self, given: str | None) -> int:
        if len(self) >= _REMEMBERED:
            self.clear()
        rules = self[given] = self.passed(read_cell(self.column, given))
        return rules

    def passed(self, cell: Any) -> int:
        rules = -1
        for variable, by_region in self._variables:
            rules &= by_region[variable.region(cell)]
        return rules


class Classifier:
    """Call it with a dict, which it reads as `classify` does, for `prediction`, `probability` and `rule`.

    Each cell picks out the set of rules that it passes, as a bit mask; the rules that match are in every such set.
    """

    def __init__(self, model: Model) -> None:
        self.model = model
        self.space = space = Space(model)
        self._offsets = [0]
        for link in space.links:
            self._offsets.append(self._offsets[-1] + len(link.rules) + 1)
        self._columns = []
        for column in model.inputs:
            cells = Cells(self, column, [index for index in space.inputs if space.variables[index].column is column])
            self._columns.append((column.name, cells.starts, cells.by_region, cells))
        self._links: list[tuple[Link, int, bool, list[int], dict[int, dict[str, Any]]]] = [
            (link, offset, link.model.weighted, self.passing(link.outcome), {})
            for link, offset in zip(space.links, self._offsets, strict=False)
        ]

    def __repr__(self) -> str:
        return f"<classifier {self.model.reference}>"

    def passing(self, index: int) -> list[int]:
        """For each region of a variable, the rules that it passes, each model's bits after the last's."""
        return [
            sum(
                (link.passing[index].by_region[region] if index in link.passing else link.active) << offset
                for link, offset in zip(self.space.links, self._offsets, strict=False)
            )
            for region in range(self.space.variables[index].size)
        ]

    def __call__(self, case: Mapping[str, Any]) -> dict[str, Any]:
        rules = -1
        if type(case) is dict:  # other mappings may invent a value for a column that is left out
            try:
                for name, starts, by_region, cells in self._columns:
                    cell = case[name]
                    kind = type(cell)
                    if kind is str or cell is None:
                        rules &= cells[cell]
                    elif starts is not None and (kind is float or kind is int) and -_LARGEST < cell < _LARGEST:
                        rules &= by_region[bisect_right(starts, cell)]
                    else:
                        rules &= cells.passed(read_cell(cells.column, cell))
            except KeyError:
                rules = self._read_slowly(case)
        else:
            rules = self._read_slowly(case)
        for link, offset, weighted, by_region, answers in self._links:
            own = rules >> offset & link.active
            key = own if weighted else (own & -own).bit_length()
            if (answer := answers.get(key)) is None:
                answer = _answer(link, own)
                if len(answers) < _REMEMBERED and (not weighted or len(link.rules) <= FEW_RULES):
                    answers[key] = answer
            if link.model is not self.model:
                rules &= by_region[self.space.variables[link.outcome].region(answer["prediction"])]
        return answer.copy()  # type: ignore[union-attr]

    def _read_slowly(self, given: Mapping[str, Any]) -> int:
        case, rules = read_case(given, self.model.inputs, self.model.inputs), -1
        for name, _, _, cells in self._columns:
            rules &= cells.passed(case[name])
        return rules


def _answer(link: Link, matching: int) -> dict[str, Any]:
    prediction, probability, rule, _ = link.decision(matching)
    return {"prediction": prediction, "probability": probability, "rule": rule and rule.name}
