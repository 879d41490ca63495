// A finger on the app: its choices as buttons, a keyboard for its fields, and scrolling by drag.

import { byId } from "./page.js";
import { cellAt, covers } from "./screen.js";

const SETTLE_MS = 400; // new buttons wait this long, so that a double tap does not answer what the first asked

export function connectTouch(terminal, send, keyboard) {
  const [bar, row, more, close] = ["choices", "choice-row", "more-choices", "close-choice"].map(byId);
  let shown = { edition: null, choices: [], areas: [], typing: false };
  let pressed = null, settling = null;

  function expand(on) {
    more.ariaExpanded = String(on);
    bar.classList.toggle("expanded", on);
  }

  function fill(button, choice) {
    button.choice = choice;
    if (button.textContent !== choice.label) button.textContent = choice.label;
    button.className = choice.kind;
    button.ariaCurrent = String(choice.selected);
  }

  function show(offer) {
    if (offer.edition !== shown.edition) {
      clearTimeout(settling);
      bar.disabled = true;
      settling = setTimeout(() => (bar.disabled = false), SETTLE_MS);
      row.scrollLeft = 0;
      expand(false);
    }
    if (shown.typing && !offer.typing) keyboard(false);
    shown = offer;
    // Buttons are kept, since replacing one under a finger would lose its tap.
    const choices = offer.choices.filter(({ kind }) => kind !== "close");
    while (row.children.length > choices.length) row.lastChild.remove();
    choices.forEach((choice, at) => fill(row.children[at] ?? row.appendChild(document.createElement("button")), choice));
    close.choice = offer.choices.find(({ kind }) => kind === "close");
    close.hidden = !close.choice;
    fitMore();
  }

  function fitMore() {
    if (more.ariaExpanded === "true") return;
    more.hidden = true;
    more.hidden = row.scrollWidth <= row.clientWidth;
  }

  addEventListener("resize", fitMore);
  more.onclick = () => expand(more.ariaExpanded !== "true");
  bar.addEventListener("mousedown", (event) => event.preventDefault());
  bar.addEventListener("pointerdown", ({ target }) => (pressed = target.choice));
  bar.addEventListener("click", ({ target }) => {
    const choice = target.choice && (pressed ?? target.choice);
    pressed = null;
    if (!choice) return;
    send("choose", choice.id);
    expand(false);
    if (choice.kind === "field") keyboard(true);
  });

  // A phone raises its keyboard only during the tap, so the page must know the fields beforehand.
  const screen = terminal.element.querySelector(".xterm-screen");
  screen.addEventListener("click", (event) => {
    const cell = cellAt(terminal, event);
    if (shown.areas.findLast((area) => covers(area, cell))?.[4]) keyboard(true);
  });

  let start = null, passed = 0;
  screen.addEventListener("touchstart", ({ touches }) => {
    start = touches.length === 1 ? { ...cellAt(terminal, touches[0]), top: touches[0].clientY } : null;
    passed = 0;
  }, { passive: true });
  screen.addEventListener("touchmove", ({ touches }) => {
    if (!start) return;
    const rows = Math.trunc(((start.top - touches[0].clientY) * terminal.rows) / screen.clientHeight) - passed;
    if (rows) send("drag", { x: start.x, y: start.y, rows });
    passed += rows;
  }, { passive: true });

  return show;
}
