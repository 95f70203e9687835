"""ARMICA: itemsets and rules compete to survive, so the user gives no threshold.

S. M. Ghafari and C. Tjortjis (2016), "Association rules mining by improving the Imperialism Competitive Algorithm
(ARMICA)". The competition always ends the same way, so only its outcome is computed.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction

import numpy as np

from rulebase.counting.counters import Counts
from rulebase.counting.levels import Bound, joins
from rulebase.counting.ordering import distinct_sets, set_order, without_each
from rulebase.errors import RulebaseError, counted
from rulebase.learners.associations.found import Found, cut_short
from rulebase.learners.associations.frequent import frequent_sets
from rulebase.learners.associations.lattice import Lattice, Level
from rulebase.learners.associations.options import MiningOptions
from rulebase.learners.associations.rows import Rows
from rulebase.learners.associations.rules import best, in_precedence, split_sets, worth_reading
from rulebase.model.rule_array import Indices
from rulebase.options import choice, option, switch, whole

_INCOMPLETE = "ARMICA chose the thresholds, and its competitions can drop rules that meet them."


@dataclass(frozen=True)
class Options(MiningOptions):
    imperialists: int | None = option(
        None, whole(1), "The empires in the first competition. Default: a tenth of the items.", metavar="N"
    )
    scope: str = option(
        "all", choice("all", "last"), "Form rules from all levels (the default), or the last.", metavar="all|last"
    )
    no_compete: bool = option(False, switch, "Only choose the support, and keep every set and rule that has it.")

    def __post_init__(self) -> None:
        if self.best_by and not self.max_rules:
            raise RulebaseError("--best-by says which rules --max-rules keeps. Give --max-rules too.")


def quotas(costs: Counts, entries: int, imperialists: int | None = None, per: Counts | None = None) -> Counts:
    """The colonies dealt to each empire. `costs` fall; entries beyond them cost 0. With `per`, each is a ratio."""
    empires = min(entries, imperialists or max(1, (entries + 5) // 10))
    colonies, given = entries - empires, np.zeros(empires, np.int64)
    costs, per = costs[:empires], np.ones(len(costs[:empires]), np.int64) if per is None else per[:empires]
    if costs.any():
        shares = colonies * (costs / per) / math.fsum(costs / per)
        given[: len(costs)] = np.floor(shares + 0.5 + 1e-9)  # halves round up
    dealt = np.minimum(np.cumsum(given), colonies)
    dealt[-1:] = colonies
    return np.diff(dealt, prepend=0)


def survivors(dealt: Counts) -> int:
    """The first empire survives whole. Each other leaves its imperialist and at most one colony."""
    return len(dealt) + int(dealt[:1].sum()) + int(np.count_nonzero(dealt[1:]))


def mine(rows: Rows, options: Options) -> Found:
    ranked = _ranked_items(rows)
    dealt = quotas(rows.supports[ranked], len(ranked), options.imperialists)
    first = ranked[: survivors(dealt)]
    middle = rows.supports[first[(len(first) - 1) // 2 : len(first) // 2 + 1]]
    median = Fraction(int(middle.sum()), max(1, len(middle)))
    least, engine = max(1, math.ceil(median)), options.engine or "sql"
    bound = Bound.for_rows(rows.size, options.max_candidates)
    if options.no_compete:
        lattice = frequent_sets(rows, least, engine, bound, options.longest_set)
        notes = [cut_short(lattice.longest, bound.limit, "candidates")] * bound.reached
    else:
        lattice, notes = _compete_for_sets(rows, np.sort(first), least, engine, bound, options)
    shortest = lattice.longest if options.scope == "last" else 2
    rules, longest = split_sets(lattice, Decimal(0), rows.concludable, options, shortest)
    if longest < lattice.longest:
        lattice.found[lattice.nodes(longest).stop :] = False
        notes = [cut_short(longest, options.rule_bound, "rules")]
    rules = in_precedence(rules, lattice)
    correct, matched = lattice.supports[rules.whole], lattice.supports[rules.body]
    kept = len(correct) if options.no_compete else survivors(quotas(correct, len(correct), per=matched))
    confidence = Fraction(int(correct[kept - 1]), int(matched[kept - 1])) if kept else None
    rules = worth_reading(rules.take(slice(kept)), lattice, rows.size, options)
    rules = best(rules, lattice, rows.size, options.max_rules, options.best_by or "confidence")
    details = {"engine": engine, "items": len(ranked), "survivors": len(first), "median_support": float(median)}
    if not len(rules.whole):
        notes.append(_why_none(lattice, least))
    elif not options.no_compete:
        notes.append(f"{_INCOMPLETE} --algorithm apriori finds them all.")
    return Found(lattice, rules, median, confidence, options.no_compete and not notes, tuple(notes), details)


def _why_none(lattice: Lattice, least: int) -> str:
    if lattice.longest > 1:
        return "ARMICA found no rule: none of those that survived is of the kind asked for."
    return f"ARMICA found no rule: no two items are together in {counted(least, 'row')}, the support that it chose."


def _ranked_items(rows: Rows) -> Indices:
    """By falling support. A value that the file declares counts even if no row has it; an empty interval does not."""
    items = rows.items
    declared = np.repeat([not column.kind.ordered for column in items.columns], np.diff(items.starts))
    ranked = np.argsort(-rows.supports, kind="stable")
    return ranked[(declared | (rows.supports > 0))[ranked]].astype(np.int32)


def _compete_for_sets(
    rows: Rows, first: Indices, least: int, engine: str, bound: Bound, options: Options
) -> tuple[Lattice, list[str]]:
    def count(sets: Indices) -> Counts:
        if sets.shape[1] == 1:
            return np.asarray(rows.supports[sets[:, 0]])
        return rows.counter(engine, max(1, int(rows.supports[first].min()))).count(sets)

    levels = [Level(first[:, None], rows.supports[first]).take(rows.supports[first] >= least)]
    notes, rules = [], 0
    while len(levels) != options.longest_set:
        candidates, entries = _candidates(rows, first[:, None] if len(levels) == 1 else levels[-1].sets, count, bound)
        ranked = np.argsort(-candidates.supports, kind="stable")
        ranked = ranked[: survivors(quotas(candidates.supports[ranked], entries))]
        level = candidates.take(np.sort(ranked[candidates.supports[ranked] >= least]))
        rules += len(level.sets) * (2 ** (len(levels) + 1) - 2)
        if bound.reached or rules > options.rule_bound:
            passed = (bound.limit, "candidates") if bound.reached else (options.rule_bound, "rules")
            notes.append(cut_short(len(levels), *passed))
        if notes or not len(level.sets):
            break
        levels.append(level)
    return Lattice.around(levels, count), notes


def _candidates(rows: Rows, parents: Indices, count: Callable[[Indices], Counts], bound: Bound) -> tuple[Level, int]:
    """The unions of two parents that are one item longer, and their number. Those in no row may be left out."""
    nothing = Level(np.zeros((0, parents.shape[1] + 1), np.int32), np.zeros(0, np.int64)), 0
    if parents.shape[1] == 1 and rows.is_sparse(parents[:, 0]):
        pairs = Level(*rows.pairs(parents[:, 0], len(parents), 1, bound))
        return nothing if bound.admit([pairs.sets]) is None else (pairs, math.comb(len(parents), 2))
    sets = nothing[0].sets
    for part in _unions(parents, len(rows.items)):
        sets, _ = distinct_sets(np.concatenate([sets, part]))
        if bound.used + len(sets) > bound.limit:
            break
    if bound.admit([sets]) is None:
        return nothing
    possible = np.diff(rows.items.groups[sets], axis=1).all(axis=1)
    sets, entries = sets[possible], len(sets)
    return (Level(sets, count(sets)), entries) if len(sets) else nothing


def _unions(parents: Indices, item_count: int) -> Iterator[Indices]:
    """With repeats. Each parent is written once with each of its items last, so that partners are neighbours."""
    turned = np.column_stack([without_each(parents), parents.T.ravel()])
    for part in joins(turned[set_order(turned)], np.arange(item_count, dtype=np.int32)):
        yield np.sort(part, axis=1)
