"""Every itemset with a given support."""

from collections.abc import Iterator
from itertools import starmap

import numpy as np

from rulebase.counting.counters import Counter
from rulebase.counting.levels import Bound, search
from rulebase.counting.ranges import pairs_in_ranges
from rulebase.learners.associations.lattice import Lattice, Level
from rulebase.learners.associations.rows import Rows
from rulebase.model.rule_array import Indices


def frequent_sets(rows: Rows, least: int, engine: str, bound: Bound, longest: int | None) -> Lattice:
    """Those that hold an item which a rule may conclude."""
    items = np.flatnonzero(rows.supports >= least).astype(np.int32)
    singles = Level(items[:, None], rows.supports[items]).take(rows.concludable[items])
    # With the rarest items first, few sets share a prefix, so there are few candidates.
    items = items[np.lexsort([rows.supports[items], ~rows.concludable[items]])]
    leading = len(singles.sets)
    if len(items) < 2 or not leading:
        return Lattice.of([singles])
    if engine == "memory":
        from rulebase.learners.associations import depth_first

        found = depth_first.search(rows.transactions, items, leading, least, bound, longest, rows.is_sparse(items))
    else:
        found = _level_wise(rows, rows.counter(engine, least), items, leading, least, bound, longest)
    levels = [singles, *rows.db.map(Level.in_item_order, found)]
    if leading == len(items):
        return Lattice.of(levels)
    return Lattice.around(levels, rows.counter(engine, least).count)


def _level_wise(
    rows: Rows, counter: Counter, items: Indices, leading: int, least: int, bound: Bound, longest: int | None
) -> Iterator[Level]:
    groups = rows.items.groups
    if rows.is_sparse(items):
        pairs = iter([rows.pairs(items, leading, least, bound)[0]])
    else:
        places = pairs_in_ranges(np.arange(1, leading + 1), np.full(leading, len(items)))
        pairs = (np.column_stack([items[a], items[b]])[groups[items[a]] != groups[items[b]]] for a, b in places)
    anchored = int(leading < len(items))
    return starmap(Level, search(counter, pairs, lambda _: least, groups, bound, longest, anchored, charge_joins=True))
