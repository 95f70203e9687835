"""`load`."""

from collections.abc import Mapping
from typing import Annotated, Any

import typer

from rulebase.api import Rulebase
from rulebase.cli.parameters import DataName, Format, accepts
from rulebase.cli.render import show_json, show_rows
from rulebase.cli.terminal import say
from rulebase.errors import counted, listed
from rulebase.ingest.options import LoadOptions


@accepts(lambda: {"Reading data": LoadOptions})
def load(
    kb: Rulebase,
    files: Annotated[list[str], typer.Argument(metavar="FILE...", help="The data; - is standard input.")],
    data: DataName = None,
    target: Annotated[str | None, typer.Option(metavar="COL", help="The class column, for later commands.")] = None,
    append: Annotated[bool, typer.Option("--append", help="Add the rows to an existing dataset.")] = False,
    replace: Annotated[bool, typer.Option("--replace", help="Overwrite different data of the same name.")] = False,
    format: Format = "table",
    **options: Any,
) -> None:
    """Store a table or baskets as a dataset, and show how it was understood.

    rulebase load kb.rulebase penguins.csv --target species
    """
    dataset, summary, changed = kb.load(files, data=data, target=target, append=append, replace=replace, **options)
    if format == "json":
        about = {"data": dataset.name, "version": dataset.version, "target": dataset.target, "changed": changed}
        return show_json(about | summary._asdict())
    if format == "table":
        size = f"{counted(dataset.rows, 'row')}, {counted(len(dataset.columns), 'column')}"
        say(f"{'Loaded' if changed else 'Already loaded'} '{dataset.name}': {size}.\n")
    show_rows(summary.columns, format)
    if format == "table":
        say_classes(dataset.target, summary.classes)
    return None


def say_classes(target: str | None, classes: Mapping[str, int]) -> None:
    if classes:
        say(f"\nClasses of '{target}': {listed((f'{label} ({rows:,})' for label, rows in classes.items()), 30)}")
