"""`classify`."""

import os
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any, Literal

import typer

from rulebase.api import Rulebase
from rulebase.cli.parameters import Format, ModelName, Output, accepts, typed_case
from rulebase.cli.render import show_rows
from rulebase.cli.terminal import write
from rulebase.cluster.options import Cluster
from rulebase.errors import RulebaseError
from rulebase.ingest.options import ReadOptions
from rulebase.model.columns import Kind, name_key


@accepts(lambda: {"Reading data": ReadOptions, "Spark": Cluster})
def classify(
    kb: Rulebase,
    cases: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="FILE... | COL=VALUE...",
            help="Files of cases, or one case. COL=? means missing, and a basket is ITEM...",
        ),
    ] = None,
    model: ModelName = None,
    output: Output = None,
    format: Format = "table",
    engine: Annotated[
        Literal["spark"] | None,
        typer.Option(help="Classify a Parquet dataset on Spark, into a new --output folder.", rich_help_panel="Spark"),
    ] = None,
    **options: Any,
) -> None:
    """Give the class, its probability and the deciding rule, for one case or a file.

    rulebase classify kb.rulebase new.csv --output answers.csv
    """
    cases = cases or []
    if engine:
        if len(cases) != 1 or output is None:
            raise RulebaseError("--engine spark takes one Parquet dataset, and an --output folder for the answers.")
        kb.classify(cases[0], model=model, output=output, engine=engine, **options)
        return
    if output is not None and format != "table" and Path(output).suffix.lower() != f".{format}":
        raise RulebaseError("--output takes its format from the file's name. Leave out --format.")
    source: Any = (cases if cases[1:] else cases[0]) if _are_files(kb, model, cases) else case_of(kb, model, cases)
    if output is not None:
        kb.classify(source, model=model, output=output, **options)
    elif isinstance(source, dict):
        _show_answers(iter([kb.classify(source, model=model, **options)]), format)
    elif format == "table":
        _show_answers(kb.classify_each(source, model=model, **options), format)
    else:
        with TemporaryDirectory(prefix="rulebase-") as folder:  # DuckDB writes far faster than Python would
            kb.classify(source, model=model, output=(rows := Path(folder) / f"rows.{format}"), **options)
            with rows.open(encoding="utf-8", newline="") as file:
                write(iter(lambda: file.read(2**20), ""))


def _show_answers(rows: Iterator[dict[str, Any]], format: str) -> None:
    if first := next(rows, None):
        probability = list(first)[-2]  # under another name if the input has one too
        show_rows(chain([first], rows), format, shares=[probability], exact=True)


def _are_files(kb: Rulebase, model: str | None, arguments: Sequence[str]) -> bool:
    """A word that is no file is still taken for one, unless some word is a column or an item of the model."""
    others = [each for each in arguments if not (each == "-" or os.path.exists(each))]  # noqa: PTH110 (long names)
    if not arguments or any("=" in each for each in others):
        return False
    inputs = kb.model(model).inputs if others else ()
    names = {name_key(column.name) for column in inputs}
    baskets = [column for column in inputs if column.kind is Kind.BASKET]
    return not any(name_key(each) in names or any(each in basket.accepted for basket in baskets) for each in others)


def case_of(kb: Rulebase, model: str | None, arguments: Sequence[str]) -> dict[str, Any]:
    """`COL=VALUE` pairs. For a model of baskets, the other arguments are the items."""
    if arguments and all(argument.count("=") == 1 for argument in arguments):
        return dict(typed_case(arguments))
    inputs = kb.model(model).inputs
    basket = next((column for column in inputs if column.kind is Kind.BASKET), None)
    items = [each for each in arguments if basket and ("=" not in each or each in basket.accepted)]
    pairs = [each for each in arguments if each not in items]
    if files := [each for each in pairs if "=" not in each and os.path.isfile(each)]:  # noqa: PTH113 (long names)
        raise RulebaseError(f"{files[0]} is a file. Type one case as COL=VALUE..., or give `classify` files alone.")
    case: dict[str, Any] = dict(typed_case(pairs, [column.name for column in inputs]))
    if basket and items and name_key(basket.name) not in map(name_key, case):
        case[basket.name] = items
    elif items:
        typed_case(items)  # refuses them
    return case
