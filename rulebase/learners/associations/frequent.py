"""Every itemset with a given support."""

import numpy as np

from rulebase.counting.levels import Bound, pairs_in_ranges, search
from rulebase.learners.associations.lattice import Lattice, Level
from rulebase.learners.associations.rows import Rows


def frequent_sets(rows: Rows, least: int, engine: str, bound: Bound, longest: int | None) -> Lattice:
    """Those that hold an item which a rule may conclude."""
    items = np.flatnonzero(rows.supports >= least).astype(np.int32)
    singles = Level(items[:, None], rows.supports[items]).take(rows.concludable[items])
    # With the rarest items first, few sets share a prefix, so there are few candidates.
    items = items[np.lexsort([rows.supports[items], ~rows.concludable[items]])]
    leading, groups = len(singles.sets), rows.items.groups
    if len(items) < 2 or not leading:
        return Lattice.of([singles])
    if rows.is_sparse(items):
        pairs = iter([rows.pairs(items, leading, least, bound)[0]])
    else:
        places = pairs_in_ranges(np.arange(1, leading + 1), np.full(leading, len(items)))
        pairs = (np.column_stack([items[a], items[b]])[groups[items[a]] != groups[items[b]]] for a, b in places)
    counter, anchored = rows.counter(engine, least), int(leading < len(items))
    found = search(counter, pairs, lambda _: least, groups, bound, longest, anchored)
    levels = [singles, *(Level(*level).in_item_order() for level in found)]
    return Lattice.around(levels, counter.count) if anchored else Lattice.of(levels)
