// Puts the page together, and follows the program from one view to the next.
import "./controls.js";
import { byId, notify } from "./dom.js";
import { listenToKeys } from "./keys.js";
import { renewLayers } from "./layers.js";
import { renewTable } from "./objects.js";
import { askJson } from "./requests.js";
import { script } from "./script.js";
import { SlicePane } from "./slice_pane.js";
import { SpacePane } from "./space_pane.js";
import { changed, isSame, onChange, resetViews, state, voxelAxes } from "./state.js";
import { add, length } from "./vectors.js";

const POLL = 400; // milliseconds between asking for news
const LONG_SILENCE = 4000;

// As in 3D Slicer: red, yellow and green.
const slices = [new SlicePane(0, 2), new SlicePane(1, 0), new SlicePane(2, 1)];
const space = new SpacePane(3);
const panes = [...slices, space];

/** All four panes, unless that would read all of a file or there is only one slice. */
function firstLayout() {
  const { layers, grid } = state.scene;
  const isCostly = layers.some((info) => info.is_streamed && info.levels === 1);
  const across = isCostly && !grid.size.includes(1) ? 2 : grid.size.lastIndexOf(1);
  const only = slices.find((pane) => voxelAxes()[pane.across].axis === across);
  return layers.every(({ kind }) => kind === "mesh") ? "3" : only ? `${only.number}` : "all";
}

/**
 * The views stay where they are if the grid is the same, so that a script's steps can be compared.
 * @param {Scene} scene
 */
function adopt(scene) {
  const old = state.scene;
  state.scene = scene;
  renewLayers();
  if (!old || old.layers.length !== scene.layers.length) state.selected = 0;
  state.time = Math.min(state.time, scene.times - 1);
  if (!old) Object.assign(state.camera, { up: [0, 0, 1], isParallel: false });
  if (!old || !isSame(old.grid, scene.grid)) {
    const cursor = scene.grid.size.map((side) => Math.floor(side / 2));
    Object.assign(state, { cursor, ruler: [], layout: firstLayout() });
    state.clip.choice = "";
    resetViews();
  } else if (length(add(state.camera.lookAt, scene.centre, -1)) > 2 * scene.radius) {
    state.camera.lookAt = scene.centre;
  }
  document.title = `${scene.layers[0].name} – Voxkiln`;
  byId("device").textContent = scene.device.replace(/^(\S+) ([^,]*).*/, "$2");
  renewTable();
}

/** @param {string} name */
async function news(name) {
  const response = await fetch(name);
  if (response.status === 403) throw new Error("another program has this port");
  return response.ok ? response.json() : undefined;
}

let hasNotice = false;

/** @param {string} text */
function report(text) {
  if (text || hasNotice) notify(text);
  hasNotice = text !== "";
}

async function check() {
  const started = performance.now();
  const silence = setTimeout(
    () => report("The program is busy. The page goes on when it is free."),
    LONG_SILENCE,
  );
  const wasLive = state.isLive;
  try {
    const now = await news("state");
    if (!now) return;
    space.latency = Math.min(space.latency + 5, performance.now() - started);
    const scene =
      now.version && (!state.scene || now.version !== state.scene.version) && (await news("scene"));
    if (scene) adopt(scene);
    state.isLive = Boolean(state.scene) && now.version === state.scene.version;
    byId("resume").hidden = !now.is_waiting;
    report(now.version ? "" : "The script has gone on. The page will show its next view.");
    if (scene) changed();
  } catch (_problem) {
    state.isLive = false;
    byId("resume").hidden = true;
    report("The program has ended, or its connection is lost.");
  } finally {
    clearTimeout(silence);
  }
  if (state.isLive !== wasLive) {
    panes.forEach((pane) => (pane.answered = undefined));
    changed();
  }
}

async function follow() {
  await check();
  setTimeout(follow, POLL);
}

onChange(() => {
  if (state.layout !== "all") state.active = Number(state.layout);
  byId("panes").classList.toggle("single", state.layout !== "all");
  panes.forEach((pane) => (pane.element.hidden = !pane.isShown));
  panes.forEach((pane) => pane.refresh());
});

/** @param {string} id */
const openDialog = (id) => /** @type {HTMLDialogElement} */ (byId(id)).showModal();

byId("panes").append(...[0, 3, 1, 2].map((number) => panes[number].element));
byId("save").onclick = () => panes[state.active].save();
byId("help").onclick = () => openDialog("help-dialog");
byId("lua").onclick = () => {
  const size = space.isShown ? space.pixels() : [800, 800];
  byId("lua-code").textContent = script((slices[state.active] || slices[0]).axis, size);
  byId("copy").textContent = "Copy";
  openDialog("lua-dialog");
};
byId("copy").onclick = async () => {
  await navigator.clipboard.writeText(`${byId("lua-code").textContent}`);
  byId("copy").textContent = "Copied";
};
byId("resume").onclick = async () => {
  await askJson("resume", {});
  state.isLive = false;
  byId("resume").hidden = true;
  report("The script has gone on. The page will show its next view.");
  changed();
};
addEventListener("scenechange", check);
addEventListener("pointerdown", () => hasNotice || notify(""));
listenToKeys(panes);
follow();
