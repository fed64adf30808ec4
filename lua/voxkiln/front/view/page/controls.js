// The fields beside the views. Each shows a part of the state, and changes it.
import "./graphs.js";
import { all, byId, input, make, notify } from "./dom.js";
import { automaticWindow, cssColor, presetPoints } from "./layers.js";
import { openTable } from "./objects.js";
import { askJson, modeOf } from "./requests.js";
import {
  changed,
  clipThrough,
  onChange,
  resetViews,
  rulerLength,
  selectedLayer,
  state,
  toWorld,
  withUnit,
} from "./state.js";
import { along, brief, clamp, dot, scale, viewAxes } from "./vectors.js";

const KINDS = ["image", "labels", "mask"];
const MODE_NAMES = {
  volume: "volume",
  surface: "surface",
  maximum: "brightest (MIP)",
  none: "hidden",
};

/**
 * @param {string} id
 * @param {(layer: Layer) => string | number | boolean} get
 * @param {(field: HTMLInputElement, layer: Layer) => unknown} set
 */
function bind(id, get, set) {
  const field = input(id);
  field.addEventListener(field.type === "number" ? "change" : "input", () => {
    set(field, selectedLayer());
    field.dataset.shown = "";
    changed();
  });
  onChange(() => {
    const value = get(selectedLayer());
    if (typeof value === "boolean") field.checked = value;
    else if (field.type !== "number" || field.dataset.shown !== `=${value}`)
      field.value = `${value}`;
    field.dataset.shown = `=${value}`; // so that what is being typed is left alone
  });
}

/** @param {string} id @param {(layer: Layer) => unknown} act */
function onPress(id, act) {
  byId(id).onclick = () => {
    act(selectedLayer());
    changed();
  };
}

/** @param {string} id @param {string[][]} choices each a value and its words */
function offer(id, choices) {
  if (byId(id).dataset.choices === choices.join()) return;
  byId(id).dataset.choices = choices.join();
  byId(id).replaceChildren(...choices.map(([value, text]) => make("option", { value }, text)));
}

/** @param {Layer} layer @returns {string} of the voxels in its band, from the histogram */
function share({ info, band }) {
  if (!info.survey) return "";
  const { counts, range } = info.survey;
  const width = (range[1] - range[0]) / counts.length;
  const [from, to] = band.map(
    (end) => ((info.is_whole ? Math.floor(end) + 0.5 : end) - range[0]) / width,
  );
  const inside = counts.reduce(
    (sum, n, i) => sum + n * (clamp(to - i, 0, 1) - clamp(from - i, 0, 1)),
    0,
  );
  return `${brief(
    (100 * inside) /
      Math.max(
        counts.reduce((a, b) => a + b),
        1,
      ),
    3,
  )}%`;
}

// Shows the fields that mean something now. It comes first, since it fills the menus.
onChange(() => {
  const layer = selectedLayer();
  const { kind, survey, summary } = layer.info;
  const topics = [
    kind,
    survey && "values",
    layer.hasThreshold && "threshold",
    kind === "image" && modeOf(layer) === "volume" && "transfer",
    state.clip.choice && "clip",
  ];
  for (const part of all("[data-for]")) {
    part.hidden = !`${part.dataset.for}`.split(" ").some((topic) => topics.includes(topic));
  }
  const maps = state.scene.colormaps
    .filter((map) => survey || map.is_tint)
    .map(({ name }) => [name, name]);
  offer("colormap", kind === "mesh" ? [["", "its own"], ...maps] : maps);
  offer(
    "mode",
    Object.entries(MODE_NAMES).filter(
      ([mode]) => kind === "image" || mode === "surface" || mode === "none",
    ),
  );
  Object.assign(byId("summary"), { textContent: summary, title: summary });
  byId("share").textContent = share(layer);
  byId("length").textContent = state.ruler.length
    ? `length ${withUnit(brief(rulerLength(), 5))}`
    : "";
  byId("time-row").hidden = state.scene.times === 1;
  byId("time-shown").textContent = `${state.time}`;
  input("time").max = `${state.scene.times - 1}`;
});

for (const name of /** @type {const} */ (["tool", "layout"])) {
  for (const button of all(`[data-${name}]`)) {
    button.onclick = () => {
      state[name] = `${button.dataset[name]}`;
      changed();
    };
    onChange(() =>
      button.setAttribute("aria-pressed", String(state[name] === button.dataset[name])),
    );
  }
}

