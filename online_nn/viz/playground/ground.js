// What lies under the points: the learner's guesses, where they are wrong, and the true boundary.

import { LABELS, WRONG } from "#dom";
import { Mask } from "#regions";

/** @import { Game } from "#referee" */
/** @import { Site } from "#regions" */
/** @import { Spot, View } from "#view" */

/**
 * As an opaque pixel of an ImageData.
 * @param {string} color As #rrggbb.
 * @param {number} white How much white is mixed in.
 */
function pixel(color, white) {
  const channels = [1, 3, 5].map((at) => Number.parseInt(color.slice(at, at + 2), 16));
  const bytes = Uint8Array.from([...channels.map((c) => c + (255 - c) * white), 255]);
  return new Uint32Array(bytes.buffer)[0];
}

const PALE = LABELS.map((color) => pixel(color, 0.75));
const STRIPE = pixel(WRONG, 0.25);
const BLANK = pixel("#f4f4f4", 0);

export class Ground {
  /** @param {number} dim */
  constructor(dim) {
    const [width, height] = dim === 1 ? [1024, 256] : [512, 512];
    this.dim = dim;
    this.truth = new Mask(width, dim === 1 ? 1 : height);
    this.guess = new Mask(width, this.truth.height);
    this.image = new ImageData(width, height);
    this.canvas = new OffscreenCanvas(width, height);
    /** @type {Spot[]} */
    this.boundary = [];
    /** The first and the last round in the picture, if it is of this view. */
    this.painted = [-1, -1];
  }

  /**
   * @param {Game} game
   * @param {View} view
   */
  look(game, view) {
    this.truth.fillAbove(view.level(game.target));
    this.boundary = this.truth.edges(this.dim === 1 ? 1 : 8);
    this.painted = [-1, -1];
  }

  /**
   * @param {Site[]} sites
   * @param {number} k
   */
  paint(sites, k) {
    const { width, height, data } = this.image;
    const pixels = new Uint32Array(data.buffer);
    const [guess, truth] = [this.guess.labels, this.truth.labels];
    const [first, last] = this.painted;
    if (!sites.length) pixels.fill(BLANK);
    else {
      this.painted = [sites[0].round, sites[sites.length - 1].round];
      if (this.painted[1] === last) return;
      this.guess.fillVote(sites, k, this.painted[0] === first ? last + 1 : 0);
    }
    for (let row = 0; sites.length && row < height; row++) {
      const from = this.dim === 1 ? 0 : (height - 1 - row) * width;
      for (let column = 0; column < width; column++) {
        const said = guess[from + column];
        const striped = said !== truth[from + column] && ((row + column) & 7) < 3;
        pixels[row * width + column] = striped ? STRIPE : PALE[said];
      }
    }
    this.canvas.getContext("2d")?.putImageData(this.image, 0, 0);
  }

  /**
   * The outline of one site's cell.
   * @param {Site[]} sites
   * @param {number} round
   */
  cell(sites, round) {
    const mask = new Mask(this.guess.width, this.guess.height);
    mask.fillVote(
      sites.map((site) => ({ ...site, label: Number(site.round === round) })),
      1,
    );
    return mask.edges(1);
  }
}
