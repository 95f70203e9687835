"""Splitting itemsets into rules, and choosing among them."""

from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rulebase.counting.counters import Counts
from rulebase.counting.loops import sized
from rulebase.counting.ordering import BLOCK, order_by, set_order
from rulebase.learners.associations.lattice import Lattice, Links
from rulebase.learners.associations.options import MiningOptions
from rulebase.learners.associations.rows import Rows
from rulebase.model.measures import Evidence, measure
from rulebase.model.mined import Splits
from rulebase.model.rule_array import Indices

_RULES_A_CALL = 2**17
_STEPS_A_CALL = 2**25


def measured(name: str, rules: Splits, lattice: Lattice, rows: int) -> NDArray[np.float64]:
    correct, matched, concluded = (lattice.supports[nodes].astype(float) for nodes in rules)
    return measure(name, Evidence(matched, correct, concluded, rows))


def split_sets(
    rows: Rows, lattice: Lattice, confidence: Decimal, options: MiningOptions, shortest: int = 2
) -> tuple[Splits, int]:
    """The confident rules, and the length of the longest sets whose rules all fit within the bound."""
    numerator, denominator = confidence.as_integer_ratio()
    exact: Any = np.int64 if denominator < 2**24 else object
    needed = (-(-lattice.supports.astype(exact) * numerator // denominator)).astype(np.int64)
    allowed, room = rows.concludable[lattice.items], options.rule_bound

    def split_some(job: tuple[int, Counts]) -> tuple[int, list[Indices], int]:
        length, nodes = job
        split = sized(_split, (len(lattice.subsets(length)) << length) + len(lattice.supports))
        most = min(length - 1, options.max_consequent or length)
        least = length - min(length, options.max_length or length)
        rules, parts, tried = np.empty((3, max(_RULES_A_CALL, 2 << length)), np.int32), [], 0
        while len(nodes) and tried <= room:
            done, kept, more = split(
                nodes, length, lattice.links, lattice.supports, needed, allowed, least, most, rules
            )
            parts.append(rules[:, :kept].copy())
            nodes, tried = nodes[done:], tried + more
        return length, parts, tried

    jobs = []
    for length in range(max(2, shortest), lattice.longest + 1):
        nodes = np.flatnonzero(lattice.found[lattice.nodes(length)]) + lattice.nodes(length).start
        jobs += [(length, nodes[start : start + BLOCK]) for start in range(0, len(nodes), BLOCK)]
    levels, longest = {0: [np.zeros((3, 0), np.int32)]}, lattice.longest
    for length, parts, tried in rows.db.map(split_some, jobs):
        if (room := room - tried) < 0:
            levels.pop(length, None)
            longest = length - 1
            break
        levels.setdefault(length, []).extend(parts)
    return Splits(*np.concatenate([part for parts in levels.values() for part in parts], axis=1)), longest


def _split(
    nodes: Counts,
    length: int,
    links: Links,
    supports: Counts,
    needed: Counts,
    allowed: NDArray[np.bool_],
    least: int,
    most: int,
    rules: Indices,
) -> tuple[int, int, int]:
    """Write rules until `rules` is nearly full, and give the sets done, the rules written and those found confident.

    Items move from left to right one at a time. That never raises the confidence, so a failed rule ends a branch.
    """
    _, last, children, subsets, offsets = links
    items, places = np.zeros(length, np.int64), np.zeros(length, np.int64)
    bodies, heads = np.zeros(length, np.int64), np.zeros(length, np.int64)
    done = kept = tried = 0
    while done < len(nodes) and tried + (1 << length) <= rules.shape[1]:
        whole = prefix = nodes[done]
        done += 1
        for size in range(length, 0, -1):
            items[size - 1] = last[prefix]
            prefix = subsets[offsets[size] + prefix * size + size - 1]
        moved, place, bodies[0] = 0, 0, whole
        while place < length or moved:
            if place == length:
                moved -= 1
                place = places[moved] + 1
                continue
            size = length - moved
            body = subsets[offsets[size] + bodies[moved] * size + place - moved]
            if supports[whole] >= needed[body] and allowed[items[place]]:
                head, span = items[place] + 1, 1
                if moved:
                    head, span = children[heads[moved]], children[heads[moved] + 1] - children[heads[moved]]
                while span > 1:
                    half = span >> 1
                    head += half if last[head + half] <= items[place] else 0
                    span -= half
                tried += 1
                if moved + 1 >= least:
                    rules[0, kept], rules[1, kept], rules[2, kept] = whole, body, head
                    kept += 1
                if moved + 1 < most:
                    places[moved] = place
                    moved += 1
                    bodies[moved], heads[moved] = body, head
            place += 1
    return done, kept, tried


def in_precedence(rules: Splits, lattice: Lattice) -> Splits:
    """Higher confidence, higher support, fewer items on the left, then the itemset order of each side.

    The rules come in the order in which `split_sets` gives them.
    """
    highest = int(lattice.supports.max())
    supports = lattice.supports.astype(np.min_scalar_type(-highest - 1))
    # Two ratios of counts below 2**n differ by over 2**(-2 * n). Doubles tell apart all up to 90 million rows.
    scale = 2.0 ** min(62, 2 * highest.bit_length() + 1)
    correct, confidence = supports.take(rules.whole), np.empty(len(rules.whole), np.int64)
    for block in (slice(start, start + BLOCK) for start in range(0, len(correct), BLOCK)):
        confidence[block] = np.divide(correct[block], supports.take(rules.body[block]), dtype=np.float64) * -scale
    keys = [confidence, -correct, rules.body]
    # Right sides of one length are in order already, since the sets were.
    if rules.head.max(initial=0) > len(lattice.items):
        heads = np.flatnonzero(np.bincount(rules.head)).astype(np.int32)
        ranks = np.zeros(heads[-1] + 1, np.int32)
        ranks[heads[set_order(lattice.sets(heads))]] = np.arange(len(heads))
        keys.append(ranks[rules.head])
    return rules.take(order_by(keys, len(correct)))


def worth_reading(rules: Splits, lattice: Lattice, rows: int, options: MiningOptions) -> Splits:
    """Without those of too little lift and those that are redundant, as the options ask."""
    if options.min_lift is not None:
        rules = rules.take(measured("lift", rules, lattice, rows) >= options.min_lift)
    if options.drop_redundant:
        keep, done = np.zeros(len(rules.whole), np.bool_), 0
        while done < len(keep):
            done = sized(_mark_improving, len(keep) << lattice.longest)(
                rules, done, lattice.links, lattice.supports, keep
            )
        rules = rules.take(keep)
    return rules


def best(rules: Splits, lattice: Lattice, rows: int, count: int | None, by: str) -> Splits:
    """So many of the rules, which are in precedence order and stay in it."""
    if count is None or count >= len(rules.whole):
        return rules
    return rules.take(np.sort(np.argsort(-measured(by, rules, lattice, rows), kind="stable")[:count]))


def _mark_improving(rules: Splits, start: int, links: Links, supports: Counts, keep: NDArray[np.bool_]) -> int:
    """Keep the rules more confident than any with part of their left side. Give the first not yet looked at."""
    starts, last, _, subsets, offsets = links
    wholes, bodies = np.zeros(len(starts), np.int64), np.zeros(len(starts), np.int64)
    in_whole, places = np.zeros(len(starts), np.int64), np.zeros(len(starts), np.int64)
    steps = 0
    for index in range(start, len(keep)):
        if steps > _STEPS_A_CALL:
            return index
        whole = wholes[0] = rules.whole[index]
        body = bodies[0] = rules.body[index]
        correct, matched = supports[whole], supports[body]
        length = np.searchsorted(starts, whole, side="right") - 1
        left = unplaced = np.searchsorted(starts, body, side="right") - 1
        for size in range(length, 0, -1):
            if unplaced and last[whole] == last[body]:
                in_whole[unplaced - 1] = size - 1
                body = subsets[offsets[unplaced] + body * unplaced + unplaced - 1]
                unplaced -= 1
            whole = subsets[offsets[size] + whole * size + size - 1]
        dropped, place, keep[index] = 0, 0, True
        while keep[index] and left > 1 and (place < left or dropped):
            steps += 1
            if place == left or dropped == left - 1:
                dropped -= 1
                place = places[dropped] + 1
                continue
            size, rest = length - dropped, left - dropped
            whole = subsets[offsets[size] + wholes[dropped] * size + in_whole[place] - dropped]
            body = subsets[offsets[rest] + bodies[dropped] * rest + place - dropped]
            keep[index] = supports[whole] * matched < correct * supports[body]
            places[dropped] = place
            dropped, place = dropped + 1, place + 1
            wholes[dropped], bodies[dropped] = whole, body
    return len(keep)
