"""The shell's prompt: its history, and completion of verbs, options, names, columns and values."""

import os
import re
import shlex
from collections.abc import Iterable, Iterator
from pathlib import Path

from prompt_toolkit import PromptSession
from prompt_toolkit.completion import CompleteEvent, Completer, Completion, PathCompleter
from prompt_toolkit.document import Document
from prompt_toolkit.history import FileHistory, History, InMemoryHistory

from rulebase.api import Rulebase
from rulebase.cli.parsing import parser_of
from rulebase.cli.terminal import harmless
from rulebase.cli.verbs import MODULES, command_of
from rulebase.errors import RulebaseError
from rulebase.export.targets import TARGETS
from rulebase.learners.associations.registry import MINERS
from rulebase.learners.registry import LEARNERS
from rulebase.model.columns import Column, Kind, name_key

_WORD = re.compile(r"""(?:[^\s'"]|'[^']*(?:'|$)|"[^"]*(?:"|$))+""")
_TAKE_CASES = ("classify", "explain", "consult")
_TAKE_FILES = ("load", "learn", "mine", "import", "classify")
_TAKE_RULES = ("change", "move", "disable", "enable", "delete")
_MOST_RULES_OFFERED = 1000


def make_session(kb: Rulebase) -> PromptSession[str]:
    prompt = f"{harmless(kb.path.stem)}> "
    return PromptSession(prompt, history=_history(), completer=ShellCompleter(kb), complete_while_typing=False)


def _history() -> History:
    """Readable by its owner alone: typed cases may be confidential."""
    path = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state") / "rulebase" / "history"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(mode=0o600)
    except OSError:
        return InMemoryHistory()
    return FileHistory(path)


class ShellCompleter(Completer):
    """It asks the file at each Tab, so it knows what other processes have learned meanwhile."""

    def __init__(self, kb: Rulebase) -> None:
        self.kb = kb

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterator[Completion]:
        text = document.text_before_cursor
        words = list(_WORD.finditer(text))
        typed = words.pop()[0] if words and words[-1].end() == len(text) else ""
        earlier, start = [_unquoted(word[0]) for word in words], _unquoted(typed)
        try:
            candidates = list(self._candidates(earlier, start, complete_event))
        except RulebaseError:
            return
        for candidate in candidates:
            if candidate.casefold().startswith(start.casefold()):
                yield Completion(_quoted(candidate), -len(typed), display=harmless(candidate))

    def _candidates(self, earlier: list[str], start: str, event: CompleteEvent) -> Iterable[str]:
        if not earlier or earlier == ["help"]:
            return [*(verb for verb in MODULES if verb != "shell"), "help", "quit"]
        verb, last = earlier[0], earlier[-1]
        model = earlier[earlier.index("--model") + 1] if "--model" in earlier[:-1] else None
        parser = parser_of(command_of(verb), True)
        options = {flag: each for each in parser.command.params for flag in each.opts if flag.startswith("-")}
        if start.startswith("-"):
            return [flag for flag in options if flag.startswith("--")]
        paths = PathCompleter(expanduser=True).get_completions(Document(start), event)
        files = [start + each.text + (os.sep if each.display_text.endswith("/") else "") for each in paths]
        if (option := options.get(last)) and not option.is_flag:
            if option.metavar == "FILE":
                return files
            return parser.choices[option.name] or self._option_values(verb, last, option.metavar or "", model)
        if verb in _TAKE_RULES:
            return self._rule_names(model)
        if verb in ("use", "drop", "history", "rollback", "diff"):
            names = self.kb.names()
            return names["models"] + (names["datasets"] if verb in ("use", "drop") else [])
        if verb == "recommend":
            return [item for column in self.kb.model(model).columns for item in _entries(column)]
        if verb in _TAKE_CASES and not (verb in _TAKE_FILES and os.sep in start):
            given = {name_key(word.partition("=")[0]) for word in earlier}
            columns = [column for column in self.kb.model(model).inputs if name_key(column.name) not in given]
            if "=" in start:
                return [entry for column in columns for entry in (*_entries(column), f"{column.name}=?")]
            return [f"{column.name}=" for column in columns] + (files if start and verb in _TAKE_FILES else [])
        return files if verb in _TAKE_FILES else []

    def _rule_names(self, model: str | None) -> list[str]:
        return [rule.name for rule in self.kb.model(model).rules[:_MOST_RULES_OFFERED]]

    def _option_values(self, verb: str, flag: str, metavar: str, model: str | None) -> Iterable[str]:
        if metavar == "CLASS":
            return self.kb.model(model).classes
        if metavar == "RULE":
            return self._rule_names(model)
        if fixed := {"--algorithm": MINERS if verb == "mine" else LEARNERS, "--to": TARGETS}.get(flag):
            return fixed
        names = self.kb.names()
        if metavar.startswith("COL"):
            return names["columns"]
        return names["datasets"] if flag == "--data" else names["models"] if flag in ("--model", "--using") else []


def _entries(column: Column) -> list[str]:
    return [value if column.kind is Kind.BASKET else f"{column.name}={value}" for value in column.values]


def _unquoted(word: str) -> str:
    return re.sub(r"""'([^']*)'?|"([^"]*)"?""", lambda found: found[1] or found[2] or "", word)


def _quoted(candidate: str) -> str:
    name, equals, value = candidate.partition("=")
    return "".join(shlex.quote(part) if re.search(r"""[\s'"]""", part) else part for part in (name, equals, value))
