"""The verbs, and running one of them. The command line and the shell both come through here."""

import inspect
import re
import shlex
import sys
from collections.abc import Callable, Sequence
from importlib import import_module

import typer

from rulebase.api import Rulebase
from rulebase.cli.parsing import parser_of
from rulebase.cli.terminal import Reporter, say, tell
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

_ABOUT = """Usage: rulebase COMMAND KB [OPTIONS]

Learn IF-THEN rules from a table, question them, correct them and export them.

Start with: rulebase learn kb.rulebase data.csv --target COLUMN
"""


def command_of(verb: str) -> Callable[..., None]:
    """The function behind a verb. Its first parameter is the `Rulebase`."""
    if verb not in MODULES:
        raise RulebaseError(f"There is no command '{verb}'. {suggestion(verb, MODULES)}")
    module = import_module(f"rulebase.cli.commands.{MODULES[verb]}")
    function: Callable[..., None] = getattr(module, f"{verb}_" if verb == "import" else verb)
    return function


def run(arguments: Sequence[str], opened: Rulebase | None = None, line: str = "") -> int:
    """Run one command and give its exit code. A user's mistake is one plain message.

    The shell passes the rulebase that it has `opened`, and the `line` as it was typed.
    """
    try:
        with listening(Reporter()):
            _dispatch(arguments, opened, line or " ".join(["rulebase", *map(_quoted, arguments)]))
    except RulebaseError as error:
        tell(f"Error: {error}")
        return 1
    except typer.Exit as leaving:
        return leaving.exit_code
    except (KeyboardInterrupt, typer.Abort):
        tell("\nInterrupted." if sys.stderr.isatty() else "Interrupted.")  # a terminal is left in mid-line
        return 130
    except typer.TyperException as error:
        asking = f"help {arguments[0]}" if opened else f"rulebase {arguments[0]} --help"
        tell(f"Error: {error.format_message().rstrip('.')}. See `{asking}`.")
        return 2
    return 0


def _dispatch(arguments: Sequence[str], opened: Rulebase | None, line: str) -> None:
    if undecoded := re.search(r"\S*[\udc80-\udcff]\S*", line):
        raise RulebaseError(f"{undecoded[0]} is not UTF-8 text. Set the terminal, script or file name to UTF-8.")
    match arguments:
        case ["help" | "-h" | "--help", verb, *_] if verb != "help" and not verb.startswith("-"):
            _run_verb(verb, ["--help"], opened, line)
        case [] | ["help" | "-h" | "--help", *_]:
            say(_overview(in_shell=opened is not None))
            raise typer.Exit(0 if arguments else 2)
        case ["--version", *_]:
            from importlib.metadata import version

            say(f"rulebase {version('rulebase')}")
        case [option, *_] if option.startswith("-"):
            raise RulebaseError(f"The command comes first, before {option}. See `{'' if opened else 'rulebase '}help`.")
        case [verb, *rest]:
            _run_verb(verb, rest, opened, line)


def _run_verb(verb: str, arguments: Sequence[str], opened: Rulebase | None, line: str) -> None:
    function = command_of(verb)
    values = parser_of(function, opened is not None).parse(verb if opened else f"rulebase {verb}", arguments)
    resources = {name: values.pop(name, None) for name in ("threads", "memory_limit")}
    kb = opened or Rulebase(values.pop("kb"), **resources)
    kb.command = line
    function(kb, **values)


def _quoted(argument: str) -> str:
    """As a person would quote it. `shlex` makes the single quotes in a rule unreadable."""
    return f'"{argument}"' if "'" in argument and not set(argument) & set('"$`\\!') else shlex.quote(argument)


def _overview(in_shell: bool) -> str:
    lines = [] if in_shell else [_ABOUT]
    for heading, verbs in VERBS.items():
        lines.append(f"{heading}:")
        for verb in verbs:
            if not (in_shell and verb == "shell"):
                lines.append(f"  {verb:<10} {(inspect.getdoc(command_of(verb)) or '').splitlines()[0]}")
    more = "`help VERB` shows a verb's options, and `quit` leaves."
    return "\n".join([*lines, "", more if in_shell else "`rulebase COMMAND --help` shows a command's options."])
