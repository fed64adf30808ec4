// One of the four views. It has at most one request under way, so it shows the latest state as soon
// as it can: as a JPEG while that changes, and as a PNG once it rests.
import { cleared, make, notches, onDrag, placeIn } from "./dom.js";
import { chooseAt } from "./objects.js";
import { point } from "./readout.js";
import { ask, askJson, encode } from "./requests.js";
import { changed, state } from "./state.js";

const REST = 150; // milliseconds without a change
const LONGEST_SIDE = 4096;
const MOST_PIXELS = 2 ** 23;

/** @typedef {{query: string, isFine: boolean, started: number}} Order */

export class Pane {
  /**
   * @param {number} number
   * @param {string} tint
   * @param {string} route
   */
  constructor(number, tint, route) {
    this.number = number;
    this.tint = tint;
    this.route = route;
    this.picture = make("canvas", { className: "picture" });
    this.marks = make("canvas", {});
    this.problem = make("div", { className: "problem" });
    this.stage = make("div", { className: "stage" }, this.picture, this.marks, this.problem);
    this.title = make("output", {});
    this.bar = make("div", { className: "bar" }, this.title);
    this.element = make(
      "section",
      { className: "pane", id: `pane-${number}` },
      this.bar,
      this.stage,
    );
    this.element.style.setProperty("--tint", tint);
    /** @type {(Order & {stop: AbortController}) | undefined} */
    this.pending = undefined;
    /** @type {Order | undefined} */
    this.answered = undefined;
    /** @type {Shown | undefined} */
    this.shown = undefined;
    this.timer = 0;
    this.patience = Infinity; // milliseconds after which a stale draft is given up
    this.listen();
  }

  listen() {
    onDrag(
      this.stage,
      (event) => this.beginDrag(event),
      (x, y) => this.click(x, y),
    );
    this.stage.addEventListener(
      "wheel",
      (event) => {
        event.preventDefault();
        this.turnWheel(notches(event), event);
        changed();
      },
      { passive: false },
    );
    this.stage.addEventListener("pointermove", (event) => {
      if (event.buttons) point();
      else this.hover(placeIn(this.stage, event), event);
    });
    this.stage.onpointerleave = () => point();
    this.stage.ondblclick = () => {
      state.layout = state.layout === "all" ? String(this.number) : "all";
      changed();
    };
    this.stage.onpointerenter = () => {
      state.active = this.number;
      changed();
    };
    new ResizeObserver(changed).observe(this.stage);
  }

  get isShown() {
    return state.layout === "all" || state.layout === String(this.number);
  }

  /** In CSS pixels. */
  get size() {
    return [Math.max(this.stage.clientWidth, 1), Math.max(this.stage.clientHeight, 1)];
  }

  /** @param {number} share of the screen's resolution */
  pixels(share = 1) {
    const [width, height] = this.size;
    const most = Math.min(
      LONGEST_SIDE / Math.max(width, height),
      Math.sqrt(MOST_PIXELS / width / height),
    );
    const ratio = Math.min(devicePixelRatio, most) * share;
    return this.size.map((side) => Math.max(Math.floor(side * ratio), 1));
  }

  refresh() {
    this.element.classList.toggle("active", state.active === this.number);
    if (this.isShown) {
      this.paint();
      this.drawMarks(cleared(this.marks));
    }
    this.keepUp();
  }

  keepUp() {
    const query = this.isShown && state.isLive ? encode(this.query()) : "";
    const { pending, answered } = this;
    if (pending && pending.query !== query) {
      const isLate = performance.now() - pending.started > this.patience;
      if (pending.isFine || isLate || !query) pending.stop.abort();
    }
    const isCurrent = answered !== undefined && answered.query === query;
    const isDone = !query || (isCurrent && answered.isFine);
    this.element.setAttribute("aria-busy", String(!isDone));
    if (pending || isDone) return;
    if (!isCurrent) {
      clearTimeout(this.timer);
      this.timer = 0;
      this.fetch(false);
    } else if (!this.timer) {
      this.timer = setTimeout(() => {
        this.timer = 0;
        if (!this.pending && this.isShown) this.fetch(true);
      }, REST);
    }
  }

