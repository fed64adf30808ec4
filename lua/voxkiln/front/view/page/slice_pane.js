// A slice. The three have one scale, one middle and one cursor. Each is across the axis of the
// voxels that is nearest to an axis of the world, and is turned so that a patient is upright.
import { caption, make, placeIn, stroke } from "./dom.js";
import { Pane } from "./pane.js";
import { layerQuery } from "./requests.js";
import {
  changed,
  imageLayer,
  moveCursor,
  rulerLength,
  state,
  voxelAxes,
  withUnit,
} from "./state.js";
import { add, along, brief, clamp, length, roundTo } from "./vectors.js";

export const TINTS = ["#e8cf4c", "#6cc26c", "#f0625d"]; // of the slices across x, y and z
export const RULER = "#7fe3ff";
const GAP = 9; // pixels around the cursor that the cross leaves free

/** @type {SlicePane[]} */
const linked = [];

/** @param {number} axis */
const spacing = (axis) => length(state.scene.grid.edges[axis]);

/** Pixels to a length of the world. At zoom 1, every slice that is shown fits its pane. */
function magnification() {
  const fits = linked
    .filter((pane) => pane.isShown)
    .flatMap((pane) =>
      pane.sides.map(({ axis }, i) => pane.size[i] / (state.scene.grid.size[axis] * spacing(axis))),
    );
  return 0.96 * Math.min(...fits) * state.zoom;
}

export class SlicePane extends Pane {
  /** @param {number} number @param {number} across an axis of the world */
  constructor(number, across) {
    super(number, TINTS[across], "slice");
    this.across = across;
    this.patience = 500;
    this.turned = 0; // of a notch of the wheel
    this.slider = make("input", { type: "range", min: "0", title: "The slice" });
    this.slider.oninput = () => this.goTo(this.slider.valueAsNumber);
    this.bar.append(this.slider);
    linked.push(this);
  }

  /** The axis of the voxels that it is across. */
  get axis() {
    return voxelAxes()[this.across].axis;
  }

  /** Those that run to the right and down, each with its sign and its axis of the world. */
  get sides() {
    const axes = voxelAxes();
    return [0, 1, 2]
      .filter((world) => world !== this.across)
      .map((world) => ({
        world,
        axis: axes[world].axis,
        sign: world === 2 ? -axes[world].sign : axes[world].sign,
      }));
  }

  /** Voxels to a CSS pixel, to the right and down. */
  get steps() {
    const factor = magnification();
    return this.sides.map(({ axis, sign }) => sign / (factor * spacing(axis)));
  }

  /** @param {number[]} place */
  toVoxel(place) {
    const { size, steps } = this;
    const voxel = [...state.cursor];
    this.sides.forEach(({ axis }, i) => {
      voxel[axis] = state.middle[axis] + (place[i] - size[i] / 2) * steps[i];
    });
    return voxel;
  }

  /** @param {Vector} voxel */
  toPlace(voxel) {
    const { size, steps } = this;
    return this.sides.map(
      ({ axis }, i) => size[i] / 2 + (voxel[axis] - state.middle[axis]) / steps[i],
    );
  }

  /** @param {number[]} first the pixel that comes first */
  plane(first) {
    const { size, steps } = this;
    const pixel = this.pixels().map((count, i) => size[i] / count);
    const [right, down] = this.sides.map(({ axis }, i) => along(axis, steps[i] * pixel[i]));
    return { corner: this.toVoxel(first.map((n, i) => (n + 0.5) * pixel[i])), right, down };
  }

  query() {
    const line = clamp(Math.round(1.5 * devicePixelRatio), 1, 8);
    return {
      ...this.plane([0, 0]),
      size: this.pixels(),
      smooth: state.isSmooth,
      line,
      ...layerQuery(false),
    };
  }

  /** @param {number[]} place @returns {[string, Query]} */
  probe(place) {
    const first = place.map((at, i) => Math.floor((at * this.pixels()[i]) / this.size[i]));
    return ["probe", { ...this.plane(first), size: [1, 1], ...layerQuery(false) }];
  }

  /**
   * The last picture goes where its voxels are now, so panning and zooming wait for nothing.
   * @param {CanvasRenderingContext2D} context
   * @param {Shown} shown
   */
  place(context, { bitmap, query }) {
    const old = /** @type {Record<string, Vector>} */ (query);
    const now = this.plane([0, 0]);
    const [x, y] = this.sides.map(({ axis }) => axis);
    const [wide, tall] = [old.right[x] / now.right[x], old.down[y] / now.down[y]];
    const left = (old.corner[x] - now.corner[x]) / now.right[x] + (1 - wide) / 2;
    const top = (old.corner[y] - now.corner[y]) / now.down[y] + (1 - tall) / 2;
    context.imageSmoothingEnabled = false;
    context.drawImage(bitmap, left, top, wide * bitmap.width, tall * bitmap.height);
  }

  refresh() {
    const [index, last] = [state.cursor[this.axis], state.scene.grid.size[this.axis] - 1];
    this.title.value = `${"xyz"[this.axis]} ${index} / ${last}`;
    Object.assign(this.slider, { max: last, value: index });
    super.refresh();
  }

