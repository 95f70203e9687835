"""`info`, `rules`, `use`, `drop` and `sql`."""

import itertools
import json
from typing import Annotated, Any, Literal

import typer

from rulebase.api import Rulebase
from rulebase.cli.commands.loading import say_classes
from rulebase.cli.parameters import Format, ModelName, accepts, free_text
from rulebase.cli.render import json_array, show_json, show_result, show_rows
from rulebase.cli.terminal import say, tell, write
from rulebase.errors import RulebaseError, counted

Name = Annotated[str | None, typer.Argument(metavar="[NAME]", help="A model or a dataset.")]
NamedModel = Annotated[
    str | None, typer.Option("--model", metavar="NAME", help="A model, where a dataset has its name.")
]
NamedData = Annotated[str | None, typer.Option("--data", metavar="NAME", help="A dataset, where a model has its name.")]

_USAGE_KEY = (
    "A rule is used on the rows that it decides, and wrong on some of those;\n"
    "better and worse compare its answer with that of the next rule to match."
)


def info(
    kb: Rulebase,
    data: Annotated[str | None, typer.Option(metavar="NAME", help="Show only this dataset.")] = None,
    format: Format = "table",
) -> None:
    """Show the datasets, their columns, and the models.

    rulebase info kb.rulebase
    """
    about = kb.info(data=data)
    if format == "json":
        return show_json(about)
    if format == "csv":
        keys = ("name", "version", "target", "rows", "algorithm", "rules", "size")
        entries = [(kind[:-1], entry) for kind in ("datasets", "models") for entry in about[kind]]
        return show_rows(({"kind": kind} | {key: entry.get(key) for key in keys} for kind, entry in entries), format)
    for dataset in about["datasets"]:
        in_use = ", in use" if dataset["name"] == about["use"]["data"] else ""
        say(f"Dataset '{dataset['name']}' (version {dataset['version']}{in_use}): {counted(dataset['rows'], 'row')}\n")
        show_rows(dataset["columns"], format)
        say_classes(dataset["target"], dataset["classes"])
        say()
    in_use = f" ({about['use']['model']} is in use)" if about["use"]["model"] else ""
    say(f"Models{in_use}\n" if about["models"] else "No models yet.")
    show_rows(({key: model[key] for key in model if key != "notes"} for model in about["models"]), format)
    for model in about["models"]:
        for note in model["notes"]:
            say(f"\n{model['name']}: {note}")
    return None


def _selection() -> dict[str, Any]:
    from rulebase.inference.selection import Selection

    return {"Filters": Selection}


@accepts(_selection)
def rules(
    kb: Rulebase,
    model: ModelName = None,
    format: Annotated[Literal["text", "table", "json", "csv"], typer.Option(help="How to print the rules.")] = "text",
    usage: Annotated[
        bool, typer.Option("--usage", help="Add how often each rule of a list decides a training row, and how well.")
    ] = False,
    tree: Annotated[bool, typer.Option("--tree", help="Print the pruned tree behind a c45 model.")] = False,
    **filters: Any,
) -> None:
    """List a model's rules, filtered and sorted.

    rulebase rules kb.rulebase --format table --class Gentoo --sort confidence
    """
    if tree:
        if usage or filters or format != "text":
            raise RulebaseError("--tree prints the whole tree as text. Leave out the other options.")
        return say(kb.tree(model))
    listing = kb.rules(model=model, usage=usage, **filters)
    if format == "json":
        head = json.dumps(listing.json_head(), ensure_ascii=False).removesuffix("}")
        write(itertools.chain([head, ', "rules": '], json_array(listing.json_rules()), ["}\n"]))
    elif format == "text" and not usage:
        write(f"{line}\n" for line in listing.lines())
    else:
        columns = () if len(listing) else next(kb.rules(model=model, usage=usage, limit=1).rows(), ())
        show_rows(listing.rows(), format, columns=columns)
    if usage and format in ("text", "table"):
        tell(f"\n{_USAGE_KEY}")
    if listing.filtered and format in ("text", "table"):
        tell(f"{len(listing):,} of {counted(len(listing.model.rules), 'rule')}.")
    return None


def use(
    kb: Rulebase, name: Name = None, model: NamedModel = None, data: NamedData = None, format: Format = "table"
) -> None:
    """Choose the model or dataset that commands take when none is named.

    NAME follows a model's latest version; NAME@VERSION stays on one.

    rulebase use kb.rulebase compact
    """
    chosen = kb.use(name, model=model, data=data)
    show_result(chosen, format, f"Using {_described(chosen)}." if any(chosen.values()) else "Nothing is chosen yet.")


def drop(
    kb: Rulebase, name: Name = None, model: NamedModel = None, data: NamedData = None, format: Format = "table"
) -> None:
    """Remove a dataset, or a model with all its versions.

    rulebase drop kb.rulebase trial
    """
    dropped = kb.drop(name, model=model, data=data)
    show_result(dropped, format, f"Dropped {_described(dropped)}.")


def _described(names: dict[str, Any]) -> str:
    return " and ".join(f"{what.replace('data', 'dataset')} '{name}'" for what, name in names.items() if name)


@free_text(r"\s*(--format[ =]\w+\s+)?(?!--help|-h\b)(?=\S)")
def sql(
    kb: Rulebase,
    query: Annotated[str, typer.Argument(metavar="QUERY", help="One SELECT.")],
    format: Format = "table",
) -> None:
    """Run a read-only query on the rules or the data.

    rulebase sql kb.rulebase "SELECT rule, conditions, confidence FROM rules WHERE is_current"
    """
    found = kb.sql(query)
    show_rows(found, format, shares=(), exact=True, columns=found.columns)
