"""A line of text being typed."""

import re
from dataclasses import dataclass
from typing import Final

from app.canvas import inks
from app.canvas.canvas import Canvas
from app.canvas.cells import ITALIC, UNDERLINE
from app.canvas.inks import Ink
from app.canvas.text import clip, width_of
from golem.text import inert

_WORD_BEFORE: Final = re.compile(r"\S*\s*\Z")
_WORD_AFTER: Final = re.compile(r"\s*\S*")
_LONGEST_WORD: Final = 200


@dataclass
class Editor:
    limit: int = 200
    text: str = ""
    cursor: int = 0
    lines: bool = False  # pasted line breaks are kept
    _erasing: bool = False

    def set(self, text: str) -> None:
        self.text, self.cursor, self._erasing = text, len(text), False

    def insert(self, text: str) -> bool:
        """Returns False, and changes nothing, if the text would pass the limit."""
        text = inert(text, self.limit + 1, lines=self.lines)
        if len(self.text) + len(text) > self.limit:
            return False
        self.text = self.text[: self.cursor] + text + self.text[self.cursor :]
        self.cursor += len(text)
        return True

    def press(self, key: str, character: str | None) -> bool:
        """Returns False for a key that is not an editing key."""
        # On an empty line Backspace leaves the pane, but not while it is still held from erasing.
        if key == "backspace" and not self.text and not self._erasing:
            return False
        self._erasing = key == "backspace"
        if character is not None and character.isprintable() and not key.startswith(("ctrl+", "alt+")):
            self.insert(character)
        elif (target := self._moves().get(key)) is not None:
            self.cursor = target
        elif (target := self._cuts().get(key)) is not None:
            start, end = sorted((self.cursor, target))
            self.text, self.cursor = self.text[:start] + self.text[end:], start
        else:
            return False
        return True

    def _moves(self) -> dict[str, int]:
        before = _WORD_BEFORE.search(self.text, max(self.cursor - _LONGEST_WORD, 0), self.cursor)
        after = _WORD_AFTER.match(self.text, self.cursor)
        return {
            "left": max(self.cursor - 1, 0),
            "right": min(self.cursor + 1, len(self.text)),
            "ctrl+left": before.start() if before else 0,
            "ctrl+right": after.end() if after else len(self.text),
            **dict.fromkeys(("home", "ctrl+a"), 0),
            **dict.fromkeys(("end", "ctrl+e"), len(self.text)),
        }

    def _cuts(self) -> dict[str, int]:
        moves = self._moves()
        reach = {
            "backspace": "left",
            "delete": "right",
            "ctrl+w": "ctrl+left",
            "ctrl+u": "home",
            "ctrl+k": "end",
        }
        return {key: moves[move] for key, move in reach.items()}

    def rows(self, width: int) -> list[str]:
        """The text cut at the edge, not at words, so that the cursor never jumps. It ends in a space."""
        rest, rows = self.text.replace("\n", "↵") + " ", []
        while rest:
            rows.append(clip(rest[: 4 * width], width) or rest[0])
            rest = rest[len(rows[-1]) :]
        return rows

    def draw(
        self, canvas: Canvas, *, active: bool = True, ink: Ink = inks.BRIGHT, placeholder: str = ""
    ) -> None:
        if not canvas.width or not canvas.height:
            return
        rows = self.rows(canvas.width)
        row, column = 0, self.cursor
        while column >= len(rows[row]):
            row, column = row + 1, column - len(rows[row])
        first = max(row - canvas.height + 1, 0)
        for y, text in enumerate(rows[first : first + canvas.height]):
            canvas.text(0, y, text, ink)
        if not self.text:
            canvas.text(1 if active else 0, 0, placeholder, inks.LABEL, ITALIC)
        if active:
            under = rows[row][column]
            caret = canvas.part(width_of(rows[row][:column]), row - first, max(width_of(under), 1), 1)
            caret.text(0, 0, under, inks.BRIGHT, UNDERLINE)
            caret.tint(inks.ROSE_DIM)
