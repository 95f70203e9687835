"""Text to statements, and mistakes to a line and a column.

Lark parses each distinct sequence of token kinds once. Thousands of rules share a few such shapes, which is what
makes a large file quick to read.
"""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any, NamedTuple, NoReturn

from lark import Lark, Token, Tree, UnexpectedToken

from rulebase.errors import RulebaseError
from rulebase.model.language.habits import habit
from rulebase.model.language.printer import NOTE
from rulebase.model.text import KEYWORDS, unquoted

_STRING = r"(?:[Uu]&)?'(?:[^']|'')*+'"
_NAME = r"""(?:[Uu]&)?"(?:[^"]|"")*+"|[^\W\d]\w*+(?:[-.]\w++)*+"""
# Whatever clings to a number is taken with it, so that 2024-01-31 or 5kg is refused whole.
_LIKE_NUMBER = r"[-+−–]?\.?\d(?:[\w.:/%]|[-+](?=\d))*+"
_CURLY = r"""‘[^‘’']*+’(?![\w’])|“[^“”"]*+”(?![\w”])"""
# Between tokens, characters of no width are skipped as spaces are.
_TOKEN = re.compile(
    rf"--.*|#.*|{_STRING}|{_NAME}|{_CURLY}|{_LIKE_NUMBER}|[<>!=]=|<>|\.\.\.|[^\s\u200b\u200e\u200f\u2060\ufeff\x1a]"
)
_TYPOGRAPHY = {"≤": "<=", "≥": ">=", "≠": "!=", "…": "..."}
_KINDS = {
    "STRING": re.compile(_STRING),
    "NAME": re.compile(_NAME),
    "NUMBER": re.compile(r"[-+]?(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][-+]?[0-9]++)?"),
    "COMPARISON": re.compile(r"[<>!=]=|<>|<|>"),
}
_OPENERS = ("IF", "ELSE", "TARGET", "COLUMN", "STRATEGY", "USING", "START", "ROWS", "ALGORITHM", "MODEL", "END")
_UNFINISHED = ("IF", "AND", "THEN", "ELSE")
_DESCRIBED = {
    "NAME": "a name",
    "STRING": "a 'value'",
    "NUMBER": "a number",
    "COMPARISON": "a comparison",
    "$END": "the end of the line",
}
_WIDEST_EXCERPT = 100


