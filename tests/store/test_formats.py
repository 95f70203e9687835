"""A file written by a release opens, whole, in every later one. Never change a fixture: add the next beside it."""

import json
import shutil

import pytest

import rulebase
from rulebase.store.file import FORMAT_VERSION
from tests.tables import FIXTURES


def contents(kb):
    """What a user could lose: the rows, every version's rules and record, the choices, and the answers."""
    found = {"use": kb.use(), "data": {}, "models": {}}
    for name in kb.names()["datasets"]:
        found["data"][name] = kb.sql(f"FROM {name}")
    for row in kb.sql("SELECT name || '@' || version AS model FROM models ORDER BY id"):
        model = kb.model(row["model"])
        found["models"][model.reference] = {
            "rules": [list(rule) for rule in (*model.rules, *filter(None, [model.default]))],
            "about": [model.target, model.strategy, model.scoring, [each.reference for each in model.upstream]],
            "record": [model.record.algorithm, model.record.edited, model.record.message, model.record.created],
            "answers": [
                [case["prediction"], case["probability"] and round(case["probability"], 6), case["rule"]]
                for case in (kb.classify(found["data"]["loans"], model=model.reference) if model.classes else [])
            ],
            "itemsets": None if model.classes else len(kb.itemsets(model=model.reference)),
        }
    return json.loads(json.dumps(found, default=str))


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_every_format_opens_whole_and_takes_new_work(tmp_path, version):
    original = FIXTURES / "formats" / f"version{version}.rulebase"
    kb = rulebase.open(shutil.copy(original, tmp_path))
    assert contents(kb) == json.loads(original.with_suffix(".json").read_text())
    assert kb.evaluate(model="ecarg2", folds=2)[0].rows == 24
    assert kb.learn(data="loans", algorithm="ecarg2").version == 2
