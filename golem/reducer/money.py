"""Tools, permits, trades and custody, joined so that a trade leads to its permit and its tick."""

from typing import Any

from msgspec.structs import asdict

from golem.amounts import USD
from golem.decoding import weight
from golem.describe import describe
from golem.events import money as e
from golem.ledger.reports import fill_fields
from golem.reducer.draft import Draft, find, keep_in, on, pick
from golem.reducer.heartbeat import MAX_PER_TICK, add_to_tick, this_tick
from golem.state import Trade, Urgency

MAX_PARAMS_BYTES = 2000
_CLOSED_STATES = {
    **dict.fromkeys(("committed", "executed", "consumed"), "committed"),
    **dict.fromkeys(("blocked", "rejected", "denied"), "blocked"),
    **dict.fromkeys(("cancelled", "canceled", "revoked"), "cancelled"),
    "expired": "expired",
}


@on(e.ToolStart)
def _tool_start(draft: Draft, event: e.ToolStart) -> None:
    kind = event.action_kind or event.category
    draft.put("tools", name=event.tool_name, action_kind=kind, **pick(event, "permit_id risk_tier"))
    if event.permit_id:
        draft.set("heartbeat", phase="acting")


def _running(draft: Draft, name: str | None) -> str | None:
    runs = (run for run in reversed(draft.state.tools) if run.result is None and run.at <= draft.at)
    return next((run.id for run in runs if run.name == name), None)


@on(e.ToolUpdate)
def _tool_update(draft: Draft, event: e.ToolUpdate) -> None:
    progress = event.progress if event.percent is None else event.percent / 100
    run = _running(draft, event.tool_name)
    draft.put("tools", run, name=event.tool_name, progress=progress, step=event.step)


@on(e.ToolEnd)
def _tool_end(draft: Draft, event: e.ToolEnd) -> None:
    result = event.result or {True: "success", False: "failure", None: "ended"}[event.success]
    run = _running(draft, event.tool_name)
    details = pick(event, "tx_hash block_reason gas_used duration_ms")
    draft.put("tools", run, name=event.tool_name, result=result, **details)
    if ended := find(draft.state.tools, run):
        _link_trades(draft, event.tx_hash, ended.permit_id)


def _permit(draft: Draft, event: e.PermitEvent, **fields: Any) -> None:
    permit_id = event.permit_id or draft.id
    is_new = find(draft.state.permits, permit_id) is None
    draft.put("permits", permit_id, **pick(event, "action_kind risk_tier"), **fields)
    tick = this_tick(draft)
    listed = tick.permit_ids if tick else ()
    if (is_new or isinstance(event, e.PermitCreated)) and permit_id not in listed:
        action = None if tick and tick.action else event.action_kind
        add_to_tick(draft, permit_ids=(*listed, permit_id)[-MAX_PER_TICK:], action=action)


@on(e.PermitCreated)
def _permit_created(draft: Draft, event: e.PermitCreated) -> None:
    # No status: a new record is open, and a replayed creation must not reopen a closed one.
    params = event.params if weight(event.params) <= MAX_PARAMS_BYTES else None
    expires_at = draft.our_time(event.expires_at)
    details = pick(event, "simulation_hash value_limit")
    _permit(draft, event, tick=draft.tick, params=params, expires_at=expires_at, **details)


def _close(draft: Draft, event: e.PermitEvent, status: str, **fields: Any) -> None:
    known = find(draft.state.permits, event.permit_id)
    # Money has moved, whatever is said of the permit afterwards.
    if known is None or known.status != "committed" or status == "committed":
        _permit(draft, event, status=status, closed_at=draft.at, **fields)


@on(e.PermitCommitted)
def _permit_committed(draft: Draft, event: e.PermitCommitted) -> None:
    _close(draft, event, "committed", tx_hash=event.tx_hash)
    _link_trades(draft, event.tx_hash, event.permit_id)


@on(e.PermitBlocked)
def _permit_blocked(draft: Draft, event: e.PermitBlocked) -> None:
    _close(draft, event, "blocked", reason=event.block_reason)


@on(e.PermitExpired)
def _permit_expired(draft: Draft, event: e.PermitExpired) -> None:
    _close(draft, event, "expired")


@on(e.PermitCancelled)
def _permit_cancelled(draft: Draft, event: e.PermitCancelled) -> None:
    _close(draft, event, "cancelled", reason=event.source)


@on(e.PermitStateChange)
def _permit_state_change(draft: Draft, event: e.PermitStateChange) -> None:
    if event.after in _CLOSED_STATES:
        _close(draft, event, _CLOSED_STATES[event.after])
    else:
        _permit(draft, event)


def _link_trades(draft: Draft, tx_hash: str | None, permit_id: str | None) -> None:
    """Link a permit to its trades, which may be reported before the commit that names their transaction."""
    if tx_hash and permit_id:
        for trade in draft.state.trades:
            if trade.tx_hash == tx_hash:
                draft.put("trades", trade.id, permit_id=permit_id)


