"""Putting the page together."""

import base64
import hashlib
from functools import cache
from importlib.resources import files
from typing import Any

import jinja2
from markupsafe import Markup

from rulebase.errors import counted
from rulebase.evaluation.metrics import Evaluation, confusion_of
from rulebase.export.report import form, plots, wording
from rulebase.export.report.flow import flow_of_test, training_flow
from rulebase.export.report.importance import importance
from rulebase.export.report.matrix import matrix
from rulebase.export.report.rule_table import rule_table
from rulebase.export.report.tree import tree_of
from rulebase.inference.alignment import labelled
from rulebase.inference.selection import Selection
from rulebase.model.columns import spell
from rulebase.model.html import visible
from rulebase.model.model import Model, Strategy
from rulebase.model.text import percent
from rulebase.table import Table

_TEMPLATES = "rulebase.templates"


def render(
    model: Model, data: Table | None = None, held_out: Evaluation | None = None, selection: Selection | None = None
) -> str:
    """`data` is the rows that the model was counted on. `selection` chooses the rules listed, not the form's."""
    tables = [rule_table(link, Selection()) for link in model.chain[:-1]]
    tables.append(rule_table(model, selection or Selection()))
    if model.strategy is Strategy.ASSOCIATION:
        template = "associations.html.j2"
        parts = {"importance": importance(model, None), "plot": plots.rules_plot(tables[-1].lines)}
    else:
        template, parts = "classifier.html.j2", _classifier_parts(model, data, held_out)
    script = "\n".join(map(_asset, ("decide.js", "form.js", "table.js")))
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    assets = {"style": Markup(_asset("page.css")), "script": Markup(script), "script_digest": Markup(digest)}
    return _environment().get_template(template).render(model=model, tables=tables, **assets, **parts)


def _classifier_parts(model: Model, data: Table | None, held_out: Evaluation | None) -> dict[str, Any]:
    table = data and labelled(data, model)
    training, flow = None, None
    if table and table.size:
        counts = confusion_of(model, table)
        training = Evaluation(model.name, "training", model.classes, counts, len(model.rules), model.size, None, None)
        flow = training_flow(model, table, training)
    elif held_out:
        flow = flow_of_test(model, held_out)
    scores = held_out or training
    return {
        "held_out": held_out,
        "seen": held_out.details.get("in_training") if held_out else None,
        "training": training,
        "scores": scores,
        "matrix": scores and matrix(scores),
        "flow": flow,
        "importance": importance(model, table if training else None),
        "form": form.form_of(model),
        "form_limit": form.MOST_RULES,
        "tree": tree_of(model),
        "climb": plots.climb_plot(model),
    }


def _asset(name: str) -> str:
    return (files(_TEMPLATES) / "report" / name).read_text(encoding="utf-8")


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(_TEMPLATES, "report"),
        autoescape=True,
        finalize=lambda value: visible(value) if isinstance(value, str) and not isinstance(value, Markup) else value,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    environment.filters |= {"counted": counted, "spell": spell}
    environment.filters |= {name: getattr(wording, name) for name in ("number", "phrase", "sentence")}
    environment.filters["percent"] = percent
    return environment
