"""What a person may write, and what they are told about a mistake."""

import json
import random
from contextlib import suppress

import pytest

from rulebase.api.rule_files import rule_language
from rulebase.errors import RulebaseError
from rulebase.inference.decide import decide
from rulebase.model.columns import Column, Kind
from rulebase.model.conditions import Condition, Op
from rulebase.model.json_form import model_json
from rulebase.model.language.parse import parse_model, parse_rules
from rulebase.model.language.printer import model_lines
from rulebase.model.language.syntax import RuleError
from rulebase.model.model import Strategy
from tests.random_models import random_cases, random_model

COLUMNS = (
    Column("outlook", Kind.TEXT, ("rainy", "sunny"), {"Sun": "sunny"}),
    Column("humidity", Kind.NUMBER),
    Column("day", Kind.DATE),
    Column("seen", Kind.TIMESTAMP),
    Column("grade", Kind.TEXT, ("1", "007")),
    Column("capital-gain", Kind.NUMBER),
)


def read(text):
    return parse_rules(text, COLUMNS, "play", ("no", "yes"))


def test_rules_need_no_header():
    model = parse_model(
        """IF outlook = 'sunny' AND humidity > 75 THEN play = 'no'
           IF "wind (km/h)" > 40 AND outlook IN ('rainy', 'snow', 'Sunny') THEN play = 'no'
           IF since IS KNOWN AND since < '2024-01-31' THEN play = 'no'
           ELSE play = 'yes'"""
    )
    assert [(each.name, each.kind, each.values) for each in model.columns] == [
        ("outlook", Kind.TEXT, ("sunny", "rainy", "snow")),
        ("humidity", Kind.NUMBER, ()),
        ("wind (km/h)", Kind.NUMBER, ()),
        ("since", Kind.DATE, ()),
    ]
    assert (model.target, model.classes, [rule.id for rule in model.rules]) == ("play", ("no", "yes"), [1, 2, 3])
    assert decide(model, {"outlook": "snow", "wind (km/h)": 41.0}).rule.id == 2


def test_points_make_a_scorecard():
    model = parse_model(
        "START risk = 'low' POINTS 3\nIF age > 60 THEN risk = 'high' POINTS +2\nIF bmi > 30 THEN risk = 'high' POINTS 2"
    )
    assert model.strategy is Strategy.WEIGHTED_SUM
    assert [decide(model, {"age": 70.0, "bmi": bmi}).prediction for bmi in (20.0, 35.0)] == ["low", "high"]


@pytest.mark.parametrize(
    ("written", "conditions"),
    [
        ("OUTLOOK == 'Sun'", [("outlook", "=", "sunny")]),
        ("outlook <> 'RAINY'", [("outlook", "!=", "rainy")]),
        ("humidity between -1.5 and 1e2", [("humidity", ">=", -1.5), ("humidity", "<=", 100.0)]),
        ("humidity is not null and\n  day is null", [("humidity", "is known"), ("day", "is missing")]),
        ("seen>='2024-01-31'", [("seen", ">=", "2024-01-31 00:00:00")]),
        ("seen < '2024-01-31T08:30'", [("seen", "<", "2024-01-31 08:30:00")]),
        ("grade not in (1.0, 007)", [("grade", "not in", ("1", "007"))]),
        ("capital-gain>-5", [("capital-gain", ">", -5.0)]),
        ("TRUE", []),
    ],
)
def test_other_spellings(written, conditions):
    [rule] = read(f"\ufeffif {written}\r\nthen Play = 'Yes'\r\n")
    assert rule.label == "yes"
    assert rule.conditions == tuple(Condition(name, Op(op), *value) for name, op, *value in conditions)


def test_comments_go_to_the_rule_below_or_beside_them():
    model = parse_model(
        "# About\n\n-- above\n--: dropped\nIF a = '-- # no' THEN b = 'x' # beside\n\n-- last\nELSE b = 'y'\n-- end"
    )
    assert (model.comment, model.rules[0].comment, model.default.comment) == ("About\nend", "above\nbeside", "last")
    assert model.rules[0].conditions[0].value == "-- # no"


