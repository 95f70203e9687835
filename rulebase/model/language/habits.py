"""What people write because SQL, a programming language or prose allows it, and what to write here instead."""

from collections.abc import Collection, Sequence

_ANYWHERE = {
    "OR": "A rule has no OR. Write two rules, or list values with IN ('a', 'b').",
    ";": "A rule needs no semicolon. Remove it, and start each rule on a line of its own.",
    "&": "Join conditions with AND.",
    **dict.fromkeys("‘’“”`", """Use plain quotes: 'a value', "a name"."""),
    **dict.fromkeys("–—", "Type two plain hyphens (--) or # to start a comment, and one for a minus sign."),
}
_BEFORE_A_CONDITION = {
    "(": "Conditions need no parentheses, since only AND joins them. Remove them.",
    "NOT": "A condition cannot start with NOT. Use != or NOT IN, or the opposite comparison.",
}


def habit(tokens: Sequence[str], place: int, expected: Collection[str]) -> str | None:
    """Advice on the token that the parser did not expect, if it shows a known habit."""
    word, before = tokens[place].upper(), tokens[place - 1].upper() if place else ""
    is_value = word[0] in "'+-.0123456789"
    if word in _ANYWHERE:
        return _ANYWHERE[word]
    if word == "IF" and before == "ELSE":
        return "Rules are tried in order, so ELSE IF is just IF. Remove the ELSE."
    if word in ("IF", "ELSE") and "$END" in expected:
        return f"{word} starts a line. Put a line break before it."
    if before in ("IF", "AND") and "HAS" in expected:
        name_first = "A condition starts with its column, as in age > 3. For a range, write age > 3 AND age <= 10."
        return name_first if is_value else _BEFORE_A_CONDITION.get(word)
    if before in ("THEN", "ELSE") and is_value:
        return f"Name what is concluded, as in {before} risk = {tokens[place][:40]}."
    if word == "," and before[-1:].isdigit() and "".join(tokens[place + 1 : place + 2]).isdigit():
        return "Write numbers with a decimal point and no thousands separator, as in 1234.5."
    if before in ("DATE", "TIME", "TIMESTAMP") and word[0] == "'" and "THEN" in expected:
        return f"Leave out the word {before}: the column's type says what the value is."
    return None
