"""The options of `explain`, `consult` and `check`: chiefly how far their searches go."""

from dataclasses import dataclass

from rulebase.model.model import Model
from rulebase.options import choice, option, switch, texts, whole

STEPS = 20_000
MANY_RULES = 10_000
STEPS_FOR_MANY_RULES = 1000
KINDS = ("never-fires", "contradiction", "shadowed", "redundant", "duplicate", "no-data", "overlap")
MOST_RULES = 10_000


@dataclass(frozen=True)
class Effort:
    max_steps: int | None = option(
        None,
        whole(1, 10**12),
        f"Steps in one exact search. Default: {STEPS:,}, or {STEPS_FOR_MANY_RULES:,} past {MANY_RULES:,} rules.",
        metavar="N",
    )

    def steps(self, model: Model) -> int:
        many = sum(len(link.rules) for link in model.chain) > MANY_RULES
        return self.max_steps or (STEPS_FOR_MANY_RULES if many else STEPS)


@dataclass(frozen=True)
class CheckOptions(Effort):
    allow: tuple[str, ...] = option(
        (),
        lambda value: tuple(map(choice(*KINDS), texts(value))),
        f"A kind of finding that does not fail the check: {', '.join(KINDS)}.",
        metavar="KIND",
        repeat=True,
    )
    overlaps: bool = option(False, switch, "Also report rules that disagree on some case, so that their order decides.")
    assume_known: bool = option(False, switch, "Reason as if no value were ever missing or an unseen category.")
    max_rules: int = option(
        MOST_RULES, whole(1), f"Reason about this many rules of a model. Default: {MOST_RULES:,}.", metavar="N"
    )
