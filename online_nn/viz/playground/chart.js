// The mistake rate so far, round by round.

import { GRID, INK, MUTED, penFor, WRONG } from "#dom";
import { percent, whole } from "#words";

/** @import { Game } from "#referee" */

const SPANS = [20, 50, 100, 200, 500, 1000, 2000, 5000];
const [LEFT, RIGHT, TOP, FOOT] = [42, 20, 8, 22];

/**
 * @param {HTMLCanvasElement} canvas
 * @param {Game} game
 * @param {number | null} limit Where the theory says that the rate goes.
 */
export function drawChart(canvas, game, limit) {
  const pen = penFor(canvas);
  const last = game.rounds.length - 1;
  const span = SPANS.find((rounds) => rounds >= last) ?? last;
  const width = canvas.clientWidth - LEFT - RIGHT;
  const height = canvas.clientHeight - TOP - FOOT;
  const x = (/** @type {number} */ round) => LEFT + (width * round) / span;
  const y = (/** @type {number} */ rate) => TOP + height * (1 - rate);

  pen.textAlign = "right";
  for (const rate of [0, 0.25, 0.5, 0.75, 1]) {
    pen.fillStyle = GRID;
    pen.fillRect(LEFT, y(rate) - 0.5, width, 1);
    pen.fillStyle = MUTED;
    pen.fillText(percent(rate), LEFT - 6, y(rate) + 4);
  }
  pen.textAlign = "center";
  for (const round of [0, span / 2, span]) pen.fillText(whole(round), x(round), y(0) + 17);

  if (limit !== null) {
    pen.fillStyle = INK;
    for (let at = 0; at < width; at += 9) pen.fillRect(LEFT + at, y(limit) - 0.75, 5, 1.5);
    pen.textAlign = "right";
    pen.fillText(`- - theory: ${percent(limit)} in the long run`, x(span), y(1) + 17);
  }
  pen.beginPath();
  for (let round = 1; round <= last; round += Math.ceil(round / 100)) {
    pen.lineTo(x(round), y(game.rounds[round].mistakes / round));
  }
  if (last < 1) return;
  const end = /** @type {const} */ ([x(last), y(game.rounds[last].mistakes / last)]);
  pen.lineTo(...end);
  Object.assign(pen, { strokeStyle: WRONG, fillStyle: WRONG, lineWidth: 2, lineJoin: "round" });
  pen.stroke();
  pen.beginPath();
  pen.arc(...end, 3.5, 0, 2 * Math.PI);
  pen.fill();
}
