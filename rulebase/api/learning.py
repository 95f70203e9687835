"""Learning a classifier."""

import dataclasses
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from rulebase.api.base import Verbs
from rulebase.errors import RulebaseError
from rulebase.feedback import notice
from rulebase.learners.registry import DEFAULT_LEARNER, learner_options
from rulebase.model.chains import check_chain
from rulebase.model.columns import Column, Kind, name_key
from rulebase.model.model import Model
from rulebase.options import take, texts
from rulebase.store.settings import checked_name

if TYPE_CHECKING:
    from rulebase.api.sources import Source


class LearningVerbs(Verbs):
    def learn(
        self,
        source: Any = None,
        *,
        target: str | None = None,
        algorithm: str | None = None,
        model: str | None = None,
        data: str | None = None,
        using: str | Sequence[str] = (),
        replace: bool = False,
        message: str | None = None,
        **options: Any,
    ) -> Model:
        """Learn rules from a stored dataset, or from a source that is loaded first.

        `options` are the algorithm's and `load`'s. `using` names models whose conclusions are further inputs.
        """
        from rulebase.api.sources import Source, check_replaceable, save_cache
        from rulebase.cluster.options import Cluster
        from rulebase.ingest.options import LoadOptions
        from rulebase.learners.recipe import Recipe

        algorithm = algorithm or DEFAULT_LEARNER
        name = checked_name(model or algorithm, "model")
        reading, cluster = take(LoadOptions, options), Cluster.wanted(source, options)
        settings = learner_options(algorithm, options)
        with self._scratch() as file:
            if cluster and using:
                raise RulebaseError(
                    "--using is not available with --engine spark. Add the column with `classify` first."
                )
            upstream: tuple[Model, ...] = ()
            if file.exists or using:
                with file.reading() as contents:
                    check_replaceable(contents, name, replace)
                    upstream = tuple(map(contents.models.get, texts(using)))
            found = Source.for_search(file, source, reading, data, target, replace, cluster)
            target, inputs = plan(found, target, reading.get("ignore"), reading.get("categorical"), upstream)
            check_chain(Model(target, (), inputs, (), upstream=upstream, name=name))
            cache = found.cache(file)
            learned = Recipe(algorithm, settings, target, inputs, upstream).fit(found.table, cache)
            with file.writing() as contents:
                check_replaceable(contents, name, replace)
                dataset = found.save(contents)
                save_cache(contents, dataset, cache)
                record = learned.record._replace(dataset=dataset.name, dataset_version=dataset.version)
                if ignored := found.table.named(texts(reading["ignore"]) if reading.get("ignore") is not None else ()):
                    record = record._replace(details={**record.details, "ignored": ignored})
                learned = dataclasses.replace(learned, name=name, record=record)
                saved = contents.models.save(self._stamped(learned, "learn", message))
        for note in saved.record.notes:
            notice(note)
        return saved


def plan(
    source: "Source", target: str | None, ignore: Any = None, categorical: Any = None, upstream: Sequence[Model] = ()
) -> tuple[str, tuple[Column, ...]]:
    """The class column and the inputs, with a notice of each choice that was made for the user."""
    from rulebase.api.sources import as_name
    from rulebase.inference.batch import require_classifier
    from rulebase.learners.training import Training

    table, categorical = source.table, source.table.named(() if categorical is None else texts(categorical))
    if not (target := as_name(target) or source.target):
        target = table.columns[-1].name
        if table.columns[-1].kind is not Kind.BASKET:  # which is about to be refused
            notice(f"The class is the last column, '{target}'. Name another with --target.")
    for name in (target, *categorical):
        _report_merged(table.column(name))
    for name in categorical:
        table = table.with_categories(name)
    training = Training.of(table, target, () if ignore is None else texts(ignore), keep=categorical)
    for model in upstream:
        require_classifier(model)
    # What any model in the chain concludes is never also read from the data.
    derived = {name_key(link.target) for model in upstream for link in model.chain}
    inputs = [column for column in training.inputs if name_key(column.name) not in derived]
    if not inputs and not upstream:
        raise RulebaseError(f"There is no column to learn from, apart from the class '{training.target.name}'.")
    return training.target.name, (*inputs, *(model.conclusion for model in upstream))


def _report_merged(column: Column) -> None:
    """As codes, 1.1 and 1.10 differ, but they were loaded as one number."""
    for written, exact in column.spellings.items() if column.kind is Kind.NUMBER else ():
        label = column.label(exact)
        if written.removesuffix(".0") != label.removesuffix(".0"):
            notice(
                f"In '{column.name}', '{written}' and '{label}' are one number, and so one category. "
                "To keep them apart, load the file with --categorical for that column."
            )
            return
