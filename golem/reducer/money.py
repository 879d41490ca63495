"""Tools, permits, trades and custody, joined so that a trade leads to its permit and its tick."""

from typing import Any

from golem import events as e
from golem.amounts import EXACT, USD, exact, unit_name
from golem.describe import describe
from golem.reducer.draft import Draft, find, on, pick
from golem.reducer.heartbeat import MAX_PER_TICK, add_to_tick, this_tick
from golem.state import Urgency
from golem.wire.scalars import weight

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
    """A trade may be reported before the commit that names its transaction."""
    if tx_hash and permit_id:
        for trade in draft.state.trades:
            if trade.tx_hash == tx_hash:
                draft.put("trades", trade.id, permit_id=permit_id)


def _trade(draft: Draft, event: e.TradeEvent, kind: str, asset: str | None, **fields: Any) -> None:
    state, tx_hash = draft.state, event.tx_hash
    permit_ids = [permit.id for permit in state.permits if tx_hash and permit.tx_hash == tx_hash]
    permit_ids += [
        run.permit_id for run in state.tools if tx_hash and run.tx_hash == tx_hash and run.permit_id
    ]
    if "pnl_usd" in fields:
        fields |= {"unit": USD, "pnl": None if fields["pnl_usd"] is None else exact(fields["pnl_usd"])}
    draft.put(
        "trades",
        event.fill_id,
        effect=event.effect,
        kind=kind,
        asset=asset,
        tx_hash=tx_hash,
        permit_id=permit_ids[0] if permit_ids else None,
        emotion=_emotion_then(draft),
        **fields,
    )
    # A permit may commit during a later tick, which did not decide the trade.
    if not any(permit.id in permit_ids and permit.tick != draft.tick for permit in state.permits):
        add_to_tick(draft, action=" ".join(filter(None, (fields.get("side") or kind, asset))))


def _emotion_then(draft: Draft) -> str | None:
    if not draft.late:
        return draft.state.mood.label
    felt = (tick.emotion for tick in reversed(draft.state.ticks) if tick.at <= draft.at and tick.emotion)
    return next(felt, None)


@on(e.Fill)
def _fill(draft: Draft, event: e.Fill) -> None:
    if find(draft.state.trades, event.fill_id):
        return
    details = pick(event, "side amount fee pnl reason venue leverage opened_at closes")
    details |= pick(event, "position_id position_side position_tag")
    if event.filled_at is not None:
        details |= {"at": event.filled_at, "local_at": min(draft.our_time(event.filled_at) or 0, draft.at)}
    if event.amount is not None and event.price is not None:
        details["value"] = EXACT.multiply(event.amount, event.price)
    worth = draft.state.performance.worth
    unit = unit_name(event.unit or (worth.unit if worth else ""))
    price = None if event.price is None else float(event.price)
    kind = "liquidation" if event.liquidated else "fill"
    _trade(draft, event, kind, event.asset, unit=unit, price=price, **details)
    if event.liquidated:
        draft.notify("liquidation", Urgency.CRITICAL, f"Liquidated: {draft.state.trades[-1].summary}")


@on(e.SwapExecuted)
def _swap(draft: Draft, event: e.SwapExecuted) -> None:
    details = pick(event, "side amount_in amount_out price slippage_bps gas_usd pnl_usd venue")
    _trade(draft, event, "swap", event.pair, **details)


@on(e.LpRebalanced)
def _rebalance(draft: Draft, event: e.LpRebalanced) -> None:
    ranges = {
        "old_range": (event.old_lower_tick, event.old_upper_tick),
        "new_range": (event.new_lower_tick, event.new_upper_tick),
    }
    whole = {name: ends for name, ends in ranges.items() if None not in ends}
    _trade(draft, event, "lp", event.pool, **whole, **pick(event, "fees_collected_usd gas_usd"))


@on(e.VaultDeposit)
def _deposit(draft: Draft, event: e.VaultDeposit) -> None:
    amounts = {"amount_in": event.asset_amount, "amount_out": event.shares_received}
    _trade(draft, event, "deposit", event.vault_address, **amounts)


@on(e.VaultWithdrawal)
def _withdrawal(draft: Draft, event: e.VaultWithdrawal) -> None:
    amounts = {"amount_in": event.shares_burned, "amount_out": event.assets_received}
    _trade(draft, event, "withdraw", event.vault_address, **amounts)


@on(e.PositionLiquidated)
def _liquidation(draft: Draft, event: e.PositionLiquidated) -> None:
    pnl = None if event.loss_usd is None else -abs(event.loss_usd)
    _trade(
        draft, event, "liquidation", event.position_id, pnl_usd=pnl, venue=event.protocol, cause=event.cause
    )
    draft.notify("liquidation", Urgency.CRITICAL, describe(event))


@on(e.DelegationCreated, e.DelegationRevoked, e.SessionKeyRotated)
def _custody(draft: Draft, event: e.Event) -> None:
    draft.note("custody", event)


@on(e.SelfFundingReplenish)
def _replenish(draft: Draft, event: e.SelfFundingReplenish) -> None:
    draft.note("custody", event)
    draft.set("economic", balance_usdc=event.new_balance_usd, sustainability_ratio=event.sustainability_ratio)


@on(e.SpendingLimitReached)
def _spending_limit(draft: Draft, event: e.SpendingLimitReached) -> None:
    draft.note("custody", event)
    draft.notify("spending_limit", Urgency.HIGH, describe(event))
