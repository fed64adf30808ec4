// The three graphs over the selected layer's histogram: window, threshold and transfer function.
import { byId, cleared, notches, onDrag, placeIn, stroke } from "./dom.js";
import { cssColor, cssStops } from "./layers.js";
import { changed, onChange, selectedLayer } from "./state.js";
import { brief, clamp, roundTo } from "./vectors.js";

const MARGIN = 7; // pixels, and how near a handle must be
const FOOT = 14; // under the bars
const MOST_POINTS = 24;

class Graph {
  /**
   * @param {string} id
   * @param {(graph: Graph, context: CanvasRenderingContext2D, layer: Layer) => void} draw
   * @param {(graph: Graph, layer: Layer, x: number, y: number, button: number) => Move} grab
   */
  constructor(id, draw, grab) {
    this.canvas = /** @type {HTMLCanvasElement} */ (byId(id));
    onChange(() => {
      if (!this.canvas.clientWidth || !selectedLayer().info.survey) return;
      const context = cleared(this.canvas);
      this.drawBars(context, selectedLayer().info.survey);
      draw(this, context, selectedLayer());
    });
    onDrag(this.canvas, (event, x, y) => {
      const move = grab(this, selectedLayer(), x, y, event.button);
      changed();
      return { move: (...where) => [move(...where), changed()] };
    });
    this.canvas.addEventListener("wheel", (event) => this.zoom(event), { passive: false });
  }

  get floor() {
    return this.canvas.clientHeight - FOOT;
  }

  /** Values to a pixel. */
  get step() {
    const [low, high] = selectedLayer().axis;
    return (high - low) / (this.canvas.clientWidth - 2 * MARGIN);
  }

  /** @param {number} value @returns {number} which is held at the ends */
  toX(value) {
    const x = MARGIN + (value - selectedLayer().axis[0]) / this.step;
    return clamp(x, 2, this.canvas.clientWidth - 2);
  }

  /** @param {number} x @returns {number} with no more digits than a pixel is worth */
  toValue(x) {
    return roundTo(selectedLayer().axis[0] + (x - MARGIN) * this.step, this.step);
  }

  /** @param {number} opacity */
  toY(opacity) {
    return this.floor - opacity * (this.floor - MARGIN);
  }

  /** @param {WheelEvent} event */
  zoom(event) {
    event.preventDefault();
    const layer = selectedLayer();
    const at = this.toValue(placeIn(this.canvas, event)[0]);
    const axis = layer.axis.map((end) => at + (end - at) * 1.25 ** clamp(notches(event), -2, 2));
    if (axis[1] - axis[0] > 1e-9 * Math.abs(at)) layer.axis = axis;
    changed();
  }

  /**
   * Their heights are logarithms, since the background would dwarf the rest.
   * @param {CanvasRenderingContext2D} context
   * @param {Survey | undefined} survey
   */
  drawBars(context, survey) {
    if (!survey) return;
    const { counts, range } = survey;
    const width = (range[1] - range[0]) / counts.length;
    const tallest = Math.log1p(Math.max(...counts, 1));
    context.fillStyle = "#626b7a";
    counts.forEach((count, i) => {
      const [left, right] = [i, i + 1].map((edge) => Math.round(this.toX(range[0] + edge * width)));
      const top = this.toY(Math.log1p(count) / tallest);
      if (left > 2 || right > 2)
        context.fillRect(left, top, Math.max(right - left, 1), this.floor - top);
    });
  }

  /** @param {CanvasRenderingContext2D} context */
  drawEnds(context) {
    context.fillStyle = "#99a1ae";
    selectedLayer().axis.forEach((end, i) => {
      context.textAlign = i ? "right" : "left";
      context.fillText(
        `${roundTo(end, this.step)}`,
        i ? this.canvas.clientWidth - 4 : 4,
        this.floor + 11,
      );
    });
  }

  /** @type {(context: CanvasRenderingContext2D, ends: number[], color: string) => void} */
  drawSpan(context, ends, color) {
    const [left, right] = ends.map((end) => this.toX(end));
    context.fillStyle = `${color}30`;
    context.fillRect(left, 0, right - left, this.floor);
    context.lineWidth = 2;
    [left, right].forEach((x) => stroke(context, color, [x, 0], [x, this.floor]));
  }

  /** @param {number[]} ends @param {number} x @returns {number} 0 or 1 */
  nearerEnd(ends, x) {
    return Number(x > (this.toX(ends[0]) + this.toX(ends[1])) / 2);
  }
}

