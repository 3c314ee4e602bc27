// The rules of the game, as the library has them. The tests replay these games through the library.

import { Dyadic, ZERO } from "#dyadic";
import { FACTS } from "#facts";

/** @import { Point } from "#dyadic" */

/**
 * @typedef {object} Rules
 * @property {string} target
 * @property {number} k
 * @property {number} noise
 * @property {number} window Infinity keeps every point.
 */

/**
 * @typedef {object} Round Round 0 has no voters, and is not scored.
 * @property {Point} point
 * @property {number[]} voters The rounds of its nearest points, from the nearest on.
 * @property {number} guess
 * @property {number} label
 * @property {boolean} flipped
 * @property {boolean} mistake
 * @property {number} mistakes The count so far.
 * @property {number} streak How many rounds in a row have been mistakes.
 * @property {number} hits How many later points had this one as their nearest.
 */

/** Far above the error of a distance in floats, in the unit square. */
const SLACK = 1e-12;

export class Game {
  /** @param {Rules} rules */
  constructor(rules) {
    this.rules = rules;
    this.target = FACTS.targets[rules.target];
    this.flips = new Set(FACTS.flips[rules.noise]);
    /** @type {Round[]} */
    this.rounds = [];
    this.xs = new Float64Array(FACTS.rounds + 1);
    this.ys = new Float64Array(FACTS.rounds + 1);
  }

  /** The earliest round that the learner remembers. */
  get oldest() {
    return Math.max(this.rounds.length - this.rules.window, 0);
  }

  get over() {
    return this.rounds.length > FACTS.rounds;
  }

  /** @param {Point} point */
  truth({ x, y }) {
    let level = ZERO;
    for (const [c, i, j] of this.target.terms) {
      const n = BigInt(c) * x.n ** BigInt(i) * y.n ** BigInt(j);
      level = level.plus(new Dyadic(n, x.e * i + y.e * j));
    }
    return level.n >= 0n ? 1 : 0;
  }

  /**
   * The rounds that floats cannot rule out of the k nearest, from the latest back.
   * @param {Point} point
   */
  contenders(point) {
    const { xs, ys, oldest } = this;
    const x = point.x.float();
    const y = point.y.float();
    const least = new Float64Array(this.rules.k).fill(Infinity);
    const last = least.length - 1;
    let reach = Infinity;
    const found = [];
    for (let round = this.rounds.length - 1; round >= oldest; round--) {
      const square = (xs[round] - x) ** 2 + (ys[round] - y) ** 2;
      if (square > reach) continue;
      found.push({ round, square });
      if (square < least[last]) {
        least[last] = square;
        reach = (Math.sqrt(least.sort()[last]) + SLACK) ** 2;
      }
    }
    return found.filter((one) => one.square <= reach).map((one) => one.round);
  }

  /**
   * The k nearest rounds in memory, exactly. Of two at one distance, the earlier is the nearer.
   * @param {Point} point
   */
  voters(point) {
    /** @type {{round: number, square: Dyadic, reach: Dyadic}[]} */
    const best = [];
    for (const round of this.contenders(point)) {
      const other = this.rounds[round].point;
      const dx = other.x.minus(point.x).abs();
      const dy = other.y.minus(point.y).abs();
      // Squares of long numbers are slow, and a point outside this box needs none.
      const reach = best[this.rules.k - 1]?.reach;
      if (reach && (dx.exceeds(reach) || dy.exceeds(reach))) continue;
      const square = dx.times(dx).plus(dy.times(dy));
      const nearer = best.filter((one) => square.exceeds(one.square)).length;
      best.splice(nearer, 0, { round, square, reach: dx.plus(dy) });
      best.splice(this.rules.k);
    }
    return best.map((one) => one.round);
  }

  /**
   * The commoner label. A tie goes to the nearest voter's.
   * @param {number[]} voters
   */
  vote(voters) {
    const labels = voters.map((round) => this.rounds[round].label);
    const lead = 2 * labels.filter(Boolean).length - labels.length;
    return lead === 0 ? labels[0] : Number(lead > 0);
  }

  /**
   * Whether the learner would get this point wrong, noise aside.
   * @param {Point} point
   */
  wrong(point) {
    return this.vote(this.voters(point)) !== this.truth(point);
  }

  /** @param {Point} point */
  play(point) {
    const now = this.rounds.length;
    const before = this.rounds.at(-1) ?? { mistakes: 0, streak: 0 };
    const voters = this.voters(point);
    const flipped = this.flips.has(now);
    const label = this.truth(point) ^ Number(flipped);
    const guess = now ? this.vote(voters) : label;
    const mistake = guess !== label;
    const mistakes = before.mistakes + Number(mistake);
    const streak = mistake ? before.streak + 1 : 0;
    if (now) this.rounds[voters[0]].hits++;
    this.rounds.push({ point, voters, guess, label, flipped, mistake, mistakes, streak, hits: 0 });
    this.xs[now] = point.x.float();
    this.ys[now] = point.y.float();
  }

  /** A scenario file that plays the same rounds. Its seed flips the same labels. */
  scenario() {
    const { k, noise, window } = this.rules;
    const { dim, table } = this.target;
    const points = this.rounds.map(({ point: { x, y } }) =>
      dim === 1 ? `  "${x}",` : `  ["${x}", "${y}"],`,
    );
    return [
      'description = "A game from the playground."\nseed = 0\n',
      `[space]\ndim = ${dim}\n`,
      `[target]\n${table}noise = ${noise}\n`,
      `[learner]\nk = ${k}\n${Number.isFinite(window) ? `window = ${window}\n` : ""}`,
      '[process]\nkind = "points"\npoints = [',
      ...points,
      "]\n",
    ].join("\n");
  }
}
