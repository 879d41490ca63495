"""The harvest: noise falls away from a pattern, and round it the dream's insights set or sink."""

from collections.abc import Sequence
from functools import lru_cache, partial
from typing import Final

import numpy as np
from textual.geometry import Region

from app.canvas import inks
from app.canvas.canvas import Canvas, Span
from app.canvas.cells import BOLD, INK_SHIFT, Cells, Glyphs
from app.canvas.dots import Dots
from app.panes.pane import Scene
from app.screens.chamber.backdrop import Backdrop, crossings, dotted, glow, grain, plane_of, shaded, toward
from app.screens.chamber.crystals import SINK_SECONDS, VERDICT_INKS, crystal_card, strokes_for
from app.screens.chamber.phase_view import Foot, PhaseContext, PhaseView, draw_nothing_yet, if_room, note
from app.screens.chamber.soft_focus import card, said, written
from app.widgets.memo import Memo
from golem.extension.dreams import Crystal, Dream

# The Funes moment: the time at which each of its parts ends.
FUNES: Final = (("REMEMBERING", 1.5), ("FORGETTING", 3.5), ("PATTERN PERSISTS", 4.5))
FUNES_SECONDS: Final = FUNES[-1][1]
STAGGER_SECONDS: Final = 2.0
MAX_CRYSTALS: Final = 40
_ARMS: Final = 6
_CARD_ROWS: Final = 5


