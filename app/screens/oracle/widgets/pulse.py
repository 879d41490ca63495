"""One character for a resolution: did accuracy rise, fall or hold?"""

from dataclasses import dataclass
from typing import Final

from app.canvas import inks
from app.canvas.canvas import Canvas
from app.canvas.inks import Ink
from app.screens.oracle.widgets.style import leaning, liveliness
from app.widgets.context import WidgetContext

GLYPHS: Final = {1: "↑", 0: "·", -1: "↓"}
INKS: Final = {1: inks.SUCCESS, 0: inks.DIM, -1: inks.ROSE_BRIGHT}
FLASH_SECONDS: Final = 0.1
GLOW_SECONDS: Final = 2.0
GLOOM_SECONDS: Final = 1.0  # an unhappy Golem dwells this much longer on a fall


@dataclass(frozen=True)
class PredictionResolutionPulse:
    pulse: int
    at: float  # when it was first seen
    quiet: bool = False  # in the heartbeat log, where it settles into the dim

    def draw(self, canvas: Canvas, moment: WidgetContext) -> None:
        canvas.put(0, 0, GLYPHS[self.pulse], self.ink(moment))

    def ink(self, moment: WidgetContext) -> Ink:
        own, age = INKS[self.pulse], moment.now - self.at
        settled = inks.mix(own, inks.DIM, 0.5) if self.quiet else own
        glow = GLOW_SECONDS + GLOOM_SECONDS * (self.pulse < 0 and leaning(moment.pleasure) < 0)
        if not 0 <= age < glow or not (power := liveliness(moment)):
            return settled
        if age < FLASH_SECONDS and not moment.gentle:
            moment.again_in(FLASH_SECONDS - age)
            return inks.mix(own, inks.BRIGHT if moment.aroused else inks.BONE, power)
        moment.again_in(glow - age)
        return inks.mix(own, inks.BRIGHT, 0.3 * power) if self.pulse else settled
