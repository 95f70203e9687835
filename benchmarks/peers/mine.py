"""A basket file to rules with one item on the right, by a Python peer. It prints their number.

python mine.py PEER FILE DELIMITER MIN_COUNT MIN_CONFIDENCE
"""

import sys
from pathlib import Path


def by_pyfim(baskets, count, confidence, method):
    import fim

    # Mode "o" takes a rule's support to be that of all its items, as the others do.
    rules = getattr(fim, method)(baskets, "r", supp=-count, conf=100 * confidence, zmin=2, report="abh", mode="o")
    return len(rules)


def by_rusket(baskets, count, confidence, method):
    import rusket

    table = rusket.from_transactions(baskets, min_item_count=count)
    sets = rusket.mine(table, min_support=(count - 0.5) / len(baskets), method=method)
    rules = rusket.association_rules(sets, len(baskets), min_threshold=confidence, return_metrics=["confidence"])
    return int((rules["consequents"].map(len) == 1).sum())


if __name__ == "__main__":
    peer, path, delimiter, count, confidence = sys.argv[1:]
    with Path(path).open() as lines:
        baskets = [line.strip().split(delimiter) for line in lines]
    library, method = peer.split("-")
    print({"pyfim": by_pyfim, "rusket": by_rusket}[library](baskets, int(count), float(confidence), method))
