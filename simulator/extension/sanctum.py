"""SOMA: the protocols, and operations that the owner has quoted and then carried out."""

import math
from collections import deque

from simulator.errors import Refusal
from simulator.extension.holdings import position_name
from simulator.extension.part import Done, Params, Part, facts, found, ms, number, ref, rejected, text
from simulator.extension.trades import moment, order
from simulator.model import trading, words
from simulator.model.golem import Golem
from simulator.model.portfolio import LP_FEE_APY, Position
from simulator.model.records import Intent, Json
from simulator.model.strategy import SMALLEST_TRADE_USD
from simulator.model.venues import VENUES, Venue, risk_word, vault_yield

QUOTE_SECONDS = 45.0
OPEN_QUOTES = 200
REASON = "you ordered it in the Sanctum"
BY_ID = {venue.name.lower(): venue for venue in VENUES.values()}
OPERATIONS = {
    "spot": ("swap",),
    "lp": ("deposit", "withdraw", "claim"),
    "vault": ("deposit", "withdraw", "claim"),
    "loan": ("deposit", "withdraw"),
}
DESCRIPTIONS = {
    "spot": "Swaps between USDC and other tokens.",
    "lp": "A concentrated range that earns fees while the price stays inside it.",
    "vault": "Lends USDC at a rate that follows the market's.",
    "loan": "Borrows against ETH to hold more of it; liquidated if health falls under 1.",
}


def _tvl(venue: Venue, tick: int, liquidity: float) -> float:
    """It follows the market's liquidity, with a tide of its own."""
    own = sum(venue.name.encode())
    return venue.tvl * liquidity * (1 + 0.05 * math.sin(tick / (7 + own % 17) + own))


