// The controls' values, which are kept in the URL. A value that no control offers is dropped.

import { element } from "#dom";

const FORM = element("settings", HTMLFormElement);
const CONTROLS = /** @type {(HTMLInputElement | HTMLSelectElement)[]} */ ([
  ...FORM.querySelectorAll("[name]"),
]);

export function readControls() {
  const values = Object.fromEntries(CONTROLS.map(({ name, value }) => [name, value]));
  return {
    player: values.player,
    target: values.target,
    k: Number(values.k),
    noise: Number(values.noise),
    window: values.window === "all" ? Infinity : Number(values.window),
    sigma: Number(values.sigma),
    shake: Number(values.shake),
    pace: Number(values.pace),
    seed: Number(values.seed),
  };
}

/** @typedef {ReturnType<typeof readControls>} Settings */

/** @param {Record<string, string>} values The other controls go back to their defaults. */
export function setControls(values) {
  FORM.reset();
  for (const control of CONTROLS) {
    const before = control.value;
    control.value = values[control.name] ?? before;
    if (!control.checkValidity()) control.value = before;
  }
}

/**
 * Whether the game's rules differ from those that these values set. Any shake counts as any other.
 * @param {Record<string, string>} values
 */
export function strays(values) {
  return CONTROLS.some((control) => {
    if (control.name === "shake") return !Number(control.value) !== !values.shake;
    if (!(control instanceof HTMLSelectElement) || control.name === "pace") return false;
    const usual =
      [...control.options].find((option) => option.defaultSelected) ?? control.options[0];
    return control.value !== (values[control.name] ?? usual.value);
  });
}

export function readUrl() {
  return Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
}

/** @param {number} step */
export function writeUrl(step) {
  const pairs = [["step", String(step)], ...CONTROLS.map(({ name, value }) => [name, value])];
  history.replaceState(null, "", `#${new URLSearchParams(pairs)}`);
}
