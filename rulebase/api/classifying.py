"""Classifying one case, a file or a data frame."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from rulebase.api.base import Verbs
from rulebase.api.frames import attacher, whole
from rulebase.cluster.options import Cluster, spark_errors
from rulebase.database import Database, identifier
from rulebase.errors import RulebaseError
from rulebase.feedback import progress
from rulebase.files import PathLike, replacing
from rulebase.inference.batch import answer, require_classifier
from rulebase.inference.decide import decide
from rulebase.inference.query import answer_names
from rulebase.ingest.notation import is_collection
from rulebase.model.columns import Kind
from rulebase.options import build


class ClassifyingVerbs(Verbs):
    def classify(self, source: Any, *, model: str | None = None, output: PathLike | None = None, **options: Any) -> Any:
        """The input with `prediction`, `probability` and `rule` added, in the form that it came in.

        A dict (one case, or columns) gives a dict, a frame a frame of its kind, and paths or a list of dicts a
        list of dicts. With `output`, the rows are written there instead, in the format that its name ends in.
        """
        if cluster := Cluster.wanted(source, options):
            return self._classify_on(cluster, source, model, output, options)
        source = whole(source)
        is_case = isinstance(source, Mapping) and not self._holds_columns(source, model)
        if output is not None:
            return self._classify_to(Path(output), [source] if is_case else source, model, options)
        if is_case:
            return self._classify_case(source, model, options)
        # Order lines are answered by basket, so the input's own rows cannot come back.
        if options.get("layout") == "long" or not (attach := attacher(source)):
            return list(self.classify_each(source, model=model, **options))
        with self._classified(source, model, options) as (db, select, names):
            return attach(source, db.connection.sql(f"SELECT {', '.join(map(identifier, names))} FROM ({select})"))

    def classify_each(self, source: Any, *, model: str | None = None, **options: Any) -> Iterator[dict[str, Any]]:
        """As `classify`, a row at a time, for inputs too large to hold."""
        if isinstance(source, list | tuple) and not source:
            require_classifier(self.model(model))
            return
        with self._classified(source, model, options) as (db, select, _):
            # Finished first, so that a bad cell late in the file stops the command before any answer is given.
            result = db.run(f"FROM {db.create('answers', select)}")
            names = [column[0] for column in result.description]
            while rows := result.fetchmany(10_000):
                yield from (dict(zip(names, row, strict=True)) for row in rows)

    def _holds_columns(self, values: Mapping[str, Any], name: str | None) -> bool:
        """Whether a dict is a table. For a model of baskets, a list of items is one case."""
        if not values or not all(map(is_collection, values.values())):
            return False
        nested = any(is_collection(cell) for cells in values.values() for cell in cells)
        return nested or all(column.kind is not Kind.BASKET for column in self.model(name).columns)

    def _classify_case(self, values: Mapping[str, Any], name: str | None, options: Mapping[str, Any]) -> dict[str, Any]:
        from rulebase.ingest.queries import read_case

        if any(value is not None for value in options.values()):
            raise RulebaseError("Options on how to read a file do not apply to a single case. Leave them out.")
        model = self.model(name)
        require_classifier(model)
        known = [column for column in model.columns if column.name != model.target]
        decision = decide(model, read_case(values, known, model.inputs))
        answers = (decision.prediction, decision.probability, decision.rule and decision.rule.name)
        return {**values, **dict(zip(answer_names(list(values)), answers, strict=True))}

    def _classify_on(
        self, cluster: Cluster, source: Any, name: str | None, output: PathLike | None, options: Mapping[str, Any]
    ) -> Any:
        if any(value is not None for option, value in options.items() if option != "engine"):
            raise RulebaseError("Options on how to read a file do not apply with --engine spark. Leave them out.")
        require_classifier(model := self.model(name))
        frame = cluster.frame([source])
        from rulebase.cluster.classifying import classify_frame

        if output is None:
            return classify_frame(model, frame)
        with spark_errors():
            return classify_frame(model, frame).write.parquet(str(output))

    def _classify_to(self, output: Path, source: Any, model: str | None, options: Mapping[str, Any]) -> None:
        from rulebase.api.sources import as_sources, paths_among
        from rulebase.export.tables import check_format, write_rows

        with replacing(output, [self.path, *paths_among(as_sources(source))]) as draft:
            check_format(output)
            with self._classified(source, model, options, enums=True) as (db, select, _), progress("Classifying"):
                write_rows(db, select, draft.with_suffix(output.suffix))
                draft.with_suffix(output.suffix).replace(draft)

    @contextmanager
    def _classified(
        self, source: Any, name: str | None, options: Mapping[str, Any], enums: bool = False
    ) -> Iterator[tuple[Database, str, Sequence[str]]]:
        """A query for the input's rows with their answers, and the names of the added columns."""
        from rulebase.ingest.options import ReadOptions
        from rulebase.ingest.queries import read_cases

        reading = build(ReadOptions, options, "classify")
        with self._scratch() as file:
            with file.reading() as contents:
                model = contents.models.get(name)
            require_classifier(model)
            others = [column for column in model.columns if column.name != model.target]
            cases = read_cases(file.db, source, model.inputs, reading, others)
            answers = answer(file.db, model, cases.relation, cases.cells, enums)
            names = answer_names(cases.names)
            values = (answers.prediction, answers.probability, answers.rule)
            added = (f"{value} AS {identifier(name)}" for value, name in zip(values, names, strict=True))
            yield file.db, f"SELECT {', '.join([*map(identifier, cases.names), *added])} FROM {answers.relation}", names
