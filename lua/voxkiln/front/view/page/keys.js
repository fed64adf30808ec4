// The keyboard. Keys act on the pane that the pointer was last in.
import { all, byId } from "./dom.js";
import { automaticWindow, toggleVisible } from "./layers.js";
import { changed, imageLayer, resetViews, selectedLayer, state } from "./state.js";
import { clamp } from "./vectors.js";

/** @typedef {import("./pane.js").Pane} Pane */

/** @param {(layer: Layer) => unknown} act */
const withImage = (act) => () => {
  const layer = imageLayer();
  if (!layer) return;
  state.selected = state.layers.indexOf(layer);
  act(layer);
};

/** @param {number} by */
const stepTime = (by) => (state.time = clamp(state.time + by, 0, state.scene.times - 1));

/** @type {Record<string, (pane: Pane) => unknown>} */
const ACTIONS = {
  arrowright: (pane) => pane.step(1, 0),
  arrowleft: (pane) => pane.step(-1, 0),
  arrowup: (pane) => pane.step(0, 1),
  arrowdown: (pane) => pane.step(0, -1),
  f: (pane) => pane.step(1, 0),
  b: (pane) => pane.step(-1, 0),
  pageup: (pane) => pane.step(0, 10),
  pagedown: (pane) => pane.step(0, -10),
  "+": (pane) => pane.zoomBy(1.25),
  "=": (pane) => pane.zoomBy(1.25),
  "-": (pane) => pane.zoomBy(0.8),
  r: resetViews,
  0: () => (state.layout = "all"),
  1: () => (state.layout = "0"),
  2: () => (state.layout = "1"),
  3: () => (state.layout = "2"),
  4: () => (state.layout = "3"),
  p: () => (state.tool = "move"),
  w: () => (state.tool = "window"),
  m: () => (state.tool = "ruler"),
  v: () => toggleVisible(selectedLayer()),
  t: withImage((layer) => (layer.hasThreshold = !layer.hasThreshold)),
  a: withImage((layer) => (layer.window = automaticWindow(layer.info))),
  c: () => (state.hasCross = !state.hasCross),
  i: () => (state.isSmooth = !state.isSmooth),
  ",": () => stepTime(-1),
  ".": () => stepTime(1),
  s: () => byId("save").click(),
  l: () => byId("lua").click(),
  "?": () => byId("help").click(),
  escape: () => {
    state.ruler = [];
    state.layers.forEach((layer) => (layer.chosen = 0));
  },
};

/** @param {KeyboardEvent} event @returns {boolean} whether the focused field has a use for it */
function isForField({ target, key }) {
  const field = /** @type {HTMLElement} */ (target);
  const isMove = /^(Arrow|Page)/.test(key) && !all(".stage:hover").length;
  return (
    field.matches("input[type=number]") || (isMove && field.matches("select, input[type=range]"))
  );
}

/** @param {Pane[]} panes */
export function listenToKeys(panes) {
  addEventListener("keydown", (event) => {
    const action = ACTIONS[event.key.toLowerCase()];
    const isOthers = event.ctrlKey || event.metaKey || event.altKey || all("dialog[open]").length;
    if (!action || !state.scene || isOthers || isForField(event)) return;
    event.preventDefault();
    action(panes[state.active]);
    changed();
  });
}
