"""Text to a model, with the columns, data and upstream models that the rulebase has for it."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from difflib import get_close_matches

from rulebase.api.revising import Draft
from rulebase.errors import RulebaseError, listed
from rulebase.feedback import notice
from rulebase.inference.batch import require_classifier
from rulebase.inference.changes import changes
from rulebase.inference.revision import carried, without_outdated
from rulebase.model.columns import Column, name_key
from rulebase.model.language.header import Reference, Section, sections
from rulebase.model.language.parse import draft
from rulebase.model.language.printer import header_lines
from rulebase.model.language.syntax import RuleError
from rulebase.model.language.vocabulary import Known
from rulebase.model.model import Model, Strategy
from rulebase.store.datasets import Dataset
from rulebase.store.file import Contents
from rulebase.store.models import Version
from rulebase.store.settings import checked_name

_HEADER = ("target", "strategy", "column", "using")


class Drafter:
    """Usable while the file is held. `contents` is None where there is no rulebase yet."""

    def __init__(self, contents: Contents | None, data: str | None = None) -> None:
        self._contents = contents
        self._latest = {name_key(each.name): each for each in contents.models.latest()} if contents else {}
        if data and not contents:
            raise RulebaseError(f"There is no dataset '{data}'. `load` adds one.")
        self._data = contents.datasets.get(data) if contents and data else None

    def read(
        self, parts: Sequence[Section], name: str, using: Sequence[str], overwrite: bool, base: Model | None = None
    ) -> list[Draft]:
        """The models to save: any that the text brings and the rulebase lacks, and then its own."""
        drafts, brought = [], dict[str, Model]()
        for section in parts[:-1]:
            assert section.reference is not None
            own = checked_name(section.reference.name, "model")
            if name_key(own) in brought or name_key(own) == name_key(name):
                section.all("model")[0].fail(1, f"Two models here are called '{own}'. Rename one, or give --model.")
            upstream = self._upstream(section, brought, ())
            model = self._stored_copy(section, upstream)
            if model is None:
                if name_key(own) in self._latest and not overwrite:
                    remedy = "Rename it here and in USING, or give --replace to add this as its next version."
                    section.all("model")[0].fail(1, f"This rulebase has a different model '{own}'. {remedy}")
                drafts.append(self._draft(section, own, upstream, self._stored(own)))
                model = drafts[-1].model
            brought[name_key(own)] = model
        used = {name_key(Reference.of(line).name) for section in parts for line in section.all("using")}
        for section in parts[:-1]:
            if name_key((line := section.all("model")[0]).text(1)) not in used:
                line.fail(1, "No model here chains from this one. Name it in a USING line, or import it by itself.")
        previous = base or self._stored(name)
        upstream = self._upstream(parts[-1], brought, using)
        if previous and not upstream and not any(map(parts[-1].all, _HEADER)):
            upstream = [each for each in previous.upstream if name_key(each.target) in parts[-1].names]
        return [*drafts, self._draft(parts[-1], name, upstream, previous)]

    def typed(self, model: Model, text: str) -> Model:
        """A model that holds just the typed rules, with the header of this one, widened as they need."""
        if not isinstance(text, str):
            raise RulebaseError("Give the rule as one string. For several, put each on a line of its own.")
        parts = sections(text)
        for statement in (line for part in parts for lines in part.by_kind.values() for line in lines):
            if statement.node.kind not in ("rule", "default"):
                statement.fail(0, "Only a rule can be typed here. `edit` changes the header.")
        if not parts[-1].concluding:
            raise RulebaseError("There is no rule here. A rule looks like: IF age > 60 THEN risk = 'high'")
        header = sections("\n".join(header_lines(model, with_upstream=False)))[0]
        section = Section(header.by_kind | parts[-1].by_kind)
        dataset = self.dataset(section.names | {name_key(each.name) for each in model.columns}, [model.record.dataset])
        known = self._known(section, None, dataset, strict=bool(dataset or model.record.rows))
        try:
            return draft(section, known, model.upstream)
        except RuleError as error:
            if not error.reason.endswith(" line.") and "add the line" not in error.reason:
                raise
            reason = f"{error.reason} `edit` opens the header."
            raise RuleError(reason, "", error.line, error.column, error.text) from None

    def around(self, model: Model, baseline: Model | None, dataset: Dataset | None = None) -> Draft:
        """A model that is ready to be counted and saved."""
        names = {name_key(column.name) for column in (*model.columns, *model.inputs, model.conclusion)}
        dataset = dataset or self.dataset(names, [model.record.dataset])
        table = self._contents.datasets.copy(dataset) if self._contents and dataset else None
        latest = self._latest.get(name_key(model.name))
        history = self._contents.models.history(latest.name) if self._contents and latest else []
        return Draft(model, baseline, dataset, table, tuple(history))

    def dataset(self, names: set[str], preferred: Sequence[str]) -> Dataset | None:
        """The one named, else the usual one, else the one that holds most of these columns."""
        if self._data or not self._contents:
            return self._data
        stored = [self._contents.datasets.get(name) for name in self._contents.datasets.names()]
        keys = {each.name: {name_key(column.name) for column in each.columns} for each in stored}
        scores = {name: len(names & own) for name, own in keys.items()}
        if not any(scores.values()):  # Perhaps every name is misspelt.
            near = {name: [get_close_matches(each, own, 1, 0.8) for each in names] for name, own in keys.items()}
            scores = {name: sum(map(len, found)) for name, found in near.items()}
        best = [name for name, score in scores.items() if score and score == max(scores.values())]
        in_use = [name for name in best if name == self._contents.settings.get("data")]
        choices = [name for name in preferred if scores.get(name)][:1] or in_use or best
        if len(choices) > 1:
            raise RulebaseError(
                f"Several datasets hold these columns: {listed(choices)}. "
                "Name the one to count the rules on with --data, or choose one with `use`."
            )
        return next((each for each in stored if each.name in choices), None)

    def _draft(self, section: Section, name: str, upstream: Sequence[Model], previous: Model | None) -> Draft:
        rows = line.whole(1) if (line := section.one("rows")) else -1
        relatives = [
            each for each in self._latest.values() if (each.target, each.record.rows) == (section.target, rows)
        ]
        names = section.names - {name_key(each.target) for each in upstream}
        names |= {name_key(column.name) for each in upstream for column in each.inputs}
        dataset = self.dataset(names, [each.record.dataset for each in (previous, *relatives) if each])
        strict = bool(dataset or section.all("column") or (previous and previous.record.rows))
        known = self._known(section, previous, dataset, strict)
        model = replace(draft(section, known, upstream), name=name, version=0)
        if not strict and (own := model.columns[: len(model.columns) - len(upstream)]):
            kinds = listed(f"{column.name} ({column.kind})" for column in own)
            notice(f"No dataset holds these columns, so their types come from the rules: {kinds}.")
        if (default := section.one("default")) and not model.weighted:
            after = [rule for rule in section.all("rule") if rule.lines[0] > default.lines[0]]
            if after:
                notice(f"ELSE always comes last, so the rule on line {after[0].lines[0][0]} is tried before it.")
        if baseline := self._baseline(model, previous, relatives):
            model = without_outdated(model, baseline, self._printings(model, [baseline, *relatives]))
        return self.around(model, baseline, dataset)._replace(previous=previous)

    def _printings(self, model: Model, relatives: Sequence[Model | Version]) -> Iterator[Model]:
        """The versions of these models that a text might have been printed from, newest first."""
        assert self._contents is not None
        for name in dict.fromkeys(each.name for each in relatives):
            for version in reversed(self._contents.models.history(name)):
                alike = version.target == model.target and model.record.rows in (0, version.record.rows)
                if alike and version.rules <= 2 * len(model.rules) + 10:
                    yield self._contents.models.load(version)

    def _known(self, section: Section, previous: Model | None, dataset: Dataset | None, strict: bool) -> Known:
        columns: list[Column] = []
        if previous:
            skipped = [*previous.open_columns, *(each.target for each in previous.upstream), ""]
            columns = [column for column in (*previous.columns, previous.conclusion) if column.name not in skipped]
        if self._contents and dataset:
            table = self._contents.datasets.view(dataset)
            with suppress(RulebaseError):
                table = table.with_categories(section.target)
            columns += table.columns
        concluded_by = {name_key(each.target): each.name for each in self._latest.values()}
        return Known(columns, strict, concluded_by)

    def _baseline(self, model: Model, previous: Model | None, relatives: Sequence[Version]) -> Model | None:
        """The stored model that a text was printed from, even if it comes back under another name."""
        figures = {(rule.id, rule.matched, rule.correct) for rule in model.rules if rule.matched is not None}

        def shared(other: Model) -> int:
            return sum((rule.id, rule.matched, rule.correct) in figures for rule in other.listed)

        best = previous if previous and previous.target == model.target else None
        most = shared(best) if best and figures else 0
        for version in relatives:
            if self._contents and most < min(len(figures), version.rules) and version.rules <= 2 * len(figures) + 10:
                other = self._contents.models.load(version)
                if (count := shared(other)) > most:
                    best, most = other, count
        return best

    def _upstream(self, section: Section, brought: Mapping[str, Model], using: Sequence[str]) -> list[Model]:
        found: dict[str, Model] = {}
        for line in section.all("using"):
            reference = Reference.of(line)
            try:
                model = brought.get(name_key(reference.name)) or self.upstream(str(reference))
                require_classifier(model)
            except RulebaseError as error:
                line.fail(1, str(error))
            found[name_key(model.name)] = model
        found |= {name_key(model.name): model for model in map(self.upstream, using)}
        if found and section.strategy is Strategy.ASSOCIATION:
            raise RulebaseError("Association rules cannot chain from another model. Remove USING.")
        return list(found.values())

    def upstream(self, reference: str) -> Model:
        if not self._contents:
            raise RulebaseError(f"There is no model '{reference}'. Import it first.")
        require_classifier(model := self._contents.models.get(reference))
        return model

    def _stored(self, name: str) -> Model | None:
        version = self._latest.get(name_key(name))
        return self._contents.models.load(version) if self._contents and version else None

    def _stored_copy(self, section: Section, upstream: Sequence[Model]) -> Model | None:
        """The version that says just what this section does: the one that it names, or else the newest."""
        reference = section.reference
        if not (self._contents and reference and (latest := self._latest.get(name_key(reference.name)))):
            return None
        history = self._contents.models.history(latest.name)
        for version in sorted(history, key=lambda each: (each.version != reference.version, -each.version)):
            if version.rules == len(section.all("rule")):
                stored = self._contents.models.load(version)
                with suppress(RuleError):
                    written = draft(section, self._known(section, stored, None, strict=False), upstream)
                    if not changes(stored, carried(written, stored).model):
                        return stored
        return None
