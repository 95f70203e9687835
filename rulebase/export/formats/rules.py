"""The rule language."""

from collections.abc import Iterator

from rulebase.export.formats.base import Format
from rulebase.model.language.printer import model_lines, note_line


class Rules(Format):
    title = "The rule language"

    def check(self) -> None:
        """It holds every model."""

    def lines(self) -> Iterator[str]:
        yield note_line(f"Model {self.model.name}, version {self.model.version}.")
        yield from model_lines(self.model)
