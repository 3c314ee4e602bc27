// Who picks the points.

import { Dyadic, HALF, ZERO } from "#dyadic";

/** @import { Point } from "#dyadic" */
/** @import { Game } from "#referee" */

/** @typedef {{point: Point, tries: Point[]}} Move `tries` are the points that were passed over. */
/** @typedef {(game: Game, dice: Dice, sigma: number) => Move} Player */

const HALVINGS = 40;

/** Seeded draws, from the top bits of a linear congruential generator with Knuth's constants. */
export class Dice {
  /** @param {number} seed */
  constructor(seed) {
    this.state = BigInt(seed);
    this.uniform();
  }

  uniform() {
    this.state = BigInt.asUintN(64, this.state * 6364136223846793005n + 1442695040888963407n);
    return Number(this.state >> 32n) / 2 ** 32;
  }

  /**
   * @param {number} dim
   * @returns {Point}
   */
  point(dim) {
    return { x: Dyadic.near(this.uniform()), y: dim === 1 ? HALF : Dyadic.near(this.uniform()) };
  }
}

/** @type {Player} */
function iid(game, dice) {
  return { point: dice.point(game.target.dim), tries: [] };
}

/**
 * Of 1/σ random points, the first that the learner gets wrong, or else the last.
 * @type {Player}
 */
function smoothed(game, dice, sigma) {
  const tries = [];
  let point = dice.point(game.target.dim);
  while (tries.length + 1 < Math.round(1 / sigma) && !game.wrong(point)) {
    tries.push(point);
    point = dice.point(game.target.dim);
  }
  return { point, tries };
}

/**
 * The point of the boundary that the worst case seeks, to more places than this round needs.
 * @param {Game} game
 * @returns {Point}
 */
export function nearEdge(game) {
  const places = 2 * game.rounds.length + 32;
  const [x, y] = game.target.edge.map(([n, d]) =>
    d === 2 ? HALF : new Dyadic((BigInt(n) << BigInt(places)) / BigInt(d), places),
  );
  return { x, y };
}

/**
 * Closes in on the boundary from alternate sides, four times nearer in each round.
 * @type {Player}
 */
function worst(game) {
  const { x, y } = nearEdge(game);
  const n = game.rounds.length;
  const shrunk = new Dyadic(n % 2 ? -1n : 1n, 2 * n);
  const [dx, dy] = game.target.across.map((by) => (by ? Dyadic.near(by).times(shrunk) : ZERO));
  return { point: { x: x.plus(dx), y: y.plus(dy) }, tries: [] };
}

/** @type {Record<string, Player>} */
export const PLAYERS = { iid, smoothed, worst };

/**
 * A point that the learner gets wrong, sought by halving the way between two labels.
 * @param {Game} game
 * @param {Dice} dice
 */
export function bestAim(game, dice) {
  const ends = [dice.point(game.target.dim), dice.point(game.target.dim)];
  while (game.truth(ends[0]) === game.truth(ends[1])) ends[1] = dice.point(game.target.dim);
  let aim = ends[0];
  for (let i = 0; i < HALVINGS && !game.wrong(aim); i++) {
    const [a, b] = ends;
    aim = { x: a.x.plus(b.x).times(HALF), y: a.y.plus(b.y).times(HALF) };
    ends[game.truth(aim) === game.truth(a) ? 0 : 1] = aim;
  }
  return aim;
}

/**
 * The low end of where a shaking hand may land along one axis. It stays within [0, 1].
 * @param {Dyadic} aim
 * @param {number} shake
 */
export function shakenFrom(aim, shake) {
  return Math.min(Math.max(aim.float() - shake, 0), 1 - 2 * shake);
}

/**
 * A uniform point of a box about the aim, which reaches `shake` to each side.
 * @param {Point} aim
 * @param {number} shake
 * @param {number} dim
 * @param {Dice} dice
 * @returns {Point}
 */
export function shaken(aim, shake, dim, dice) {
  if (!shake) return aim;
  const along = (/** @type {Dyadic} */ at) =>
    Dyadic.near(shakenFrom(at, shake) + 2 * shake * dice.uniform(), 48);
  return { x: along(aim.x), y: dim === 1 ? HALF : along(aim.y) };
}
