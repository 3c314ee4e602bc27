// The picture of a game.

import { INK, LABELS, MUTED, penFor, WRONG } from "#dom";
import { Dyadic } from "#dyadic";
import { Ground } from "#ground";
import { shakenFrom } from "#players";
import { onStage, View } from "#view";

/** @import { Point } from "#dyadic" */
/** @import { Game } from "#referee" */
/** @import { Site } from "#regions" */
/** @import { Spot } from "#view" */

/** In pixels: the room for a point on the edge, and how near to a point counts as on it. */
const MARGIN = 10;
const REACH = 10;

export class Stage {
  /**
   * @param {HTMLCanvasElement} canvas
   * @param {Game} game
   */
  constructor(canvas, game) {
    this.canvas = canvas;
    this.game = game;
    this.dim = game.target.dim;
    this.pen = penFor(canvas);
    this.width = this.height = 1;
    this.ground = new Ground(this.dim);
    this.view = new View(this.dim);
    /** @type {Site[]} By round. */
    this.sites = [];
    this.look(this.view);
    this.overview = this.ground.boundary;
  }

  /** @param {View} view */
  look(view) {
    this.view = view;
    this.sites = [];
    this.ground.look(this.game, view);
  }

  /**
   * @param {{clientX: number, clientY: number}} event
   * @returns {Spot}
   */
  spotOf({ clientX, clientY }) {
    const { left, top } = this.canvas.getBoundingClientRect();
    const v = 1 - (clientY - top - MARGIN) / this.height;
    return [(clientX - left - MARGIN) / this.width, this.dim === 1 ? 0.5 : v];
  }

  /** @type {(spot: Spot) => [number, number]} */
  pixel([u, v]) {
    return [MARGIN + u * this.width, MARGIN + (1 - v) * this.height];
  }

  /** The sites of the rounds in memory. */
  held() {
    for (const { point, label } of this.game.rounds.slice(this.sites.length)) {
      const [u, v] = this.view.spot(point);
      this.sites.push({ u, v, label, round: this.sites.length });
    }
    return this.sites.slice(this.game.oldest);
  }

  /**
   * The round in memory that is nearest to a spot, and how far that is in pixels.
   * @param {Spot} spot
   */
  nearest([u, v]) {
    const gaps = this.held().map((site) => Math.hypot(site.u - u, site.v - v) * this.width);
    const gap = Math.min(...gaps);
    return { round: this.game.oldest + gaps.indexOf(gap), gap, touched: gap < REACH };
  }

  /** Starts a frame, with the ground and the points. */
  draw() {
    const { game, ground, canvas } = this;
    this.width = canvas.clientWidth - 2 * MARGIN;
    this.height = canvas.clientHeight - 2 * MARGIN;
    const pen = penFor(canvas);
    ground.paint(this.held(), game.rules.k);
    pen.drawImage(ground.canvas, MARGIN, MARGIN, this.width, this.height);
    this.outline(ground.boundary, INK, true);
    pen.fillStyle = MUTED;
    if (this.dim === 1) pen.fillRect(MARGIN, MARGIN + this.height / 2 - 0.5, this.width, 1);

    const shown = [...this.sites.keys()].filter((round) => onStage(this.spot(round)));
    const size = Math.min(Math.max(this.width / 12 / Math.sqrt(shown.length), 1.5), 6);
    for (const round of shown.filter((round) => round >= game.oldest)) this.dot(round, size);
    for (const round of shown.filter((round) => game.rounds[round].mistake)) {
      this.ring(this.spot(round), 1.5 * size + 1, WRONG, size > 3 ? 2 : 1);
    }
  }

  /** @type {(round: number) => Spot} */
  spot(round) {
    return [this.sites[round].u, this.sites[round].v];
  }

  /** @type {(round: number, radius: number) => void} */
  dot(round, radius) {
    const { pen } = this;
    const [x, y] = this.pixel(this.spot(round));
    const { label } = this.sites[round];
    pen.fillStyle = LABELS[label];
    if (label || radius < 2.5) {
      pen.fillRect(x - 0.9 * radius, y - 0.9 * radius, 1.8 * radius, 1.8 * radius);
      return;
    }
    pen.beginPath();
    pen.arc(x, y, radius, 0, 2 * Math.PI);
    pen.fill();
  }

