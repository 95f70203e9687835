"""Models as JSON values, which carry every parameter."""

import math
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from rulebase.errors import RulebaseError, suggestion
from rulebase.model.columns import BASKET, Column, Kind, usual_missing
from rulebase.model.conditions import Condition, Op
from rulebase.model.model import OPEN_COLUMNS, Model, Record, Scoring, Strategy
from rulebase.model.rules import DEFAULT_ID, NO_ID, NO_WEIGHT, Rule, rule_id

_READING = ("spellings", "missing", "keep_case")
_TYPE_NAMES = {str: "text", float: "a number", int: "a whole number", bool: "true or false", list: "a list"}
_REQUIRED: Any = object()
Part = TypeVar("Part")


def model_json(model: Model) -> dict[str, Any]:
    return model_head(model) | {"rules": [rule_json(rule) for rule in model.rules]}


def model_head(model: Model) -> dict[str, Any]:
    """Every key of a model's JSON but `rules`."""
    reading = model.conclusion.to_json()
    return {
        "model": model.name,
        "version": model.version,
        "algorithm": model.record.algorithm or None,
        "target": model.target or None,
        "strategy": model.strategy.value,
        "default": model.default.label if model.default else None,
        "size": model.size,
        "default_rule": rule_json(model.default) if model.default else None,
        "classes": list(model.classes),
        "class_reading": {key: _plain(reading[key]) for key in _READING},
        "scoring": model.scoring._asdict() | {"base": dict(model.scoring.base)},
        "rows": model.record.rows,
        "class_counts": dict(model.record.class_counts),
        "comment": model.comment,
        "columns": [{key: _plain(entry) for key, entry in column.to_json().items()} for column in model.columns],
        "open_columns": model.open_columns,
        "upstream": [model_json(upstream) for upstream in model.upstream],
    }


def rule_json(rule: Rule) -> dict[str, Any]:
    """Keys after `probability` appear only where they say something."""
    conclusion = {"consequent": [c.to_json() for c in rule.consequent]} if rule.consequent else {"label": rule.label}
    data: dict[str, Any] = {
        "id": rule.name,
        "conditions": [condition.to_json() for condition in rule.conditions],
        **conclusion,
        "matched": rule.matched,
        "correct": rule.correct,
        "probability": rule.probability,
    }
    for name in ("concluded", "weight", "tie_weight", "enabled", "comment"):
        if (value := getattr(rule, name)) != Rule._field_defaults[name]:
            data[name] = value
    return data | {"others": dict(rule.others)} if rule.others else data


def model_from_json(data: Any) -> Model:
    """Only the types are checked. `import` checks the meaning, by reading the model's printed form."""
    strategy = _choice(Strategy, _get(data, "strategy", str, Strategy.FIRST_MATCH.value), "strategy")
    target = _get(data, "target", str, "" if strategy is Strategy.ASSOCIATION else _REQUIRED)
    reading = _column({**_get(data, "class_reading", dict, {}), "name": target, "kind": Kind.TEXT.value})
    record = Record(
        algorithm=_get(data, "algorithm", str, ""),
        rows=_get(data, "rows", int, 0),
        class_counts=_mapping(data, "class_counts", int),
        class_reading={key: getattr(reading, key) for key in _READING},
        details={OPEN_COLUMNS: _texts(data, "open_columns") + (() if data.get("classes") else (target,))},
    )
    return Model(
        target=target,
        classes=_texts(data, "classes"),
        columns=_each(data, "columns", _column, ()),
        rules=_each(data, "rules", lambda entry: _rule(entry, strategy.weighted), _REQUIRED),
        default=_default(data),
        strategy=strategy,
        scoring=_scoring(_get(data, "scoring", dict, {})),
        upstream=_each(data, "upstream", model_from_json, ()),
        comment=_get(data, "comment", str, ""),
        name=_get(data, "model", str, ""),
        version=_get(data, "version", int, 0),
        record=record,
    )


def _default(data: Any) -> Rule | None:
    """`default` names the class. The figures in `default_rule` hold only for the class that they were written for."""
    if (label := _get(data, "default", str, None)) is None:
        return None
    figures = _get(data, "default_rule", dict, {})
    entry = figures if figures.get("label") == label else {"label": label}
    return _rule({**entry, "id": None, "conditions": []}, weighted=False)._replace(id=DEFAULT_ID)


