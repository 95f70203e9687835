"""`export`."""

from typing import Annotated

import typer

from rulebase.api import Rulebase
from rulebase.cli.parameters import ModelName, Output
from rulebase.cli.terminal import say, tell, write
from rulebase.export.targets import TARGETS


def export(
    kb: Rulebase,
    to: Annotated[
        str | None,
        typer.Option(metavar="TARGET", help=f"One of: {', '.join(TARGETS)}. Default: by the ending of --output."),
    ] = None,
    model: ModelName = None,
    output: Output = None,
    verify: Annotated[
        bool, typer.Option("--verify", help="First run it in its real engine, and fail on any disagreement.")
    ] = False,
    table: Annotated[str | None, typer.Option(metavar="NAME", help="The table that SQL reads. Default: cases.")] = None,
    template: Annotated[str | None, typer.Option(metavar="FILE", help="Your own jinja2 template, not --to.")] = None,
) -> None:
    """Write a model for another engine, giving the same answers as `classify`.

    rulebase export kb.rulebase --to sql --output rules.sql --verify
    """
    report = tell if output is None else say  # Standard output holds nothing but the export.
    text = kb.export(
        to,
        model=model,
        output=output,
        table=table,
        template=template,
        verify=verify,
        on_agreement=lambda agreement: report(str(agreement)),
    )
    if text is None:
        tell(f"Wrote {output}.")
    else:
        write([text])
