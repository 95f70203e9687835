"""`mine`, `itemsets` and `recommend` as a user meets them."""

import shlex

import pytest

import rulebase
from rulebase.model.conditions import all_hold
from tests.associations.definitions import frequent, random_baskets
from tests.commands import PENGUINS, fail, succeed
from tests.tables import DATA, FIXTURES, needs_data

BOOKS = (FIXTURES / "examples" / "books.txt", "--layout", "baskets")
APRIORI = ("--algorithm", "apriori")
JSON = ("--format", "json")


@pytest.fixture
def kb(tmp_path):
    return tmp_path / "kb.rulebase"


@pytest.fixture(scope="module")
def books(tmp_path_factory):
    path = tmp_path_factory.mktemp("books") / "kb.rulebase"
    summary = succeed("mine", path, *BOOKS, *APRIORI, "--min-count", 2, "--min-confidence", "50%", *JSON).json
    assert summary.items() >= {"model": "apriori", "itemsets": 13, "min_count": 2, "min_confidence": 0.5}.items()
    return path


def test_a_support_exactly_at_the_threshold_passes(kb):
    table = FIXTURES / "cases" / "support_exactly_at_threshold" / "train.csv"
    for support, rules in (("0.29", 2), ("0.28", 4)):
        summary = succeed("mine", kb, table, *APRIORI, "--min-support", support, "--min-confidence", 1, *JSON).json
        assert (summary["rules"], summary["min_support"]) == (rules, float(support))
    (rule,) = succeed("rules", kb, "--class", "snack=scone", *JSON).json["rules"]
    assert (rule["conditions"][0]["value"], rule["correct"], round(rule["lift"], 3)) == ("tea", 14, 3.571)


@pytest.mark.parametrize("algorithm", ["armica", "apriori"])
def test_a_dense_table_is_cut_short_and_says_so(kb, algorithm):
    table = FIXTURES / "cases" / "dense_table_explosion" / "train.csv"
    outcome = succeed("mine", kb, table, "--algorithm", algorithm, *JSON)
    assert outcome.json["rules"] > 0
    assert not outcome.json["complete"]
    assert "cut short" in outcome.err
    assert "--max-candidates" in outcome.err


def test_when_armica_finds_nothing_its_advice_works(kb):
    outcome = succeed("mine", kb, *BOOKS, *JSON)
    assert outcome.json["rules"] == 0
    assert "no two items are together in 6 rows" in outcome.err
    assert succeed(*shlex.split(outcome.err.partition("run: rulebase ")[2]), *JSON).json["rules"] > 0


@needs_data
def test_armica_reproduces_the_published_supermarket_figures(kb):
    armica = rulebase.open(kb).mine(DATA / "native" / "arff" / "supermarket.arff")
    details = armica.record.details
    assert (details["items"], details["survivors"], details["median_support"]) == (218, 56, 1274.5)
    assert (round(details["min_support"], 3), round(details["min_confidence"], 2), len(armica.rules)) == (
        0.275,
        0.71,
        108,
    )
    thresholds = {name: details[name] for name in ("min_support", "min_confidence")}
    assert rulebase.open(kb).mine(algorithm="apriori", **thresholds).rules == armica.rules


@needs_data
@pytest.mark.parametrize(("name", "kept", "frequent_sets"), [("mushroom", 316, 329), ("lymph", 97, 130)])
def test_armica_drops_frequent_sets(kb, name, kept, frequent_sets):
    table = DATA / "tables" / f"{name}.csv"
    opened, columns = rulebase.open(kb), table.read_text().partition("\n")[0].split(",")
    assert opened.mine(table, categorical=columns).record.details["itemsets"] == kept
    assert opened.mine(no_compete=True).record.details["itemsets"] == frequent_sets


def test_mined_counts_are_those_of_the_printed_conditions(kb):
    opened = rulebase.open(kb)
    model = opened.mine(PENGUINS, algorithm="apriori", min_support="15%", min_confidence="90%", target="species")
    rows = opened.sql("FROM penguins")
    assert list(opened.model().rules) == list(model.rules)
    assert any(len({each.column for each in rule.conditions}) < len(rule.conditions) for rule in model.rules)
    for rule in list(model.rules)[::7]:
        sides = (rule.conditions, rule.consequent, rule.conditions + rule.consequent)
        counts = [sum(all_hold(side, row) for row in rows) for side in sides]
        assert counts == [rule.matched, rule.concluded, rule.correct]
    sets = {frozenset(each.conditions): each for each in opened.itemsets()}
    assert all(each.length == len({condition.column for condition in key}) for key, each in sets.items())
    closed = {key for key in sets if not any(key < other and sets[other].rows == sets[key].rows for other in sets)}
    assert {frozenset(each.conditions) for each in opened.itemsets(closed=True)} == closed


