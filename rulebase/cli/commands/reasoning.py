"""`explain`, `consult` and `check`."""

import sys
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Annotated, Any

import typer

from rulebase.api import Rulebase
from rulebase.api.reasoning import FINDING_KEYS, SIMILAR_ROWS
from rulebase.cli.commands.classifying import case_of
from rulebase.cli.narration import condition_rows, explanation_lines
from rulebase.cli.parameters import Format, ModelName, accepts
from rulebase.cli.render import show_json, show_result, show_rows
from rulebase.cli.terminal import say, tell
from rulebase.errors import counted
from rulebase.inference.limits import CheckOptions, Effort

FOUND_FAULTS, UNFINISHED = 1, 3
_FINDINGS_SHOWN = 100

Values = Annotated[
    list[str] | None,
    typer.Argument(metavar="[COL=VALUE]...", help="The case. COL=? means missing, and a basket is ITEM..."),
]


@accepts(lambda: {"Options": Effort})
def explain(
    kb: Rulebase,
    case: Values = None,
    why_not: Annotated[
        str | None, typer.Option("--why-not", metavar="CLASS", help="Also show what it would take to get this class.")
    ] = None,
    similar: Annotated[int, typer.Option("--similar", metavar="N", help="Training rows to show.")] = SIMILAR_ROWS,
    model: ModelName = None,
    format: Format = "table",
    **options: Any,
) -> None:
    """Show why one case gets its answer, and with --why-not, why it does not get another.

    rulebase explain kb.rulebase outlook=sunny humidity=85 --why-not yes
    """
    result = kb.explain(case_of(kb, model, case or []), model=model, why_not=why_not, similar=similar, **options)
    if format == "json":
        show_json(result)
    elif format == "csv":
        show_rows(condition_rows(result), format)
    else:
        say("\n".join(explanation_lines(result)))


@accepts(lambda: {"Options": Effort})
def consult(
    kb: Rulebase,
    known: Values = None,
    how: Annotated[bool, typer.Option("--how", help="End with the reasoning, without being asked.")] = False,
    model: ModelName = None,
    format: Format = "table",
    **options: Any,
) -> None:
    """Answer questions, one at a time, until the class is settled.

    Only values that can still change it are asked for. Type `unknown`, `why` or `back` at any question, and `how` at
    the end. Piped answers are read one a line.

    rulebase consult kb.rulebase outlook=sunny
    """
    from rulebase.cli.dialogue import Dialogue

    consultation = kb.consult(case_of(kb, model, known) if known else {}, model=model, **options)
    watched = format == "table" and (sys.stdout.isatty() or not sys.stdin.isatty())
    dialogue = Dialogue(consultation, say if watched else tell)
    while dialogue.settle():
        if format != "table":
            result = consultation.how()
            brief = {key: result[key] for key in ("prediction", "probability", "rule")}
            return show_result(result if format == "json" else brief | {"asked": consultation.asked}, format, "")
        Dialogue(consultation, say).conclude()
        if how:
            return Dialogue(consultation, say).how()
        if not dialogue.reopened():
            return None
    tell("Stopped without a conclusion.")
    raise typer.Exit(1)


@accepts(lambda: {"Options": CheckOptions})
def check(kb: Rulebase, model: ModelName = None, format: Format = "table", **options: Any) -> None:
    """Find rules that never fire, are shadowed or redundant, contradict each other or match no data.

    Exits with 0 if there are none, 1 if there are some, and 3 if it found none but stopped at a bound.

    rulebase check kb.rulebase --allow no-data
    """
    result = kb.check(model=model, **options)
    if format == "table":
        say("\n".join(_check_lines(result)))
    elif format == "json":
        show_json(result)
    else:
        rows = (each | {"related": " ".join(each["related"])} for each in result["findings"])
        show_rows(rows, format, columns=FINDING_KEYS)
    for note in result["notes"]:
        tell(note)
    if not result["ok"]:
        raise typer.Exit(UNFINISHED if all(each["allowed"] for each in result["findings"]) else FOUND_FAULTS)


def _check_lines(result: Mapping[str, Any]) -> Iterator[str]:
    findings = result["findings"]
    for each in sorted(findings, key=lambda finding: finding["allowed"])[:_FINDINGS_SHOWN]:
        where = each["rule"] if each["model"] == result["model"] else f"{each['rule']} of {each['model']}"
        yield f"{where}: {each['kind']}{' (allowed)' if each['allowed'] else ''}"
        yield from (f"  {each['text']}", f"  {each['reason']}", "")
    if len(findings) > _FINDINGS_SHOWN:
        yield from (f"... and {len(findings) - _FINDINGS_SHOWN:,} more, which --format csv lists.", "")
    kinds = ", ".join(f"{count:,} {kind}" for kind, count in Counter(each["kind"] for each in findings).items())
    found = f"{counted(len(findings), 'finding')} ({kinds})" if findings else "no faults found"
    extent = "Checked" if result["complete"] else "Partly checked"
    yield f"{extent} {', '.join(reversed(result['models']))}, {counted(result['rules'], 'rule')}: {found}."
