// Sorting and filtering a table of rules. The default stays at the foot.

function startTable(section) {
  const body = section.querySelector("tbody");
  const rows = [...body.rows];
  const heads = [...section.querySelectorAll("thead th")];
  const [search, classes, count] = ["input", "select", "output"].map((tag) => section.querySelector(`.filters ${tag}`));

  function sortBy(head) {
    const opposite = { ascending: "descending", descending: "ascending" }[head.getAttribute("aria-sort")];
    const order = opposite ?? head.firstElementChild.dataset.first;
    for (const each of heads) each.removeAttribute("aria-sort");
    head.setAttribute("aria-sort", order);

    const cell = (row) => row.cells[head.cellIndex];
    const isText = head.cellIndex === 2;
    const known = (row) => isText || "value" in cell(row).dataset;
    const compare = isText
      ? (one, other) => one.textContent.localeCompare(other.textContent, "en", { numeric: true })
      : (one, other) => one.dataset.value - other.dataset.value;
    const sign = order === "ascending" ? 1 : -1;
    const sorted = rows.filter(known).sort((one, other) => sign * compare(cell(one), cell(other)));
    body.append(...sorted, ...rows.filter((row) => !known(row)));
  }

  function filter() {
    const words = search.value.toLowerCase().split(/\s+/);
    const label = classes?.value ? classes.selectedOptions[0].textContent : null;
    for (const row of rows) {
      const [name, conditions, conclusion] = [...row.cells].map((cell) => cell.textContent);
      const text = `${name} ${conditions} ${conclusion}`.toLowerCase();
      row.hidden = !words.every((word) => text.includes(word)) || (label !== null && conclusion !== label);
    }
    const shown = rows.filter((row) => !row.hidden).length;
    count.value = shown < rows.length ? `${shown} of ${rows.length}` : "";
  }

  for (const head of heads) head.firstElementChild.addEventListener("click", () => sortBy(head));
  section.querySelector(".filters").addEventListener("input", filter);
}

document.querySelectorAll(".rules").forEach(startTable);
