"""`export`."""

from typing import Annotated

import typer

from rulebase.api import Rulebase
from rulebase.cli.parameters import ModelName, Output
from rulebase.cli.terminal import write
from rulebase.export.targets import TARGETS


def export(
    kb: Rulebase,
    to: Annotated[str | None, typer.Option(metavar="TARGET", help=f"One of: {', '.join(TARGETS)}.")] = None,
    model: ModelName = None,
    output: Output = None,
    table: Annotated[str | None, typer.Option(metavar="NAME", help="The table that SQL reads. Default: cases.")] = None,
) -> None:
    """Write a model as a program or a file for another engine.

    rulebase export kb.rulebase --to sql --output rules.sql
    """
    if (text := kb.export(to, model=model, output=output, table=table)) is not None:
        write([text])
