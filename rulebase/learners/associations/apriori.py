"""Apriori: every rule with a given support and confidence, or the best few without a support.

R. Agrawal and R. Srikant (1994), "Fast algorithms for mining association rules".
"""

from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from rulebase.counting.levels import Bound
from rulebase.counting.thresholds import Thresholds
from rulebase.errors import RulebaseError, counted
from rulebase.learners.associations.found import Found, cut_short
from rulebase.learners.associations.frequent import frequent_sets
from rulebase.learners.associations.options import MiningOptions
from rulebase.learners.associations.rows import Rows
from rulebase.learners.associations.rules import best, in_precedence, measured, split_sets, worth_reading

DEFAULT_CONFIDENCE = "0.5"
DEFAULT_RULES = 100
_NARROWING = "a higher --min-support, or --max-length with --max-consequent"
_STEP = 0.3
"""Each round lowers the support by this part of its distance from no rows or from all, whichever is nearer."""


@dataclass(frozen=True)
class Options(MiningOptions, Thresholds):
    def __post_init__(self) -> None:
        super().__post_init__()
        if self.has_support:
            self.require_count()
        elif self.best_by in ("confidence", "lift"):
            raise RulebaseError(
                f"The highest {self.best_by} belongs to chance rules that cover a row or two. "
                "Give --min-support too, or choose --best-by leverage, which needs none."
            )

    @property
    def has_support(self) -> bool:
        return self.min_support is not None or self.min_count is not None


def mine(rows: Rows, options: Options) -> Found:
    if options.has_support:
        found = _at_support(rows, options.support_rows(rows.size, "0"), options)
        if options.min_support is not None:
            found = found._replace(support=Fraction(options.min_support) * rows.size)
        count, by = options.max_rules, options.best_by or "confidence"
    else:
        count, by = options.max_rules or DEFAULT_RULES, options.best_by or "support"
        found = _lowering_support(rows, count, by, options)
    rules = best(in_precedence(found.rules, found.lattice), found.lattice, rows.size, count, by)
    if not options.has_support and len(rules.whole):
        least = int(found.lattice.supports[rules.whole].min())
        lattice = replace(found.lattice, found=found.lattice.found & (found.lattice.supports >= least))
        note = f"With no --min-support, these are the {counted(len(rules.whole), 'rule')} of highest {by}."
        notes = found.notes if options.max_rules else (f"{note} --max-rules asks for more.", *found.notes)
        found = found._replace(lattice=lattice, support=Fraction(least), notes=notes)
    return found._replace(rules=rules, notes=found.notes or (() if len(rules.whole) else (_why_none(found, options),)))


def _at_support(rows: Rows, least: int, options: Options) -> Found:
    """With the rules in no order yet."""
    bound, confidence = Bound.for_rows(rows.size, options.max_candidates), options.confidence(DEFAULT_CONFIDENCE)
    engine = options.engine or ("memory" if rows.transactions.fit_in_memory(least) else "sql")
    lattice = frequent_sets(rows, least, engine, bound, options.longest_set)
    rules, longest = split_sets(rows, lattice, confidence, options)
    notes: tuple[str, ...] = ()
    if longest < lattice.longest:
        lattice.found[lattice.nodes(longest).stop :] = False
        notes = (cut_short(longest, options.rule_bound, "rules", _NARROWING),)
    elif bound.reached:
        notes = (cut_short(longest, bound.limit, "candidates", _NARROWING),)
    rules = worth_reading(rules, lattice, rows.size, options)
    return Found(lattice, rules, Fraction(least), Fraction(confidence), not notes, notes, {"engine": engine})


def _lowering_support(rows: Rows, count: int, by: str, options: Options) -> Found:
    """Lower the support until no rarer rule could be among the best: neither measure exceeds a rule's support."""
    least = max(1, int(np.sort(rows.supports)[-2:].min(initial=rows.size)))
    found = _at_support(rows, least, options)
    while found.complete and least > 1:
        values = np.sort(measured(by, found.rules, found.lattice, rows.size))
        bar = values[-count] * rows.size if len(values) >= count else 0
        if bar > least - 1:
            break
        step = int(_STEP * min(least, rows.size - least + rows.size / 100))
        lower = _at_support(rows, lowered := max(int(bar), least - max(1, step)), options)
        if not lower.complete and len(lower.rules.whole) < count and len(values):
            note = (
                f"The search was cut short: it covered all rules that {counted(least, 'row')} or more hold, but a "
                "lower support would pass the bound. Raise --max-candidates to go on."
            )
            return found._replace(complete=False, notes=(note,))
        found, least = lower, lowered
    return found


def _why_none(found: Found, options: Options) -> str:
    if found.lattice.longest < 2:
        remedy = " Lower --min-support, or leave it out to get the most frequent rules." * options.has_support
        return f"There is no rule, since no two items were found together in enough rows.{remedy}"
    pairs = found.lattice.supports[found.lattice.nodes(2), None] / found.lattice.supports[found.lattice.subsets(2)]
    if options.min_lift is not None or options.consequent:
        return "No rule meets all that was asked. Lower --min-confidence, --min-support or --min-lift."
    reached = np.floor(pairs.max() * 100)
    return f"No rule is confident enough. Lower --min-confidence: there are rules at {reached:.0f}%."
