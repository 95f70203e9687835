"""Matching rows against many rules at once, through a T-tree of the rules' conditions."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rulebase.database import Database, identifier, literal
from rulebase.feedback import progress
from rulebase.inference import index_kernels as kernels
from rulebase.inference.query import Query, apply
from rulebase.model.conditions import Condition, Op
from rulebase.model.model import Model, Strategy
from rulebase.model.rule_array import NONE, RuleArray
from rulebase.model.rules import Rule
from rulebase.table import axis_sql, code_sql, condition_sql

_CELLS_AT_ONCE = 4_000_000
_ROWS_A_CALL = 512

Features = NDArray[np.float64]


class RuleIndex:
    """Each condition becomes a range of one numeric feature; rules that start alike share a path."""

    def __init__(
        self, model: Model, cells: Mapping[str, str] | None = None, among: NDArray[np.bool_] | None = None
    ) -> None:
        """Index the enabled rules, or those in `among`."""
        self.rules = rules = RuleArray.of(model.rules)
        self._features: dict[str, int] = {}
        ranges = np.array(self._ranges(model, rules.pool, cells or {}), np.float64).reshape(-1, 3)
        positions = np.flatnonzero(rules.enabled if among is None else among).astype(np.int32)
        paths = rules.body[positions]
        if paths.shape[1]:
            order = np.lexsort(paths.T[::-1])
            paths, positions = paths[order], positions[order]
        self.tree = kernels.build(paths, positions, ranges)

    def _ranges(
        self, model: Model, pool: Sequence[Condition], cells: Mapping[str, str]
    ) -> list[tuple[int, float, float]]:
        columns = {column.name: column for column in model.tested}
        used = set(model.conditions)
        categories: dict[str, dict[Any, int]] = {}
        for name, op, value in model.conditions:
            if op is Op.EQ and not columns[name].kind.ordered:
                known = categories.setdefault(name, {})
                known.setdefault(value, len(known))
        cell_of = {name: cells.get(name) or identifier(name) for name in columns}
        codes = {name: code_sql(cell_of[name], list(known)) for name, known in categories.items()}

        def range_of(condition: Condition) -> tuple[str, float, float]:
            column, op = columns[condition.column], condition.op
            if op is Op.EQ and not column.kind.ordered:
                code = categories[column.name][condition.value]
                return codes[column.name], code, code
            if op not in (Op.EQ, Op.LT, Op.LE, Op.GT, Op.GE):
                return f"({condition_sql(condition, cells)})", 1, 1
            at = column.kind.to_axis(condition.values[0])
            low = {Op.EQ: at, Op.GE: at, Op.GT: math.nextafter(at, math.inf)}.get(op, -math.inf)
            high = {Op.EQ: at, Op.LE: at, Op.LT: math.nextafter(at, -math.inf)}.get(op, math.inf)
            return axis_sql(column, cell_of[column.name]), low, high

        # A miner's pool may also hold conditions that no rule uses, on columns that a case need not have.
        found = (range_of(condition) if condition in used else ("0", 1, 1) for condition in pool)
        return [(self._features.setdefault(sql, len(self._features)), low, high) for sql, low, high in found]

    def scan(
        self, db: Database, relation: str, work: Callable[[Features], Any], extra: str = "0"
    ) -> Iterator[list[Any]]:
        """`work`'s results for the rows in order, a batch at a time. The value of `extra` is the last feature."""
        cells = [f"coalesce({sql}::DOUBLE, 'NaN') AS f{i}" for i, sql in enumerate([*self._features, f"({extra})"])]
        table = db.create("features", f"SELECT {', '.join(cells)} FROM {relation}")
        count = db.value(f"SELECT count(*) FROM {table}")
        step = max(_ROWS_A_CALL, _CELLS_AT_ONCE // (len(cells) + 3 * len(self.rules.labels)))
        with progress("Matching rules", count) as advance:
            for start in range(0, max(count, 1), step):
                rows = np.column_stack(db.arrays(f"FROM {table} WHERE rowid >= {start} AND rowid < {start + step}"))
                parts = [rows[at : at + _ROWS_A_CALL] for at in range(0, max(len(rows), 1), _ROWS_A_CALL)]
                results = []
                for part, result in zip(parts, db.map(work, parts), strict=True):
                    results.append(result)
                    advance(len(part))
                yield results
        db.run(f"DROP TABLE {table}")

    def first(self, rows: Features, after: NDArray[np.int32] | None = None) -> NDArray[np.int32]:
        """The position of each row's first match, past `after` if given; the number of rules if there is none."""
        after = np.full(len(rows), NONE, np.int32) if after is None else after
        return kernels.first_matches(self.tree, rows, after, len(self.rules))


def answer_by_index(db: Database, query: Query, relation: str) -> str:
    """What `apply(query.steps(), relation)` gives, for a model too large for one SQL statement."""
    model = query.model
    rules = RuleArray.of(model.rules)
    index = RuleIndex(model, query.cells, rules.enabled & ~np.isnan(rules.weight) if model.weighted else None)
    work, cells = (_tallies if model.weighted else _first_matches)(index, query)
    select = f"SELECT {', '.join(f'{sql} AS {name}' for name, sql in cells.items())} FROM "
    table = ""
    for results in index.scan(db, relation, work):
        with db.viewing({key: np.concatenate([result[key] for result in results]) for key in results[0]}) as view:
            if table:
                db.run(f"INSERT INTO {table} {select}{view}")
            else:
                table = db.create("matches", select + view)
    joined = f"(FROM {relation} POSITIONAL JOIN {table})"
    return apply(query.vote(), joined) if model.weighted else joined


Work = tuple[Callable[[Features], dict[str, NDArray[Any]]], dict[str, str]]
"""What turns rows into arrays, and the SQL that turns those into a step's values."""


def _rule_name_sql(rule_id: str) -> str:
    return f"CASE WHEN {rule_id} > 0 THEN 'r' || {rule_id} WHEN {rule_id} = 0 THEN 'default' END"


def _first_matches(index: RuleIndex, query: Query) -> Work:
    rules, classes = index.rules, query.model.classes
    last = RuleArray.of([query.model.default or Rule(NONE, ())])
    outcomes: dict[str, NDArray[Any]] = {
        "id": np.append(rules.id, last.id),
        "label": np.append(rules.label_positions(classes), last.label_positions(classes)),
        "probability": np.append(rules.probability, last.probability),
    }

    def work(rows: Features) -> dict[str, NDArray[Any]]:
        first = index.first(rows)
        return {key: values[first] for key, values in outcomes.items()}

    return work, {
        query.name("prediction"): f"[{', '.join(map(literal, classes))}][nullif(label + 1, 0)]",
        query.name("probability"): "probability",
        query.name("rule"): _rule_name_sql("id"),
    }


def _tallies(index: RuleIndex, query: Query) -> Work:
    model, rules = query.model, index.rules
    positions = index.tree.positions
    # In the tree's order, so that a walk reads them in sequence.
    labels = rules.label_positions(model.classes)[positions]
    weights, tie_weights = rules.weight[positions], rules.tie_weight[positions]
    k = model.scoring.k if model.strategy is Strategy.BEST_K_MEAN else 0
    ids = np.append(rules.id, NONE)

    def work(rows: Features) -> dict[str, NDArray[Any]]:
        sums, ties, heaviest = kernels.tally(index.tree, rows, labels, weights, tie_weights, len(model.classes), k)
        named = {"sum": sums, "ties": ties, "heaviest": ids[heaviest]}
        return {f"{what}{i}": column for what, array in named.items() for i, column in enumerate(array.T)}

    cells: dict[str, str] = {}
    for i in range(len(model.classes)):
        cells |= {query.name(what, i): f"{what}{i}" for what in ("sum", "ties")}
        cells[query.name("heaviest", i)] = _rule_name_sql(f"heaviest{i}")
    return work, cells
