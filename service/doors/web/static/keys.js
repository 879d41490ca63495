// Keys that a browser keeps for itself, and those that a phone lacks.

import { byId, copy, isTouched } from "./page.js";

const NAMED = {
  escape: "\x1b", tab: "\t", "shift+tab": "\x1b[Z", enter: "\r", backspace: "\x7f",
  up: "\x1b[A", down: "\x1b[B", right: "\x1b[C", left: "\x1b[D",
};
// By digit: 0 is F10.
const FUNCTION = ["[21~", "OP", "OQ", "OR", "OS", "[15~", "[17~", "[18~", "[19~", "[20~"].map((end) => `\x1b${end}`);
const KEPT_BY_BROWSERS = /^Key[NQTW]$/;

const control = (letter) => String.fromCharCode(letter.charCodeAt(0) & 0x1f);

function offerAlternatives(terminal, type) {
  terminal.attachCustomKeyEventHandler((event) => {
    const { altKey, ctrlKey, metaKey, code } = event;
    let instead = null;
    // On a Mac, Option and a digit may type a sign such as # or [, which must still get through.
    const typesSign = /^[!-/:-@[-`{-~]$/.test(event.key);
    if (altKey && !ctrlKey && !metaKey && !typesSign) {
      if (KEPT_BY_BROWSERS.test(code)) instead = () => type(control(code[3]));
      if (/^Digit\d$/.test(code)) instead = () => type(FUNCTION[code[5]]);
    } else if (ctrlKey && !altKey && event.key.toLowerCase() === "c" && terminal.hasSelection()) {
      instead = () => copy(terminal.getSelection()).then(() => terminal.clearSelection());
    } else if (ctrlKey && !altKey && event.key.toLowerCase() === "v") {
      return false; // the browser pastes
    }
    if (!instead) return true;
    event.preventDefault();
    if (event.type === "keydown") instead();
    return false;
  });
}

// Returns a function that raises or lowers a phone's keyboard.
export function connectKeys(terminal, type) {
  const button = (key) => byId("keys").querySelector(`[data-key="${key}"]`);
  const isOn = (key) => button(key).ariaPressed === "true";
  const turn = (key, on) => (button(key).ariaPressed = String(on));

  function showDigits() {
    byId("digits").hidden = !isOn("digits") && !isOn("fn");
  }

  // ctrl and fn hold for one key.
  function press(text) {
    const arrow = /^\x1b\[([A-D])$/.exec(text);
    if (isOn("ctrl") && (arrow || /^[a-z]$/i.test(text))) {
      text = arrow ? `\x1b[1;5${arrow[1]}` : control(text);
      turn("ctrl", false);
    } else if (isOn("fn") && /^\d$/.test(text)) {
      text = FUNCTION[text];
      turn("fn", false);
      showDigits();
    }
    type(text);
  }

  function keyboard(up) {
    turn("keyboard", up);
    terminal.textarea.inputMode = up ? "text" : "none";
    terminal.blur();
    terminal.focus();
  }

  // A tap on a pane should not raise the phone's keyboard over it.
  if (isTouched) terminal.textarea.inputMode = "none";
  byId("keys").addEventListener("mousedown", (event) => event.preventDefault());
  byId("keys").addEventListener("click", ({ target: { dataset: { key } } }) => {
    if (!key) return;
    if (!["ctrl", "fn", "digits", "keyboard"].includes(key)) return press(NAMED[key] ?? key);
    turn(key, !isOn(key));
    showDigits();
    if (key === "keyboard") keyboard(isOn(key));
  });
  terminal.onData(press);
  offerAlternatives(terminal, type);
  return keyboard;
}
