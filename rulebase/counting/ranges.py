"""Many ranges of whole numbers, spelled out in arrays of a bounded size."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

Places = NDArray[np.int64]

_PAIRS_AT_ONCE = 1_000_000


def pairs_in_ranges(starts: Places, stops: Places) -> Iterator[tuple[Places, Places]]:
    """Every (i, j) with starts[i] <= j < stops[i], in order, a bounded number at a time."""
    sizes = np.maximum(stops - starts, 0)
    before = np.cumsum(sizes) - sizes
    edges = np.flatnonzero(np.diff(before // _PAIRS_AT_ONCE)) + 1
    for part in np.split(np.arange(len(starts)), edges):
        if len(left := part.repeat(sizes[part])):
            yield left, starts[left] + np.arange(len(left)) - (before[left] - before[left[0]])
