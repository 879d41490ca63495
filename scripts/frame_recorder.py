"""Runs the real frame engine on a painter, in made-up time, and shows what a terminal would."""

import time
from dataclasses import dataclass, field

from PIL import Image

from app.canvas.cells import Glyphs
from app.frames.capabilities import Capabilities
from app.frames.compositor import Compositor
from app.frames.picture import Painter, Picture
from app.preferences import Preferences
from app.spectre.animator import SpectreAnimator
from golem.view import GolemKey, GolemView
from scripts.emulator import Emulator
from scripts.terminal_image import CELL_WIDTH, render


@dataclass
class FixedPainter:
    """A painter that shows whatever it is handed."""

    picture: Picture
    views: dict[GolemKey, GolemView] = field(default_factory=dict)
    preferences: Preferences = field(default_factory=Preferences)

    def view(self, key: GolemKey) -> GolemView | None:
        return self.views.get(key)

    def paint(self, now: float, glyphs: Glyphs, beat: float, ahead: bool) -> Picture:
        return self.picture


class FrameRecorder:
    def __init__(
        self,
        painter: Painter,
        width: int = 120,
        height: int = 40,
        capabilities: Capabilities | None = None,
        now: float | None = None,
    ) -> None:
        self.now = time.time() if now is None else now
        self.screen = Emulator(width, height)
        self.compositor = Compositor(painter, capabilities or Capabilities(), seed=0)
        self.animator = SpectreAnimator()

    def frame(self, seconds: float = 1 / 60) -> bytes:
        """Move time on and draw once. Returns what was sent."""
        self.now += seconds
        self.animator.step(self.now)
        data = self.compositor.frame(self.now, self.animator)
        self.screen.feed(data)
        return data

    def run(self, seconds: float, rate: float = 20) -> bytes:
        return b"".join(self.frame(1 / rate) for _ in range(round(seconds * rate)))

    def image(self, cell_width: int = CELL_WIDTH) -> Image.Image:
        return render(self.screen, cell_width)
