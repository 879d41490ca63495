"""The protocols that it can trade on."""

from typing import NamedTuple

from simulator.model.records import PositionKind


class Venue(NamedTuple):
    name: str
    kind: PositionKind  # of the position that putting money in opens
    category: str
    chain: str
    tvl: float
    risk: float
    assets: tuple[str, ...]


VENUES = {
    venue.name: venue
    for venue in (
        Venue("Uniswap", "spot", "dex", "base", 412e6, 0.2, ("ETH", "cbBTC", "AERO")),
        Venue("Aerodrome", "lp", "liquidity", "base", 655e6, 0.5, ("ETH",)),
        Venue("Morpho", "vault", "vault", "base", 1.9e9, 0.2, ("USDC",)),
        Venue("Aave", "loan", "lending", "base", 870e6, 0.7, ("ETH",)),
        Venue("Moonwell", "vault", "vault", "base", 140e6, 0.35, ("USDC",)),
        Venue("Curve", "spot", "dex", "ethereum", 2.1e9, 0.25, ("ETH", "cbBTC")),
        Venue("Yearn", "vault", "vault", "ethereum", 480e6, 0.3, ("USDC",)),
        Venue("Camelot", "spot", "dex", "arbitrum", 62e6, 0.4, ("ETH",)),
        Venue("Fluid", "vault", "vault", "arbitrum", 210e6, 0.4, ("USDC",)),
    )
}


def vault_yield(venue: Venue, market_apy: float) -> float:
    """A riskier vault pays more than the market's supply rate."""
    return market_apy * (0.6 + 2 * venue.risk)


def risk_word(venue: Venue) -> str:
    return "low" if venue.risk < 0.3 else "medium" if venue.risk < 0.6 else "high"
