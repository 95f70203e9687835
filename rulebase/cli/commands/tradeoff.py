"""`tradeoff`."""

from typing import Annotated, Any

import typer

from rulebase.api import Rulebase
from rulebase.api.evaluating import Folding
from rulebase.api.tradeoff import priced_learners
from rulebase.cli.parameters import Categorical, DataName, Format, Ignore, Target, accepts
from rulebase.cli.render import SHARES, show_rows
from rulebase.cli.terminal import say
from rulebase.errors import counted


@accepts(lambda: {"Folds": Folding} | priced_learners())
def tradeoff(
    kb: Rulebase,
    algorithm: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="compact (the default) or scorecard; repeat it for both.")
    ] = None,
    size_penalty: Annotated[
        list[str] | None,
        typer.Option(metavar="TIMES", help="A penalty to try; repeat it. Default: 16, 8, 4, 2, 1 and 0.5."),
    ] = None,
    data: DataName = None,
    target: Target = None,
    ignore: Ignore = None,
    categorical: Categorical = None,
    format: Format = "table",
    **options: Any,
) -> None:
    """Show cross-validated accuracy against size, to help choose a model.

    Each line learns again on every fold, at one size penalty. Nothing is saved.

    rulebase tradeoff kb.rulebase --folds 5
    """
    options |= {"data": data, "target": target, "ignore": ignore or None, "categorical": categorical or None}
    points = kb.tradeoff(algorithm=algorithm, size_penalty=size_penalty or None, **options)
    rows = [point.to_json() for point in points]
    if format != "table":
        show_rows(rows, format)
        return
    first = points[0].evaluation
    say(f"{counted(first.rows, 'row')}, by {first.method}. Rules and size are means over the folds.\n")
    show_rows(rows, format, shares=SHARES | {"standard_error"})
    say("\nSuggested is the smallest model within one standard error of the most accurate. Add this to `learn`:")
    for point in points:
        if point.suggested:
            say(f"  --algorithm {point.evaluation.algorithm} --size-penalty {point.size_penalty:g}")
