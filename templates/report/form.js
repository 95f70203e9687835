// The form: reading its fields, and showing the answer. Text only ever goes in as text nodes.

const MOST_SCORES = 6;
const ANYTHING_ELSE = Symbol("a value that no rule names");

class Unreadable extends Error {}

/** Only spellings that `classify` reads in the same way: no codes such as 007, and nothing that would be rounded. */
function readNumber(text, { decimalComma, missingNumbers }) {
  const [, digits] = /^[+-]?((?:0|[1-9]\d{0,14})(?:\.\d*)?|\.\d+)(?:e[+-]?\d{1,3})?$/i.exec(text) ?? [];
  const number = Number(text);
  if (!digits || !Number.isFinite(number) || (number === 0 && Number(digits) !== 0)) {
    throw new Unreadable("Write a plain number, such as 1250 or 3.5.");
  }
  if (decimalComma && /^[1-9]\d{0,2}\.\d{3}$/.test(digits)) {
    throw new Unreadable(`That point may mark thousands. Write ${digits.replace(".", "")} or ${digits}0.`);
  }
  return missingNumbers.includes(number) ? null : number;
}

function readDate(text) {
  const day = /^(?!0000)\d{4}-\d\d-\d\d$/.test(text) && new Date(`${text}T00:00:00Z`).toJSON();
  if (!day || !day.startsWith(text)) throw new Unreadable("Write the date as 2024-12-31.");
  return text;
}

/** Spelled as the rules spell a time, so that the two compare as text. */
function readTime(text) {
  const found = /^((?:[01]\d|2[0-3]):[0-5]\d)(?:(:[0-5]\d)(?:\.(\d{1,6}))?)?$/.exec(text);
  if (!found) throw new Unreadable("Write the time as 13:05 or 13:05:00.");
  const [, minute, second = ":00", fraction = "0"] = found;
  return minute + second + (Number(fraction) ? `.${fraction.padEnd(6, "0")}` : "");
}

function readTimestamp(text) {
  const [, day, time = "00:00"] = /^([^ T]*)(?:[ T](.*))?$/s.exec(text);
  return `${readDate(day)} ${readTime(time)}`;
}

const READERS = { number: readNumber, date: readDate, time: readTime, timestamp: readTimestamp };

function readField(field, control) {
  const chosen = (place) => field.choices[place] ?? ANYTHING_ELSE;
  if (field.kind === "basket") {
    const items = [...control.querySelectorAll(":checked")].map((box) => chosen(box.value));
    return items.length ? items : null;
  }
  const text = control.value.trim();
  if (!text) return null;
  if (field.kind === "text") return chosen(text);
  return field.missing.includes(text) ? null : READERS[field.kind](text, field);
}

/** The case, or null if a field cannot be read. */
function readCase(fields) {
  const cells = new Map();
  fields.forEach((field, place) => {
    const control = document.getElementById(`field-${place}`);
    let problem = "";
    try {
      cells.set(field.column, readField(field, control));
    } catch (error) {
      if (!(error instanceof Unreadable)) throw error;
      problem = error.message;
    }
    control.setAttribute("aria-invalid", Boolean(problem));
    document.getElementById(`${control.id}-problem`)?.replaceChildren(problem);
  });
  return cells.size === fields.length ? cells : null;
}

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

function percent(share) {
  const text = `${(100 * share).toFixed(1)}%`;
  return { "100.0%": share < 1 ? ">99.9%" : "100%", "0.0%": share > 0 ? "<0.1%" : "0%" }[text] ?? text;
}

const ruleName = (id) => (id === 0 ? "default" : `r${id}`);
const classLabel = (model, label) => element("bdi", `label hue${label % 8}`, model.classTexts[label]);

function reason(model, { id, body, scores }) {
  if (id === null) return ["No rule matches."];
  if (id === 0) return [scores.size ? "No rule for this class matches, yet it scores highest." : "No rule matches."];
  const conditions = body.map((place) => model.conditions[place][3]).join(" and ") || "always";
  return [element("b", "", `${scores.size ? "Its heaviest rule is" : "Rule"} ${ruleName(id)}: `), conditions];
}

function scoreList(model, scores) {
  const best = [...scores].sort((one, other) => other[1] - one[1]).slice(0, MOST_SCORES);
  const rounded = (score) => score.toLocaleString("en", { maximumSignificantDigits: 6 });
  const lines = best.map(([label, score]) => element("li", "", classLabel(model, label), rounded(score)));
  return element("ul", "scores", ...lines);
}

function verdict(model, decision) {
  const { id, label, probability, scores } = decision;
  const card = element(
    "div",
    "verdict",
    element("small", "", element("bdi", "", model.targetText)),
    element(
      "p",
      "outcome",
      label === null ? element("span", "test", "No decision") : classLabel(model, label),
      element("span", "chance", probability === null ? "" : `${percent(probability)} likely`),
    ),
    element("p", "reason", ...reason(model, decision)),
    scores.size ? scoreList(model, scores) : "",
  );
  Object.assign(card.dataset, { rule: id === null ? "" : ruleName(id), probability: probability ?? "" });
  return card;
}

function highlight(decisions) {
  for (const section of document.querySelectorAll(".rules")) {
    const { id = null, voters = [], scores } = decisions[section.dataset.link] ?? {};
    const voted = new Set(voters.map((rule) => ruleName(rule.id)));
    const deciding = id === null || (id === 0 && scores.size) ? null : ruleName(id);
    for (const row of section.querySelectorAll("tr[data-rule]")) {
      row.classList.toggle("voted", voted.has(row.dataset.rule));
      row.classList.toggle("deciding", row.dataset.rule === deciding);
    }
    // Within the table only: moving the page would take the form from under the reader's hands.
    const [box, row] = [section.querySelector(".scroll"), section.querySelector(".deciding")];
    if (row) box.scrollTop = row.offsetTop - box.clientHeight / 2;
  }
}

function startForm(form) {
  const { fields, chain } = JSON.parse(document.getElementById("model").textContent);
  const show = (decisions, ...parts) => {
    highlight(decisions);
    document.getElementById("answer").replaceChildren(...parts);
  };
  const refuse = (why) => show([], element("p", "caution", why));

  function classify(event) {
    if (event.type === "submit") event.preventDefault();
    const cells = readCase(fields);
    if (!cells) return refuse("Correct the marked field to get an answer.");
    const decisions = decideChain(chain, cells);
    if (!decisions) {
      return refuse(
        "This page cannot answer this case. It carries only the start of a very long list, and none of those " +
          "rules matches. Ask whoever sent this report to classify it.",
      );
    }
    const unknown = [...cells.values()].filter((cell) => cell === null).length;
    const note = element("p", "aside", `${unknown} of ${fields.length} values taken as unknown.`);
    return show(decisions, ...decisions.map((each, link) => verdict(chain[link], each)), unknown ? note : "");
  }

  form.addEventListener("input", classify);
  form.addEventListener("submit", classify);
  form.addEventListener("reset", () => {
    for (const control of form.querySelectorAll("[aria-invalid]")) control.removeAttribute("aria-invalid");
    for (const problem of form.querySelectorAll(".problem")) problem.replaceChildren();
    show([]);
  });
}

document.querySelectorAll("#try form").forEach(startForm);
