"""Short notices at the top right. A critical one stays until it is dismissed."""

import math
from dataclasses import dataclass, replace
from typing import Final

from app.canvas import inks
from app.canvas.canvas import DOUBLE, ROUNDED, Canvas, Span
from app.canvas.cells import BOLD
from app.canvas.text import width_of, wrap
from app.shell import confetti
from golem.state import Urgency
from golem.view import GolemKey

SECONDS: Final = {Urgency.LOW: 3.0, Urgency.NORMAL: 5.0, Urgency.HIGH: 10.0, Urgency.CRITICAL: math.inf}
ANNOUNCED_SECONDS: Final = 300.0
MAX_SHOWN: Final = 3
MAX_KEPT: Final = 50
MAX_WIDTH: Final = 48
MAX_ROWS: Final = 5


@dataclass(frozen=True)
class Toast:
    text: str
    urgency: Urgency
    bad: bool
    until: float
    about: GolemKey | None = None
    festive: bool = False  # an achievement
    burst_at: float = -math.inf  # when its sparks flew

    @property
    def critical(self) -> bool:
        return self.urgency is Urgency.CRITICAL


class Toasts:
    def __init__(self) -> None:
        self.all: tuple[Toast, ...] = ()  # critical ones first, then the newest

    @property
    def blocking(self) -> bool:
        return bool(self.all) and self.all[0].critical

    @property
    def due(self) -> float:
        return min((toast.until for toast in self.all), default=math.inf)

    def add(
        self, text: str, urgency: Urgency, now: float, bad: bool = False, about: GolemKey | None = None
    ) -> None:
        others = (toast for toast in self.all if toast.text != text)
        toasts = (Toast(text, urgency, bad, now + SECONDS[urgency], about), *others)
        self.all = tuple(sorted(toasts, key=lambda toast: not toast.critical))[:MAX_KEPT]

    def celebrate(self, text: str, now: float, *, sparks: bool) -> None:
        """A pop-up that takes no key: it may come while its viewer is typing a halt."""
        self.add(text, Urgency.HIGH, now)
        at = now if sparks else -math.inf
        self.all = tuple(replace(t, festive=True, burst_at=at) if t.text == text else t for t in self.all)

    def announce(self, text: str, now: float) -> None:
        """An admin's message. It stays long, but unlike a critical one it takes no key."""
        self.add(text, Urgency.HIGH, now)
        self.all = tuple(replace(t, until=now + ANNOUNCED_SECONDS) if t.text == text else t for t in self.all)

    def sparkling(self, now: float) -> bool:
        return any(now - toast.burst_at < confetti.SECONDS + 1 for toast in self.all)

    def expire(self, now: float) -> None:
        if now >= self.due:
            self.all = tuple(toast for toast in self.all if toast.until > now)

    def dismiss(self) -> None:
        self.all = self.all[1:]

    def drop(self, golem: GolemKey) -> None:
        self.all = tuple(toast for toast in self.all if toast.about != golem)

    def clear(self) -> None:
        self.all = ()

    def draw(self, canvas: Canvas, now: float) -> None:
        y = 0
        for number, toast in enumerate(self.all[:MAX_SHOWN], 1):
            width = min(max(width_of(toast.text) + 4, 32 if toast.critical else 16), MAX_WIDTH, canvas.width)
            height = min(len(wrap(toast.text, width - 4)), MAX_ROWS) + 2
            if y and y + height > canvas.height:
                return
            hidden = len(self.all) - number if number == MAX_SHOWN else 0
            if now - toast.burst_at < confetti.SECONDS:
                confetti.draw_confetti(
                    canvas, canvas.width - width // 2, y + height - 1, now - toast.burst_at
                )
            _draw_toast(canvas.part(canvas.width - width, y, width, height), toast, hidden)
            y += height


def _draw_toast(canvas: Canvas, toast: Toast, hidden: int) -> None:
    alarming = toast.critical or toast.bad
    ink = inks.ALARM if alarming else inks.WARNING if toast.urgency is Urgency.HIGH else inks.ROSE_DIM
    canvas.clear(inks.RAISED, 0)
    canvas.box(ink, DOUBLE if toast.critical else ROUNDED, 0)
    canvas.inset(2, 1).prose(0, toast.text, inks.BRIGHT)
    foot = canvas.part(2, canvas.height - 1, canvas.width - 4)
    if toast.festive:
        canvas.box(inks.GOLD, DOUBLE, 0)
        canvas.line(0, Span(" ✦ UNLOCKED ✦ ", inks.GOLD, BOLD), align="centre")
    if toast.critical:
        canvas.text(2, 0, " ⌈ CRITICAL ⌋ ", inks.ALARM, BOLD)
        foot.line(0, Span(" Esc ", inks.BRIGHT, BOLD), Span("dismisses ", inks.LABEL), align="right")
    if hidden:
        foot.line(0, Span(f" +{hidden} more ", inks.LABEL))
