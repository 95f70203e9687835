"""What an engine is, and running one that is a program of its own."""

import json
import subprocess
from collections.abc import Callable, Iterable, Sequence
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from rulebase.export.offers import item_text
from rulebase.export.probes import Probe
from rulebase.inference.decide import decide
from rulebase.model.conditions import Case
from rulebase.model.model import Model, Strategy

Answer = Sequence[Any]
"""(prediction, probability, rule), or for association rules an (item, confidence, rule) for each suggestion."""


class EngineError(Exception):
    """The engine would not load or run the export."""


class Engine(NamedTuple):
    name: str
    run: Callable[[str, Any, Sequence[Probe]], Iterable[Answer]]
    """From the export's text, the `Format` that it was rendered from, and the cases."""
    present: Callable[[], object] = lambda: True
    install: str = ""
    """How to get it."""
    optional: bool = False
    """Whether the target's other engines are proof enough without it."""


def own_answer(model: Model, case: Case) -> Answer:
    """What `classify` or `recommend` gives."""
    if model.strategy is Strategy.ASSOCIATION:
        from rulebase.inference.recommend import Ranking, recommend

        suggestions = recommend(model, case, Ranking(limit=2**31))
        return [(item_text(each.item), each.confidence, each.rule.name) for each in suggestions]
    decision = decide(model, case)
    return decision.prediction, decision.probability, decision.rule and decision.rule.name


def has_module(name: str) -> bool:
    return find_spec(name) is not None


def run_program(command: Sequence[str], files: dict[str, str]) -> list[Any]:
    """Run it in a new folder that holds the files. It prints a line of JSON for each case."""
    with TemporaryDirectory(prefix="rulebase-") as folder:
        for name, text in files.items():
            (Path(folder) / name).write_bytes(text.encode())
        done = subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    if done.returncode:
        raise EngineError(done.stderr.decode(errors="replace").strip()[-500:])
    return [json.loads(line) for line in done.stdout.splitlines()]
