// Sorts, filters and pages the tables that table.lua writes. Cells only ever become textContent.
"use strict";

const collator = new Intl.Collator("en", {numeric: true});
const INFINITIES = {"inf": Infinity, "-inf": -Infinity};

// What a cell sorts by, or null for one that is missing or NaN. A Number has too few digits for a
// 64-bit integer.
function keyOf(text, isNumber) {
  if (text === "" || (isNumber && text === "nan")) return null;
  if (!isNumber) return text;
  return /^-?\d{16,}$/.test(text) ? BigInt(text) : INFINITIES[text] ?? Number(text);
}

// Ties keep their order, and cells without a key go last either way.
function sorted(lines, column, isNumber, sign) {
  const compare = isNumber ? (a, b) => (a > b) - (a < b) : collator.compare;
  return lines
    .map(line => ({line, key: keyOf(line.split("\t", column + 1)[column], isNumber)}))
    .sort(({key: a}, {key: b}) =>
      a === null || b === null ? (a === null) - (b === null) : sign * compare(a, b))
    .map(row => row.line);
}

function animate(section) {
  const page = Number(section.dataset.page);
  const headings = [...section.querySelectorAll("th")];
  const turners = section.querySelectorAll("[data-turn]");
  const filter = section.querySelector("input"), place = section.querySelector("output");
  const original = section.querySelector(".rows").textContent.split("\n").slice(0, -1);
  let ordered = original, matching = original, first = 0;

  function startOf(turn) {
    const last = Math.max(Math.ceil(matching.length / page) - 1, 0) * page;
    const start = {first: 0, back: first - page, on: first + page, last}[turn];
    return Math.max(0, Math.min(start, last));
  }

  function showFrom(start) {
    first = start;
    const body = section.querySelector("tbody"), shown = matching.slice(first, first + page);
    body.replaceChildren();
    for (const line of shown) {
      const row = body.insertRow();
      line.split("\t").forEach((textContent, i) =>
        Object.assign(row.insertCell(), {textContent, className: headings[i].className}));
    }
    for (const button of turners) button.disabled = startOf(button.dataset.turn) === first;
    if (place)
      place.textContent = shown.length === 0 ? "no row matches"
        : `${first + 1} to ${first + shown.length} of ${matching.length}`;
  }

  function applyFilter() {
    const wanted = filter?.value.toLowerCase();
    matching = wanted ? ordered.filter(line => line.toLowerCase().includes(wanted)) : ordered;
    showFrom(0);
  }

  headings.forEach((heading, column) => heading.addEventListener("click", () => {
    const descends = heading.getAttribute("aria-sort") === "ascending";
    for (const other of headings) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", descends ? "descending" : "ascending");
    ordered = sorted(ordered, column, heading.className === "number", descends ? -1 : 1);
    applyFilter();
  }));
  for (const button of turners)
    button.addEventListener("click", () => showFrom(startOf(button.dataset.turn)));
  filter?.addEventListener("input", applyFilter);
  for (const control of section.querySelectorAll(".pager [hidden]")) control.hidden = false;
  showFrom(0);
}

document.querySelectorAll("section.table").forEach(animate);
