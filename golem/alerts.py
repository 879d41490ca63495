"""Alerts, thresholds and channels, and the orders that change them."""

from collections import Counter
from decimal import Decimal
from enum import IntEnum, StrEnum
from typing import Final, Literal, NamedTuple, Self

from msgspec import Struct
from msgspec.structs import replace

from golem.amounts import format_amount
from golem.extension.soma import Holdings
from golem.state import GolemState, Phase, Position
from golem.state.kinds import is_agent
from golem.state.parts import USDC
from golem.view import GolemKey

LOW_CREDIT_HOURS: Final = 24
CRITICAL_CREDIT_HOURS: Final = 6
RECOVERED_SHARE: Final = 1.5  # the runway must grow this far past a line before it can alarm again


class Severity(IntEnum):
    INFO = 0  # news: it is told once, and is never open
    WARNING = 1
    CRITICAL = 2  # repeated until someone acknowledges it

    @property
    def label(self) -> str:
        return self.name.lower()


GRAVE_PHASES: Final = {Phase.DECLINING: Severity.WARNING, Phase.TERMINAL: Severity.CRITICAL}


class Topic(StrEnum):
    """The events that a channel can choose from."""

    SILENCE = "silence"
    LINK = "link"
    TOKEN = "token"
    IDENTITY = "identity"
    BLIND = "blind"
    STORE = "store"
    HALT = "halt"
    STOPPED = "stopped"
    HALTED_TRADE = "halted-trade"
    LIQUIDATION = "liquidation"
    BREAKER = "breaker"
    THRESHOLD = "threshold"
    LOW_CREDIT = "low-credit"
    CRITICAL_CREDIT = "critical-credit"
    DEATH = "death"
    PHASE = "phase"
    TRADE = "trade"
    CLADE = "clade"
    REPLICANT = "replicant"
    ACHIEVEMENT = "achievement"
    SUMMARY = "summary"


# These are only ever news, which is told once and never open.
NEWS: Final = frozenset({Topic.TRADE, Topic.CLADE, Topic.REPLICANT, Topic.ACHIEVEMENT, Topic.SUMMARY})

TOPIC_HELP: Final = {
    Topic.SILENCE: "It is connected, but has missed three ticks",
    Topic.LINK: "Its link is lost",
    Topic.TOKEN: "Our token or its address is refused",
    Topic.IDENTITY: "Another Golem answers at its address",
    Topic.BLIND: "It ticks, but its figures or prices are old",
    Topic.STORE: "Bardo's database is locked, full or down",
    Topic.HALT: "A halt is unconfirmed, or did not hold",
    Topic.STOPPED: "Its loop is stopped, so nothing guards it",
    Topic.HALTED_TRADE: "It opened a position while halted",
    Topic.LIQUIDATION: "A position was liquidated",
    Topic.BREAKER: "A breaker is blind or disarmed; trips always go",
    Topic.THRESHOLD: "A threshold is crossed",
    Topic.LOW_CREDIT: f"Its credit lasts under {LOW_CREDIT_HOURS} hours",
    Topic.CRITICAL_CREDIT: f"Its credit lasts under {CRITICAL_CREDIT_HOURS} hours",
    Topic.DEATH: "Its death is near, under way or done",
    Topic.PHASE: "Any phase; Declining and Terminal always go",
    Topic.TRADE: "It traded",
    Topic.CLADE: "Its Clade raised an alert",
    Topic.REPLICANT: "Its replicant reported",
    Topic.ACHIEVEMENT: "It unlocked an achievement",
    Topic.SUMMARY: "One message a day about all your Golems",
}


class Alert(Struct, frozen=True, kw_only=True):
    """One incident, as far as it touches Golems that the asker may see."""

    id: str
    topic: Topic
    severity: Severity
    golems: tuple[GolemKey, ...]  # while it is open, only those that have not recovered
    names: tuple[str, ...]  # as the asker knows them
    title: str  # one line, which names the Golems
    detail: str = ""
    simulated: bool = False
    paper: bool = False
    opened_at: float
    told_at: float  # moves on with each repeat
    closed_at: float | None = None
    ending: str | None = None  # how it recovered
    acknowledged_by: str | None = None
    acknowledged_at: float | None = None
    note: str = ""  # left with the acknowledgement
    snoozed_until: float | None = None
    escalated_to: str | None = None
    may_answer: bool = False  # the asker may acknowledge and snooze it

    def is_pressing(self, now: float) -> bool:
        """Whether it is open, and neither acknowledged nor snoozed."""
        return self.closed_at is None and self.acknowledged_by is None and (self.snoozed_until or 0) <= now


