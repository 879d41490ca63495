"""The notices on show. A critical one stays until it is dismissed, and none takes a key but `DISMISS_KEY`."""

import math
from dataclasses import dataclass, replace
from typing import Final

from textual.geometry import Region

from app.shell import confetti
from golem.state import Urgency
from golem.view import GolemKey

SECONDS: Final = {Urgency.LOW: 3.0, Urgency.NORMAL: 5.0, Urgency.HIGH: 10.0, Urgency.CRITICAL: math.inf}
ANNOUNCED_SECONDS: Final = 300.0
MAX_KEPT: Final = 50
# It means nothing else anywhere, so a notice that comes just before a key never changes what that key does.
DISMISS_KEY: Final = "ctrl+d"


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
        self.shown: list[tuple[Region, Toast]] = []  # as last drawn

    @property
    def critical(self) -> bool:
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
        """Show an achievement."""
        self.add(text, Urgency.HIGH, now)
        at = now if sparks else -math.inf
        self.all = tuple(replace(t, festive=True, burst_at=at) if t.text == text else t for t in self.all)

    def announce(self, text: str, now: float) -> None:
        """Show an admin's message. It stays for minutes."""
        self.add(text, Urgency.HIGH, now)
        self.all = tuple(replace(t, until=now + ANNOUNCED_SECONDS) if t.text == text else t for t in self.all)

    def sparkling(self, now: float) -> bool:
        return any(now - toast.burst_at < confetti.SECONDS + 1 for toast in self.all)

    def expire(self, now: float) -> None:
        if now >= self.due:
            self.all = tuple(toast for toast in self.all if toast.until > now)

    def dismiss(self) -> None:
        self.all = self.all[1:]

    def dismiss_at(self, x: int, y: int) -> bool:
        """Take down the notice that is drawn there. Returns False if none is."""
        under = [toast for region, toast in self.shown if region.contains(x, y) and toast in self.all]
        self.all = tuple(toast for toast in self.all if toast not in under)
        return bool(under)

    def drop(self, golem: GolemKey) -> None:
        self.all = tuple(toast for toast in self.all if toast.about != golem)

    def clear(self) -> None:
        self.all = ()
