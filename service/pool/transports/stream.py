"""A Golem's events, whichever transport brings them."""

from typing import Protocol

from golem.view import Transport


class StreamEnded(Exception):
    def __init__(self, reason: str, *, refused: bool = False, too_big: bool = False) -> None:
        super().__init__(reason)
        self.reason = reason
        self.refused = refused  # over its token
        self.too_big = too_big  # a message was more than we hold


class GolemStream(Protocol):
    """A Golem's events. A method that waits raises `StreamEnded` once the connection is gone."""

    @property
    def transport(self) -> Transport: ...

    @property
    def latency(self) -> float:
        """The latest round trip in seconds, or 0 before the first."""

    async def subscribe(self) -> None:
        """Asks for a snapshot and all that follows it."""

    async def resume(self, sequence: int) -> None:
        """Asks for the events after this one."""

    async def receive(self) -> bytes:
        """One or more frames, a line each. A cancelled call loses nothing."""

    async def answer_greeting(self) -> None: ...

    async def answer_ping(self) -> None: ...

    async def measure(self) -> None:
        """Starts a round trip, where the transport has one of its own."""

    def note_request(self, seconds: float) -> None:
        """How long a request on the same route took, for a transport that has none."""

    def abort(self) -> None: ...