@pytest.mark.parametrize(
    ("line", "at", "advice"),
    [
        ("IF outlok = 'sunny' THEN play = 'no'", "outlok", "Did you mean 'outlook'?"),
        ("IF outlook = 'suny' THEN play = 'no'", "'suny'", "Did you mean 'sunny'?"),
        ("IF outlook = sunny THEN play = 'no'", "sunny", "Did you mean 'sunny'?"),
        ("IF outlook = \"sunny\" THEN play = 'no'", '"sunny"', "single quotes"),
        ("IF outlook = ‘O’Neil’ THEN play = 'no'", "‘", "plain quotes"),
        ("IF (humidity > 1) THEN play = 'no'", "(", "no parentheses"),
        ("IF NOT humidity > 1 THEN play = 'no'", "NOT", "NOT IN"),
        ("IF 3 < humidity <= 9 THEN play = 'no'", "3", "For a range"),
        ("IF humidity > 1,000 THEN play = 'no'", ",", "thousands"),
        ("IF day > DATE '2024-01-31' THEN play = 'no'", "'2024", "Leave out the word DATE"),
        ("IF humidity > 1 THEN 'no'", "'no'", "Name what is concluded"),
        ("IF humidity > 1 THEN play = 'no';", ";", "semicolon"),
        ("IF humidity > 1 THEN play = 'no' ELSE play = 'yes'", "ELSE", "line break"),
        ("IF humidity > 1 THEN play = 'no' — a note", "—", "plain hyphens"),
        ("ELSE IF humidity > 1 THEN play = 'no'", "IF", "Remove the ELSE"),
        ("IF outlook = '?' THEN play = 'no'", "'?'", "IS MISSING"),
        ("IF outlook = NULL THEN play = 'no'", "NULL", "IS MISSING"),
        ("IF outlook > 'sunny' THEN play = 'no'", ">", "no order"),
        ("IF outlook HAS 'sunny' THEN play = 'no'", "outlook", "basket"),
        ("IF humidity > 'high' THEN play = 'no'", "'high'", "holds numbers"),
        ("IF humidity > 75% THEN play = 'no'", "75%", "not a number"),
        ("IF humidity > 1e999 THEN play = 'no'", "1e999", "too large"),
        ("IF humidity IN (1,000) THEN play = 'no'", "000", "thousands"),
        ("IF day > 2024-01-31 THEN play = 'no'", "2024", "single quotes"),
        ("IF day > '2024-02-30' THEN play = 'no'", "'2024", "'2024-12-31'"),
        ("IF humidity > 1 OR day IS KNOWN THEN play = 'no'", "OR", "two rules"),
        ("IF humidity > 1 THNE play = 'no'", "THNE", "Did you mean THEN?"),
        ("IFF humidity > 1 THEN play = 'no'", "IFF", "Did you mean IF?"),
        ("IF humidity > 1 THEN play = 'no", "'no", "never closed"),
        ("IF humidity > 1 THEN play = 'noo'", "'noo'", "Did you mean 'no'?"),
        ("IF humidity > 1 THEN paly = 'no'", "paly", "Did you mean play?"),
        ("IF humidity > 1 THEN play != 'no'", "play", "one class"),
        ("IF play = 'no' THEN play = 'no'", "play", "cycle"),
        ("IF humidity > 1 THEN play = 'no' [probability 2]", "2", "between 0 and 1"),
        ("IF humidity > 1 THEN play = 'no' [first]", "first", "such as r3"),
        ("IF outlook = U&'\\D800' THEN play = 'no'", "U&", "backslash"),
    ],
)
def test_a_mistake_has_its_line_its_column_and_advice(line, at, advice):
    with pytest.raises(RuleError) as caught:
        read(f"-- fine\nIF humidity > 1 THEN play = 'no'\n{line}\n")
    assert (caught.value.line, caught.value.column) == (3, line.index(at) + 1)
    assert advice in caught.value.reason


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("", "no rules"),
        ("IF a > 1 THEN", "stops short"),
        ("ELSE y = 'a'\nELSE y = 'b'", "already one ELSE, on line 1"),
        ("STRATEGY first_mach\nELSE y = 'a'", "Did you mean 'first_match'?"),
        ("COLUMN a NUMBR\nELSE y = 'a'", "Did you mean 'number'?"),
        ("COLUMN a NUMBER NOTATION ']'\nELSE y = 'a'", "decimal mark"),
        ("COLUMN a NUMBER\nIF b > 1 THEN y = 'a'", "COLUMN b NUMBER"),
        ("STRATEGY first_match\nIF a > 1 THEN y = 'a' POINTS 2", "no weight"),
        ("IF a > 1 AND a = 'x' THEN y = 'a'", "holds numbers"),
        ("ELSE y = 'a'\nEND", "none is open"),
        ("IF a > 1 THEN b = 'x'\nIF b = 'x' THEN y = 'a'", "here are b and y"),
        ("IF a > 1 THEN y = 'a' POINTS -2", "Add an ELSE"),
    ],
)
def test_mistakes_in_a_whole_file(text, advice):
    with pytest.raises(RulebaseError) as caught:
        parse_model(text)
    assert advice in str(caught.value)


