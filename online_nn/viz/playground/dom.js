// The page's elements, by their types.

/**
 * @template {Element} T
 * @param {string} id
 * @param {new () => T} type
 */
export function element(id, type) {
  const found = document.getElementById(id);
  if (!(found instanceof type)) throw new Error(`The page has no ${type.name} "${id}".`);
  return found;
}

/**
 * Leaves the same text alone, so that a screen reader says it once.
 * @param {string} id
 * @param {string} text
 */
export function write(id, text) {
  const found = element(id, HTMLElement);
  if (found.textContent !== text) found.textContent = text;
}

/**
 * A blank pen for the canvas, in CSS pixels and as sharp as the screen.
 * @param {HTMLCanvasElement} canvas
 */
export function penFor(canvas) {
  const width = Math.round(canvas.clientWidth * devicePixelRatio);
  const height = Math.round(canvas.clientHeight * devicePixelRatio);
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  pen.resetTransform();
  pen.clearRect(0, 0, width, height);
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "13px system-ui, sans-serif";
  return pen;
}

/** @param {string} name Of a color in the style sheet. */
const color = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`);

export const LABELS = [color("label-0"), color("label-1")];
export const WRONG = color("wrong");
export const INK = color("ink");
export const MUTED = color("muted");
export const GRID = color("grid");
