"""Opening a report in headless Chromium, and using its form as a reader would."""

import os
import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from rulebase.model.columns import Kind, spell
from rulebase.model.html import visible

_PROGRAMS = ("chromium-headless-shell", "chromium", "chromium-browser")  # The first loads a page in half the time.
CHROMIUM = os.environ.get("RULEBASE_CHROMIUM") or next(filter(None, map(shutil.which, _PROGRAMS)), None)

_QUIET = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
]

# It finds fields by their labels and choices by their text, and reads back only what the page shows.
_FILL_AND_READ = """cases => cases.map(entries => {
    const form = document.querySelector("#try form");
    for (const title of form.querySelectorAll(".field label, legend")) {
        const entry = new Map(entries).get(title.textContent);
        const offered = (text, texts) => texts.includes(text) ? text : "(anything else)";
        if (!title.control) {
            const boxes = [...title.parentNode.querySelectorAll("input")];
            const texts = boxes.map(box => box.nextElementSibling.textContent);
            boxes.forEach((box, at) => box.checked = (entry ?? []).some(item => offered(item, texts) === texts[at]));
        } else if (title.control.options) {
            const texts = [...title.control.options].map(option => option.textContent);
            title.control.selectedIndex = entry === null ? 0 : texts.indexOf(offered(entry, texts));
        } else {
            title.control.value = entry ?? "";
        }
    }
    form.dispatchEvent(new Event("input"));
    const card = [...document.querySelectorAll(".verdict")].at(-1);
    const marked = [...document.querySelectorAll(".rules")].at(-1).querySelectorAll(".deciding");
    return card && {
        prediction: card.querySelector(".outcome .label")?.textContent ?? null,
        probability: card.dataset.probability ? Number(card.dataset.probability) : null,
        rule: card.dataset.rule || null,
        highlighted: [...marked].map(row => row.dataset.rule),
    };
})"""


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=_QUIET)


def form_answers(page, model, cases):
    """What the form shows for each case, or None where it gives no answer. Text is typed as it is."""

    def typed(column, cell):
        if cell is None:
            return None
        return sorted(map(visible, cell)) if column.kind is Kind.BASKET else visible(spell(cell))

    entries = [[[visible(column.name), typed(column, case[column.name])] for column in model.inputs] for case in cases]
    return page.evaluate(_FILL_AND_READ, entries)
