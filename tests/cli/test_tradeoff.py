from tests.commands import PENGUINS, fail, succeed


def test_each_line_is_what_evaluate_gives_at_that_penalty(tmp_path):
    kb, common = tmp_path / "kb.rulebase", ("--target", "species", "--folds", 3, "--max-length", 2, "--format", "json")
    succeed("load", kb, PENGUINS)
    small, usual = succeed("tradeoff", kb, "--size-penalty", 1, "--size-penalty", 500, *common).json
    [evaluated] = succeed("evaluate", kb, "--algorithm", "compact", *common).json
    assert (usual["accuracy"], usual["size"]) == (evaluated["accuracy"], evaluated["size"])
    assert (small["size_penalty"], small["size"]) == (500, 0)
    assert (small["suggested"], usual["suggested"]) == (False, True)
    shown = succeed("tradeoff", kb, "--algorithm", "scorecard", "--size-penalty", 2, *common[:4]).out
    assert "--algorithm scorecard --size-penalty 2" in shown
    assert "measure 'cba' with `evaluate`" in fail("tradeoff", kb, "--algorithm", "cba")
    assert "--size-penalty" in fail("tradeoff", kb, "--size-penalty", 0)
