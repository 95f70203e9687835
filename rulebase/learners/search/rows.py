"""The rows that a search sees: coded, with equal rows merged, in an order that depends only on their content."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rulebase.learners.search.conjunctions import Array, Grid
from rulebase.learners.search.features import Feature


class Rows(NamedTuple):
    codes: Array
    """(features, rows)."""
    shares: Array
    """(classes, rows): the weight of each class in each row."""

    @classmethod
    def merged(cls, codes: Array, labels: Array, weights: Array, class_count: int) -> "Rows":
        firsts, places = distinct(codes)
        shares = np.bincount(labels * len(firsts) + places, weights, class_count * len(firsts))
        return cls(codes.take(firsts, axis=1), shares.reshape(class_count, -1).astype(np.float32))


def grid_of(codes: Array, features: Sequence[Feature]) -> Grid:
    """From the first lines of codes, which rules may test."""
    codes = np.ascontiguousarray(codes[: len(features)])
    starts = np.cumsum([0, *(feature.code_count for feature in features)]).astype(np.uint32)
    return Grid(codes, codes.T.copy(), starts, np.array([len(feature.values) for feature in features], np.int64))


def distinct(codes: Array) -> tuple[Array, Array]:
    """One of each set of equal rows, in the order of their hashes, and the set that each row is in."""
    hashes = np.zeros(codes.shape[1], np.uint64)
    for line, random in zip(codes, np.random.default_rng(0).integers(0, 2**64, (len(codes), 256), "u8"), strict=True):
        hashes += random.take(line)
    unique, places = np.unique(hashes, return_inverse=True)
    firsts = np.empty(len(unique), np.int64)
    firsts[places] = np.arange(len(places))
    return firsts, places
