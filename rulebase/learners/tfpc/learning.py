"""One run of TFPC, a climb on held-out records, and the model that comes of them."""

from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np

from rulebase.counting.levels import Bound
from rulebase.counting.thresholds import rows_for
from rulebase.errors import counted
from rulebase.feedback import notice, progress
from rulebase.learners.tfpc import Options
from rulebase.learners.tfpc.classifier import Classifier, HeldOut, Region, RulePool
from rulebase.learners.tfpc.climb import Position, Step, climb, lowest_support
from rulebase.learners.tfpc.records import Mask, Records, first_half
from rulebase.learners.tfpc.ttree import TTree
from rulebase.learners.training import Training
from rulebase.model.model import Model, Record

SORTED_BY_CLASS = 0.3
"""Halves whose class shares differ by more than this, in total variation, say nothing about each other."""


class Tuned(NamedTuple):
    path: list[Step]
    scores: dict[Position, float]
    classifier: Classifier
    """The one that was scored at the end of the path."""
    accuracy: float

    @property
    def position(self) -> Position:
        return self.path[-1].position


def run(records: Records, least: int, confidence: Decimal, options: Options, length: int | None = None) -> Classifier:
    region, length = Region(least, confidence, confidence), length or options.length
    return RulePool.mine(TTree.of(records, least), region, length, options.max_candidates).classifier(least, confidence)


def tune(training: Records, test: Records, options: Options) -> Tuned:
    """Climb from the options' thresholds. One pool of rules serves all the positions of a step, and often the next."""
    start, rows = options.start(), len(training)
    tree = TTree.of(training, rows_for(lowest_support(start), rows))
    held_out = HeldOut(test, tree)
    pools: list[RulePool] = []
    scores: dict[Position, float] = {}
    pool_of: dict[Position, RulePool] = {}

    def classifier_at(position: Position) -> Classifier:
        return pool_of[position].classifier(rows_for(position.support, rows), position.confidence)

    def region_of(positions: Sequence[Position]) -> Region:
        supports, confidences = zip(*positions, strict=True)
        return Region(rows_for(min(supports), rows), min(confidences), max(confidences))

    def score(positions: Sequence[Position]) -> list[float]:
        for position in positions:
            pool = next((pool for pool in pools if pool.region.contains(region_of([position]))), None)
            if pool is None:
                # Once the bound has cut a search short, later ones stop there rather than meet it again.
                length = pools[-1].length if pools else options.length
                region = region_of(positions)._replace(low=Decimal(0))
                pools.append(pool := RulePool.mine(tree, region, length, options.max_candidates))
            pool_of[position] = pool
            classifier = classifier_at(position)
            scores[position] = held_out.accuracy(classifier) if classifier.mined else 0.0
            advance(1)
        return [scores[position] for position in positions]

    with progress("Tuning thresholds") as advance:
        path = climb(start, score)
    best = classifier_at(path[-1].position)
    return Tuned(path, scores, best, held_out.accuracy(best))


def learn(training: Training, options: Options) -> Model:
    records = Records.of(training, options)
    notes: list[str] = []
    details: dict[str, Any] = {}
    length = None
    if options.tunes:
        half = _half_to_train_on(records, notes)
        # Under the bound for all the rows, so that the climb does not choose rules too long to mine from them.
        bounded = replace(options, max_candidates=Bound.for_rows(len(records), options.max_candidates).limit)
        tuned = tune(records.only(half), records.only(~half), bounded)
        (share, confidence), length = tuned.position, tuned.classifier.pool.length
        details["climb"] = [_step_json(Step("start", options.start(), tuned.scores[options.start()]))]
        details["climb"] += map(_step_json, tuned.path)
        notice(
            f"Tuned to a support of {_percent(share)} and a confidence of {_percent(confidence)}, "
            f"the best of {counted(len(tuned.scores), 'position')} tried on half the rows."
        )
        if length < options.length:
            notes.append(
                f"The climb was cut short: it covered all rules of up to {counted(length, 'item')}, but longer ones "
                "would pass the bound on candidates. Raise --max-candidates to go on, or give --min-support."
            )
    else:
        share, confidence = options.position(len(records))
    least = options.min_count or rows_for(share, len(records))
    classifier = run(records, least, confidence, options, length)
    if not classifier.mined:
        notes.append("No rule meets both thresholds, so every answer is the majority class. Try lower ones.")
    elif not len(classifier.chosen):
        notes.append(
            "The default took the place of every rule, as none before it has another class. "
            + _remedy(records, least, options, classifier.pool.length)
        )
    details |= {"min_support": float(share), "min_count": least, "min_confidence": float(confidence)}
    record = Record(notes=(*notes, *classifier.pool.notes), details={**details, "mined": classifier.mined})
    return training.model(classifier.rules(), training.classes[classifier.default], record)


def _remedy(records: Records, least: int, options: Options, length: int) -> str:
    """Thresholds that are known to give rules, since a higher confidence often gives none either."""
    tree, confidences = TTree.of(records, least), [Decimal(percent) / 100 for percent in range(50, 100, 5)]
    pool = RulePool.mine(tree, Region(least, confidences[0], confidences[-1]), length, options.max_candidates)
    rows = HeldOut(records, tree)
    accuracy, best = max((rows.accuracy(pool.classifier(least, each)), each) for each in confidences)
    if accuracy > (majority := records.class_counts.max() / len(records)):
        return (
            f"--min-count {least} --min-confidence {_percent(best)} gives rules that are right on {accuracy:.1%} of "
            f"these rows, against {majority:.1%} for the majority class."
        )
    return (
        "At this support no confidence from 50% to 95% beats the majority class. "
        "For rules about the rarer classes, use --algorithm compact --class-weight balanced."
    )


def _half_to_train_on(records: Records, notes: list[str]) -> Mask:
    half = first_half(len(records))
    first, second = (part.class_counts / len(part) for part in (records.only(half), records.only(~half)))
    if np.abs(first - second).sum() / 2 <= SORTED_BY_CLASS:
        return half
    notes.append("The two halves of the rows differ widely in their classes, so the climb held out every second row.")
    return np.asarray(np.arange(len(records)) % 2 == 0)


def _step_json(step: Step) -> dict[str, Any]:
    support, confidence = map(float, step.position)
    return {"action": step.action, "min_support": support, "min_confidence": confidence, "accuracy": step.score}


def _percent(share: Decimal) -> str:
    return f"{share.scaleb(2).normalize():f}%"
