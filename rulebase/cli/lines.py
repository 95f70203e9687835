"""Piped input, shared by a shell script and the consultations inside it."""

import sys

_put_back: dict[object, str] = {}


def read_line() -> str:
    """The next line, or "" at the end."""
    return _put_back.pop(sys.stdin, "") or sys.stdin.readline()


def put_back(line: str) -> None:
    """Leave a line for the next reader."""
    _put_back[sys.stdin] = line