@pytest.mark.parametrize("end", ["\r\n", "\r", "\v", "\f", "\x85", "\u2028", "\u2029"])
def test_a_comment_ends_where_a_word_processor_ends_the_line(end):
    model = parse_model(end.join(["-- why", "IF a > 1 THEN y = 'x'", "ELSE y = 'z'"]))
    assert ([rule.comment for rule in model.rules], model.default.label) == (["why"], "z")


def test_a_word_processors_signs_mean_what_was_typed():
    typeset = "IF\xa0“a b”\u200b ≥ –3 AND c ≠ ‘x -- y’ AND d ≤ −.5 AND e = 'it’s ≥ ‘1’' THEN y = ‘no’\n\x1a"
    typed = """IF "a b" >= -3 AND c != 'x -- y' AND d <= -.5 AND e = 'it’s ≥ ‘1’' THEN y = 'no'"""
    assert parse_model(typeset) == parse_model(typed)
    assert [each.value for each in parse_model(typeset).rules[0].conditions] == [-3, "x -- y", -0.5, "it’s ≥ ‘1’"]


def test_true_and_false_need_no_quotes():
    model = parse_model("COLUMN windy TEXT ('false', 'true')\nIF windy = TRUE THEN play = FALSE")
    assert (model.rules[0].conditions[0].value, model.rules[0].label) == ("true", "FALSE")


@pytest.mark.parametrize(("a", "b", "expected"), [(0, 0, "low"), (1, 0, "high"), (0, 1, "low"), (1, 1, "low")])
def test_points_below_zero_count_against_a_class_and_else_wins_a_tie(a, b, expected):
    text = "IF a = 1 THEN risk = 'high' POINTS 2\nIF b = 1 THEN risk = 'high' POINTS -2\nELSE risk = 'low'"
    for model in (parse_model(text), parse_model(f"START risk = 'low' POINTS 0\n{text}")):
        assert decide(model, {"a": a, "b": b}).prediction == expected
        assert parse_model("\n".join(model_lines(model))).classes == model.classes


def mutated(rng, text):
    pieces = text.replace("\n", " \n ").split(" ")
    extras = [
        "(",
        ")",
        "[",
        "]",
        ",",
        "'",
        '"',
        "...",
        "@",
        "-1",
        "1e400",
        "0",
        "U&'\\",
        "\n",
        "END",
        "MODEL",
        "HAS",
        "''",
    ]
    for _ in range(rng.randint(1, 3)):
        place = rng.randrange(len(pieces))
        pieces[place : place + rng.randint(0, 2)] = [rng.choice(rng.choice([pieces, extras]))][: rng.randint(0, 3)]
    return " ".join(pieces)


def damaged(rng, value):
    if isinstance(value, dict | list) and value and rng.random() < 0.85:
        key = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
        value[key] = damaged(rng, value[key])
        return value
    return rng.choice([None, True, -1, 10**400, 0.5, float("nan"), "", "r1", "\ud800", "in", [], [[]], {}, {"a": None}])


def test_any_input_gives_a_working_model_or_a_clear_error():
    rng, accepted = random.Random(1), 0
    for _ in range(80):
        model = random_model(rng, rule_count=3, chained=rng.random() < 0.3)
        printed, as_json = "\n".join(model_lines(model)), json.dumps(model_json(model))
        texts = [mutated(rng, printed) for _ in range(8)] + [
            json.dumps(damaged(rng, json.loads(as_json))) for _ in range(6)
        ]
        for given in (*texts, rng.randbytes(40).decode("latin-1"), as_json[: rng.randrange(len(as_json))]):
            result = None
            with suppress(RulebaseError), rule_language(given, "fuzz") as text:
                result = parse_model(text)
            if result:
                accepted += 1
                assert list(model_lines(parse_model("\n".join(model_lines(result))))) == list(model_lines(result))
                for case in random_cases(rng, result, 2):
                    assert decide(result, case).prediction in (*result.classes, None)
    assert 100 < accepted < 1500


@pytest.mark.parametrize(
    "text", ["'" * 100_001, "(" * 100_000, "IF " + "a-" * 50_000, "1e+" * 30_000, '{"a":' * 50_000], ids=len
)
def test_long_nonsense_is_refused_briefly(text):
    with pytest.raises(RulebaseError) as caught, rule_language(text, "") as rules:
        parse_model(rules)
    assert len(str(caught.value)) < 600
