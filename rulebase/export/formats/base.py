"""What every target's template is given."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import ClassVar

from rulebase.errors import RulebaseError, listed
from rulebase.export import cell_forms
from rulebase.export.fields import Fields, Naming
from rulebase.export.offers import Offer, offers
from rulebase.feedback import notice
from rulebase.inference.decide import FLOOR, MARGIN, heaviest_first
from rulebase.ingest.notation import read_as
from rulebase.model.columns import NOT_AVAILABLE, Column, Kind
from rulebase.model.conditions import Condition, Op
from rulebase.model.language.printer import rule_line, strategy_line
from rulebase.model.model import Model, Strategy
from rulebase.model.rules import Rule

OFF_THE_LINE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ufffe\uffff]")


def one_line(text: str) -> str:
    """Text for a comment, which a line break would end."""
    return OFF_THE_LINE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def by_column(conditions: Sequence[Condition]) -> dict[str, list[Condition]]:
    gathered: dict[str, list[Condition]] = {}
    for condition in conditions:
        gathered.setdefault(condition.column, []).append(condition)
    return gathered


class Format:
    """One model on its way to one target. The template `templates/NAME.j2` knows it as `export`."""

    title: ClassVar[str]
    naming: ClassVar[Naming] = Naming()
    unwritable: ClassVar[str] = "\x00"
    """The characters that the target has no way to write, as in a regular expression's brackets."""
    forms = cell_forms
    not_available = tuple(word.lower() for word in NOT_AVAILABLE)
    margin = MARGIN
    floor = FLOOR

    def __init__(self, model: Model) -> None:
        self.model = model
        self.fields = Fields(model, self.naming)
        self.recommends = model.strategy is Strategy.ASSOCIATION
        self.kinds = {field.kind for field in self.fields.inputs}
        self.shapes = {field.kind: field.shape for field in self.fields.inputs if field.shape}
        self.any_listed = any(link.strategy is Strategy.FIRST_MATCH for link in model.chain)
        self.any_weighted = any(link.weighted for link in model.chain)

    @property
    def target(self) -> str:
        return type(self).__name__.lower()

    @property
    def template(self) -> str:
        return self.target

    @property
    def reads_spellings(self) -> bool:
        """Whether cells may be written in any way that the model knows, rather than only as its rules write them."""
        return True

    def check(self) -> None:
        """Refuse a model that the target cannot express exactly."""
        for text in self._texts() if self.unwritable else ():
            if found := re.search(f"[{self.unwritable}]", text):
                raise self.refusal(f"it has no way to write the character U+{ord(found[0]):04X} in '{one_line(text)}'")
        if self.recommends and len(self.model.chain) > 1:
            raise self.refusal("its association rules depend on another model's answers", "Use --to rules.")
        tests = (each for link in self.model.chain for each in link.conditions if each.op is not Op.HAS)
        if any(self.fields[each.column].kind is Kind.BASKET for each in tests):
            raise self.refusal("it asks whether a whole basket is missing", "Test items with HAS instead.")
        for column in filter(_misreads_iso, self.model.inputs):
            reason = f"it reads dates as ISO text, which '{column.name}' reads as {column.notation}"
            raise self.refusal(reason, "Write the data's dates as 2024-01-31, and learn again.")
        if unusual := [c.name for c in self.model.inputs if c.kind.ordered and c.notation not in ("", "ymd")]:
            notice(
                f"The data wrote {listed(unusual)} in a notation that the export refuses. "
                "Give it plain numbers (1234.5, and 30 for 30%) and ISO dates (2024-01-31)."
            )

    def refusal(self, reason: str, remedy: str = "Use --to python or --to prolog.") -> RulebaseError:
        return RulebaseError(f"{self.title} cannot express model '{self.model.name}': {reason}. {remedy}")

    def rules(self, link: Model) -> Iterable[Rule]:
        """Those that can take part in an answer, in the order that settles which one decides."""
        return heaviest_first(link.rules) if link.weighted else (rule for rule in link.rules if rule.enabled)

    def offers(self) -> Iterator[Offer]:
        return offers(self.model)

    def base(self, link: Model, label: str) -> float:
        return dict(link.scoring.base).get(label, 0.0) if link.strategy is Strategy.WEIGHTED_SUM else 0.0

    def heading(self, link: Model) -> str:
        about = f"predicts {link.target}" if link.target else "recommends"
        return one_line(f"Model {link.name}, version {link.version}, {about}. {strategy_line(link)}")

    def record(self, link: Model, rule: Rule) -> str:
        """A rule as the rule language prints it, with its counts and its comment, on one line."""
        line = rule_line(link, rule._replace(comment=""))
        return one_line(f"{line} {rule.comment}" if rule.comment else line)

    def _texts(self) -> Iterator[str]:
        for link in self.model.chain:
            yield from (link.target, *link.classes)
        for field in self.fields.inputs:
            yield from (field.name, *field.missing, *field.spellings)
        yield from (value for values in self.fields.named.values() for value in values if isinstance(value, str))


def _misreads_iso(column: Column) -> bool:
    """Whether its date format, such as %Y-%d-%m, gives ISO text another meaning."""
    samples = ("2001-02-03", "2001-02-03 04:05", "2001-02-03T04:05", "2001-02-03 04:05:06", "2001-02-03T04:05:06")
    return "%" in column.notation[:-1] and any(
        read_as(column.kind, text, column.notation) not in (None, read_as(column.kind, text, "ymd"))
        for text in (*samples, "04:05", "04:05:06")
    )
