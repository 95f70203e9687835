"""Models as text that `parse` reads back to the same model."""

from collections.abc import Iterable, Iterator
from functools import lru_cache

from rulebase.model.chains import upstream_models
from rulebase.model.columns import Column, spell, usual_missing
from rulebase.model.model import Model, Scoring, Strategy
from rulebase.model.rules import DEFAULT_ID, NO_ID, Rule
from rulebase.model.text import UNSAFE, conjunction_text, name_text, quoted, value_text

NOTE = "--:"
"""Starts a remark for the reader which, unlike a comment, is no part of the model."""

_HOW_TO_READ = {
    Strategy.WEIGHTED_SUM: "Add up the points of every rule that matches. The class with the most wins.",
    Strategy.BEST_K_MEAN: "Average each class's K heaviest matching rules. The class with the highest mean wins.",
}


def model_lines(model: Model, with_upstream: bool = True) -> Iterator[str]:
    """The whole model, without line ends. It has no name, so that a copy prints the same."""
    yield from header_lines(model, with_upstream)
    for rule in model.rules:
        yield from rule_line(model, rule).split("\n")
    yield from default_lines(model)


def header_lines(model: Model, with_upstream: bool = True) -> Iterator[str]:
    """Everything before the first rule, starting with the models that it chains from."""
    for upstream in upstream_models(model) if with_upstream else ():
        yield f"MODEL {_reference(upstream)}"
        yield from (line and f"  {line}" for line in model_lines(upstream, with_upstream=False))
        yield from ("END", "")
    yield from comment_lines(model.comment)
    incomplete = model.open_columns
    if model.record.algorithm:
        yield f"ALGORITHM {name_text(model.record.algorithm)}"
    if model.target:
        yield f"TARGET {name_text(model.target)} {_column_clauses(model.conclusion, model.target in incomplete)}"
    yield strategy_line(model)
    conclusions = [upstream.target for upstream in model.upstream]
    own = len(model.columns) - len(conclusions)
    implied = [column.name for column in model.columns[own:]] == conclusions
    for column in model.columns[:own] if implied else model.columns:
        clauses = _column_clauses(column, column.name in incomplete)
        yield f"COLUMN {name_text(column.name)} {column.kind.upper()} {clauses}".rstrip()
    yield from (f"USING {_reference(upstream)}" for upstream in model.upstream)
    if model.record.rows:
        counts = [f"{value_text(label)} {rows}" for label, rows in model.record.class_counts.items()]
        yield f"ROWS {model.record.rows}" + (f" ({', '.join(counts)})" if counts else "")
    yield ""
    if model.weighted:
        yield note_line(_HOW_TO_READ[model.strategy])
    yield from start_lines(model)


def default_lines(model: Model) -> Iterator[str]:
    """The `ELSE`, if there is one."""
    if model.default:
        yield from rule_line(model, model.default).split("\n")


def rule_line(model: Model, rule: Rule) -> str:
    """One rule, or the default, with its figures. A comment goes on lines of its own above."""
    figures = _figures(rule)
    line = f"{rule_text(model, rule)}  [{figures}]" if figures else rule_text(model, rule)
    return "\n".join([*comment_lines(rule.comment), line]) if rule.comment else line


def rule_text(model: Model, rule: Rule) -> str:
    """What a person would write: no id, counts, probabilities or comment."""
    conclusion = conjunction_text(rule.consequent) or _conclusion(model.target, rule.label or "")
    if rule.id == DEFAULT_ID:
        return f"ELSE {conclusion}"
    text = f"IF {conjunction_text(rule.conditions) or 'TRUE'} THEN {conclusion}"
    if rule.weight is not None and not rule.lacks_weight:
        text += _points(rule.weight) if model.strategy is Strategy.WEIGHTED_SUM else f" WEIGHT {spell(rule.weight)}"
    elif rule.weight is None and model.weighted:
        text += " NO VOTE"
    return text if rule.enabled else f"{text} DISABLED"


def note_line(text: str) -> str:
    return f"{NOTE} {UNSAFE.sub(' ', text)}"


def comment_lines(comment: str) -> Iterator[str]:
    for line in comment.split("\n") if comment else ():
        exact = not UNSAFE.search(line.replace("\t", "")) and line == line.rstrip()
        yield f"-- {line}".rstrip() if exact else "--" + quoted(line, "'")


def strategy_line(model: Model) -> str:
    scoring, words = model.scoring, [f"STRATEGY {model.strategy}"]
    if model.strategy is Strategy.BEST_K_MEAN or scoring.k != Scoring().k:
        words.append(f"K {scoring.k}")
    if scoring.all_compete:
        words.append("ALL COMPETE")
    if scoring.scale is not None:
        words.append(f"SCALE {spell(scoring.scale)}")
    if scoring.relative:
        words.append("RELATIVE")
    return " ".join(words)


def start_lines(model: Model) -> Iterator[str]:
    return (f"START {_conclusion(model.target, label)}{_points(points)}" for label, points in model.scoring.base)


def _column_clauses(column: Column, incomplete: bool) -> str:
    values = [*map(value_text, column.values), *(["..."] if incomplete else [])]
    clauses = [] if column.kind.ordered else [f"({', '.join(values)})"]
    if column.spellings:
        pairs = (f"{value_text(written)} = {value_text(value)}" for written, value in column.spellings.items())
        clauses.append(f"SPELLINGS ({', '.join(pairs)})")
    if tuple(column.missing) != usual_missing(column.kind):
        clauses.append(f"MISSING {_listed(column.missing)}")
    if column.notation:
        clauses.append(f"NOTATION {value_text(column.notation)}")
    flags = {"KEEP CASE": column.keep_case, "IDENTIFIER": column.identifier, "IGNORED": column.ignored}
    return " ".join(clauses + [words for words, is_set in flags.items() if is_set])


def _figures(rule: Rule) -> str:
    parts = [] if rule.id in (DEFAULT_ID, NO_ID) else [rule.name]
    if rule.matched is not None:
        parts.append(f"matched {rule.matched}")
    if rule.correct is not None:
        parts.append(f"correct {rule.correct}")
    if rule.concluded is not None:
        parts.append(f"concluded {rule.concluded}")
    if rule.tie_weight:
        parts.append(f"tie {spell(rule.tie_weight)}")
    if rule.probability is not None:
        parts.append(f"probability {spell(rule.probability)}")
    return ", ".join(parts + [f"{value_text(label)} {spell(share)}" for label, share in rule.others])


@lru_cache(maxsize=1024)
def _conclusion(target: str, label: str) -> str:
    return f"{name_text(target)} = {value_text(label)}"


def _points(points: float) -> str:
    return f" POINTS {'+' if points > 0 else ''}{spell(points)}"


def _reference(model: Model) -> str:
    return name_text(model.name) + (f"@{model.version}" if model.version else "")


def _listed(values: Iterable[str]) -> str:
    return f"({', '.join(map(value_text, values))})"
