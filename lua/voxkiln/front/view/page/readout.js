// The place and the values under the pointer.
import { byId } from "./dom.js";
import { askJson, encode } from "./requests.js";
import { onChange, state, withUnit } from "./state.js";
import { length, roundTo } from "./vectors.js";

/** @type {(() => [string, Query]) | undefined} */
let request;
let asked = "";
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

/** Of the places that the pointer passes while one is asked for, only the last is. */
async function keepUp() {
  if (isAsking) return;
  isAsking = true;
  byId("values").setAttribute("aria-busy", "true");
  while (request && state.isLive) {
    const [name, query] = request();
    if (encode(query) === asked) break;
    asked = encode(query);
    const probe = await askJson(name, query, "probe").catch(() => undefined);
    show(probe && asked ? probe : { values: [] });
  }
  isAsking = false;
  byId("values").setAttribute("aria-busy", "false");
}

/**
 * The readout follows the pointer's place through every change, such as another slice.
 * @param {() => [string, Query]} [latest] nothing clears it
 */
export function point(latest) {
  request = latest;
  if (latest) {
    keepUp();
  } else if (asked) {
    asked = "";
    show({ values: [] });
  }
}

onChange(keepUp);
