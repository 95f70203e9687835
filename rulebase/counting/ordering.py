"""Sorting millions of rows by several small integers, many times faster than `np.lexsort`."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rulebase.model.rule_array import Indices

BLOCK = 2**14
"""So many rows of a few columns stay in the processor's cache."""


def order_by(keys: Iterable[NDArray[Any]], rows: int) -> NDArray[np.int64]:
    """The stable order of rows by integer keys, the first deciding.

    Numpy sorts plain numbers far faster than it finds their order, so each pass packs as many of the keys' bits as
    fit above the row's number, and sorts that.
    """
    row_bits = rows.bit_length()
    passes: list[list[tuple[NDArray[Any], int, int, int]]] = []
    free = 0
    for key in keys if rows else ():
        least = int(key.min())
        remaining = (int(key.max()) - least).bit_length()
        while remaining:
            if not free:
                passes.append([])
                free = 63 - row_bits
            bits = min(remaining, free)
            remaining, free = remaining - bits, free - bits
            passes[-1].append((key, least, remaining, bits))
    order = None
    for parts in reversed(passes):
        packed = np.zeros(rows, np.int64)
        for start in range(0, rows, BLOCK):
            block = packed[start : start + BLOCK]
            for key, least, shift, bits in parts:
                block <<= bits
                block |= (np.subtract(key[start : start + BLOCK], least, dtype=np.int64) >> shift) & (1 << bits) - 1
        packed = packed if order is None else packed[order]
        packed <<= row_bits
        for start in range(0, rows, BLOCK):
            packed[start : start + BLOCK] |= np.arange(start, min(rows, start + BLOCK))
        packed.sort()
        packed &= (1 << row_bits) - 1
        order = packed if order is None else order[packed]
    return np.arange(rows) if order is None else order


def set_order(sets: Indices) -> NDArray[np.int64]:
    """Itemset order. Padding sorts first, so a set comes before those that extend it."""
    return order_by(sets.T, len(sets))


def starts_of_runs(rows: NDArray[Any]) -> NDArray[np.bool_]:
    """Whether each row differs from the one before."""
    starts = np.zeros(len(rows), np.bool_)
    starts[:1] = True
    for column in rows.T:
        starts[1:] |= column[1:] != column[:-1]
    return starts


def distinct_sets(sets: Indices) -> tuple[Indices, NDArray[np.int64]]:
    """The distinct rows in itemset order, and the place of each given row among them."""
    order = set_order(sets)
    starts = starts_of_runs(sets := sets.take(order, axis=0))
    places = np.empty(len(sets), np.int64)
    places[order] = np.cumsum(starts) - 1
    return sets[starts], places


def without_each(sets: Indices) -> Indices:
    """All the sets without their first item, then all without their second, and so on."""
    return np.concatenate([np.delete(sets, place, axis=1) for place in range(sets.shape[1])])
