"""What a Golem remembers having done. Times are Unix seconds; money is USDC."""

from dataclasses import dataclass, field
from typing import Any, Literal

Json = dict[str, Any]
Pad = tuple[float, float, float]
Severity = Literal["None", "Low", "High"]
PositionKind = Literal["spot", "lp", "vault", "loan"]
Action = Literal["buy", "sell", "deposit", "withdraw", "rebalance", "claim", "liquidation"]
EntryKind = Literal["episode", "insight", "heuristic", "skill", "warning", "causal_link"]


@dataclass(slots=True)
class Reading:
    probe: str
    value: float
    threshold: float
    severity: Severity


@dataclass(slots=True)
class InferenceCall:
    at: float
    tick: int
    tier: int
    model: str
    provider: str
    input_tokens: int
    output_tokens: int
    cached_tokens: int
    cost: float
    latency_ms: int
    prompt: str
    output: str = ""


@dataclass(slots=True)
class Tick:
    number: int
    at: float
    regime: str
    price: float  # of ETH
    readings: list[Reading]
    pad_before: Pad
    tier: int = 0
    rationale: str = ""
    surprise: float = 0.0
    cache_hit: bool = False
    context: dict[str, int] = field(default_factory=dict)  # tokens by category
    entry_ids: list[str] = field(default_factory=list)  # the knowledge that it drew on
    call: InferenceCall | None = None
    votes: tuple[bool, bool, bool] | None = None  # opportunity, risk and memory, on acting now
    proposal: str = ""
    decision: str = "hold"
    permit_id: str | None = None
    cost: float = 0.0
    duration_ms: int = 0
    pad: Pad = (0.0, 0.0, 0.0)
    emotion: str = ""
    nav: float = 0.0
    balance: float = 0.0
    burn: float = 0.0  # for each hour
    vitality: float = 0.0
    clocks: tuple[float, float, float] = (0.0, 0.0, 0.0)  # economic, epistemic, stochastic

    @property
    def fired(self) -> list[Reading]:
        return [reading for reading in self.readings if reading.severity != "None"]


@dataclass(slots=True)
class Intent:
    """A trade that has not happened yet."""

    action: Action
    protocol: str
    asset: str
    usd: float
    reason: str
    position_id: str | None = None
    share: float = 1.0  # of the position, when selling or withdrawing

    @property
    def adds(self) -> bool:
        return self.action in ("buy", "deposit")


@dataclass(slots=True)
class Permit:
    id: str
    intent: Intent
    tick: int
    at: float
    commits_at: float
    expires_at: float
    risk: str
    entry_ids: list[str]
    price: float  # when it was decided
    state: Literal["pending", "committed", "blocked", "cancelled"] = "pending"
    note: str | None = None  # why it was blocked, or who cancelled it
    closed_at: float | None = None
    key_address: str | None = None
    tx_hash: str | None = None


@dataclass(slots=True)
class Trade:
    id: str
    at: float
    tick: int
    action: Action
    protocol: str
    asset: str
    usd: float
    units: float
    price: float
    slippage_bps: float
    gas: float
    pnl: float | None  # realised; None for a trade that closes nothing
    position_id: str
    tx_hash: str
    reason: str
    permit: Permit | None
    emotion: str
    pad: Pad


@dataclass(slots=True)
class Cost:
    at: float
    tick: int
    category: str
    usd: float


@dataclass(slots=True)
class Entry:
    """One piece of knowledge in the Grimoire."""

    id: str
    kind: EntryKind
    title: str
    text: str
    domain: str
    confidence: float
    at: float
    tick: int
    source: str  # experience, dream, clade, inherited or bloodstain
    emotion: str
    pad: Pad
    used_tick: int
    uses: int = 0
    validations: int = 0
    contradictions: int = 0
    archived: bool = False
    favour: float = 1.0  # the owner's thumb on its chance of being recalled
    pinned: bool = False  # recalled for every decision
    trade_id: str | None = None
    links: list[str] = field(default_factory=list)
    edge: tuple[str, str] | None = None  # cause and effect, for a causal link


@dataclass(slots=True)
class Counterfactual:
    id: str
    trade: Trade | None
    hypothesis: str
    outcome: str
    lesson: str
    pnl: float
    distance: float  # from what really happened, 0 to 1
    confidence: float
    entry_id: str | None = None  # the insight that it became


@dataclass(slots=True)
class Dream:
    id: str
    number: int
    at: float
    tick: int
    trigger: str
    topic: str | None = None  # what the owner asked it to dream about
    phase: str = "HypnagogicOnset"
    phase_at: float = 0.0
    progress: float = 0.0
    ended_at: float | None = None
    replayed: list[Trade] = field(default_factory=list)
    counterfactuals: list[Counterfactual] = field(default_factory=list)
    insights: list[Entry] = field(default_factory=list)
    cost: float = 0.0
    quality: float = 0.0


@dataclass(slots=True)
class Death:
    cause: str
    at: float
    tick: int
    positions_total: int
    phase: str = "Acceptance"
    testament: list[tuple[str, str]] = field(default_factory=list)  # heading and text, as written
    ended_at: float | None = None


@dataclass(slots=True)
class Peer:
    id: str
    name: str
    generation: int
    vitality: float
    seen_at: float
    status: Literal["online", "offline", "dying"] = "online"
    sent: int = 0
    received: int = 0


@dataclass(slots=True)
class Ancestor:
    id: str
    name: str
    generation: int
    born_at: float
    died_at: float
    ticks_lived: int
    cause: str
    trades: int
    wins: int
    pnl: float
    max_drawdown: float
    dreams: int
    entries_left: int
    pad: Pad
    emotion: str
    last_words: str
    successor_id: str


@dataclass(slots=True)
class Fault:
    at: float
    code: str
    message: str
