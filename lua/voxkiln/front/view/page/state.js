// All that the user has chosen. Whoever changes it calls `changed`, and then everything redraws.
import { add, along, clamp, dot, length } from "./vectors.js";

export const state = {
  scene: /** @type {Scene} */ (/** @type {unknown} */ (undefined)),
  isLive: false, // the program answers for this scene
  layers: /** @type {Layer[]} */ ([]),
  selected: 0,
  cursor: [0, 0, 0], // the voxel that the slices go through
  middle: [0, 0, 0], // of the slices' panes, in voxels
  zoom: 1,
  time: 0,
  tool: "move",
  layout: "all", // or a pane's number
  active: 0, // the pane that keys act on
  hasCross: true,
  isSmooth: false,
  ruler: /** @type {Vector[]} */ ([]), // its ends, in voxels
  camera: /** @type {Camera} */ ({}),
  fittingZoom: 0, // at which the camera holds what is shown, or 0 until it has been made to
  clip: /** @type {Clip} */ ({ choice: "", normal: [0, 0, 1], depth: 0 }),
};

/** @type {(() => void)[]} */
const listeners = [];
let isDue = false;

/** @param {() => void} listener */
export const onChange = (listener) => listeners.push(listener);

export function changed() {
  if (isDue || !state.scene) return;
  isDue = true;
  requestAnimationFrame(() => {
    isDue = false;
    listeners.forEach((listener) => listener());
  });
}

/** @type {(a: unknown, b: unknown) => boolean} */
export const isSame = (a, b) => JSON.stringify(a) === JSON.stringify(b);

export const selectedLayer = () => state.layers[state.selected];

/** The layer that a window or a threshold is meant for: the selected, or else the lowest image. */
export const imageLayer = () =>
  [selectedLayer(), ...state.layers].find(
    (layer) => layer.info.kind === "image" && layer.isVisible,
  );

/** @param {Vector} voxel */
export function toWorld(voxel) {
  const { origin, edges } = state.scene.grid;
  return edges.reduce((point, edge, axis) => add(point, edge, voxel[axis]), origin);
}

/** @param {number | string} value a length of the world */
export const withUnit = (value) =>
  `${value} ${state.scene.grid.unit || ""}`.replace("um", "µm").trim();

export const rulerLength = () => length(add(toWorld(state.ruler[1]), toWorld(state.ruler[0]), -1));

/** @param {Vector} voxel */
export function moveCursor(voxel) {
  state.cursor = voxel.map((x, axis) => clamp(Math.round(x), 0, state.scene.grid.size[axis] - 1));
  changed();
}

/** The point of the clipping plane that is nearest to the scene's centre. */
export const clipPoint = () =>
  add(state.scene.centre, state.clip.normal, state.clip.depth * state.scene.radius);

/** @param {Vector} point of the world */
export function clipThrough(point) {
  state.clip.depth =
    dot(add(point, state.scene.centre, -1), state.clip.normal) / state.scene.radius;
}

/** For each axis of the world, the nearest axis of the voxels, and whether it runs the same way. */
export function voxelAxes() {
  const units = state.scene.grid.edges.map((edge) => edge.map((x) => x / length(edge)));
  const orders = [
    [0, 1, 2],
    [0, 2, 1],
    [1, 0, 2],
    [1, 2, 0],
    [2, 0, 1],
    [2, 1, 0],
  ];
  /** @param {number[]} order */
  const fit = (order) => order.reduce((sum, axis, i) => sum + Math.abs(units[axis][i]), 0);
  const best = orders.reduce((a, b) => (fit(b) > fit(a) ? b : a));
  return best.map((axis, i) => ({ axis, sign: dot(units[axis], along(i)) < 0 ? -1 : 1 }));
}

export function resetViews() {
  state.middle = state.scene.grid.size.map((side) => (side - 1) / 2);
  state.zoom = 1;
  Object.assign(state.camera, { azimuth: 30, elevation: 20, zoom: 1, lookAt: state.scene.centre });
  state.fittingZoom = 0;
  changed();
}
