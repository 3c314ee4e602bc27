// Regions as pixels, with row 0 at the foot. These are pictures, and decide nothing in a game.

/** @import { Spot } from "#view" */

/** @typedef {{u: number, v: number, label: number, round: number}} Site */

export class Mask {
  /**
   * @param {number} width
   * @param {number} height 1 on the line.
   */
  constructor(width, height) {
    this.width = width;
    this.height = height;
    this.labels = new Uint8Array(width * height);
  }

  /**
   * Where a polynomial is at least 0.
   * @param {number[][]} level As `View.level` gives it.
   */
  fillAbove(level) {
    const { width, height, labels } = this;
    for (let row = 0; row < height; row++) {
      const v = (row + 0.5) / height - 0.5;
      const [a, b, c, d] = level[0].map((_, p) =>
        level.reduce((sum, terms, q) => sum + terms[p] * v ** q, 0),
      );
      for (let column = 0; column < width; column++) {
        const u = (column + 0.5) / width - 0.5;
        labels[row * width + column] = a + u * (b + u * (c + u * d)) >= 0 ? 1 : 0;
      }
    }
  }

  /**
   * Where the label changes, along every `step`-th row and column.
   * @param {number} step
   */
  edges(step) {
    const { width, height, labels } = this;
    /** @type {Spot[]} */
    const spots = [];
    for (let row = 0; row < height; row += step) {
      for (let column = 1; column < width; column++) {
        const at = row * width + column;
        if (labels[at] !== labels[at - 1]) spots.push([column / width, (row + 0.5) / height]);
      }
    }
    for (let column = 0; column < width; column += step) {
      for (let row = 1; row < height; row++) {
        const at = row * width + column;
        if (labels[at] !== labels[at - width]) spots.push([(column + 0.5) / width, row / height]);
      }
    }
    return spots;
  }

  /**
   * The vote of the k nearest sites. A box is halved until those that can vote in it agree.
   * @param {Site[]} sites From the earliest on.
   * @param {number} k
   * @param {number} since The mask is already right for the sites before this round.
   */
  fillVote(sites, k, since = 0) {
    const { width, height, labels } = this;
    const voters = Math.min(k, sites.length);
    const least = new Float64Array(voters);

    /** @type {(near: Site[], left: number, low: number, across: number, up: number) => void} */
    const fill = (near, left, low, across, up) => {
      const u = (left + across / 2) / width;
      const v = (low + up / 2) / height;
      const square = (/** @type {Site} */ site) => (site.u - u) ** 2 + (site.v - v) ** 2;
      least.fill(Infinity);
      for (const site of near) keepLeast(least, square(site));
      const diagonal = Math.hypot((across - 1) / width, (up - 1) / height);
      const reach = (Math.sqrt(least[voters - 1]) + diagonal) ** 2 * (1 + 1e-14);
      const kept = [];
      let ones = 0;
      for (const site of near) {
        if (square(site) > reach) continue;
        kept.push(site);
        ones += site.label;
      }
      if (kept[kept.length - 1].round < since) return;
      if (2 * Math.min(ones, kept.length - ones) < voters) {
        const label = 2 * ones < voters ? 0 : 1;
        for (let row = low; row < low + up; row++) {
          labels.fill(label, row * width + left, row * width + left + across);
        }
      } else if (across * up === 1) {
        const nearest = kept.sort((a, b) => square(a) - square(b)).slice(0, voters);
        const lead = 2 * nearest.filter((site) => site.label).length - voters;
        labels[low * width + left] = lead === 0 ? nearest[0].label : Number(lead > 0);
      } else if (across >= up) {
        fill(kept, left, low, across / 2, up);
        fill(kept, left + across / 2, low, across / 2, up);
      } else {
        fill(kept, left, low, across, up / 2);
        fill(kept, left, low + up / 2, across, up / 2);
      }
    };
    fill(sites, 0, 0, width, height);
  }
}

/**
 * @param {Float64Array} least The smallest values so far, in order.
 * @param {number} value
 */
function keepLeast(least, value) {
  let at = least.length - 1;
  if (value >= least[at]) return;
  for (; at > 0 && least[at - 1] > value; at--) least[at] = least[at - 1];
  least[at] = value;
}
