"""A bare Python: a new process that sees no installed package."""

import json
import sys
from collections.abc import Sequence

from rulebase.export.engines.base import Answer, Engine, run_program
from rulebase.export.formats.python import Python
from rulebase.export.probes import Probe

_DRIVER = """
import json, runpy
model = runpy.run_path("model.py")
for line in open("cases.jsonl"):
    case = json.loads(line)
    print(json.dumps(model["recommend"](case) if "recommend" in model else list(model["decide"](case).values())))
"""


def _run(text: str, export: Python, probes: Sequence[Probe]) -> list[Answer]:
    cases = "".join(f"{json.dumps(probe.cells, default=sorted)}\n" for probe in probes)
    return run_program([sys.executable, "-I", "-S", "-c", _DRIVER], {"model.py": text, "cases.jsonl": cases})


ENGINES = [Engine("Python", _run)]
