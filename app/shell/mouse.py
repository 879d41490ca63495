"""Clicks, the wheel and drags."""

from collections.abc import Sequence

from app.panes.pane import DrawingPane
from app.shell.composition import Placed
from app.shell.workspace import Workspace


def _under(placed: Sequence[Placed], x: int, y: int) -> Placed | None:
    return next((place for place in reversed(placed) if place.region.contains(x, y)), None)


def click(workspace: Workspace, placed: Sequence[Placed], x: int, y: int) -> None:
    if workspace.toasts.dismiss_at(x, y) or (place := _under(placed, x, y)) is None:
        return
    if not place.active:
        workspace.close()
        return
    spots = place.tile.scene.hotspots if place.tile.scene else []
    run = next((spot.run for spot in reversed(spots) if spot.region.contains(x, y)), None)
    layer, title = place.layer, place.tile.slot.title
    if layer is None:
        if run is not None:
            run(workspace.navigator.top.scene(workspace.viewer_state))
    elif run is not None:
        layer.lock(title)
        run(layer.scene(workspace.viewer_state))
    elif place.tile.pane.typing:
        layer.lock(title)
    elif layer.focus != title:
        layer.unlock()
        layer.focus = title
    elif not layer.locked:
        layer.lock(title)
    elif isinstance(place.tile.pane, DrawingPane):
        place.tile.pane.press("enter", None, layer.scene(workspace.viewer_state))


def scroll(workspace: Workspace, placed: Sequence[Placed], x: int, y: int, rows: int) -> None:
    place = _under(placed, x, y)
    if place is None or place.layer is None or not place.active:
        return
    place.layer.lock(place.tile.slot.title)
    place.tile.pane.scroll_by(rows, place.layer.scene(workspace.viewer_state))
