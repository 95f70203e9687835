"""SWI-Prolog. Cases go in and answers come out as JSON, so that the export's own quoting is not trusted twice."""

import json
import shutil
from collections.abc import Sequence

from rulebase.export.engines.base import Answer, Engine, run_program
from rulebase.export.formats.prolog import Prolog
from rulebase.export.probes import Probe

_DRIVER = """
:- use_module(library(http/json)).

main :-
    open('cases.json', read, In, [encoding(utf8)]),
    set_stream(user_output, encoding(utf8)),
    repeat,
    json_read_dict(In, Pairs, [end_of_file(done)]),
    (   Pairs == done
    ->  !
    ;   findall(Name = Value, (member([Text, Value], Pairs), atom_string(Name, Text)), Case),
        (current_predicate(recommend/2) -> suggestions(Case, Result) ; decision(Case, Result)),
        json_write_dict(user_output, Result, [width(0)]), nl,
        fail
    ).

suggestions(Case, Rows) :-
    recommend(Case, Suggestions),
    findall(Row, (member(suggestion(Item, Figure, Rule), Suggestions), row(Item, Figure, Rule, Row)), Rows).

decision(Case, Row) :-
    (decide(Case, Class, Figure, Rule) -> row(Class, Figure, Rule, Row) ; Row = [null, null, null]).

row(Atom, Figure, Rule, [Text, Number, Rule]) :-
    atom_string(Atom, Text),
    (Figure == none -> Number = null ; Number = Figure).
"""


def _run(text: str, export: Prolog, probes: Sequence[Probe]) -> list[Answer]:
    def pairs(probe: Probe) -> str:
        cells = [
            [field.name, (field.missing or ["NA"])[0] if (cell := probe.cells[field.name]) is None else cell]
            for field in export.fields.inputs
        ]
        return json.dumps(cells, default=sorted, ensure_ascii=False)

    files = {"model.pl": text, "driver.pl": _DRIVER, "cases.json": "\n".join(map(pairs, probes))}
    # Unless told otherwise, it exits with success after a syntax error.
    strict = ["--on-error=status", "--on-warning=status"]
    return run_program(
        ["swipl", "-q", "-f", "none", *strict, "-g", "main", "-t", "halt", "model.pl", "driver.pl"], files
    )


ENGINES = [
    Engine(
        "SWI-Prolog",
        _run,
        lambda: shutil.which("swipl"),
        "Install SWI-Prolog 9, so that swipl is on the PATH. On Debian: apt-get install swi-prolog-nox",
    )
]
