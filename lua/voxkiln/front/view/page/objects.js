// The table of a layer's objects. A click on an object finds its row, and a click on a row goes to
// its object.
import { all, byId, input, make, notify } from "./dom.js";
import { askJson } from "./requests.js";
import { changed, clipThrough, moveCursor, onChange, state } from "./state.js";

const view = { layer: 0, sort: 0, descending: false, time: 0 }; // sort is a column, from 1

/** @type {TablePage} */
let shown = { columns: [], rows: [], first: 0, count: 0, page: 1 };
let underWay = 0;

/**
 * Marks the table as busy meanwhile, and shows what goes wrong.
 * @template T
 * @param {Promise<T>} answer
 */
async function awaited(answer) {
  byId("objects").setAttribute("aria-busy", String(++underWay > 0));
  try {
    return await answer;
  } catch (problem) {
    byId("objects-range").textContent = /** @type {Error} */ (problem).message;
    if (byId("objects").hidden) notify(/** @type {Error} */ (problem).message);
    return undefined;
  } finally {
    byId("objects").setAttribute("aria-busy", String(--underWay > 0));
  }
}

/** @param {string[]} row */
const labelOf = (row) => Number(row[shown.columns.indexOf("label")]);

const isFilled = () => !byId("objects").hidden && shown.columns.length > 0;

function markChosen() {
  const { chosen } = state.layers[view.layer] || { chosen: 0 };
  all("#objects tbody tr").forEach((line, i) =>
    line.setAttribute("aria-selected", String(labelOf(shown.rows[i]) === chosen)),
  );
}

/** @param {string} name @param {number} index */
function heading(name, index) {
  const isSorted = view.sort === index + 1;
  const onclick = () => {
    Object.assign(view, { sort: index + 1, descending: isSorted && !view.descending });
    load({});
  };
  const cell = make("th", {}, make("button", { textContent: name, onclick }));
  if (isSorted) cell.setAttribute("aria-sort", view.descending ? "descending" : "ascending");
  return cell;
}

function fill() {
  const { columns, rows, first, count } = shown;
  all("#objects thead")[0].replaceChildren(make("tr", {}, ...columns.map(heading)));
  all("#objects tbody")[0].replaceChildren(
    ...rows.map((row) =>
      make("tr", { onclick: () => goTo(labelOf(row)) }, ...row.map((text) => make("td", {}, text))),
    ),
  );
  byId("objects-range").textContent = count
    ? `${first + 1} to ${first + rows.length} of ${count}`
    : "none";
  byId("objects-all").hidden = columns.length > 0;
  input("page-back").disabled = first === 0;
  input("page-on").disabled = first + rows.length >= count;
  markChosen();
  const [line] = all("#objects [aria-selected=true]");
  const box = byId("objects-scroll");
  box.scrollTop = line ? line.offsetTop - box.clientHeight / 2 : 0;
}

/** @param {Query} which `label` or `first` */
async function load(which) {
  view.time = state.time;
  const page = await awaited(askJson("objects", { ...view, ...which }, "objects"));
  if (page) {
    shown = page;
    fill();
  }
}

/** @param {number} layer @param {string} words */
function showEmpty(layer, words) {
  Object.assign(view, { layer, sort: 0, descending: false });
  shown = { ...shown, columns: [], rows: [], first: 0, count: 0 };
  fill();
  byId("objects-range").textContent = words;
  byId("objects-title").textContent = state.layers[layer].info.name;
  byId("objects").hidden = false;
}

/** @param {number} layer */
export function openTable(layer) {
  if (!isFilled() || layer !== view.layer) showEmpty(layer, "measuring…");
  return load({ label: state.layers[layer].chosen });
}

/**
 * Measuring a streamed layer reads all of it, so a click does not begin that.
 * @param {LayerInfo} info
 */
const isCostly = (info) => info.is_streamed && !info.has_table;

/** Labels have room for their table from the start, so that the first click moves no view. */
export function renewTable() {
  const layer = state.layers.map(({ info }) => info.kind).lastIndexOf("labels");
  byId("objects").hidden = true;
  if (layer < 0) return;
  const isRead = isCostly(state.layers[layer].info);
  showEmpty(layer, isRead ? "measuring reads all of the labels" : "click an object to see its row");
}

/** @param {number} label */
async function goTo(label) {
  state.layers[view.layer].chosen = label;
  changed();
  const found = await awaited(askJson("locate", { layer: view.layer, label }, "locate"));
  if (!found) return;
  moveCursor(found.voxel);
  if (state.zoom > 1) state.middle = found.voxel;
  if (state.camera.zoom > state.fittingZoom) state.camera.lookAt = found.point;
  clipThrough(found.point);
}

/**
 * Chooses the object of the topmost layer that has one at a click.
 * @param {Promise<Probe | undefined>} answer
 * @param {boolean} movesCursor
 */
export async function chooseAt(answer, movesCursor) {
  const probe = await awaited(answer);
  if (!probe) return;
  if (movesCursor && probe.voxel) {
    moveCursor(probe.voxel);
    if (state.zoom > 1) state.middle = probe.voxel;
  }
  const labels = state.layers.map(({ info }, i) =>
    info.kind === "labels" || info.kind === "mask" ? Number(probe.values[i]) || 0 : 0,
  );
  const top = labels.map(Boolean).lastIndexOf(true);
  state.layers.forEach((layer, i) => {
    if (!layer.onlyChosen) layer.chosen = i === top && layer.info.kind === "labels" ? labels[i] : 0;
  });
  changed();
  if (top < 0 || byId("objects").hidden) return;
  if (!isCostly(state.layers[top].info) || (isFilled() && view.layer === top)) openTable(top);
}

byId("objects-all").onclick = () => openTable(view.layer);
byId("objects-close").onclick = () => (byId("objects").hidden = true);
byId("page-back").onclick = () => load({ first: shown.first - shown.page });
byId("page-on").onclick = () => load({ first: shown.first + shown.page });
onChange(() => {
  markChosen();
  if (isFilled() && view.time !== state.time) load({});
});
