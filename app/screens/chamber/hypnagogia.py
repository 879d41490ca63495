"""The threshold of sleep: phosphenes, fragments that never finish, and now and then a connection."""

from collections.abc import Sequence
from functools import lru_cache, partial
from typing import Final

import numpy as np
from textual.geometry import Region

from app.canvas import inks
from app.canvas.canvas import Canvas, Span
from app.canvas.cells import BOLD, GLYPH_MASK, ITALIC, Cells, Glyphs
from app.canvas.dots import Dots
from app.canvas.inks import Ink
from app.canvas.text import fit, width_of
from app.panes.pane import KeyBinding, Scene
from app.screens.chamber import details
from app.screens.chamber.backdrop import Backdrop, crossings, dotted, glow, grain, plane_of, shaded, toward
from app.screens.chamber.forms import form_at, phosphenes
from app.screens.chamber.fragments import LANE_ROWS, DriftingFragments, is_about
from app.screens.chamber.phase_view import Foot, PhaseContext, PhaseView, note
from app.screens.chamber.sleep_transition import draw_eyes, draw_waking_panes, opacity_at
from app.screens.chamber.soft_focus import DAGGER, card, let_ash_fall, said, soft, turn_to
from golem.extension.dreams import Dream, Flash, Fragment

APPROACH_SECONDS: Final = 2.0
FLASH_SECONDS: Final = 0.2
AFTERGLOW_SECONDS: Final = 4.0  # nobody can press a key within the flash itself
REST_SECONDS: Final = 3.0
CONNECTION_SECONDS: Final = APPROACH_SECONDS + FLASH_SECONDS + AFTERGLOW_SECONDS
BEAT_SECONDS: Final = (1.2, 4.0)  # awake, and asleep
_HUES: Final = np.array([inks.BRIGHT, inks.COOL, inks.ELECTRIC, inks.ELECTRIC, inks.MAGENTA])


