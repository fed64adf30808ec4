// The place and the values under the pointer.
import { byId } from "./dom.js";
import { askJson } from "./requests.js";
import { state, withUnit } from "./state.js";
import { length, roundTo } from "./vectors.js";

/** @type {(() => [string, Query]) | undefined} */
let next;
let isAsking = false;

/** @param {Probe} probe */
function show({ point, voxel, values }) {
  const fineness = Math.min(...state.scene.grid.edges.map(length)) / 10;
  const world = point ? point.map((x) => roundTo(x, fineness)).join(", ") : "";
  byId("voxel").textContent = voxel ? `voxel ${voxel.map(Math.round).join(", ")}` : "";
  byId("world").textContent = point ? `world ${withUnit(world)}` : "";
  byId("values").textContent = state.layers
    .flatMap((layer, i) => (values[i] ? [`${layer.info.name}: ${values[i]}`] : []))
    .join("    ");
}

/**
 * Of the places that the pointer passes while one is asked for, only the last is.
 * @param {() => [string, Query]} request
 */
export async function point(request) {
  next = request;
  if (isAsking || !state.isLive) return;
  isAsking = true;
  byId("values").setAttribute("aria-busy", "true");
  while (next) {
    const [name, query] = next();
    next = undefined;
    show((await askJson(name, query, "probe").catch(() => undefined)) || { values: [] });
  }
  isAsking = false;
  byId("values").setAttribute("aria-busy", "false");
}
