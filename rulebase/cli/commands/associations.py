"""`mine`, `itemsets` and `recommend`."""

from collections.abc import Sequence
from typing import Annotated, Any

import typer

from rulebase.api import Rulebase
from rulebase.cli.parameters import (
    DataName,
    Files,
    Format,
    Message,
    ModelName,
    NewModelName,
    Replace,
    accepts,
    typed_case,
)
from rulebase.cli.render import show_result, show_rows
from rulebase.cli.terminal import say, tell
from rulebase.cluster.options import Cluster
from rulebase.errors import counted
from rulebase.inference.recommend import Ranking
from rulebase.ingest.options import LoadOptions
from rulebase.learners.associations.itemsets import ItemsetSelection
from rulebase.learners.associations.registry import DEFAULT_MINER, MINERS, options_class
from rulebase.model.columns import Kind
from rulebase.model.conditions import Condition, Op
from rulebase.model.measures import Evidence, measure
from rulebase.model.model import Model
from rulebase.model.rule_array import RuleArray
from rulebase.model.text import conjunction_text

RULES_SHOWN = 20


@accepts(lambda: {miner: options_class(miner) for miner in MINERS} | {"Reading data": LoadOptions, "Spark": Cluster})
def mine(
    kb: Rulebase,
    files: Files = None,
    algorithm: Annotated[
        str, typer.Option(metavar="NAME", help="armica chooses its own thresholds; apriori is exact.")
    ] = DEFAULT_MINER,
    target: Annotated[
        str | None, typer.Option(metavar="COL", help="Cut numbers where they tell this column's values apart.")
    ] = None,
    model: NewModelName = None,
    data: DataName = None,
    replace: Replace = False,
    message: Message = None,
    format: Format = "table",
    **options: Any,
) -> None:
    """Find association rules in baskets or a table.

    rulebase mine kb.rulebase baskets.csv --layout baskets --algorithm apriori --min-support 1% --min-confidence 50%
    """
    names = {"algorithm": algorithm, "target": target, "model": model, "data": data, "message": message}
    mined = kb.mine(files, replace=replace, **names, **options)
    record, details = mined.record, mined.record.details
    summary = {"model": mined.name, "version": mined.version, "algorithm": algorithm, "data": record.dataset}
    summary |= {"rows": record.rows, "itemsets": details["itemsets"], "rules": len(mined.rules)}
    summary |= {name: details[name] for name in ("min_support", "min_count", "min_confidence", "complete")}
    confidence = "" if details["min_confidence"] is None else f", confidence {details['min_confidence'] * 100:.4g}%"
    source = f" of '{record.dataset}'" if record.dataset else ""
    sentence = (
        f"Mined {mined.reference} from {counted(record.rows, 'row')}{source}: "
        f"{counted(len(mined.rules), 'rule')} and {counted(details['itemsets'], 'itemset')}, "
        f"at support {details['min_support'] * 100:.4g}% ({counted(details['min_count'], 'row')}){confidence}."
    )
    show_result(summary | {"notes": list(record.notes)}, format, sentence)
    if format == "table" and len(mined.rules):
        _say_rules(mined)


def _say_rules(model: Model) -> None:
    shown = RuleArray.of(model.rules[:RULES_SHOWN])
    figures = {name: measure(name, Evidence.of(model, shown)).tolist() for name in ("support", "confidence", "lift")}
    say()
    show_rows(
        (
            {"id": rule.name, "if": conjunction_text(rule.conditions), "then": conjunction_text(rule.consequent)}
            | {"matched": rule.matched, "correct": rule.correct}
            | {name: values[place] for name, values in figures.items()}
            for place, rule in enumerate(shown)
        ),
        "table",
    )
    if hidden := len(model.rules) - len(shown):
        say(f"... and {hidden:,} more, which `rules` lists.")


@accepts(lambda: {"Filters": ItemsetSelection})
def itemsets(kb: Rulebase, model: ModelName = None, format: Format = "table", **filters: Any) -> None:
    """List the frequent itemsets behind mined rules, the most frequent first.

    rulebase itemsets kb.rulebase --maximal --min-length 2
    """
    listing = kb.itemsets(model=model, **filters)
    rows = (
        _said("items", each.conditions, format) | {"length": each.length, "count": each.rows, "support": each.support}
        for each in listing
    )
    show_rows(rows, format, columns=("items", "length", "count", "support"))
    if filters and format == "table":
        tell(f"{len(listing):,} of {counted(listing.model.record.details['itemsets'], 'itemset')}.")


@accepts(lambda: {"Ranking": Ranking})
def recommend(
    kb: Rulebase,
    items: Annotated[
        list[str],
        typer.Argument(metavar="ITEM...", help="The basket's items; for a table, what is known as COL=VALUE."),
    ],
    model: ModelName = None,
    format: Format = "table",
    **options: Any,
) -> None:
    """Suggest what goes with a basket, with the rule behind each suggestion.

    rulebase recommend kb.rulebase butter "whole milk"
    """
    columns = kb.model(model).columns if all("=" in item for item in items) else ()
    is_row = any(column.kind is not Kind.BASKET for column in columns)
    basket = typed_case(items, [column.name for column in columns]) if is_row else items
    suggestions = kb.recommend(basket, model=model, **options)
    rows = (
        {"item": each.item[0].value if each.item[0].op is Op.HAS else conjunction_text(each.item)}
        | {"confidence": each.confidence, "lift": each.lift, "support": each.support, "rule": each.rule.name}
        | {"if": conjunction_text(each.rule.conditions), "then": conjunction_text(each.rule.consequent)}
        for each in suggestions
    )
    show_rows(rows, format, columns=("item", "confidence", "lift", "support", "rule", "if", "then"))
    if not suggestions:
        tell("No rule suggests anything for this. Rules mined with a lower support or confidence cover more.")


def _said(name: str, conditions: Sequence[Condition], format: str) -> dict[str, Any]:
    return {name: [each.to_json() for each in conditions] if format == "json" else conjunction_text(conditions)}
