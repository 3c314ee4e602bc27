// Ties the controls to a session, and keeps the page in step with it.

import { drawChart } from "#chart";
import { element, write } from "#dom";
import { FACTS } from "#facts";
import { listenToKeys, listenToPointers } from "#gestures";
import { bestStreak, STEPS, scored } from "#guide";
import { Session } from "#session";
import { readControls, readUrl, setControls, strays, writeUrl } from "#settings";
import { percent, verdictOn, whole, zoom } from "#words";

/** @import { Actions } from "#gestures" */

/** The longest that one frame spends on playing rounds. A slow machine plays fewer. */
const PLAYING_MS = 4;

const canvas = element("stage", HTMLCanvasElement);
const form = element("settings", HTMLFormElement);
const button = (/** @type {string} */ id) => element(id, HTMLButtonElement);

export let session = new Session(canvas, readControls());
let step = 1;
let requested = false;
/** @type {{since: number, owed: number} | null} */
let playing = null;

function refresh() {
  if (!requested) requestAnimationFrame(frame);
  requested = true;
}

/** @param {number} now */
function frame(now) {
  requested = false;
  if (playing) {
    const owed = playing.owed + (session.settings.pace * Math.max(now - playing.since, 0)) / 1000;
    const due = performance.now() + PLAYING_MS;
    for (let i = 1; i <= owed && performance.now() < due; i++) session.advance(1);
    playing = session.game.over ? null : { since: now, owed: owed % 1 };
    refresh();
  }
  const limit = ` The game ends after ${whole(FACTS.rounds)} rounds.`;
  write("status", session.draw() + (session.game.over ? limit : ""));
  showScore();
  showGoal();
}

function showScore() {
  const { game, stage, settings } = session;
  const rounds = scored(game);
  const mistakes = game.rounds.at(-1)?.mistakes ?? 0;
  const { sentence, limit } = verdictOn(settings);
  write("rounds", whole(rounds));
  write("mistakes", whole(mistakes));
  write("rate", rounds ? percent(mistakes / rounds) : "–");
  write("streak", whole(bestStreak(game)));
  write("theory", sentence);
  write("zoom", stage.view.depth ? zoom(stage.view.depth) : "");
  write("play", playing ? "Pause" : settings.player === "you" ? "Aim for me" : "Play");
  element("status", HTMLElement).ariaLive = playing ? "off" : "polite";
  canvas.classList.toggle("zoomed", stage.view.depth > 0);
  button("download").disabled = !rounds;
  button("in").disabled = !game.rounds.length;
  button("out").disabled = button("whole").disabled = !stage.view.depth;
  drawChart(element("chart", HTMLCanvasElement), game, limit);
}

function showGoal() {
  const { title, text, controls, goal, progress, needed, lesson } = STEPS[step - 1];
  const own = strays(controls);
  const done = Math.min(progress(session.game), needed);
  write("title", own ? "Your own setting" : `${step}. ${title}`);
  write(
    "text",
    own ? `Explore, and compare with the theory. Button ${step} brings the step back.` : text,
  );
  write("lesson", `✓ ${lesson}`);
  write("goal", `Goal: ${goal}`);
  element("progress", HTMLProgressElement).value = done / needed;
  // The lesson takes the text's place, so that the stage stays put.
  element("lesson-or-text", HTMLElement).classList.toggle("met", done === needed && !own);
  document.body.dataset.own = String(own);
}

/** @param {boolean} anew Whether the game starts again. */
function applyControls(anew) {
  const settings = readControls();
  Object.assign(document.body.dataset, {
    player: settings.player,
    dim: FACTS.targets[settings.target].dim,
    steady: settings.player === "you" && !settings.shake,
  });
  write("reach", settings.shake ? `± ${settings.shake}` : "steady");
  if (anew) session = new Session(canvas, settings);
  session.settings = settings;
  if (settings.player === "you") playing = null;
  refresh();
  writeUrl(step);
}

/** @param {Record<string, string>} values A step, and whatever differs from its controls. */
function open(values) {
  step = STEPS[Number(values.step) - 1] ? Number(values.step) : 1;
  setControls({ ...STEPS[step - 1].controls, ...values });
  for (const [i, tab] of tabs.entries()) tab.ariaCurrent = i + 1 === step ? "step" : null;
  button("next").hidden = step === STEPS.length;
  playing = null;
  applyControls(true);
}

function download() {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([session.game.scenario()], { type: "text/plain" }));
  link.download = "game.toml";
  link.click();
  setTimeout(URL.revokeObjectURL, 60_000, link.href);
}

const tabs = STEPS.map(({ title }, i) => {
  const tab = document.createElement("button");
  Object.assign(tab, { textContent: i + 1, title, ariaLabel: `Step ${i + 1}: ${title}` });
  tab.onclick = () => open({ step: String(i + 1) });
  return tab;
});
element("steps", HTMLElement).append(...tabs);

button("next").onclick = () => open({ step: String(step + 1) });
button("play").onclick = () => {
  playing = playing ? null : { since: performance.now(), owed: 1 };
  // On a phone, this brings the stage and the rate into view together.
  if (canvas.clientWidth > 0.9 * innerWidth) button("play").scrollIntoView({ behavior: "smooth" });
};
button("once").onclick = () => {
  playing = null;
  session.advance(1);
};
button("again").onclick = () => applyControls(true);
button("in").onclick = () => session.zoomToBoundary();
button("out").onclick = () => session.zoom([0.5, 0.5], -2);
button("whole").onclick = () => session.zoom([0.5, 0.5], -Infinity);
button("download").onclick = download;
form.onsubmit = (event) => event.preventDefault();
form.oninput = ({ target }) => {
  const { name } = /** @type {HTMLInputElement} */ (target);
  if (form.checkValidity()) applyControls(name !== "shake" && name !== "pace");
};

/** @type {Actions} */
const actions = {
  spotOf: (event) => session.stage.spotOf(event),
  choose: (spot) => session.aim(spot),
  point: (spot) => {
    session.pointer = spot && [spot[0], session.stage.dim === 1 ? 0.5 : spot[1]];
    session.asking = true;
    refresh();
  },
  zoom: (spot, deeper) => session.zoom(spot, deeper),
  slide: (by) => session.slide(by),
};
listenToPointers(canvas, actions);
listenToKeys(canvas, actions);
for (const event of ["click", "pointerup", "wheel", "resize"]) addEventListener(event, refresh);
addEventListener("hashchange", () => open(readUrl()));
open(readUrl());
