"""`shell`: the same verbs at a prompt, or from a piped script."""

import glob
import os
import re
import shlex
import sys
from collections.abc import Iterable, Iterator

import typer

from rulebase.api import Rulebase
from rulebase.cli.lines import read_line
from rulebase.cli.terminal import paging, say, tell
from rulebase.cli.verbs import MODULES, command_of, run
from rulebase.errors import RulebaseError

_LEAVING = ("quit", "exit")
_NOT_VERBS = {
    "shell": "This is the shell. Type `help` for its verbs.",
    "rulebase": "In the shell, leave out `rulebase` and the file's name, and start with the verb.",
    "select": "To run a query, type `sql` before it.",
    "if": "To add a rule, type `add` before it.",
    "else": "To add a default, type `add` before it; to replace one, `change default`.",
}


def shell(kb: Rulebase) -> None:
    """Open a prompt with every verb, history and completion, or run a piped script.

    A script runs to its end, and exits non-zero if any line failed. At its prompt the shell holds no lock.

    rulebase shell kb.rulebase
    """
    if kb.path.exists():
        kb.use()  # refuses a file that is no rulebase
    else:
        tell(f"There is no rulebase at {kb.path} yet. `load`, `learn` or `import` will create it.")
    if sys.stdin.isatty():
        say("Type `help` for the verbs, Tab to complete, and `quit` to leave.")
        with paging():
            _run_lines(kb, _typed_lines(kb), scripted=False)
    elif _run_lines(kb, iter(read_line, ""), scripted=True):
        raise typer.Exit(1)


def _typed_lines(kb: Rulebase) -> Iterator[str]:
    from rulebase.cli.prompt import make_session

    session = make_session(kb)
    while True:
        try:
            yield from commands_in(session.prompt())
        except KeyboardInterrupt:
            continue
        except EOFError:
            return


def commands_in(pasted: str) -> list[str]:
    """A line that starts with no verb continues the one before, as a rule or a query may."""
    return re.split(rf"\n(?=\s*(?:#|(?:{'|'.join([*MODULES, 'help', *_LEAVING])})(?:\s|$)))", pasted)


def _run_lines(kb: Rulebase, lines: Iterable[str], scripted: bool) -> bool:
    """Whether any line failed."""
    failed = False
    for number, text in enumerate(lines, 1):
        line = text.removeprefix("\ufeff").strip()
        if line.lower() in _LEAVING:
            break
        if not line or re.match(r"#|--+(\s|$)", line):
            continue
        code = _run_line(kb, line)
        sys.stdout.flush()
        if code and scripted:
            tell(f"Line {number} failed: {line}")
            if code == 130:
                return True
        failed |= code != 0
    return failed


def _run_line(kb: Rulebase, line: str) -> int:
    line = re.sub(rf"^rulebase\s+(\w+)\s+{re.escape(str(kb.path))}(?!\S)", r"\1", line)  # as pasted from a notice
    verb, rest = (*line.split(maxsplit=1), "")[:2]
    if verb in ("help", "--help", "-h", "?"):
        return run(["help", *rest.split()], kb)
    try:
        if advice := _NOT_VERBS.get(verb.lower()):
            raise RulebaseError(advice)
        return run([verb, *arguments_in(rest, getattr(command_of(verb), "free_text_after", None))], kb, line)
    except RulebaseError as error:
        tell(f"Error: {error}")
        return 1


def arguments_in(text: str, free_text_after: str | None = None) -> list[str]:
    """Split as a shell would, except that a backslash is an ordinary character, as in paths and in SQL."""
    if free_text_after and (found := re.match(free_text_after, text)):
        free = text[found.end() :].strip()
        if len(free) > 1 and free[0] in "'\"" and free[0] == free[-1] and free.count(free[0]) == 2:
            free = free[1:-1]
        return [*arguments_in(text[: found.end()]), "--", free]
    lexer = shlex.shlex(text, posix=True)
    lexer.whitespace_split, lexer.commenters, lexer.escape = True, "", ""
    try:
        words = list(lexer)
    except ValueError as error:
        raise RulebaseError("""A quote is never closed. Write a value that holds one as name="O'Neil".""") from error
    unquoted = re.sub(r"""'[^']*'|"[^"]*\"""", "'", text).split()
    if {"|", ">", ">>"}.intersection(unquoted):
        raise RulebaseError("The shell has no pipes or redirection. Use --output, or run the command outside it.")
    return [each for word in words for each in (_expanded(word) if word in unquoted else [word])]


def _expanded(word: str) -> list[str]:
    """`~/` and `*` in a file's name. `?` is left alone, since it stands for a missing value."""
    word = os.path.expanduser(word) if word.startswith("~/") else word  # noqa: PTH111 (Path would rewrite the rest)
    return ("*" in word and sorted(glob.glob(word))) or [word]  # noqa: PTH207 (Path takes no absolute pattern)
