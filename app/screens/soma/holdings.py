"""What a Golem holds, in one shape: from the extension, or else from its last snapshot."""

from collections import defaultdict
from typing import Final

from app.panes.scene import Scene
from golem import state
from golem.extension.soma import Holdings, Portfolio, Position
from golem.extension.values import Share
from golem.queries import Status

HEALTH_ALARM: Final = 1.2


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


def holdings(scene: Scene) -> Holdings:
    answer, performance = scene.read(Portfolio()), scene.state.performance
    snapshot_at = performance.time_of("nav_usdc")
    overtaken = (
        answer.status is Status.FAILED and (snapshot_at or 0) > (answer.at or 0) + Portfolio.fresh_seconds
    )
    if answer.value is not None and not overtaken:
        scene.dated(answer.at)
        return answer.value
    if performance.nav_usdc is None or answer.status is Status.LOADING:
        raise scene.lacking(answer, "its holdings")
    scene.dated(snapshot_at)
    return from_snapshot(performance, scene.state.ticks, performance.nav_usdc)


def is_tradable(position: Position) -> bool:
    return position.kind not in ("cash", "rest")
