"""A selection of a model's rules, with their measures, as text, rows or JSON."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from rulebase.model.html import rules_html
from rulebase.model.json_form import model_head, rule_json
from rulebase.model.measures import MEASURES, Evidence, measure
from rulebase.model.model import Model, Strategy
from rulebase.model.rule_array import RuleArray
from rulebase.model.rules import Rule
from rulebase.model.text import conjunction_text

if TYPE_CHECKING:
    from rulebase.inference.evidence import Usage

_CLASS_MEASURES = ("support", "confidence", "lift")
_RULES_IN_REPR = 30


@dataclass(frozen=True, repr=False)
class Listing:
    """Iterating gives the `Rule`s; `str` gives the rule language."""

    model: Model
    rules: RuleArray
    filtered: bool = False
    usage: "Usage | None" = None

    def __len__(self) -> int:
        return len(self.rules)

    def __iter__(self) -> Iterator[Rule]:
        return iter(self.rules)

    def __str__(self) -> str:
        return "\n".join(self.lines())

    def __repr__(self) -> str:
        start = Listing(self.model, self.rules[:_RULES_IN_REPR], filtered=True)
        rest = len(self) - len(start)
        return f"{start}\n... and {rest:,} more, which print() shows." if rest else str(self)

    def _repr_html_(self) -> str:
        return rules_html(self.model, self.rules)

    def lines(self) -> Iterator[str]:
        """A part of a model gets no header and no default, so that it cannot pass for the whole."""
        from rulebase.model.language.printer import model_lines, rule_line

        return (rule_line(self.model, rule) for rule in self.rules) if self.filtered else model_lines(self.model)

    def rows(self) -> Iterator[dict[str, Any]]:
        """Flat rows for a table, ending with the default unless filtered."""
        model = self.model
        any_disabled, any_comment = not self.rules.enabled.all(), bool(self.rules.comments)

        def row(rule: Rule, figures: dict[str, Any]) -> dict[str, Any]:
            return {
                "id": rule.name,
                "if": conjunction_text(rule.conditions),
                "then": conjunction_text(rule.consequent) or rule.label,
                **({"weight": rule.weight} if model.weighted else {}),
                **({"probability": rule.probability} if model.strategy is Strategy.FIRST_MATCH else {}),
                **({"enabled": rule.enabled} if any_disabled else {}),
                "matched": rule.matched,
                "correct": rule.correct,
                **figures,
                **({"comment": rule.comment} if any_comment else {}),
            }

        if not self.filtered:
            for label, points in model.scoring.base:
                blank = dict.fromkeys(self._measures)
                yield row(Rule(0, (), label, weight=points), blank) | {"id": "start"}
        yield from map(row, self.rules, self._figures(self.rules))
        if model.default and not self.filtered and not (model.weighted and model.scoring.all_compete):
            yield row(model.default, self._default_figures())

    def json_head(self) -> dict[str, Any]:
        return model_head(self.model) | ({"default_usage": self._default_figures()} if self.usage else {})

    def json_rules(self) -> Iterator[dict[str, Any]]:
        for rule, figures in zip(self.rules, self._figures(self.rules), strict=True):
            yield rule_json(rule) | {key: None if value == math.inf else value for key, value in figures.items()}

    def to_json(self) -> dict[str, Any]:
        return self.json_head() | {"rules": list(self.json_rules())}

    @property
    def _measures(self) -> Sequence[str]:
        return list(MEASURES) if self.model.strategy is Strategy.ASSOCIATION else _CLASS_MEASURES

    def _default_figures(self) -> dict[str, Any]:
        return next(self._figures(RuleArray.of([self.model.default or Rule(0, ())])))

    def _figures(self, rules: RuleArray) -> Iterator[dict[str, Any]]:
        ids = np.append(RuleArray.of(self.model.rules).id, 0) if self.usage else rules.id[:0]
        order = np.argsort(ids)
        for start in range(0, len(rules), 10_000):
            part = rules[start : start + 10_000]
            evidence = Evidence.of(self.model, part)
            arrays: dict[str, Any] = {name: measure(name, evidence) for name in self._measures}
            if self.usage:
                places = order[np.searchsorted(ids, part.id, sorter=order)]
                arrays |= {name: counts[places] for name, counts in self.usage._asdict().items()}
            for values in zip(*(array.tolist() for array in arrays.values()), strict=True):
                yield {name: None if math.isnan(value) else value for name, value in zip(arrays, values, strict=True)}
