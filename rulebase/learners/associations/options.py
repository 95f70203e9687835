"""The options that every miner takes."""

from dataclasses import dataclass

from rulebase.counting.discretise import Discretisation
from rulebase.counting.levels import MAX_CANDIDATES
from rulebase.counting.thresholds import EngineChoice, SearchLimits
from rulebase.errors import RulebaseError
from rulebase.inference.recommend import RANKINGS
from rulebase.options import choice, number, option, switch, texts, whole


@dataclass(frozen=True)
class MiningOptions(Discretisation, EngineChoice, SearchLimits):
    consequent: tuple[str, ...] = option(
        (), texts, "Only rules that conclude this item, column or COL=VALUE.", metavar="ITEM", repeat=True
    )
    max_consequent: int | None = option(None, whole(1), "The most items on a rule's right side.", metavar="N")
    min_lift: float | None = option(None, number(0), "Only rules with at least this lift.", metavar="X")
    drop_redundant: bool = option(
        False, switch, "Drop a rule if part of its left side predicts the same with no less confidence."
    )
    max_rules: int | None = option(None, whole(1), "Keep only the best N rules.", metavar="N")
    best_by: str | None = option(
        None, choice(*RANKINGS), f"What --max-rules ranks by: {', '.join(RANKINGS)}.", metavar="MEASURE"
    )

    def require_count(self) -> None:
        if self.best_by and not self.max_rules:
            raise RulebaseError("--best-by says which rules --max-rules keeps. Give --max-rules too.")

    @property
    def rule_bound(self) -> int:
        return self.max_candidates or MAX_CANDIDATES

    @property
    def longest_set(self) -> int | None:
        return self.max_length + self.max_consequent if self.max_length and self.max_consequent else None
