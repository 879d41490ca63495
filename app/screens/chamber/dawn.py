"""The return from sleep: light rises, the frames close again, and what the dream left is carried up."""

import math
from functools import lru_cache, partial

import numpy as np

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span
from app.canvas.cells import BOLD, Cells, Glyphs
from app.panes.pane import Scene
from app.screens.chamber.backdrop import (
    Backdrop,
    Field,
    Mask,
    crossings,
    dotted,
    glow,
    plane_of,
    shaded,
    toward,
)
from app.screens.chamber.crystals import VERDICT_INKS
from app.screens.chamber.phase_view import Foot, PhaseContext, PhaseView, note
from app.screens.chamber.sleep_transition import draw_eyes, draw_waking_panes, frame_at, opacity_at
from app.screens.chamber.soft_focus import DOTTED_FRAME, card, said
from golem.extension.dreams import Crystal, Dream

_HORIZON = 1.15
_SUN = 0.55
_SKY = np.array([inks.BONE, inks.GOLD, inks.WARNING, inks.ALARM, inks.MAGENTA, inks.DREAM_BRIGHT])


class DawnView(PhaseView):
    def __init__(self) -> None:
        self._backdrop = Backdrop()

    def replay_seconds(self, dream: Dream) -> float:
        return 8.0

    def draw(self, canvas: Canvas, context: PhaseContext, scene: Scene) -> Foot:
        depth, plane = 1 - context.progress, plane_of(canvas.width, canvas.height)
        self._backdrop.paint(
            canvas, context.seconds, partial(_sunrise, canvas, context), context.still and depth
        )
        draw_waking_panes(canvas, context, scene, depth)
        draw_eyes(canvas, canvas.height // 4, depth)
        harvest = _harvest(
            context.dream.crystals, canvas.width, canvas.height, frame_at(depth) or DOTTED_FRAME
        )
        canvas.paste((canvas.width - harvest.shape[1]) // 2, canvas.height * 45 // 100, harvest)
        light = 1 - np.hypot(plane.cell_x / 1.6, plane.cell_y - 1) / (0.7 + round(context.progress * 4) / 4)
        glow(canvas, toward(inks.VOID, inks.WARNING, light * 0.2))
        line = context.dream.line
        counts = (
            words.count(len(context.dream.vignettes), "memory", "memories") + " replayed",
            f"{sum(not branch.real for branch in context.dream.branches):,} imagined",
            *([f"quality {line.quality:.2f}"] if line.quality is not None else []),
        )
        over = (
            "The dream is over." if line.ended_at or context.replay else f"{scene.golem.name} is surfacing."
        )
        return [said(over)], [note("  ·  ".join(counts))]


@lru_cache(maxsize=8)
def _from_sun(width: int, height: int) -> tuple[Field, Field, Mask]:
    """Each dot's distance and bearing from the sun under the horizon, and the rings of the sun itself."""
    plane = plane_of(width, height)
    away = np.hypot(plane.x, plane.y - _HORIZON)
    return away, np.arctan2(plane.y - _HORIZON, plane.x), np.cos(away * plane.unit * 1.1) > -0.2


def _sunrise(canvas: Canvas, context: PhaseContext) -> Cells:
    """The tunnel of falling asleep, seen from its far end: arcs, and rays between them."""
    plane, risen = plane_of(canvas.width, canvas.height), context.progress
    away, bearing, sun = _from_sun(canvas.width, canvas.height)
    rays = np.cos(bearing * 22 + 0.7 * np.sin(away * 5 - context.seconds * 0.5 % math.tau))
    lit = np.where(
        away < _SUN, sun, crossings(rays) | (np.abs(rays) < 0.22 * (canvas.glyphs is Glyphs.BRAILLE))
    )
    far = np.hypot(plane.cell_x, plane.cell_y - _HORIZON)
    hues = _SKY[np.minimum(far * (4.4 - 2 * risen), len(_SKY) - 1).astype(np.intp)]
    light = np.maximum(opacity_at(1 - risen), 1.25 - 0.55 * far) * np.clip(1.4 - 0.45 * far, 0.2, 1)
    eyes = np.hypot(plane.cell_x / 1.7, plane.cell_y + 0.48) * plane.unit > (17 if canvas.height > 24 else 11)
    return dotted(lit, shaded(hues, light, canvas.glyphs), canvas.glyphs, eyes)


@lru_cache(maxsize=16)
def _harvest(crystals: tuple[Crystal, ...], width: int, height: int, frame: str) -> Cells:
    kept = [one for one in crystals if one.verdict != "discarded"]
    shown = kept[: max(height // 4 - 1, 1)]
    page = card(min(width - 4, 76), max(len(shown), 1) + 2, Glyphs.BRAILLE, inks.MID)
    page.box(inks.BONE_DIM, frame, 0)
    page.line(0, said(" CARRIED INTO WAKING ", inks.BONE, BOLD), align="centre")
    inner = page.inset(2, 1)
    for y, one in enumerate(shown):
        ink = VERDICT_INKS.get(one.verdict, inks.DREAM_BRIGHT)
        inner.line(y, Span(f"{one.verdict.upper():10}", ink), said(one.text))
    if not kept:
        inner.line(0, note("No insight that we know of."), align="centre")
    elif len(kept) > len(shown):
        page.inset(2).line(page.height - 1, note(f" and {len(kept) - len(shown)} more "), align="right")
    return page.cells
