import os

import pytest

import rulebase
from tests.commands import PENGUINS
from tests.report.browser import CHROMIUM, chromium


@pytest.fixture(scope="package")
def tab():
    if not CHROMIUM:
        stop = pytest.fail if os.environ.get("RULEBASE_ALL_ENGINES") == "1" else pytest.skip
        stop("chromium is not installed: put it on PATH, or name it in RULEBASE_CHROMIUM")
    with chromium() as browser:
        yield browser.new_page()


@pytest.fixture
def show(tab, tmp_path):
    """Opens HTML as a local file. No page may log an error, open a dialog or ask for anything further."""
    faults, opened = [], []
    listeners = {
        "pageerror": lambda error: faults.append(error),
        "console": lambda message: faults.append(message.text),
        "dialog": lambda dialog: (faults.append(dialog.message), dialog.dismiss()),
        "request": lambda request: request.url in opened or faults.append(request.url),
    }
    for event, listener in listeners.items():
        tab.on(event, listener)

    def show_page(html):
        path = tmp_path / f"{len(opened)}.html"
        path.write_text(html, encoding="utf-8", newline="")
        opened.append(path.as_uri())
        tab.goto(opened[-1])
        return tab

    yield show_page
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert not faults


@pytest.fixture(scope="package")
def penguins(tmp_path_factory):
    kb = rulebase.open(tmp_path_factory.mktemp("penguins") / "penguins.rulebase", threads=1)
    kb.load(PENGUINS, target="species", missing="NA")
    kb.learn(algorithm="ecarg2")
    return kb
