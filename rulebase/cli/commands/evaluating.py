"""`evaluate`."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from rulebase.api import Rulebase
from rulebase.api.evaluating import TEST_FILE, Folding
from rulebase.cli.commands.learning import RULES_SHOWN, learner_classes
from rulebase.cli.parameters import Categorical, DataName, Format, Ignore, ModelName, Target, accepts
from rulebase.cli.render import SHARES, show_rows
from rulebase.cli.terminal import say, tell
from rulebase.errors import RulebaseError, counted
from rulebase.ingest.options import ReadOptions

if TYPE_CHECKING:
    from rulebase.evaluation.metrics import Evaluation

_HEADLINE = ("algorithm", "accuracy", "macro_f1", "baseline", "rules", "size", "fit_seconds")
_USAGE = (
    "What each rule did on the test rows. It was used on some and wrong on some of those;\n"
    "better and worse compare its answer with that of the next rule to match."
)


@accepts(lambda: {"Folds": Folding} | learner_classes() | {"Reading data": ReadOptions})
def evaluate(
    kb: Rulebase,
    model: ModelName = None,
    test: Annotated[
        str | None, typer.Option(metavar="FILE", help="Labelled rows to test on, in place of folds.")
    ] = None,
    algorithm: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Try this algorithm instead; repeat it, or give `all`.")
    ] = None,
    protocol: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="A published TFPC protocol: split, tcv, split_hc, tcv_hc or hc_then_tcv."),
    ] = None,
    data: DataName = None,
    target: Target = None,
    ignore: Ignore = None,
    categorical: Categorical = None,
    format: Format = "table",
    **options: Any,
) -> None:
    """Measure accuracy on rows that the model has not seen.

    Without --test, the model is learned again on each of 10 folds. Nothing is saved.

    rulebase evaluate kb.rulebase --algorithm all
    """
    options |= {"data": data, "target": target, "ignore": ignore or None, "categorical": categorical or None}
    if protocol:
        if model or test or (algorithm or ["tfpc"]) != ["tfpc"]:
            raise RulebaseError(
                "--protocol runs tfpc on a stored dataset. Leave out --model, --test and other algorithms."
            )
        figures = {"algorithm": "tfpc"} | kb.evaluate_protocol(protocol, **options)
        show_rows([figures], format, shares=SHARES | {"min_support", "min_confidence"})
        if figures["optimistic"]:
            tell("This protocol tunes on the rows that it reports on, so its accuracy is optimistic.")
        return
    results = kb.evaluate(model=model, algorithm=algorithm or None, test=test, **options)
    rows = [result.to_json() for result in results]
    if format == "json":
        show_rows(rows, format)
        return
    keys = [*_HEADLINE, *(["tree_accuracy"] if any("tree_accuracy" in row for row in rows) else [])]
    if format == "table":
        keys = [key for key in keys if any(row.get(key) is not None for row in rows)]
        how = " of the test file" if results[0].method == TEST_FILE else f", by {results[0].method}"
        baseline = " The baseline is the commonest class." * ("baseline" in keys)
        say(f"{counted(results[0].rows, 'row')}{how}.{baseline}\n")
    show_rows(({key: row.get(key) for key in keys} for row in rows), format)
    if format == "table" and len(results) == 1:
        _say_details(results[0])


def _say_details(result: "Evaluation") -> None:
    say()
    show_rows(({"class": label} | figures for label, figures in result.per_class.items()), "table")
    say()
    show_rows(({"actual \\ predicted": label} | row for label, row in result.confusion.items()), "table")
    if usage := result.details.get("usage"):
        _say_some(_USAGE, usage)
    if drift := result.details.get("drift"):
        _say_some("These rules have moved since training by more than chance explains:", drift)
    elif drift is not None:
        say("\nNo rule's coverage or confidence has moved significantly since training.")


def _say_some(heading: str, rows: list[dict[str, Any]]) -> None:
    say(f"\n{heading}\n")
    show_rows(rows[:RULES_SHOWN], "table", shares=("was", "now"))
    if len(rows) > RULES_SHOWN:
        say(f"... and {len(rows) - RULES_SHOWN:,} more, which --format json lists.")
