"""The real engines as test parameters. One that is absent is skipped by name, unless RULEBASE_ALL_ENGINES is set."""

import os

import pytest

from rulebase.export.probes import Probe
from rulebase.export.rendering import prepare, render
from rulebase.export.targets import TARGETS
from rulebase.export.verification import ENGINES, generated_trials, judge
from rulebase.model.language.parse import parse_model


def all_but(*targets):
    return [target for target in TARGETS if target not in targets]


PROGRAMS = all_but("rules", "json")

SPELLED = parse_model("""
TARGET risk
COLUMN smoker TEXT ('Yes', 'no', 'café', 'A', 'a', 'NA') SPELLINGS ('yEs' = 'Yes') MISSING ('', '?', 'unknown')
COLUMN dose NUMBER MISSING ('', '?', '-999', '.')
COLUMN price NUMBER SPELLINGS ('$1,200' = '1200', '1.50' = '1.5') MISSING ('', '-1')
COLUMN day DATE SPELLINGS ('01/02/2024' = '2024-02-01')
COLUMN seen TIMESTAMP
COLUMN euros NUMBER SPELLINGS ('2,125' = '2.125', '2.125' = '2125') NOTATION ','
IF smoker = 'Yes' THEN risk = 'smokes'
IF smoker IN ('café', 'A', 'NA') THEN risk = 'listed'
IF dose < 5 THEN risk = 'low dose'
IF price > 1000 THEN risk = 'dear'
IF day <= '2024-02-01' THEN risk = 'early'
IF seen >= '2024-02-01 09:30:00' THEN risk = 'late'
IF euros < 100 THEN risk = 'cheap'
IF smoker IS KNOWN THEN risk = 'other'
ELSE risk = 'unknown'
""")


def needs(present, name):
    absent = not present and not os.environ.get("RULEBASE_ALL_ENGINES")
    return pytest.mark.skipif(absent, reason=f"{name} is absent: source .ci/engines")


def in_engines(*targets):
    """Runs a test once for each engine of these targets, or of all."""
    cases = [
        pytest.param(target, engine, id=f"{target}-{engine.name}", marks=needs(engine.present(), engine.name))
        for target in targets or TARGETS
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
