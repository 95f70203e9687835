"""Makes docs/report.png. Run it as `python -m tests.report.screenshot`."""

from pathlib import Path
from tempfile import TemporaryDirectory

import rulebase
from tests.commands import PENGUINS
from tests.report.browser import chromium

PICTURE = Path(__file__).parents[2] / "docs" / "report.png"
PENGUIN = {
    "island": "Dream",
    "bill_length_mm": "49.5",
    "bill_depth_mm": "18.4",
    "flipper_length_mm": "196",
    "body_mass_g": "3750",
    "sex": "female",
    "year": "2008",
}

if __name__ == "__main__":
    with TemporaryDirectory() as folder, chromium() as browser:
        kb = rulebase.open(Path(folder) / "penguins.rulebase")
        model = kb.learn(PENGUINS, target="species", missing="NA")
        kb.report(output=(report := Path(folder) / "penguins.html"))
        page = browser.new_page(viewport={"width": 1280, "height": 900})
        page.goto(report.as_uri())
        for column in model.inputs:
            field = page.get_by_label(column.name, exact=True)
            (field.fill if column.kind.ordered else field.select_option)(PENGUIN[column.name])
        page.get_by_role("button", name="Classify").click()
        page.screenshot(path=PICTURE, full_page=True)
    print(f"Wrote {PICTURE}: {PICTURE.stat().st_size:,} bytes")
