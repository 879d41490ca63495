"""From intent to permit to trade."""

import hashlib
import math
from typing import cast

from simulator.model import learning
from simulator.model.agenda import Process
from simulator.model.custody import KEY_OPERATIONS
from simulator.model.golem import KEPT_RECORDS, Golem
from simulator.model.mood import clamp
from simulator.model.portfolio import Position
from simulator.model.records import Action, Intent, Permit, Trade
from simulator.model.venues import VENUES

PERMIT_SECONDS = 130.0
LONGEST_PERMIT_SECONDS = 30.0  # real ones: enough for a person to cancel, however slow its life
LIQUIDATION_PENALTY = 0.3
ACTION_KINDS = {
    "buy": "swap",
    "sell": "swap",
    "deposit": "deposit",
    "withdraw": "withdraw",
    "rebalance": "lp_rebalance",
    "claim": "claim",
}


def describe(intent: Intent) -> str:
    if intent.action == "claim":
        return f"claim earnings on {intent.protocol}"
    if intent.action == "rebalance":
        return f"recentre the {intent.asset}/USDC range on {intent.protocol}"
    what = "" if intent.asset == "USDC" else f" of {intent.asset}"
    return f"{intent.action} {intent.usd:,.0f} USDC{what} on {intent.protocol}"


def resize_of(position: Position, target: float, reason: str) -> Intent:
    grow, shrink = ("deposit", "withdraw") if position.kind == "vault" else ("buy", "sell")
    change = target - position.value
    # What would be left of a position under a dollar is not worth keeping.
    share = 1.0 if target < 1 or change > 0 else -change / position.value
    action = cast(Action, grow if change > 0 else shrink)
    return Intent(action, position.protocol, position.asset, abs(change), reason, position.id, share)


def exit_of(position: Position, reason: str) -> Intent:
    return resize_of(position, 0.0, reason)


def slippage_bps(golem: Golem, intent: Intent) -> float:
    if intent.asset == "USDC" or intent.action in ("rebalance", "claim"):
        return 0.0
    market = golem.market
    return (1 + 900 * market.conditions.volatility + intent.usd / 4000) / market.liquidity


def propose(golem: Golem, intent: Intent, entry_ids: list[str] | None = None) -> Permit:
    hold = min(golem.real(PERMIT_SECONDS), LONGEST_PERMIT_SECONDS)
    danger = intent.usd / max(golem.portfolio.nav, 1) * golem.market.conditions.quintile
    permit = Permit(
        id=golem.next_id("permit"),
        intent=intent,
        tick=golem.tick,
        at=golem.now,
        commits_at=golem.now + hold,
        expires_at=golem.now + hold * 1.25,
        risk="routine" if danger < 0.15 else "standard" if danger < 0.4 else "elevated",
        entry_ids=entry_ids or [],
        price=golem.market.prices.get(intent.asset, 1.0),
    )
    golem.permits[permit.id] = permit
    if len(golem.permits) > KEPT_RECORDS:
        del golem.permits[next(iter(golem.permits))]
    _announce(
        golem, permit, "created", simulation_hash=golem.new_hash(), expires_at=int(permit.expires_at * 1000)
    )
    golem.start(_mature(golem, permit, hold))
    return permit


def cancel(golem: Golem, permit: Permit, source: str) -> None:
    permit.state, permit.note = "cancelled", source
    _announce(golem, permit, "cancelled")


def _announce(golem: Golem, permit: Permit, what: str, **fields: object) -> None:
    if permit.state != "pending":
        permit.closed_at = golem.now
    kind = ACTION_KINDS[permit.intent.action]
    golem.emit(f"permit.{what}", permit_id=permit.id, action_kind=kind, risk_tier=permit.risk, **fields)


def _mature(golem: Golem, permit: Permit, hold: float) -> Process:
    yield hold
    commit(golem, permit)


