// How each layer looks at first, and the list of layers.
import { byId, make } from "./dom.js";
import { changed, isSame, onChange, state } from "./state.js";
import { brief, clamp } from "./vectors.js";

const CHANNELS = ["green", "magenta", "cyan", "yellow", "red", "blue"];
const MASKS = ["red", "cyan", "yellow", "green", "magenta", "blue"];
const CHANNELS_SHOWN = 4;

/** @param {Vector} color from 0 to 1 */
const pack = (color) => color.reduce((bits, part) => bits * 256 + Math.round(255 * part), 0);

/** @param {number} bits */
export const cssColor = (bits) => `#${bits.toString(16).padStart(6, "0")}`;

/** @param {string} name */
export const colormapOf = (name) => state.scene.colormaps.find((map) => map.name === name);

/** @param {Layer} layer @returns {string[]} */
export function cssStops({ colormap, info }) {
  const map = colormapOf(colormap);
  if (info.kind === "labels") return ["#f66", "#fd5", "#5d7", "#5bf", "#d7f"];
  const stops = map ? map.stops.map((color) => cssColor(pack(color))) : ["#f2e3c7"];
  return info.survey && map ? stops : [stops[stops.length - 1], stops[stops.length - 1]];
}

/**
 * `solid` is what `render` chooses: opaque soon above Otsu's level.
 * @param {Layer} layer
 * @param {string} name
 * @returns {TransferPoint[]}
 */
export function presetPoints(layer, name) {
  const { otsu, bright } = /** @type {Survey} */ (layer.info.survey);
  const { stops, is_tint } = /** @type {Scene["colormaps"][0]} */ (colormapOf(layer.colormap));
  const [low, high] = layer.window;
  const tint = is_tint ? stops[1] : undefined;
  /** @type {Record<string, [number, number, Vector][]>} */
  const presets = {
    ...state.scene.presets,
    solid: [
      [otsu, 0, tint || [0.85, 0.66, 0.48]],
      [otsu + 0.5 * (bright - otsu), 0.8, tint || [0.95, 0.89, 0.78]],
      [otsu + 1.5 * (bright - otsu), 1, tint || [1, 0.98, 0.94]],
    ],
    window: [0, 0.25, 0.5, 0.75, 1].map((share) => [
      low + share * (high - low),
      0.6 * share ** 2,
      tint || stops[Math.round(share * (stops.length - 1))],
    ]),
  };
  return presets[name].map(([value, opacity, color]) => ({
    value: brief(value),
    opacity: brief(opacity),
    color: pack(color),
  }));
}

/** @param {LayerInfo} info @param {LayerInfo[]} infos */
function firstColormap(info, infos) {
  const alike = infos.filter(({ kind }) => kind === info.kind);
  const number = alike.indexOf(info);
  if (info.kind === "mesh") {
    const { survey, has_colors } = info;
    return !survey || has_colors ? "" : survey.min < 0 && survey.max > 0 ? "diverging" : "ocean";
  }
  if (info.kind !== "image") return MASKS[number % MASKS.length];
  return alike.length === 1 || (number === 0 && !info.is_channel)
    ? "grey"
    : CHANNELS[number % CHANNELS.length];
}

/** @param {LayerInfo} info @param {LayerInfo[]} infos @returns {Mode} */
function firstMode(info, infos) {
  if (info.kind !== "image") return "surface";
  if (infos.some(({ kind }) => kind === "mesh")) return "none";
  return infos.filter(({ kind }) => kind === "image").length > 1 ? "maximum" : "volume";
}

/** @param {LayerInfo} info */
export function automaticWindow({ survey, kind }) {
  const [low, high] = survey ? survey.window : [0, 1];
  const reach = Math.max(-low, high);
  const ends = kind === "mesh" && low < 0 && high > 0 ? [-reach, reach] : [low, high];
  const rounded = ends.map((end) => brief(end, 5));
  return rounded[0] < rounded[1] ? rounded : ends;
}

/**
 * What would hide labels and masks in 3D can be seen through.
 * @param {LayerInfo} info
 * @param {LayerInfo[]} infos those of the whole scene
 */
function newLayer(info, infos) {
  const { kind, survey } = info;
  const hasObjects = infos.some((other) => other.kind === "labels" || other.kind === "mask");
  const window = info.window || automaticWindow(info);
  const range = survey ? survey.range : window;
  /** @type {Layer} */
  const layer = {
    info,
    isVisible: infos.filter((other) => other.is_channel).indexOf(info) < CHANNELS_SHOWN,
    opacity: kind === "image" || (kind === "mesh" && !hasObjects) ? 1 : kind === "mesh" ? 0.3 : 0.5,
    window,
    axis: [Math.min(range[0], window[0]), Math.max(range[1], window[1])],
    colormap: info.colormap || firstColormap(info, infos),
    mode: firstMode(info, infos),
    isAlternate: false,
    chosen: 0,
    onlyChosen: false,
    hasThreshold: false,
    band: [survey ? survey.otsu : 0, Infinity],
    points: [],
    point: 0,
    clarity: hasObjects
      ? clamp(Math.round(Math.log2((2 * state.scene.radius) / (info.spacing || 1))), 0, 10)
      : 0,
  };
  if (kind === "image") layer.points = presetPoints(layer, "solid");
  if (hasObjects) layer.points.forEach((point) => (point.opacity = Math.min(point.opacity, 0.95)));
  return layer;
}

/** @param {Layer} layer */
export function toggleVisible(layer) {
  const count = state.layers.filter(({ isVisible }) => isVisible).length;
  layer.isVisible = !layer.isVisible && count < state.scene.most_shown;
  changed();
}

function listLayers() {
  byId("layers").replaceChildren(
    ...state.layers.map((layer, i) => {
      const onclick = () => {
        state.selected = i;
        changed();
      };
      return make(
        "li",
        {},
        make("input", {
          type: "checkbox",
          title: "Visible (V)",
          onchange: () => toggleVisible(layer),
        }),
        make("span", { className: "swatch" }),
        make("button", { textContent: layer.info.name, title: layer.info.summary, onclick }),
      );
    }),
  );
}

/** @type {Layer[]} how the layers were before the user changed them */
let untouched = [];

/** Makes the layers of a new scene. One that the last scene had keeps what the user changed. */
export function renewLayers() {
  const infos = state.scene.layers;
  const changes = state.layers.map((layer, i) => {
    const first = Object.values(untouched[i]);
    const entries = Object.entries(layer).filter(([, value], k) => !isSame(value, first[k]));
    return { ...Object.fromEntries(entries), info: layer.info };
  });
  untouched = infos.map((info) => newLayer(info, infos));
  state.layers = infos.map((info) => {
    const index = changes.findIndex((old) => isSame(old.info, info));
    const [kept] = index < 0 ? [] : changes.splice(index, 1);
    return { ...newLayer(info, infos), ...kept, chosen: 0 };
  });
  const visible = state.layers.filter((layer) => layer.isVisible);
  visible.slice(state.scene.most_shown).forEach((layer) => (layer.isVisible = false));
  if (!visible.length) state.layers[0].isVisible = true;
  listLayers();
}

onChange(() => {
  state.layers.forEach((layer, i) => {
    const item = byId("layers").children[i];
    const [box, swatch] = /** @type {HTMLInputElement[]} */ ([...item.children]);
    item.setAttribute("aria-current", String(i === state.selected));
    box.checked = layer.isVisible;
    swatch.style.background = `linear-gradient(90deg, ${cssStops(layer).join()})`;
  });
});
