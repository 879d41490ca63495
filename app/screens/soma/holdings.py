"""What a Golem holds, in one shape: from the extension, or else from its last snapshot."""

from typing import Final

from app.panes.pane import Scene
from app.screens.soma.agent import figures
from golem import left_out
from golem.extension.soma import Holdings, Portfolio, Position
from golem.holdings import from_snapshot
from golem.queries import Status

HEALTH_ALARM: Final = 1.2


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
    return from_snapshot(performance, scene.state.ticks, performance.nav_usdc, whole=figures.is_whole(scene))


def is_whole(scene: Scene) -> bool:
    """Whether the holdings on show came with no position cut, unreadable or without a value."""
    answer, held = scene.read(Portfolio()), holdings(scene)
    read = (
        not left_out.under(answer.left_out, "positions") if held is answer.value else figures.is_whole(scene)
    )
    return read and all(position.value_usd is not None for position in held.positions)


def is_tradable(position: Position) -> bool:
    return position.kind not in ("cash", "rest")
