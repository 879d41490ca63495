"""HEARTH Overview: the creature at the centre, its instruments on either side, and its log."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Final

from app.canvas import inks
from app.canvas.canvas import Canvas
from app.panes.layout import Breakpoint, Columns, Rows
from app.panes.pane import KeyBinding, Modal, Pane, Scene, Slot, drawing
from app.panes.specs import ScreenSpec, Window
from app.panes.timelines import timeline_modal
from app.screens.hearth import instruments
from app.screens.hearth.consensus import consensus_modal, draw_magi
from app.screens.hearth.creature import draw_creature, draw_glance
from app.screens.hearth.daimon import daimon_modal
from app.screens.hearth.log import HeartbeatLog
from app.screens.hearth.vitals import clock_modal, vitality_modal
from app.screens.soma.agent import layouts
from app.screens.soma.agent.figures import unit_of
from app.widgets.chart import Chart
from app.widgets.gauges import CLOCK_INKS

CLOCKS: Final = tuple(CLOCK_INKS)


class MortalityPane(Pane):
    """Three gauges, each of which opens."""

    _index = 0

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        for index, place in enumerate(instruments.draw_clocks(canvas, scene)):
            scene.hotspot(place, partial(self._open, index))
            if scene.locked and index == self._index:
                place.tint(inks.ROSE_DEEP)
                place.text(0, 0, f"▸{CLOCKS[index].upper()}", inks.ROSE_BRIGHT)

    def _open(self, index: int, scene: Scene) -> None:
        self._index = index
        scene.actions.open(clock_modal(CLOCKS[index]))

    def _move(self, step: int, scene: Scene) -> None:
        self._index = (self._index + step) % len(CLOCKS)

    def keys(self, scene: Scene) -> Sequence[KeyBinding]:
        return (
            KeyBinding("up k", "clock", partial(self._move, -1), "↑↓"),
            KeyBinding("down j", "next clock", partial(self._move, 1), ""),
            KeyBinding("enter", "open", partial(self._open, self._index)),
        )


def _nav_modal(scene: Scene) -> Modal:
    write = partial(instruments.worth_text, unit=unit_of(scene))
    return timeline_modal("NAV", lambda later: Chart([instruments.nav_line(later)], write))


_LOG: Final = Slot(
    "Heartbeat Log",
    HeartbeatLog,
    least=(40, 6),
    help="A line for each tick. T0 is free; T1 to T3 call ever larger models. The bar is its surprise.",
)
_SPECTRE: Final = Slot(
    "Spectre",
    drawing(draw_creature, opens=daimon_modal),
    least=(24, 10),
    framed=False,
    help="The body shows its life, the eyes its emotion, and the ring the tick that is under way.",
)
_GLANCE: Final = Slot(
    "Glance", drawing(draw_glance, opens=vitality_modal), rows=11, help="The Golem in brief."
)
_VITALITY: Final = Slot(
    "Vitality",
    drawing(instruments.draw_vitality, opens=vitality_modal),
    least=(24, 5),
    help="Its three clocks in one figure, from 1 at birth to 0 at death.",
)
_MORTALITY: Final = Slot(
    "Mortality", MortalityPane, least=(24, 8), help="What is left of its credit, its knowledge and its luck."
)
_NAV: Final = Slot(
    "NAV", drawing(instruments.draw_nav, opens=_nav_modal), least=(24, 4), help="What its holdings are worth."
)
_MAGI: Final = Slot(
    "MAGI",
    drawing(draw_magi, opens=consensus_modal),
    least=(24, 4),
    minor=True,
    help="The latest vote of its three advisers.",
)
_DAIMON: Final = Slot(
    "Daimon",
    drawing(instruments.draw_mood, opens=daimon_modal),
    least=(24, 5),
    minor=True,
    help="Its mood: pleasure, arousal and dominance, each from -1 to 1.",
)

_TRIPTYCH: Final = Rows(
    Columns(
        Rows(replace(_VITALITY, share=9), replace(_MORTALITY, share=10), share=29),
        replace(_SPECTRE, share=42),
        Rows(replace(_NAV, share=8), replace(_MAGI, share=6), replace(_DAIMON, share=5), share=29),
        share=56,
    ),
    replace(_LOG, share=44),
)
_HALL: Final = Columns(
    replace(_LOG, share=39),
    Rows(replace(_SPECTRE, share=3), _VITALITY, share=35),
    Rows(
        replace(_NAV, share=13),
        replace(_MORTALITY, rows=10),
        replace(_MAGI, share=13),
        replace(_DAIMON, share=15),
        share=26,
    ),
)
_PHONE: Final = Rows(
    Rows(_GLANCE, replace(_LOG, least=(40, 7))), replace(_MAGI, rows=6), replace(_DAIMON, rows=5)
)

SCREEN: Final = ScreenSpec(
    Window.HEARTH,
    1,
    "Overview",
    _TRIPTYCH,
    layouts={Breakpoint.MINIMAL: _PHONE, Breakpoint.ULTRA: _HALL},
    fitted=layouts.overview,
    fitted_focus="Positions",
    focus=_LOG.title,
    help="The Golem as it is now: how it is, what it is worth, and what each tick decided.",
)