onPress("reset", resetViews);
bind(
  "cross",
  () => state.hasCross,
  (field) => (state.hasCross = field.checked),
);
bind(
  "smooth",
  () => state.isSmooth,
  (field) => (state.isSmooth = field.checked),
);
bind(
  "time",
  () => state.time,
  (field) => (state.time = field.valueAsNumber),
);

bind(
  "kind",
  (layer) => layer.info.kind,
  (field) =>
    askJson("retype", { layer: state.selected, kind: KINDS.indexOf(field.value) }).then(
      () => dispatchEvent(new Event("scenechange")),
      (problem) => notify(problem.message),
    ),
);
bind(
  "colormap",
  (layer) => layer.colormap,
  (field, layer) => (layer.colormap = field.value),
);
bind(
  "opacity",
  (layer) => layer.opacity,
  (field, layer) => (layer.opacity = field.valueAsNumber),
);
bind("mode", modeOf, (field, layer) => {
  layer.mode = /** @type {Mode} */ (field.value);
  layer.hasThreshold = layer.hasThreshold && modeOf(layer) === layer.mode;
});
bind(
  "blending",
  (layer) => (layer.isAlternate ? "cover" : "add"),
  (field, layer) => (layer.isAlternate = field.value === "cover"),
);
bind(
  "outline",
  (layer) => layer.isAlternate,
  (field, layer) => (layer.isAlternate = field.checked),
);
bind(
  "only-chosen",
  (layer) => layer.onlyChosen,
  (field, layer) => (layer.onlyChosen = field.checked),
);
onPress("measure", () => openTable(state.selected));

// An end that is typed beyond the other takes that along.
["low", "high"].forEach((id, end) =>
  bind(
    id,
    (layer) => layer.window[end],
    (field, layer) => {
      const value = field.valueAsNumber;
      const [low, high] = layer.window;
      const other = end
        ? low < value
          ? low
          : value - (high - low)
        : high > value
          ? high
          : value + (high - low);
      const window = end ? [other, value] : [value, other];
      if (window[0] < window[1]) layer.window = window;
    },
  ),
);
onPress("auto", (layer) => (layer.window = automaticWindow(layer.info)));
onPress("full", (layer) => {
  const { min, max, range } = /** @type {Survey} */ (layer.info.survey);
  layer.window = min < max ? [min, max] : range;
  layer.axis = layer.window;
});

bind(
  "threshold",
  (layer) => layer.hasThreshold,
  (field, layer) => (layer.hasThreshold = field.checked),
);
bind(
  "above",
  (layer) => layer.band[0],
  (field, layer) => {
    if (field.value) layer.band = [field.valueAsNumber, layer.band[1]];
  },
);
bind(
  "at-most",
  ({ band }) => (band[1] < Infinity ? band[1] : ""),
  (field, layer) => (layer.band = [layer.band[0], field.value ? field.valueAsNumber : Infinity]),
);
onPress(
  "otsu",
  (layer) => (layer.band = [/** @type {Survey} */ (layer.info.survey).otsu, Infinity]),
);

bind(
  "preset",
  () => "",
  (field, layer) => {
    if (field.value) Object.assign(layer, { points: presetPoints(layer, field.value), point: 0 });
  },
);
bind(
  "point-color",
  ({ points, point }) => cssColor(points.length ? points[point].color : 0),
  (field, { points, point }) => (points[point].color = parseInt(field.value.slice(1), 16)),
);
bind(
  "clarity",
  (layer) => layer.clarity,
  (field, layer) => (layer.clarity = field.valueAsNumber),
);

// A new plane goes through the cross, and cuts away the side that is toward the eye.
bind(
  "clip",
  () => state.clip.choice,
  ({ value }) => {
    const toward = scale(viewAxes(state.camera)[2], -1).map((x) => brief(x));
    const axis = value === "view" ? toward : along(Number(value));
    Object.assign(state.clip, {
      choice: value,
      normal: scale(axis, dot(axis, toward) < 0 ? -1 : 1),
    });
    clipThrough(toWorld(state.cursor));
  },
);
bind(
  "clip-depth",
  () => -state.clip.depth,
  (field) => (state.clip.depth = -field.valueAsNumber),
);
onPress("flip", () =>
  Object.assign(state.clip, { normal: scale(state.clip.normal, -1), depth: -state.clip.depth }),
);
bind(
  "up",
  () => state.camera.up.join(),
  (field) => {
    state.camera.up = field.value.split(",").map(Number);
    state.fittingZoom = 0;
  },
);
bind(
  "parallel",
  () => state.camera.isParallel,
  (field) => (state.camera.isParallel = field.checked),
);
