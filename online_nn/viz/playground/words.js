// What the page says of a game.

import { FACTS } from "#facts";

/** @import { Game } from "#referee" */
/** @import { Settings } from "#settings" */

/** @param {number} number */
export const whole = (number) => number.toLocaleString("en");

/** @type {(number: number, noun: string) => string} */
export const counted = (number, noun) => `${whole(number)} ${noun}${number === 1 ? "" : "s"}`;

/** @param {number} rate Only a rate of exactly 1 reads as 100%. */
export function percent(rate) {
  return rate > 0.999 && rate < 1 ? ">99.9%" : `${Number((100 * rate).toPrecision(3))}%`;
}

/** @param {number} depth */
export function zoom(depth) {
  if (depth < 13) return `zoom × ${whole(Number((2 ** depth).toPrecision(2)))}`;
  const digits = [...String(Math.round(depth * Math.log10(2)))];
  return `zoom × 10${digits.map((digit) => "⁰¹²³⁴⁵⁶⁷⁸⁹"[Number(digit)]).join("")}`;
}

/**
 * @param {Game} game
 * @param {number[]} voters
 */
function guessOf(game, voters) {
  const guess = game.vote(voters);
  if (voters.length === 1) return `${guess}, like its nearest point`;
  const agreed = voters.filter((round) => game.rounds[round].label === guess).length;
  return `${guess}, by a vote of ${agreed} to ${voters.length - agreed}`;
}

/**
 * @param {Game} game
 * @param {number} round
 */
export function aboutRound(game, round) {
  const { voters, label, flipped, mistake } = game.rounds[round];
  const told = `The label is ${label}${flipped ? ", flipped by noise" : ""}.`;
  if (!round) return `The first point is only memorized. ${told}`;
  const verdict = mistake ? "✗ Mistake." : "✓ Correct.";
  return `Round ${whole(round)}: it guessed ${guessOf(game, voters)}. ${told} ${verdict}`;
}

/**
 * @param {Game} game
 * @param {number} round
 */
export function aboutPoint(game, round) {
  const hits = counted(game.rounds[round].hits, "hit");
  return `${aboutRound(game, round)} Its cell, which shrinks, is outlined. It has had ${hits}.`;
}

/**
 * @param {Game} game
 * @param {number[]} voters
 */
export function aboutPlace(game, voters) {
  return `For a point here it would guess ${guessOf(game, voters)}.`;
}

/** @param {Settings} settings */
export function verdictOn({ player, target, k, noise, window, shake }) {
  if (player === "you" && !shake) {
    const sentence =
      "A steady hand can play any sequence, so no theorem here protects the learner.";
    return { sentence, limit: null };
  }
  const process = player === "you" ? "smoothed" : player;
  const kept = Number.isFinite(window) ? window : "all";
  return FACTS.verdicts[FACTS.verdictOf[[process, target, k, noise, kept].join(" ")]];
}
