"""The datasets in the file, and the tid-lists cached beside them."""

from typing import NamedTuple

from rulebase.database import Database, identifier
from rulebase.model.columns import Column
from rulebase.store.columns import load_columns, save_columns
from rulebase.store.settings import Settings, checked_name, now, same_name
from rulebase.table import ROW, Table, Tidlists

_CACHE_TABLES = ("item_caches", "transactions", "tidlists")


class Dataset(NamedTuple):
    id: int
    name: str
    version: int
    target: str | None
    rows: int
    created: str
    columns: tuple[Column, ...]


class Datasets:
    def __init__(self, db: Database, settings: Settings) -> None:
        self.db = db
        self.settings = settings

    def names(self) -> list[str]:
        return [row[0] for row in self.db.rows("SELECT name FROM kb.datasets WHERE table_name NOT NULL ORDER BY 1")]

    def find(self, name: str) -> Dataset | None:
        found = same_name(name, self.names())
        return None if found is None else self.get(found)

    def get(self, name: str | None = None) -> Dataset:
        """The dataset named, else the one chosen with `use`, else the only one."""
        name = self.settings.choose("data", name or self.settings.get("data"), self.names())
        select = """SELECT id, name, version, target, row_count, created
                    FROM kb.datasets WHERE name = ? AND table_name NOT NULL"""
        row = self.db.rows(select, [name])[0]
        return Dataset._make((*row, load_columns(self.db, "dataset", row[0])))

    def view(self, dataset: Dataset) -> Table:
        """Its rows where they lie: usable only while the file is held."""
        return Table(self.db, f"kb.data_{int(dataset.id)}", dataset.columns)

    def copy(self, dataset: Dataset) -> Table:
        """Its rows in the scratch database, for work that outlasts the hold on the file."""
        return Table(self.db, self.db.create("rows", f"FROM {self.view(dataset).relation}"), dataset.columns)

    def holds(self, dataset: Dataset, table: Table) -> bool:
        """Whether a table has the dataset's columns, and its rows in the same order."""
        shapes = [[(column.name, column.kind, column.values) for column in each.columns] for each in (dataset, table)]
        if dataset.rows != table.size or shapes[0] != shapes[1]:
            return False
        # Both sums are taken now, since another DuckDB release may hash differently.
        total = f"SELECT sum(hash({', '.join([ROW, *(identifier(column.name) for column in table.columns)])}))"
        return bool(
            self.db.value(f"SELECT ({total} FROM {self.view(dataset).relation}) = ({total} FROM {table.relation})")
        )

    def save(self, name: str, table: Table, target: str | None) -> Dataset:
        """Store a new version, in the place of any rows under that name."""
        name = checked_name(name, "data")
        if previous := self.find(name):
            name = previous.name
            self._remove_rows(previous)
        select = "SELECT coalesce(max(id), 0) + 1, count(*) FILTER (name = ?) + 1 FROM kb.datasets"
        new_id, version = self.db.rows(select, [name])[0]
        self.db.run(f"CREATE TABLE kb.data_{new_id} AS FROM {table.relation}")
        row = [new_id, name, version, f"data_{new_id}", target, table.size, now()]
        self.db.run("INSERT INTO kb.datasets VALUES (?, ?, ?, ?, ?, ?, ?)", row)
        save_columns(self.db, "dataset", new_id, table.columns)
        return self.get(name)

    def describe(self, dataset: Dataset, target: str | None, columns: tuple[Column, ...]) -> Dataset:
        """Change what is recorded about the same rows."""
        self.db.run("UPDATE kb.datasets SET target = ? WHERE id = ?", [target, dataset.id])
        self.db.run("DELETE FROM kb.dataset_columns WHERE dataset_id = ?", [dataset.id])
        save_columns(self.db, "dataset", dataset.id, columns)
        return dataset._replace(target=target, columns=columns)

    def drop(self, dataset: Dataset) -> None:
        self._remove_rows(dataset)
        if self.settings.get("data") == dataset.name:
            self.settings.set("data", None)

    def _remove_rows(self, dataset: Dataset) -> None:
        self.db.run(f"DROP TABLE {self.view(dataset).relation}")
        self.db.run("UPDATE kb.datasets SET table_name = NULL WHERE id = ?", [dataset.id])
        for table in ("dataset_columns", *_CACHE_TABLES):
            self.db.run(f"DELETE FROM kb.{table} WHERE dataset_id = ?", [dataset.id])

    def copy_tidlists(self, dataset_id: int, key: str) -> Tidlists | None:
        """The cached tid-lists in the scratch database, if they were built under this key."""
        items = self.db.value("SELECT items FROM kb.item_caches WHERE dataset_id = ? AND key = ?", [dataset_id, key])
        if items is None:
            return None
        select = "SELECT * EXCLUDE (dataset_id) FROM kb.{} WHERE dataset_id = ?"
        names = [self.db.create(table, select.format(table), [dataset_id]) for table in _CACHE_TABLES[1:]]
        return Tidlists(key, items, *names)

    def save_tidlists(self, dataset_id: int, tidlists: Tidlists) -> None:
        """Replace the dataset's cache, unless the dataset itself has been replaced meanwhile."""
        if not self.db.value("SELECT table_name FROM kb.datasets WHERE id = ?", [dataset_id]):
            return
        for table in _CACHE_TABLES:
            self.db.run(f"DELETE FROM kb.{table} WHERE dataset_id = ?", [dataset_id])
        self.db.run("INSERT INTO kb.item_caches VALUES (?, ?, ?)", [dataset_id, tidlists.key, tidlists.items])
        self.db.run(f"INSERT INTO kb.transactions SELECT ?, * FROM {tidlists.transactions}", [dataset_id])
        self.db.run(f"INSERT INTO kb.tidlists SELECT ?, * FROM {tidlists.lists}", [dataset_id])
