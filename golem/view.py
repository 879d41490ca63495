"""A registered Golem as a viewer meets it: who it is, how we hear it, and what it last said."""

from enum import StrEnum
from typing import NewType

from msgspec import Struct

from golem.receipts import Message
from golem.roles import Role
from golem.state import GolemState

# Our own id for a registered Golem: never its URL, nor the id that it reports.
GolemKey = NewType("GolemKey", int)


class Listing(Struct, frozen=True, kw_only=True):
    key: GolemKey
    name: str
    owner: str
    role: Role
    simulated: bool
    parent: GolemKey | None = None  # the Golem that it succeeds
    tags: tuple[str, ...] = ()


class LinkStatus(StrEnum):
    CONNECTING = "connecting"
    LIVE = "live"
    STALE = "stale"
    RECONNECTING = "reconnecting"
    REFUSED = "refused"


class Transport(StrEnum):
    """The best comes first."""

    IN_PROCESS = "in-process"
    WEBSOCKET = "websocket"
    TUNNEL = "ssh"
    SSE = "sse"
    RELAY = "relay"


class RouteState(Struct, frozen=True, kw_only=True):
    """It has no address: only an owner may see one."""

    number: int
    transport: Transport
    in_use: bool = False
    problem: str | None = None  # why it failed when it was last tried


class Link(Struct, frozen=True, kw_only=True):
    status: LinkStatus = LinkStatus.CONNECTING
    since: float | None = None
    reason: str | None = None  # why it is not live, with the fix where there is one
    retry_at: float | None = None
    latency_seconds: float | None = None
    broken_frames: int = 0
    reconnects: int = 0
    extended: bool | None = None  # whether it speaks the extension; None until we have asked
    routes: tuple[RouteState, ...] = ()  # the best first

    @property
    def route(self) -> RouteState | None:
        return next((route for route in self.routes if route.in_use), None)


class Trading(StrEnum):
    ACTIVE = "active"
    HALT_SENT = "halt_sent"
    HALTED = "halted"
    STOPPED = "stopped"  # its loop is not running, so nothing guards its positions


class GolemView(Struct, frozen=True, kw_only=True):
    """Replaced whole on every change; a part that did not change keeps its identity."""

    state: GolemState
    link: Link
    trading: Trading | None = None
    conversation: tuple[Message, ...] = ()
