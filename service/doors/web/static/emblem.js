// The figure over the sign-in pages: a cloud of braille dots with two eyes. It shows no Golem's state.

import { byId, prefersStillness } from "./page.js";

const COLUMNS = 36, ROWS = 12, DOTS = 620;
const BITS = [[1, 8], [2, 16], [4, 32], [64, 128]];
const GOLDEN_ANGLE = Math.PI * (3 - Math.sqrt(5));

function draw(seconds) {
  const cells = Array.from({ length: ROWS }, () => Array(COLUMNS).fill(0));
  const breath = 1 + 0.04 * Math.sin(seconds * 1.1);
  for (let n = 0; n < DOTS; n++) {
    const reach = (n / DOTS) ** 0.62 + (n % 19 ? 0 : 0.35);
    const angle = n * GOLDEN_ANGLE + seconds * 0.1 * (1.3 - reach);
    const down = Math.sin(angle) * reach;
    const sway = down > 0 ? Math.sin(down * 4 - seconds) * 3 * down : 0;
    const x = Math.round(COLUMNS - 0.5 + Math.cos(angle) * reach * 18 * breath * (1 - 0.3 * down) + sway);
    const y = Math.round(ROWS * 2 - 2 + down * (down > 0 ? 22 : 17) * breath);
    const row = cells[y >> 2];
    if (row && x >= 0 && x < COLUMNS * 2) row[x >> 1] |= BITS[y & 3][x & 1];
  }
  const glyphs = cells.map((row) => row.map((bits) => String.fromCharCode(0x2800 + bits)));
  for (const x of [14, 19]) glyphs[4].splice(x, 3, " ", seconds % 6 > 5.8 ? "─" : "◉", " ");
  byId("spectre").textContent = glyphs.map((row) => row.join("")).join("\n");
}

draw(0);
if (!prefersStillness) setInterval(() => document.hidden || draw(performance.now() / 1000), 120);
