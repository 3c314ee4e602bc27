/** @typedef {{panels: number, columns: number, pixels: [number, number]}} Grid */
/** @typedef {[round: number, ms: number, halt: "" | "question" | "answer", png: string]} Frame */

/**
 * Each panel is a window on the whole frame, so that a narrow page can stack them.
 * @param {HTMLElement} screen
 * @param {Grid} grid
 */
function windows(screen, { panels, columns: most, pixels: [width, height] }) {
  const columns = Math.min(most, panels);
  const rows = Math.ceil(panels / columns);
  screen.style.cssText = `--columns: ${columns}; --shape: ${width / height};
    --panel: ${width / columns} / ${height / rows}`;
  return Array.from({ length: panels }, (_, i) => {
    const image = Object.assign(new Image(), { alt: "" });
    image.style.cssText = `left: ${-100 * (i % columns)}%; top: ${-100 * Math.floor(i / columns)}%`;
    screen.appendChild(document.createElement("div")).append(image);
    return image;
  });
}

/**
 * A notebook runs scripts apart from their markup, so this takes the first player that has none.
 * @param {Grid} grid
 * @param {Frame[]} frames
 */
export function mount(grid, frames) {
  const root = /** @type {HTMLElement} */ (document.querySelector(".nn-player:not([data-ready])"));
  root.dataset.ready = "";
  const part = (/** @type {string} */ name) =>
    /** @type {HTMLInputElement} */ (root.querySelector(name));
  const [screen, play, slider, speed] = [".nn-screen", ".nn-play", "input", "select"].map(part);
  const images = windows(screen, grid);
  const last = frames.length - 1;
  const halts = [...frames.keys()].filter((i) => frames[i][2] || i === last);
  let at = 0;
  let timer = 0;
  /** The frame at which playing will pause. */
  let until = 0;

  /** @param {number} index */
  function show(index) {
    at = index;
    slider.value = String(at);
    for (const image of images) image.src = `data:image/png;base64,${frames[at][3]}`;
    part("output").textContent = `Round ${frames[at][0].toLocaleString("en")}`;
  }

  /** @type {(from: number, to: number) => void} */
  function run(from, to) {
    clearTimeout(timer);
    watcher.disconnect();
    show(from);
    until = to;
    play.textContent = from < to ? "Pause" : "Play";
    if (from < to) timer = setTimeout(run, frames[at][1] / Number(speed.value), from + 1, to);
  }

  const seek = (/** @type {number} */ index) => run(index, index);
  const haltAfter = (/** @type {number} */ index) => halts.find((halt) => halt > index) ?? last;

  function toggle() {
    if (at < until) return seek(at);
    const from = at === last ? 0 : at + 1;
    run(from, halts.find((halt) => halt >= from && frames[halt][2] === "question") ?? last);
  }

  /** Plays one round through. If one is under way, it is cut short. */
  function next() {
    const from = at < until && until === haltAfter(at) ? until : at;
    run(Math.min(from + 1, last), haltAfter(from));
  }

  const back = () => seek(halts.findLast((halt) => halt < at) ?? 0);
  const full = () =>
    document.fullscreenElement ? document.exitFullscreen() : root.requestFullscreen();
  /** @type {Record<string, () => void>} */
  const keys = {
    " ": toggle,
    ArrowLeft: back,
    PageUp: back,
    ArrowRight: next,
    PageDown: next,
    Home: () => seek(0),
    End: () => seek(last),
    f: full,
  };

  slider.max = String(last);
  slider.oninput = () => seek(Number(slider.value));
  speed.onchange = () => root.focus();
  play.onclick = screen.onclick = toggle;
  part(".nn-back").onclick = back;
  part(".nn-next").onclick = next;
  part(".nn-full").onclick = full;
  part(".nn-full").hidden = !document.fullscreenEnabled;
  root.onkeydown = (event) => {
    if (event.target === speed || event.ctrlKey || event.metaKey || event.altKey) return;
    if (!keys[event.key]) return;
    event.preventDefault();
    keys[event.key]();
  };
  // A button would take a Space for a click when the key comes up.
  root.onkeyup = (event) => event.key === " " && event.preventDefault();

  show(0);
  const watcher = new IntersectionObserver(
    ([{ isIntersecting }]) => {
      if (isIntersecting && !matchMedia("(prefers-reduced-motion: reduce)").matches) toggle();
    },
    { threshold: 0.3 },
  );
  watcher.observe(screen);
}
