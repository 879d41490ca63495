"""SOMA: holdings, trades and their permits, custody and the budget."""

from typing import Annotated

from msgspec import Meta

from golem.extension.base import Action, Paged, Resource
from golem.extension.values import Fact, Feeling, History, Moment, Record, Ref, Risk, Share, Spark
from golem.values import POSITIONS, Amount, Count, Fraction, Id, Prose, Time, Word, words

TRADED = ("trading.",)


class Position(Record, frozen=True, kw_only=True):
    id: Id
    kind: Annotated[str, words("lp", "vault", "loan", "spot", "cash")]
    protocol: str
    name: str
    value_usd: float | None = None  # null if it cannot be valued just now
    protocol_id: str = ""
    chain: str = ""
    pnl_usd: float | None = None
    pnls: Spark = ()
    opened_at: Time | None = None
    price: float | None = None
    range_low: float | None = None
    range_high: float | None = None
    fees_usd: float | None = None
    apy: float | None = None  # a fraction
    health: float | None = None  # of a loan; under 1 it is liquidated
    liquidation_price: float | None = None
    exiting: bool = False


class Holdings(Record, frozen=True, kw_only=True):
    nav_usd: float
    pnl_1d_usd: float | None = None
    pnl_7d_usd: float | None = None
    pnl_30d_usd: float | None = None
    sharpe: float | None = None
    max_drawdown: Fraction | None = None
    nav_history: History = ()
    allocation: tuple[Share, ...] = ()  # dollars by protocol
    positions: Annotated[tuple[Position, ...], POSITIONS] = ()  # they sum to the NAV


class Portfolio(Resource[Holdings], frozen=True, kw_only=True):
    """NAV and its history, allocation, and every position."""

    route = "portfolio"
    screens = ("soma.portfolio",)
    fresh_seconds = 10.0
    outdated_by = TRADED


class PositionDetail(Record, frozen=True, kw_only=True):
    position: Position
    value_history: History = ()
    history: tuple[Moment, ...] = ()  # newest first
    risk: Risk = ""
    risks: tuple[Fact, ...] = ()
    scenarios: tuple[Share, ...] = ()  # dollars gained or lost under each
    strategy: Prose = ""
    exit_plan: Prose = ""
    knowledge: tuple[Ref, ...] = ()


class PositionById(Resource[PositionDetail], frozen=True, kw_only=True):
    """One position's history, risk and strategy."""

    route = "positions/{id}"
    screens = ("soma.portfolio",)
    fresh_seconds = 10.0
    outdated_by = TRADED

    id: str


class TradeReport(Record, frozen=True, kw_only=True):
    id: Id
    at: Time
    kind: Annotated[str, words("swap", "lp", "withdraw", "deposit", "claim", "liquidation")]
    assets: str
    tick: Count | None = None  # that decided it
    side: Word = ""
    amount_in: Amount | None = None
    asset_in: str = ""
    amount_out: Amount | None = None
    asset_out: str = ""
    value_usd: Amount | None = None
    price: Amount | None = None
    expected_price: Amount | None = None
    slippage_bps: float | None = None
    gas_usd: Amount | None = None
    pnl_usd: Amount | None = None
    outcome: Annotated[str, words("profit", "loss", "open", "closed", "failed")] = ""
    venue: str = ""
    chain: str = ""
    tx_hash: str = ""
    permit_id: str = ""
    position_id: str = ""
    reasoning: Prose = ""
    lesson: Prose = ""
    feeling: Feeling | None = None  # as it decided
    feeling_after: Feeling | None = None
    knowledge: tuple[Ref, ...] = ()


class Trades(Paged[TradeReport], frozen=True, kw_only=True):
    """Past trades, newest first."""

    route = "trades"
    screens = ("soma.trades",)
    outdated_by = TRADED


class TradeById(Resource[TradeReport], frozen=True, kw_only=True):
    """One trade, by its id or its transaction hash."""

    route = "trades/{id}"
    screens = ("soma.trades",)

    id: str


class Check(Record, frozen=True, kw_only=True):
    name: str
    passed: bool
    note: str = ""