class RuleError(RulebaseError):
    """A mistake at one place in a rule's text."""

    def __init__(self, reason: str, source: str, line: int, column: int, text: str) -> None:
        self.reason, self.line, self.column, self.text = reason, line, column, text
        start = max(0, min(column - _WIDEST_EXCERPT // 2, len(text) - _WIDEST_EXCERPT))
        excerpt = text[start : start + _WIDEST_EXCERPT].replace("\t", " ")
        place = f"{source}, line {line}" if source else f"Line {line}"
        super().__init__(f"{place}, column {column}: {reason}\n  {excerpt}\n  {'^':>{column - start}}")


class Node(NamedTuple):
    """A phrase, named as in `grammar.lark`, and the span of its tokens."""

    kind: str
    start: int
    end: int
    parts: tuple["Node", ...]


@dataclass(slots=True)
class Statement:
    source: str
    lines: list[tuple[int, str]] = field(default_factory=list)
    tokens: list[str] = field(default_factory=list)
    comments: list[str] = field(default_factory=list)
    node: Node = Node("comment", 0, 0, ())

    def text(self, place: int) -> str:
        """A name or a value, without its quotes."""
        try:
            return unquoted(self.tokens[place])
        except ValueError:
            self.fail(
                place, "In U& quotes, a backslash starts a character's code, as in \\000A. Double it to mean itself."
            )

    def number(self, place: int, least: float = -math.inf, most: float = math.inf) -> float:
        number = float(self.tokens[place])
        if not math.isfinite(number):
            self.fail(place, "This number is too large.")
        if not least <= number <= most:
            self.fail(place, f"This must be between {least:g} and {most:g}.")
        return number + 0.0

    def whole(self, place: int, least: int = 0, most: int = 10**15) -> int:
        number = float(self.tokens[place])
        if not (least <= number <= most and number.is_integer()):
            self.fail(place, f"This must be a whole number from {least} to {most:,}.")
        return int(number)

    def fail(self, place: int, reason: str) -> NoReturn:
        """Point at a token, or just past the last."""
        for number, line in self.lines:
            for found in _TOKEN.finditer(line):
                if not _is_comment(found[0]):
                    where = (number, found.end() + 1, line)
                    if (place := place - 1) < 0:
                        raise RuleError(reason, self.source, number, found.start() + 1, line)
        raise RuleError(reason, self.source, *where)


def statements(text: str, source: str = "") -> Iterator[Statement]:
    """Each with the comments above and beside it. Comments that belong to none come as a `comment` statement."""
    kinds = _TokenKinds()
    for statement in _split(text, source):
        if statement.tokens:
            try:
                statement.node = _parse(tuple(map(kinds.__getitem__, statement.tokens)))
            except _Unexpected as error:
                statement.fail(error.place, _complaint(statement.tokens, error.place, error.expected))
        yield statement


def _split(text: str, source: str) -> Iterator[Statement]:
    """A statement runs on until a line starts with a word that opens another."""
    current: Statement | None = None
    above: list[str] = []
    plain = _PlainTokens()
    # A word processor has further line ends. Missing one would let a comment swallow the rule after it.
    for number, line in enumerate(text.removeprefix("\ufeff").splitlines(), 1):
        tokens = _TOKEN.findall(line := line.rstrip())
        if tokens and _is_comment(tokens[-1]):
            above += _comment(tokens.pop())
        if not line and above and current is None:
            yield Statement(source, comments=above)
            above = []
        if not tokens:
            continue
        if current is None or _opens(tokens[0].upper(), current.tokens[-1].upper()):
            if current:
                yield current
            current = Statement(source)
        current.lines.append((number, line))
        current.tokens += map(plain.__getitem__, tokens)
        current.comments += above
        above = []
    if current:
        yield current
    if above:
        yield Statement(source, comments=above)


class _PlainTokens(dict[str, str]):
    """Each token as it was typed, before a word processor set it. One copy of each keeps a large file small."""

    def __missing__(self, token: str) -> str:
        if len(token) > 1 and token[0] in "‘“":
            quote = "'" if token[0] == "‘" else '"'
            self[token] = f"{quote}{token[1:-1]}{quote}"
        elif len(token) > 1 and token[0] in "−–":
            self[token] = f"-{token[1:]}"
        else:
            self[token] = _TYPOGRAPHY.get(token, token)
        return self[token]


def _opens(word: str, before: str) -> bool:
    return word in _OPENERS and (word in KEYWORDS or before not in _UNFINISHED)


def _is_comment(token: str) -> bool:
    return token.startswith(("--", "#"))


def _comment(token: str) -> list[str]:
    if token.startswith(NOTE):
        return []
    body = token[1:] if token[0] == "#" else token[2:]
    if body.startswith("U&") and _KINDS["STRING"].fullmatch(body):
        try:
            return [unquoted(body)]
        except ValueError:
            return [body]
    return [body.removeprefix(" ")]


@cache
def _parser() -> Lark:
    grammar = files(__package__).joinpath("grammar.lark").read_text("utf-8")
    return Lark(grammar, parser="lalr", lexer="basic", keep_all_tokens=True)


@cache
def _terminals() -> dict[str, str]:
    """Each keyword and sign -> lark's name for it."""
    return {terminal.pattern.value: terminal.name for terminal in _parser().terminals}


class _TokenKinds(dict[str, str]):
    def __missing__(self, token: str) -> str:
        matching = (kind for kind, pattern in _KINDS.items() if pattern.fullmatch(token))
        word = token.upper()
        self[token] = _terminals().get(word) or ("UNKNOWN" if word in KEYWORDS else next(matching, "UNKNOWN"))
        return self[token]


class _Unexpected(Exception):
    def __init__(self, place: int, expected: set[str]) -> None:
        self.place, self.expected = place, expected


@lru_cache(maxsize=2**14)
def _parse(kinds: tuple[str, ...]) -> Node:
    parser: Any = _parser().parse_interactive()
    for place, kind in enumerate((*kinds, "$END")):
        # Only the words of a condition are reserved, so a column may be called `weight` or `target`.
        if kind not in KEYWORDS and kind.isidentifier() and _terminals().get(kind) and kind not in parser.choices():
            kind = "NAME"
        try:
            tree = parser.feed_token(Token(kind, "", start_pos=place))
        except UnexpectedToken:
            raise _Unexpected(place, parser.accepts()) from None
    return _node(tree)


def _node(tree: Tree[Any]) -> Node:
    children = [_node(child) if isinstance(child, Tree) else child.start_pos for child in tree.children]
    first, last = children[0], children[-1]
    start, end = first.start if isinstance(first, Node) else first, last.end if isinstance(last, Node) else last + 1
    return Node(str(tree.data), start, end, tuple(child for child in children if isinstance(child, Node)))


def _complaint(tokens: list[str], place: int, expected: set[str]) -> str:
    from difflib import get_close_matches

    if {"STRING", "NUMBER"} <= expected:
        expected = expected - {"NAME", "TRUE"}
    signs = {name: text if text.isalpha() else f"'{text}'" for text, name in _terminals().items()}
    *others, last = sorted((signs | _DESCRIBED)[name] for name in expected)
    wanted = f"{', '.join(others)} or {last}" if others else last
    if place == len(tokens):
        return f"This stops short. Add {wanted}."
    token = tokens[place]
    words = [name for name in (*expected, *(_OPENERS if "$END" in expected else ())) if name in _terminals()]
    if token in ("'", '"'):
        return "This quote is never closed. Close it on the same line, and double any quote inside, as in 'O''Neil'."
    if advice := habit(tokens, place, expected):
        return advice
    if re.fullmatch(_LIKE_NUMBER, token) and not _KINDS["NUMBER"].fullmatch(token):
        return f"{token[:40]} is not a number. Write numbers as 1234.5, and put dates, times and text in single quotes."
    if close := get_close_matches(token[:40].upper(), sorted(words), n=1):
        hint = f" Did you mean {close[0]}?"
    elif not place:
        hint = " A rule starts with IF. For a table of data, use `load`."
    elif "COMPARISON" in expected:
        hint = " Put a name that holds spaces or signs in double quotes."
    elif place and _KINDS["NAME"].fullmatch(tokens[place - 1]) and tokens[place - 2] == "=":
        hint = " Put a value in single quotes."
    else:
        hint = ""
    return f"Expected {wanted}, but found {token[:40]}.{hint}"
