"""CLIPS, through clipspy."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from rulebase.export.engines.base import Answer, Engine, EngineError, has_module
from rulebase.export.formats.clips import Clips
from rulebase.export.probes import Probe
from rulebase.inference.query import ANSWER
from rulebase.model.columns import Kind

_COLLECT = """
(deffunction collect ()
  (bind ?found (create$))
  (delayed-do-for-all-facts ((?fact {template})) TRUE
    (bind ?found (create$ ?found {slots}))
    (retract ?fact))
  ?found)
"""


def _run(text: str, export: Clips, probes: Sequence[Probe]) -> Iterator[Answer]:
    """No fact is handed to Python: clipspy never frees one, which slows every later case."""
    import clips

    template, slots = ("recommendation", ("item", "confidence", "rule")) if export.recommends else ("answer", ANSWER)
    environment = clips.Environment()
    try:
        with TemporaryDirectory(prefix="rulebase-") as folder:
            (path := Path(folder) / "model.clp").write_bytes(text.encode())
            environment.load(str(path))
        environment.build(_COLLECT.format(template=template, slots=" ".join(f"?fact:{slot}" for slot in slots)))
        for probe in probes:
            environment.eval(f"(progn (assert (case {_slots(export, probe)})) nil)")
            environment.run()
            found = [None if isinstance(each, clips.Symbol) else each for each in environment.call("collect")]
            if not export.recommends and len(found) != len(slots):
                raise EngineError("it did not give a case exactly one answer")
            yield [found[at : at + 3] for at in range(0, len(found), 3)] if export.recommends else found
    except clips.CLIPSError as error:
        raise EngineError(str(error)) from error


def _slots(export: Clips, probe: Probe) -> str:
    return " ".join(
        f"({field.identifier} {export.literals(sorted(cell) if field.kind is Kind.BASKET else [cell])})"
        for field in export.fields.inputs
        if (cell := probe.cells[field.name]) is not None
    )


ENGINES = [Engine("CLIPS", _run, lambda: has_module("clips"), "Install it with: pip install clipspy")]