def test_a_class_of_numbers_is_the_same_whether_named_at_load_or_later(kb):
    rows = [{"size": row, "price": row / 7, "class": row // 400} for row in range(1200)]
    opened = rulebase.open(kb)
    opened.load(rows, target="class")
    earlier = list(opened.mine(algorithm="apriori").rules)
    assert earlier == list(opened.mine(algorithm="apriori", target="class").rules)
    assert {c.value for rule in earlier for c in rule.consequent if c.column == "class"} == {"0", "1", "2"}
    opened.load(rows, target="price")
    assert opened.mine(algorithm="apriori").rules  # too many prices to be classes


def test_a_number_that_says_nothing_of_the_class_is_cut_into_quarters(kb):
    rows = [{"size": row, "noise": row % 4, "class": "ab"[row >= 40]} for row in range(80)]
    opened = rulebase.open(kb)
    opened.mine(rows, target="class", algorithm="apriori", min_count=1)
    singles = [each for each in opened.itemsets() if each.length == 1]
    supports = {name: [each.rows for each in singles if each.conditions[0].column == name] for name in rows[0]}
    assert supports == {"size": [40, 40], "noise": [20] * 4, "class": [40, 40]}


@pytest.mark.parametrize("options", [{"algorithm": "apriori", "min_count": 4}, {"algorithm": "armica"}])
def test_closed_and_maximal_sets_are_as_defined(kb, tmp_path, options):
    baskets = [basket for basket in random_baskets(3, 9, 40, 0.6) if basket]
    (file := tmp_path / "baskets.csv").write_text("".join(",".join(basket) + "\n" for basket in baskets))
    opened = rulebase.open(kb)
    opened.mine(file, layout="baskets", **options)

    def listed(**filters):
        return {frozenset(c.value for c in each.conditions): each.rows for each in opened.itemsets(**filters)}

    sets = listed()
    assert sets.items() <= {frozenset(items): rows for items, rows in frequent(baskets, 4).items()}.items()
    assert list(sets.values()) == sorted(sets.values(), reverse=True)
    assert listed(closed=True).keys() == {a for a in sets if not any(a < b and sets[a] == sets[b] for b in sets)}
    common = [items for items in sets if sets[items] >= 25]
    assert listed(maximal=True, min_count=25).keys() == {a for a in common if not any(a < b for b in common)} != set()
    assert listed(item="i001", min_length=2, max_length=3).keys() == {a for a in sets if "i001" in a and 1 < len(a) < 4}


def test_each_suggestion_comes_with_its_best_rule(books):
    outcome = succeed("recommend", books, "video", "CD", "tapes", *JSON)
    assert [(row["item"], row["confidence"], row["if"]) for row in outcome.json] == [
        ("BOOKS", 1, "HAS 'VIDEO'"),
        ("DVD", 4 / 7, "HAS 'CD'"),
    ]
    assert "tapes" in outcome.err
    assert [each.item[0].value for each in rulebase.open(books).recommend({"GAMES"}, limit=1)] == ["CD"]
    assert succeed("recommend", books, "tapes", *JSON).json == []


def test_a_table_suggests_only_what_is_not_known(kb):
    succeed(
        "mine",
        kb,
        PENGUINS,
        *APRIORI,
        "--min-support",
        "10%",
        "--min-confidence",
        "80%",
        "--max-length",
        2,
        "--max-consequent",
        1,
    )
    items = [row["item"] for row in succeed("recommend", kb, "flipper_length_mm=220", "island=Dream", *JSON).json]
    assert "species = 'Gentoo'" in items
    assert not any(item.startswith(("island", "flipper")) for item in items)
    assert "COL=VALUE" in fail("recommend", kb, "Gentoo")
    assert "Did you mean 'island'" in fail("recommend", kb, "islnd=Dream")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("--min-support", "2%"), "give --algorithm apriori"),
        ((*APRIORI, "--imperialists", 3), "give --algorithm armica"),
        (("--algorithm", "aprori"), "Did you mean 'apriori'"),
        (("--consequent", "BOOK"), "Did you mean 'BOOKS'"),
        ((*APRIORI, "--best-by", "lift"), "Give --min-support"),
        (("--best-by", "lift"), "Give --max-rules"),
    ],
)
def test_mistakes_are_explained(books, arguments, message):
    assert message in fail("mine", books, *arguments)


def test_a_classifier_recommends_nothing(kb):
    succeed("learn", kb, FIXTURES / "examples" / "nine.csv", "--algorithm", "ecarg")
    assert "is a classifier" in fail("recommend", kb, "a")
    assert "is a classifier" in fail("itemsets", kb)