class Alerts(Struct, frozen=True):
    open: tuple[Alert, ...] = ()  # the worst first
    recent: tuple[Alert, ...] = ()  # closed ones and news, the newest first
    muted: frozenset[Topic] = frozenset()  # what the asker wants no notice of at this door

    def counts(self) -> Counter[GolemKey]:
        return Counter(key for alert in self.open for key in alert.golems)

    def worst(self) -> dict[GolemKey, Alert]:
        """The first open alert of each Golem that has one."""
        return {key: alert for alert in reversed(self.open) for key in alert.golems}


class Metric(StrEnum):
    NAV = "nav"
    CASH = "cash"
    PNL = "pnl"
    BALANCE = "balance"
    RUNWAY = "runway"
    VITALITY = "vitality"
    VALUE = "value"
    PROFIT = "profit"
    HEALTH = "health"

    @property
    def of_position(self) -> bool:
        return self in (Metric.VALUE, Metric.PROFIT, Metric.HEALTH)

    @property
    def rests_on_prices(self) -> bool:
        return self.of_position or self in (Metric.NAV, Metric.PNL)

    @property
    def label(self) -> str:
        return {Metric.NAV: "NAV", Metric.PNL: "24-hour P&L"}.get(self, self.value)

    def unit_in(self, state: GolemState) -> str | None:
        """The unit of a Golem's money. None if this is no money, or it has yet to say."""
        if self in (Metric.RUNWAY, Metric.VITALITY, Metric.HEALTH):
            return None
        worth = state.performance.worth
        return USDC if self is Metric.BALANCE else worth.unit if worth else None

    def time_in(self, state: GolemState) -> float | None:
        """When a figure of the Golem itself was last true."""
        worth = state.performance.worth
        return {
            Metric.NAV: worth.at if worth else None,
            Metric.CASH: state.performance.time_of("cash"),
            Metric.PNL: state.performance.time_of("pnl_24h"),
            Metric.BALANCE: state.economic.time_of("balance_usdc"),
            Metric.RUNWAY: state.economic.at or state.vitality.at,
            Metric.VITALITY: state.vitality.time_of("composite"),
        }[self]


class PositionFigures(NamedTuple):
    name: str
    value: float | Decimal | None
    profit: float | Decimal | None
    health: float | None


def position_id(held: Position) -> str:
    """A position's id, or else the words by which a stored threshold and a steer name it."""
    since = "" if held.entry_tick is None else f"from tick {held.entry_tick}"
    return held.id or " ".join(filter(None, (held.protocol, held.position_type, since))) or "unnamed"


def positions_of(
    state: GolemState, held: Holdings | None, only: str | None = None
) -> dict[str, PositionFigures]:
    """Its positions by id, or `only` one: from its portfolio if that is given, or else its snapshot."""
    if held:
        return {
            p.id: PositionFigures(p.name, p.value_usd, p.pnl_usd, p.health)
            for p in held.positions
            if only in (None, p.id)
        }
    return {
        position_id(p): PositionFigures(
            p.asset or position_id(p),
            p.value_usdc if p.value is None else p.value,
            p.pnl_usdc if p.pnl is None else p.pnl,
            None,
        )
        for p in state.performance.positions or ()
        if only in (None, p.id or position_id(p))
    }


