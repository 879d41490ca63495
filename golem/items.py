"""What a message from a Golem can hold. Times here are Unix seconds on the Golem's own clock."""

from typing import Any

from msgspec import Struct

from golem.events.base import Event
from golem.left_out import LeftOut


class Envelope(Struct, frozen=True):
    event: Event
    sequence: int | None = None
    tick: int | None = None
    time: float | None = None
    golem_id: str | None = None
    route_sequence: int | None = None  # a relay's own number for it, if that is another
    zoneless: bool = False  # its time named no zone, and was read as UTC


class Snapshot(Struct, frozen=True, kw_only=True):
    # The good fields of each part of the state. `None` clears a field; one left out keeps its value.
    parts: dict[str, dict[str, Any]]
    sequence: int | None = None
    tick: int | None = None
    time: float | None = None
    golem_id: str | None = None
    version: str | None = None
    boot_id: str | None = None  # new each time that its process starts
    stream_id: str | None = None  # names its numbering, if that outlives a restart
    unasked: bool = False  # pushed because its figures moved, so it answers no `resume_from`
    fetched: bool = False  # over REST, so events on the socket may have overtaken it
    zoneless: bool = False  # its time named no zone, and was read as UTC
    left_out: LeftOut = ()

    @property
    def flaws(self) -> tuple[str, ...]:
        """What was left out and why, in words."""
        return tuple(map(str, self.left_out))

    def left_out_after(self, earlier: LeftOut) -> LeftOut:
        """What a state lacks once this is folded in. A part that was not sent stays as it was."""
        news = {*self.parts, *(omission.path.partition(".")[0] for omission in self.left_out)}
        return (*(old for old in earlier if old.path.partition(".")[0] not in news), *self.left_out)


class Ping(Struct, frozen=True):
    """A ping, which wants `{"type": "pong"}` back."""


class Greeting(Struct, frozen=True):
    """A greeting. Only dialect A sends one, so it also tells how to subscribe and resume."""


class ReplayStart(Struct, frozen=True):
    pass


class ReplayEnd(Struct, frozen=True):
    pass


class CommandReply(Struct, frozen=True):
    status: str  # accepted, rejected, queued, or the Golem's own word
    request_id: str | None = None
    reason: str | None = None


class Unknown(Struct, frozen=True):
    """A frame that is well formed, but of a kind that we don't know."""

    type: str
    sequence: int | None = None


class Broken(Struct, frozen=True):
    """A frame that could not all be read. It follows the frame's own item if part could be kept."""

    reason: str


Item = Envelope | Snapshot | Ping | Greeting | ReplayStart | ReplayEnd | CommandReply | Unknown | Broken
