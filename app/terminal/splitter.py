"""Cuts a terminal's bytes into whole keystrokes and pastes. Pure: time is an argument."""

import codecs
import re
from dataclasses import dataclass

ESCAPE_SECONDS = 0.1  # how long a lone Esc may still become an arrow key
MAX_SEQUENCE_CHARS = 256
MAX_PASTE_CHARS = 16_384
PASTE_QUIET_SECONDS = 2.0  # a paste whose end never comes is closed after this
BARE_PASTE_QUIET_SECONDS = 0.15
KEYSTROKE_CHARS = 8  # a packet this small was typed, not pasted

ESC = "\x1b"
PASTE_START = "\x1b[200~"
PASTE_END = "\x1b[201~"

_UNFINISHED = re.compile(
    r"\x1b(\[M.{0,2}|\[\[|\[[0-?]*[ -#%-/]*|\[\?[0-9;]*\$|O[0-9;]*|P[01>]?|P[01>][$+|][^\x07\x1b]*\x1b?|)\Z",
    re.DOTALL,
)
_STROKE = re.compile(
    r"""
      \x1b\[M.{3}                               # a mouse report in the oldest form
    | \x1b\[\[[A-E]                             # the Linux console's function keys
    | \x1b\[[0-9]+\$                            # rxvt's shifted keys
    | \x1b\[[0-?]*[ -/]*[@-~]
    | \x1bO[0-9;]*[@-~]
    | \x1b[]P_^][^\x07\x1b]*(?:\x07|\x1b\\)     # a terminal's answer to somebody's question
    | \x1b[^\x1b]                               # Alt and a key
    | .
    """,
    re.VERBOSE | re.DOTALL,
)
_ANSWER_BEGINS = re.compile(r"P[01>][$+|]")
# Nobody types two lines into one packet: this is a paste from a terminal that doesn't mark them.
_SEVERAL_LINES = re.compile(r"[^\r\n]{4}[\r\n]+[^\r\n]{4}")


@dataclass(frozen=True, slots=True)
class Pasted:
    text: str


Piece = str | Pasted


class _OpenPaste:
    def __init__(self, now: float, *, marked: bool) -> None:
        self.marked = marked
        self.text = ""
        self.extend_wait(now)

    def extend_wait(self, now: float) -> None:
        self.ends_at = now + (PASTE_QUIET_SECONDS if self.marked else BARE_PASTE_QUIET_SECONDS)

    def add(self, text: str) -> None:
        self.text += text[: MAX_PASTE_CHARS - len(self.text)]

    def close(self) -> Pasted:
        return Pasted(self.text.replace("\r\n", "\n").replace("\r", "\n"))


class Splitter:
    """Splits input into keys and pastes. No paste yields a key, so its line break can't send an order."""

    def __init__(self) -> None:
        # A byte that is not UTF-8 goes on as half a surrogate pair, which an input refuses in words.
        self._decode = codecs.getincrementaldecoder("utf-8")(errors="surrogateescape").decode
        self._held = ""  # what may be the start of a sequence
        self._held_until = 0.0
        self._paste: _OpenPaste | None = None

    @property
    def due(self) -> float | None:
        """When to call `expire`, if nothing more arrives."""
        if self._paste:
            return self._paste.ends_at
        return self._held_until if self._held else None

    def feed(self, data: bytes, now: float) -> list[Piece]:
        text = self._decode(data)
        if not text:
            return []
        pieces: list[Piece] = []
        if self._paste:
            # Keys hit at a stuck paste must not keep it open.
            if len(text) > KEYSTROKE_CHARS:
                self._paste.extend_wait(now)
        elif self._held == ESC and text[0] not in "[O" and not _ANSWER_BEGINS.match(text):
            pieces.append(ESC)  # Alt sends its two bytes together; these were two keys
            self._held = ""
        if not self._paste and not self._held and ESC not in text and _SEVERAL_LINES.search(text):
            self._paste = _OpenPaste(now, marked=False)

        text, self._held = self._held + text, ""
        if not self._paste and PASTE_END in text.partition(PASTE_START)[0]:
            self._paste = _OpenPaste(now, marked=True)  # the rest of one that stalled and was closed
        while text:
            if self._paste:
                text = self._read_paste(self._paste, text, pieces)
            else:
                text = self._read_keys(text, pieces, now)
        return pieces

    def expire(self, now: float) -> list[Piece]:
        """Give up waiting for the rest of a sequence or a paste, if its time has come."""
        if self.due is None or now < self.due:
            return []
        held, self._held = self._held, ""
        paste, self._paste = self._paste, None
        if paste:
            return [paste.close()]
        # Longer than Alt and a key, it is half a sequence, and nothing that the user meant.
        return [held] if len(held) <= 2 else []

    def _read_keys(self, text: str, pieces: list[Piece], now: float) -> str:
        keys, start, rest = text.partition(PASTE_START)
        if start:
            self._paste = _OpenPaste(now, marked=True)
        elif unfinished := _UNFINISHED.search(keys, max(0, len(keys) - MAX_SEQUENCE_CHARS)):
            keys, self._held = keys[: unfinished.start()], unfinished[0]
            self._held_until = now + ESCAPE_SECONDS
        pieces += [stroke for stroke in _STROKE.findall(keys) if len(stroke) <= MAX_SEQUENCE_CHARS]
        return rest

    def _read_paste(self, paste: _OpenPaste, text: str, pieces: list[Piece]) -> str:
        body, end, rest = text.partition(PASTE_END)
        if not end and (cut := body.rfind(ESC)) >= 0 and PASTE_END.startswith(body[cut:]):
            body, self._held = body[:cut], body[cut:]
        paste.add(body)
        if end:
            pieces.append(paste.close())
            self._paste = None
        return rest
