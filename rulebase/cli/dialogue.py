"""A consultation held with a person at a terminal, or with answers piped in, one a line."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from rulebase.api.consultation import OTHER, UNKNOWN, Consultation, Question
from rulebase.cli.lines import put_back, read_line
from rulebase.cli.narration import rules_lines, steps_lines, verdict
from rulebase.cli.terminal import harmless, tell
from rulebase.errors import RulebaseError, counted, listed
from rulebase.ingest.cells import EXAMPLES
from rulebase.model.columns import name_key
from rulebase.model.text import name_text, value_text

_CHOICES_SHOWN = 50
_COMMANDS = ("why", "back", "how", "help", "quit")
_HELP = (
    "Answer each question, or type `unknown` if the value is missing, `why` to see why it is asked, "
    "`back` to undo an answer, or `quit`."
)


class Dialogue:
    def __init__(self, consultation: Consultation, show: Callable[[str], None]) -> None:
        """`show` prints a line of the conversation."""
        self.consultation, self.show = consultation, show
        self.typed = sys.stdin.isatty()

    def settle(self) -> bool:
        """Ask until the answer is settled. False if the user quits."""
        consultation = self.consultation
        if consultation.question and not consultation.asked:
            self.show(_HELP)
        while question := consultation.question:
            self.show("")
            self.show(_question_text(question))
            reply = self._read([*question.choices, UNKNOWN, *_COMMANDS])
            if reply is None:
                subject = question.item or question.column
                raise RulebaseError(f"The answers ended before the conclusion was settled. It still needs '{subject}'.")
            if not self.typed:
                self.show(f"> {reply.strip()}")
            if (command := _command(reply, question.choices)) == "quit":
                return False
            try:
                self._obey(command, reply.strip())
            except RulebaseError as error:
                tell(str(error))
        return True

    def _obey(self, command: str | None, reply: str) -> None:
        if command == "why":
            self._why()
        elif command == "back":
            self.consultation.back()
        elif command == "how":
            self.show("There is no conclusion yet. `why` shows the rules that wait for this answer.")
        elif command == "help" or not reply:
            self.show(_HELP)
        else:
            self.consultation.answer(reply)

    def _why(self) -> None:
        subject = "this answer"
        for step in self.consultation.why():
            rules = counted(step["rule_count"], "rule")
            self.show(f"To settle {name_text(step['target'])}, {step['model']} needs {subject} for {rules}:")
            for line in rules_lines(step, step["rules"], step["rule_count"]):
                self.show(line)
            subject = name_text(step["target"])

    def conclude(self) -> None:
        consultation, result = self.consultation, self.consultation.how()
        self.show("")
        self.show(verdict(result))
        by = f"after {counted(consultation.asked, 'question')}" if consultation.asked else "without a question"
        self.show(f"Settled {by}: no value that was not asked for could change it.")
        if unknown := result["worth_knowing"]:
            self.show(f"It rests on values taken as missing. Finding out could change it: {listed(unknown)}.")

    def how(self) -> None:
        for line in steps_lines(self.consultation.how()["steps"]):
            self.show(line)

    def reopened(self) -> bool:
        """Offer `how` and `back`. A piped line that is neither belongs to whoever reads next."""
        while True:
            if self.typed:
                back = ", `back` to change the last answer" if self.consultation.asked else ""
                self.show(f"\nType `how` for the reasoning{back}, or press Enter to finish.")
            reply = self._read(["how", "back"])
            command = _command(reply or "", ())
            if command in ("how", "why"):
                self.how()
            elif command == "back" and self.consultation.asked:
                self.consultation.back()
                return True
            elif not self.typed or command == "quit" or not (reply or "").strip():
                if reply and not self.typed:
                    put_back(reply)
                return False

    def _read(self, words: Sequence[str]) -> str | None:
        """None at the end of the input."""
        sys.stdout.flush()
        if not self.typed:
            return read_line().removeprefix("\ufeff") or None
        if not sys.stdout.isatty():  # `input` would write its prompt into the redirected result
            print("> ", end="", file=sys.stderr, flush=True)
            return read_line() or None
        try:
            with _completing(words):
                return input("> ")
        except EOFError:
            print()
            return None


def _command(reply: str, choices: Sequence[str]) -> str | None:
    """A category that is spelled like a command wins over it. A slash in front always means the command."""
    word = name_key(reply)
    return (
        word.removeprefix("/") if word.removeprefix("/") in _COMMANDS and word not in map(name_key, choices) else None
    )


def _question_text(question: Question) -> str:
    if question.item is not None:
        return f"Is {value_text(question.item)} in the basket? (yes or no)"
    if question.kind.ordered:
        example = "" if question.kind == "number" else f", as {EXAMPLES[question.kind]}"
        return f"What is {question.column}? (a {question.kind}{example})"
    words = {name_key(choice) for choice in question.choices}
    choices = listed(
        (value_text(each) if "," in each or "\n" in each else each for each in question.choices), _CHOICES_SHOWN
    )
    hints = [f"{choices}; or {OTHER}{'*' * (OTHER in words)}" if choices else "any text"]
    hints += ["? if it is missing"] if UNKNOWN in words else []
    hints += [f"/{command} for the command" for command in _COMMANDS if command in words]
    return f"What is {question.column}? ({'; '.join(hints)})"


@contextmanager
def _completing(words: Sequence[str]) -> Iterator[None]:
    """Tab completes the whole answer, where Python has `readline`."""
    try:
        import readline
    except ImportError:
        yield
        return

    def complete(start: str, position: int) -> str | None:
        found = [word for word in words if word.casefold().startswith(start.casefold()) and word == harmless(word)]
        return found[position] if position < len(found) else None

    before = readline.get_completer(), readline.get_completer_delims()
    readline.set_completer(complete)
    readline.set_completer_delims("")
    readline.parse_and_bind("bind ^I rl_complete" if "libedit" in (readline.__doc__ or "") else "tab: complete")
    try:
        yield
    finally:
        readline.set_completer(before[0])
        readline.set_completer_delims(before[1])
