"""The nearest glyph that a poorer terminal has. Always one cell for one, so that nothing moves."""

import unicodedata
from functools import lru_cache
from typing import Final

from app.canvas.cells import Glyphs
from app.canvas.dots import GLYPH_OF_DOTS

UNKNOWN: Final = "?"

_LOOKALIKES: Final = {
    ".": "·∙⋅˙․░▁┈⋯⋰⋱∴∵",
    ":": "▒⋮∶÷",
    "%": "▓‰",
    "#": "█▉▊▇■◼▣▦▩▮▰⬢▐▌▋♯",
    "=": "▅▆▬═≡≣☰≈≠",
    "_": "▂▃▄‿⌄⌞⌟",
    '"': "▀“”„″",
    "'": "‘’′▔°⌜⌝",
    "-": "‾−–—‐‑‒―▭▱¬⎯",
    "|": "▏▎▍▕¦‖∣∥",
    "~": "…∿∼≋⌇",
    "*": "•✦✧★☆✶✷✸✱✳∗※◆♦❖♥♡⚡✺❋⚙",
    "@": "●◉⬤◍",
    "O": "◯◎⦾⊙⊚◐◑◒◓◕Ω",
    "o": "○◦◌◇◊◈∘□▫▪▢⬡◔∞σ",
    "0": "∅⊘øØ",
    "+": "†‡✚±⊕✝",
    "x": "×✕✗✘╳⊗✖",
    "X": "☠",
    "v": "✓✔√▼▽▾↓⇣↧∨⇓",
    "^": "▲△▴↑⇡∧⌃⇑⇧Δ∆",
    ">": "▶▷▸►›»→⇒⟶↦⇢➜❯≥↳⟩⇥↪▹",
    "<": "◀◁◂◄‹«←⇐⟵❮≤⟨↵⏎↩⌫◃",
    "/": "╱↗↙⁄",
    "\\": "╲↘↖",
    "[": "⌈⌊⟦⎡",
    "]": "⌉⌋⟧⎤",
    "(": "☾◖",
    ")": "☽◗",
    "!": "⚠⚑‼¡↯",
    "$": "€£¥₿¢¤",
    "&": "↻⟳↺⟲⇄⇆↔↕⇅§",
    "P": "Φφπ¶",
    "S": "Σ∑",
    "E": "Ξ",
    "a": "α",
    "b": "β",
    "g": "γ",
    "d": "δ",
    "e": "εæ",
    "t": "θτ",
    "l": "λł",
    "u": "μµ",
    "s": "ß",
}
_ASCII: Final = {glyph: plain for plain, glyphs in _LOOKALIKES.items() for glyph in glyphs}


def _stroke(glyph: str) -> str:
    name = unicodedata.name(glyph)
    if " AND " in name:
        return "+"
    return "|" if any(word in name.split() for word in ("VERTICAL", "UP", "DOWN")) else "-"


@lru_cache(maxsize=4096)
def fallback(text: str, glyphs: Glyphs) -> str:
    if "\u2800" <= text[:1] <= "\u28ff":
        return chr(GLYPH_OF_DOTS[glyphs][ord(text[0]) - 0x2800])
    if glyphs is not Glyphs.ASCII:
        return text
    if not text:
        return " "
    glyph = text[0]
    if glyph in _ASCII:
        return _ASCII[glyph]
    if "\u2500" <= glyph <= "\u257f":
        return _stroke(glyph)
    # An accent or a full width goes, but not the rest of a fraction: half a figure would be a false one.
    letters = [part for part in unicodedata.normalize("NFKD", glyph) if not unicodedata.combining(part)]
    if len(letters) == 1 and letters[0].isascii():
        return letters[0]
    if "\u2580" <= glyph <= "\u259f":
        return "#"
    return "*" if unicodedata.category(glyph) == "So" else UNKNOWN
