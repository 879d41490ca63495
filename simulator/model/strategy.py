"""What it would like to do, given the market, its holdings and its settings."""

from simulator.model.golem import Golem
from simulator.model.market import ASSETS
from simulator.model.records import Intent
from simulator.model.trading import exit_of

MAX_TOKENS_HELD = 4
LONGEST_HOLD_TICKS = 40
SMALLEST_TRADE_USD = 5.0


def upkeep(golem: Golem) -> Intent | None:
    """The most pressing thing that a position already held needs."""
    busy = {permit.intent.position_id for permit in golem.pending}
    for position in golem.portfolio.positions.values():
        if position.id in busy:
            continue
        gain = 100 * position.pnl / position.cost
        if (health := position.health) is not None and health < golem.setting("min_health"):
            return exit_of(position, f"loan health fell to {health:.2f}")
        if position.range_used > 1:
            reason = "the price left my range"
            return Intent("rebalance", position.protocol, position.asset, position.value, reason, position.id)
        if position.kind != "spot":
            continue
        if gain >= golem.setting("take_profit_pct"):
            return exit_of(position, f"it was up {gain:.1f}%, past my target")
        if gain <= -golem.setting("stop_loss_pct"):
            return exit_of(position, f"it was down {-gain:.1f}%, past my stop")
        if golem.tick - position.tick > LONGEST_HOLD_TICKS:
            return exit_of(position, f"it had gone nowhere for {LONGEST_HOLD_TICKS} ticks")
    return None


def stake(golem: Golem) -> float:
    """The size of a new position: smaller in rough markets and when it feels powerless."""
    portfolio = golem.portfolio
    nerve = (0.7 + 0.3 * golem.mood.pad[2]) * (0.5 if golem.market.conditions.quintile >= 4 else 1)
    promised = sum(permit.intent.usd for permit in golem.pending if permit.intent.adds)
    spare = portfolio.cash - promised - portfolio.nav * golem.setting("cash_reserve_pct") / 100
    return round(min(portfolio.nav * golem.setting("max_position_pct") / 100 * nerve, spare), 2)


def opening(golem: Golem) -> Intent | None:
    portfolio, market = golem.portfolio, golem.market
    usd = stake(golem)
    if usd < SMALLEST_TRADE_USD or golem.pending or golem.rng.random() >= golem.setting("appetite"):
        return None
    if not portfolio.of_kind("vault"):
        return Intent("deposit", "Morpho", "USDC", usd, f"idle cash could earn {market.apy:.1%}")
    if market.conditions.quintile <= 3 and not portfolio.of_kind("lp"):
        return Intent("buy", "Aerodrome", "ETH", usd, "a quiet market pays liquidity providers")
    if market.regime == "calm_bull" and not portfolio.of_kind("loan"):
        return Intent("buy", "Aave", "ETH", usd, "a steady climb is worth borrowing into")
    if len(portfolio.of_kind("spot")) >= MAX_TOKENS_HELD:
        return None
    asset = golem.rng.choice(list(ASSETS))
    change = market.change(asset, 10)
    if change > 0:
        return Intent("buy", "Uniswap", asset, usd, f"{asset} had climbed {change:.1%} in ten ticks")
    return Intent("buy", "Uniswap", asset, usd, f"{asset} looked oversold with RSI at {market.rsi:.0f}")


def votes(golem: Golem, intent: Intent | None) -> tuple[bool, bool, bool]:
    """Whether opportunity, risk and memory each want to act. Two carry it."""
    if intent and intent.position_id:
        return True, True, golem.mood.pad[0] < 0.6
    market = golem.market
    lately = [trade.pnl for trade in list(golem.trades)[-8:] if trade.pnl is not None]
    safe = market.conditions.quintile <= 3 or golem.rng.random() > market.toxicity
    hopeful = sum(lately) >= 0 or golem.rng.random() < 0.4
    return (True, safe, hopeful) if intent else (False, False, hopeful and market.macd > 0)
