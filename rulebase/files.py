"""Reading and writing the user's small files safely."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from rulebase.errors import RulebaseError

PathLike = str | os.PathLike[str]


def read_text(path: PathLike) -> str:
    """The text of a rule file, template or list of settings, in UTF-8 unless a byte-order mark differs."""
    import webencodings

    try:
        text, _ = webencodings.decode(Path(path).read_bytes(), "utf-8", errors="strict")
    except OSError as error:
        raise RulebaseError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise RulebaseError(f"{path}, line {line}, is not UTF-8 text. Save the file as UTF-8.") from error
    return str(text)


@contextmanager
def replacing(path: PathLike, inputs: Iterable[PathLike] = ()) -> Iterator[Path]:
    """Yield a path to write to, which takes the place of `path` only once it is complete."""
    from tempfile import TemporaryDirectory

    target = Path(path)
    if any(target.exists() and Path(source).exists() and target.samefile(source) for source in inputs):
        raise RulebaseError(f"{path} is an input of this command. Choose another --output.")
    if target.suffix == ".rulebase" or (target.is_file() and is_database(target)):
        raise RulebaseError(f"{path} is a rulebase or another database. Choose another --output.")
    if target.exists() and not target.is_file():
        raise RulebaseError(f"{path} is not a regular file. Give --output a file name.")
    target = target.resolve()
    try:
        with TemporaryDirectory(dir=target.parent, prefix=".rulebase-") as folder:
            draft = Path(folder) / target.name
            yield draft
            if target.exists():
                draft.chmod(target.stat().st_mode)
            draft.replace(target)
    except OSError as error:
        raise RulebaseError(f"Cannot write {path}: {error.strerror}.") from error


def is_database(path: Path) -> bool:
    """Whether a file is a DuckDB database. Closing it drops this process's lock, so never ask while attached."""
    with path.open("rb") as file:
        return file.read(12)[8:] == b"DUCK"
