"""The real engines as test parameters. One that is absent is skipped by name, unless RULEBASE_ALL_ENGINES is set."""

import os

import pytest

from rulebase.export.probes import Probe
from rulebase.export.rendering import prepare, render
from rulebase.export.verification import ENGINES, generated_trials, judge

PROGRAMS = ("clips", "prolog", "sql", "python", "pmml", "dmn")


def needs(present, name):
    absent = not present and not os.environ.get("RULEBASE_ALL_ENGINES")
    return pytest.mark.skipif(absent, reason=f"{name} is absent: source .ci/engines")


def in_engines(*targets):
    """Runs a test once for each engine of these targets, or of all."""
    cases = [
        pytest.param(target, engine, id=f"{target}-{engine.name}", marks=needs(engine.present(), engine.name))
        for target in targets or ENGINES
        for engine in ENGINES[target]
    ]
    return pytest.mark.parametrize(("target", "engine"), cases)


def exported(target, model, **options):
    export = prepare(target, model, **options)
    return "".join(render(export)), export


def assert_agrees(target, engine, model, trials=None):
    agreement = judge(engine, *exported(target, model), trials or generated_trials(model))
    assert agreement.stored_rows + agreement.generated_rows > 0
    assert not agreement.disagreements, str(agreement)


def answers(target, engine, model, rows, typed=True):
    found = engine.run(*exported(target, model), [Probe(row, {}, typed) for row in rows])
    return [tuple(answer) for answer in found]
