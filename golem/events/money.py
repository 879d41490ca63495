"""Tools, permits, trades and custody: whatever can move money."""

from msgspec import field

from golem.events.base import Event
from golem.values import Amount, Direction, Effect, Json, Side, Time, Word


class ToolStart(Event, frozen=True):
    tag = "tool.start"
    tool_name: str | None = None
    action_kind: str | None = None
    permit_id: str | None = None
    params_hash: str | None = None
    risk_tier: Word | None = None
    category: str | None = None


class ToolUpdate(Event, frozen=True):
    tag = "tool.update"
    tool_name: str | None = None
    progress: float | None = None
    percent: float | None = None
    step: str | None = None
    intermediate: str | None = None


class ToolEnd(Event, frozen=True):
    tag = "tool.end"
    tool_name: str | None = None
    result: Word | None = None
    success: bool | None = None
    tx_hash: str | None = None
    block_reason: str | None = None
    gas_used: float | None = None
    duration_ms: int | None = None


class PermitEvent(Event, frozen=True):
    permit_id: str | None = None
    action_kind: str | None = None
    risk_tier: Word | None = None


class PermitCreated(PermitEvent, frozen=True):
    tag = "permit.created"
    simulation_hash: str | None = None
    expires_at: Time | None = None
    params: Json | None = None
    value_limit: str | None = None


class PermitCommitted(PermitEvent, frozen=True):
    tag = "permit.committed"
    tx_hash: str | None = None


class PermitBlocked(PermitEvent, frozen=True):
    tag = "permit.blocked"
    block_reason: str | None = None


class PermitExpired(PermitEvent, frozen=True):
    tag = "permit.expired"


class PermitCancelled(PermitEvent, frozen=True):
    tag = "permit.cancelled"
    source: str | None = None


class PermitStateChange(PermitEvent, frozen=True):
    tag = "permit.state_change"
    before: Word | None = field(default=None, name="from")
    after: Word | None = field(default=None, name="to")


class TradeEvent(Event, frozen=True):
    tx_hash: str | None = None
    fill_id: str | None = None  # its own identity, apart from its transaction and its sequence number
    effect: Effect | None = None  # opens or reduces; a trade that doesn't say counts as opening


class Fill(TradeEvent, frozen=True):
    """One execution by any trading agent. `price`, `fee` and `pnl` are in `unit`."""

    tag = "trading.fill"
    asset: str | None = None
    side: Side | None = None
    amount: Amount | None = None  # of the asset
    price: Amount | None = None
    unit: str | None = None  # without one, that of its NAV
    fee: Amount | None = None
    pnl: Amount | None = None  # what this fill realised, after every fee
    reason: str | None = None  # in the agent's own words, such as an exit reason
    filled_at: Time | None = None  # if that was before the event was sent
    venue: str | None = None
    leverage: Amount | None = None
    position_id: str | None = None
    position_side: Direction | None = None
    position_tag: str | None = None  # why the position was opened
    opened_at: Time | None = None  # of its position
    closes: bool | None = None  # nothing is left of its position
    liquidated: bool | None = None  # the venue forced it


class SwapExecuted(TradeEvent, frozen=True):
    tag = "trading.swap_executed"
    pair: str | None = None
    side: Word | None = None
    amount_in: Amount | None = None
    amount_out: Amount | None = None
    price: Amount | None = None
    slippage_bps: float | None = None
    gas_usd: Amount | None = None
    pnl_usd: Amount | None = None
    venue: str | None = None


class LpRebalanced(TradeEvent, frozen=True):
    tag = "trading.lp_rebalanced"
    pool: str | None = None
    old_lower_tick: int | None = None
    old_upper_tick: int | None = None
    new_lower_tick: int | None = None
    new_upper_tick: int | None = None
    fees_collected_usd: Amount | None = None
    gas_usd: Amount | None = None


class VaultDeposit(TradeEvent, frozen=True):
    tag = "trading.vault_deposit"
    vault_address: str | None = None
    asset_amount: Amount | None = None
    shares_received: Amount | None = None


class VaultWithdrawal(TradeEvent, frozen=True):
    tag = "trading.vault_withdrawal"
    vault_address: str | None = None
    shares_burned: Amount | None = None
    assets_received: Amount | None = None


class PositionLiquidated(TradeEvent, frozen=True):
    tag = "trading.position_liquidated"
    position_id: str | None = None
    protocol: str | None = None
    loss_usd: Amount | None = None
    cause: str | None = None


class Transfer(Event, frozen=True):
    """Money paid into its NAV or out of it, which is neither profit nor loss."""

    tag = "trading.transfer"
    transfer_id: str | None = None  # one that is sent again counts once
    amount: Amount | None = None  # negative if it was paid out
    unit: str | None = None  # without one, that of its NAV
    reason: str | None = None


class DelegationCreated(Event, frozen=True):
    tag = "custody.delegation_created"
    delegation_hash: str | None = None
    delegator: str | None = None
    delegate: str | None = None
    caveats: tuple[str, ...] | None = None
    expires_at: Time | None = None


class DelegationRevoked(Event, frozen=True):
    tag = "custody.delegation_revoked"
    delegation_hash: str | None = None
    revocation_tx: str | None = None


class SelfFundingReplenish(Event, frozen=True):
    tag = "custody.self_funding_replenish"
    amount_usd: float | None = None
    new_balance_usd: float | None = None
    sustainability_ratio: float | None = None


class SessionKeyRotated(Event, frozen=True):
    tag = "custody.session_key_rotated"
    reason: str | None = None
    new_key_address: str | None = None
    old_key_operations: int | None = None


class SpendingLimitReached(Event, frozen=True):
    tag = "custody.spending_limit_reached"
    limit_usd: float | None = None
    spent_usd: float | None = None
    resets_at: Time | None = None
