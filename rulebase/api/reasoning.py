"""Explaining, consulting and checking."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from rulebase.api.base import Verbs, data_behind
from rulebase.api.frames import one_case
from rulebase.errors import RulebaseError
from rulebase.feedback import notice
from rulebase.inference.alignment import if_readable
from rulebase.inference.batch import require_classifier
from rulebase.inference.limits import CheckOptions, Effort
from rulebase.model.columns import name_key
from rulebase.model.model import Model
from rulebase.options import build
from rulebase.table import Table

if TYPE_CHECKING:
    from rulebase.api.classifier import Classifier
    from rulebase.api.consultation import Consultation

SIMILAR_ROWS = 3
MOST_SIMILAR_ROWS = 1000
FINDING_KEYS = ("model", "rule", "kind", "reason", "related", "text", "allowed")


class ReasoningVerbs(Verbs):
    def explain(
        self,
        case: Mapping[str, Any],
        *,
        model: str | None = None,
        why_not: object = None,
        similar: int = SIMILAR_ROWS,
        **options: Any,
    ) -> dict[str, Any]:
        """A case's answer, the `steps` that led to it, and `similar` training rows.

        With `why_not`, also what blocked that class and a change to the fewest columns that gives it.
        """
        from rulebase.inference.explain import explain
        from rulebase.inference.precedents import precedents
        from rulebase.inference.why_not import why_not as search
        from rulebase.ingest.queries import read_case

        effort = build(Effort, options, "explain")
        case = one_case(case, "explain")
        if not isinstance(similar, int) or not 0 <= similar <= MOST_SIMILAR_ROWS:
            raise RulebaseError(f"--similar is a number of rows from 0 to {MOST_SIMILAR_ROWS:,}.")
        with self._scratch() as file:
            with file.reading() as contents:
                found = contents.models.get(model)
                require_classifier(found)
                label = None if why_not is None else found.find_class(why_not)
                _report_concluded(found, case)
                typed = read_case(case, found.inputs, found.inputs)
                table = data_behind(contents, found, exact=True) if similar else None
            result: dict[str, Any] = explain(found, typed) | {"case": typed, "decided": None, "similar": []}
            if table := if_readable(table, found):
                result |= precedents(found, table, typed, similar)
            elif similar and found.record.dataset:
                notice(f"No similar rows are shown: '{found.record.dataset}' has changed since the model was saved.")
        return result if label is None else result | {"why_not": search(found, typed, label, effort.steps(found))}

    def consult(
        self, known: Mapping[str, Any] | None = None, *, model: str | None = None, **options: Any
    ) -> "Consultation":
        """Start a consultation, with any values that are `known` already. It does not hold the file."""
        from rulebase.api.consultation import Consultation
        from rulebase.inference.consult import Consultant
        from rulebase.inference.precedents import sample
        from rulebase.inference.space import Space

        effort = build(Effort, options, "consult")
        known = {} if known is None else one_case(known, "consult")
        with self._scratch() as file:
            with file.reading() as contents:
                found = contents.models.get(model)
                require_classifier(found)
                table = data_behind(contents, found)
            rows = sample(found, table) if (table := if_readable(table, found)) else []
        _report_concluded(found, known)
        return Consultation(Consultant(Space(found), rows, effort.steps(found)), known)

    def check(self, *, model: str | None = None, **options: Any) -> dict[str, Any]:
        """The `findings` on a model and those that it chains from.

        It is `ok` if the search was `complete` and every finding is of a kind that `allow` names.
        """
        from rulebase.inference.check import check
        from rulebase.model.language.printer import rule_text

        settings = build(CheckOptions, options, "check")
        with self._scratch() as file:
            with file.reading() as contents:
                chain = contents.models.get(model).chain
                # The stored counts serve unless the data has changed since.
                stale = [
                    data_behind(contents, link)
                    if (dataset := contents.datasets.find(link.record.dataset))
                    and dataset.version != link.record.dataset_version
                    else None
                    for link in chain
                ]
            results = [check(link, settings, _matched(link, table)) for link, table in zip(chain, stale, strict=True)]
        findings = []
        for link, result in zip(chain, results, strict=True):
            for rule, kind, reason, related in result.findings:
                cells = (
                    link.reference,
                    rule.name,
                    kind,
                    reason,
                    [*related],
                    rule_text(link, rule),
                    kind in settings.allow,
                )
                findings.append(dict(zip(FINDING_KEYS, cells, strict=True)))
        complete = all(result.complete for result in results)
        return {
            "model": chain[-1].reference,
            "models": [link.reference for link in chain],
            "ok": complete and all(finding["allowed"] for finding in findings),
            "complete": complete,
            "rules": sum(result.rules for result in results),
            "findings": findings,
            "notes": [note for result in results for note in result.notes],
        }

    def classifier(self, model: str | None = None) -> "Classifier":
        """A function from a dict to its `prediction`, `probability` and `rule`, which never touches the file again."""
        from rulebase.api.classifier import Classifier

        return Classifier(self.model(model))


def _report_concluded(model: Model, case: Mapping[str, Any]) -> None:
    given = {name_key(str(name)) for name in case}
    for link in model.chain[:-1]:
        if name_key(link.target) in given:
            notice(f"'{link.target}' is concluded by {link.reference}, so the value given for it is not used.")


def _matched(model: Model, table: Table | None) -> Any:
    """The rows that each rule matches: in this table if there is one, or else as stored."""
    from rulebase.inference.recounting import rows_matched
    from rulebase.model.rule_array import RuleArray

    if readable := if_readable(table, model):
        return rows_matched(model, readable)
    if table is not None:
        notice(
            f"'{model.record.dataset}' no longer has the columns of {model.reference}, so its stored counts are used."
        )
    return RuleArray.of(model.rules).matched
