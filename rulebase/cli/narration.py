"""Explanations in words, for a reader who must defend the decision."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from rulebase.cli.render import table_lines
from rulebase.errors import counted, listed
from rulebase.model.columns import spell
from rulebase.model.text import name_text, percent, value_text

Json = Mapping[str, Any]
Lines = Iterator[str]

_MARKS = {True: "holds", False: "FAILS", None: "open "}
_WIDEST_PADDING = 56


def explanation_lines(result: Json) -> Lines:
    yield verdict(result)
    yield from steps_lines(result["steps"], result["decided"])
    if rows := result["similar"]:
        yield ""
        yield "Training rows most like this case:"
        yield from _indented(table_lines(_similar_rows(result, rows), shares=(), exact=True))
    if "why_not" in result:
        yield ""
        yield from _why_not_lines(result, result["why_not"])


def verdict(result: Json) -> str:
    if result["prediction"] is None:
        return f"No decision on {name_text(result['target'])}, from {result['model']}."
    chance = "" if result["probability"] is None else f", with probability {percent(result['probability'])}"
    return f"{_conclusion(result, result['prediction'])}{chance}, from {result['model']}."


def steps_lines(steps: Sequence[Json], decided: Json | None = None) -> Lines:
    """The last model first, and then those whose conclusions it used."""
    for step in reversed(steps):
        yield ""
        if step is not steps[-1]:
            yield f"Along the way: {verdict(step)}"
        yield from _points_lines(step) if step["scores"] else _list_lines(step, decided if step is steps[-1] else None)
        if step["missed"]:
            yield ""
            earlier = step["rule"] not in ("default", None) and step["strategy"] == "first_match"
            yield f"{'Earlier rules' if earlier else 'Rules'} with another conclusion, which do not match:"
            yield from rules_lines(step, step["missed"], step["missed_count"])


def _list_lines(step: Json, decided: Json | None) -> Lines:
    rule = step["rules"][0] if step["rules"] else None
    if might := step.get("might"):
        yield f"Whatever the values that were not asked for, the first rule to match concludes {_label(step)}."
        if rule and rule["id"] != "default":
            yield "This one is sure to match:"
            yield from rules_lines(step, [rule])
        yield f"{'These could' if step['might_count'] > 1 else 'This one could'} be the first to match:"
        yield from rules_lines(step, might, step["might_count"])
        if rule and rule["id"] == "default":
            yield "Otherwise the default applies, which concludes the same."
    elif rule is None:
        yield "No rule matches, and the model has no ELSE."
    elif rule["id"] == "default":
        yield f"No rule matches, so the default applies: {_conclusion(step, rule['label'])}."
        if record := _decided(decided or {"rows": rule["matched"], "correct": rule["correct"]}):
            yield f"In training, the default {record}."
    else:
        yield f"Rule {rule['id']} decides, as the first whose conditions all hold:"
        yield from rules_lines(step, [rule])
        if decided and decided["rows"] != rule["matched"] and (record := _decided(decided)):
            yield f"Earlier rules take some of those rows. In training, {rule['id']} itself {record}."


def _decided(record: Json) -> str:
    rows, right = record["rows"], record["correct"]
    if rows is None:
        return ""
    rightly = f", {right:,} of them rightly ({percent(right / rows)})" if rows and right is not None else ""
    return f"decided {counted(rows, 'row')}{rightly}"


def _points_lines(step: Json) -> Lines:
    summed, scores = step["strategy"] == "weighted_sum", step["scores"]
    if summed:
        yield "Each rule that matches adds its points to a class, and the class with the most wins."
    else:
        yield f"A class scores the mean weight of its best {counted(step['k'], 'matching rule')}, and the highest wins."
    if any(score.get("at_most", score["score"]) != score["score"] for score in scores):
        yield f"The values that were not asked for could still move the scores, but {_label(step)} would always win."
    elif len(scores) > 1 and _number(scores[0]["score"]) == _number(scores[1]["score"]):
        yield "The top scores are equal: the tie goes to the larger tie weight, and then to the class listed first."
    for score in scores:
        least, most = _number(score["score"]), _number(score.get("at_most", score["score"]))
        chance = "" if score.get("probability") is None else f", probability {percent(score['probability'])}"
        yield ""
        yield f"{value_text(score['class'])} scores {least if least == most else f'{least} to {most}'}{chance}"
        rules = [rule for rule in step["rules"] if rule["label"] == score["class"]]
        if score["start"]:
            yield f"  {_signed(score['start'])} to start with"
        yield from rules_lines(step, rules, concluding=False)
        if (rest := score["rules"] - len(rules)) and summed:
            points = score["score"] - score["start"] - sum(rule["weight"] for rule in rules)
            yield f"  {'' if 'at_most' in score else f'{_signed(points)} from '}{counted(rest, 'lighter rule')}"
        elif rest:
            yield f"  and {counted(rest, 'lighter rule')}"
        elif not rules:
            yield f"  none of its rules {'is sure to match' if least != most else 'matches'}"


def rules_lines(step: Json, rules: Sequence[Json], count: int = 0, concluding: bool = True) -> Lines:
    """Each rule with its record, and under it each condition with the case's value."""
    lengths = [len(each["text"]) for rule in rules for each in rule["conditions"]]
    width = max((length for length in lengths if length <= _WIDEST_PADDING), default=0)
    for rule in rules:
        yield f"  {_heading(step, rule, concluding)}{_record(rule)}"
        yield from (f"      -- {line}" for line in rule["comment"].splitlines())
        for each in rule["conditions"]:
            yield f"      {_MARKS[each['holds']]}  {each['text']:<{width}}  ({_actual(each)})"
    if count > len(rules):
        yield f"  and {count - len(rules):,} more"


