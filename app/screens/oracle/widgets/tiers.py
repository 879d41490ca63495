"""Three rings, one within the other. The fuller a tier of attention, the more of its ring is solid."""

from dataclasses import dataclass
from typing import Final

from app.canvas import inks
from app.canvas.canvas import Canvas
from app.canvas.inks import Ink
from app.screens.oracle.widgets.style import flickers, liveliness
from app.widgets.context import WidgetContext

SIZE: Final = 5  # rows; twice as many columns make it square
OVERFLOW_OVER: Final = 0.9
EMPTY_UNDER: Final = 0.2
TIER_INKS: Final = {"active": inks.ROSE_BRIGHT, "watched": inks.ROSE, "scanned": inks.LABEL}


def _ring(inset: int) -> list[tuple[int, int, str, str]]:
    """Clockwise from the top left: each cell's place, and its solid and its dashed stroke."""
    left, right, top, bottom = 2 * inset, 2 * (SIZE - inset), inset, SIZE - 1 - inset
    if top == bottom:
        return [(x, top, "■", "□") for x in range(left, right + 1)]
    return [
        (left, top, "┏", "┌"),
        *((x, top, "━", "╌") for x in range(left + 1, right)),
        (right, top, "┓", "┐"),
        *((right, y, "┃", "╎") for y in range(top + 1, bottom)),
        (right, bottom, "┛", "┘"),
        *((x, bottom, "━", "╌") for x in range(right - 1, left, -1)),
        (left, bottom, "┗", "└"),
        *((left, y, "┃", "╎") for y in range(bottom - 1, top, -1)),
    ]


@dataclass(frozen=True)
class AttentionTierIndicator:
    active: float  # each is the share of its tier's capacity
    watched: float
    scanned: float

    def draw(self, canvas: Canvas, moment: WidgetContext) -> None:
        for inset, tier in enumerate(reversed(TIER_INKS)):
            cells, ink = _ring(inset), self.ink(tier, moment)
            solid = round(getattr(self, tier) * len(cells))
            for index, (x, y, full, dashed) in enumerate(cells):
                canvas.put(x, y, *((full, ink) if index < solid else (dashed, inks.fade(ink, 0.4))))

    def ink(self, tier: str, moment: WidgetContext) -> Ink:
        fill, ink = getattr(self, tier), TIER_INKS[tier]
        if fill < EMPTY_UNDER:
            return inks.DIM
        if fill > OVERFLOW_OVER and flickers(moment):
            return inks.fade(ink, 0.5)
        if tier == "active" and moment.aroused and (power := liveliness(moment)):
            moment.every(moment.beat_seconds / 4)
            return inks.mix(ink, inks.BONE, power * (moment.beat < 0.25))
        return ink
