"""Values that the workers hold, and sums over them."""

import operator
import pickle
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import reduce
from typing import Any, ClassVar

import pyarrow

from rulebase.cluster.options import spark_errors
from rulebase.database import Database, Resources
from rulebase.errors import RulebaseError
from rulebase.feedback import Collector, listening, progress
from rulebase.table import Part, Parts, Summand, Table

PART_ROWS = 2**18
PART = "part"
"""What a worker calls its rows, and so what a distributed table's SQL is built on."""


@dataclass(frozen=True)
class HeldParts(Parts[Any]):
    """`held` is a DataFrame with a row for each part. Spark rebuilds those that a lost executor held."""

    @classmethod
    def of_rows(cls, frame: Any) -> "HeldParts":
        """A frame's rows as Arrow tables of a bounded size."""
        limit = PART_ROWS
        return cls(frame.mapInArrow(lambda batches: _packed(grouped(batches, limit)), "value binary"))

    def kept(self, db: Database, prepare: Callable[[Any], Any]) -> "HeldParts":
        """Each part transformed, and cached on the workers until `db` closes."""

        def run(batches: Iterable[Any]) -> Iterator[Any]:
            return _packed(_attempt(prepare, part) for part in _unpacked(batches))

        frame = self.held.mapInArrow(run, "value binary").persist()
        db.on_close.callback(frame.unpersist)
        return HeldParts(frame)

    def total(self, work: Callable[[Any], Summand]) -> Summand:
        def run(batches: Iterable[Any]) -> Iterator[Any]:
            results = [_attempt(work, part) for part in _unpacked(batches)]
            return _packed([_attempt(_sum, results)] if results else [])

        with spark_errors(), progress("Counting on Spark"):
            rows = self.held.mapInArrow(run, "value binary").collect()
        result: Summand = _sum([pickle.loads(row.value) for row in rows])
        return result


def _attempt(work: Callable[[Any], Any], part: Any) -> Any:
    """A user's mistake travels as a value, so that Spark neither retries it nor buries it."""
    if isinstance(part, RulebaseError):
        return part
    try:
        with listening(Collector()):
            return work(part)
    except RulebaseError as error:
        return error


def _sum(results: list[Any]) -> Any:
    if not results:
        raise RulebaseError("The data has no rows. Check that it is the right dataset, and complete.")
    for result in results:
        if isinstance(result, RulebaseError):
            raise result
    return reduce(operator.add, results)


def grouped(batches: Iterable[Any], limit: int) -> Iterator[Any]:
    waiting: list[Any] = []
    for batch in batches:
        waiting += [batch] if batch.num_rows else []
        if sum(each.num_rows for each in waiting) >= limit:
            yield pyarrow.Table.from_batches(waiting)
            waiting = []
    if waiting:
        yield pyarrow.Table.from_batches(waiting)


def _packed(values: Iterable[Any]) -> Iterator[Any]:
    return (pyarrow.record_batch([[pickle.dumps(value)]], ["value"]) for value in values)


def _unpacked(batches: Iterable[Any]) -> Iterator[Any]:
    return (pickle.loads(cell.as_py()) for batch in batches for cell in batch.column(0))


def worker_database() -> Database:
    return Database(Resources(threads=1))  # Spark runs a task on each core


@dataclass(frozen=True)
class DistributedTable(Table):
    """Its SQL runs on the workers, a part at a time. `ROW` counts from 0 in each part."""

    parts: HeldParts
    distributed: ClassVar[bool] = True

    def total(self, work: Callable[[Table], Summand]) -> Summand:
        return self.parts.total(self._on_rows(work))

    def prepared(self, prepare: Callable[[Table], Part]) -> Parts[Part]:
        return self.parts.kept(self.db, self._on_rows(prepare))

    def _on_rows(self, work: Callable[[Table], Part]) -> Callable[[Any], Part]:
        relation, columns = self.relation, self.columns

        def run(rows: Any) -> Part:
            with worker_database() as db, db.viewing(rows) as view:
                db.run(f"CREATE VIEW {PART} AS FROM {view}")
                return work(Table(db, relation, columns))

        return run
