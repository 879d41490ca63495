"""WORLD Lethe: a river of knowledge that has forgotten whose it was."""

from collections.abc import Callable, Mapping, Sequence
from typing import Final

import numpy as np

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span
from app.canvas.cells import BOLD, ITALIC
from app.canvas.dots import DOWN, Dots
from app.canvas.inks import Ink
from app.canvas.text import fit, width_of, wrap
from app.panes.layout import Rows
from app.panes.pane import KeyBinding, Modal, Scene, Slot, Unavailable, drawing
from app.panes.picture_list import PictureList
from app.panes.specs import ScreenSpec, Window
from app.screens.world.fragments import draw_votes, fragment_keys, fragment_modal, river_of
from golem.extension.world import Drift

STEP_SECONDS: Final = 0.25
CELLS_PER_SECOND: Final = 3.0  # in midstream
SLOWED_SECONDS: Final = 6.0
SLOWED_PACE: Final = 0.15
LANE_ROWS: Final = 3
FRAGMENT_WIDTH: Final = 58
SPACING: Final = 76
FRESH_SECONDS: Final = words.HOUR
WELL_CONFIRMED: Final = 12
WATER: Final = (inks.DREAM_DIM, inks.DREAM, inks.mix(inks.DREAM, inks.COOL, 0.6))


def glow(drift: Drift, now: float) -> float:
    """A fragment's brightness: greater if it is fresh or well confirmed."""
    fresh = 0.0 if drift.at is None else 1 - (now - drift.at) / FRESH_SECONDS
    return min(
        max(fresh, ((drift.confirmations or 0) - (drift.contradictions or 0)) / WELL_CONFIRMED, 0.0), 1.0
    )


def _ink(drift: Drift, now: float) -> Ink:
    return inks.ramp((inks.LABEL, inks.DREAM_BRIGHT, inks.BRIGHT), glow(drift, now))


def _mark(drift: Drift) -> Span:
    if drift.entry:
        return Span("◆ ", inks.GOLD)
    marks = {"validated": Span("✓ ", inks.SUCCESS), "contradicted": Span("✗ ", inks.WARNING)}
    return marks.get(drift.verdict, Span("◦ ", inks.DREAM_BRIGHT))


