"""The replay theatre: one memory in the middle, and the others round it in rings of salience."""

import math
from collections.abc import Sequence
from functools import lru_cache, partial
from typing import Final

import numpy as np
from textual.geometry import Region

from app.canvas import inks
from app.canvas.canvas import Canvas, Span
from app.canvas.cells import ITALIC, Cells
from app.canvas.dots import Dots
from app.canvas.inks import Ink
from app.panes.pane import Element, KeyBinding, Scene
from app.screens.chamber import details
from app.screens.chamber.backdrop import Backdrop, crossings, dotted, glow, grain, plane_of, toward
from app.screens.chamber.phase_view import Foot, PhaseContext, PhaseView, draw_nothing_yet, if_room, note
from app.screens.chamber.soft_focus import let_ash_fall, said, turn_to, written
from app.screens.chamber.vignettes import MUTATED, card_style_of, frame_of, large_card, small_card
from golem.extension.dreams import Dream, Vignette

DECAY_SECONDS: Final = 0.4
HOLD_SECONDS: Final = 0.2
MAX_REPLAYED: Final = 6  # before a replay moves on by itself
# Deep blue, swinging twenty degrees to either side.
BLUES: Final = (
    inks.mix(inks.DREAM_DIM, inks.ELECTRIC, 0.5),
    inks.mix(inks.DREAM_DIM, inks.ELECTRIC, 0.25),
    inks.DREAM_DIM,
    inks.mix(inks.DREAM_DIM, inks.MAGENTA, 0.25),
)
# Each ring's reach as a share of the half-width and half-height, its cards' size, and their bearings.
_RINGS: Final = (
    (0.52, 0.86, (26, 5), (225, 315, 45, 135)),
    (0.78, 0.9, (20, 4), (180, 0, 270, 90)),
    (1.1, 1.26, (14, 1), (225, 315, 45, 135, 200, 340, 20, 160, 250, 290, 70, 110)),
)
_SPARKS: Final = 28


def stay_seconds(vignette: Vignette) -> float:
    return 3 + 5 * vignette.salience


def by_salience(dream: Dream) -> list[Vignette]:
    return sorted(dream.vignettes, key=lambda vignette: -vignette.salience)


