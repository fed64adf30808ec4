// The view in 3D. While it moves it has as many pixels as the device can draw in a moment.
import { caption, make, stroke } from "./dom.js";
import { Pane } from "./pane.js";
import { askJson, layerQuery, modeOf } from "./requests.js";
import { TINTS, drawRuler } from "./slice_pane.js";
import { changed, clipPoint, state, toWorld } from "./state.js";
import { add, along, brief, clamp, dot, length, scale, viewAxes } from "./vectors.js";

const HALF_VIEW = Math.tan((12.5 * Math.PI) / 180); // as in camera.lua
const DISTANCE = Math.sqrt(1 + HALF_VIEW ** -2); // of the eye, in radii
const FARTHEST_LOOK = 2; // radii from the scene's centre
const MOMENT = 70; // milliseconds
const FILL = 0.86; // of the pane, which leaves room for perspective and for turning
const DEGREES = 0.4; // for each pixel of a drag

/** @type {[string, number, number][]} */
const SIDES = [
  ["front", 0, 0],
  ["side", 90, 0],
  ["top", 0, 90],
];

export class SpacePane extends Pane {
  /** @param {number} number */
  constructor(number) {
    super(number, "#8ea2f2", "frame");
    this.share = 0.5;
    this.isFitting = false;
    this.latency = 0; // of the connection, which fewer pixels would not help
    this.note = make("span", { className: "gap" });
    this.bar.append(this.note);
    for (const [textContent, azimuth, elevation] of SIDES) {
      const onclick = () => this.turnTo(azimuth, elevation);
      this.bar.append(make("button", { textContent, onclick }));
    }
  }

  query() {
    const { azimuth, elevation, up, zoom, lookAt, isParallel } = state.camera;
    /** @type {Query} */
    const clip = state.clip.choice
      ? { clip_normal: state.clip.normal, clip_point: clipPoint() }
      : {};
    const camera = { azimuth, elevation, up, zoom, look_at: lookAt, parallel: isParallel };
    return { size: this.pixels(), ...camera, ...clip, ...layerQuery(true) };
  }

  /** Before its first picture, the camera is made to frame what is shown. */
  keepUp() {
    if (this.isFitting) return;
    if (state.fittingZoom || !this.isShown || !state.isLive) super.keepUp();
    else this.fit();
  }

  async fit() {
    this.isFitting = true;
    this.element.setAttribute("aria-busy", "true");
    // A failure shows when the picture is asked for.
    const found = await askJson("bounds", this.query(), "bounds").catch(() => undefined);
    if (found && found.middle) {
      const pixels = Math.min(...this.size.map((side, i) => side / found.extents[i]));
      state.camera.lookAt = found.middle;
      this.zoomBy(FILL * pixels * this.pixelLength);
    }
    state.fittingZoom = state.camera.zoom;
    this.isFitting = false;
    changed();
  }

  draft() {
    return { size: this.pixels(this.share) };
  }

  /** @param {number} milliseconds */
  learn(milliseconds) {
    const wanted = Math.sqrt(MOMENT / Math.max(milliseconds - this.latency, 1));
    this.share = clamp(this.share * clamp(wanted, 0.6, 1.3), 0.12, 1);
  }

  /** @param {number[]} place @returns {[string, Query]} */
  probe(place) {
    const pixel = place.map((at, i) => clamp(at / this.size[i], 0, 1) * this.pixels()[i]);
    return ["pick", { ...this.query(), pixel }];
  }

  refresh() {
    const isCoarse = state.layers.some(
      (layer) => layer.isVisible && layer.info.is_streamed && modeOf(layer) !== "none",
    );
    this.title.value = "3D";
    this.note.textContent = isCoarse ? "at most 256³ voxels of what is on disk" : "";
    super.refresh();
  }

  /** The length of the world that a CSS pixel spans, at the point that is looked at. */
  get pixelLength() {
    const half = state.scene.radius * (state.camera.isParallel ? 1 : DISTANCE * HALF_VIEW);
    return (2 * half) / Math.min(...this.size) / state.camera.zoom;
  }

  /** @param {Vector} point of the world */
  toPlace(point) {
    const offset = add(point, state.camera.lookAt, -1);
    const [right, up, ahead] = viewAxes(state.camera).map((axis) => dot(axis, offset));
    const farther = state.camera.isParallel ? 1 : 1 + ahead / (DISTANCE * state.scene.radius);
    const pixel = this.pixelLength * farther;
    return [this.size[0] / 2 + right / pixel, this.size[1] / 2 - up / pixel];
  }

  /** @param {CanvasRenderingContext2D} context */
  drawMarks(context) {
    if (state.hasCross) {
      const [x, y] = this.toPlace(toWorld(state.cursor));
      for (const [dx, dy] of [
        [1, 0],
        [-1, 0],
        [0, 1],
        [0, -1],
      ]) {
        stroke(context, "#fffc", [x + 4 * dx, y + 4 * dy], [x + 11 * dx, y + 11 * dy]);
      }
    }
    const [right, up] = viewAxes(state.camera);
    const corner = [34, this.size[1] - 34];
    TINTS.forEach((tint, axis) => {
      const way = [dot(along(axis), right), -dot(along(axis), up)];
      stroke(context, tint, corner, add(corner, way, 20));
      caption(context, "xyz"[axis], tint, add(corner, way, 27));
    });
    if (state.ruler.length)
      drawRuler(
        context,
        state.ruler.map((end) => this.toPlace(toWorld(end))),
      );
  }

  /** @param {number} azimuth @param {number} elevation */
  turnTo(azimuth, elevation) {
    state.camera.azimuth = Math.round(10 * (azimuth - 360 * Math.round(azimuth / 360))) / 10;
    state.camera.elevation = Math.round(10 * clamp(elevation, -90, 90)) / 10;
    changed();
  }

  /** @param {number} right @param {number} up */
  step(right, up) {
    this.turnTo(state.camera.azimuth - 5 * right, state.camera.elevation - 5 * up);
  }

  /** @param {number} factor */
  zoomBy(factor) {
    state.camera.zoom = brief(clamp(state.camera.zoom * factor, 0.1, 500), 4);
    changed();
  }

  /** @param {number} turns */
  turnWheel(turns) {
    this.zoomBy(1.2 ** -clamp(turns, -3, 3));
  }

  /** @param {number} dx @param {number} dy */
  pan(dx, dy) {
    const [right, up] = viewAxes(state.camera);
    const { centre, radius } = state.scene;
    const moved = add(
      add(state.camera.lookAt, right, -dx * this.pixelLength),
      up,
      dy * this.pixelLength,
    );
    const offset = add(moved, centre, -1);
    state.camera.lookAt = add(
      centre,
      scale(offset, Math.min((FARTHEST_LOOK * radius) / length(offset), 1)),
    );
    changed();
  }

  /** @param {PointerEvent} event @returns {Drag} */
  beginDrag(event) {
    return {
      move: (_x, _y, dx, dy) => {
        const { azimuth, elevation } = state.camera;
        if (event.button === 2) this.zoomBy(1.01 ** -dy);
        else if (event.button === 1 || event.shiftKey) this.pan(dx, dy);
        else this.turnTo(azimuth - DEGREES * dx, elevation + DEGREES * dy);
      },
    };
  }
}
