// Exact numbers. Sums and products of binary fractions are binary fractions, so nothing is rounded.

/** The number n / 2^e. */
export class Dyadic {
  /**
   * @param {bigint} n
   * @param {number} e A whole number, at least 0.
   */
  constructor(n, e = 0) {
    this.n = n;
    this.e = e;
  }

  /**
   * value / 2^halvings, with the value rounded to so many binary places.
   * @param {number} value
   */
  static near(value, places = 32, halvings = 0) {
    return new Dyadic(BigInt(Math.round(value * 2 ** places)), places + halvings);
  }

  /**
   * The numerator over 2^e, rounded down if that is coarser than its own denominator.
   * @param {number} e
   */
  over(e) {
    return e === this.e ? this.n : this.n << BigInt(e - this.e);
  }

  /** @param {Dyadic} other */
  plus(other) {
    const e = Math.max(this.e, other.e);
    return new Dyadic(this.over(e) + other.over(e), e);
  }

  /** @param {Dyadic} other */
  minus(other) {
    const e = Math.max(this.e, other.e);
    return new Dyadic(this.over(e) - other.over(e), e);
  }

  /** @param {Dyadic} other */
  times(other) {
    return new Dyadic(this.n * other.n, this.e + other.e);
  }

  /** @param {Dyadic} other */
  exceeds(other) {
    const e = Math.max(this.e, other.e);
    return this.over(e) > other.over(e);
  }

  abs() {
    return this.n < 0n ? new Dyadic(-this.n, this.e) : this;
  }

  /** This times 2^doublings, as a float within 2⁻⁶⁴ and one rounding of it. */
  float(doublings = 0) {
    return Number(this.over(doublings + 64)) / 2 ** 64;
  }

  toString() {
    return `${this.n}/${1n << BigInt(this.e)}`;
  }
}

export const ZERO = new Dyadic(0n);
export const HALF = new Dyadic(1n, 1);
export const ONE = new Dyadic(1n);

/** @typedef {{x: Dyadic, y: Dyadic}} Point On the line, y is 1/2. */
