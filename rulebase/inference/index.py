"""Matching rows against many rules at once. A set of rows is a bit each, so one AND tests 64 rows."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rulebase.database import Database, identifier, literal
from rulebase.feedback import progress
from rulebase.inference.query import Query, apply
from rulebase.model.columns import Column
from rulebase.model.conditions import Condition, Op
from rulebase.model.model import Model, Strategy
from rulebase.model.rule_array import NONE, Indices, RuleArray
from rulebase.model.rules import Rule
from rulebase.table import axis_sql, code_sql, condition_sql

_CELLS_FETCHED = 4_000_000
_BLOCK_ROWS = 8192
_BLOCK_BITS = 2**28
"""A block has fewer rows where there are so many conditions that their sets would pass this size."""
_WORDS_AT_ONCE = 2**15
"""Few enough for the processor's cache."""
_VOTERS_A_CALL = 100_000

Rows = NDArray[np.float64]
"""(features, rows), NaN where missing."""
Bits = NDArray[np.uint64]


class RuleIndex:
    """Each column is a numeric feature, which the values that conditions name cut into regions.

    A condition holds on runs of regions. Given the rows below each edge of a region, its rows are the XOR of those
    at the edges of its runs.
    """

    def __init__(self, model: Model, cells: Mapping[str, str] | None = None) -> None:
        self.rules = RuleArray.of(model.rules)
        self._features: list[str] = []
        self._values: list[NDArray[np.float64]] = []
        self._offsets = [0]
        """Where each feature's regions start: below, at and above each value in turn, and then missing."""
        groups: dict[tuple[str, Any], list[Condition]] = {}
        for condition in self.rules.used_conditions():
            groups.setdefault((condition.column, condition.op is Op.HAS and condition.value), []).append(condition)
        columns = {column.name: column for column in model.columns}
        edges: dict[Condition, list[int]] = {}
        for (name, _), conditions in groups.items():
            edges |= self._add_feature(columns[name], conditions, cells or {})
        # A miner's pool may also hold conditions that no rule uses, on columns that a case need not have.
        runs = [edges.get(condition, [0]) for condition in self.rules.pool]
        self._edges = np.array([edge for run in runs for edge in run], np.intp)
        self._first_edges = np.cumsum([0, *map(len, runs)])[:-1]

    def _add_feature(
        self, column: Column, conditions: Sequence[Condition], cells: Mapping[str, str]
    ) -> dict[Condition, list[int]]:
        cell = cells.get(column.name) or identifier(column.name)
        named = list(dict.fromkeys(value for condition in conditions for value in condition.values))
        if conditions[0].op is Op.HAS:
            sql, numbers = f"({condition_sql(conditions[0], cells)})", [1.0]
        elif column.kind.ordered:
            sql, numbers = axis_sql(column, cell), list(map(column.kind.to_axis, named))
        else:
            sql = f"if({cell} IS NULL, NULL, coalesce({code_sql(cell, list(map(str, named)))}, -1))"
            numbers = list(range(len(named)))
        values, places = np.unique(np.array(numbers, np.float64), return_inverse=True)
        low, missing = self._offsets[-1], self._offsets[-1] + 2 * len(values) + 1
        regions = dict(zip(named, (low + 2 * places + 1).tolist(), strict=True))
        self._features.append(sql)
        self._values.append(np.append(values, np.nan))
        self._offsets.append(missing + 1)
        return {each: _edges(each.op, {regions[value] for value in each.values}, low, missing) for each in conditions}

    def scan(self, db: Database, relation: str, work: Callable[[Rows], Any], extra: str = "0") -> Iterator[list[Any]]:
        """`work`'s results for the rows in order, a batch at a time. The value of `extra` is the last feature."""
        cells = [f"coalesce({sql}::DOUBLE, 'NaN') AS f{i}" for i, sql in enumerate([*self._features, f"({extra})"])]
        table = db.create("features", f"SELECT {', '.join(cells)} FROM {relation}")
        count = db.value(f"SELECT count(*) FROM {table}")
        step = max(512, _CELLS_FETCHED // (len(cells) + 4 * len(self.rules.labels)))
        block = max(64, min(_BLOCK_ROWS, _BLOCK_BITS // (self._offsets[-1] + len(self._edges) + 1)))
        with progress("Matching rules", count) as advance:
            for start in range(0, max(count, 1), step):
                rows = np.stack(db.arrays(f"FROM {table} WHERE rowid >= {start} AND rowid < {start + step}"))
                parts = [rows[:, at : at + block] for at in range(0, max(rows.shape[1], 1), block)]
                results = []
                for part, result in zip(parts, db.map(work, parts), strict=True):
                    results.append(result)
                    advance(part.shape[1])
                yield results
        db.run(f"DROP TABLE {table}")

    def holding(self, rows: Rows) -> Bits:
        """(conditions + 1, words): the rows where each holds, and last all the rows, which padding stands for."""
        everything = _as_bits(np.ones(rows.shape[1], np.bool_))
        words, bits = _places(np.arange(rows.shape[1]))
        below = np.zeros((self._offsets[-1] + 1, len(everything)), np.uint64)
        for cells, values, offset in zip(rows, self._values, self._offsets, strict=False):
            place = values.searchsorted(cells)
            regions = 2 * place + ((values[place] == cells) | np.isnan(cells))
            np.add.at(below.reshape(-1), (offset + 1 + regions) * len(everything) + words, bits)
        np.bitwise_xor.accumulate(below, out=below)
        return np.vstack([np.bitwise_xor.reduceat(below[self._edges], self._first_edges), everything])

    def first(self, rows: Rows, apart_from: Indices | None = None) -> Indices:
        """The position of each row's first match, or the number of rules. `apart_from` gives one to pass over."""
        rules, start = self.rules, 0
        first = np.full(rows.shape[1], len(rules), np.int32)
        while start < len(rules) and len(waiting := np.flatnonzero(first == len(rules))):
            holding = self.holding(rows[:, waiting])
            left, step = holding[-1], _WORDS_AT_ONCE // holding.shape[1]
            # Once most rows are decided, it pays to pack the others more closely.
            while start < len(rules) and np.bitwise_count(left).sum() > len(waiting) // 4 * (len(left) > 2):
                matches = _matching(holding, rules.body[start : start + step])
                matches[~rules.enabled[start : start + step]] = 0
                if apart_from is not None:
                    passed = np.flatnonzero((apart_from[waiting] - start) // len(matches) == 0)
                    words, bits = _places(passed)
                    np.bitwise_and.at(matches, (apart_from[waiting[passed]] - start, words), ~bits)
                deciding = np.flatnonzero(matches.any(axis=1))
                taken = np.bitwise_or.accumulate(np.vstack([np.zeros_like(left), matches[deciding]]))
                rule, word = np.nonzero(new := taken[1:] ^ taken[:-1])
                flags = np.unpackbits(new[rule, word].view(np.uint8), bitorder="little").view(np.bool_)
                which, bit = np.divmod(np.flatnonzero(flags), 64)
                first[waiting[64 * word[which] + bit]] = start + deciding[rule[which]]
                left &= ~taken[-1]
                start += step
        return first

    def count(self, rows: Rows, labels: Indices) -> NDArray[np.int64]:
        """The rows that each enabled rule matches, and those among them whose last feature is its label."""
        holding, counts = self.holding(rows), np.zeros((2, len(self.rules)), np.int64)
        classes = _as_bits(rows[-1] == np.arange(NONE, labels.max(initial=0) + 1)[:, None])
        step = _WORDS_AT_ONCE // max(1, holding.shape[1])
        for start in range(0, len(self.rules), step):
            part = slice(start, start + step)
            matches = _matching(holding, self.rules.body[part])
            counts[0, part] = np.bitwise_count(matches).sum(axis=1, dtype=np.uint16)
            matches &= classes.take(labels[part] - NONE, axis=0)
            counts[1, part] = np.bitwise_count(matches).sum(axis=1, dtype=np.uint16)
        return counts * self.rules.enabled


def _edges(op: Op, named: set[int], low: int, missing: int) -> list[int]:
    """Where the runs of regions in which a condition holds start and end."""
    each = [edge for region in named for edge in (region, region + 1)]
    match op:
        case Op.MISSING:
            return [missing, missing + 1]
        case Op.NE | Op.NOT_IN | Op.KNOWN:
            return [low, *each, missing]
        case Op.LT | Op.LE:
            return [low, each[op is Op.LE]]
        case Op.GE | Op.GT:
            return [each[op is Op.GT], missing]
        case _:
            return each


def _as_bits(flags: NDArray[np.bool_]) -> Bits:
    padding = [(0, 0)] * (flags.ndim - 1) + [(0, -flags.shape[-1] % 64)]
    return np.packbits(np.pad(flags, padding), axis=-1, bitorder="little").view(np.uint64)


def _places(rows: NDArray[np.intp]) -> tuple[NDArray[np.intp], Bits]:
    """Each row's word, and its bit there."""
    return rows >> 6, np.uint64(1) << (rows & 63).astype(np.uint64)


def _matching(holding: Bits, body: Indices) -> Bits:
    """(rules, words): those of the rows in `holding[-1]` that each rule matches."""
    matches = np.tile(holding[-1], (len(body), 1))
    for conditions in body.T:
        matches &= holding.take(conditions, axis=0)
    return matches


def answer_by_index(db: Database, query: Query, relation: str) -> str:
    """What `apply(query.steps(), relation)` gives, for a model too large for one SQL statement."""
    index = RuleIndex(query.model, query.cells)
    work, cells = (_tallies if query.model.weighted else _first_matches)(index, query)
    select = f"SELECT {', '.join(f'{sql} AS {name}' for name, sql in cells.items())} FROM "
    table = ""
    for results in index.scan(db, relation, work):
        with db.viewing({key: np.concatenate([result[key] for result in results]) for key in results[0]}) as view:
            if table:
                db.run(f"INSERT INTO {table} {select}{view}")
            else:
                table = db.create("matches", select + view)
    joined = f"(FROM {relation} POSITIONAL JOIN {table})"
    return apply(query.vote(), joined) if query.model.weighted else joined


Work = tuple[Callable[[Rows], dict[str, NDArray[Any]]], dict[str, str]]
"""What turns rows into arrays, and the SQL that turns those into a step's values."""


def _first_matches(index: RuleIndex, query: Query) -> Work:
    rules, classes = index.rules, query.model.classes
    last = RuleArray.of([query.model.default or Rule(NONE, ())])
    outcomes: dict[str, NDArray[Any]] = {
        "id": np.append(rules.id, last.id),
        "label": np.append(rules.label_positions(classes), last.label_positions(classes)),
        "probability": np.append(rules.probability, last.probability),
    }

    def work(rows: Rows) -> dict[str, NDArray[Any]]:
        first = index.first(rows)
        return {key: values[first] for key, values in outcomes.items()}

    return work, {
        query.name("prediction"): f"[{', '.join(map(literal, classes))}][nullif(label + 1, 0)]",
        query.name("probability"): "probability",
        query.name("rule"): "CASE WHEN id > 0 THEN 'r' || id WHEN id = 0 THEN 'default' END",
    }


def _tallies(index: RuleIndex, query: Query) -> Work:
    from rulebase.inference.votes import add_votes

    model, rules = query.model, index.rules
    voting = np.flatnonzero(rules.enabled & ~np.isnan(rules.weight))
    rules = rules.take(voting[np.argsort(-rules.weight[voting], kind="stable")])
    labels, averaged = rules.label_positions(model.classes), model.strategy is Strategy.BEST_K_MEAN
    most = model.scoring.k if averaged else len(rules)

    def work(rows: Rows) -> dict[str, NDArray[Any]]:
        holding, tallies = index.holding(rows), np.zeros((len(model.classes), rows.shape[1], 4))
        for start in range(0, len(rules), _VOTERS_A_CALL):
            part = rules[(span := slice(start, start + _VOTERS_A_CALL))]
            body = np.ascontiguousarray(part.body)
            add_votes(holding, body, labels[span], part.id, part.weight, part.tie_weight, most, tallies)
        votes, sums, ties, ids = np.moveaxis(tallies, 2, 0)
        sums = sums / np.maximum(votes, 1) if averaged else sums
        named: dict[str, NDArray[Any]] = {"sum": sums, "ties": ties, "id": ids.astype(np.int32)}
        return {f"{what}{i}": column for what, array in named.items() for i, column in enumerate(array)}

    cells: dict[str, str] = {}
    for i in range(len(model.classes)):
        cells |= {query.name(what, i): f"{what}{i}" for what in ("sum", "ties")}
        cells[query.name("heaviest", i)] = f"'r' || nullif(id{i}, 0)"
    return work, cells
