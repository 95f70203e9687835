import pytest

from rulebase.database import Database


@pytest.fixture
def db():
    with Database() as database:
        yield database
