"""The two cells before each tick of the heartbeat log: whether that tick's resolutions raised accuracy."""

from typing import Final

from app.canvas.canvas import Canvas
from app.panes.pane import Scene
from app.screens.oracle.widgets.pulse import PredictionResolutionPulse
from golem.oracle.queries import Pulses
from golem.state import Tick

WIDTH: Final = 2
_PULSES: Final = Pulses()


def draw_gutter(canvas: Canvas, tick: Tick, scene: Scene) -> None:
    """Draws the predictions that a tick resolved, if any."""
    if tick.tick is not None and (pulse := (scene.read(_PULSES).value or {}).get(tick.tick)) is not None:
        PredictionResolutionPulse(pulse, tick.at, quiet=True).draw(canvas, scene)
