import io
import json
import random

import pytest

from rulebase.api import rule_files
from rulebase.errors import RulebaseError
from rulebase.inference.decide import decide
from rulebase.learners.registry import LEARNERS
from rulebase.model.json_form import model_json
from rulebase.model.language.printer import model_lines
from tests.commands import PENGUINS, fail, succeed
from tests.random_models import random_cases, random_model
from tests.tables import FIXTURES


def printed(kb, model=None):
    return str(kb.rules(model=model))


def test_evidence_and_probabilities_come_from_the_data(kb, birds):
    model = kb.model()
    first, second = birds.flipper_length_mm > 206, birds.bill_length_mm > 43
    assert [(rule.matched, rule.correct) for rule in model.rules] == [
        (first.sum(), (first & (birds.species == "Gentoo")).sum()),
        (second.sum(), (second & (birds.species == "Chinstrap")).sum()),
    ]
    decided = birds.species[second & ~first]
    assert model.rules[1].probability == round(((decided == "Chinstrap").sum() + 2 / 3) / (len(decided) + 2), 4)
    assert model.default.matched == (~first & ~second).sum()
    assert (model.comment, model.rules[1].comment, model.record.edited) == ("A field key", "long bills", True)


LEARNED = [{"algorithm": name} for name in LEARNERS if name not in ("mmscba", "cba", "tfpc")] + [
    *({"algorithm": name, "min_support": 0.1, "min_confidence": 0.6} for name in ("cba", "tfpc")),
    *({"algorithm": "mmscba", "method": method, "min_support": 0.25} for method in ("laplace", "max_chi2")),
]


@pytest.mark.parametrize("options", LEARNED, ids=lambda options: options.get("method", options["algorithm"]))
def test_a_learned_model_comes_back_the_same(kb, empty, options):
    kb.learn(model="learned", **options)
    text = printed(kb, "learned")
    for target, name in ((kb, "learned"), (kb, "copy"), (empty, "copy")):
        target.import_rules(text=text, model=name)
        assert printed(target, name) == text
    empty.import_rules(json.loads(succeed("rules", kb.path, "--model", "learned@1", "--format", "json").out), model="j")
    assert printed(empty, "j") == text
    assert empty.classify(PENGUINS, model="copy") == kb.classify(PENGUINS, model="learned@1")


@pytest.mark.parametrize("seed", range(4))
def test_a_random_chain_moves_to_a_rulebase_with_no_data(empty, seed):
    rng = random.Random(seed)
    model = random_model(rng, chained=True)
    empty.import_rules(model_json(model), model="m") if seed % 2 else empty.import_rules(
        text="\n".join(model_lines(model)), model="m"
    )
    stored = empty.model("m")
    assert list(model_lines(stored)) == list(model_lines(model))
    assert all(decide(stored, case) == decide(model, case) for case in random_cases(rng, model, 50))


def test_association_rules_are_read_back_and_recounted(kb, empty):
    books = FIXTURES / "examples" / "books.txt"
    kb.mine(books, layout="baskets", algorithm="apriori", min_count=2, min_confidence=0.5)
    text = printed(kb, "apriori")
    empty.import_rules(text=text, model="copy")
    assert printed(empty) == text
    bare = "\n".join(line.partition("  [")[0] for line in text.splitlines() if line.startswith("IF"))
    assert tuple(kb.import_rules(text=bare, model="bare").model.rules) == tuple(kb.model("apriori").rules)
    kb.delete("r1", model="apriori")
    kb.rollback(model="apriori")
    shown = [succeed("itemsets", kb.path, "--model", f"apriori@{version}").out for version in (1, 3)]
    assert shown[0] == shown[1]


