// The part of the space that is on the stage. Its center is exact, so no zoom is too deep.

import { Dyadic, HALF, ONE, ZERO } from "#dyadic";

/** @import { Point } from "#dyadic" */
/** @import { Target } from "#facts" */

/** @typedef {[number, number]} Spot A place on the stage: each from 0 to 1, with y upward. */

/** In widths of the stage. What lies farther is put here, where its square is still a float. */
const FAR = 1e100;
const PLACES = 16;

/** @param {number} value */
const cut = (value) => Math.min(Math.max(value, -FAR), FAR);

/** @type {(n: number, k: number) => number} */
const choose = (n, k) => (k ? (choose(n - 1, k - 1) * n) / k : 1);

export class View {
  /**
   * @param {number} dim
   * @param {Point} center
   * @param {number} depth The view is 2^-depth wide.
   */
  constructor(dim, center = { x: HALF, y: HALF }, depth = 0) {
    this.dim = dim;
    this.depth = Math.max(depth, 0);
    this.halvings = Math.floor(this.depth);
    this.stretch = 2 ** (this.depth - this.halvings);
    const low = this.length(0.5);
    const high = ONE.minus(low);
    const kept = (/** @type {Dyadic} */ at) => {
      const inside = low.exceeds(at) ? low : at.exceeds(high) ? high : at;
      return new Dyadic(inside.over(this.halvings + PLACES), this.halvings + PLACES);
    };
    /** @type {Point} */
    this.center = { x: kept(center.x), y: dim === 1 ? HALF : kept(center.y) };
  }

  /** @param {number} share Of the stage's width. */
  length(share) {
    return Dyadic.near(share / this.stretch, PLACES, this.halvings);
  }

  /**
   * @param {Spot} spot
   * @returns {Point}
   */
  at([u, v]) {
    const along = (/** @type {Dyadic} */ center, /** @type {number} */ share) =>
      center.plus(this.length(share - 0.5));
    return { x: along(this.center.x, u), y: this.dim === 1 ? HALF : along(this.center.y, v) };
  }

  /**
   * @param {Point} point
   * @returns {Spot}
   */
  spot({ x, y }) {
    const along = (/** @type {Dyadic} */ gap) => cut(gap.float(this.halvings) * this.stretch) + 0.5;
    return [along(x.minus(this.center.x)), along(y.minus(this.center.y))];
  }

  /** @param {Spot} spot Its point becomes the center. */
  moved(spot, deeper = 0) {
    return new View(this.dim, this.at(spot), this.depth + deeper);
  }

  /**
   * @param {Spot} spot Its point stays where it is.
   * @param {number} deeper
   */
  zoomed([u, v], deeper) {
    const share = 1 - 2 ** -Math.max(deeper, -this.depth);
    return this.moved([0.5 + (u - 0.5) * share, 0.5 + (v - 0.5) * share], deeper);
  }

  /**
   * A function of the spot that is at least 0 where the label is 1, as a matrix of coefficients of
   * (u - 1/2)ⁱ·(v - 1/2)ʲ. It is expanded about the center exactly, so floats can do the rest.
   * @param {Target} target
   */
  level(target) {
    const { x, y } = this.center;
    const powers = [0, 1, 2, 3];
    const coefficient = (/** @type {number} */ p, /** @type {number} */ q) => {
      let sum = ZERO;
      for (const [c, i, j] of target.terms.filter(([, i, j]) => i >= p && j >= q)) {
        const n = BigInt(c * choose(i, p) * choose(j, q)) * x.n ** BigInt(i - p);
        sum = sum.plus(new Dyadic(n * y.n ** BigInt(j - q), x.e * (i - p) + y.e * (j - q)));
      }
      return cut(sum.float(this.halvings * (1 - p - q))) / this.stretch ** (p + q);
    };
    return powers.map((q) => powers.map((p) => coefficient(p, q)));
  }
}

/** @param {Spot} spot */
export function onStage([u, v]) {
  return u >= 0 && u <= 1 && v >= 0 && v <= 1;
}
