import pickle
from datetime import date

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

import rulebase
from rulebase.learners.registry import LEARNERS
from rulebase.sklearn import EstimatorError, RuleClassifier
from tests.commands import PENGUINS

X = np.repeat([[0.0], [1.0], [2.0]], 20, axis=0)
CODES = X[:, 0].astype(int)


@pytest.fixture(scope="module")
def penguins():
    frame = pd.read_csv(PENGUINS)
    return frame.drop(columns="species"), frame["species"]


@pytest.mark.parametrize("algorithm", LEARNERS)
def test_raw_columns_give_the_answers_of_the_saved_model(penguins, algorithm, tmp_path):
    frame, species = penguins
    options = {"max_length": 2} if algorithm in ("mmscba", "cba", "tfpc") else {}
    fitted = RuleClassifier(algorithm, threads=1, **options).fit(frame, species)
    classifier = pickle.loads(pickle.dumps(fitted))
    predicted, shares = classifier.predict(frame), classifier.predict_proba(frame)
    assert (predicted == species).mean() > 0.8
    saved = classifier.save(path := tmp_path / "kb.rulebase")
    assert (saved.reference, saved.target) == (f"{algorithm}@1", "species")
    answers = rulebase.open(path).classify(frame)
    assert predicted.tolist() == answers["prediction"].tolist()
    own = shares[np.arange(len(frame)), classifier.classes_.searchsorted(predicted)]
    assert own == pytest.approx(answers["probability"].to_numpy(float), abs=3e-4)
    assert shares.sum(axis=1) == pytest.approx(1)


def test_pandas_polars_and_learn_find_the_same_rules(penguins, tmp_path):
    frame, species = penguins
    polars = pl.read_csv(PENGUINS, null_values="NA")
    shuffled_index = frame.set_axis(np.random.default_rng(0).permutation(len(frame)))
    from_pandas = RuleClassifier().fit(shuffled_index, species)
    from_polars = RuleClassifier().fit(polars.drop("species").lazy(), polars["species"])
    learned = rulebase.open(tmp_path / "kb.rulebase").learn(PENGUINS, target="species", missing="NA")
    assert from_pandas.model_.rules == from_polars.model_.rules == learned.rules
    assert from_pandas.predict(polars.drop("species")).tolist() == from_polars.predict(frame).tolist()


@pytest.mark.parametrize("library", [pd.DataFrame, pl.DataFrame, lambda cells: list(zip(*cells.values(), strict=True))])
def test_each_type_of_column_can_decide(library):
    pairs = {
        "flag": (True, False),
        " Odd 'name' ": ("it's", 'a "b"'),
        "number": (None, 1.5),
        "word": (None, "word"),
        "day": (date(2024, 1, 1), date(2024, 1, 9)),
    }
    labels = list(range(len(pairs) + 1)) * 20  # Each column marks one class.
    rows = library({name: [pair[label != at] for label in labels] for at, (name, pair) in enumerate(pairs.items())})
    assert RuleClassifier(threads=1).fit(rows, labels).predict(rows).tolist() == labels


@pytest.mark.parametrize(
    "labels",
    [
        np.array([10, -1, 2], np.int8),
        np.array([1.0, 2.0, 1e6]),
        np.array([True, False, True]),
        np.array([2**62, 2**62 + 1, 0]),
        np.array(["Yes", "yes", "YES"]),
        np.array(["", "?", "NA"]),
        np.array(["a", " a", "e\u0301"], object),
        np.array(["1", "01", "1.0"]),
    ],
)
def test_labels_come_back_in_their_own_type(labels):
    predicted = RuleClassifier(threads=1).fit(X, labels[CODES]).predict(X)
    assert (predicted.tolist(), predicted.dtype) == (labels[CODES].tolist(), labels.dtype)


@pytest.mark.parametrize("dtype", ["Int64", "category"])
def test_pandas_labels_stay_whole_numbers(dtype):
    assert RuleClassifier(threads=1).fit(X, pd.Series(CODES, dtype=dtype)).predict(X).dtype.kind == "i"


def test_columns_may_bear_the_names_that_it_adds():
    frame = pd.DataFrame({"class": X[:, 0], "sample_weight": 1.0})
    classifier = RuleClassifier(threads=1).fit(frame, CODES, sample_weight=np.full(60, 2))
    assert classifier.predict(frame).tolist() == CODES.tolist()
    assert [column.name for column in classifier.model_.columns] == ["class", "sample_weight"]