def _heading(step: Json, rule: Json, concluding: bool) -> str:
    weight, label = rule["weight"], value_text(rule["label"])
    if step["strategy"] == "first_match":
        return f"{rule['id']} concludes {label}"
    points = _signed(weight) if step["strategy"] == "weighted_sum" else f"weight {_number(weight)}"
    return f"{rule['id']} gives {points} to {label}" if concluding else f"{points} from {rule['id']}"


def _record(rule: Json) -> str:
    matched, correct = rule["matched"], rule["correct"]
    if not matched:
        return "" if matched is None else "; it matches no training row"
    rows = f"; it matches {counted(matched, 'training row')}"
    return (
        rows
        if correct is None
        else f"{rows}, {correct:,} of them {value_text(rule['label'])} ({percent(correct / matched)})"
    )


def _actual(condition: Json) -> str:
    if condition["holds"] is None:
        return "not known yet"
    if condition["op"] == "has":
        return "it is in the basket" if condition["holds"] else "it is not in the basket"
    return f"it is {_cell_words(condition['actual'])}"


def _cell_words(cell: Any) -> str:
    return "missing" if cell is None else value_text(cell)


def _similar_rows(result: Json, rows: Sequence[Json]) -> Iterator[dict[str, Any]]:
    def cells(values: Json) -> dict[str, str]:
        ours = ("row", "answer", "rule", f"actual {target}")
        return {f"{name} " if name in ours else name: _short(values[name]) for name in result["case"]}

    target = result["target"]
    actual = any(row["class"] is not None for row in rows)
    for row in [{"row": "this case", "class": None, "values": result["case"]} | _answer(result), *rows]:
        truth = {f"actual {target}": row["class"]} if actual else {}
        yield {
            "row": str(row["row"]),
            **truth,
            "answer": row["prediction"],
            "rule": row["rule"],
            **cells(row["values"]),
        }


def _answer(result: Json) -> dict[str, Any]:
    return {"prediction": result["prediction"], "rule": result["rule"]}


def _short(cell: Any) -> str:
    if isinstance(cell, frozenset):
        return listed(sorted(cell), 8)
    return "?" if cell is None else spell(cell)


