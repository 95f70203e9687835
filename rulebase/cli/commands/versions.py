"""`history`, `diff` and `rollback`, and how a new version is shown."""

import shlex
import sys
from textwrap import shorten
from typing import TYPE_CHECKING, Annotated, Any

import typer

from rulebase.api import Rulebase
from rulebase.cli.parameters import Format, Message, ModelName, accepts
from rulebase.cli.render import cell_text, show_json, show_rows
from rulebase.cli.terminal import say, tell
from rulebase.errors import RulebaseError, counted, listed
from rulebase.ingest.options import ReadOptions
from rulebase.model.columns import spell

if TYPE_CHECKING:
    from rulebase.api.revising import Difference, Saved
    from rulebase.inference.changes import Change
    from rulebase.inference.effect import Effect

UpdateDependants = Annotated[
    bool | None,
    typer.Option(
        "--update-dependants/--keep-dependants",
        help="Move the models that chain from this one on to the new version, or leave them. Default: ask.",
        show_default=False,
    ),
]

_CHANGES_SHOWN = 20
_ROWS_SHOWN = 10
_COMMAND_WIDTH = 80


def history(
    kb: Rulebase,
    name: Annotated[str | None, typer.Argument(metavar="[MODEL]", help="The same as --model.")] = None,
    model: ModelName = None,
    format: Format = "table",
) -> None:
    """List a model's versions, each with its time, message and command.

    The table cuts a long command short; --format csv and json give it whole.

    rulebase history kb.rulebase
    """
    if name and model:
        raise RulebaseError("Name the model once: by itself, or with --model.")
    versions = kb.history(name or model)
    if format != "json":
        unused = [key for key in ("using", "message") if format == "table" and not any(each[key] for each in versions)]
        versions = [each | {"using": ", ".join(each["using"])} for each in versions]
        versions = [{key: cell for key, cell in each.items() if key not in unused} for each in versions]
    if format == "table":
        versions = [
            each | {"command": shorten(each["command"], _COMMAND_WIDTH, placeholder=" ...")} for each in versions
        ]
    show_rows(versions, format)


@accepts(lambda: {"Reading data": ReadOptions})
def diff(
    kb: Rulebase,
    old: Annotated[
        str | None, typer.Argument(metavar="[OLD]", help="A version or a model. Default: the version before NEW.")
    ] = None,
    new: Annotated[str | None, typer.Argument(metavar="[NEW]", help="Likewise. Default: the latest version.")] = None,
    model: ModelName = None,
    data: Annotated[str | None, typer.Option(metavar="NAME", help="Compare on this dataset, not the model's.")] = None,
    test: Annotated[str | None, typer.Option(metavar="FILE", help="Compare on this file's rows.")] = None,
    rows: Annotated[
        int | None,
        typer.Option(metavar="N", help=f"The changed rows to list. Default: {_ROWS_SHOWN}, or all as JSON or CSV."),
    ] = None,
    format: Format = "table",
    **options: Any,
) -> None:
    """Show the rules that differ between two versions, and the rows whose answer changes.

    rulebase diff kb.rulebase 1 3
    """
    most = _ROWS_SHOWN if rows is None and format == "table" else rows
    found = kb.diff(old, new, model=model, data=data, test=test, rows=most, **options)
    if format == "json":
        show_json(found.to_json())
    elif format == "csv":
        _show_csv(found)
    else:
        say(f"{found.old} -> {found.new}")
        _say_difference(found, most_changes=None)


def rollback(
    kb: Rulebase,
    version: Annotated[
        str | None, typer.Argument(metavar="[VERSION]", help="A number, or NAME@VERSION. Default: the one before.")
    ] = None,
    model: ModelName = None,
    message: Message = None,
    update_dependants: UpdateDependants = None,
    format: Format = "table",
) -> None:
    """Restore an earlier version, as a new version.

    rulebase rollback kb.rulebase 2
    """
    saved = kb.rollback(version, model=model, message=message, update_dependants=bool(update_dependants))
    show_saved(kb, saved, format, update_dependants)


def show_saved(kb: Rulebase, saved: "Saved", format: str, update_dependants: bool | None) -> None:
    """Unless the flag has settled it, a person at a terminal is asked about the dependants."""
    if format == "json":
        show_json(_summary(saved) | {"others": [_summary(each) for each in saved.others]})
    elif format == "csv":
        nested = ("changes", "examples")
        summaries = map(_summary, (saved, *saved.others))
        show_rows(({key: cell for key, cell in each.items() if key not in nested} for each in summaries), format)
    else:
        for place, each in enumerate((saved, *saved.others)):
            _say_saved(each, gap=place > 0)
    for each in (saved, *saved.others):
        if each.dependants and update_dependants is not False:
            _offer_to_move(kb, each, may_ask=format == "table" and attended())
        elif each.dependants:
            tell(_left_behind(each))


