"""Adding up the votes of many weighted rules. Importing this loads numba."""

import numpy as np
from numpy.typing import NDArray

from rulebase.kernels import kernel, popcount

Ints = NDArray[np.int32]
Floats = NDArray[np.float64]


@kernel
def add_votes(
    holding: NDArray[np.uint64],
    body: Ints,
    labels: Ints,
    ids: Ints,
    weights: Floats,
    tie_weights: Floats,
    most: int,
    tallies: Floats,
) -> None:
    """Rules come heaviest first, so the first `most` that a class meets on a row are those that count.

    `tallies` is (classes, rows, 4): the votes counted, their sum, all tie weights, and the heaviest rule's id.
    """
    matches, one = np.empty(holding.shape[1], np.uint64), np.uint64(1)
    for rule in range(len(body)):
        for word in range(len(matches)):
            matches[word] = holding[-1, word]
        for condition in body[rule]:
            rows = holding[condition]
            for word in range(len(matches)):
                matches[word] &= rows[word]
        tally = tallies[labels[rule]]
        for word in range(len(matches)):
            bits = matches[word]
            while bits:
                row = 64 * word + popcount(~bits & (bits - one))
                bits &= bits - one
                if tally[row, 0] == 0:
                    tally[row, 3] = ids[rule]
                if tally[row, 0] < most:
                    tally[row, 0] += 1
                    tally[row, 1] += weights[rule]
                tally[row, 2] += tie_weights[rule]