def _draw_water(canvas: Canvas, flowed: float) -> None:
    """Long strands that braid and break, fastest and brightest in midstream."""
    dots = Dots(canvas)
    strand = np.arange(max(canvas.height * 2 // 3, 2))[:, None]
    across = strand / strand.max()
    midstream, xs = np.sin(np.pi * (0.08 + 0.84 * across)), np.arange(dots.width)
    along = xs + flowed * 2 * midstream
    ys = (
        across * (dots.height - 2 * DOWN)
        + DOWN
        + 2.6 * np.sin(xs / 23 + strand * 0.55)
        + 1.4 * np.sin(xs / 9 + strand * 2)
    )
    crest = np.sin(along / 13 + strand * 2.4) + 0.6 * np.sin(along / 31 + strand)
    shade = np.clip((crest + 0.2) * midstream * 1.9, 0, 2).astype(int)
    dots.plot(np.where(crest > -0.2, xs, np.nan), ys, np.array(WATER)[shade])
    dots.flush()


class River(PictureList[Drift]):
    noun = "fragment"
    empty = "The river runs clear."
    shows_selection = True

    def __init__(self) -> None:
        super().__init__()
        self._order: dict[str, int] = {}
        self._lanes = 1
        self._flowed = self._drawn_at = self._touched_at = 0.0
        self._shifts: dict[int, float] = {}  # of the lanes that were pulled to the selection

    def items(self, scene: Scene) -> Sequence[Drift]:
        """The fragments in the order first seen, so that a newcomer doesn't shuffle the lanes."""
        drifts = sorted(
            river_of(scene, self.limit), key=lambda drift: self._order.get(drift.id, len(self._order))
        )
        self._order = {drift.id: place for place, drift in enumerate(drifts)}
        return drifts

    def name_of(self, item: Drift) -> str:
        return fit(item.text, 24)

    def copy_of(self, item: Drift) -> str:
        return item.text

    def opens(self, item: Drift, scene: Scene) -> Modal:
        return fragment_modal(item.id)

    def item_keys(self, item: Drift, scene: Scene) -> Sequence[KeyBinding]:
        return fragment_keys(item.id, self.limit)

    def filters(self, scene: Scene) -> Mapping[str, Callable[[Drift], object]]:
        return {
            "the bright": lambda drift: glow(drift, scene.now) > 0.6,
            "the unjudged": lambda drift: not drift.verdict,
            "the drunk": lambda drift: drift.entry,
        }

    def neighbour(self, index: int, dx: int, dy: int) -> int:
        return index + dy + dx * self._lanes

    def press(self, key: str, character: str | None, scene: Scene) -> bool:
        self._touched_at = scene.now
        return super().press(key, character, scene)

    def _flow(self, scene: Scene) -> None:
        if scene.still or not scene.live or self._paused is not None:
            return
        scene.every(STEP_SECONDS)
        slowed = scene.now - self._touched_at < SLOWED_SECONDS
        scene.footnote = (Span("slowed", inks.DREAM_BRIGHT),) * slowed
        passed, self._drawn_at = min(max(scene.now - self._drawn_at, 0), 2 * STEP_SECONDS), scene.now
        self._flowed += passed * CELLS_PER_SECOND * scene.speed * (SLOWED_PACE if slowed else 1)

    def draw_all(self, canvas: Canvas, items: Sequence[Drift], chosen: int, scene: Scene) -> None:
        self._flow(scene)
        _draw_water(canvas, self._flowed)
        pitch = LANE_ROWS if canvas.height > 15 else 2
        lanes = self._lanes = max(min(canvas.height // pitch, len(items)), 1)
        for lane in range(lanes):
            afloat, y = range(lane, len(items), lanes), (2 * lane + 1) * canvas.height // (2 * lanes)
            loop = max(len(afloat) * SPACING, canvas.width + FRAGMENT_WIDTH + 4)
            carried = lane * 47 - self._flowed * np.sin(np.pi * (lane + 1.5) / (lanes + 2))
            places = {index: n * loop / len(afloat) + carried for n, index in enumerate(afloat)}
            if scene.locked and chosen in places:
                # The lane waits for whoever is reading it.
                self._shifts[lane] = (
                    FRAGMENT_WIDTH + 4 + max(canvas.width - FRAGMENT_WIDTH, 0) / 2 - places[chosen]
                )
            for index, place in places.items():
                x = round(place + self._shifts.get(lane, 0)) % loop - FRAGMENT_WIDTH - 4
                if x < canvas.width:
                    self._draw_fragment(canvas, x, y, items[index], index == chosen, scene)

    def _draw_fragment(
        self, canvas: Canvas, x: int, y: int, drift: Drift, chosen: bool, scene: Scene
    ) -> None:
        first, *more = wrap(drift.text, FRAGMENT_WIDTH - 2) or ("",)
        text = first + " …" * bool(more)
        # Drawn whole and then pasted, so that the banks cut it off without an ellipsis.
        raft = Canvas.blank(width_of(text) + 4, 1, canvas.glyphs)
        held = chosen and scene.locked
        raft.clear(inks.ROSE_DEEP if held else canvas.paper, 0)
        ink = inks.BONE if chosen else _ink(drift, scene.now)
        raft.spans(1, 0, (_mark(drift), Span(text, ink, BOLD if held else ITALIC)))
        canvas.paste(x, y, raft.cells)
        self.clickable(canvas.part(x, y, raft.width, 1), drift, scene)


def _chosen(scene: Scene) -> Drift:
    if (drift := scene.pane("River", River).selected(scene)) is None:
        raise Unavailable("Nothing is in hand.")
    return drift


def _draw_in_hand(canvas: Canvas, scene: Scene) -> None:
    drift = _chosen(scene)
    canvas.part(height=canvas.height - 1).prose(0, drift.text, inks.BRIGHT)
    foot = canvas.part(0, canvas.height - 1)
    notes = (drift.domain, scene.ago(drift.at), drift.verdict, "drunk" if drift.entry else "")
    foot.line(0, Span(" · ".join(filter(None, notes)), inks.DREAM_BRIGHT))
    draw_votes(drift, foot.part(foot.width // 2), scene)


LETHE = ScreenSpec(
    Window.WORLD,
    3,
    "Lethe",
    Rows(
        Slot(
            "River",
            River,
            help="Arrows slow it. The fresh and the confirmed are brighter; ◆ was drunk.",
        ),
        Slot(
            "In Hand", drawing(_draw_in_hand, opens=lambda scene: fragment_modal(_chosen(scene).id)), rows=5
        ),
    ),
    help="Anonymous fragments of knowledge. Drink one to adopt it at low confidence, or judge it.",
    has_data=lambda scene: scene.extended,
    hint="It lights up for a Golem that reports the Lethe.",
)