class Rule(Struct, frozen=True, kw_only=True):
    metric: Metric
    side: Literal["below", "above"]
    limit: float
    position: str | None = None
    critical: bool = False
    unit: str | None = None  # of a limit in money; None stands for whichever its Golem counts in

    def in_unit_of(self, state: GolemState) -> Self:
        return self if self.unit else replace(self, unit=self.metric.unit_in(state))

    def is_crossed(self, value: float, margin: float = 0.0) -> bool:
        return value < self.limit + margin if self.side == "below" else value > self.limit - margin

    def position_in(self, state: GolemState, held: Holdings | None) -> PositionFigures | None:
        return positions_of(state, held, self.position).get(self.position) if self.position else None

    def reading(self, state: GolemState, held: Holdings | None) -> float | None:
        """The figure that the threshold watches. None if it is unknown, or in another unit than the limit."""
        if self.unit and self.metric.unit_in(state) not in (None, self.unit):
            return None
        value: float | Decimal | None
        if self.metric.of_position:
            found = self.position_in(state, held)
            value = getattr(found, self.metric) if found else None
        else:
            vitality, worth = state.vitality.composite, state.performance.worth
            value = {
                Metric.NAV: worth.amount if worth else None,
                Metric.CASH: state.performance.cash,
                Metric.PNL: state.performance.pnl_24h,
                Metric.BALANCE: state.economic.balance_usdc,
                Metric.RUNWAY: state.runway_hours,
                Metric.VITALITY: None if vitality is None else 100 * vitality,
            }[self.metric]
        return None if value is None else float(value)

    def is_never_reported(self, state: GolemState) -> bool:
        """Whether it watches a figure that an agent which only trades does not have."""
        inner = self.metric in (Metric.BALANCE, Metric.RUNWAY, Metric.VITALITY, Metric.HEALTH)
        lacking = inner or (self.metric is Metric.PNL and self.reading(state, None) is None)
        return lacking and is_agent(state) and state.control.trading is not None

    def show(self, value: float) -> str:
        suffix = {Metric.RUNWAY: " hours", Metric.VITALITY: "%", Metric.HEALTH: ""}.get(self.metric)
        return format_amount(value, self.unit) if suffix is None else f"{value:z,.2f}{suffix}"

    def wording(self, position: PositionFigures | None) -> str:
        """The rule in words, with its position's name if that is known, or else with its id."""
        of = f" of {position.name if position else self.position}" if self.position else ""
        return f"{self.metric.label}{of} {self.side} {self.show(self.limit)}"

    def __str__(self) -> str:
        return self.wording(None)


class Threshold(Struct, frozen=True, kw_only=True):
    id: str
    user_id: int | None  # theirs alone; None if it belongs to the Golem
    golem: GolemKey
    rule: Rule
    by: str = ""

    @property
    def audience(self) -> str:
        return f"the team, by {self.by}" if self.user_id is None else "you alone"


class ChannelKind(StrEnum):
    TERMINAL = "terminal"
    WEB = "web"
    NTFY = "ntfy"
    SLACK = "slack"
    EMAIL = "email"
    PAGERDUTY = "pagerduty"
    OPSGENIE = "opsgenie"
    PUSHOVER = "pushover"
    TELEGRAM = "telegram"
    DISCORD = "discord"
    WEBHOOK = "webhook"
    APPRISE = "apprise"
    HEARTBEAT = "heartbeat"  # a dead man's switch: it is pinged, and takes no alerts

    @property
    def is_door(self) -> bool:
        """Whether this channel is notices in the app. Every user has both such."""
        return self in (ChannelKind.TERMINAL, ChannelKind.WEB)

    @property
    def takes_notifications(self) -> bool:
        return not self.is_door and self is not ChannelKind.HEARTBEAT

    @property
    def usual_topics(self) -> frozenset[Topic]:
        if self is ChannelKind.HEARTBEAT:
            return frozenset()
        # A channel that leaves the app takes trouble, not news. The grave phases go to it regardless.
        return frozenset(Topic) - ({Topic.TRADE, Topic.SUMMARY} if self.is_door else NEWS | {Topic.PHASE})


class Channel(Struct, frozen=True, kw_only=True):
    name: str
    kind: ChannelKind
    topics: frozenset[Topic]
    place: str = ""  # a host or chat: enough to tell it from another, and no secret
    tested_at: float | None = None
    error: str | None = None  # why the last message did not arrive

    @property
    def standing(self) -> str:
        if self.kind.is_door:
            return "while logged in"
        return f"failing: {self.error}" if self.error else "tested" if self.tested_at else "not tested"


class Setup(Struct, frozen=True):
    channels: tuple[Channel, ...]
    thresholds: tuple[Threshold, ...]


class AlertRequest(Struct, frozen=True):
    """A change to the asker's alerts, thresholds or channels. Nothing is sent to a Golem."""


class Acknowledge(AlertRequest, frozen=True):
    alert_id: str
    note: str = ""


class Snooze(AlertRequest, frozen=True):
    alert_id: str
    seconds: float


class SetThreshold(AlertRequest, frozen=True):
    rule: Rule
    private: bool = False  # a viewer's always is
    golems: tuple[GolemKey, ...] = ()  # in place of the selected one


class RemoveThreshold(AlertRequest, frozen=True):
    threshold_id: str


class AddChannel(AlertRequest, frozen=True):
    name: str
    channel_kind: ChannelKind
    secret: str

    def __repr__(self) -> str:
        return f"AddChannel({self.name!r})"


class ChooseTopic(AlertRequest, frozen=True):
    name: str
    topic: Topic
    wanted: bool


class TryChannel(AlertRequest, frozen=True):
    name: str


class RemoveChannel(AlertRequest, frozen=True):
    name: str
