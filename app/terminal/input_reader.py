"""Turns a viewer's bytes into Textual events, in order and at a pace that leaves time for other viewers."""

import asyncio
from collections import deque
from collections.abc import Callable, Sequence
from contextvars import Context

from textual import events
from textual.message import Message

from app.shell.shell import Shell
from app.terminal.hooks import parse_sequence
from app.terminal.questions import is_answer
from app.terminal.splitter import ESC, Pasted, Piece, Splitter

KEYS_PER_SLICE = 64
SLICE_SECONDS = 0.02
MAX_WAITING_KEYS = 16_384  # more than this, not yet served, are dropped, and the viewer is told
PASTE_WEIGHT = 64  # in keys

_WANTED = (events.Key, events.MouseEvent, events.AppFocus, events.AppBlur)


class KeysLost(events.Event):
    """Stands in the stream of keys where some are missing."""


class TerminalAnswer(events.Event):
    """The terminal's answer to one of our questions."""

    def __init__(self, text: str) -> None:
        super().__init__()
        self.text = text


class PageInput(events.Event):
    """What a web page asks of the shell where a terminal has no sequence for it, as for a tap on a button."""

    def __init__(self, action: Callable[[Shell], object]) -> None:
        super().__init__()
        self.action = action


Input = Piece | PageInput | None  # None marks a loss


class InputReader:
    """Holds what is typed until `start`, so keys hit during the login are not lost."""

    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._splitter = Splitter()
        self._deliver: Callable[[Message], object] | None = None
        self._waiting: deque[Input] = deque()
        self._weight = 0
        self._allowance = 0
        self._slice_ends = 0.0
        self._timer: asyncio.TimerHandle | None = None

    def start(self, deliver: Callable[[Message], object]) -> None:
        self._deliver = deliver
        self._serve_at(self._loop.time())

    def stop(self) -> None:
        self._deliver = None
        self._serve_at(None)

    def feed(self, data: bytes) -> None:
        self._hold(self._splitter.feed(data, self._loop.time()))
        self._serve()

    def add(self, event: PageInput) -> None:
        self._hold([event])
        self._serve()

    def mark_loss(self) -> None:
        """Mark that some input that should have come before the next will never come."""
        self._hold_loss()
        self._serve()

    def _hold_loss(self) -> None:
        if not self._waiting or self._waiting[-1] is not None:
            self._waiting.append(None)
            self._weight += _weigh(None)

    def _hold(self, pieces: Sequence[Input]) -> None:
        for piece in pieces:
            if self._weight >= MAX_WAITING_KEYS:
                self._hold_loss()
                return
            self._waiting.append(piece)
            self._weight += _weigh(piece)

    def _serve(self) -> None:
        if self._deliver is None:
            return
        now = self._loop.time()
        self._hold(self._splitter.expire(now))
        if now >= self._slice_ends:
            self._allowance, self._slice_ends = KEYS_PER_SLICE, now + SLICE_SECONDS
        while self._waiting and self._allowance > 0:
            piece = self._waiting.popleft()
            self._allowance -= _weigh(piece)
            self._weight -= _weigh(piece)
            for event in self._events(piece):
                self._deliver(event)
        self._serve_at(self._slice_ends if self._waiting else self._splitter.due)

    def _serve_at(self, when: float | None) -> None:
        if self._timer:
            self._timer.cancel()
        # uvloop's timers count whole milliseconds, and may fire just short of the time asked for.
        self._timer = (
            None if when is None else self._loop.call_at(when + 0.001, self._serve, context=Context())
        )

    def _events(self, piece: Input) -> list[Message]:
        if piece is None:
            return [KeysLost()]
        if isinstance(piece, PageInput):
            return [piece]
        if isinstance(piece, Pasted):
            return [events.Paste(piece.text)] if piece.text else []
        if piece == ESC:
            return [events.Key("escape", ESC)]
        if len(piece) == 1 and not piece.isascii():
            return [events.Key(piece, piece)]  # Textual names keys as Unicode does, and has none for some
        if is_answer(piece):
            return [TerminalAnswer(piece)]
        found = parse_sequence(piece, _WANTED)
        if not found and len(piece) == 2:
            plain = parse_sequence(piece[1], _WANTED)
            return [events.Key(f"alt+{key.key}", None) for key in plain if isinstance(key, events.Key)]
        return found


def _weigh(piece: Input) -> int:
    return PASTE_WEIGHT if isinstance(piece, Pasted) else 1
