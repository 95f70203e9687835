import signal

import pytest

from rulebase.database import Database

# A run started in the background inherits an ignored SIGINT, and would pass that on to the commands under test.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def db():
    with Database() as database:
        yield database