new Graph(
  "histogram",
  (graph, context, layer) => {
    graph.drawSpan(context, layer.window, "#7fb2ff");
    const [left, right] = layer.window.map((end) => graph.toX(end));
    const bar = context.createLinearGradient(left, 0, right + 0.01, 0);
    cssStops(layer).forEach((color, i, { length }) => bar.addColorStop(i / (length - 1), color));
    context.fillStyle = bar;
    context.fillRect(0, graph.floor + 2, graph.canvas.clientWidth, FOOT);
  },
  (graph, layer, x) => {
    const before = layer.window;
    const end = graph.nearerEnd(before, x);
    const isBetween = x > graph.toX(before[0]) + MARGIN && x < graph.toX(before[1]) - MARGIN;
    /** @param {number} toX */
    const move = (toX) => {
      const shift = roundTo((toX - x) * graph.step, graph.step);
      const window = before.map((old, i) =>
        isBetween ? brief(old + shift, 12) : i === end ? graph.toValue(toX) : old,
      );
      if (window[0] < window[1]) layer.window = window;
    };
    move(x);
    return move;
  },
);

new Graph(
  "band",
  (graph, context, layer) => {
    graph.drawSpan(context, layer.band, "#ff6a5c");
    graph.drawEnds(context);
  },
  (graph, layer, x) => {
    const isOpen = layer.band[1] === Infinity;
    const end = isOpen ? Number(x > graph.toX(Infinity) - MARGIN) : graph.nearerEnd(layer.band, x);
    /** @param {number} toX */
    const move = (toX) => {
      const value = layer.info.is_whole ? Math.round(graph.toValue(toX)) : graph.toValue(toX);
      const isBeyond = toX >= graph.canvas.clientWidth - MARGIN;
      const [above, atMost] = layer.band;
      layer.band = end
        ? [above, isBeyond ? Infinity : Math.max(value, above)]
        : [Math.min(value, atMost), atMost];
    };
    move(x);
    return move;
  },
);

/**
 * The point at a place, which is added if there is none.
 * @type {(graph: Graph, layer: Layer, x: number, y: number, mayAdd: boolean) => number}
 */
function pointAt(graph, { points }, x, y, mayAdd) {
  const distances = points.map((p) => Math.hypot(graph.toX(p.value) - x, graph.toY(p.opacity) - y));
  if (Math.min(...distances) <= MARGIN) return distances.indexOf(Math.min(...distances));
  if (!mayAdd || points.length >= MOST_POINTS) return -1;
  const index = points.filter((p) => p.value <= graph.toValue(x)).length;
  const opacity = clamp(roundTo((graph.floor - y) / (graph.floor - MARGIN), 0.01), 0, 1);
  points.splice(index, 0, { ...points[Math.max(index - 1, 0)], value: graph.toValue(x), opacity });
  return index;
}

new Graph(
  "transfer",
  (graph, context, { points, point }) => {
    const places = points.map((p) => [graph.toX(p.value), graph.toY(p.opacity)]);
    const ends = [
      [0, places[0][1]],
      [graph.canvas.clientWidth, places[places.length - 1][1]],
    ];
    stroke(context, "#e4e7ec", ends[0], ...places, ends[1]);
    places.forEach(([x, y], i) => {
      context.beginPath();
      context.arc(x, y, 4.5, 0, 2 * Math.PI);
      Object.assign(context, { fillStyle: cssColor(points[i].color), lineWidth: 2 });
      context.strokeStyle = i === point ? "#7fb2ff" : "#14161a";
      context.fill();
      context.stroke();
    });
    graph.drawEnds(context);
  },
  (graph, layer, x, y, button) => {
    const { points } = layer;
    const index = pointAt(graph, layer, x, y, button === 0);
    if (index >= 0 && button === 2 && points.length > 1) points.splice(index, 1);
    layer.point = clamp(index, 0, points.length - 1);
    return (toX, toY) => {
      if (index < 0 || button !== 0) return;
      const [before, after] = [points[index - 1], points[index + 1]];
      const limits = [before ? before.value : -Infinity, after ? after.value : Infinity];
      points[index].value = clamp(graph.toValue(toX), limits[0], limits[1]);
      points[index].opacity = clamp(
        roundTo((graph.floor - toY) / (graph.floor - MARGIN), 0.01),
        0,
        1,
      );
    };
  },
);