  /** @param {boolean} isFine */
  async fetch(isFine) {
    const query = this.query();
    const order = { query: encode(query), isFine, started: performance.now() };
    const stop = new AbortController();
    this.pending = { ...order, stop };
    try {
      const quality = isFine ? { fine: true } : this.draft();
      const response = await ask(
        this.route,
        encode({ ...query, ...quality }),
        `${this.number}`,
        stop.signal,
      );
      if (response) {
        this.show(await createImageBitmap(await response.blob()), query);
        if (!isFine) this.learn(performance.now() - order.started);
      }
      this.answered = response ? order : { ...order, isFine: true };
    } catch (problem) {
      if (!stop.signal.aborted) {
        this.problem.textContent = /** @type {Error} */ (problem).message;
        this.answered = { ...order, isFine: true };
      }
    }
    this.pending = undefined;
    this.keepUp();
  }

  /** @param {ImageBitmap} bitmap @param {Query} query */
  show(bitmap, query) {
    if (this.shown) this.shown.bitmap.close();
    this.shown = { bitmap, query };
    this.problem.textContent = "";
    this.paint();
  }

  paint() {
    [this.picture.width, this.picture.height] = this.pixels();
    const context = /** @type {CanvasRenderingContext2D} */ (this.picture.getContext("2d"));
    context.fillRect(0, 0, this.picture.width, this.picture.height);
    if (this.shown) this.place(context, this.shown);
  }

  /** The picture with its marks, as a download. */
  save() {
    const canvas = make("canvas", { width: this.picture.width, height: this.picture.height });
    const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    for (const part of [this.picture, this.marks]) {
      context.drawImage(part, 0, 0, canvas.width, canvas.height);
    }
    const name = `${state.layers[0].info.name} ${this.title.value.split(" /")[0]}`;
    canvas.toBlob((blob) => {
      const href = URL.createObjectURL(/** @type {Blob} */ (blob));
      make("a", { href, download: `${name.replace(/[^\p{L}\p{N}-]+/gu, "_")}.png` }).click();
      setTimeout(() => URL.revokeObjectURL(href), 60000);
    });
  }

  /** @param {number[]} place @param {MouseEvent} _event */
  hover(place, _event) {
    point(() => this.probe(place));
  }

  /** @param {number} x @param {number} y */
  click(x, y) {
    const [name, query] = this.probe([x, y]);
    chooseAt(askJson(name, query), this.route === "frame");
  }

  // What the two kinds of pane fill in.

  /** @returns {Query} all that the picture depends on */
  query() {
    return {};
  }

  /** @returns {Query} what is different while things change */
  draft() {
    return {};
  }

  /** @param {number} _milliseconds that a draft took */
  learn(_milliseconds) {}

  /**
   * @param {number[]} _place
   * @returns {[string, Query]} the request for the values there
   */
  probe(_place) {
    return ["", {}];
  }

  /** @param {CanvasRenderingContext2D} context @param {Shown} shown */
  place(context, { bitmap }) {
    context.drawImage(bitmap, 0, 0, this.picture.width, this.picture.height);
  }

  /** @param {CanvasRenderingContext2D} _context */
  drawMarks(_context) {}

  /** @param {PointerEvent} _event @returns {Drag | undefined} */
  beginDrag(_event) {
    return undefined;
  }

  /** @param {number} _turns @param {WheelEvent} _event */
  turnWheel(_turns, _event) {}

  /** @param {number} _factor */
  zoomBy(_factor) {}

  /**
   * For the arrow keys.
   * @param {number} _right
   * @param {number} _up
   */
  step(_right, _up) {}
}