class Sanctum:
    def __init__(self, golem: Golem) -> None:
        self._golem = golem
        self._quotes: dict[str, tuple[Intent, float]] = {}
        self._readings: deque[tuple[int, float, float]] = deque(maxlen=60)  # tick, liquidity, supply rate
        golem.tick_observers.append(
            lambda _: self._readings.append((golem.tick, golem.market.liquidity, golem.market.apy))
        )

    def _held(self, venue: Venue) -> list[Position]:
        return [p for p in self._golem.portfolio.positions.values() if p.protocol == venue.name]

    def _venue(self, venue: Venue) -> Json:
        golem, held = self._golem, self._held(venue)
        return {
            "id": venue.name.lower(),
            "name": venue.name,
            "category": venue.category,
            "chain": venue.chain,
            "tvl_usd": _tvl(venue, golem.tick, golem.market.liquidity),
            "apy": {"vault": vault_yield(venue, golem.market.apy), "lp": LP_FEE_APY}.get(venue.kind),
            "risk": risk_word(venue),
            "held_usd": sum(position.value for position in held),
            "description": DESCRIPTIONS[venue.kind],
            "operations": OPERATIONS[venue.kind],
            "assets": ("USDC", *venue.assets) if venue.kind == "spot" else ("USDC",),
            "tvl_history": [round(_tvl(venue, tick, liquidity)) for tick, liquidity, _ in self._readings],
            "apy_history": [
                round(vault_yield(venue, apy), 5) for *_, apy in self._readings if venue.kind == "vault"
            ],
            "risks": facts(
                {"Risk score": f"{venue.risk:.2f}", "Liquidity": f"{golem.market.liquidity:.0%} of normal"}
            ),
            "positions": [ref("position", position.id, position_name(position)) for position in held],
            "history": [moment(trade) for trade in reversed(golem.trades) if trade.protocol == venue.name][
                :20
            ],
        }

    def venues(self, _: Params) -> Json:
        portfolio = self._golem.portfolio
        balances = {"USDC": portfolio.cash}
        for position in portfolio.of_kind("spot"):
            balances[position.asset] = balances.get(position.asset, 0.0) + position.units
        return {
            "chains": list(dict.fromkeys(venue.chain for venue in VENUES.values())),
            "protocols": [self._venue(venue) for venue in VENUES.values()],
            "balances": facts(balances),
        }

    def _intent(self, venue: Venue, params: Params) -> Intent:
        operation, asset = params.get("operation"), params.get("asset", "USDC")
        if operation not in OPERATIONS[venue.kind]:
            raise Refusal("BAD_REQUEST", f"{venue.name} offers {', '.join(OPERATIONS[venue.kind])}.")
        if operation == "deposit":
            action = "deposit" if venue.kind == "vault" else "buy"
            return Intent(action, venue.name, venue.assets[0], number(params, "amount"), REASON)  # type: ignore[arg-type]
        if operation == "swap":
            to_asset = params.get("to_asset", venue.assets[0] if asset == "USDC" else "USDC")
            if {asset, to_asset} not in [{"USDC", token} for token in venue.assets]:
                raise Refusal(
                    "BAD_REQUEST", f"{venue.name} swaps between USDC and {', '.join(venue.assets)}."
                )
            if asset == "USDC":
                return Intent("buy", venue.name, to_asset, number(params, "amount"), REASON)
            held = [position for position in self._golem.portfolio.of_kind("spot") if position.asset == asset]
        else:
            held = self._held(venue)
        if not held:
            raise rejected(f"It holds no {asset if operation == 'swap' else f'position on {venue.name}'}.")
        position = max(held, key=lambda position: position.value)
        if operation == "claim":
            return Intent("claim", position.protocol, position.asset, position.earned, REASON, position.id)
        unit = position.price if operation == "swap" else 1.0
        usd = number(params, "amount", position.value / unit) * unit
        if not 0 < usd <= position.value * 1.001:
            most = f"{position.value / unit:,.6g} {asset if operation == 'swap' else 'USDC'}"
            raise rejected(f"Give an amount above 0 and up to {most}, its largest such position.")
        return trading.resize_of(position, max(0.0, position.value - usd), REASON)

    def quote(self, params: Params) -> Json:
        golem = self._golem
        intent = self._intent(found(BY_ID.get(text(params, "protocol").lower()), "protocol"), params)
        if intent.adds and intent.usd < SMALLEST_TRADE_USD:
            raise rejected(f"The smallest trade is {SMALLEST_TRADE_USD:g} USDC.")
        quote_id, expires_at = golem.next_id("quote"), golem.now + QUOTE_SECONDS
        self._quotes[quote_id] = (intent, expires_at)
        if len(self._quotes) > OPEN_QUOTES:
            del self._quotes[next(iter(self._quotes))]
        token = intent.asset if VENUES[intent.protocol].kind == "spot" else "USDC"
        usdc, tokens = (intent.usd, "USDC"), (intent.usd / golem.market.prices.get(token, 1.0), token)
        paid, got = (usdc, tokens) if intent.adds else (tokens, usdc)
        slippage = trading.slippage_bps(golem, intent)
        share = intent.usd / max(golem.portfolio.nav, 1)
        verdict = (
            "more than I would stake at once"
            if 100 * share > golem.setting("max_position_pct")
            else "a fair size"
        )
        return {
            "id": quote_id,
            "summary": trading.describe(intent),
            "expires_at": ms(expires_at),
            "amount_in": None if intent.action == "claim" else paid[0],
            "asset_in": paid[1],
            "amount_out": got[0] * (1 - slippage / 1e4),
            "asset_out": got[1],
            "minimum_out": got[0] * (1 - golem.setting("max_slippage_bps") / 1e4),
            "value_usd": intent.usd,
            "gas_usd": golem.market.gas,
            "slippage_bps": slippage,
            "advice": f"That is {share:.1%} of my NAV, {verdict}. {words.market(golem)}",
            "obstacle": "trading is halted" if golem.halted else trading.objection(golem, intent) or "",
        }

    def execute(self, body: Json) -> Done:
        intent, expires_at = self._quotes.pop(text(body, "quote_id"), (None, 0.0))
        if intent is None or self._golem.now > expires_at:
            raise rejected("That quote has expired or been used; ask for a new one.")
        return order(self._golem, intent)


def build(golem: Golem) -> Part:
    sanctum = Sanctum(golem)
    return Part(
        resources={"sanctum": sanctum.venues, "sanctum/quote": sanctum.quote},
        actions={"sanctum.execute": sanctum.execute},
    )
