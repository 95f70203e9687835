"""A model as the text of a target."""

from collections.abc import Iterator
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

import jinja2

import rulebase.templates
from rulebase.database import literal
from rulebase.errors import RulebaseError, suggestion
from rulebase.export.formats.base import Format, one_line
from rulebase.export.targets import TARGETS
from rulebase.model.model import Model

WHITESPACE: dict[str, Any] = {"trim_blocks": True, "lstrip_blocks": True, "keep_trailing_newline": True}


def prepare(target: str, model: Model, **options: Any) -> Format:
    """Ready to render, unless the target cannot express the model."""
    if target not in TARGETS:
        raise RulebaseError(f"There is no export target '{target}'. {suggestion(target, TARGETS)}")
    export: Format = getattr(import_module(f"rulebase.export.formats.{target}"), target.title())(model, **options)
    export.check()
    return export


def render(export: Format) -> Iterator[str]:
    """The text in pieces, so that millions of rules need not be held at once."""
    stream = _environment().get_template(f"{export.template}.j2").stream(export=export)
    stream.enable_buffering(1000)
    return stream


@cache
def _environment() -> jinja2.Environment:
    loader = jinja2.FileSystemLoader(Path(rulebase.templates.__file__).parent)
    environment = jinja2.Environment(loader=loader, undefined=jinja2.StrictUndefined, **WHITESPACE)
    environment.filters |= {"one_line": one_line, "sql": literal}
    return environment