def objection(golem: Golem, intent: Intent) -> str | None:
    """Why the policy would block this now."""
    if intent.position_id and intent.position_id not in golem.portfolio.positions:
        return "the position is already closed"
    if intent.adds and intent.usd > golem.portfolio.cash:
        return f"it has only {golem.portfolio.cash:,.2f} USDC in cash"
    if intent.adds and golem.custody.spent_on(golem.now) + intent.usd > golem.spending_limit:
        return "it has used up the cash that its delegation allows in a day"
    if golem.market.gas > (limit := golem.setting("max_gas_usd")):
        return f"gas of {golem.market.gas:.3f} USDC is over the limit of {limit:.2f}"
    if (slip := slippage_bps(golem, intent)) > (limit := golem.setting("max_slippage_bps")):
        return f"slippage of {slip:.1f} bps is over the limit of {limit:.0f}"
    return None


def commit(golem: Golem, permit: Permit) -> Trade | None:
    if permit.state != "pending":
        return None
    kind = ACTION_KINDS[permit.intent.action]
    tool = f"{permit.intent.protocol.lower()}_{kind}"
    digest = hashlib.sha256(describe(permit.intent).encode()).hexdigest()[:16]
    golem.counts["tool_calls"] += 1
    golem.emit(
        "tool.start",
        tool_name=tool,
        action_kind=kind,
        permit_id=permit.id,
        params_hash=digest,
        risk_tier=permit.risk,
    )
    if reason := objection(golem, permit.intent):
        permit.state, permit.note = "blocked", reason
        _announce(golem, permit, "blocked", block_reason=reason)
        golem.emit("tool.end", tool_name=tool, result="Blocked", block_reason=reason, duration_ms=40)
        golem.feel((-0.05, 0.08, -0.12), "a blocked permit")
        return None
    permit.state, permit.tx_hash = "committed", golem.new_hash()
    permit.key_address = golem.custody.key.address
    _announce(golem, permit, "committed", tx_hash=permit.tx_hash)
    trade = execute(golem, permit.intent, permit)
    golem.emit(
        "tool.end",
        tool_name=tool,
        result="Success",
        tx_hash=trade.tx_hash,
        gas_used=trade.gas,
        duration_ms=golem.rng.randint(700, 2400),
    )
    return trade


def _new_position(golem: Golem, intent: Intent, price: float) -> Position:
    return Position(
        id=golem.next_id("pos"),
        kind=VENUES[intent.protocol].kind,
        protocol=intent.protocol,
        asset=intent.asset,
        entry_price=price,
        price=price,
        centre=price,
        tick=golem.tick,
        at=golem.now,
        reason=intent.reason,
    )


def execute(golem: Golem, intent: Intent, permit: Permit | None) -> Trade:
    portfolio = golem.portfolio
    price = golem.market.prices.get(intent.asset, 1.0)
    liquidated = intent.action == "liquidation"
    slip = LIQUIDATION_PENALTY if liquidated else slippage_bps(golem, intent) / 1e4
    pnl: float | None = None
    position = (
        portfolio.positions[intent.position_id] if intent.position_id else _new_position(golem, intent, price)
    )
    if intent.adds:
        usd = intent.usd
        portfolio.add(position, usd, slip)
        golem.custody.spend(usd, golem.now)
    elif intent.action in ("rebalance", "claim"):
        usd = pnl = portfolio.claim(position)
    else:
        usd, pnl = portfolio.reduce(position, intent.share, slip)
    trade = Trade(
        id=golem.next_id("trade"),
        at=golem.now,
        tick=golem.tick,
        action=intent.action,
        protocol=intent.protocol,
        asset=intent.asset,
        usd=usd,
        units=usd * (1 - slip) / price if intent.adds else usd / (1 - slip) / price,
        price=price,
        slippage_bps=slip * 1e4,
        gas=0.0 if liquidated else golem.charge("gas", golem.market.gas),
        pnl=pnl,
        position_id=position.id,
        tx_hash=permit.tx_hash if permit and permit.tx_hash else golem.new_hash(),
        reason=intent.reason,
        permit=permit,
        emotion=golem.mood.emotion,
        pad=golem.mood.pad,
    )
    golem.trades.append(trade)
    _report(golem, trade, position)
    if not liquidated:
        _sign(golem)
    if pnl is not None:
        _take_in(golem, trade, pnl)
    return trade


