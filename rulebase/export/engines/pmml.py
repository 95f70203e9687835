"""JPMML, the reference evaluator. It is under the AGPL, so it is never a dependency of the product."""

import os
import shutil
from collections.abc import Iterator, Mapping, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from rulebase.export.cell_forms import unambiguous
from rulebase.export.engines.base import Answer, Engine, EngineError, has_module
from rulebase.export.formats.pmml import Pmml
from rulebase.export.probes import Probe


def _run(text: str, export: Pmml, probes: Sequence[Probe]) -> Iterator[Answer]:
    """Through the Java classes, since the Python wrapper cannot pass a basket."""
    import jpype

    if not jpype.isJVMStarted():
        jars = [jar for folder in _jar_folders() for jar in sorted(Path(folder).rglob("*.jar"))]
        # Ctrl-C stays Python's, so that it does not end a shell.
        jpype.startJVM("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", classpath=jars, interrupt=False)
    java, names = jpype.JPackage("java"), [] if export.recommends else export.answer_names
    try:
        builder = jpype.JClass("org.jpmml.evaluator.LoadingModelEvaluatorBuilder")()
        evaluator = builder.load(java.io.ByteArrayInputStream(text.encode())).build().verify()
        for probe in probes:
            if basket := export.fields.basket:
                items = sorted(probe.cells[basket.name] or ())
                results = evaluator.evaluate(java.util.HashMap({"item": java.util.ArrayList(items)}))
                yield _suggestions(results, items, export.suggestions)
            else:
                results = evaluator.evaluate(java.util.HashMap(_cells(export, probe)))
                yield [_plain(results[name]) for name in names]
    except jpype.JException as error:
        raise EngineError(str(error)) from error


def _cells(export: Pmml, probe: Probe) -> dict[str, Any]:
    """PMML cannot tell a number from text, so where the data had decimal commas 1.234 is given as 1.2340."""
    return {
        name: unambiguous(repr(cell)) if isinstance(cell, float) and export.fields[name].decimal_comma else cell
        for name, cell in probe.cells.items()
    }


def _jar_folders() -> Sequence[str]:
    package = find_spec("jpmml_evaluator")
    return (package and package.submodule_search_locations) or ()


def _plain(result: Any) -> str | float | None:
    return result if result is None else float(result) if isinstance(result, float) else str(result)


def _suggestions(results: Mapping[str, Any], basket: Sequence[str], count: int) -> Answer:
    """PMML ranks rules. Each new item's first mention gives the ranking of items."""
    found: dict[str, Answer] = {}
    for rank in range(1, count + 1):
        for item in map(str, results[f"items_{rank}"] or ()):
            if item not in basket:
                found.setdefault(item, (item, _plain(results[f"confidence_{rank}"]), _plain(results[f"rule_{rank}"])))
    return [*found.values(), ...] if results[f"rule_{count}"] else list(found.values())


ENGINES = [
    Engine(
        "JPMML",
        _run,
        lambda: _jar_folders() and has_module("jpype") and (shutil.which("java") or os.environ.get("JAVA_HOME")),
        "Install Java 11 or later, and run: pip install jpmml-evaluator",
    )
]
