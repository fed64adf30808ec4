// Asking the server. styles.lua reads what `layerQuery` writes.
import { state } from "./state.js";

const MODES = ["volume", "surface", "maximum", "none"];
const NO_LIMIT = 1.7e308;
const TAB = Math.random().toString(36).slice(2, 10);

/** @param {Query} query */
export const encode = (query) =>
  Object.entries({ version: state.scene.version, time: state.time, ...query })
    .map(([name, value]) => `${name}=${[value].flat().map(Number).join().replace(/\+/g, "")}`)
    .join("&");

/** @param {Layer} layer @returns {number} the length over which its opacities hold */
export const perOf = (layer) => (layer.info.spacing || 1) * 2 ** layer.clarity;

/** @param {Layer} layer @returns {Mode} a threshold is shown as its surface */
export const modeOf = (layer) =>
  layer.hasThreshold && layer.mode !== "none" ? "surface" : layer.mode;

/**
 * Only what a view depends on is in its query, so that nothing else makes it draw again.
 * @param {boolean} isFor3d
 */
export function layerQuery(isFor3d) {
  const query = /** @type {Query} */ ({});
  state.layers.forEach((layer, i) => {
    const mode = isFor3d ? modeOf(layer) : "none";
    if (!layer.isVisible) return;
    const isImage = layer.info.kind === "image";
    const window = isFor3d && isImage && mode !== "maximum" ? [0, 1] : layer.window;
    const colormap = 1 + state.scene.colormaps.findIndex(({ name }) => name === layer.colormap);
    query[`l${i}`] = [
      layer.opacity,
      ...window,
      colormap,
      MODES.indexOf(mode),
      layer.chosen,
      layer.onlyChosen,
      layer.isAlternate && !isFor3d,
    ];
    if (isImage && (layer.hasThreshold || mode === "surface")) {
      query[`b${i}`] = layer.band.map((end) => Math.min(end, NO_LIMIT));
    }
    if (isImage && mode === "volume") {
      query[`t${i}`] = [
        perOf(layer),
        ...layer.points.flatMap((p) => [p.value, p.opacity, p.color]),
      ];
    }
  });
  return query;
}

/**
 * Nothing comes back for a request that was dropped as stale.
 * @param {string} name
 * @param {string} query
 * @param {string} [pane] a later request for the same one makes this stale
 * @param {AbortSignal} [signal]
 */
export async function ask(name, query, pane, signal) {
  const response = await fetch(`${name}?${query}${pane ? `&pane=${TAB}${pane}` : ""}`, { signal });
  if (response.status === 204 || response.status === 409) return undefined;
  if (!response.ok) throw new Error(await response.text());
  return response;
}

/** @param {string} name @param {Query} query @param {string} [pane] @returns {Promise<any>} */
export async function askJson(name, query, pane) {
  const response = await ask(name, encode(query), pane);
  return response && response.json();
}
