"""Sorting small whole numbers inside kernels, several times faster than numba's own argsort."""

import numpy as np
from numpy.typing import NDArray

from rulebase.kernels import kernel

_FEW_KEYS = 24


@kernel
def sorted_order(keys: NDArray[np.uint32], highest: int) -> NDArray[np.uint32]:
    """A stable argsort, by insertion or by radix."""
    count = len(keys)
    order = np.empty(count, np.uint32)
    if count <= _FEW_KEYS:
        for index in range(count):
            place = index
            while place and keys[order[place - 1]] > keys[index]:
                order[place] = order[place - 1]
                place -= 1
            order[place] = index
        return order
    bits = 1
    while highest >> bits:
        bits += 1
    passes = -(-bits // (11 if count > 1000 else 8 if count > 100 else 6))
    width = -(-bits // passes)
    mask = np.uint64((1 << width) - 1)
    spare = np.empty(count, np.uint32)
    for index in range(count):
        order[index] = index
    for step in range(passes):
        shift = np.uint64(step * width)
        places = np.zeros(1 << width, np.uint32)
        for key in keys:
            places[(key >> shift) & mask] += 1
        before = 0
        for digit in range(len(places)):
            places[digit], before = before, before + places[digit]
        for entry in order:
            bucket = (keys[entry] >> shift) & mask
            spare[places[bucket]] = entry
            places[bucket] += 1
        order, spare = spare, order
    return order
