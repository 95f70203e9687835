"""A model: a named, versioned rule set, with the strategy that turns matching rules into an answer."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import Any, NamedTuple

from rulebase.errors import RulebaseError, counted, suggestion
from rulebase.model.columns import Column, Kind, name_key
from rulebase.model.conditions import Condition
from rulebase.model.rules import Rule

FEW_RULES = 1000
"""Up to this many rules are objects. More are arrays."""
OPEN_COLUMNS = "open_columns"
"""The key of `Model.open_columns` in `Record.details`."""


class Strategy(StrEnum):
    FIRST_MATCH = "first_match"
    WEIGHTED_SUM = "weighted_sum"
    BEST_K_MEAN = "best_k_mean"
    ASSOCIATION = "association"  # the rules recommend items, and classify nothing

    @property
    def weighted(self) -> bool:
        return self in (Strategy.WEIGHTED_SUM, Strategy.BEST_K_MEAN)


class Scoring(NamedTuple):
    """The parameters of the two weighted strategies. `inference.decide` defines what they mean."""

    base: tuple[tuple[str, float], ...] = ()
    """The score that a class starts from in a weighted sum, where it is not 0."""
    k: int = 5
    all_compete: bool = False
    """Whether a class with no matching rule can win."""
    scale: float | None = None
    """Probabilities are the softmax of scale * score. None means that the model states none."""
    relative: bool = False
    """Whether scores are first divided by the size of the winner's."""


class Record(NamedTuple):
    """How a version came to be. It never changes an answer."""

    algorithm: str = ""
    options: Mapping[str, Any] = {}
    dataset: str = ""
    dataset_version: int = 0
    rows: int = 0
    """The rows that the evidence was counted on."""
    class_counts: Mapping[str, int] = {}
    class_reading: Mapping[str, Any] = {}
    """The `spellings`, `missing` and `keep_case` of the class column, by which test files are read."""
    notes: tuple[str, ...] = ()
    """What a reader must know, such as where a bound cut the search short."""
    details: Mapping[str, Any] = {}
    """JSON particular to the algorithm: a tree, a climb, the thresholds that it chose."""
    edited: bool = False
    """Whether a person wrote or changed the rules, so that learning again would not give them."""
    created: str = ""
    command: str = ""
    message: str = ""


@dataclass(frozen=True)
class Model:
    target: str
    """The name of the conclusion; empty for association rules."""
    classes: tuple[str, ...]
    """In the order that breaks ties between scores."""
    columns: tuple[Column, ...]
    """The columns that its rules may test, including those that `upstream` models conclude."""
    rules: Sequence[Rule]
    """A tuple, or a `RuleArray` where there may be more than `FEW_RULES`."""
    default: Rule | None = None
    """Decides where no rule does. Without one, the answer there is "no decision"."""
    strategy: Strategy = Strategy.FIRST_MATCH
    scoring: Scoring = field(default_factory=Scoring)
    upstream: tuple["Model", ...] = ()
    """The versions that it chains from. Each one's answer is the column named by its target."""
    comment: str = ""
    name: str = ""
    version: int = 0
    record: Record = field(default_factory=Record)

    def __repr__(self) -> str:
        return f"<Model {self.title}: {counted(len(self.rules), 'rule')}, size {self.size:,}>"

    @property
    def title(self) -> str:
        return self.reference if self.version else self.name or self.target or "unsaved"

    @property
    def reference(self) -> str:
        return f"{self.name}@{self.version}"

    @property
    def weighted(self) -> bool:
        return self.strategy.weighted

    @property
    def open_columns(self) -> list[str]:
        """Those whose values are known only from the rules, so that a rule may name more."""
        return list(self.record.details.get(OPEN_COLUMNS, ()))

    @cached_property
    def listed(self) -> tuple[Rule, ...]:
        """The rules as objects. An array makes them anew for each loop."""
        return tuple(self.rules)

    @property
    def with_default(self) -> tuple[Rule, ...]:
        return (*self.listed, self.default) if self.default else self.listed

    @cached_property
    def conclusion(self) -> Column:
        """Its answers as a column: how a test file's classes are read, and what other models chain from."""
        return Column(self.target, Kind.TEXT, self.classes, **self.record.class_reading)

    def _repr_html_(self) -> str:
        from rulebase.model.html import rules_html

        return rules_html(self, self.rules)

    def find_class(self, name: object) -> str:
        """The class that a user means."""
        label = self.conclusion.read_text(str(name))
        alike = [each for each in self.classes if name_key(each) == name_key(str(name))]
        if label not in self.classes and len(alike) != 1:
            raise RulebaseError(f"There is no class '{name}'. {suggestion(str(name), self.classes)}")
        return label if label in self.classes else alike[0]

    @cached_property
    def size(self) -> int:
        """The number of comparisons in the enabled rules."""
        size: int | None = getattr(self.rules, "size", None)
        return sum(rule.size for rule in self.rules if rule.enabled) if size is None else size

    @cached_property
    def conditions(self) -> tuple[Condition, ...]:
        """The distinct conditions that enabled rules test."""
        if hasattr(self.rules, "used_conditions"):
            return tuple(self.rules.used_conditions())
        return tuple(dict.fromkeys(c for rule in self.rules if rule.enabled for c in rule.conditions))

    @cached_property
    def tested(self) -> tuple[Column, ...]:
        """Its own columns that enabled rules test."""
        names = {condition.column for condition in self.conditions}
        return tuple(column for column in self.columns if column.name in names)

    @cached_property
    def chain(self) -> tuple["Model", ...]:
        """The models that an answer depends on, each after those it needs, ending with this one."""
        tested = {column.name for column in self.tested} if self.upstream else set()
        needed = {m.target: m for direct in self.upstream if direct.target in tested for m in direct.chain}
        return (*needed.values(), self)

    @cached_property
    def inputs(self) -> tuple[Column, ...]:
        """The columns that a case must give: those tested anywhere in the chain, and concluded nowhere."""
        derived = {model.target for model in self.chain[:-1]}
        found = {c.name: c for model in self.chain for c in model.tested if c.name not in derived}
        return tuple(found.values())