@pytest.mark.parametrize("algorithm", ["compact", "scorecard"])
def test_weights_move_the_answer(algorithm):
    rows, labels = np.zeros((60, 1)), np.array([1] * 30 + [5] * 20 + [9] * 10)
    weighted = RuleClassifier(algorithm, threads=1).fit(
        rows, labels, sample_weight=np.select([labels == 9, labels == 5], [9, 1])
    )
    assert weighted.predict(rows[:1]) == [9]
    assert weighted.predict_proba(rows[:1])[0] == pytest.approx([0, 20 / 110, 90 / 110], abs=0.05)
    for options in ({}, {"class_weight": {9: 20}}, {"cost": {(9, 1): 20, (9, 5): 20}}):
        assert RuleClassifier(algorithm, threads=1, **options).fit(rows, labels).predict(rows[:1]) == [
            9 if options else 1
        ]


def test_columns_by_position_and_load_options():
    rows = np.column_stack([X[:, 0], np.where(CODES == 2, -999, X[:, 0])])
    model = RuleClassifier(ignore=[0], categorical=[-1], missing=["-999"]).fit(rows, CODES).model_
    assert [(column.name, column.values) for column in model.columns] == [("x1", ("0", "1"))]


def test_a_search_tunes_any_option_inside_a_pipeline(penguins):
    keep = make_column_transformer(("drop", ["year"]), remainder="passthrough", verbose_feature_names_out=False)
    pipeline = make_pipeline(keep.set_output(transform="pandas"), RuleClassifier(threads=1))
    grid = [
        {"ruleclassifier__max_rules": [0]},
        {"ruleclassifier__algorithm": ["cba"], "ruleclassifier__min_support": [0.05, 0.9]},
    ]
    search = GridSearchCV(pipeline, grid, cv=2, error_score="raise").fit(*penguins)
    assert search.best_params_ == {"ruleclassifier__algorithm": "cba", "ruleclassifier__min_support": 0.05}
    assert search.best_score_ > 0.8 > 0.5 > search.cv_results_["mean_test_score"][0]
    best = clone(search.best_estimator_[-1])
    assert repr(best) == "RuleClassifier(algorithm='cba', min_support=0.05, threads=1)"


@pytest.mark.parametrize(
    ("options", "arguments", "message"),
    [
        ({"algorithm": "compcat"}, {}, "Did you mean 'compact'"),
        ({"max_rule": 3}, {}, "does not use --max-rule"),
        ({"ignore": [4]}, {}, "4 is no column"),
        ({"algorithm": "cba"}, {"sample_weight": np.ones(60)}, "cba does not use sample_weight"),
        ({}, {"sample_weight": CODES - 1}, "negative"),
        ({}, {"y": ["a", "b", None] * 20}, "y has missing values"),
        ({}, {"y": pd.Series(["a", "b", None] * 20)}, "y has missing values"),
    ],
)
def test_a_mistake_is_named_and_leaves_no_stale_rules(options, arguments, message):
    classifier = RuleClassifier(threads=1).fit(X, CODES).set_params(**options)
    with pytest.raises(EstimatorError, match=message):
        classifier.fit(X, **{"y": CODES} | arguments)
    with pytest.raises(NotFittedError):
        classifier.predict(X)


def test_saving_adds_versions_and_spares_hand_work(tmp_path):
    classifier, kb = RuleClassifier(threads=1).fit(X, CODES), rulebase.open(tmp_path / "kb.rulebase")
    assert [classifier.save(kb.path, "mine").version for _ in range(2)] == [1, 2]
    assert "does not measure its accuracy" in kb.report()
    (rules := tmp_path / "hand.rules").write_text("IF x0 > 1 THEN class = 'big'\n")
    kb.import_rules(rules, model="hand")
    with pytest.raises(rulebase.RulebaseError, match="by hand"):
        classifier.save(kb.path, "hand")
    assert classifier.save(kb.path, "hand", replace=True).version == 2


def test_a_32_bit_array_is_read_as_it_prints():
    X, y = np.repeat([[0.1], [0.2], [0.3], [0.4]], 10, axis=0), np.repeat([0, 0, 1, 1], 10)
    fitted = RuleClassifier().fit(X, y)
    assert RuleClassifier().fit(X.astype(np.float32), y).model_.rules == fitted.model_.rules
    assert fitted.predict(X.astype(np.float32)).tolist() == y.tolist()
