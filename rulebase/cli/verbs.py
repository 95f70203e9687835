"""The verbs, and running one of them. The command line and the shell both come through here."""

import inspect
import shlex
from collections.abc import Callable, Sequence
from importlib import import_module
from typing import Annotated, Any

import typer

from rulebase.api import Rulebase
from rulebase.cli import terminal
from rulebase.cli.help import SectionedCommand
from rulebase.cli.parameters import declared_parameters, given_only
from rulebase.database import Resources
from rulebase.errors import RulebaseError, suggestion
from rulebase.feedback import listening

VERBS = {
    "Data": {"load": "loading", "info": "contents", "use": "contents", "drop": "contents", "sql": "contents"},
    "Learn": {"learn": "learning", "mine": "associations", "evaluate": "evaluating", "tradeoff": "tradeoff"},
    "Ask": {
        "rules": "contents",
        "classify": "classifying",
        "explain": "reasoning",
        "consult": "reasoning",
        "recommend": "associations",
        "itemsets": "associations",
        "shell": "shell",
    },
    "Maintain": {
        **dict.fromkeys(("import", "edit", "add", "change", "move", "disable", "enable", "delete"), "editing"),
        "check": "reasoning",
        **dict.fromkeys(("history", "diff", "rollback"), "versions"),
    },
    "Publish": {"export": "exporting", "report": "reporting"},
}
"""Help heading -> verb -> its module in `commands`. Only the module of the verb that runs is imported."""

MODULES = {verb: module for group in VERBS.values() for verb, module in group.items()}

_ABOUT = """Learn IF-THEN rules from a table, question them, correct them and export them.

Start with: rulebase learn kb.rulebase data.csv --target COLUMN"""


def command_of(verb: str) -> Callable[..., None]:
    """The function behind a verb. Its first parameter is the `Rulebase`."""
    if verb not in MODULES:
        raise RulebaseError(f"There is no command '{verb}'. {suggestion(verb, MODULES)}")
    module = import_module(f"rulebase.cli.commands.{MODULES[verb]}")
    function: Callable[..., None] = getattr(module, f"{verb}_" if verb == "import" else verb)
    return function


def build_app(verbs: Sequence[str], line: str = "", opened: Rulebase | None = None) -> typer.Typer:
    """In the shell the rulebase is already `opened`, so the commands lose their first argument."""
    app = typer.Typer(
        help=_ABOUT,
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
    )
    app.callback()(_top_level)
    for verb in verbs:
        app.command(verb, cls=SectionedCommand)(_bound(command_of(verb), line, opened))
    return app


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        terminal.say(f"rulebase {version('rulebase')}")
        raise typer.Exit


def _top_level(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    pass


def _bound(function: Callable[..., None], line: str, opened: Rulebase | None) -> Callable[..., None]:
    _, *own = inspect.signature(function).parameters.values()
    named = [each.replace(kind=each.KEYWORD_ONLY) for each in own if each.kind is not each.VAR_KEYWORD]
    names = {each.name for each in named}
    classes: dict[str, Any] = getattr(function, "option_classes", dict)()
    declared = [each for each in declared_parameters(classes) if each.name not in names]

    def run(**values: Any) -> None:
        resources = {name: values.pop(name, None) for name in ("threads", "memory_limit")}
        kb = opened or Rulebase(values.pop("kb"), **resources)
        kb.command = line
        options = given_only({each.name: values.pop(each.name) for each in declared})
        function(kb, **values, **options)

    parameters = named + declared
    if opened is None:
        kb = Annotated[str, typer.Argument(metavar="KB", help="The rulebase file.")]
        parameters = [inspect.Parameter("kb", inspect.Parameter.KEYWORD_ONLY, annotation=kb), *parameters]
        parameters += declared_parameters({" resources": Resources})
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in parameters}
    run.__doc__ = inspect.getdoc(function)
    return run


def run(arguments: Sequence[str], opened: Rulebase | None = None, line: str = "") -> int:
    """Run one command and give its exit code. A user's mistake is one plain message."""
    try:
        asks_overview = not arguments or arguments[0].startswith("-")
        if asks_overview and "--version" not in arguments:
            terminal.say(overview(opened is not None))
            return 0 if {"-h", "--help"}.intersection(arguments) else 2
        app = build_app([] if asks_overview else arguments[:1], line or shlex.join(["rulebase", *arguments]), opened)
        with listening(terminal.Reporter()):
            code = app(args=list(arguments), prog_name="" if opened else "rulebase", standalone_mode=False)
    except RulebaseError as error:
        terminal.tell(f"Error: {error}")
        return 1
    except typer.TyperException as error:
        asking = f"help {arguments[0]}" if opened else f"rulebase {arguments[0]} --help"
        terminal.tell(f"Error: {error.format_message().rstrip('.')}. See `{asking}`.")
        return 2
    except (KeyboardInterrupt, typer.Abort):
        code = 130
    if code == 130:
        terminal.tell("Interrupted.")
    return int(code or 0)


def overview(in_shell: bool) -> str:
    lines = [] if in_shell else ["Usage: rulebase COMMAND KB [OPTIONS]", "", _ABOUT, ""]
    for heading, verbs in VERBS.items():
        lines.append(f"{heading}:")
        for verb in verbs:
            if not (in_shell and verb == "shell"):
                lines.append(f"  {verb:<10} {(inspect.getdoc(command_of(verb)) or '').splitlines()[0]}")
    more = "`help VERB` shows a verb's options, and `quit` leaves."
    return "\n".join([*lines, "", more if in_shell else "`rulebase COMMAND --help` shows a command's options."])
