"""C4.5 read straight from its definition, with recursion, lists and sets.

A row is (cells, class). A column of floats is continuous. A condition is (column position, operator, value).
"""

import copy
import math
from collections import Counter
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import pairwise

EQUAL = 1e-9
NORMAL = [
    (0, 4),
    (0.001, 3.09),
    (0.005, 2.58),
    (0.01, 2.33),
    (0.05, 1.65),
    (0.1, 1.28),
    (0.2, 0.84),
    (0.4, 0.25),
    (1, 0),
]


def info(weights):
    weights = [weight for weight in weights if weight > 0]
    return sum(weights) * math.log2(sum(weights)) - sum(w * math.log2(w) for w in weights) if weights else 0


def beyond(n, e, cf):
    if e < 1e-6:
        return n * (1 - cf ** (1 / n))
    if e < 0.9999:
        return (1 - e) * beyond(n, 0, cf) + e * beyond(n, 1, cf)
    if e + 0.5 >= n - EQUAL:
        return 0.67 * (n - e)
    z = next(z0 + (z1 - z0) * (cf - c0) / (c1 - c0) for (c0, z0), (c1, z1) in pairwise(NORMAL) if cf <= c1)
    h = e + 0.5
    return n * (h + z * z / 2 + z * math.sqrt(h * (1 - h / n) + z * z / 4)) / (n + z * z) - e


def holds(condition, cells):
    column, op, value = condition
    cell = cells[column]
    return cell is not None and (cell == value if op == "=" else (cell <= value) == (op == "<="))


def first_least(choices, key):
    scored = [(key(choice), choice) for choice in choices]
    least = min(score for score, _ in scored)
    return next(choice for score, choice in scored if score <= least + EQUAL)


def total(weighted):
    return sum(weight for _, weight in weighted)


@dataclass
class Node:
    label: str
    weights: dict
    children: dict = field(default_factory=dict)
    """Condition -> node."""

    @property
    def weight(self):
        return sum(self.weights.values())

    @property
    def errors(self):
        return self.weight - self.weights.get(self.label, 0)

    def paths(self, path=()):
        if not self.children:
            yield path, self
        for condition, child in self.children.items():
            yield from child.paths((*path, condition))

    def votes(self, cells, share=1.0):
        if not self.children:
            weights = self.weights if self.weight else {self.label: 1}
            return Counter({label: share * weight / sum(weights.values()) for label, weight in weights.items()})
        for condition, child in self.children.items():
            if holds(condition, cells):
                return child.votes(cells, share)
        return sum((c.votes(cells, share * c.weight / self.weight) for c in self.children.values()), Counter())


