"""ARMICA: itemsets and rules compete to survive, so the user gives no threshold.

S. M. Ghafari and C. Tjortjis (2016), "Association rules mining by improving the Imperialism Competitive Algorithm
(ARMICA)". The competition always ends the same way, so only its outcome is computed.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rulebase.counting.counters import Counts
from rulebase.counting.levels import Bound, joins
from rulebase.counting.mdl import EQUAL
from rulebase.counting.ordering import distinct_sets, set_order, without_each
from rulebase.errors import counted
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
        self.require_count()


def quotas(costs: NDArray[Any], entries: int, empires: int) -> Counts:
    """The colonies dealt to each empire, in proportion to its imperialist's cost."""
    colonies, total = entries - empires, math.fsum(costs[:empires])
    shares = costs[:empires] * (colonies / total if total else 0.0)
    dealt = np.minimum(np.cumsum(np.floor(shares + 0.5 + EQUAL), dtype=np.int64), colonies)  # halves round up
    dealt[-1] = colonies
    return np.diff(dealt, prepend=0)


def survivors(costs: NDArray[Any], entries: int, imperialists: int | None = None) -> int:
    """How many survive among those with these falling costs, which are the first of so many entries.

    The first empire survives whole. Each other leaves its imperialist and at most one colony.
    """
    empires = imperialists or max(1, (entries + 5) // 10)
    if len(costs) <= empires:
        return len(costs)
    dealt = quotas(costs, entries, empires)
    return min(len(costs), empires + int(dealt[0]) + int(np.count_nonzero(dealt[1:])))


def mine(rows: Rows, options: Options) -> Found:
    ranked = _ranked_items(rows)
    first = ranked[: survivors(rows.supports[ranked], len(ranked), options.imperialists)]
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
    rules, longest = split_sets(rows, lattice, Decimal(0), options, shortest)
    if longest < lattice.longest:
        lattice.found[lattice.nodes(longest).stop :] = False
        notes = [cut_short(longest, options.rule_bound, "rules")]
    rules = in_precedence(rules, lattice)
    correct, matched = lattice.supports[rules.whole], lattice.supports[rules.body]
    kept = len(correct) if options.no_compete else survivors(correct / matched, len(correct))
    confidence = Fraction(int(correct[kept - 1]), int(matched[kept - 1])) if kept else None
    rules = worth_reading(rules.take(slice(kept)), lattice, rows.size, options)
    rules = best(rules, lattice, rows.size, options.max_rules, options.best_by or "confidence")
    details = {"engine": engine, "items": len(ranked), "survivors": len(first), "median_support": float(median)}
    if not len(rules.whole):
        notes += [] if notes else [_why_none(lattice, least)]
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
    return np.asarray(ranked[(declared | (rows.supports > 0))[ranked]], np.int32)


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
        parents = first[:, None] if len(levels) == 1 else levels[-1].sets
        frequent, entries = _frequent_unions(rows, parents, least, count, bound)
        ranked = np.argsort(-frequent.supports, kind="stable")
        level = frequent.take(np.sort(ranked[: survivors(frequent.supports[ranked], entries)]))
        rules += len(level.sets) * (2 ** (len(levels) + 1) - 2)
        if bound.reached or rules > options.rule_bound:
            passed = (bound.limit, "candidates") if bound.reached else (options.rule_bound, "rules")
            notes.append(cut_short(len(levels), *passed))
        if notes or not len(level.sets):
            break
        levels.append(level)
    return Lattice.around(levels, count), notes


def _frequent_unions(
    rows: Rows, parents: Indices, least: int, count: Callable[[Indices], Counts], bound: Bound
) -> tuple[Level, int]:
    """The frequent unions of two parents that are one item longer, and the number of all such unions.

    The others matter to the competition only by their number: if one of them heads an empire, all these survive.
    """
    nothing = Level(np.zeros((0, parents.shape[1] + 1), np.int32), np.zeros(0, np.int64)), 0
    if parents.shape[1] == 1 and rows.is_sparse(parents[:, 0]):
        pairs = Level(*rows.pairs(parents[:, 0], len(parents), least, bound))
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
    if not len(sets):
        return nothing
    supports = count(sets)
    return Level(sets, supports).take(supports >= least), entries


def _unions(parents: Indices, item_count: int) -> Iterator[Indices]:
    """With repeats. Each parent is written once with each of its items last, so that partners are neighbours."""
    turned = np.column_stack([without_each(parents), parents.T.ravel()])
    for part in joins(turned[set_order(turned)], np.arange(item_count, dtype=np.int32)):
        yield np.sort(part, axis=1)
