"""SOMA: trades and the permits behind them."""

from simulator.extension.part import Done, Params, Part, facts, found, ms, page, ref, rejected
from simulator.extension.ticks import feeling, knowledge
from simulator.model import trading, words
from simulator.model.golem import Golem
from simulator.model.records import Intent, Json, Permit, Trade
from simulator.model.venues import VENUES

STATES = {"pending": "open", "blocked": "rejected"}
RISKS = {"routine": "low", "standard": "medium", "elevated": "high"}


def moment(trade: Trade) -> Json:
    return {
        "at": ms(trade.at),
        "tick": trade.tick,
        "kind": trade.action,
        "text": f"{trade.action} {trade.asset} on {trade.protocol}",
        "value": trade.usd,
        "ref": ref("trade", trade.id),
    }


def order(golem: Golem, intent: Intent) -> Done:
    """A trade that the owner asked for goes through a permit like any other."""
    if golem.halted:
        raise rejected("Trading is halted; resume it first.")
    if reason := trading.objection(golem, intent):
        raise rejected(f"The policy would block it: {reason}.")
    permit = trading.propose(golem, intent)
    wait = words.span(permit.commits_at - golem.now)
    return Done(f"It will {trading.describe(intent)} in {wait}.", {"permit_id": permit.id})


def _outcome(golem: Golem, trade: Trade) -> str:
    if trade.pnl is None:
        return "open" if trade.position_id in golem.portfolio.positions else "closed"
    return "profit" if trade.pnl >= 0 else "loss"


def _trade(golem: Golem, trade: Trade) -> Json:
    permit, venue = trade.permit, VENUES[trade.protocol]
    paid, got = (trade.usd, "USDC"), (trade.units, trade.asset)
    if trade.action in ("rebalance", "claim"):
        paid, got = (0.0, "USDC"), paid
    elif trade.action not in ("buy", "deposit"):
        paid, got = got, paid
    kind = "swap" if trade.action in ("buy", "sell") else trade.action
    decided = next((tick for tick in reversed(golem.ticks) if permit and tick.number == permit.tick), None)
    lesson = next((entry for entry in golem.grimoire.entries.values() if entry.trade_id == trade.id), None)
    return {
        "id": trade.id,
        "at": ms(trade.at),
        "kind": "lp" if venue.kind == "lp" and trade.action != "claim" else kind,
        "assets": "USDC" if trade.asset == "USDC" else f"{trade.asset}/USDC",
        "tick": permit.tick if permit else trade.tick,
        "side": trade.action,
        "amount_in": paid[0],
        "asset_in": paid[1],
        "amount_out": got[0],
        "asset_out": got[1],
        "value_usd": trade.usd,
        "price": trade.price,
        "expected_price": permit and permit.price,
        "slippage_bps": trade.slippage_bps,
        "gas_usd": trade.gas,
        "pnl_usd": trade.pnl,
        "outcome": _outcome(golem, trade),
        "venue": trade.protocol,
        "chain": venue.chain,
        "tx_hash": trade.tx_hash,
        "permit_id": permit.id if permit else "",
        "position_id": trade.position_id,
        "reasoning": f"Because {trade.reason}.",
        "lesson": lesson.text if lesson else "",
        "feeling": decided and feeling(decided.emotion, decided.pad, decided.at, decided.rationale),
        "feeling_after": feeling(trade.emotion, trade.pad, trade.at),
        "knowledge": knowledge(golem, permit.entry_ids if permit else []),
    }


def _permit(golem: Golem, permit: Permit) -> Json:
    intent = permit.intent
    blocked = (permit.note or "") if permit.state == "blocked" else ""
    return {
        "id": permit.id,
        "kind": trading.ACTION_KINDS[intent.action],
        "state": STATES.get(permit.state, permit.state),
        "risk": RISKS[permit.risk],
        "summary": trading.describe(intent),
        "value_usd": intent.usd,
        "tick": permit.tick,
        "created_at": ms(permit.at),
        "expires_at": ms(permit.expires_at),
        "closed_at": ms(permit.closed_at),
        "reason": permit.note or intent.reason,
        "params": facts(
            {"Protocol": intent.protocol, "Asset": intent.asset, "Value": f"{intent.usd:,.2f} USDC"}
        ),
        "checks": [
            {"name": name, "passed": word not in blocked, "note": blocked if word in blocked else ""}
            for name, word in (
                ("Funds", "cash"),
                ("Position", "position"),
                ("Gas", "gas"),
                ("Slippage", "slip"),
            )
        ],
        "key_id": permit.key_address or "",
        "trade_id": next((trade.id for trade in reversed(golem.trades) if trade.permit is permit), ""),
        "tx_hash": permit.tx_hash or "",
    }


def build(golem: Golem) -> Part:
    def trade(params: Params) -> Json:
        match = next((trade for trade in golem.trades if params["id"] in (trade.id, trade.tx_hash)), None)
        return _trade(golem, found(match, "trade"))

    def permits(params: Params) -> Json:
        state = params.get("state")
        wanted = [
            p for p in reversed(golem.permits.values()) if state in (None, STATES.get(p.state, p.state))
        ]
        return page(wanted, params, lambda permit: _permit(golem, permit))

    return Part(
        resources={
            "trades": lambda params: page(list(reversed(golem.trades)), params, lambda t: _trade(golem, t)),
            "trades/{id}": trade,
            "permits": permits,
            "permits/{id}": lambda params: _permit(golem, found(golem.permits.get(params["id"]), "permit")),
        }
    )
