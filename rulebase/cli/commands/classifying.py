"""`classify`."""

import os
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


@accepts(lambda: {"Reading data": ReadOptions, "Spark": Cluster})
def classify(
    kb: Rulebase,
    cases: Annotated[
        list[str] | None,
        typer.Argument(metavar="FILE... | COL=VALUE...", help="Files of cases, or one case. COL=? means missing."),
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
        return None
    if cases and all("=" not in each or os.path.exists(each) for each in cases):  # noqa: PTH110 (Path raises on long names)
        return _classify_file(kb, cases if cases[1:] else cases[0], model, output, format, options)
    if output is not None:
        _check_format(output, format)
    ambiguous = any(argument.count("=") > 1 for argument in cases)
    case = typed_case(cases, [column.name for column in kb.model(model).inputs] if ambiguous else ())
    row = kb.classify(case, model=model, output=output, **options)
    if row is not None:
        show_rows([row], format, shares=list(row)[-2:-1], exact=True)
    return None


def _check_format(output: str, format: str) -> None:
    if format != "table" and Path(output).suffix.lower() != f".{format}":
        raise RulebaseError("--output takes its format from the file's name. Leave out --format.")


def _classify_file(
    kb: Rulebase, path: str | list[str], model: str | None, output: str | None, format: str, options: dict[str, Any]
) -> None:
    if output is not None:
        _check_format(output, format)
        kb.classify(path, model=model, output=output, **options)
    elif format == "table":
        show_rows(kb.classify_each(path, model=model, **options), format, shares=["probability"], exact=True)
    else:
        with TemporaryDirectory(prefix="rulebase-") as folder:  # DuckDB writes far faster than Python would
            kb.classify(path, model=model, output=(rows := Path(folder) / f"rows.{format}"), **options)
            with rows.open(encoding="utf-8", newline="") as file:
                write(iter(lambda: file.read(2**20), ""))
