// Elements, and dragging. Whatever comes from a file is only ever set as text.

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {string} id of an input or a menu */
export const input = (id) => /** @type {HTMLInputElement} */ (byId(id));

/** @param {string} selector */
export const all = (selector) =>
  /** @type {HTMLElement[]} */ ([...document.querySelectorAll(selector)]);

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {Partial<HTMLElementTagNameMap[K]>} properties
 * @param {(Node | string)[]} children
 */
export function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/** @param {string} text nothing hides it */
export function notify(text) {
  Object.assign(byId("notice"), { textContent: text, hidden: !text });
}

/**
 * Clears a canvas and gives it the screen's resolution, for drawing in CSS pixels.
 * @param {HTMLCanvasElement} canvas
 */
export function cleared(canvas) {
  canvas.width = Math.round(canvas.clientWidth * devicePixelRatio);
  canvas.height = Math.round(canvas.clientHeight * devicePixelRatio);
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = "11px system-ui, sans-serif";
  return context;
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {string} color
 * @param {number[][]} points
 */
export function stroke(context, color, ...points) {
  context.strokeStyle = color;
  context.beginPath();
  points.forEach(([x, y]) => context.lineTo(x, y));
  context.stroke();
}

/**
 * Text that can be read over any picture.
 * @param {CanvasRenderingContext2D} context
 * @param {string} text
 * @param {string} color
 * @param {number[]} place of its middle
 */
export function caption(context, text, color, [x, y]) {
  context.save();
  Object.assign(context, { textAlign: "center", textBaseline: "middle", lineJoin: "round" });
  Object.assign(context, { lineWidth: 3, strokeStyle: "#000b", fillStyle: color });
  context.strokeText(text, x, y);
  context.fillText(text, x, y);
  context.restore();
}

/** @type {(element: Element, event: MouseEvent) => number[]} */
export function placeIn(element, event) {
  const box = element.getBoundingClientRect();
  return [event.clientX - box.left, event.clientY - box.top];
}

/** @param {WheelEvent} event @returns {number} notches of a mouse's wheel, downwards */
export const notches = (event) =>
  (event.deltaY || event.deltaX) / (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 100 : 3);

const STILL = 3; // pixels that a click may move

/**
 * @param {HTMLElement} element
 * @param {(event: PointerEvent, x: number, y: number) => Drag | undefined} begin
 * @param {(x: number, y: number) => void} [click] for the main button, if it did not move
 */
export function onDrag(element, begin, click) {
  element.oncontextmenu = (event) => event.preventDefault();
  element.onpointerdown = (down) => {
    let [x, y] = placeIn(element, down);
    let hasMoved = !click;
    const drag = begin(down, x, y);
    element.setPointerCapture(down.pointerId);
    element.onpointermove = (event) => {
      const [toX, toY] = placeIn(element, event);
      hasMoved = hasMoved || Math.hypot(toX - x, toY - y) > STILL;
      if (drag && hasMoved) {
        drag.move(toX, toY, toX - x, toY - y);
        [x, y] = [toX, toY];
      }
    };
    element.onlostpointercapture = () => {
      element.onpointermove = null;
    };
    element.onpointerup = () => {
      element.onpointermove = element.onpointerup = null;
      if (click && !hasMoved && down.button === 0) click(x, y);
    };
  };
}
