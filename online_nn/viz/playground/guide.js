// The guided path.

/** @import { Game } from "#referee" */

/**
 * @typedef {object} Step
 * @property {string} title
 * @property {string} text
 * @property {Record<string, string>} controls
 * @property {string} goal
 * @property {(game: Game) => number} progress
 * @property {number} needed
 * @property {string} lesson Shown once the goal is met.
 */

/** @param {Game} game */
export const scored = (game) => Math.max(game.rounds.length - 1, 0);

/** @param {Game} game */
export const bestStreak = (game) => Math.max(0, ...game.rounds.map((round) => round.streak));

/** @type {Step[]} */
export const STEPS = [
  {
    title: "Guess from the nearest",
    text: `Points inside the dotted circle have label 1, and the others 0. The learner does not know
      that. It guesses the label of the nearest point that it has seen, and is then told the truth.
      Click or tap anywhere to play a point.`,
    controls: { player: "you", target: "disc" },
    goal: "Play 10 rounds",
    progress: scored,
    needed: 10,
    lesson:
      "A mistake happens only in the hatched region, and the learner mends that spot at once.",
  },
  {
    title: "Be the adversary",
    text: `Now on a line, with label 1 on the right. Place a first point anywhere. Then play in the
      hatched region, where the learner is wrong. It shrinks each time, so zoom in until you see it.`,
    controls: { player: "you", target: "threshold" },
    goal: "Force 12 mistakes in a row",
    progress: bestStreak,
    needed: 12,
    lesson: "You could go on for ever: the classes touch, and your aim is exact.",
  },
  {
    title: "Your hand shakes",
    text: `The same game, but each point lands at random near your aim, and zooming does not steady
      it. Try for 12 in a row again. Then let the page aim perfectly for you.`,
    controls: { player: "you", target: "threshold", shake: "0.05" },
    goal: "Play 300 rounds",
    progress: scored,
    needed: 300,
    lesson: `Each mistake shrinks the hatched region, and a shaking hand seldom hits a small one.
      That is why a little randomness is enough for learning.`,
  },
  {
    title: "Random points",
    text: `With no adversary, points are independent and uniform (i.i.d.). Press Play, and watch
      where the red rings of the mistakes fall.`,
    controls: { player: "iid", target: "disc", pace: "120" },
    goal: "Watch 1,000 rounds",
    progress: scored,
    needed: 1000,
    lesson: `Mistakes retreat to the boundary. It has no area, so they become ever rarer. Point at a
      dot to see its cell: the places to which it is the nearest.`,
  },
  {
    title: "An adversary with ten tries",
    text: `This player draws up to ten random points, and plays the first that the learner would get
      wrong. Like your shaking hand it has poor aim: it is smoothed, with σ = 1/10. Press Play.`,
    controls: { player: "smoothed", target: "disc", pace: "120" },
    goal: "Watch 1,000 rounds",
    progress: scored,
    needed: 1000,
    lesson: `More tries buy more mistakes, but no fixed number of tries keeps the rate from falling.
      Try a smaller σ, and then the worst case.`,
  },
  {
    title: "Noisy labels",
    text: `One label in five is now flipped, so no learner can do better than 20%. Press Play, and see where the rate settles.`,
    controls: { player: "iid", target: "disc", noise: "0.2", pace: "600" },
    goal: "Watch 2,000 rounds",
    progress: scored,
    needed: 2000,
    lesson: `One neighbor passes its own noise on, and the rate tends to 32%. A vote averages most
      of it out: set k to 15, and play again.`,
  },
];
