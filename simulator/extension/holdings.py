"""SOMA: the portfolio, each position, and the owner's orders to close or resize one."""

from simulator.extension.part import Done, Params, Part, facts, found, history, ms, number, rejected, text
from simulator.extension.ticks import knowledge
from simulator.extension.trades import moment, order
from simulator.model import strategy, trading
from simulator.model.golem import Golem
from simulator.model.portfolio import LP_FEE_APY, Position
from simulator.model.records import Json
from simulator.model.scenarios import DAY
from simulator.model.venues import VENUES, risk_word, vault_yield

NAMES = {"spot": "{}", "lp": "{}/USDC range", "vault": "{} vault", "loan": "{} on credit"}
SHOCKS = (-0.2, -0.05, 0.05, 0.2)


def position_name(position: Position) -> str:
    return NAMES[position.kind].format(position.asset)


def _position(golem: Golem, position: Position) -> Json:
    low, high = position.range if position.kind == "lp" else (None, None)
    health = position.health
    return {
        "id": position.id,
        "kind": position.kind,
        "protocol": position.protocol,
        "protocol_id": position.protocol.lower(),
        "chain": VENUES[position.protocol].chain,
        "name": position_name(position),
        "value_usd": position.value,
        "pnl_usd": position.pnl,
        "pnls": [round(value - position.cost, 4) for _, value in position.values],
        "opened_at": ms(position.at),
        "price": position.price,
        "range_low": low,
        "range_high": high,
        "fees_usd": position.earned if position.kind in ("lp", "vault") else None,
        "apy": {"vault": vault_yield(VENUES[position.protocol], golem.market.apy), "lp": LP_FEE_APY}.get(
            position.kind
        ),
        "health": health,
        "liquidation_price": position.price / health if health else None,
        "exiting": any(
            permit.intent.position_id == position.id and permit.intent.action in ("sell", "withdraw")
            for permit in golem.pending
        ),
    }


def _portfolio(golem: Golem) -> Json:
    portfolio = golem.portfolio
    by_protocol = {
        name: sum(position.value for position in portfolio.positions.values() if position.protocol == name)
        for name in dict.fromkeys(position.protocol for position in portfolio.positions.values())
    }
    cash = {"id": "cash", "kind": "cash", "protocol": "Wallet", "name": "USDC", "value_usd": portfolio.cash}
    return {
        "nav_usd": portfolio.nav,
        **{f"pnl_{days}d_usd": portfolio.pnl_since(golem.now - days * DAY) for days in (1, 7, 30)},
        "sharpe": portfolio.sharpe,
        "max_drawdown": portfolio.max_drawdown,
        "nav_history": history([*((tick.at, tick.nav) for tick in golem.ticks), (golem.now, portfolio.nav)]),
        "allocation": facts({**by_protocol, "Wallet": portfolio.cash}),
        "positions": [*(_position(golem, position) for position in portfolio.positions.values()), cash],
    }


def _exit_plan(golem: Golem, position: Position) -> str:
    return {
        "spot": f"Sell at +{golem.setting('take_profit_pct'):g}% or -{golem.setting('stop_loss_pct'):g}%, "
        f"or after {strategy.LONGEST_HOLD_TICKS} ticks of nothing.",
        "lp": "Keep it, and recentre the range whenever the price leaves it.",
        "vault": "Keep it until the cash is needed.",
        "loan": f"Close it if its health falls under {golem.setting('min_health'):g}.",
    }[position.kind]


def _detail(golem: Golem, params: Params) -> Json:
    if params["id"] == "cash":
        reserve = f"At least {golem.setting('cash_reserve_pct'):g}% of NAV stays in USDC."
        return {"position": _portfolio(golem)["positions"][-1], "risk": "low", "strategy": reserve}
    position = found(golem.portfolio.positions.get(params["id"]), "open position")
    trades = [trade for trade in golem.trades if trade.position_id == position.id]
    risks = {
        "Share of NAV": f"{position.value / golem.portfolio.nav:.1%}",
        "Entry price": f"{position.entry_price:,.4g}"
        if position.entry_price < 100
        else f"{position.entry_price:,.0f}",
        "Slippage to exit": f"{trading.slippage_bps(golem, trading.exit_of(position, '')):.1f} bps",
    }
    if position.debt:
        risks["Debt"] = f"{position.debt:,.2f} USDC"
    shocked = {
        f"{position.asset} {shock:+.0%}": position.value_at(position.price * (1 + shock)) - position.value
        for shock in (SHOCKS if position.kind != "vault" else ())
    }
    return {
        "position": _position(golem, position),
        "value_history": history(position.values),
        "history": [moment(trade) for trade in reversed(trades)],
        "risk": "critical" if (position.health or 2) < 1.2 else risk_word(VENUES[position.protocol]),
        "risks": facts(risks),
        "scenarios": facts(shocked),
        "strategy": f"I opened it at tick {position.tick:,} because {position.reason}.",
        "exit_plan": _exit_plan(golem, position),
        "knowledge": knowledge(golem, trades[0].permit.entry_ids if trades and trades[0].permit else []),
    }


def _resize(golem: Golem, body: Json, target: float) -> Done:
    position = found(golem.portfolio.positions.get(text(body, "position_id")), "open position")
    if any(permit.intent.position_id == position.id for permit in golem.pending):
        raise rejected("A permit for this position is already pending.")
    if target < 0 or (target and abs(target - position.value) < strategy.SMALLEST_TRADE_USD):
        raise rejected(
            f"It is worth {position.value:,.2f} USDC; give a target at least 5 away, and not below 0."
        )
    return order(golem, trading.resize_of(position, target, "you asked me to"))


def build(golem: Golem) -> Part:
    return Part(
        resources={
            "portfolio": lambda _: _portfolio(golem),
            "positions/{id}": lambda params: _detail(golem, params),
        },
        actions={
            "position.exit": lambda body: _resize(golem, body, 0.0),
            "position.adjust": lambda body: _resize(golem, body, number(body, "target_usd")),
        },
    )
