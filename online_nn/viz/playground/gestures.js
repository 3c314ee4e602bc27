// Mouse, touch and keys, as four things that a user can do to the stage.

/** @import { Spot } from "#view" */

/**
 * @typedef {object} Actions
 * @property {(event: {clientX: number, clientY: number}) => Spot} spotOf
 * @property {(spot: Spot) => void} choose
 * @property {(spot: Spot | null) => void} point
 * @property {(spot: Spot, deeper: number) => boolean} zoom False if it can go no further.
 * @property {(by: Spot) => void} slide
 */

const DRAG_PIXELS = 6;
const HOLD_MS = 500;
/** @type {Record<string, Spot>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
/** @type {Record<string, number>} */
const ZOOMS = { "+": 1, "=": 1, "-": -1, 0: -Infinity };

/** @type {(a: PointerEvent, b: PointerEvent) => number} */
const gap = (a, b) => Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);

/**
 * @param {HTMLCanvasElement} canvas
 * @param {Actions} act
 */
export function listenToPointers(canvas, act) {
  /** @type {Map<number, PointerEvent>} */
  const down = new Map();
  /** @type {PointerEvent | null} The press that may yet be a click. */
  let press = null;

  canvas.onpointerdown = (event) => {
    if (event.button) return;
    canvas.setPointerCapture(event.pointerId);
    down.set(event.pointerId, event);
    press = down.size === 1 ? event : null;
    act.point(act.spotOf(event));
  };
  canvas.onpointermove = (event) => {
    const before = down.get(event.pointerId);
    if (!before) return act.point(act.spotOf(event));
    if (press && gap(press, event) < DRAG_PIXELS) return;
    press = null;
    down.set(event.pointerId, event);
    const other = [...down.values()].find((finger) => finger !== event);
    const [from, to] = [act.spotOf(before), act.spotOf(event)];
    act.point(null);
    if (!other) return act.slide([from[0] - to[0], from[1] - to[1]]);
    act.zoom(act.spotOf(other), Math.log2((gap(other, event) + 1) / (gap(other, before) + 1)));
  };
  canvas.onpointerup = (event) => {
    down.delete(event.pointerId);
    const held =
      event.pointerType === "touch" && event.timeStamp - (press?.timeStamp ?? 0) > HOLD_MS;
    if (press && !held) act.choose(act.spotOf(press));
    press = null;
  };
  canvas.onpointercancel = (event) => down.delete(event.pointerId);
  canvas.onpointerleave = (event) => event.pointerType === "mouse" && act.point(null);
  canvas.oncontextmenu = (event) => down.size && event.preventDefault();
  canvas.addEventListener(
    "wheel",
    (event) => {
      const deeper = -Math.sign(event.deltaY) * Math.min(Math.abs(event.deltaY) / 100, 1);
      if (act.zoom(act.spotOf(event), deeper)) event.preventDefault();
    },
    { passive: false },
  );
}

/**
 * Arrows move a cursor, and with Shift finely. At the edge, the view slides instead.
 * @param {HTMLCanvasElement} canvas
 * @param {Actions} act
 */
export function listenToKeys(canvas, act) {
  /** @type {Spot} */
  const cursor = [0.5, 0.5];
  canvas.onblur = () => act.point(null);
  canvas.onkeydown = (event) => {
    const { key } = event;
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (key in ARROWS) {
      /** @type {Spot} */
      const beyond = [0, 0];
      for (const axis of [0, 1]) {
        const wanted = cursor[axis] + ARROWS[key][axis] / (event.shiftKey ? 256 : 32);
        cursor[axis] = Math.min(Math.max(wanted, 0), 1);
        beyond[axis] = wanted - cursor[axis];
      }
      act.slide(beyond);
    } else if (key in ZOOMS) act.zoom(cursor, ZOOMS[key]);
    else if (key !== "Enter" && key !== " ") return;
    event.preventDefault();
    act.point([...cursor]);
    if (key === "Enter" || key === " ") act.choose([...cursor]);
  };
}
