"""A file on disk, and its lines."""

import codecs
import io
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import webencodings

from rulebase.errors import RulebaseError
from rulebase.ingest.limits import MAX_LINE_LENGTH

CHUNK_BYTES = 2**18


class File(NamedTuple):
    path: Path
    """Where its bytes are: a scratch copy if it was piped or compressed."""
    label: str
    """What the user called it."""
    suffix: str
    encoding: str | None = None

    def start(self, size: int = 4096) -> bytes:
        with self.path.open("rb") as file:
            return file.read(size)

    @property
    def is_utf8(self) -> bool:
        marked = self.start(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
        return not marked and codecs.lookup(self.encoding or "utf-8").name == "utf-8"

    def in_utf8(self, path: Path) -> "File":
        """A copy, for DuckDB, which garbles or refuses other encodings."""
        with path.open("w", encoding="utf-8", newline="") as copy:
            copy.writelines(self.chunks())
        return self._replace(path=path, encoding=None)

    def chunks(self) -> Iterator[str]:
        """Its text. A byte-order mark decides the encoding; otherwise the one given is applied strictly."""
        name = self.encoding or "utf-8"
        encoding = webencodings.lookup(name) or webencodings.Encoding(name, codecs.lookup(name))
        line = 1
        with self.path.open("rb") as file:
            try:
                decoded, _ = webencodings.iter_decode(iter(partial(file.read, CHUNK_BYTES), b""), encoding, "strict")
                for chunk in decoded:
                    if "\0" in chunk:
                        line += chunk.count("\n", 0, chunk.index("\0"))
                        raise RulebaseError(
                            f"{self.label}, line {line}, holds a NUL character. If the file is UTF-16 text, "
                            "give --encoding utf-16-le; otherwise remove the character."
                        )
                    line += chunk.count("\n")
                    yield chunk
            except UnicodeError as error:
                if isinstance(error, UnicodeDecodeError):
                    line += error.object.count(b"\n", 0, error.start)
                raise RulebaseError(
                    f"{self.label}, line {line}, is not {name.upper()} text. Name the file's encoding, "
                    "as in --encoding cp1252 for most Western spreadsheets, or save it as UTF-8."
                ) from error

    def blocks(self) -> Iterator[str]:
        """Its text in pieces that end where a line does."""
        rest = ""
        for chunk in self.chunks():
            text = rest + chunk
            end = max(text.rfind("\n"), text.rfind("\r", 0, -1)) + 1  # A final CR may be half of a CRLF.
            if end:
                yield text[:end]
            if len(rest := text[end:]) > MAX_LINE_LENGTH:
                raise RulebaseError(
                    f"{self.label} has a line longer than the limit of {MAX_LINE_LENGTH:,} characters. "
                    "Check that it has one row a line."
                )
        if rest:
            yield rest

    def lines(self) -> Iterator[str]:
        """Its lines with their ends, which may be of any kind."""
        for block in self.blocks():
            yield from io.StringIO(block, newline="")
