"""`learn`."""

from typing import Annotated, Any

import typer

from rulebase.api import Rulebase
from rulebase.cli.parameters import DataName, Files, Format, Message, NewModelName, Replace, Target, accepts
from rulebase.cli.render import show_result, show_rows
from rulebase.cli.terminal import say
from rulebase.cluster.options import Cluster
from rulebase.errors import counted
from rulebase.ingest.options import LoadOptions
from rulebase.learners.registry import DEFAULT_LEARNER, LEARNERS, options_class
from rulebase.model.model import Model, Record, Strategy

RULES_SHOWN = 30


def learner_classes() -> dict[str, Any]:
    return {algorithm: options_class(algorithm) for algorithm in LEARNERS}


@accepts(lambda: learner_classes() | {"Reading data": LoadOptions, "Spark": Cluster})
def learn(
    kb: Rulebase,
    files: Files = None,
    target: Target = None,
    algorithm: Annotated[str, typer.Option(metavar="NAME", help=f"One of: {', '.join(LEARNERS)}.")] = DEFAULT_LEARNER,
    model: NewModelName = None,
    data: DataName = None,
    using: Annotated[
        list[str] | None, typer.Option(metavar="MODEL", help="Use another model's conclusion as an input.")
    ] = None,
    replace: Replace = False,
    message: Message = None,
    format: Format = "table",
    **options: Any,
) -> None:
    """Learn rules that predict a column.

    rulebase learn kb.rulebase penguins.csv --target species
    """
    names = {"target": target, "algorithm": algorithm, "model": model, "data": data, "message": message}
    learned = kb.learn(files, using=using or (), replace=replace, **names, **options)
    record = learned.record
    summary = {"model": learned.name, "version": learned.version, "algorithm": algorithm, "target": learned.target}
    summary |= {"data": record.dataset, "rows": record.rows, "rules": len(learned.rules), "size": learned.size}
    of_dataset = f" of '{record.dataset}'" if record.dataset else ""
    sentence = (
        f"Learned {learned.reference} from {counted(record.rows, 'row')}{of_dataset}: "
        f"{counted(len(learned.rules), 'rule')}, size {learned.size:,}.\n"
    )
    show_result(summary | {"notes": list(record.notes)}, format, sentence)
    if format == "table":
        say_rules(learned)
        if not learned.rules:
            say(f"\nNo rule was worth keeping, so the default answers every case. {_for_more_rules(record)}".rstrip())


def _for_more_rules(record: Record) -> str:
    """A remedy, unless the learner has given its own."""
    if "min_support" in record.options and not record.notes:
        return "Try a lower --min-support or --min-confidence."
    if "size_penalty" in record.options and record.options["max_rules"] != 0:
        return "Try a --size-penalty below 1 or, where one class dominates, --class-weight balanced."
    return ""


def say_rules(model: Model) -> None:
    """The first rules of a new model."""
    from rulebase.export.listing import Listing
    from rulebase.model.rule_array import RuleArray

    hidden = len(model.rules) - RULES_SHOWN
    listing = Listing(model, RuleArray.of(model.rules[:RULES_SHOWN]), filtered=hidden > 0)
    # In a list, counts that ignore the earlier rules would seem to contradict the probability beside them.
    unshown = {
        "support",
        "lift",
        *(("matched", "correct", "confidence") if model.strategy is Strategy.FIRST_MATCH else ()),
    }
    show_rows(({key: row[key] for key in row if key not in unshown} for row in listing.rows()), "table")
    if hidden > 0:
        say(f"... and {hidden:,} more, which `rules` lists.")
