"""TFPC's five published protocols. None shuffles the rows, and three tune on rows that they report on."""

from collections.abc import Callable, Iterator
from functools import cache
from statistics import fmean
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from rulebase.counting.thresholds import rows_for
from rulebase.errors import RulebaseError, counted, suggestion
from rulebase.feedback import notice
from rulebase.learners.tfpc import Options
from rulebase.learners.tfpc.climb import Position
from rulebase.learners.tfpc.records import Mask, Records, first_half
from rulebase.learners.training import Training

if TYPE_CHECKING:
    from rulebase.learners.tfpc.classifier import Classifier

PROTOCOLS = ("split", "tcv", "split_hc", "tcv_hc", "hc_then_tcv")
PARTS = 10


class ProtocolResult(NamedTuple):
    protocol: str
    accuracy: float
    rules: float
    """The default counts as one, as in the published figures. Over the tenths, this and accuracy are means."""
    optimistic: bool
    """Whether the thresholds were tuned on rows that the accuracy is measured on."""
    min_support: float
    min_confidence: float
    """Where each tenth has thresholds of its own, the first one's."""


def run_protocol(name: str, training: Training, options: Options) -> ProtocolResult:
    from rulebase.learners.tfpc.classifier import HeldOut
    from rulebase.learners.tfpc.learning import run, tune

    climbs, rows = "hc" in name, training.size
    _check(name, rows, climbs, options)
    split = _splitter(training, options)
    position = tune(*split(first_half(rows)), options).position if name == "hc_then_tcv" else None

    def trial(train: Records, test: Records) -> tuple["Classifier", float, Position]:
        if climbs and position is None:
            tuned = tune(train, test, options)
            return tuned.classifier, tuned.accuracy, tuned.position
        used = position or options.position(len(train))
        classifier = run(train, options.min_count or rows_for(used.support, len(train)), used.confidence, options)
        return classifier, HeldOut(test, classifier.pool.tree).accuracy(classifier), used

    trials = []
    for training_rows in _all_but_a_tenth(rows) if "tcv" in name else [first_half(rows)]:
        classifier, accuracy, used = trial(*split(training_rows))
        trials.append((accuracy, len(classifier.chosen) + 1, classifier.pool.length, used))
    accuracies, sizes, lengths, positions = zip(*trials, strict=True)
    if min(lengths) < options.length:
        notice(
            f"The search was cut short: it covered all rules of up to {counted(min(lengths), 'item')}. "
            "Raise --max-candidates to go on, or raise --min-support."
        )
    return ProtocolResult(name, fmean(accuracies), fmean(sizes), climbs, *map(float, positions[0]))


def _check(name: str, rows: int, climbs: bool, options: Options) -> None:
    if name not in PROTOCOLS:
        raise RulebaseError(f"There is no protocol '{name}'. {suggestion(name, PROTOCOLS)}")
    if options.tune and not climbs:
        raise RulebaseError(f"Protocol {name} keeps its thresholds. Leave out --tune, or choose {name}_hc.")
    if "tcv" in name and rows < PARTS:
        raise RulebaseError(f"Protocol {name} needs at least {PARTS} rows, and there are {rows}. Choose split.")


def _splitter(training: Training, options: Options) -> Callable[[Mask], tuple[Records, Records]]:
    """Gives the records under a mask and the rest. Any cuts are learnt from the former alone."""
    cuts_needed = any(column.kind.ordered for column in training.inputs)
    uncut = cache(lambda: Records.of(training, options))

    def split(training_rows: Mask) -> tuple[Records, Records]:
        records = Records.of(training, options, training_rows) if cuts_needed else uncut()
        return records.only(training_rows), records.only(~training_rows)

    return split


def _all_but_a_tenth(rows: int) -> Iterator[Mask]:
    """The tenths are consecutive, and the first of them are longer by a row where ten does not divide."""
    for tenth in np.array_split(np.arange(rows), PARTS):
        mask = np.ones(rows, np.bool_)
        mask[tenth] = False
        yield mask
