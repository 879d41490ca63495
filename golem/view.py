"""A registered Golem as a viewer meets it: who it is, how we hear it, and what it last said."""

from enum import StrEnum
from typing import NewType

from msgspec import Struct

from golem.extension.base import Offer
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
    place: int | None = None  # equal for Golems at one address, which only an owner may see


class LinkStatus(StrEnum):
    CONNECTING = "connecting"
    LIVE = "live"
    STALE = "stale"
    RECONNECTING = "reconnecting"
    REFUSED = "refused"


class Transport(StrEnum):
    """How a Golem is reached. The best comes first."""

    IN_PROCESS = "in-process"
    WEBSOCKET = "websocket"
    TUNNEL = "ssh"
    SSE = "sse"
    RELAY = "relay"


class RouteState(Struct, frozen=True, kw_only=True):
    """A route as a viewer sees it. It has no address: only an owner may see one."""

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
    offer: Offer | None = None  # its discovery document as last read, also while it is down
    reported_id: str | None = None  # who last answered at its address; known before the store is
    state_error: str | None = None  # why no snapshot comes, while its events do
    state_error_since: float | None = None
    routes: tuple[RouteState, ...] = ()  # the best first

    @property
    def route(self) -> RouteState | None:
        return next((route for route in self.routes if route.in_use), None)


class Trading(StrEnum):
    ACTIVE = "active"  # it may open positions
    HALT_SENT = "halt_sent"  # we asked, and have no evidence
    HALTED = "halted"  # its own evidence shows that it opens nothing
    STOPPED = "stopped"  # its loop is not running, so nothing guards its positions


class BreachKind(StrEnum):
    """The ways in which a halt fails to hold."""

    UNCONFIRMED = "unconfirmed"
    RESTARTED = "restarted"  # and it has no way to say whether it is still halted
    ACTIVE = "active"
    RESUMED = "resumed"  # on purpose, and not through Bardo's `resume`
    ENTRY = "entry"

    @property
    def shows_trading(self) -> bool:
        """Whether we know that it is not halted, rather than doubt that it is."""
        return self not in (BreachKind.UNCONFIRMED, BreachKind.RESTARTED)


class Breach(Struct, frozen=True):
    kind: BreachKind
    at: float  # when we learned of it
    detail: str


class HaltStatus(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """The halt that stands from `halt` until `resume`, if one does. It is stored as JSON."""

    sent_at: float | None = None  # None while no halt stands
    by: str = ""  # empty if only the Golem told us of it
    note: str = ""  # the latest that came with it, after its author's name
    evidence_due: float | None = None
    proven: bool = False  # it has had evidence, if only for a time
    restarted: bool = False  # since its last evidence
    breach: Breach | None = None
    entry: Breach | None = None  # a trade that broke a halt; it is kept until somebody acknowledges it


class GolemView(Struct, frozen=True, kw_only=True):
    """A Golem's state and link, replaced on every change. An unchanged part keeps its identity."""

    state: GolemState
    link: Link
    trading: Trading | None = None
    conversation: tuple[Message, ...] = ()
    halt: HaltStatus = HaltStatus()
    stranger: str | None = None  # the id at its address, while that is not the registered one