def _why_not_lines(result: Json, why: Json) -> Lines:
    step, label = result["steps"][-1], value_text(why["class"])
    if why["already"]:
        yield f"Why not {label}? That is the answer already."
        return
    yield f"Why not {label}?"
    scores = {score["class"]: score["score"] for score in step["scores"]}
    if why["class"] in scores:
        own, best = (_number(scores[each]) for each in (why["class"], step["prediction"]))
        yield f"It scores {own}, against {best} for {_label(step)}."
    elif why["is_default"]:
        yield f"It is the default, which applies only when no rule matches, and {step['rule']} does."
    elif not why["blocked"] and not why["outranked"]:
        yield "No rule speaks for it."
    if why["outranked"]:
        yield f"Rules for it that match, but come after {step['rule']}:"
        yield from rules_lines(step, why["outranked"])
    if why["blocked"]:
        yield "Rules for it that come nearest to matching:"
        yield from rules_lines(step, why["blocked"], why["blocked_count"])
    yield ""
    yield from _change_lines(result, why)


def _change_lines(result: Json, why: Json) -> Lines:
    label, changes, then = value_text(why["class"]), why["changes"], why["then"]
    stopped = f"The search stopped at {counted(why['steps'], 'step')}"
    if why["possible"] is None:
        yield f"{stopped} without finding a change that gives {label}. There may be one: raise --max-steps."
        return
    if not why["possible"]:
        yield f"No change gives {label}: this model never concludes it."
        return
    how_many = counted(len(changes), "item" if all("item" in change for change in changes) else "column")
    fewest = ", and no fewer will do" if why["fewest"] and len(changes) > 1 else ""
    yield f"Changing {how_many} would give {label}{fewest}:"
    yield from (f"  {_change(change)}" for change in changes)
    chance = "" if then["probability"] is None else f", with probability {percent(then['probability'])}"
    by = (
        ""
        if result["steps"][-1]["strategy"] != "first_match"
        else f", by {then['rule'].replace('default', 'the default')}"
    )
    yield f"Checked by classifying the changed case: {_conclusion(result, why['class'])}{chance}{by}."
    if why["instead"]:
        yield f"{'Any one of these' if len(why['instead']) > 1 else 'This'} would do it instead:"
        yield from (f"  {_change(change)}" for change in why["instead"])
    if not why["fewest"]:
        yield f"{stopped}, so a change to fewer columns may exist. Raise --max-steps to be sure."


def _change(change: Json) -> str:
    if "item" in change:
        return f"{'add' if change['to'] else 'remove'} {value_text(change['item'])}"
    after = "a value that no rule names" if change.get("unseen") else _cell_words(change["to"])
    line = f"{name_text(change['column'])} from {_cell_words(change['from'])} to {after}"
    if change.get("alternatives"):
        return f"{line} (or {listed(map(value_text, change['alternatives']), 8)})"
    return f"{line} (or any value with {change['range']})" if change.get("range") else line


def condition_rows(result: Json) -> Iterator[dict[str, Any]]:
    """An explanation as a flat table: a row for each condition, and for each change."""

    def row(step: Json, role: str, rule: Json, each: Json) -> dict[str, Any]:
        head = {"model": step["model"], "prediction": step["prediction"], "role": role, "rule": rule.get("id")}
        test = {"condition": each.get("text"), "actual": each.get("actual"), "holds": each.get("holds")}
        return head | {key: rule.get(key) for key in ("label", "weight", "matched", "correct")} | test

    last, why = result["steps"][-1], result.get("why_not", {})
    groups = [
        (step, role, step[key]) for step in result["steps"] for role, key in (("applies", "rules"), ("missed",) * 2)
    ]
    for step, role, rules in [*groups, *((last, role, why.get(role, ())) for role in ("outranked", "blocked"))]:
        yield from (row(step, role, rule, each) for rule in rules for each in rule["conditions"] or [{}])
    for role in ("changes", "instead"):
        for change in why.get(role, ()):
            yield row(last, role, {"label": why["class"]}, {"text": _change(change), "actual": change["from"]})
    if not any(rules for _, _, rules in groups):
        yield row(last, "applies", {"id": last["rule"], "label": last["prediction"]}, {})


def _conclusion(step: Json, label: str) -> str:
    return f"{name_text(step['target'])} = {value_text(label)}"


def _label(step: Json) -> str:
    return "nothing" if step["prediction"] is None else value_text(step["prediction"])


def _number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 1e5 else f"{value + 0.0:,.6g}"


def _signed(value: float) -> str:
    return f"{'+' if value >= 0 else ''}{_number(value)}"


def _indented(lines: Lines) -> Lines:
    return (f"  {line}" for line in lines)