  /** @param {CanvasRenderingContext2D} context */
  drawMarks(context) {
    const [width, height] = this.size;
    const [right, down] = this.sides.map(({ world }) => world);
    if (state.hasCross) {
      const [x, y] = this.toPlace(state.cursor).map((at) => Math.floor(at) + 0.5);
      stroke(context, `${TINTS[right]}b0`, [x, 0], [x, y - GAP]);
      stroke(context, `${TINTS[right]}b0`, [x, y + GAP], [x, height]);
      stroke(context, `${TINTS[down]}b0`, [0, y], [x - GAP, y]);
      stroke(context, `${TINTS[down]}b0`, [x + GAP, y], [width, y]);
    }
    caption(context, `+${"xyz"[right]}`, "#aaa", [width - 12, height / 2 - 10]);
    caption(context, `+${"xyz"[down]}`, "#aaa", [width / 2 + 14, down === 2 ? 10 : height - 10]);
    this.drawScaleBar(context);
    if (
      state.ruler.length &&
      state.ruler.every((end) => end[this.axis] === state.cursor[this.axis])
    ) {
      drawRuler(
        context,
        state.ruler.map((end) => this.toPlace(end)),
      );
    }
  }

  /** @param {CanvasRenderingContext2D} context */
  drawScaleBar(context) {
    const most = 110 / magnification();
    const power = 10 ** Math.floor(Math.log10(most));
    const span = power * ([5, 2].find((digit) => digit * power <= most) || 1);
    const [end, y] = [12 + span * magnification(), this.size[1] - 11];
    context.lineWidth = 4;
    stroke(context, "#000b", [11, y], [end + 1, y]);
    context.lineWidth = 2;
    stroke(context, "#fff", [12, y], [end, y]);
    caption(context, withUnit(brief(span)), "#fff", [(12 + end) / 2, y - 10]);
  }

  /** @param {number} index */
  goTo(index) {
    moveCursor(state.cursor.map((old, axis) => (axis === this.axis ? index : old)));
  }

  /** @param {number} right @param {number} up */
  step(right, up) {
    this.goTo(state.cursor[this.axis] + right + up);
  }

  /** @param {number} factor @param {number[]} place which stays where it is */
  zoomBy(factor, place = this.size.map((side) => side / 2)) {
    const before = this.toVoxel(place);
    state.zoom = clamp(state.zoom * factor, 0.1, Math.max(...state.scene.grid.size, 10));
    state.middle = add(state.middle, add(before, this.toVoxel(place), -1));
    changed();
  }

  /** @param {number} turns @param {WheelEvent} event */
  turnWheel(turns, event) {
    const place = placeIn(this.stage, event);
    if (event.ctrlKey || event.metaKey || state.scene.grid.size[this.axis] === 1) {
      this.zoomBy(1.25 ** -clamp(Math.abs(turns) < 0.3 ? 5 * turns : turns, -2, 2), place);
      return;
    }
    // A wheel's notch is one slice, whatever the system makes of it. A touchpad's steps add up.
    this.turned +=
      Math.abs(turns) >= 0.4
        ? Math.sign(turns) * Math.max(Math.round(Math.abs(turns)), 1)
        : 4 * turns;
    const slices = Math.trunc(this.turned);
    this.turned -= slices;
    this.step(0, -slices);
  }

  /** @param {number[]} place @param {MouseEvent} event */
  hover(place, event) {
    if (event.shiftKey) moveCursor(this.toVoxel(place));
    super.hover(place, event);
  }

  /** @param {number} x @param {number} y */
  click(x, y) {
    moveCursor(this.toVoxel([x, y]));
    super.click(x, y);
  }

  /** @param {PointerEvent} event @returns {Drag | undefined} */
  beginDrag(event) {
    const [x, y] = placeIn(this.stage, event);
    const isPlain = event.button === 0 && !event.shiftKey;
    if (event.button === 2) return { move: (_x, _y, _dx, dy) => this.zoomBy(1.01 ** -dy, [x, y]) };
    if (isPlain && (event.ctrlKey || event.metaKey || state.tool === "window"))
      return dragWindow(x, y);
    const from = this.toVoxel([x, y]);
    return {
      move: (toX, toY) => {
        const to = this.toVoxel([toX, toY]);
        if (isPlain && state.tool === "ruler") state.ruler = [from, to];
        else state.middle = add(state.middle, add(from, to, -1));
        changed();
      },
    };
  }
}

/**
 * To the right widens the window, and upwards raises its level.
 * @type {(x: number, y: number) => Drag | undefined}
 */
function dragWindow(x, y) {
  const layer = imageLayer();
  if (!layer) return undefined;
  const [low, high] = layer.window;
  return {
    move(toX, toY) {
      const level = (low + high) / 2 + ((y - toY) * (high - low)) / 300;
      const half = ((high - low) / 2) * 2 ** ((toX - x) / 150);
      const window = [level - half, level + half].map((end) => roundTo(end, half / 100));
      if (window[0] < window[1]) layer.window = window;
      changed();
    },
  };
}

/** @type {(context: CanvasRenderingContext2D, ends: number[][]) => void} */
export function drawRuler(context, ends) {
  context.lineWidth = 1.5;
  stroke(context, RULER, ...ends);
  context.fillStyle = RULER;
  ends.forEach(([x, y]) => context.fillRect(x - 2.5, y - 2.5, 5, 5));
  const middle = [(ends[0][0] + ends[1][0]) / 2, (ends[0][1] + ends[1][1]) / 2 - 12];
  caption(context, withUnit(brief(rulerLength(), 4)), RULER, middle);
}
