import shutil

import pytest

import rulebase
from tests.commands import PENGUINS

BY_HAND = """-- A field key

IF flipper_length_mm > 206 THEN species = 'Gentoo'
-- long bills
IF bill_length_mm > 43 THEN species = 'Chinstrap'
ELSE species = 'Adelie'
"""


@pytest.fixture(scope="session")
def key_file(tmp_path_factory):
    kb = rulebase.open(tmp_path_factory.mktemp("editing") / "kb.rulebase")
    kb.load(PENGUINS, target="species")
    kb.import_rules(text=BY_HAND, model="key")
    return kb.path


@pytest.fixture
def kb(key_file, tmp_path):
    """The penguins, and a hand-written model of them called `key`."""
    return rulebase.open(shutil.copy(key_file, tmp_path))


@pytest.fixture
def empty(tmp_path):
    return rulebase.open(tmp_path / "empty.rulebase")


@pytest.fixture(scope="session")
def birds():
    """The same rows, read without rulebase."""
    import pandas

    return pandas.read_csv(PENGUINS)
