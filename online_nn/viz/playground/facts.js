// What the library wrote into the page: the targets, the noise and the theorems' verdicts.

/**
 * @typedef {object} Target
 * @property {string} name
 * @property {number} dim
 * @property {string} table Its kind and parameters, as lines of a scenario file.
 * @property {[number, number, number][]} terms The label is 1 where Σ c·xⁱ·yʲ ≥ 0, over [c, i, j].
 * @property {[number, number][]} edge A point of the boundary, as two fractions.
 * @property {number[]} across A step from there that crosses it.
 */

/**
 * @typedef {object} Facts
 * @property {Record<string, Target>} targets
 * @property {number} rounds The most that a game may have.
 * @property {Record<string, number[]>} flips By noise, the rounds whose label is flipped.
 * @property {{sentence: string, limit: number | null}[]} verdicts `limit` is where the rate goes.
 * @property {Record<string, number>} verdictOf By "player target k noise window".
 */

/** @type {Facts} */
export const FACTS = JSON.parse(document.getElementById("facts")?.textContent ?? "");
