"""CLIPS, through clipspy."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from rulebase.export.engines.base import Answer, Engine, EngineError, has_module
from rulebase.export.formats.clips import Clips
from rulebase.export.probes import Probe
from rulebase.model.columns import Kind


def _run(text: str, export: Clips, probes: Sequence[Probe]) -> Iterator[Answer]:
    import clips

    def plain(fact: Any, *slots: str) -> list[Any]:
        return [None if isinstance(fact[slot], clips.Symbol) else fact[slot] for slot in slots]

    environment = clips.Environment()
    try:
        with TemporaryDirectory(prefix="rulebase-") as folder:
            (path := Path(folder) / "model.clp").write_bytes(text.encode())
            environment.load(str(path))
        cases = environment.find_template("case")
        results = environment.find_template("recommendation" if export.recommends else "answer")
        for probe in probes:
            slots = {
                field.identifier: sorted(cell) if field.kind is Kind.BASKET else cell
                for field in export.fields.inputs
                if (cell := probe.cells[field.name]) is not None
            }
            cases.assert_fact(id=1, **slots)
            environment.run()
            facts = list(results.facts())
            if export.recommends:
                facts.sort(key=lambda fact: fact["rank"])
                yield [plain(fact, "item", "confidence", "rule") for fact in facts]
            elif len(facts) == 1:
                yield plain(facts[0], "prediction", "probability", "rule")
            else:
                raise EngineError(f"it gave {len(facts)} answers to one case")
            for fact in facts:
                fact.retract()
    except clips.CLIPSError as error:
        raise EngineError(str(error)) from error


ENGINES = [Engine("CLIPS", _run, lambda: has_module("clips"), "Install it with: pip install clipspy")]