@lru_cache(maxsize=16)
def slots_of(width: int, height: int) -> tuple[Region, ...]:
    """Places left and right of the pattern by turns, from the middle rows outward."""
    wide, rows = min(max(width * 31 // 100, 26), 48, width // 2), min(max(height // (_CARD_ROWS + 1), 1), 4)
    rows = 3 if rows == 2 and height >= 3 * _CARD_ROWS else rows
    tops = [(2 * row + 1) * height // (2 * rows) - _CARD_ROWS // 2 for row in range(rows)]
    tops.sort(key=lambda top: abs(2 * top + _CARD_ROWS - height) // 4)
    return tuple(Region(x, top, wide, _CARD_ROWS) for top in tops for x in (1, width - wide - 1))


class IntegrationView(PhaseView):
    def __init__(self) -> None:
        self._backdrop = Backdrop()
        self._begun: dict[str, float] = {}
        self._flake = Memo()

    def replay_seconds(self, dream: Dream) -> float:
        crystals = dream.crystals[:MAX_CRYSTALS]
        ends = (n * STAGGER_SECONDS + strokes_for(one)[-1].at for n, one in enumerate(crystals))
        return FUNES_SECONDS + max(ends, default=0) + SINK_SECONDS + 3

    def _age(self, crystal: Crystal, context: PhaseContext) -> float:
        if crystal.id not in self._begun:
            free = max(self._begun.values(), default=FUNES_SECONDS - STAGGER_SECONDS) + STAGGER_SECONDS
            self._begun[crystal.id] = max(free, context.seconds)
        return 1e6 if context.still else context.seconds - self._begun[crystal.id]

    def draw(self, canvas: Canvas, context: PhaseContext, scene: Scene) -> Foot:
        ages = [(one, self._age(one, context)) for one in context.dream.crystals[:MAX_CRYSTALS]]
        judged = [one for one, age in ages if age >= strokes_for(one)[-1].at]
        kept = tuple(one for one in judged if one.verdict != "discarded")
        gold = min(len(kept) / 4, 1.0)
        make = partial(_lattice, canvas, context.seconds, gold)
        self._backdrop.paint(canvas, context.seconds, make, context.still and gold)
        pattern = self._flake.get((canvas.cells.shape, canvas.glyphs, kept), lambda: _flake(canvas, kept))
        np.copyto(canvas.cells, pattern, where=written(pattern))
        if context.seconds < FUNES_SECONDS and not context.still:
            _draw_funes(canvas, context, pattern)
        elif not ages:
            draw_nothing_yet(canvas.part(0, canvas.height - 2), context, "insights")
        slots = slots_of(canvas.width, canvas.height)
        # Nothing scrolls: when the places are full, a new insight takes that of an old one.
        seated = {slots[n % len(slots)]: (one, age) for n, (one, age) in enumerate(ages) if age >= 0}
        for slot, (crystal, age) in seated.items():
            canvas.paste(slot.x, slot.y, crystal_card(crystal, slot.size, context, age).cells)
        light = 0.6 - 0.6 * plane_of(canvas.width, canvas.height).cell_radius
        glow(canvas, toward(inks.VOID, inks.DREAM_DEEP, light))
        return _foot(judged, context, canvas.width)


def _foot(judged: Sequence[Crystal], context: PhaseContext, width: int) -> Foot:
    tally: list[Span] = []
    for verdict, ink in VERDICT_INKS.items():
        if not (context.retold and verdict == "discarded"):
            tally += [
                Span(f"{sum(one.verdict == verdict for one in judged)} ", ink, BOLD),
                note(f"{verdict}   "),
            ]
    if context.retold:
        return tally, [note("This Golem doesn't report what it discards.")]
    pace, growth = note("The surer it is, the faster it writes."), note(" What it keeps grows the crystal.")
    return tally, if_room([pace], width, [growth])


def _lattice(canvas: Canvas, seconds: float, gold: float) -> Cells:
    """A kaleidoscope with six mirrors. Gold spreads through it as insights are kept."""
    plane = plane_of(canvas.width, canvas.height)
    along, across = _folded(canvas.width, canvas.height)
    drift = seconds * 0.25 % (2 * np.pi)
    facets = np.cos(along * 15 - drift) + np.cos(across * 21 - along * 6)
    lit = crossings(facets) | (np.abs(facets) < 0.14 * (canvas.glyphs is Glyphs.BRAILLE))
    radius = plane.cell_radius
    hues = np.where(radius < 0.6 + gold * 0.7, inks.GOLD if gold else inks.COOL, inks.DREAM_BRIGHT)
    light = shaded(hues, 0.5 - 0.22 * radius, canvas.glyphs)
    return dotted(lit, light, canvas.glyphs, radius * plane.unit > _flake_size(canvas) + 3)


@lru_cache(maxsize=8)
def _folded(width: int, height: int) -> tuple[np.ndarray, np.ndarray]:
    plane, wedge = plane_of(width, height), 2 * np.pi / _ARMS
    angle, radius = np.abs((plane.angle + wedge / 2) % wedge - wedge / 2), plane.radius * (plane.unit / 64)
    return radius * np.cos(angle), radius * np.sin(angle)


def _flake_size(canvas: Canvas) -> float:
    return min(canvas.height * 1.75, canvas.width * 0.42)


def _flake(canvas: Canvas, kept: Sequence[Crystal]) -> Cells:
    """A six-armed flake. Each kept insight adds a pair of branches, longer if confident."""
    page = card(canvas.width, canvas.height, canvas.glyphs)
    dots, size = Dots(page), _flake_size(canvas)
    turn = np.exp(1j * np.pi / 3)
    arms = (1j * turn ** np.arange(_ARMS))[:, None] * size
    centre = complex(dots.width - 1, dots.height - 1) / 2

    def strokes(starts: Sequence[complex], ends: Sequence[complex], ink: int) -> None:
        start, end = ((arms * np.array(points)).ravel() + centre for points in (starts, ends))
        dots.segments(start.real, start.imag, end.real, end.imag, ink)

    tip = [0.86, 0.86 + 0.14 * turn, 1.0, 0.86 + 0.14 / turn]
    strokes([0.12, 0.12, 0.24, *tip], [0.86, 0.12 * turn, 0.24 * turn, *tip[1:], tip[0]], inks.BRIGHT)
    for place, crystal in enumerate(kept):
        root = 0.32 + 0.48 * (place * 0.618 + 0.4) % 0.48
        length = crystal.confidence * min(root * 0.8, 0.36, 1.08 - root)
        for side in (turn, 1 / turn):
            barb = root + 0.55 * length * side
            ends = [root + length * side, barb + 0.4 * length, barb + 0.3 * length * side * side]
            strokes([root, barb, barb], ends, inks.GOLD if crystal.verdict == "playbook" else inks.COOL)
    dots.flush()
    return page.cells


def _draw_funes(canvas: Canvas, context: PhaseContext, pattern: Cells) -> None:
    """All that it remembers fills the screen, made of the dream's own letters, and is then let go."""
    (_, remembered), (_, forgotten), _ = FUNES
    luck, seconds = grain(canvas.width, canvas.height), context.seconds
    radius = plane_of(canvas.width, canvas.height).cell_radius
    lingers = 0.55 * grain(canvas.width, canvas.height, 1) + 0.45 * radius / radius.max()
    noisy = (luck < seconds / remembered) & (lingers > (seconds - remembered) / (forgotten - remembered))
    material = "".join(one.text for one in context.dream.fragments[:40]) + "·:"
    letters = np.array([ord(letter) for letter in material if " " < letter <= "·" and letter.isprintable()])
    pens = np.uint64(inks.DREAM_DIM if context.gentle else inks.DREAM)
    noise = letters[(luck * 9973).astype(np.intp) % len(letters)].astype(np.uint64) | pens << np.uint64(
        INK_SHIFT
    )
    np.copyto(canvas.cells, noise, where=noisy & ~written(pattern))
    name = next(name for name, end in FUNES if seconds < end)
    canvas.line(canvas.height - 1, said(f"  {' '.join(name)}  ", inks.BONE, BOLD), align="centre")
