// The Lua for what is on screen. Paths come from the server as Lua strings, and nothing else of a
// file's goes into the code.
import { colormapOf } from "./layers.js";
import { modeOf, perOf } from "./requests.js";
import { clipPoint, imageLayer, selectedLayer, state } from "./state.js";
import { brief, roundTo } from "./vectors.js";

/** @typedef {Record<string, string | number | number[] | false>} Options strings are code */

const VARIABLES = { image: "scan", labels: "labels", mask: "mask", mesh: "mesh" };
const WIDTH = 84; // of a line

/** @param {number[]} numbers */
const list = (numbers) => `{${numbers.join(", ")}}`;

/** @param {string} start @param {Options} options */
function call(start, options) {
  const items = Object.entries(options)
    .filter(([, value]) => value !== false)
    .map(([name, value]) => `${name}=${Array.isArray(value) ? list(value) : value}`);
  const whole = `${start}{${items.join(", ")}}`;
  return whole.length <= WIDTH
    ? whole
    : `${start}{\n${items.map((item) => `  ${item},\n`).join("")}}`;
}

/** @param {Layer} layer */
const nameOf = ({ info }) => info.variable || VARIABLES[info.kind];

/** @param {string} word @returns {string} a variable that hides no layer's */
const fresh = (word) => (state.layers.some((layer) => nameOf(layer) === word) ? `${word}_2` : word);

/** @param {Layer} layer @returns {string[]} */
function reading(layer) {
  const { read, times } = layer.info;
  if (!read) return [];
  const options = [read.options, times > 1 && `time=${Math.min(state.time, times - 1)}`].filter(
    Boolean,
  );
  const rest = options.length ? `, {${options.join(", ")}}` : "";
  return [`local ${nameOf(layer)} = vox.read(${read.path}${rest})`];
}

/** @param {Layer} layer */
function colormap(layer) {
  const map = colormapOf(layer.colormap);
  return (
    map !== undefined && (map.is_tint ? `{${map.stops.map(list).join(", ")}}` : `"${map.name}"`)
  );
}

/** @param {Layer} layer */
function transfer(layer) {
  const points = layer.points.map(({ value, opacity, color }) => {
    const parts = [16, 8, 0].map((shift) => brief(((color >> shift) & 255) / 255, 3));
    return `    {${value}, ${opacity}, ${list(parts)}},\n`;
  });
  const per = layer.clarity > 0 ? `per=${brief(perOf(layer) / layer.info.scale)}, ` : "";
  return `vox.transfer{${per}points={\n${points.join("")}  }}`;
}

/** @param {Layer} layer @returns {[string, Options]} what to render, and how */
function look(layer) {
  const { kind, survey } = layer.info;
  const name = nameOf(layer);
  if (kind === "mesh") {
    return [
      name,
      survey && layer.colormap ? { window: layer.window, colormap: colormap(layer) } : {},
    ];
  }
  if (kind !== "image") return [name, { transfer: 'vox.transfer{preset="labels"}' }];
  if (modeOf(layer) === "maximum") return [name, { mode: '"max"', window: layer.window }];
  if (modeOf(layer) !== "surface") return [name, { transfer: transfer(layer) }];
  return layer.band[1] < Infinity ? [fresh("inside"), {}] : [name, { level: layer.band[0] }];
}

/** @param {Layer} layer @param {number[]} size @returns {Options} in the layer's own unit */
function camera(layer, size) {
  const { azimuth, elevation, up, zoom, lookAt, isParallel } = state.camera;
  const radius = state.scene.radius / layer.info.scale;
  /** @param {Vector} point */
  const place = (point) => point.map((x) => roundTo(x / layer.info.scale, radius / zoom / 1e4));
  return {
    size,
    azimuth,
    elevation,
    up: up[2] !== 1 && up,
    look_at: place(lookAt),
    radius: brief(radius),
    zoom,
    projection: isParallel && '"orthographic"',
    clip:
      state.clip.choice !== "" &&
      `{normal=${list(state.clip.normal)}, point=${list(place(clipPoint()))}}`,
    background: [0, 0, 0],
  };
}

/** @param {Layer} layer @param {number} axis of the slice */
function ofImage(layer, axis) {
  const [above, atMost] = layer.band;
  const isBase = layer === state.layers.find(({ info }) => info.kind !== "mesh");
  const slice = {
    ["xyz"[axis]]: isBase && state.cursor[axis],
    window: layer.window,
    colormap: colormap(layer),
  };
  const lines = [call(`local ${fresh("slice")} = ${nameOf(layer)}:picture`, slice)];
  if (layer.hasThreshold || modeOf(layer) === "surface") {
    lines.unshift(
      call(`local ${fresh("inside")} = ${nameOf(layer)}:threshold`, {
        above,
        at_most: atMost < Infinity && atMost,
      }),
    );
  }
  return lines;
}

/**
 * The threshold and the window of the image, and the selected layer in 3D.
 * @param {number} axis of the slice that was last used
 * @param {number[]} size of the 3D view
 */
export function script(axis, size) {
  const [image, layer] = [imageLayer(), selectedLayer()];
  const [subject, options] = look(layer);
  const used = layer.info.kind === "image" || !image ? [layer] : [image, layer];
  return [
    'local vox = require "voxkiln"',
    ...used.flatMap(reading),
    ...(used[0].info.kind === "image" ? ofImage(used[0], axis) : []),
    call(`local picture = ${subject}:render`, { ...options, ...camera(layer, size) }),
    "",
  ].join("\n");
}
