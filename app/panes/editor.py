"""A line of text being typed."""

import re
from dataclasses import dataclass
from typing import Final

from app.canvas import inks
from app.canvas.canvas import Canvas
from app.canvas.cells import ITALIC, UNDERLINE
from app.canvas.inks import Ink
from app.canvas.text import clip, width_of
from golem.text import MAX_STACKED_MARKS, fault_in, inert

_WORD_BEFORE: Final = re.compile(r"\S*\s*\Z")
_WORD_AFTER: Final = re.compile(r"\s*\S*")
_LONGEST_WORD: Final = 200
_CUTS: Final = {
    "backspace": "left",
    "delete": "right",
    "ctrl+w": "ctrl+left",
    "ctrl+u": "home",
    "ctrl+k": "end",
}
ERASING_KEYS: Final = tuple(_CUTS)
NO_INPUT: Final = "Not pasted: nothing here takes text."


class InputRefused(ValueError):
    """Typed or pasted text that was not taken. The shell shows its message."""


def is_text(key: str, character: str | None) -> bool:
    """Whether a key writes its character. Not `str.isprintable`, which leaves out most kinds of space."""
    is_control = character is None or character < " " or character == "\x7f"
    return not is_control and not key.startswith(("ctrl+", "alt+"))


@dataclass
class Editor:
    limit: int = 200
    text: str = ""
    cursor: int = 0
    lines: bool = False  # pasted line breaks are kept
    name: str = "this line"  # in a refusal
    _erasing: bool = False
    _selected: bool = False

    def set(self, text: str, *, selected: bool = False) -> None:
        """Replaces the text. If `selected`, typing replaces it again, and other editing keys keep it."""
        self.text, self.cursor, self._erasing, self._selected = text, len(text), False, selected

    def insert(self, text: str) -> None:
        """Take typed or pasted text. Raises `InputRefused` unless all of it was taken.

        Text that is too long changes nothing. Of a paste with invisible characters, the rest is taken.
        """
        verb = "Not typed" if len(text) == 1 else "Not pasted"
        head, tail = ("", "") if self._selected else (self.text[: self.cursor], self.text[self.cursor :])
        clean, fault = inert(text, self.limit + 1, lines=self.lines), fault_in(text)
        if len(head) + len(clean) + len(tail) > self.limit:
            raise InputRefused(f"{verb}: {self.name} holds {self.limit:,} characters. Shorten it.")
        joined = head[-MAX_STACKED_MARKS:] + clean + tail[:MAX_STACKED_MARKS]
        if barred := (len(text) == 1 and fault) or fault_in(joined):
            raise InputRefused(f"{verb}: {barred}.")
        self.text, self.cursor, self._selected = head + clean + tail, len(head) + len(clean), False
        if fault:
            raise InputRefused(f"Pasted without {fault}. Read the line before you send it.")

    def press(self, key: str, character: str | None) -> bool:
        """Applies an editing key. Returns False for any other."""
        # On an empty line Backspace leaves the pane, but not while it is still held from erasing.
        if key == "backspace" and not self.text and not self._erasing:
            return False
        self._erasing = key == "backspace"
        if character is not None and is_text(key, character):
            self.insert(character)
        elif (target := self._moves().get(key)) is not None:
            self.cursor = target
        elif key in _CUTS:
            start, end = sorted((self.cursor, self._moves()[_CUTS[key]]))
            self.text, self.cursor = self.text[:start] + self.text[end:], start
        else:
            return False
        self._selected = False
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
            end = canvas.text(0, y, text, ink)
            if self._selected:
                canvas.part(0, y, end, 1).tint(inks.ROSE_DEEP)
        if not self.text:
            canvas.text(1 if active else 0, 0, placeholder, inks.LABEL, ITALIC)
        if active:
            under = rows[row][column]
            caret = canvas.part(width_of(rows[row][:column]), row - first, max(width_of(under), 1), 1)
            caret.text(0, 0, under, inks.BRIGHT, UNDERLINE)
            caret.tint(inks.ROSE_DIM)
