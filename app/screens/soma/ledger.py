"""Trades and permits in one shape, whether the Golem reports them or we recorded them from its events."""

from collections.abc import Sequence
from typing import Any, Final, cast

from msgspec.structs import replace

from app import words
from app.panes.lists import PAGE
from app.panes.scene import Scene, Unavailable
from golem import history, state
from golem.extension.soma import Permit, PermitById, Trade, TradeById, Trades
from golem.extension.values import Fact, Feeling
from golem.queries import Answer, Status

_PERMIT_STATES: Final = {"blocked": "rejected"}


def _tokens(trade: state.Trade) -> tuple[str, str]:
    """What was paid and what was got, as far as the event tells."""
    base, _, quote = (trade.asset or "").partition("/")
    if trade.kind == "swap" and quote and trade.side in ("buy", "sell"):
        return (quote, base) if trade.side == "buy" else (base, quote)
    return {"deposit": ("", "shares"), "withdraw": ("shares", "")}.get(trade.kind, ("", ""))


def recorded_trade(trade: state.Trade) -> Trade:
    paid, got = _tokens(trade)
    pnl = trade.fees_collected_usd if trade.pnl_usd is None else trade.pnl_usd
    return Trade(
        id=trade.id,
        at=trade.at,
        kind=trade.kind,
        assets=trade.asset or "",
        tick=trade.tick,
        side=trade.side or "",
        amount_in=trade.amount_in,
        asset_in=paid,
        amount_out=trade.amount_out,
        asset_out=got,
        value_usd={paid: trade.amount_in, got: trade.amount_out}.get("USDC"),
        price=trade.price,
        slippage_bps=trade.slippage_bps,
        gas_usd=trade.gas_usd,
        pnl_usd=pnl,
        outcome="" if pnl is None else "profit" if pnl >= 0 else "loss",
        venue=trade.venue or "",
        tx_hash=trade.tx_hash or "",
        permit_id=trade.permit_id or "",
        reasoning=trade.cause or "",
        feeling=Feeling(emotion=trade.emotion) if trade.emotion else None,
    )


def recorded_permit(permit: state.Permit) -> Permit:
    params = {**(permit.params or {}), "value limit": permit.value_limit}
    return Permit(
        id=permit.id,
        kind=permit.action_kind or "",
        state=_PERMIT_STATES.get(permit.status, permit.status),
        risk=permit.risk_tier or "",
        tick=permit.tick,
        created_at=permit.at,
        expires_at=permit.expires_at,
        closed_at=permit.closed_at,
        reason=permit.reason or "",
        params=tuple(Fact(name=words.word(k), value=str(v)) for k, v in params.items() if v is not None),
        tx_hash=permit.tx_hash or "",
    )


def merged(reported: Sequence[Trade], recorded: Sequence[state.Trade]) -> list[Trade]:
    """Newest first. The Golem's account says more, and ours reaches further back."""
    hashes = {trade.tx_hash for trade in reported}
    ours = (recorded_trade(trade) for trade in recorded if (trade.tx_hash or "") not in hashes)
    return sorted((*reported, *ours), key=lambda trade: -trade.at)


def trades(scene: Scene, limit: int = PAGE) -> Sequence[Trade]:
    """The latest ones. The same list comes back until a source changes."""
    theirs = scene.read(Trades(limit=limit))
    ours = scene.read(history.Trades(limit=min(limit, history.MAX_PAGE_ROWS)))
    sources, items = scene.memory.get("trades") or ((None, None), [])
    # While a longer page loads, the shorter one stays, and with it the selection.
    loading = Status.LOADING in (theirs.status, ours.status)
    if not (loading and items) and (theirs.value is not sources[0] or ours.value is not sources[1]):
        items = merged(theirs.value.items if theirs.value else (), ours.value.items if ours.value else ())
        items = items[:limit]
        scene.memory["trades"] = ((theirs.value, ours.value), items)
    if loading and not items:
        raise Unavailable("Asking for its trades…")
    return cast(list[Trade], items)


def _missing(answer: Answer[Any], recorded: Answer[Any], what: str) -> Unavailable:
    if Status.LOADING in (answer.status, recorded.status):
        return Unavailable(f"Asking for {what}…")
    return Unavailable(f"We hold no record of {what}.", answer.error or "")


def trade_of(scene: Scene, trade_id: str) -> Trade:
    """By the Golem's id, our id or the transaction's hash."""
    answer = scene.read(TradeById(id=trade_id))
    if answer.value is not None:
        return answer.value
    by_hash = trade_id.startswith("0x")
    ours = scene.read(
        history.One(history.Trades(search=trade_id) if by_hash else history.Trades(id=trade_id))
    )
    if ours.value is not None:
        fuller = scene.read(TradeById(id=ours.value.tx_hash)).value if ours.value.tx_hash else None
        return fuller or recorded_trade(ours.value)
    if listed := next((trade for trade in trades(scene) if trade_id in (trade.id, trade.tx_hash)), None):
        return listed
    raise _missing(answer, ours, f"trade {trade_id}")


def permit_of(scene: Scene, permit_id: str) -> Permit:
    answer = scene.read(PermitById(id=permit_id))
    stored = scene.read(history.One(history.Permits(id=permit_id)))
    heard = next((permit for permit in scene.state.permits if permit.id == permit_id), stored.value)
    ours = recorded_permit(heard) if heard else None
    theirs = answer.value
    if theirs is None:
        if ours is None:
            raise _missing(answer, stored, f"permit {permit_id}")
        return ours
    if ours and theirs.state == "open" != ours.state:  # the event came sooner than the answer
        return replace(theirs, state=ours.state, closed_at=ours.closed_at, tx_hash=ours.tx_hash)
    return theirs
