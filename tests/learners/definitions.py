"""MMSCBA, CBA and ECARG read straight from their definitions, with sets and fractions and no cleverness.

An item is (column position, value), a row is (items, class), and a rule is (items, class, r, e).
"""

import math
from collections import Counter
from fractions import Fraction
from itertools import combinations


def rows_of(cells):
    *inputs, labels = cells.values()
    rows = [
        (frozenset((place, column[i]) for place, column in enumerate(inputs) if column[i] is not None), label)
        for i, label in enumerate(labels)
    ]
    everywhere = frozenset.intersection(*(items for items, _ in rows))
    return [(items - everywhere, label) for items, label in rows]


def counted(items, label, rows):
    labels = [row_label for row_items, row_label in rows if set(items) <= row_items]
    return tuple(sorted(items)), label, labels.count(label), len(labels)


def confidence(rule):
    return Fraction(rule[2], rule[3])


def precedence(rule):
    return -confidence(rule), -rule[2], len(rule[0]), rule[0], rule[1]


def class_counts(rows):
    return dict(sorted(Counter(label for _, label in rows).items()))


def majority(rows):
    counts = class_counts(rows)
    return max(counts, key=counts.get)


def mmscba(rows, least, sigma=0, least_confidence=0, max_length=99, given=None):
    frequency = Counter(each for items, label in rows for each in (*items, label))
    minimum = {each: max(least, math.ceil(sigma * count)) for each, count in frequency.items()} | (given or {})
    seen = {
        (subset, label)
        for items, label in rows
        for length in range(1, min(len(items), max_length) + 1)
        for subset in combinations(sorted(items), length)
    }
    rules = [counted(items, label, rows) for items, label in seen]
    rules = [rule for rule in rules if rule[2] >= min(minimum[each] for each in (*rule[0], rule[1]))]
    return sorted((rule for rule in rules if confidence(rule) >= least_confidence), key=precedence)


def predict(rules, rows, items, method, k=5):
    counts, total = class_counts(rows), len(rows)
    matches = [rule for rule in rules if set(rule[0]) <= items]
    if method == "max_likelihood":
        return matches[0][1] if matches else majority(rows)

    def chi(x, e, f):
        return Fraction(total * (x * total - e * f) ** 2, e * f * (total - e) * (total - f))

    scores = {}
    for label, f in counts.items():
        group = [(r, e) for _, rule_label, r, e in matches if rule_label == label]
        terms = {
            "laplace": sorted(Fraction(r + 1, e + len(counts)) for r, e in group)[-k:],
            "scoring": [Fraction(r * r, e) for r, e in group],
            "max_chi2": [chi(r, e, f) ** 2 / chi(min(e, f), e, f) for r, e in group if r * total > e * f],
            "chi2_bound": [chi(min(e, f), e, f) for _, e in group if e < total],
        }[method]
        if terms:
            score = sum(terms) / (len(terms) if method == "laplace" else 1)
            scores[label] = (score, sum(r for r, _ in group) if method == "scoring" else 0, f)
    return max(scores, key=scores.get) if scores else majority(rows)


def prune(rules, rows):
    counts, open_rows, kept, errors = class_counts(rows), list(rows), [], 0
    prefixes = [(len(rows) - max(counts.values()), 0, majority(rows))]
    for rule in rules:
        _, _, r, e = counted(rule[0], rule[1], open_rows)
        if r:
            kept.append(rule)
            errors += e - r
            open_rows = [row for row in open_rows if not set(rule[0]) <= row[0]]
            left = Counter(label for _, label in open_rows)
            default = max(counts, key=lambda label, left=left: (left[label], counts[label]))
            prefixes.append((errors + len(open_rows) - left[default], len(kept), default))
    _, length, default = min(prefixes)
    return kept[:length], default


def ecarg(rows, least, least_confidence, variant):
    counts, remaining, adopted = class_counts(rows), list(rows), []
    items = sorted({item for row_items, _ in rows for item in row_items})

    def grow(rule):
        while confidence(rule) < 1:
            longer = [counted((*rule[0], item), rule[1], remaining) for item in items if item not in rule[0]]
            best = max(
                (each for each in longer if each[2] >= least),
                key=lambda r: (confidence(r), r[2]),
                default=None,
            )
            if best is None or confidence(best) <= confidence(rule):
                break
            rule = best
        return rule

    while True:
        seeds = [counted((item,), label, remaining) for item in items for label in counts]
        seeds = [rule for rule in seeds if rule[2] >= least]
        if variant == "ecarg":
            seeds = [rule for rule in seeds if confidence(rule) >= least_confidence]
        needed = 1 if variant == "ecarg" else least_confidence
        rule = next((rule for rule in map(grow, sorted(seeds, key=precedence)) if confidence(rule) >= needed), None)
        if rule is None:
            left, per_class = Counter(label for _, label in remaining), Counter(rule[1] for rule in adopted)
            return adopted, max(counts, key=lambda label: (left[label], per_class[label], counts[label]))
        adopted.append(rule)
        remaining = [row for row in remaining if not (set(rule[0]) <= row[0] and row[1] == rule[1])]
