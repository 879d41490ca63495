"""What a team on call shares: maintenance windows, escalations and notes, and requests to change them."""

from collections.abc import Iterable
from typing import Final

from msgspec import Struct

from golem.alerts import AlertRequest
from golem.text import fault_in
from golem.view import GolemKey

MAX_NOTE_CHARS: Final = 200
MAX_WINDOW_SECONDS: Final = 7 * 86_400


class Window(Struct, frozen=True, kw_only=True):
    """A time in which a Golem's silence and lost link page nobody."""

    id: int
    golem: GolemKey
    starts_at: float
    ends_at: float
    by: str
    note: str = ""

    def covers(self, now: float) -> bool:
        return self.starts_at <= now < self.ends_at


class Escalation(Struct, frozen=True, kw_only=True):
    """Who is paged when a Golem's critical alert has gone unacknowledged for `seconds`."""

    golem: GolemKey
    to: str
    seconds: float


class OnCall(Struct, frozen=True):
    """The windows and escalations of the Golems that one user sees."""

    windows: tuple[Window, ...] = ()  # the soonest first; one may have ended since it was read
    escalations: tuple[Escalation, ...] = ()


def window_at(windows: Iterable[Window], key: GolemKey, now: float) -> Window | None:
    """The window that a Golem is in. Of several, the one that ends last."""
    running = (one for one in windows if one.golem == key and one.covers(now))
    return max(running, key=lambda one: one.ends_at, default=None)


def note_fault(note: str) -> str | None:
    """Why a note can't be kept as it was typed, if it can't."""
    if len(note) > MAX_NOTE_CHARS or note.splitlines() not in ([], [note]):
        return f"a note is one line of at most {MAX_NOTE_CHARS} characters; shorten it"
    return f"the note has {fault}; take that out" if (fault := fault_in(note)) else None


class StartMaintenance(AlertRequest, frozen=True):
    golems: tuple[GolemKey, ...]
    seconds: float
    starts_at: float | None = None  # None is now
    note: str = ""


class EndMaintenance(AlertRequest, frozen=True):
    """End the Golems' running windows or, if none runs, call off their planned ones."""

    golems: tuple[GolemKey, ...]
    window_id: int | None = None  # only this one


class SetEscalation(AlertRequest, frozen=True):
    golems: tuple[GolemKey, ...]
    to: str | None  # None turns it off
    seconds: float = 0.0