def _report(golem: Golem, trade: Trade, position: Position) -> None:
    vault = "0x" + hashlib.sha256(trade.protocol.encode()).hexdigest()[:40]
    effect = "opens" if trade.pnl is None or trade.action == "rebalance" else "reduces"
    if trade.action == "liquidation":
        golem.emit(
            "trading.position_liquidated",
            tx_hash=trade.tx_hash,
            position_id=position.id,
            protocol=trade.protocol,
            loss_usd=-(trade.pnl or 0.0),
            cause=trade.reason,
        )
    elif trade.action == "rebalance":
        old = [_pool_tick(price) for price in position.range]
        position.centre = position.price
        new = [_pool_tick(price) for price in position.range]
        golem.emit(
            "trading.lp_rebalanced",
            tx_hash=trade.tx_hash,
            effect=effect,
            pool=f"{trade.asset}/USDC",
            old_lower_tick=old[0],
            old_upper_tick=old[1],
            new_lower_tick=new[0],
            new_upper_tick=new[1],
            fees_collected_usd=trade.usd,
            gas_usd=trade.gas,
        )
    elif trade.action == "deposit":
        golem.emit(
            "trading.vault_deposit",
            tx_hash=trade.tx_hash,
            effect=effect,
            vault_address=vault,
            asset_amount=trade.usd,
            shares_received=trade.units,
        )
    elif trade.action in ("withdraw", "claim"):
        golem.emit(
            "trading.vault_withdrawal",
            tx_hash=trade.tx_hash,
            effect=effect,
            vault_address=vault,
            shares_burned=trade.units if trade.action == "withdraw" else 0.0,
            assets_received=trade.usd,
        )
    else:
        paid, got = (trade.usd, trade.units) if trade.action == "buy" else (trade.units, trade.usd)
        golem.emit(
            "trading.swap_executed",
            tx_hash=trade.tx_hash,
            effect=effect,
            pair=f"{trade.asset}/USDC",
            side=trade.action,
            amount_in=paid,
            amount_out=got,
            price=trade.price,
            slippage_bps=trade.slippage_bps,
            gas_usd=trade.gas,
            pnl_usd=trade.pnl,
            venue=trade.protocol,
        )


def _pool_tick(price: float) -> int:
    return round(math.log(price) / math.log(1.0001))


def _sign(golem: Golem) -> None:
    key = golem.custody.key
    key.operations += 1
    key.used_at = golem.now
    if key.operations >= KEY_OPERATIONS or key.expires_at <= golem.now:
        golem.custody.rotate(golem.now)
        golem.emit(
            "custody.session_key_rotated",
            reason="scheduled",
            new_key_address=golem.custody.key.address,
            old_key_operations=key.operations,
        )


def _take_in(golem: Golem, trade: Trade, pnl: float) -> None:
    """What a realised gain or loss does to its mood, its knowledge and its credit."""
    golem.counts["closed"] += 1
    golem.counts["wins"] += pnl > 0
    worst = -0.3 if golem.vitals.phase == "Thriving" else -0.6  # with so much in hand, no one loss is grief
    weight = clamp(pnl / max(golem.portfolio.nav, 1) * 250, worst, 0.5)
    golem.feel(
        (weight, abs(weight) * 0.7, weight * 0.6), f"{'a gain' if pnl >= 0 else 'a loss'} on {trade.asset}"
    )
    learning.learn_from(golem, trade, pnl)
    budget = golem.budget
    kept = min(pnl * golem.setting("self_funding_pct") / 100, budget.endowment - budget.balance)
    if kept >= 0.01 and not golem.death:
        golem.portfolio.cash -= kept
        golem.portfolio.drawn += kept
        budget.balance += kept
        budget.topped_up += kept
        golem.emit(
            "custody.self_funding_replenish",
            amount_usd=kept,
            new_balance_usd=budget.balance,
            sustainability_ratio=budget.topped_up / sum(budget.spent.values()),
        )


def liquidate_unhealthy(golem: Golem) -> None:
    for position in golem.portfolio.of_kind("loan"):
        if (health := position.health) is not None and health < 1:
            reason = f"health fell to {health:.2f}"
            execute(
                golem, Intent("liquidation", position.protocol, position.asset, 0, reason, position.id), None
            )