class C45:
    def __init__(self, rows, min_cases=2, cf=0.25, costs=None):
        self.rows, self.min_cases, self.cf = rows, min_cases, cf
        self.counts = dict(sorted(Counter(label for _, label in rows).items()))
        self.columns = list(zip(*(cells for cells, _ in rows), strict=True))
        self.values = [sorted(set(column) - {None}) for column in self.columns]
        self.continuous = [bool(values) and isinstance(values[0], float) for values in self.values]
        self.costs = costs or [1] * len(self.columns)
        weighted = [(row, 1.0) for row in rows]
        self.grown = self.grow(weighted, None)
        self.pruned = copy.deepcopy(self.grown)
        self.estimate = self.prune(self.pruned, weighted)

    def weigh(self, weighted):
        return {label: sum(weight for row, weight in weighted if row[1] == label) for label in self.counts}

    def parts(self, weighted, test):
        return [[(row, weight) for row, weight in weighted if holds(condition, row[0])] for condition in test]

    def divide(self, weighted, test):
        parts = self.parts(weighted, test)
        unknown = [(row, weight) for row, weight in weighted if row[0][next(iter(test))[0]] is None]
        known = sum(map(total, parts))
        return [part and part + [(row, weight * total(part) / known) for row, weight in unknown] for part in parts]

    def measure(self, weighted, test):
        parts, n = self.parts(weighted, test), total(weighted)
        known = [entry for part in parts for entry in part]
        gain = info(self.weigh(known).values()) - sum(info(self.weigh(part).values()) for part in parts)
        return gain / n, info([*map(total, parts), n - total(known)]) / n

    def assess(self, weighted, column):
        """(test, gain, split), or None."""
        if not self.continuous[column]:
            test = [(column, "=", value) for value in self.values[column]]
            large = [part for part in self.parts(weighted, test) if total(part) >= self.min_cases - EQUAL]
            return (test, *self.measure(weighted, test)) if len(large) > 1 else None
        known = [(row, weight) for row, weight in weighted if row[0][column] is not None]
        least = max(self.min_cases, min(25, 0.1 * total(known) / len(self.counts)))
        tests = []
        for low, high in pairwise(sorted({row[0][column] for row, _ in known})):
            middle = (Fraction(str(low)) + Fraction(str(high))) / 2
            threshold = max(v for v in self.values[column] if v <= low or (v < high and Fraction(str(v)) <= middle))
            test = [(column, "<=", threshold), (column, ">", threshold)]
            if min(map(total, self.parts(known, test))) >= least - EQUAL:
                tests.append(test)
        if not tests:
            return None
        test = first_least(tests, lambda test: -self.measure(weighted, test)[0])
        gain, split = self.measure(weighted, test)
        gain -= math.log2(len(tests)) / total(weighted)
        return (test, gain, split) if gain > EQUAL else None

    def grow(self, weighted, parent_label):
        weights = self.weigh(weighted)
        node = Node(first_least(weights, lambda label: -weights[label]) if weighted else parent_label, weights)
        if node.errors < EQUAL or node.weight < 2 * self.min_cases - EQUAL:
            return node
        found = {}
        for column, cost in enumerate(self.costs):
            if assessed := self.assess(weighted, column):
                found[column] = assessed[0], assessed[1] * min(self.costs) / cost, assessed[2]
        many = [not self.continuous[c] and 10 * len(v) >= 3 * len(self.rows) for c, v in enumerate(self.values)]
        gains = [gain for column, (_, gain, _) in found.items() if all(many) or not many[column]]
        average = sum(gains) / len(gains) if gains else math.inf
        if eligible := [each for each in found.values() if each[1] >= average - 0.001 and each[2] > 0.001]:
            test = first_least(eligible, lambda each: -each[1] / each[2])[0]
            parts = self.divide(weighted, test)
            node.children = {each: self.grow(part, node.label) for each, part in zip(test, parts, strict=True)}
            if sum(leaf.errors for _, leaf in node.paths()) >= node.errors - 0.001:
                node.children = {}
        return node

    def as_leaf(self, weighted):
        n = total(weighted)
        errors = n - max(self.weigh(weighted).values())
        return errors + beyond(n, errors, self.cf)

    def filled(self, node, weighted):
        parts = zip(node.children.values(), self.divide(weighted, node.children), strict=True)
        return [(child, part) for child, part in parts if part]

    def as_branch(self, node, weighted):
        if not node.children:
            return self.as_leaf(weighted)
        return sum(self.as_branch(child, part) for child, part in self.filled(node, weighted))

    def prune(self, node, weighted):
        node.weights = self.weigh(weighted)
        node.label = first_least([node.label, *node.weights], lambda label: -node.weights[label])
        leaf = self.as_leaf(weighted)
        if not node.children:
            return leaf
        tree = sum(self.prune(child, part) for child, part in self.filled(node, weighted))
        largest = first_least(reversed(node.children.values()), lambda child: -child.weight)
        branch = self.as_branch(largest, weighted)
        if leaf <= min(tree, branch) + 0.1:
            node.children = {}
            return leaf
        if branch <= tree + 0.1:
            node.label, node.children = largest.label, largest.children
            return self.prune(node, weighted)
        return tree

    def predict(self, cells):
        votes = self.pruned.votes(cells)
        return first_least(self.counts, lambda label: -votes[label])

    def matching(self, conditions):
        return {place for place, (cells, _) in enumerate(self.rows) if all(holds(c, cells) for c in conditions)}

    def wrong(self, places, label):
        return sum(self.rows[place][1] != label for place in places)

    def base_rate(self, label):
        return 1 - (self.counts[label] + 1) / (len(self.rows) + 2)

    def rates(self, conditions, label):
        """Pessimistic, then observed."""
        places = self.matching(conditions)
        t, e = len(places), self.wrong(places, label)
        return ((e + beyond(t, e, self.cf)) / t, e / t) if t else (self.base_rate(label), 0)

    def candidates(self):
        """(conditions, class, pessimistic rate)."""
        found = []
        for path, leaf in self.grown.paths():
            while path and leaf.weight >= 1 - EQUAL:
                rate, observed = self.rates(path, leaf.label)
                shorter = [path[:place] + path[place + 1 :] for place in reversed(range(len(path)))]
                rates = {each: self.rates(each, leaf.label) for each in shorter}
                if any(p <= rate + EQUAL or o <= observed + EQUAL for p, o in rates.values()):
                    path = first_least(shorter, lambda each, rates=rates: rates[each][0])
                    continue
                new = all((set(path), leaf.label) != (set(other), label) for other, label, _ in found)
                if new and self.matching(path) and rate < self.base_rate(leaf.label) - EQUAL and rate <= 0.7 + EQUAL:
                    found.append((path, leaf.label, rate))
                break
        return found

    def value_bits(self):
        n = len(self.rows)
        return [
            (1 + math.log2(len(set(column))) / 2 if len(set(column)) > 1 else 0)
            if continuous
            else sum(column.count(value) / n * math.log2(n / column.count(value)) for value in values)
            for column, values, continuous in zip(self.columns, self.values, self.continuous, strict=True)
        ]

    def select(self, rules, label, most_exhaustive):
        n, v = len(self.rows), self.value_bits()
        costs = [
            math.log2(len(c) / math.factorial(len(c))) + sum(info(v) / sum(v) + v[column] for column, _, _ in c)
            for c, _, _ in rules
        ]
        matching = [self.matching(conditions) for conditions, _, _ in rules]

        def naming(n, e, x):
            if x == 0 or x >= n:
                return 0 if e == (0 if x == 0 else n) else 1e6
            return -e * math.log2(x / n) - (n - e) * math.log2(1 - x / n)

        def length(subset):
            places = set().union(*(matching[rule] for rule in subset))
            t, fp = len(places), self.wrong(places, label)
            fn = self.counts[label] - (t - fp)
            x, y = ((fp + fn) / 2, fn) if t > n / 2 else (fp, (fp + fn) / 2)
            theory = sum(costs[rule] for rule in subset) - math.log2(math.factorial(len(subset)))
            return theory / 2 + math.log2(n) + naming(t, fp, x) + naming(n - t, fn, y)

        def descend(subset):
            best = first_least([subset, *(subset ^ {rule} for rule in numbers)], length)
            return subset if best == subset else descend(best)

        numbers = range(len(rules))
        if len(rules) <= most_exhaustive:
            subsets = [{rule for rule in numbers if bits >> rule & 1} for bits in range(2 ** len(rules))]
        else:
            subsets = [descend(set()), descend(set(numbers))]
        return [rules[rule] for rule in sorted(first_least(subsets, length))]

    def rules(self, most_exhaustive=10):
        """The list and its default."""
        candidates, clusters = self.candidates(), {}
        for label in self.counts:
            chosen = self.select([rule for rule in candidates if rule[1] == label], label, most_exhaustive)
            chosen.sort(key=lambda rule: round(rule[2], 9))
            clusters[label] = [
                rule
                for i, rule in enumerate(chosen)
                if not any(
                    implies(rule, other) and (j < i or not implies(other, rule)) for j, other in enumerate(chosen)
                )
            ]
        rules, left = [], set(range(len(self.rows)))
        while clusters:
            matched = {c: left & set().union(*(self.matching(rule[0]) for rule in clusters[c])) for c in clusters}
            label = min(clusters, key=lambda label: self.wrong(matched[label], label))
            rules += clusters.pop(label)
            left -= matched[label]
        default = max(self.counts, key=lambda label: (-self.wrong(left, label), self.counts[label]))
        while True:
            counts = usage(rules, default, self.rows)[:-1]
            if not (harmful := [place for place, (_, _, better, worse) in enumerate(counts) if worse > better]):
                return rules, default
            del rules[harmful[0]]


def implies(rule, other):
    def follows(given, wanted):
        narrower = {"=": given[2].__eq__, "<=": given[2].__le__, ">": given[2].__ge__}[given[1]]
        return given[:2] == wanted[:2] and narrower(wanted[2])

    return all(any(follows(given, wanted) for given in rule[0]) for wanted in other[0])


def usage(rules, default, rows):
    """[used, wrong, better, worse] for each rule and then the default."""
    rules = [*rules, ((), default)]
    counts = [[0] * 4 for _ in rules]
    for cells, label in rows:
        first, *rest = (place for place, rule in enumerate(rules) if all(holds(c, cells) for c in rule[0]))
        right, other = rules[first][1] == label, rules[(rest or [first])[0]][1] == label
        for kind, counted in enumerate([True, not right, right and not other, other and not right]):
            counts[first][kind] += counted
    return counts
