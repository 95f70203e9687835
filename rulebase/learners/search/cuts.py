"""Where the classes change along an ordered column."""

import numpy as np

from rulebase.kernels import kernel
from rulebase.learners.search.conjunctions import Array


@kernel
def class_cuts(below: Array, wanted: int) -> Array:
    """Best-first cuts by Gini's measure. `below[i]` holds the class weights of the first `i` values."""
    cuts, found = np.empty(wanted, np.int64), 0
    gains = np.zeros(len(below))
    ends = np.zeros(len(below), np.bool_)
    ends[0] = ends[-1] = True
    low, high = 0, len(below) - 1
    while found < wanted:
        start = low
        for end in range(low + 1, high + 1):
            if ends[end]:
                for cut in range(start + 1, end):
                    left = right = left_squares = right_squares = whole_squares = 0.0
                    for label in range(below.shape[1]):
                        one, other = below[cut, label] - below[start, label], below[end, label] - below[cut, label]
                        left, left_squares = left + one, left_squares + one**2
                        right, right_squares = right + other, right_squares + other**2
                        whole_squares += (one + other) ** 2
                    gains[cut] = left_squares / left + right_squares / right - whole_squares / (left + right)
                start = end
        best, most = 0, 1e-6
        for cut in range(len(gains)):
            if gains[cut] > most:
                best, most = cut, gains[cut]
        if best == 0:
            break
        low = high = cuts[found] = best
        while not ends[low]:
            low -= 1
        while not ends[high]:
            high += 1
        ends[best], gains[best], found = True, 0.0, found + 1
    return cuts[:found]
