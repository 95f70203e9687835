"""Getting rules from a file, from JSON, or from the user's editor."""

import json
import os
import shlex
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from rulebase.errors import RulebaseError
from rulebase.feedback import notice
from rulebase.files import PathLike, read_text
from rulebase.model.json_form import model_from_json
from rulebase.model.language.printer import model_lines
from rulebase.model.language.syntax import RuleError

MAX_BYTES = 100_000_000
Result = TypeVar("Result")


def rule_file_text(path: PathLike) -> str:
    """`-` is standard input."""
    if str(path) == "-":
        try:
            return sys.stdin.read(MAX_BYTES + 1)
        except UnicodeDecodeError as error:
            raise RulebaseError("Standard input is not UTF-8 text. Save the rules as UTF-8.") from error
    file = Path(path).expanduser()
    if file.is_char_device():
        raise RulebaseError(f"{path} is not a file. Give a rule file, or - for standard input.")
    if file.is_file():
        _check_size(file.stat().st_size, str(path))
        if file.suffix.lower() in (".doc", ".docx", ".odt", ".pages", ".pdf"):
            raise RulebaseError(f"{path} is a formatted document. Save it as plain text, in UTF-8.")
    return read_text(file)


def _check_size(size: int, source: str) -> None:
    if size > MAX_BYTES:
        raise RulebaseError(
            f"{source or 'The text'} is larger than the limit of {MAX_BYTES // 10**6} MB for a rule file. "
            "Keep fewer rules; for a data file, use `load`."
        )


@contextmanager
def rule_language(given: Any, source: str) -> Iterator[str]:
    """Text in the rule language, from itself or from JSON. Mistakes in the block then point at the JSON."""
    if isinstance(given, str):
        _check_size(len(given), source)
        if given.startswith("{\\rtf"):
            raise RulebaseError(f"{source or 'This'} is formatted text (RTF). Save it as plain text, in UTF-8.")
        if not given.lstrip("\ufeff \t\r\n").startswith("{"):
            yield _unicode(given)
            return
    try:
        model = model_from_json(json.loads(given.removeprefix("\ufeff")) if isinstance(given, str) else given)
        text = _unicode("\n".join(model_lines(replace(model, name=""))))
    except json.JSONDecodeError as error:
        line = error.doc.split("\n")[error.lineno - 1]
        raise RuleError(f"This is not JSON: {error.msg}.", source, error.lineno, error.colno, line) from None
    except (RecursionError, ValueError) as error:
        raise RulebaseError(f"{source or 'The JSON'} is nested too deeply, or holds too long a number.") from error
    except RulebaseError as error:
        raise RulebaseError(f"{source or 'JSON'}: {error}") from None
    try:
        yield text
    except RuleError as error:
        raise RulebaseError(f"{source or 'JSON'}: {error.reason}\n  In: {error.text.strip()[:200]}") from None


def _unicode(text: str) -> str:
    try:
        text.encode()
    except UnicodeEncodeError as error:
        raise RulebaseError("The rules hold something that is not Unicode text. Write them as UTF-8.") from error
    return text


def edited(
    text: str,
    save: Callable[[str], Result],
    editor: Callable[[str], str] | None,
    retry: Callable[[RulebaseError], bool] | None,
    remedy: Callable[[str], str],
) -> Result | None:
    """What `save` makes of the changed text, or None if it was left as it was. Unsaved work stays in a file."""
    from tempfile import NamedTemporaryFile

    with NamedTemporaryFile("w", encoding="utf-8", prefix="rulebase-", suffix=".rules", delete=False) as file:
        file.write(text)
    path, kept = Path(file.name), f"Your text is kept in {file.name}. {remedy(shlex.quote(file.name))}"
    original = path.read_bytes()
    try:
        result = _until_saved(path, text, save, editor, retry)
    except BaseException as error:
        if not path.exists() or path.read_bytes() == original:
            path.unlink(missing_ok=True)
        elif isinstance(error, RulebaseError):
            raise RulebaseError(f"{error}\n{kept}") from error
        else:
            notice(kept)
        raise
    path.unlink()
    return result


def _until_saved(
    path: Path,
    original: str,
    save: Callable[[str], Result],
    editor: Callable[[str], str] | None,
    retry: Callable[[RulebaseError], bool] | None,
) -> Result | None:
    while True:
        if editor:
            if not isinstance(text := editor(rule_file_text(path)), str):
                raise RulebaseError(f"The editor function must return the changed text, not {type(text).__name__}.")
            path.write_text(text, encoding="utf-8")
        else:
            _run_editor(path)
        try:
            text = rule_file_text(path)
            return None if text.splitlines() == original.splitlines() else save(text)
        except RulebaseError as error:
            if not (retry and retry(error)):
                raise


def _run_editor(path: Path) -> None:
    import subprocess

    command = os.environ.get("EDITOR") or os.environ.get("VISUAL")
    if not command and not sys.stdin.isatty():
        raise RulebaseError("There is no terminal to edit in. Set EDITOR, or use `import`, `add` or `change`.")
    sys.stdout.flush()
    usual, argument = ("notepad", f'"{path}"') if os.name == "nt" else ("vi", shlex.quote(str(path)))
    command = command or usual
    # Through the shell, as git does, since EDITOR may hold arguments.
    if code := subprocess.run(f"{command} {argument}", shell=True, check=False).returncode:
        raise RulebaseError(f"The editor ({command}) ended with status {code}, so nothing was saved. Check EDITOR.")
