"""`import`, `edit`, and the verbs that change one rule."""

import re
from collections.abc import Callable
from typing import Annotated

import typer

from rulebase.api import Rulebase
from rulebase.api.editing import Saving
from rulebase.cli.commands.versions import UpdateDependants, attended, confirmed, show_saved
from rulebase.cli.parameters import Format, Message, ModelName, free_text
from rulebase.cli.render import show_result
from rulebase.cli.terminal import tell
from rulebase.errors import RulebaseError

Refit = Annotated[bool, typer.Option("--refit", help="Estimate every weight and probability again from the data.")]
Data = Annotated[
    str | None,
    typer.Option("--data", metavar="NAME", help="The dataset to count on. Default: the one with the columns."),
]
Using = Annotated[
    list[str] | None,
    typer.Option("--using", metavar="MODEL", help="Chain from this model, or from this version of it."),
]
Before = Annotated[str | None, typer.Option("--before", metavar="RULE", help="Put it before this rule.")]
After = Annotated[str | None, typer.Option("--after", metavar="RULE", help="Put it after this rule.")]
Rules = Annotated[list[str], typer.Argument(metavar="RULE...", help="Ids, such as r3.")]

_UP_TO_A_RULE = r"""(?:(?:"[^"]*"|'[^']*'|[^\s"'])++\s+)*?(?=(?i:IF|ELSE)\s)"""
_TRAILING_OPTION = re.compile(r"""(?:"[^"]*"|'[^']*'|(?!--|#|(?<=\s)-m\s)[^"'])*+(--[a-z][a-z-]+|(?<=\s)-m(?=\s))""")


def import_(
    kb: Rulebase,
    file: Annotated[str, typer.Argument(metavar="RULES_FILE", help="The rule language or JSON; - is standard input.")],
    model: Annotated[
        str | None, typer.Option("--model", metavar="NAME", help="The model's name. Default: the file's stem.")
    ] = None,
    data: Data = None,
    using: Using = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Let upstream models in the file supersede different ones of their name.")
    ] = False,
    refit: Refit = False,
    message: Message = None,
    update_dependants: UpdateDependants = None,
    format: Format = "table",
) -> None:
    """Read rules from a file, as a new model or a new version.

    rulebase import kb.rulebase triage.rules
    """
    saving = _saving(model, data, refit, message, update_dependants)
    show_saved(kb, kb.import_rules(file, using=using or (), replace=replace, **saving), format, update_dependants)


def edit(
    kb: Rulebase,
    model: ModelName = None,
    data: Data = None,
    refit: Refit = False,
    message: Message = None,
    update_dependants: UpdateDependants = None,
    format: Format = "table",
) -> None:
    """Open a model in $EDITOR, and save the result as a new version.

    rulebase edit kb.rulebase -m "Raise the age limit"
    """
    saved = kb.edit(
        retry=_wants_to_mend if attended() else None, **_saving(model, data, refit, message, update_dependants)
    )
    if saved:
        show_saved(kb, saved, format, update_dependants)
    else:
        show_result({"model": None, "version": None}, format, "Nothing was changed.")


def _wants_to_mend(error: RulebaseError) -> bool:
    tell(str(error))
    return confirmed("Edit again?", default=True)


@free_text(_UP_TO_A_RULE)
def add(
    kb: Rulebase,
    text: Annotated[str, typer.Argument(metavar="TEXT", help="IF ... THEN ..., or ELSE ...")],
    position: Annotated[int | None, typer.Option(metavar="N", help="Its place, from 1. Default: last.")] = None,
    before: Before = None,
    after: After = None,
    model: ModelName = None,
    data: Data = None,
    using: Using = None,
    refit: Refit = False,
    message: Message = None,
    update_dependants: UpdateDependants = None,
    format: Format = "table",
) -> None:
    """Add a rule, or an ELSE.

    In the shell, type it last and without quotes around it.

    rulebase add kb.rulebase --before r1 "IF age > 80 THEN risk = 'high'"
    """
    saving = _saving(model, data, refit, message, update_dependants)
    saved = kb.add(_only_a_rule(text), position=position, before=before, after=after, using=using or (), **saving)
    show_saved(kb, saved, format, update_dependants)


@free_text(_UP_TO_A_RULE)
def change(
    kb: Rulebase,
    rule: Annotated[str | None, typer.Argument(metavar="[RULE]", help="An id such as r3, or default.")] = None,
    text: Annotated[str | None, typer.Argument(metavar="[TEXT]", help="The whole rule as it should be.")] = None,
    comment: Annotated[str | None, typer.Option(metavar="TEXT", help="The rule's new comment.")] = None,
    model: ModelName = None,
    data: Data = None,
    using: Using = None,
    refit: Refit = False,
    message: Message = None,
    update_dependants: UpdateDependants = None,
    format: Format = "table",
) -> None:
    """Rewrite a rule or its comment. With no rule, only apply --using or --refit.

    rulebase change kb.rulebase r3 "IF age > 75 THEN risk = 'high'"
    """
    saving = _saving(model, data, refit, message, update_dependants)
    saved = kb.change(rule, text and _only_a_rule(text), comment=comment, using=using or (), **saving)
    show_saved(kb, saved, format, update_dependants)


def move(
    kb: Rulebase,
    rule: Annotated[str, typer.Argument(metavar="RULE", help="An id, such as r3.")],
    position: Annotated[int | None, typer.Argument(metavar="[POSITION]", help="Its new place, from 1.")] = None,
    before: Before = None,
    after: After = None,
    model: ModelName = None,
    data: Data = None,
    refit: Refit = False,
    message: Message = None,
    update_dependants: UpdateDependants = None,
    format: Format = "table",
) -> None:
    """Move a rule up or down the list.

    rulebase move kb.rulebase r3 --before r1
    """
    saving = _saving(model, data, refit, message, update_dependants)
    show_saved(kb, kb.move(rule, position, before=before, after=after, **saving), format, update_dependants)


def _on_rules(verb: str, summary: str) -> Callable[..., None]:
    def command(
        kb: Rulebase,
        rules: Rules,
        model: ModelName = None,
        data: Data = None,
        refit: Refit = False,
        message: Message = None,
        update_dependants: UpdateDependants = None,
        format: Format = "table",
    ) -> None:
        saving = _saving(model, data, refit, message, update_dependants)
        show_saved(kb, getattr(kb, verb)(*rules, **saving), format, update_dependants)

    command.__doc__ = f"{summary}\n\nrulebase {verb} kb.rulebase r3"
    return command


disable = _on_rules("disable", "Switch rules off, keeping them in the model.")
enable = _on_rules("enable", "Switch disabled rules on again.")
delete = _on_rules("delete", "Remove rules, or the default. Earlier versions keep them.")


def _saving(model: str | None, data: str | None, refit: bool, message: str | None, update: bool | None) -> Saving:
    return Saving(model=model, data=data, refit=refit, message=message, update_dependants=bool(update))


def _only_a_rule(text: str) -> str:
    """An option typed after a rule in the shell would otherwise pass for a comment."""
    if found := _TRAILING_OPTION.match(text):
        raise RulebaseError(
            f"Options such as {found[1]} go ahead of the rule. To start a comment, leave a space after the dashes."
        )
    return text
