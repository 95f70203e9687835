"""Models as JSON values."""

from typing import Any

from rulebase.model.model import Model
from rulebase.model.rules import Rule


def model_head(model: Model) -> dict[str, Any]:
    """Every key of a model's JSON but `rules`."""
    return {
        "model": model.name,
        "version": model.version,
        "algorithm": model.record.algorithm or None,
        "target": model.target or None,
        "strategy": model.strategy.value,
        "default": model.default.label if model.default else None,
        "size": model.size,
    }


def rule_json(rule: Rule) -> dict[str, Any]:
    conclusion = {"consequent": [c.to_json() for c in rule.consequent]} if rule.consequent else {"label": rule.label}
    return {
        "id": rule.name,
        "conditions": [condition.to_json() for condition in rule.conditions],
        **conclusion,
        "matched": rule.matched,
        "correct": rule.correct,
        "probability": rule.probability,
    }