def attended() -> bool:
    """Whether there is a person to ask."""
    return sys.stdin.isatty() and sys.stderr.isatty()


def confirmed(question: str, default: bool) -> bool:
    try:
        return typer.confirm(question, default, err=True)
    except typer.Abort:
        return False


def _offer_to_move(kb: Rulebase, saved: "Saved", may_ask: bool) -> None:
    tell(_left_behind(saved))
    if not (may_ask and confirmed(f"Move on to {cell_text(saved.model.reference)}?", default=False)):
        name = saved.dependants[0].partition("@")[0]
        command = shlex.join(["change", "--model", name, "--using", saved.model.name])
        tell(f"To move one on: `{command}`. Next time, --update-dependants moves them all.")
        return
    try:
        for moved in kb.update_dependants(saved.model.name):
            _say_saved(moved, gap=True)
    except RulebaseError as error:
        raise RulebaseError(f"No dependant was moved on. {error}") from error


def _left_behind(saved: "Saved") -> str:
    return f"\nStill chaining from an earlier version of '{saved.model.name}': {listed(saved.dependants)}."


def _summary(saved: "Saved") -> dict[str, Any]:
    model, found = saved.model, saved.difference.to_json() if saved.difference else {}
    summary = {"model": model.name, "version": model.version, "rules": len(model.rules), "size": model.size}
    keys = ("old", "changes", "data", "rows", "changed", "better", "worse", "examples")
    return summary | {key: found.get(key) for key in keys} | {"dependants": list(saved.dependants)}


def _say_saved(saved: "Saved", gap: bool) -> None:
    model, record = saved.model, saved.model.record
    is_new = record.dataset and not saved.difference
    source = f", counted on {counted(record.rows, 'row')} of '{record.dataset}'" if is_new else ""
    if gap:
        say()
    say(f"Saved {model.reference}: {counted(len(model.rules), 'rule')}, size {model.size:,}{source}.")
    if saved.difference:
        _say_difference(saved.difference, _CHANGES_SHOWN)


def _say_difference(found: "Difference", most_changes: int | None) -> None:
    say("" if found.changes else "\nThe rules are the same.")
    for change in found.changes[:most_changes]:
        _say_change(change)
    if hidden := len(found.changes[most_changes:]) if most_changes else 0:
        say(f"... and {hidden:,} more, which `diff` lists.")
    if not (effect := found.effect):
        return
    if not effect.changed:
        say(f"\nNo answer changes on the {counted(effect.rows, 'row')} of '{effect.data}'.")
        return
    verdict = "" if effect.better is None else f": {effect.better:,} for the better, {effect.worse:,} for the worse"
    say(f"\nThe answer changes on {effect.changed:,} of the {counted(effect.rows, 'row')} of '{effect.data}'{verdict}.")
    if effect.examples:
        say()
        show_rows((_example_row(each, effect) for each in effect.examples), "table", shares=(), exact=True)
        if hidden := effect.changed - len(effect.examples):
            say(f"... and {hidden:,} more, which `diff --format csv` lists.")


def _say_change(change: "Change") -> None:
    if change.kind == "moved":
        say(f"moved {change.rule} from {change.before} to {change.after}")
        return
    say(f"{change.kind} {change.rule or ''}".rstrip())
    signs = ("-", " " if change.kind in ("enabled", "disabled") else "+")
    for sign, text in zip(signs, (change.before, change.after), strict=True):
        for line in text.split("\n") if text else ():
            say(f"  {sign} {line}")


def _example_row(example: dict[str, Any], effect: "Effect") -> dict[str, Any]:
    def answer(side: str) -> str:
        return "no decision" if example[side] is None else f"{example[side]} ({example[f'rule_{side}']})"

    row = {"row": example["row"], "before": answer("before"), "after": answer("after")}
    if effect.better is not None:
        row |= {"actual": example["actual"], "outcome": example["outcome"]}
    values = {name: spell(cell) if isinstance(cell, float) else cell for name, cell in example["values"].items()}
    return _joined(row, values)


def _show_csv(found: "Difference") -> None:
    """The changed rows, or where there are none to compare on, the changed rules."""
    from rulebase.inference.changes import Change
    from rulebase.inference.effect import ROW_FIELDS

    if effect := found.effect:
        rows = (_joined({key: each[key] for key in ROW_FIELDS}, each["values"]) for each in effect.examples)
        show_rows(rows, "csv", columns=_joined(dict.fromkeys(ROW_FIELDS), dict.fromkeys(effect.tested)))
    else:
        show_rows((each._asdict() for each in found.changes), "csv", columns=Change._fields)


def _joined(own: dict[str, Any], values: dict[str, Any]) -> dict[str, Any]:
    """A data column never takes the place of one of ours."""
    return own | {f"{name} (data)" if name in own else name: cell for name, cell in values.items()}