def _rule(data: Any, weighted: bool) -> Rule:
    name = _get(data, "id", (str, int), None)
    consequent = _each(data, "consequent", _condition, ())
    return Rule(
        id=NO_ID if name is None else rule_id(str(name)[:20]) or NO_ID,
        conditions=_each(data, "conditions", _condition, _REQUIRED),
        label=_get(data, "label", str, None if consequent else _REQUIRED),
        consequent=consequent,
        enabled=_get(data, "enabled", bool, True),
        comment=_get(data, "comment", str, ""),
        weight=_get(data, "weight", float, NO_WEIGHT if weighted and name is None else None),
        tie_weight=_get(data, "tie_weight", float, 0.0),
        probability=_get(data, "probability", float, None),
        others=tuple(_mapping(data, "others", float).items()),
        **{name: _get(data, name, int, None) for name in ("matched", "correct", "concluded")},
    )


def _condition(data: Any) -> Condition:
    op = _choice(Op, _get(data, "op", str).lower(), "op")
    column = _get(data, "column", str, BASKET if op is Op.HAS else _REQUIRED)
    if op in (Op.MISSING, Op.KNOWN):
        return Condition(column, op)
    if op in (Op.IN, Op.NOT_IN):
        return Condition(column, op, tuple(_typed(each, (str, float), "value") for each in _get(data, "value", list)))
    return Condition(column, op, _get(data, "value", (str, float)))


def _column(data: Any) -> Column:
    kind = _choice(Kind, _get(data, "kind", str), "kind")
    pairs = [_texts({"spellings": pair}, "spellings") for pair in _get(data, "spellings", list, [])]
    if any(len(pair) != 2 for pair in pairs):
        raise RulebaseError('"spellings" must list pairs: a spelling and its value.')
    return Column(
        _get(data, "name", str),
        kind,
        _texts(data, "values"),
        {pair[0]: pair[1] for pair in pairs},
        _texts(data, "missing") if "missing" in data else usual_missing(kind),
        notation=_get(data, "notation", str, ""),
        **{name: _get(data, name, bool, False) for name in ("keep_case", "identifier", "ignored")},
    )


def _scoring(data: Any) -> Scoring:
    return Scoring(
        base=tuple(_mapping(data, "base", float).items()),
        k=_get(data, "k", int, Scoring().k),
        all_compete=_get(data, "all_compete", bool, False),
        scale=_get(data, "scale", float, None),
        relative=_get(data, "relative", bool, False),
    )


def _get(data: Any, key: str, wanted: type | tuple[type, ...], default: Any = _REQUIRED) -> Any:
    if not isinstance(data, Mapping):
        raise RulebaseError(f'Expected an object with "{key}", as `export --to json` writes.')
    if data.get(key) is not None:
        return _typed(data[key], wanted, key)
    if default is _REQUIRED:
        raise RulebaseError(f'"{key}" is missing. Add it, as `export --to json` does.')
    return default


def _typed(value: Any, wanted: type | tuple[type, ...], key: str) -> Any:
    types = wanted if isinstance(wanted, tuple) else (wanted,)
    if type(value) is int and float in types and abs(value) < 10**308:
        return float(value)
    if type(value) not in types or (isinstance(value, float) and not math.isfinite(value)):
        raise RulebaseError(f'"{key}" must be {" or ".join(_TYPE_NAMES.get(each, "an object") for each in types)}.')
    return value


def _texts(data: Any, key: str) -> tuple[str, ...]:
    return tuple(_typed(each, str, key) for each in _get(data, key, list, []))


def _mapping(data: Any, key: str, wanted: type) -> dict[str, Any]:
    return {name: _typed(each, wanted, key) for name, each in _get(data, key, dict, {}).items()}


def _each(data: Any, key: str, read: Callable[[Any], Part], default: Any) -> tuple[Part, ...]:
    parts = []
    for place, entry in enumerate(_get(data, key, list, default)):
        try:
            parts.append(read(entry))
        except RulebaseError as error:
            raise RulebaseError(f"{key}[{place}]: {error}") from None
    return tuple(parts)


def _choice(choices: Any, text: str, key: str) -> Any:
    try:
        return choices(text)
    except ValueError:
        raise RulebaseError(f"There is no {key} '{text}'. {suggestion(text, choices)}") from None


def _plain(entry: Any) -> Any:
    return list(entry) if isinstance(entry, tuple) else entry.value if isinstance(entry, Kind) else entry
