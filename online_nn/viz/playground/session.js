// One game, with its player and its camera.

import { bestAim, Dice, nearEdge, PLAYERS, shaken } from "#players";
import { Game } from "#referee";
import { Stage } from "#stage";
import { onStage, View } from "#view";
import { aboutPlace, aboutPoint, aboutRound, counted } from "#words";

/** @import { Point } from "#dyadic" */
/** @import { Settings } from "#settings" */
/** @import { Spot } from "#view" */

/** In pixels. With every point farther off than this, floats would blur the picture. */
const EMPTIEST = 2 ** 30;

export class Session {
  /**
   * @param {HTMLCanvasElement} canvas
   * @param {Settings} settings
   */
  constructor(canvas, settings) {
    this.settings = settings;
    this.game = new Game(settings);
    this.stage = new Stage(canvas, this.game);
    this.dice = new Dice(settings.seed);
    /** @type {Point[]} */
    this.tries = [];
    /** @type {Spot | null} */
    this.pointer = null;
    /** Whether the pointer asks about its spot. A move shows its own outcome instead. */
    this.asking = false;
  }

  /** @param {Spot} spot */
  aim(spot) {
    const { game, stage, settings } = this;
    if (settings.player !== "you" || game.over || !onStage(spot)) return;
    const point = shaken(stage.view.at(spot), settings.shake, stage.dim, this.dice);
    game.play(point);
    this.asking = false;
    if (settings.shake && !onStage(stage.view.spot(point))) {
      stage.look(new View(stage.dim, stage.view.at(spot), -Math.log2(5 * settings.shake)));
    }
  }

  /** @param {number} rounds For the page to play. In your place, it aims at a mistake. */
  advance(rounds) {
    const { game, stage, dice } = this;
    const { player, sigma, shake } = this.settings;
    for (let i = 0; i < rounds && !game.over; i++) {
      const move =
        player === "you"
          ? { point: shaken(bestAim(game, dice), shake, stage.dim, dice), tries: [] }
          : PLAYERS[player](game, dice, sigma);
      game.play(move.point);
      this.tries = move.tries;
    }
    if (player === "worst") {
      stage.look(new View(stage.dim, nearEdge(game), 2 * game.rounds.length - 5));
    }
  }

  /** @type {(spot: Spot, deeper: number) => boolean} */
  zoom(spot, deeper) {
    const { stage } = this;
    if (deeper > 0 ? stage.nearest(spot).gap > EMPTIEST : !stage.view.depth) return false;
    stage.look(stage.view.zoomed(spot, deeper));
    return true;
  }

  /** Zooms in on the part of the boundary that is nearest to the last point. */
  zoomToBoundary() {
    const { stage, game } = this;
    const last = game.rounds.at(-1);
    if (!last || stage.nearest([0.5, 0.5]).gap > EMPTIEST) return;
    const [u, v] = stage.view.spot(last.point);
    const away = (/** @type {Spot} */ spot) => Math.hypot(spot[0] - u, spot[1] - v);
    const [center = [0.5, 0.5]] = stage.ground.boundary.toSorted((a, b) => away(a) - away(b));
    stage.look(stage.view.moved(center, 2));
  }

  /** @param {Spot} by */
  slide([u, v]) {
    if (u || v) this.stage.look(this.stage.view.moved([0.5 + u, 0.5 + v]));
  }

  /** Draws a frame, and returns what there is to say of it. */
  draw() {
    const { stage, settings, pointer } = this;
    stage.draw();
    const pointing = pointer && onStage(pointer);
    if (pointing && settings.player === "you" && settings.shake) {
      stage.shakeBox(pointer, settings.shake);
    }
    const words = pointing && this.asking ? this.drawAnswer(pointer) : this.drawLastRound();
    if (stage.view.depth) stage.inset();
    return words;
  }

  /** @param {Spot} spot */
  drawAnswer(spot) {
    const { game, stage } = this;
    const { round, touched } = stage.nearest(spot);
    if (touched) {
      stage.cell(round);
      stage.links(stage.spot(round), game.rounds[round].voters);
      return aboutPoint(game, round);
    }
    const voters = game.voters(stage.view.at(spot));
    stage.links(spot, voters);
    return voters.length ? aboutPlace(game, voters) : "No point has been played.";
  }

  drawLastRound() {
    const { game, stage, tries } = this;
    const last = game.rounds.length - 1;
    if (last < 0) return "No point has been played.";
    stage.tries(tries);
    if (onStage(stage.spot(last))) stage.links(stage.spot(last), game.rounds[last].voters);
    const passed = tries.length ? ` The player passed over ${counted(tries.length, "point")}.` : "";
    return aboutRound(game, last) + passed;
  }
}