class HypnagogiaView(PhaseView):
    def __init__(self) -> None:
        self.topic = ""  # what this viewer asked to incubate
        self._backdrop = Backdrop()
        self._drift = DriftingFragments()
        self._fired: dict[str, float] = {}  # when each connection began for this viewer
        self._lit: Flash | None = None
        self._beat = self._seconds = 0.0

    def replay_seconds(self, dream: Dream) -> float:
        return max(20.0, min(len(dream.flashes), 4) * (REST_SECONDS + CONNECTION_SECONDS))

    def draw(self, canvas: Canvas, context: PhaseContext, scene: Scene) -> Foot:
        depth, plane = context.progress, plane_of(canvas.width, canvas.height)
        awake, asleep = BEAT_SECONDS
        self._beat += (context.seconds - self._seconds) / (awake + (asleep - awake) * depth)
        self._seconds = context.seconds
        make = partial(_phosphenes, canvas, context.seconds, depth)
        self._backdrop.paint(canvas, context.seconds, make, context.still and depth)
        draw_waking_panes(canvas, context, scene, depth)
        beating = self._beat % 1 < 0.2 and not (context.gentle or context.still)
        flash, age = self._connection(context)
        self._lit = flash if age >= APPROACH_SECONDS else None
        self._draw_fragments(canvas, context, flash is not None)
        if flash:
            _draw_connection(canvas, context, flash, age)
        draw_eyes(canvas, canvas.height // 2, depth, beating)
        light = (0.3 + 0.35 * round(depth * 4) / 4) * (1 - plane.cell_radius / 1.7)
        glow(canvas, toward(inks.VOID, inks.DREAM_DEEP, np.round(light * 8) / 8))
        return self._foot(context)

    def _foot(self, context: PhaseContext) -> Foot:
        now, then, morph = form_at(context.seconds)
        seen = [said(f"{now} → {then}" if morph else now, inks.DREAM_BRIGHT)]
        if context.dream.fragments:
            seen.append(note("  ·  what it dwelt on surfaces most often"))
        if self._lit:
            return [said("✦ ", inks.BONE), said(self._lit.hypothesis, inks.BONE, ITALIC)], seen
        if context.retold:
            return [note("This Golem doesn't report its connections.")], seen
        return [note("The body is still. Watch for two fragments to connect.")], seen

    def _connection(self, context: PhaseContext) -> tuple[Flash | None, float]:
        """The connection to show now. Each is shown once, in turn, so a late visitor misses none."""
        flashes = context.dream.flashes
        if context.still:
            return (flashes[-1], CONNECTION_SECONDS - 1) if flashes else (None, 0.0)
        for flash in flashes:
            if flash.id not in self._fired:
                free = max(self._fired.values(), default=-CONNECTION_SECONDS) + CONNECTION_SECONDS
                self._fired[flash.id] = max(free + REST_SECONDS, context.seconds)
            if 0 <= (age := context.seconds - self._fired[flash.id]) < CONNECTION_SECONDS:
                return flash, age
        return None, 0.0

    def _draw_fragments(self, canvas: Canvas, context: PhaseContext, connecting: bool) -> None:
        topic, half = self.topic or context.dream.line.incubated, canvas.width // 2
        rows = max((canvas.height - 6) // LANE_ROWS, 1)
        dead, wisps = [], []
        for one in self._drift.at(context.dream.fragments, topic, 2 * rows, context.seconds, context.still):
            row, side = divmod(one.lane, 2)
            y = 3 + (canvas.height - 6) * (row + 1) // rows - 1 - side - int(one.risen * 3)
            offset = y - canvas.height // 2
            room = half - 3 - (14 if abs(offset) < 5 else 0)
            if connecting and abs(offset) <= _apart(canvas) + 3:
                continue
            ink = inks.GOLD if is_about(one.fragment, topic) else inks.BRIGHT
            cells, whole = _wisp(one.fragment, room, round(one.presence, 1), ink)
            shift = int((room - whole) * one.across)
            x = canvas.width - 2 - shift - whole if side else 2 + shift
            wisps.append((x, y, cells))
            if one.fragment.from_dead:
                dead.append(Region(x, y, cells.shape[1], 1))
        if dead:
            ash = Dots(canvas)
            let_ash_fall(ash, dead, context.seconds)
            ash.flush()
        for x, y, cells in wisps:
            canvas.paste(x, y, cells)

    def keys(self, context: PhaseContext) -> Sequence[KeyBinding]:
        return [KeyBinding("enter", "capture", partial(self._capture, context))]

    def _capture(self, context: PhaseContext, scene: Scene) -> None:
        if self._lit:
            scene.actions.open(details.connection(context.dream, self._lit))
        else:
            scene.actions.toast("No connection is lit. Enter captures one while its thread shows.")


def _phosphenes(canvas: Canvas, seconds: float, depth: float) -> Cells:
    plane = plane_of(canvas.width, canvas.height)
    radius = plane.cell_radius
    # Waking rose gives way to indigo from the centre outward, and never quite at the rim.
    hues = _HUES[np.minimum(radius * 3.8, len(_HUES) - 1).astype(np.intp)]
    hues = np.where(radius > 0.5 + 1.2 * depth, inks.ROSE_BRIGHT, hues)
    light = opacity_at(depth) * np.clip(1.6 - 0.75 * radius, 0.3, 1)
    eyes = np.hypot(plane.cell_x / 1.7, plane.cell_y) * plane.unit > (17 if canvas.height > 24 else 11)
    values = phosphenes(canvas.width, canvas.height, seconds)
    lit = crossings(values)
    if canvas.glyphs is Glyphs.BRAILLE:
        lit |= np.abs(values) < 0.32 * depth  # the lines swell into ribbons, which widen toward the viewer
    return dotted(lit, shaded(hues, light, canvas.glyphs), canvas.glyphs, eyes)


@lru_cache(maxsize=512)
def _wisp(fragment: Fragment, room: int, presence: float, ink: Ink) -> tuple[Cells, int]:
    """The visible cells of a drifting fragment, and its whole width."""
    text = f" {fit(f'{DAGGER} {fragment.text}' if fragment.from_dead else fragment.text, room - 2)} "
    wisp = card(width_of(text), 1, Glyphs.BRAILLE)
    # Whole words come from its start and go from its end. No digit dissolves, or it would be another figure.
    said_so_far = text.split(" ")[: int((text.count(" ") + 1) * min(presence * 1.5, 1))]
    end = wisp.line(0, Span(" ".join(said_so_far), inks.ASH if fragment.from_dead else soft(ink), ITALIC))
    if presence < 1:
        letters = wisp.cells & np.uint64(GLYPH_MASK) >= ord("A")
        turn_to(wisp.cells, letters & (grain(wisp.width, 1) > 0.4 + 0.6 * presence), "·", inks.DREAM)
    return wisp.cells[:, : end + bool(end)], wisp.width


def _apart(canvas: Canvas) -> int:
    return max(canvas.height // 6, 3)


def _draw_connection(canvas: Canvas, context: PhaseContext, flash: Flash, age: float) -> None:
    """The two fragments close in from either side, above and below the eyes."""
    known = {fragment.id: fragment for fragment in context.dream.fragments}
    near, lit_for = min(age / APPROACH_SECONDS, 1.0), age - APPROACH_SECONDS
    presence = round(min(age / 0.8, (CONNECTION_SECONDS - age) / 0.8, 1.0), 1)
    dots, wisps, ends = Dots(canvas), [], []
    for side, name in ((-1, flash.first), (1, flash.second)):
        fragment = known.get(name) or Fragment(id=name, text="…", weight=0)
        cells, whole = _wisp(
            fragment, canvas.width // 2 - 4, presence, inks.BONE if near == 1 else inks.BRIGHT
        )
        x = canvas.width // 2 + side * int(canvas.width * (0.27 - 0.07 * near))
        y = canvas.height // 2 + side * _apart(canvas)
        wisps.append((x - whole // 2, y, cells))
        ends += [2 * x, 4 * y + 2 - 4 * side]
        if fragment.from_dead:
            let_ash_fall(dots, [Region(x - whole // 2, y, cells.shape[1], 1)], context.seconds)
    x0, y0, x1, y1 = ends
    if 0 <= lit_for < FLASH_SECONDS and not context.gentle:
        dots.segments(x0, y0 + np.arange(-1, 2), x1, y1 + np.arange(-1, 2), inks.BONE)
    elif lit_for >= 0:
        dots.segments(x0, y0, x1, y1, inks.BONE_DIM)
    dots.flush()
    for x, y, cells in wisps:
        canvas.paste(x, y, cells)
    if lit_for >= 0:
        for x, y in ((x0, y0), (x1, y1)):
            canvas.put(x // 2, y // 4, "✦", inks.BONE, BOLD)
