"""A snapshot's positions in the extension's shape, for a Golem that serves no portfolio."""

from collections import defaultdict

from golem import state
from golem.extension.soma import Holdings, Position
from golem.extension.values import Share


def _position(held: state.Position, opened_at: float | None) -> Position:
    # A snapshot gives no id. This one is also how a steer names the position to the Golem.
    since = "" if held.entry_tick is None else f"from tick {held.entry_tick}"
    return Position(
        id=" ".join(filter(None, (held.protocol, held.position_type, since))) or "unnamed",
        kind=(held.position_type or "").lower(),
        protocol=held.protocol or "unnamed",
        name=since or held.position_type or "unnamed",
        value_usd=held.value_usdc or 0.0,
        pnl_usd=held.pnl_usdc,
        opened_at=opened_at,
    )


def from_snapshot(performance: state.Performance, ticks: tuple[state.Tick, ...], nav: float) -> Holdings:
    times = {tick.tick: tick.at for tick in ticks if tick.tick is not None}
    valued = [held for held in performance.positions or () if held.value_usdc is not None]
    positions = [_position(held, times.get(held.entry_tick or -1)) for held in valued]
    rest = nav - sum(position.value_usd for position in positions)
    if performance.positions is not None and rest >= 0.005:
        positions.append(
            Position(id="rest", kind="rest", protocol="Elsewhere", name="of NAV", value_usd=rest)
        )
    by_protocol: defaultdict[str, float] = defaultdict(float)
    for position in positions:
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
