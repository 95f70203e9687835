import random
from dataclasses import replace

import duckdb
import pytest

from rulebase.errors import RulebaseError
from rulebase.model.rule_array import RuleArray
from rulebase.model.text import conjunction_text
from rulebase.store.file import RulebaseFile
from tests.random_models import random_model


@pytest.fixture
def file(db, tmp_path):
    return RulebaseFile(tmp_path / "kb.rulebase", db)


def save(file, model):
    with file.writing() as contents:
        return contents.models.save(replace(model, upstream=tuple(map(contents.models.save, model.upstream))))


@pytest.mark.parametrize("seed", range(8))
def test_a_model_comes_back_as_it_was_saved(file, seed):
    model = random_model(random.Random(seed), rule_count=[None, 1500][seed % 2], chained=seed % 3 == 0)
    first = model.rules[0]._replace(comment="it's\nso", others=((model.classes[0], 0.25),))
    saved = save(file, replace(model, rules=(first, *model.rules[1:]), comment="mine"))
    with file.reading() as contents:
        loaded = contents.models.get("MAIN")
    assert isinstance(loaded.rules, RuleArray) == (len(model.rules) > 1000)
    assert loaded == saved


def test_versions_count_from_one_and_none_is_overwritten(file):
    first, second = (save(file, random_model(random.Random(seed))) for seed in (1, 2))
    with file.reading() as contents:
        assert (contents.models.get("main@1"), contents.models.get()) == (first, second)
        assert second.version == 2
        with pytest.raises(RulebaseError, match="versions run from 1 to 2"):
            contents.models.get("main@3")


def test_a_failed_block_commits_nothing(file):
    save(file, random_model(random.Random(1)))
    with pytest.raises(ZeroDivisionError), file.writing() as contents:
        contents.models.drop("main")
        _ = 1 / 0
    with file.reading() as contents:
        assert contents.models.names() == ["main"]


def test_a_model_that_others_chain_from_is_not_dropped(file):
    save(file, random_model(random.Random(1), chained=True))
    with pytest.raises(RulebaseError, match="chain from 'concept': main@1"), file.writing() as contents:
        contents.models.drop("concept")


def test_the_view_words_the_rules_of_every_model(file):
    models = [save(file, random_model(random.Random(seed), rule_count=seed)) for seed in (3, 0, 9)]
    with duckdb.connect(file.path, read_only=True) as client:
        found = client.execute("SELECT conditions FROM rules").fetchall()
    rules = [rule for model in models for rule in [*model.rules, model.default] if rule]
    assert found == [(conjunction_text(rule.conditions) if rule.conditions else "",) for rule in rules]


def test_any_client_can_query_the_documented_views(file):
    model = save(file, random_model(random.Random(4), rule_count=5))
    with duckdb.connect(file.path, read_only=True) as client:
        rules = client.execute("SELECT rule, conclusion FROM rules WHERE is_current ORDER BY position").fetchall()
        conditions = client.execute("SELECT count(*) FROM conditions").fetchall()
        tags = client.execute("SELECT tags FROM duckdb_databases() WHERE NOT internal").fetchall()
    assert rules == [(rule.name, rule.label) for rule in [*model.rules, model.default] if rule]
    assert conditions == [(sum(len(rule.conditions) for rule in model.rules),)]
    assert tags[0][0]["storage_version"].startswith("v1.4")
