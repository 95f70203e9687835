"""Reading rules and models from the rule language."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from rulebase.errors import RulebaseError
from rulebase.model.columns import Column, Kind, name_key
from rulebase.model.language.header import Reference, Section, sections
from rulebase.model.language.syntax import Statement
from rulebase.model.language.vocabulary import Known, Vocabulary
from rulebase.model.model import OPEN_COLUMNS, Model, Record, Strategy
from rulebase.model.rules import DEFAULT_ID, NO_ID, NO_WEIGHT, Rule
from rulebase.model.text import name_text

_HIGHEST_ID = 10**9
_HEAVIEST = 1e100


def parse_rules(
    text: str, columns: Sequence[Column], target: str, classes: Sequence[str], source: str = ""
) -> tuple[Rule, ...]:
    """The IF rules of a text, checked against these columns and classes whatever its header declares."""
    section = sections(text, source)[-1]
    if not section.all("rule"):
        return ()
    header = sections(f"STRATEGY {section.strategy}\nTARGET {name_text(target)}")[0]
    rules = Section({**header.by_kind, "rule": section.all("rule")})
    known = Known((*columns, Column(target, Kind.TEXT, tuple(classes))), strict=True)
    return _numbered([rule._replace(weight=None) if rule.lacks_weight else rule for rule in draft(rules, known).rules])


def parse_model(text: str, source: str = "") -> Model:
    """A text that needs no rulebase: it holds whatever it chains from, and every weight."""
    read: dict[str, Model] = {}
    for section in sections(text, source):
        wanted = [Reference.of(statement).name for statement in section.all("using")]
        if absent := [name for name in wanted if name_key(name) not in read]:
            raise RulebaseError(f"Model '{absent[0]}' is not in this text. Use `import`, which looks in the rulebase.")
        known = Known(strict=bool(section.all("column")))
        model = draft(section, known, [read[name_key(name)] for name in wanted])
        if any(rule.lacks_weight for rule in model.rules):
            raise RulebaseError("A rule has no POINTS or WEIGHT. Give it one, or use `import`, which fits it to data.")
        model = read[name_key(model.name)] = replace(model, rules=_numbered(model.rules))
    return model


def draft(section: Section, known: Known, upstream: Sequence[Model] = ()) -> Model:
    """A model as it was written: ids may be `NO_ID` or repeat, and weights may be `NO_WEIGHT`."""
    words = Vocabulary(section, known, upstream)
    rules = tuple(_rule(statement, section.strategy, words) for statement in section.all("rule"))
    default = _rule(statement, section.strategy, words) if (statement := section.one("default")) else None
    scoring = section.scoring._replace(base=_base(section, words))
    reference, entries = section.reference, words.entries
    record = Record(algorithm=statement.text(1) if (statement := section.one("algorithm")) else "")
    if statement := section.one("rows"):
        counts = {statement.text(part.start): statement.whole(part.start + 1) for part in statement.node.parts}
        record = record._replace(rows=statement.whole(1), class_counts=counts)
    if incomplete := [entry.name for entry in (words.target, *entries) if entry and not entry.complete]:
        record = record._replace(details={OPEN_COLUMNS: incomplete})
    target = words.target.column if words.target else Column("", Kind.TEXT)
    if words.target:
        if not target.values:
            raise RulebaseError(f"'{target.name}' has no classes. Write a rule, or list them on the TARGET line.")
        if default and scoring.all_compete and not (section.one("target") or section.one("strategy")):
            # With no order of classes stated, ELSE says who wins a tie.
            target = replace(target, values=tuple(sorted(target.values, key=lambda label: label != default.label)))
        record = record._replace(
            class_reading={key: getattr(target, key) for key in ("spellings", "missing", "keep_case")}
        )
    return Model(
        target=target.name,
        classes=target.values,
        columns=tuple(entry.column for entry in entries),
        rules=rules,
        default=default,
        strategy=section.strategy,
        scoring=scoring,
        upstream=tuple(upstream),
        comment="\n".join(section.comments),
        name=reference.name if reference else "",
        version=(reference and reference.version) or 0,
        record=record,
    )


def _rule(statement: Statement, strategy: Strategy, words: Vocabulary) -> Rule:
    parts, is_default = statement.node.parts, statement.node.kind == "default"
    weighted = strategy.weighted
    given: dict[str, Any] = {}
    if strategy is Strategy.ASSOCIATION:
        given["consequent"] = words.conditions(statement, parts[1])
    else:
        given["label"] = words.label(statement)
    others: dict[str, float] = {}
    for kind, start, _, _ in parts[1 if is_default else 2 :]:
        value: Any
        if kind == "count":
            name, value = statement.tokens[start].lower(), statement.whole(start + 1)
        elif kind == "id":
            name, value = "id", _id(statement, start)
        elif kind == "probability":
            name, value = "probability", statement.number(start + 1, 0, 1)
        elif kind == "share":
            if words.target is None:
                statement.fail(start, "Association rules have no classes. Remove this probability.")
            others[words.target.category(statement, start)] = statement.number(start + 1, 0, 1)
            continue
        elif kind == "disabled":
            name, value = "enabled", False
        elif not weighted:
            statement.fail(start, f"Rules carry no weight under {strategy}. Remove this, or change the STRATEGY.")
        else:
            name = "tie_weight" if kind == "tie" else "weight"
            value = None if kind == "no_vote" else statement.number(start + 1, -_HEAVIEST, _HEAVIEST)
        if name in given:
            statement.fail(start, "This is given twice. Remove one of the two.")
        given[name] = value
    if is_default:
        given |= {"id": DEFAULT_ID, "conditions": ()}
    else:
        given = {"id": NO_ID, "weight": NO_WEIGHT if weighted else None, **given}
        given["conditions"] = words.conditions(statement, parts[0])
    return Rule(comment="\n".join(statement.comments), others=tuple(others.items()), **given)


def _id(statement: Statement, place: int) -> int:
    found = re.fullmatch(r"[rR]([1-9][0-9]{0,9})", statement.tokens[place])
    if not found or int(found[1]) > _HIGHEST_ID:
        statement.fail(place, "Expected an id such as r3, or matched, correct or probability. A new rule needs none.")
    return int(found[1])


def _base(section: Section, words: Vocabulary) -> tuple[tuple[str, float], ...]:
    base: dict[str, float] = {}
    for statement in section.all("base"):
        if section.strategy is not Strategy.WEIGHTED_SUM:
            statement.fail(0, f"Classes have no starting points under {section.strategy}. Remove this line.")
        if (label := words.label(statement)) in base:
            statement.fail(0, f"'{label}' already has its starting points. Remove one of the two lines.")
        base[label] = statement.number(len(statement.tokens) - 1, -_HEAVIEST, _HEAVIEST)
    return tuple(base.items())


def _numbered(rules: Sequence[Rule]) -> tuple[Rule, ...]:
    """With a fresh id for each rule that has none, or repeats one."""
    last = max([0, *(rule.id for rule in rules)])
    numbered: dict[int, Rule] = {}
    for rule in rules:
        if rule.id == NO_ID or rule.id in numbered:
            rule = rule._replace(id=(last := last + 1))
        numbered[rule.id] = rule
    return tuple(numbered.values())
