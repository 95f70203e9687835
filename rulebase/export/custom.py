"""A user's own template, in jinja2's sandbox. It sees plain copies of the rules, and nothing of the file."""

import traceback
from pathlib import Path
from typing import Any

from jinja2 import StrictUndefined, TemplateSyntaxError
from jinja2.sandbox import SandboxedEnvironment

from rulebase.database import identifier, literal
from rulebase.errors import RulebaseError
from rulebase.export.fields import Field, Fields, Naming
from rulebase.export.formats.base import one_line
from rulebase.export.formats.clips import Clips
from rulebase.export.formats.markup import xml_text
from rulebase.export.formats.prolog import Prolog
from rulebase.export.rendering import WHITESPACE
from rulebase.files import PathLike, read_text
from rulebase.model.conditions import Condition
from rulebase.model.language.printer import rule_text
from rulebase.model.model import Model
from rulebase.model.rules import Rule
from rulebase.model.text import condition_text

FILTERS: dict[str, Any] = {
    "sql": lambda value: "NULL" if value is None else literal(value),
    "sql_name": identifier,
    "clips": Clips.literal,
    "prolog": Prolog.literal,
    "python": repr,
    "one_line": one_line,
}
_MARKUP = {".html", ".htm", ".xml", ".svg"}


def render_custom(path: PathLike, model: Model) -> str:
    source, values = read_text(path), context(model)
    is_markup = bool(_MARKUP.intersection(suffix.lower() for suffix in Path(path).suffixes))
    environment = SandboxedEnvironment(undefined=StrictUndefined, autoescape=is_markup, **WHITESPACE)
    environment.filters |= FILTERS | {"xml": environment.filters["escape"] if is_markup else xml_text}
    try:
        return environment.from_string(source).render(values)
    except TemplateSyntaxError as error:
        raise RulebaseError(f"{path}, line {error.lineno}: {error.message}") from error
    except Exception as error:  # A template is a program, and can fail in any way.
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == "<template>"]
        reason = "a template cannot load other files" if "no loader" in str(error) else str(error).rstrip(".")
        raise RulebaseError(
            f"{path}{f', line {lines[-1]}' if lines else ''}: {reason}. A template sees only {', '.join(values)}."
        ) from error


def context(model: Model) -> dict[str, Any]:
    fields = Fields(model, Naming())
    chain = [_model(link, fields) for link in model.chain]
    columns = [_column(field) for field in fields.inputs]
    last = chain[-1]
    return {"model": last, "rules": last["rules"], "default": last["default"], "columns": columns, "chain": chain}


def _model(model: Model, fields: Fields) -> dict[str, Any]:
    return {
        "name": model.name,
        "version": model.version,
        "algorithm": model.record.algorithm,
        "target": model.target,
        "classes": list(model.classes),
        "strategy": model.strategy.value,
        "scoring": model.scoring._asdict() | {"base": dict(model.scoring.base)},
        "size": model.size,
        "rows": model.record.rows,
        "comment": model.comment,
        "rules": [_rule(model, rule, fields) for rule in model.rules if rule.enabled],
        "default": model.default and _rule(model, model.default, fields),
    }


def _rule(model: Model, rule: Rule, fields: Fields) -> dict[str, Any]:
    plain = ("label", "probability", "weight", "tie_weight", "matched", "correct", "comment")
    return {
        "id": rule.name,
        "text": rule_text(model, rule),
        "conditions": [_condition(each, fields) for each in rule.conditions],
        "consequent": [_condition(each, fields) for each in rule.consequent],
        **{name: getattr(rule, name) for name in plain},
    }


def _condition(condition: Condition, fields: Fields) -> dict[str, Any]:
    field = fields[condition.column]
    about = {"column": field.name, "identifier": field.identifier, "kind": field.kind.value}
    return condition.to_json() | about | {"text": condition_text(condition)}


def _column(field: Field) -> dict[str, Any]:
    names = {"name": field.name, "identifier": field.identifier, "kind": field.kind.value}
    return names | {"missing": list(field.missing), "spellings": dict(field.spellings)}
