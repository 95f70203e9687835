"""`report`."""

from typing import Annotated, Any

import typer

from rulebase.api import Rulebase
from rulebase.api.evaluating import Folding
from rulebase.cli.parameters import ModelName, accepts
from rulebase.cli.terminal import tell, write
from rulebase.inference.selection import Selection
from rulebase.ingest.options import ReadOptions


@accepts(lambda: {"Folds": Folding, "Listed": Selection, "Reading data": ReadOptions})
def report(
    kb: Rulebase,
    model: ModelName = None,
    output: Annotated[
        str | None, typer.Option("--output", "-o", metavar="FILE", help="The page to write. Default: print it.")
    ] = None,
    test: Annotated[
        str | None, typer.Option(metavar="FILE", help="Labelled rows to measure accuracy on, in place of folds.")
    ] = None,
    training_only: Annotated[
        bool, typer.Option("--training-only", help="Skip cross-validation, and show training accuracy.")
    ] = False,
    **options: Any,
) -> None:
    """Write one HTML page that explains a model and classifies cases, with no network.

    Accuracy is cross-validated where that is quick. The filters of `rules` choose the rules that the page lists.

    rulebase report kb.rulebase --output report.html
    """
    page = kb.report(model=model, output=output, test=test, training_only=training_only, **options)
    if output is None:
        write([page])
    else:
        tell(f"Wrote {output}. Open it in a browser.")