def centre_of(width: int, height: int) -> Region:
    across, down = min(max(width * 46 // 100, 40), 60, width), min(max(height * 36 // 100, 8), 14, height)
    return Region((width - across) // 2, (height - down) // 2, across, down)


@lru_cache(maxsize=16)
def ring_places(width: int, height: int) -> tuple[tuple[int, Region], ...]:
    """The places round the centre that fit, each with its ring, the innermost first."""
    taken, seats = [centre_of(width, height)], []
    for ring, (across, down, (wide, high), bearings) in enumerate(_RINGS, 1):
        if height < 24:
            wide, high = (min(wide, 18), min(high, 4)) if ring > 1 else (wide, 3)
        for bearing in map(math.radians, bearings):
            x = width / 2 * (1 + across * math.cos(bearing)) - wide / 2
            y = height / 2 * (1 + down * math.sin(bearing) * (1.3 if height < 24 else 1)) - high / 2
            seat = Region(round(x), round(y), wide, high).translate_inside(Region(0, 0, width, height))
            if not any(seat.grow((0, 1, 0, 1)).overlaps(other) for other in taken):
                taken.append(seat)
                seats.append((ring, seat))
    return tuple(seats)


def decayed_share(age: float) -> float:
    """The share of a card's letters that decay after a change of memory: it rises, holds and falls."""
    return max(min(age / DECAY_SECONDS, 1.0, (2 * DECAY_SECONDS + HOLD_SECONDS - age) / DECAY_SECONDS), 0.0)


class NremView(PhaseView):
    def __init__(self) -> None:
        self._backdrop = Backdrop()
        self._shown = ""
        self._before: Vignette | None = None
        self._since = 0.0

    def replay_seconds(self, dream: Dream) -> float:
        return max(sum(map(stay_seconds, by_salience(dream)[:MAX_REPLAYED])), 4.0)

    def _current(self, context: PhaseContext) -> Vignette | None:
        ranked = by_salience(context.dream)
        return next((one for one in ranked if one.id == self._shown), ranked[0] if ranked else None)

    def _turn(self, context: PhaseContext, step: int) -> None:
        ranked, self._before = by_salience(context.dream), self._current(context)
        if self._before:
            self._shown = ranked[(ranked.index(self._before) + step) % len(ranked)].id
            self._since = context.seconds

    def draw(self, canvas: Canvas, context: PhaseContext, scene: Scene) -> Foot:
        self._backdrop.paint(canvas, context.seconds, partial(_bands, canvas, context.seconds))
        current = self._current(context)
        if current and not context.still and context.seconds - self._since >= stay_seconds(current):
            self._turn(context, 1)
            current = self._current(context)
        if current is None:
            draw_nothing_yet(canvas, context, "replayed memories")
            return ()
        self._shown, ranked = current.id, by_salience(context.dream)
        others = (one for one in ranked if one is not current)
        seated = list(zip(others, ring_places(canvas.width, canvas.height), strict=False))
        centre, dots = centre_of(canvas.width, canvas.height), Dots(canvas)
        _spread(dots, context.seconds, card_style_of(current).ink)
        dead = [seat for one, (_, seat) in (*seated, (current, (0, centre))) if one.from_dead]
        let_ash_fall(dots, dead, context.seconds)
        dots.flush()
        for one, (ring, seat) in seated:
            if seat.height > 1:
                canvas.paste(seat.x, seat.y, small_card(one, seat.size, frame_of(one, context), ring))
            else:
                name = one.title if one.tick is None else f"tick {one.tick:,}"
                canvas.part(*seat).line(0, Span("░ ", inks.DREAM), note(f"{name} "), align="centre")
        self._draw_centre(canvas, centre, current, context)
        light = 0.6 - 0.42 * plane_of(canvas.width, canvas.height).cell_radius
        glow(canvas, toward(inks.VOID, inks.DREAM_DEEP, np.round(light * 8) / 8))
        return _foot(current, ranked, context, canvas.width)

    def _draw_centre(self, canvas: Canvas, centre: Region, current: Vignette, context: PhaseContext) -> None:
        age, before = context.seconds - self._since, None if context.still else self._before
        reformed = age - 2 * DECAY_SECONDS - HOLD_SECONDS if before else age
        shown = before if before and age < DECAY_SECONDS + HOLD_SECONDS else current
        cells = large_card(
            shown, centre.size, canvas.glyphs, context, reformed if reformed >= 0 else math.inf
        )
        if before and (share := decayed_share(age)):
            turn_to(cells, written(cells) & (grain(*centre.size) < share), "░", inks.DREAM)
        canvas.paste(centre.x, centre.y, cells)

    def keys(self, context: PhaseContext) -> Sequence[KeyBinding]:
        current = self._current(context)
        if current is None:
            return ()
        return [
            KeyBinding("left h", "memory", lambda _: self._turn(context, -1), "←→"),
            KeyBinding("right l", "next memory", lambda _: self._turn(context, 1), ""),
            KeyBinding("enter", "expand", lambda scene: scene.actions.open(details.memory(current))),
        ]

    def element(self, context: PhaseContext) -> Element | None:
        current = self._current(context)
        if current is None:
            return None
        return Element(current.title, {value.name: value.original for value in current.values})


def _foot(current: Vignette, ranked: Sequence[Vignette], context: PhaseContext, width: int) -> Foot:
    place = said(f"memory {ranked.index(current) + 1} of {len(ranked)}", inks.DREAM_BRIGHT)
    why = said(current.feeling.trigger if current.feeling else "", inks.BRIGHT, ITALIC)
    if context.retold:
        return [why], [place, note("  ·  this Golem doesn't report its mutations")]
    mutated = [note("  ·  "), Span("~", MUTATED), note(" mutated")]
    return [why], if_room([place], width, mutated, [note("  ·  nearer the centre, it mattered more")])


def _bands(canvas: Canvas, seconds: float) -> Cells:
    """Slow waves that part round the memory in the middle, as water round a stone."""
    plane = plane_of(canvas.width, canvas.height)
    wide = plane.x * plane.x / 2.4
    parted = plane.y * (1 - 0.2 / (wide + plane.y * plane.y + 0.06))
    swell = 0.05 * np.sin(3.1 * plane.x - seconds * 0.45 % (2 * np.pi)) + 0.02 * np.sin(7.3 * plane.x)
    lit = crossings(np.sin((parted + swell) * (plane.unit / 2.9)))
    wave = np.abs((plane.cell_radius * 1.1 - seconds * 0.08) % 1 - 0.5) * 2
    blues = np.array(BLUES, np.uint64)[np.minimum(wave * len(BLUES), len(BLUES) - 1).astype(np.intp)]
    return dotted(lit, blues, canvas.glyphs)


def _spread(dots: Dots, seconds: float, ink: Ink) -> None:
    """The memory spreading outward, in long trails of its own colour."""
    spark, trail = np.arange(_SPARKS)[:, None], np.arange(6)[None, :]
    out = 0.3 + 0.8 * ((seconds * 0.05 + spark * 0.618) % 1) - trail * 0.012
    bearing = spark * 2.399
    x, y = dots.width / 2 * (1 + out * np.cos(bearing)), dots.height / 2 * (1 + out * np.sin(bearing))
    dots.plot(x[:, ::-1], y[:, ::-1], np.where(trail < 4, inks.fade(ink, 0.55), ink))
