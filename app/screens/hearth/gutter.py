"""The two cells before each tick of the heartbeat log."""

from typing import Final

from app.canvas import inks
from app.canvas.canvas import Canvas
from app.panes.scene import Scene
from golem.state import Tick

WIDTH: Final = 2


def draw_gutter(canvas: Canvas, tick: Tick, scene: Scene) -> None:
    canvas.put(0, 0, "·", inks.DIM)
