"""The models in the file. A version is written once and never changed."""

import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from rulebase.database import Database
from rulebase.errors import RulebaseError, listed
from rulebase.model.chains import check_chain
from rulebase.model.model import Model, Record, Scoring, Strategy
from rulebase.model.rules import Rule
from rulebase.store.columns import load_columns, save_columns
from rulebase.store.rules import load_pool, load_rules
from rulebase.store.settings import Settings, checked_name, now, same_name


class Version(NamedTuple):
    """A model's version, without its rules."""

    id: int
    name: str
    version: int
    target: str
    strategy: Strategy
    rules: int
    size: int
    upstream_ids: tuple[int, ...]
    record: Record

    @property
    def reference(self) -> str:
        return f"{self.name}@{self.version}"


class Models:
    def __init__(self, db: Database, settings: Settings) -> None:
        self.db = db
        self.settings = settings

    def names(self) -> list[str]:
        return [row[0] for row in self.db.rows("SELECT DISTINCT name FROM kb.models ORDER BY 1")]

    def latest(self) -> list[Version]:
        return self._versions("QUALIFY version = max(version) OVER (PARTITION BY name) ORDER BY name")

    def history(self, name: str) -> list[Version]:
        return self._versions("WHERE name = ? ORDER BY version", name)

    def find(self, name: str) -> Version | None:
        """The latest version under a name, if there is one."""
        found = same_name(name, self.names())
        return None if found is None else self.resolve(found)

    def resolve(self, reference: str | None = None) -> Version:
        """`NAME`, `NAME@VERSION` or `@VERSION`. With no name, the model chosen with `use`, else the only one."""
        if not isinstance(reference, str | None):
            raise RulebaseError("Give a model by name, as 'compact' or as `model.reference`.")
        chosen = self.settings.get("model") or ""
        name, at, number = (reference or chosen).partition("@")
        name = self.settings.choose("model", name or chosen.partition("@")[0] or None, self.names())
        if not at:
            return self._versions("WHERE name = ? ORDER BY version DESC LIMIT 1", name)[0]
        if found := self._versions("WHERE name = ? AND version::VARCHAR = ?", name, number):
            return found[0]
        last = self.resolve(name).version
        raise RulebaseError(f"Model '{name}' has no version '{number}'. Its versions run from 1 to {last}.")

    def get(self, reference: str | None = None) -> Model:
        return self.load(self.resolve(reference))

    def load(self, version: Version, every_itemset: bool = False) -> Model:
        """A model with the versions that it chains from. To list or save a mined one's itemsets, ask for them all."""
        select = "SELECT classes, scoring, comment FROM kb.models WHERE id = ?"
        classes, scoring, comment = self.db.rows(select, [version.id])[0]
        parameters = json.loads(scoring)
        parameters["base"] = tuple(map(tuple, parameters["base"]))
        rules: Sequence[Rule]
        if self._is_mined(version):
            from rulebase.store.mined import load_mined

            rules, default = load_mined(self.db, version.id, load_pool(self.db, version.id), every_itemset), None
        else:
            rules, default = load_rules(self.db, version.id, version.rules, classes)
        # Only an earlier version can be upstream, which also rules out a cycle in a tampered file.
        earlier = "WHERE id = ? AND id < ?"
        upstream = [found for i in version.upstream_ids for found in self._versions(earlier, i, version.id)]
        return Model(
            target=version.target,
            classes=tuple(classes),
            columns=load_columns(self.db, "model", version.id),
            rules=rules,
            default=default,
            strategy=version.strategy,
            scoring=Scoring(**parameters),
            upstream=tuple(map(self.load, upstream)),
            comment=comment,
            name=version.name,
            version=version.version,
            record=version.record,
        )

    def _is_mined(self, version: Version) -> bool:
        """Association rules that were edited or imported are stored as other rules are."""
        select = "SELECT true FROM kb.model_itemsets WHERE model_id = ? LIMIT 1"
        return version.strategy is Strategy.ASSOCIATION and bool(self.db.value(select, [version.id]))

    def save(self, model: Model) -> Model:
        """Add the next version under the model's name, and give it back numbered and dated."""
        from rulebase.store.rule_arrays import save_rules

        previous = self.find(name := checked_name(model.name, "model"))
        model = replace(
            model,
            columns=tuple(column.without_data() for column in model.columns),
            name=previous.name if previous else name,
            version=previous.version + 1 if previous else 1,
            record=model.record._replace(created=now()),
        )
        check_chain(model)
        new_id = self.db.value("SELECT coalesce(max(id), 0) + 1 FROM kb.models")
        row = [
            *(new_id, model.name, model.version, model.target, model.strategy.value, list(model.classes)),
            json.dumps(model.scoring._asdict()),
            [self.resolve(upstream.reference).id for upstream in model.upstream],
            *(len(model.rules), model.size, model.comment, json.dumps(model.record._asdict())),
        ]
        self.db.run(f"INSERT INTO kb.models VALUES ({', '.join('?' * len(row))})", row)
        save_columns(self.db, "model", new_id, model.columns)
        save_rules(self.db, new_id, model.rules, model.default)
        return model

    def dependants(self, name: str) -> list[Version]:
        """The versions of other models that chain from any version of this one."""
        ids = [version.id for version in self.history(name)]
        return self._versions("WHERE name != ? AND list_has_any(upstream_ids, ?) ORDER BY id", name, ids)

    def drop(self, name: str) -> None:
        """Remove every version."""
        if dependants := self.dependants(name):
            references = listed(version.reference for version in dependants)
            raise RulebaseError(f"Other models chain from '{name}': {references}. Drop those first.")
        for table in ("model_columns", "model_conditions", "model_rules", "model_itemsets", "model_associations"):
            self.db.run(f"DELETE FROM kb.{table} WHERE model_id IN (SELECT id FROM kb.models WHERE name = ?)", [name])
        self.db.run("DELETE FROM kb.models WHERE name = ?", [name])
        if (self.settings.get("model") or "").partition("@")[0] == name:
            self.settings.set("model", None)

    def _versions(self, clauses: str, *parameters: Any) -> list[Version]:
        select = "SELECT id, name, version, target, strategy, rule_count, size, upstream_ids, record FROM kb.models"
        return [
            Version._make((*head, Strategy(strategy), rules, size, tuple(upstream), _record(record)))
            for *head, strategy, rules, size, upstream, record in self.db.rows(f"{select} {clauses}", parameters)
        ]


def _record(text: str) -> Record:
    record = Record(**json.loads(text))
    return record._replace(notes=tuple(record.notes))
