import pytest

from tests.commands import fail, succeed

BUILD = "IF body_mass_g >= 4800 THEN build = 'heavy'\nELSE build = 'light'"
LIGHTER = "IF body_mass_g >= 4000 THEN build = 'heavy'"
GUESS = "USING build\nIF build = 'heavy' THEN species = 'Gentoo'\nELSE species = 'Adelie'"
BIRD = {"body_mass_g": 4500}


@pytest.fixture
def chain(kb):
    kb.import_rules(text=BUILD)
    kb.import_rules(text=GUESS, model="guess")
    return kb


def pins(kb, name):
    return [each.reference for each in kb.model(name).upstream]


def test_evidence_is_counted_through_the_chain(chain, birds):
    heavy = birds.body_mass_g >= 4800
    assert chain.model("build").rules[0][-3:-1] == (heavy.sum(), None)
    assert chain.model("guess").rules[0].correct == (heavy & (birds.species == "Gentoo")).sum()


def test_a_pin_holds_until_it_is_moved_on(chain):
    assert "guess@1" in succeed("change", chain.path, "r1", LIGHTER, "--model", "build").err
    assert chain.classify(BIRD, model="guess")["prediction"] == "Adelie"
    assert chain.change(model="guess", using="build").difference.effect.changed > 0
    assert chain.classify(BIRD, model="guess")["prediction"] == "Gentoo"
    assert "Saved guess@3" in succeed("rollback", chain.path, "--model", "build", "--update-dependants").out
    assert [entry["using"] for entry in chain.history("guess")] == [["build@1"], ["build@2"], ["build@3"]]


def test_a_diamond_moves_on_whole_and_a_learned_model_stays_learned(chain):
    chain.import_rules(text="USING build\nIF build = 'heavy' THEN ration = 'double'")
    chain.learn(algorithm="cba", model="top", using=["ration", "build"], min_support=0.2)
    saved = chain.change("r1", LIGHTER, model="build", update_dependants=True)
    assert [each.model.reference for each in saved.others] == ["guess@2", "ration@2", "top@2"]
    assert pins(chain, "top") == ["ration@2", "build@2"]
    assert not chain.model("top").record.edited


def test_a_dependant_that_tests_a_lost_class_is_not_moved(chain, tmp_path):
    (file := tmp_path / "build.rules").write_text(BUILD.replace("heavy", "big"))
    message = fail("import", chain.path, file, "--update-dependants")
    assert "Saved build@2" in message
    assert "Rule r1 of 'guess' tests 'heavy'" in message
    assert pins(chain, "guess") == ["build@1"]


def test_a_cycle_is_refused_by_name(chain):
    rule = "IF species = 'Gentoo' THEN build = 'heavy'"
    assert "build -> guess -> build" in fail("add", chain.path, rule, "--model", "build", "--using", "guess")
    assert chain.model("build").version == 1


def test_a_conclusion_is_chained_only_when_asked(chain):
    rule = "IF build = 'heavy' THEN species = 'Gentoo'"
    assert "USING build" in fail("add", chain.path, rule, "--model", "key")
    assert chain.add(rule, model="key", using="build").model.upstream[0].reference == "build@1"
    assert "Did you mean 'heavy'?" in fail("add", chain.path, rule.replace("heavy", "heavvy"), "--model", "key")


def test_printed_upstream_models_are_recognised_brought_or_refused(chain, empty, tmp_path):
    chain.change("r1", LIGHTER, model="build", update_dependants=True)
    chain.rollback(model="build")
    text = str(chain.rules(model="guess"))
    assert not chain.import_rules(text=text, model="copy").others
    assert pins(chain, "copy") == ["build@2"]
    for _ in range(2):
        empty.import_rules(text=text, model="guess")
        assert pins(empty, "guess") == ["build@1"]
    (file := tmp_path / "guess.rules").write_text(text.replace("4000", "4100"))
    assert "different model 'build'" in fail("import", empty.path, file)
    succeed("import", empty.path, file, "--replace")
    assert pins(empty, "guess") == ["build@2"]


def test_cross_validation_learns_a_model_again_behind_a_hand_written_one(empty, tmp_path):
    """The hint equals the class, and its model can only recall it: held out, it must be useless."""
    (file := tmp_path / "t.csv").write_text(
        "key,hint,c\n" + "".join(f"k{i},{'PQ'[i % 2]},{'PQ'[i % 2]}\n" * 2 for i in range(20))
    )
    empty.learn(file, target="hint", ignore="c", algorithm="ecarg", model="up")
    empty.import_rules(text="USING up\nIF hint = 'P' THEN side = 'left'\nELSE side = 'right'")
    empty.learn(target="c", using="side", ignore="key", algorithm="ecarg", model="down")
    assert [empty.classify({"key": key}, model="down")["prediction"] for key in ("k2", "k3")] == ["P", "Q"]
    arguments = ("evaluate", empty.path, "--model", "down", "--group", "key", "--folds", 2, "--format", "json")
    assert succeed(*arguments).json[0]["accuracy"] <= 0.5
    empty.change("r1", comment="Checked", model="up", update_dependants=True)
    assert "up@2 was learned from these rows and then edited" in succeed(*arguments).err
