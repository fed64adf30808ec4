// Arithmetic on lists of three numbers, and numbers for people.

/** @type {(a: Vector, b: Vector, factor?: number) => Vector} */
export const add = (a, b, factor = 1) => a.map((x, i) => x + factor * b[i]);

/** @type {(a: Vector, factor: number) => Vector} */
export const scale = (a, factor) => a.map((x) => x * factor);

/** @type {(a: Vector, b: Vector) => number} */
export const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];

/** @type {(a: Vector, b: Vector) => Vector} */
export const cross = (a, b) =>
  [0, 1, 2].map((i) => a[(i + 1) % 3] * b[(i + 2) % 3] - a[(i + 2) % 3] * b[(i + 1) % 3]);

/** @type {(a: Vector) => number} */
export const length = (a) => Math.hypot(...a);

/** @type {(axis: number, size?: number) => Vector} */
export const along = (axis, size = 1) => [0, 1, 2].map((i) => (i === axis ? size : 0));

/** @type {(x: number, low: number, high: number) => number} */
export const clamp = (x, low, high) => Math.max(low, Math.min(x, high));

/** @type {(x: number, digits?: number) => number} */
export const brief = (x, digits = 6) => Number(x.toPrecision(digits));

/**
 * Rounds to the power of ten that is at most `fineness`.
 * @type {(x: number, fineness: number) => number}
 */
export function roundTo(x, fineness) {
  const step = 10 ** Math.floor(Math.log10(fineness));
  return brief(Math.round(x / step) * step, 15);
}

/**
 * Right, up and forward, as `render` has them.
 * @param {Camera} camera
 */
export function viewAxes({ azimuth, elevation, up }) {
  const front = Math.abs(up[1]) < 0.9 ? [0, -1, 0] : [0, 0, up[1]];
  const [a, e] = [azimuth, elevation].map((degrees) => (degrees * Math.PI) / 180);
  const level = add(scale(front, Math.cos(a)), cross(up, front), Math.sin(a));
  const right = cross(up, level);
  const forward = add(scale(level, -Math.cos(e)), up, -Math.sin(e));
  return [right, cross(right, forward), forward];
}