class PermitReport(Record, frozen=True, kw_only=True):
    id: Id
    kind: Word
    state: Annotated[str, words("open", "committed", "cancelled", "rejected", "expired")]
    risk: Risk = ""
    summary: str = ""
    value_usd: float | None = None
    tick: Count | None = None  # that decided it
    created_at: Time | None = None
    expires_at: Time | None = None
    closed_at: Time | None = None
    reason: str = ""
    params: tuple[Fact, ...] = ()
    checks: tuple[Check, ...] = ()
    key_id: str = ""
    trade_id: str = ""
    tx_hash: str = ""


class Permits(Paged[PermitReport], frozen=True, kw_only=True):
    """Permits, newest first. `state=open` gives those that can still be cancelled."""

    route = "permits"
    screens = ("command.steer", "soma.custody")
    fresh_seconds = 10.0
    outdated_by = ("permit.",)

    state: str = ""


class PermitById(Resource[PermitReport], frozen=True, kw_only=True):
    """One permit, with the checks that it passed."""

    route = "permits/{id}"
    screens = ("command.steer", "soma.trades")
    outdated_by = ("permit.",)

    id: str


class SessionKey(Record, frozen=True, kw_only=True):
    id: Id
    address: str
    scope: tuple[str, ...] = ()
    state: Annotated[str, words("active", "expired", "revoked")] = "active"
    expires_at: Time | None = None
    last_used_at: Time | None = None
    operations: Count | None = None
    limit_usd: float | None = None
    spent_usd: float | None = None
    permits: tuple[Ref, ...] = ()  # the latest that it signed


class Keyring(Record, frozen=True, kw_only=True):
    mode: Annotated[str, words("delegation", "embedded", "local_key")]
    owner_address: str = ""
    wallet_address: str = ""
    delegation_hash: str = ""
    caveats: tuple[str, ...] = ()
    expires_at: Time | None = None
    daily_limit_usd: float | None = None
    spent_today_usd: float | None = None
    timelocks: tuple[str, ...] = ()  # the addresses of vesting contracts that pay its wallet
    keys: tuple[SessionKey, ...] = ()
    spend_by_day: History = ()
    spends: tuple[Moment, ...] = ()  # `value` is dollars; newest first


class Custody(Resource[Keyring], frozen=True, kw_only=True):
    """The custody mode, session keys, what each signed, and spending."""

    route = "custody"
    screens = ("soma.custody",)
    outdated_by = ("custody.", "permit.committed")


class Purse(Record, frozen=True, kw_only=True):
    balance_usd: float
    burn_per_hour_usd: float | None = None
    income_per_hour_usd: float | None = None
    hours_to_empty: float | None = None
    allocation: tuple[Share, ...] = ()  # dollars an hour: inference, gas, dreams, telemetry, styx, other
    cap_state: Annotated[str, words("normal", "warning", "soft_cap", "hard_cap")] = ""
    daily_cap_usd: float | None = None
    spent_today_usd: float | None = None
    cap_resets_at: Time | None = None
    burn_history: History = ()
    balance_history: History = ()


class Budget(Resource[Purse], frozen=True, kw_only=True):
    """The balance, where it goes, and the daily cap."""

    route = "budget"
    screens = ("soma.budget",)
    fresh_seconds = 10.0


class ExitPosition(Action, frozen=True, kw_only=True):
    """Closes a position at the next decision."""

    kind = "position.exit"
    screens = ("soma.portfolio",)
    summary_text = "exit position {position_id}"
    effect_text = "{golem} will close this position at market and take its profit or loss."
    steer_text = "Exit position {position_id} in full."

    position_id: Id


class AdjustPosition(Action, frozen=True, kw_only=True):
    """Grows or shrinks a position to a value."""

    kind = "position.adjust"
    screens = ("soma.portfolio",)
    summary_text = "resize position {position_id} to ${target_usd:,.2f}"
    effect_text = "{golem} will trade until this position is worth ${target_usd:,.2f}."
    steer_text = "Resize position {position_id} to ${target_usd:,.2f}."

    position_id: Id
    target_usd: Annotated[float, Meta(ge=0)]