def _trade(draft: Draft, event: e.TradeEvent, **fields: Any) -> Trade | None:
    """Records the trade and returns it, unless it is one that was sent before."""
    state, tx_hash = draft.state, event.tx_hash
    permit_ids = [permit.id for permit in state.permits if tx_hash and permit.tx_hash == tx_hash]
    permit_ids += [
        run.permit_id for run in state.tools if tx_hash and run.tx_hash == tx_hash and run.permit_id
    ]
    shared = {
        "at": draft.at,
        "tick": draft.tick,
        "unit": USD,
        "life": draft.golem_id or state.identity.golem_id or "",
        "epoch": state.stream.epoch,
        "stamp": draft.golem_time,
        "permit_id": permit_ids[0] if permit_ids else None,
        "emotion": _emotion_then(draft),
        "fill_id": event.fill_id or None,
        **pick(event, "tx_hash effect"),
    }
    trade = Trade(event.fill_id or draft.id, **shared | fields)
    if any(trade.repeats(earlier) for earlier in state.trades if earlier.tx_hash == tx_hash or trade.fill_id):
        return None
    draft.put("trades", trade.id, **asdict(trade))
    # A permit may commit during a later tick, which did not decide the trade.
    if not any(permit.id in permit_ids and permit.tick != draft.tick for permit in state.permits):
        add_to_tick(draft, action=" ".join(filter(None, (trade.side or trade.kind, trade.asset))))
    return trade


def _emotion_then(draft: Draft) -> str | None:
    if not draft.late:
        return draft.state.mood.label
    felt = (tick.emotion for tick in reversed(draft.state.ticks) if tick.at <= draft.at and tick.emotion)
    return next(felt, None)


def _announce_liquidation(draft: Draft, trade: Trade, text: str) -> None:
    """Add a liquidation's notice, named for the fill, so its alert is the same under any numbering."""
    draft.put("notices", f"{trade.id}-liquidation", kind="liquidation", urgency=Urgency.CRITICAL, text=text)


@on(e.Fill)
def _fill(draft: Draft, event: e.Fill) -> None:
    worth = draft.state.performance.worth
    fields = fill_fields(event, worth.unit if worth else "")
    if event.filled_at is not None:
        fields |= {"at": event.filled_at, "local_at": min(draft.our_time(event.filled_at) or 0, draft.at)}
    if (trade := _trade(draft, event, **fields)) and event.liquidated:
        _announce_liquidation(draft, trade, f"Liquidated: {trade.summary}")


@on(e.SwapExecuted)
def _swap(draft: Draft, event: e.SwapExecuted) -> None:
    details = pick(event, "side amount_in amount_out price slippage_bps venue")
    base, _, quote = (event.pair or "").partition("/")
    if quote and event.side in ("buy", "sell"):
        paid, got = (quote, base) if event.side == "buy" else (base, quote)
        value = {paid: event.amount_in, got: event.amount_out}.get("USDC")
        details |= {"asset_in": paid, "asset_out": got, "value": value}
    _trade(draft, event, kind="swap", asset=event.pair, gas=event.gas_usd, pnl=event.pnl_usd, **details)


@on(e.LpRebalanced)
def _rebalance(draft: Draft, event: e.LpRebalanced) -> None:
    ranges = {
        "old_range": (event.old_lower_tick, event.old_upper_tick),
        "new_range": (event.new_lower_tick, event.new_upper_tick),
    }
    whole = {name: ends for name, ends in ranges.items() if None not in ends}
    fees = event.fees_collected_usd
    _trade(
        draft, event, kind="lp", asset=event.pool, gas=event.gas_usd, pnl=fees, fees_collected=fees, **whole
    )


@on(e.VaultDeposit)
def _deposit(draft: Draft, event: e.VaultDeposit) -> None:
    amounts = {"amount_in": event.asset_amount, "amount_out": event.shares_received, "asset_out": "shares"}
    _trade(draft, event, kind="deposit", asset=event.vault_address, **amounts)


@on(e.VaultWithdrawal)
def _withdrawal(draft: Draft, event: e.VaultWithdrawal) -> None:
    amounts = {"amount_in": event.shares_burned, "asset_in": "shares", "amount_out": event.assets_received}
    _trade(draft, event, kind="withdraw", asset=event.vault_address, **amounts)


@on(e.PositionLiquidated)
def _liquidation(draft: Draft, event: e.PositionLiquidated) -> None:
    pnl = event.loss_usd and event.loss_usd.copy_abs().copy_negate()
    details = {"pnl": pnl, "venue": event.protocol, "reason": event.cause, "position_id": event.position_id}
    if trade := _trade(draft, event, kind="liquidation", asset=event.position_id, **details):
        _announce_liquidation(draft, trade, describe(event))


keep_in("custody", e.DelegationCreated, e.DelegationRevoked, e.SessionKeyRotated)
keep_in("journal", e.Transfer)


@on(e.SelfFundingReplenish, log="custody")
def _replenish(draft: Draft, event: e.SelfFundingReplenish) -> None:
    draft.set("economic", balance_usdc=event.new_balance_usd, sustainability_ratio=event.sustainability_ratio)


@on(e.SpendingLimitReached, log="custody")
def _spending_limit(draft: Draft, event: e.SpendingLimitReached) -> None:
    draft.notify("spending_limit", Urgency.HIGH, describe(event))
