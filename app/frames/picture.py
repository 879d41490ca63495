"""What the shell hands to the frame engine."""

from dataclasses import dataclass
from typing import Protocol

from app.canvas.cells import Cells, Glyphs
from app.preferences import Preferences
from app.spectre.sprite import Sprite
from golem.view import GolemKey, GolemView


@dataclass(frozen=True, slots=True, eq=False)
class Picture:
    cells: Cells  # never written to again, and no wide glyph in it is cut in half
    sprites: tuple[Sprite, ...] = ()
    golem: GolemKey | None = None  # whose mood tints the screen; a change is crossfaded
    depth: int = 0  # levels into the screen: a lock is 1, a modal 2, each nested modal one more
    liminal: bool = False  # drifting particles take the place of noise
    urgent: bool = False  # a confirmation or a critical alert is showing: no fade may delay it


class Painter(Protocol):
    @property
    def preferences(self) -> Preferences: ...

    def view(self, key: GolemKey) -> GolemView | None: ...

    def paint(self, now: float, glyphs: Glyphs, beat: float, ahead: bool) -> Picture:
        """Paint the picture, every frame, for the wall time and the heartbeat's phase (0 to 1).

        Returns the same object, at almost no cost, until something has changed. For a frame that is drawn
        `ahead` of its time there is no news to look for.
        """
