import shutil

import pytest

from tests.commands import PENGUINS, succeed


@pytest.fixture(scope="session")
def learned(tmp_path_factory):
    path = tmp_path_factory.mktemp("learned") / "kb.rulebase"
    succeed("learn", path, PENGUINS, "--target", "species", "--missing", "NA", "--algorithm", "ecarg2")
    return path


@pytest.fixture
def kb(learned, tmp_path):
    """The penguins, with one model: ecarg2."""
    return shutil.copy(learned, tmp_path / "kb.rulebase")


@pytest.fixture
def write(tmp_path):
    def write_file(name, text):
        (tmp_path / name).write_text(text, encoding="utf-8", newline="")
        return tmp_path / name

    return write_file