def test_hand_written_rules_work_with_no_data(empty, tmp_path):
    (file := tmp_path / "triage.rules").write_text("IF fever > 39 AND cough = 'dry' THEN action = 'refer'\n")
    assert "fever (number), cough (text)" in succeed("import", empty.path, file).err
    assert empty.classify({"fever": "40", "cough": "Dry"})["prediction"] == "refer"
    assert empty.classify({"fever": 37, "cough": "dry"})["prediction"] is None
    empty.add("IF cough = 'wet' AND age < 2 THEN action = 'watch'")
    assert empty.classify({"fever": 37, "cough": "wet", "age": 1}, model="triage")["rule"] == "r2"
    assert "Did you mean 'fever'?" in fail("add", empty.path, "IF fevr > 1 THEN action = 'watch'")
    assert "needs data" in fail("change", empty.path, "--refit")


def test_a_copy_under_a_new_name_loses_only_the_figures_of_its_changed_rule(kb):
    old = kb.model()
    new = kb.import_rules(text=printed(kb).replace("> 206", "> 190"), model="trial").model
    assert new.rules[0].probability < 0.6 < old.rules[0].probability
    assert new.rules[1] == old.rules[1]
    assert kb.model("key").version == 1


def test_the_same_bare_file_keeps_its_ids(kb):
    saved = kb.import_rules(
        text="IF bill_length_mm > 43 THEN species = 'Chinstrap'\nIF year = 2007 THEN species = 'Adelie'", model="key"
    )
    assert [rule.id for rule in saved.model.rules] == [2, 3]
    assert saved.model.version == 2


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("\nIF iland = 'Dream' THEN species = 'Adelie'", "bad.rules, line 2, column 4: There is no column 'iland'"),
        ("IF island = 'Dream' THEN speceis = 'Adelie'", "Did you mean 'species'?"),
        ("IF iland = 'Dream' THEN home = 'far'", "Did you mean 'island'?"),
        ("USING kee\nELSE a = 'b'", "Did you mean 'key'?"),
        ('{"target": "y", "rules": [{"conditions": [{"column": "year", "op": "~"}]}]}', "rules[0]: conditions[0]"),
        ('{"target": "y",\n "rules": [}', "line 2, column 12"),
    ],
)
def test_a_mistake_saves_nothing(kb, tmp_path, text, advice):
    (file := tmp_path / "bad.rules").write_text(text)
    assert advice in fail("import", kb.path, file)
    assert kb.names()["models"] == ["key"]


def test_the_least_json_and_standard_input(kb, monkeypatch):
    rule = {"conditions": [{"column": "island", "op": "in", "value": ["Biscoe"]}], "label": "Gentoo"}
    monkeypatch.setattr(
        "sys.stdin", io.StringIO(json.dumps({"target": "species", "default": "Adelie", "rules": [rule]}))
    )
    succeed("import", kb.path, "-", "--model", "least")
    assert (kb.model("least").rules[0].matched, kb.model("least").default.label) == (168, "Adelie")


def test_it_never_guesses_between_datasets(kb):
    kb.load(PENGUINS, data="again")
    with pytest.raises(RulebaseError, match="again, penguins"):
        kb.import_rules(text="IF year = 2007 THEN species = 'Adelie'", model="new")
    assert kb.import_rules(text="ELSE species = 'Adelie'", model="new", data="again").model.record.dataset == "again"
    assert kb.disable("r1", model="key").model.record.dataset == "penguins"


def test_a_class_of_numbers_and_an_identifier(empty):
    empty.load([{"name": f"person {n}", "age": n, "grade": n % 2} for n in range(200)], data="people")
    model = empty.import_rules(text="IF name = 'person 3' THEN grade = 1").model
    assert (model.rules[0].label, model.rules[0].correct) == ("1", 1)
    assert "person 4" not in printed(empty)


def test_a_file_past_the_limit_is_refused_unread(empty, tmp_path):
    with (tmp_path / "huge.rules").open("wb") as file:
        file.truncate(rule_files.MAX_BYTES + 1)
    assert "limit of 100 MB" in fail("import", empty.path, file.name)
    assert not empty.path.exists()
