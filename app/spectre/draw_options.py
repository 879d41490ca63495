"""How one viewer wants the creature drawn. Viewers with equal options share its cells."""

from typing import NamedTuple

from app.canvas.cells import Glyphs
from app.preferences import Preferences


class DrawOptions(NamedTuple):
    glyphs: Glyphs = Glyphs.BRAILLE
    still: bool = False  # reduced motion
    gentle: bool = False  # photosensitive: it moves, but nothing flashes or flickers
    speed: float = 1.0

    @classmethod
    def of(cls, preferences: Preferences, glyphs: Glyphs) -> "DrawOptions":
        if preferences.reduced_motion:
            return cls(glyphs, still=True)
        # Each pace is simulated apart, so there are only a few.
        return cls(glyphs, gentle=preferences.photosensitive, speed=round(preferences.speed * 4) / 4)