  /** @type {(spot: Spot, radius: number, color: string, width: number) => void} */
  ring(spot, radius, color, width) {
    const { pen } = this;
    pen.strokeStyle = color;
    pen.lineWidth = width;
    pen.beginPath();
    pen.arc(...this.pixel(spot), radius, 0, 2 * Math.PI);
    pen.stroke();
  }

  /** @type {(spots: Spot[], color: string, dotted: boolean) => void} */
  outline(spots, color, dotted) {
    this.pen.fillStyle = color;
    for (const [x, y] of spots.map((spot) => this.pixel(spot))) {
      if (this.dim === 2) this.pen.fillRect(x - 1, y - 1, 2, 2);
      for (let down = 0; this.dim === 1 && down < this.height; down += dotted ? 7 : 2) {
        this.pen.fillRect(x - 1, MARGIN + down, 2, dotted ? 3 : 2);
      }
    }
  }

  /** @param {number} round */
  cell(round) {
    this.outline(this.ground.cell(this.held(), round), INK, false);
  }

  /**
   * A spot, tied to its voters. On the line, the ties are arcs.
   * @param {Spot} spot
   * @param {number[]} voters
   */
  links(spot, voters) {
    const { pen } = this;
    const [x, y] = this.pixel(spot);
    Object.assign(pen, { strokeStyle: INK, lineWidth: 1.5 });
    pen.beginPath();
    for (const [u, v] of voters.map((round) => this.spot(round))) {
      const near = Math.min(3 / Math.hypot(u - spot[0], v - spot[1]), 1);
      const [toX, toY] = this.pixel([
        spot[0] + (u - spot[0]) * near,
        spot[1] + (v - spot[1]) * near,
      ]);
      const rise = this.dim === 1 ? Math.min(Math.abs(toX - x) + 24, 0.8 * this.height) : 0;
      pen.moveTo(x, y);
      pen.quadraticCurveTo((x + toX) / 2, (y + toY) / 2 - rise, toX, toY);
    }
    pen.stroke();
    for (const round of voters.filter((round) => onStage(this.spot(round)))) this.dot(round, 5);
    this.ring(spot, 8, INK, 2);
  }

  /** @param {Point[]} points The tries that were passed over. */
  tries(points) {
    const { pen } = this;
    Object.assign(pen, { strokeStyle: MUTED, lineWidth: 1.5 });
    pen.beginPath();
    for (const spot of points.map((point) => this.view.spot(point)).filter(onStage)) {
      const [x, y] = this.pixel(spot);
      for (const side of [-4, 4]) {
        pen.moveTo(x - 4, y - side);
        pen.lineTo(x + 4, y + side);
      }
    }
    pen.stroke();
  }

  /**
   * Where a shaking hand may land.
   * @param {Spot} aim
   * @param {number} shake
   */
  shakeBox(aim, shake) {
    const { x, y } = this.view.at(aim);
    const [[left, foot], [right, top]] = [0, 2 * shake].map((beyond) => {
      const [u, v] = this.view
        .spot({
          x: Dyadic.near(shakenFrom(x, shake) + beyond),
          y: Dyadic.near(shakenFrom(y, shake) + beyond),
        })
        .map((share) => Math.min(Math.max(share, 0), 1));
      return this.pixel([u, this.dim === 1 ? 0.4 + 0.2 * Math.sign(beyond) : v]);
    });
    this.pen.fillStyle = "#0003";
    this.pen.fillRect(left, top, right - left, foot - top);
  }

  /** The whole space in a corner, with a mark on the part in view. */
  inset() {
    const { pen, view } = this;
    const width = Math.max(this.width / 6, 64);
    const height = this.dim === 1 ? 18 : width;
    const [left, top] = [MARGIN + 6, MARGIN + this.height - height - 6];
    Object.assign(pen, { fillStyle: "white", strokeStyle: MUTED, lineWidth: 1 });
    pen.fillRect(left, top, width, height);
    pen.strokeRect(left, top, width, height);
    pen.fillStyle = MUTED;
    const tall = this.dim === 1 ? height : 1;
    for (const [u, v] of this.overview) {
      pen.fillRect(left + u * width - 0.5, top + (1 - v) * height - tall / 2, 1, tall);
    }
    const across = Math.max(width * 2 ** -view.depth, 6);
    const up = this.dim === 1 ? 10 : across;
    const [x, y] = [view.center.x.float() * width, (1 - view.center.y.float()) * height];
    Object.assign(pen, { strokeStyle: INK, lineWidth: 2 });
    pen.strokeRect(left + x - across / 2, top + y - up / 2, across, up);
  }
}
