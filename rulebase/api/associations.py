"""Mining and using association rules."""

import dataclasses
import shlex
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from rulebase.api.base import Verbs
from rulebase.errors import RulebaseError
from rulebase.feedback import notice
from rulebase.learners.associations.registry import DEFAULT_MINER, miner_options, run_miner
from rulebase.model.columns import Kind, find_column
from rulebase.model.conditions import Case
from rulebase.model.model import Model
from rulebase.options import build, take, texts
from rulebase.store.settings import checked_name

if TYPE_CHECKING:
    from rulebase.inference.recommend import Suggestion
    from rulebase.learners.associations.itemsets import ItemsetListing


class AssociationVerbs(Verbs):
    def mine(
        self,
        source: Any = None,
        *,
        algorithm: str | None = None,
        target: str | None = None,
        model: str | None = None,
        data: str | None = None,
        replace: bool = False,
        message: str | None = None,
        **options: Any,
    ) -> Model:
        """Mine association rules from a stored dataset, or from a source that is loaded first.

        `options` are the miner's and `load`'s. The model's `record.details` holds the thresholds that applied.
        """
        from rulebase.api.sources import Source, check_replaceable, save_cache
        from rulebase.cluster.options import Cluster
        from rulebase.counting.loops import load_numba_meanwhile
        from rulebase.ingest.options import LoadOptions
        from rulebase.learners.associations.rows import Rows

        algorithm = algorithm or DEFAULT_MINER
        name = checked_name(model or algorithm, "model")
        reading, cluster = take(LoadOptions, options), Cluster.wanted(source, options)
        settings = miner_options(algorithm, options)
        if algorithm == "apriori" and settings.engine in (None, "memory"):
            load_numba_meanwhile()
        with self._scratch() as file:
            if file.exists:
                with file.reading() as contents:
                    check_replaceable(contents, name, replace)
            found = Source.for_search(file, source, reading, data, target, replace, cluster)
            if not target and found.target:
                column = found.table.column(found.target)
                is_class = found.table.few_values(column) if column.kind.ordered else column.kind is Kind.TEXT
                target = found.target if is_class else None
            ignore, categorical = (
                found.table.named(texts(reading.get(each) or ())) for each in ("ignore", "categorical")
            )
            rows = Rows.of(found.table, settings, target, ignore, categorical, cache := found.cache(file))
            mined = run_miner(algorithm, rows, settings).model(rows, algorithm, settings)
            with file.writing() as contents:
                check_replaceable(contents, name, replace)
                dataset = found.save(contents)
                save_cache(contents, dataset, cache)
                record = mined.record._replace(dataset=dataset.name, dataset_version=dataset.version)
                mined = dataclasses.replace(mined, name=name, record=record)
                saved = contents.models.save(self._stamped(mined, "mine", message))
        for note in saved.record.notes:
            notice(note)
        if algorithm == "armica" and not len(saved.rules) and rows.supports.sum() > rows.size:
            # With no bar on support or confidence, any two items that share a row make a rule.
            command = ["rulebase", "mine", str(self.path), "--data", dataset.name, "--algorithm", "apriori"]
            command += ["--min-confidence", "0%", "--best-by", "leverage"]
            command += [part for each in settings.consequent for part in ("--consequent", each)]
            notice(f"For the strongest rules at any support, run: {shlex.join(command)}")
        return saved

    def itemsets(self, *, model: str | None = None, **filters: Any) -> "ItemsetListing":
        """The frequent sets behind a mined model's rules, the most frequent first."""
        from rulebase.inference.recommend import require_associations
        from rulebase.learners.associations.itemsets import ItemsetSelection, select_itemsets
        from rulebase.model.mined import MinedRules

        selection = build(ItemsetSelection, filters, "itemsets")
        with self._scratch() as file, file.reading() as contents:
            mined = contents.models.load(contents.models.resolve(model), every_itemset=True)
        require_associations(mined)
        if not isinstance(mined.rules, MinedRules):
            raise RulebaseError(
                f"{mined.reference} was not written by `mine`, so it has no itemsets. "
                "Name a mined version with --model NAME@VERSION; `history` lists them."
            )
        capped = all(mined.record.options.get(name) for name in ("max_length", "max_consequent"))
        if (selection.closed or selection.maximal) and (capped or not mined.record.details.get("complete")):
            notice("The search did not keep every frequent set, so these are closed or maximal only among those kept.")
        return select_itemsets(mined, mined.rules, selection)

    def recommend(
        self, basket: Iterable[Any] | Mapping[str, Any], *, model: str | None = None, **options: Any
    ) -> list["Suggestion"]:
        """What goes with some items, or with a dict of a row's known cells, and the rule behind each suggestion."""
        from rulebase.inference.recommend import Ranking, recommend, require_associations

        ranking = build(Ranking, options, "recommend")
        require_associations(mined := self.model(model))
        return recommend(mined, _read_basket(mined, basket), ranking)


def _read_basket(model: Model, given: Iterable[Any] | Mapping[str, Any]) -> Case:
    from rulebase.ingest.queries import read_case

    if isinstance(given, Mapping):
        return read_case(given, model.columns, [find_column(model.columns, str(name)) for name in given])
    if len(model.columns) != 1 or model.columns[0].kind is not Kind.BASKET:
        raise RulebaseError(f"Model '{model.name}' was mined from a table. Give what is known as COL=VALUE.")
    return read_case({model.columns[0].name: given}, model.columns, model.columns)
