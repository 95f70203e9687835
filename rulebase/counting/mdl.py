"""Fayyad and Irani's (1993) cut points: the least class entropy, for as long as a cut repays its description."""

import math

import numpy as np
from numpy.typing import NDArray

from rulebase.counting.bands import Bands, Finding, Floats, Integers

EQUAL = 1e-9


def mdl(bands: Bands) -> Finding:
    gaps: list[int] = []
    doubtful: list[int] = []
    pending, wide = [(0, len(bands))], bands.low < bands.high
    while pending:
        start, stop = pending.pop()
        counts = bands.counts[start:stop]
        running = np.cumsum(counts, axis=0)
        both, left = running[-1], running[:-1]
        if np.count_nonzero(both) < 2:
            continue
        remaining = (_information(left) + _information(both - left)) / both.sum()
        least = remaining.min(initial=np.inf)
        if len(inside := np.flatnonzero(wide[start:stop])):
            doubtful += (start + inside[_may_hide_cut(counts[inside], running[inside], both, least)]).tolist()
        if len(left):
            best = int(np.argmax(remaining <= least + EQUAL))
            sides = sum(np.count_nonzero(side) * _entropy(side) for side in (left[best], both - left[best]))
            if _surplus(both, remaining[best], sides) > EQUAL:
                gaps.append(start + best)
                pending += [(start, start + best + 1), (start + best + 1, stop)]
    return Finding(sorted(gaps), doubtful)


def _surplus(both: Integers, remaining: Floats, sides: Floats | float) -> Floats:
    """A cut's gain less its price. `sides` is the sum, over its two sides, of classes times entropy."""
    rows, classes, entropy = int(both.sum()), int(np.count_nonzero(both)), _entropy(both)
    price = (math.log2(rows - 1) + math.log2(3**classes - 2) - classes * entropy + sides) / rows
    return entropy - remaining - price


def _may_hide_cut(counts: Integers, running: Integers, both: Integers, least: float) -> NDArray[np.bool_]:
    """Whether a cut inside each band could both match the best one known and be accepted."""
    below, above = running - counts, both - running
    # Wherever a row of the band falls, its class has at most this share of that side.
    shares = np.maximum(
        *((side + counts) / np.maximum(side.sum(axis=1)[:, None] + counts, 1) for side in (below, above))
    )
    own = -(counts * np.log2(np.where(counts > 0, shares, 1))).sum(axis=1)
    bound = (_information(below) + _information(above) + own) / both.sum()
    # One side has an entropy of at least `bound`, and so at least 2 ** bound classes.
    return np.asarray((bound <= least + 2 * EQUAL) & (_surplus(both, bound, bound * 2**bound) > 0))


def _entropy(counts: Integers) -> float:
    return float(_information(counts) / counts.sum())


def _information(counts: Integers) -> Floats:
    """Rows times class entropy, along the last axis."""
    total = counts.sum(axis=-1)
    return np.asarray(total * np.log2(np.maximum(total, 1)) - (counts * np.log2(np.maximum(counts, 1))).sum(axis=-1))
