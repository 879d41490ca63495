"""A snapshot's positions: as a trader reads them, and in the shape of the extension's portfolio."""

from collections import defaultdict
from decimal import Decimal
from typing import NamedTuple

from msgspec.structs import replace

from golem import state
from golem.amounts import exact, exact_sum
from golem.extension.soma import Holdings, Position
from golem.extension.values import Share


def _since(held: state.Position) -> str:
    return "" if held.entry_tick is None else f"from tick {held.entry_tick}"


def position_id(held: state.Position) -> str:
    """An id for a position that has none in its snapshot. A steer also names it so to the Golem."""
    described = " ".join(filter(None, (held.protocol, held.position_type, _since(held))))
    return held.id or held.asset or described or "unnamed"


def _completed(held: state.Position) -> state.Position:
    """The position with an id and an asset, and its dollar figures where it has no others."""
    if held.id and held.asset and held.value_usdc is None and held.pnl_usdc is None:
        return held
    return replace(
        held,
        id=position_id(held),
        asset=held.asset or " ".join(filter(None, (held.protocol, held.position_type))) or position_id(held),
        value=held.value if held.value is not None or held.value_usdc is None else exact(held.value_usdc),
        pnl=held.pnl if held.pnl is not None or held.pnl_usdc is None else exact(held.pnl_usdc),
    )


class OpenPositions(NamedTuple):
    """An agent's open positions. A sum is None unless it covers every one that is filled."""

    positions: tuple[state.Position, ...]
    invested: Decimal | None
    unrealised: Decimal | None


def open_positions_of(performance: state.Performance, *, whole: bool = True) -> OpenPositions:
    """Sum an agent's open positions. `whole` is false if positions were cut or unreadable."""
    positions = tuple(map(_completed, performance.positions or ()))

    def total(amounts: list[Decimal | None]) -> Decimal | None:
        known = [amount for amount in amounts if amount is not None]
        complete = whole and performance.positions is not None and len(known) == len(amounts)
        return exact_sum(known) if complete else None

    filled = [held for held in positions if held.size != 0]
    return OpenPositions(
        positions, total([held.value for held in filled]), total([held.pnl for held in filled])
    )


def _float(amount: Decimal | None) -> float | None:
    return None if amount is None else float(amount)


def _position(sent: state.Position, opened_at: float | None) -> Position:
    held = _completed(sent)
    return Position(
        id=position_id(sent),
        kind=(held.position_type or "").lower(),
        protocol=held.protocol or "unnamed",
        name=sent.asset or _since(held) or held.position_type or "unnamed",
        value_usd=_float(held.value),
        pnl_usd=_float(held.pnl),
        opened_at=held.opened_at or opened_at,
        price=_float(held.price),
        liquidation_price=_float(held.liquidation_price),
    )


def from_snapshot(
    performance: state.Performance, ticks: tuple[state.Tick, ...], nav: float, *, whole: bool = True
) -> Holdings:
    """A portfolio from a snapshot. The NAV's rest is "Elsewhere" only if the list is `whole` and valued."""
    times = {tick.tick: tick.at for tick in ticks if tick.tick is not None}
    positions = [_position(held, times.get(held.entry_tick or -1)) for held in performance.positions or ()]
    values = [position.value_usd for position in positions if position.value_usd is not None]
    rest = nav - sum(values)
    if whole and performance.positions is not None and len(values) == len(positions) and rest >= 0.005:
        positions.append(
            Position(id="rest", kind="rest", protocol="Elsewhere", name="of NAV", value_usd=rest)
        )
    by_protocol: defaultdict[str, float] = defaultdict(float)
    for position in positions:
        if position.value_usd is not None:
            by_protocol[position.protocol] += position.value_usd
    return Holdings(
        nav_usd=nav,
        pnl_1d_usd=performance.pnl_24h,
        pnl_7d_usd=performance.pnl_7d,
        pnl_30d_usd=performance.pnl_30d,
        sharpe=performance.sharpe_30d,
        max_drawdown=performance.max_drawdown_30d,
        allocation=tuple(Share(name=name, value=value) for name, value in by_protocol.items()),
        positions=tuple(positions),
    )
