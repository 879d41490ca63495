"""The Technical Analysis screen, with its causal connections and the radar of its interest."""

import math
from collections.abc import Hashable, Sequence
from typing import Final

import numpy as np

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span, label
from app.canvas.dots import ACROSS, DOWN, Dots
from app.canvas.text import width_of
from app.panes.layout import Breakpoint, Columns, Rows
from app.panes.lists import ListPane
from app.panes.pane import KeyBinding, Modal, Scene, Slot, drawing
from app.panes.specs import Command, ScreenSpec, Window
from app.screens.mind.common_drawing import meter
from app.screens.mind.grimoire.entry import entry_modal
from app.screens.mind.regimes import draw_regime_from_events, regime_word
from app.screens.mind.technical.gut import Feelings, GutMapPane
from app.screens.mind.technical.patterns import Patterns, Triage, analysis_of
from app.widgets.memo import DerivedValue
from app.widgets.ribbon import regime_ink
from golem.extension.analysis import Cause
from golem.extension.values import Ref, Share
from golem.history import Learned, LogPage
from golem.state import Knowledge

MAX_AXES: Final = 12
LEAST_RADAR_ROWS: Final = 6


def _of_knowledge(rows: LogPage[Knowledge]) -> Sequence[Cause]:
    return [
        Cause(
            cause=known.from_variable,
            effect=known.to_variable,
            strength=-known.confidence if known.direction == "negative" else known.confidence,
            lag_ticks=known.lag_ticks,
            entry=Ref(kind="entry", id=known.id),
        )
        for known in rows.items
        if known.from_variable and known.to_variable and known.confidence is not None
    ]


class Causes(ListPane[Cause]):
    noun = "connection"
    empty = "It has found no cause yet."

    def __init__(self) -> None:
        super().__init__()
        self._of_knowledge = DerivedValue(_of_knowledge)

    def items(self, scene: Scene) -> Sequence[Cause]:
        if chart := analysis_of(scene):
            return chart.causes
        return self._of_knowledge(scene.need(Learned(category="causal_link"), "causal links"))

    def draw_item(self, canvas: Canvas, item: Cause, scene: Scene) -> None:
        side, strength = min((canvas.width - 9) // 2, 18), abs(item.strength)
        ink = inks.COOL if item.strength >= 0 else inks.ROSE_BRIGHT
        canvas.part(width=side).line(0, Span(words.word(item.cause), inks.BRIGHT), align="right")
        arrow = canvas.part(side + 1, 0, max(canvas.width - 2 * side - 7, 2))
        arrow.fill("━" if strength > 0.66 else "─" if strength > 0.4 else "╌", ink, 0)
        arrow.put(arrow.width - 1, 0, "▸", ink)
        canvas.part(side + arrow.width + 2, 0, side).text(0, 0, words.word(item.effect))
        canvas.line(0, Span(f"{item.strength:.2f}", ink), align="right")

    def id_of(self, item: Cause) -> Hashable:
        return item.entry.id if item.entry else (item.cause, item.effect)

    def name_of(self, item: Cause) -> str:
        return f"{item.cause} → {item.effect}"

    def topic_of(self, item: Cause) -> str | None:
        return f"entry:{item.entry.id}" if item.entry else None

    def opens(self, item: Cause, scene: Scene) -> Modal | None:
        return entry_modal(item.entry.id) if item.entry else None


def _draw_radar(canvas: Canvas, axes: Sequence[Share], ink: int) -> None:
    dots = Dots(canvas)
    x, y = dots.width / 2, dots.height / 2 - 0.5
    radius = min(y - DOWN, x - 11 * ACROSS)
    angles = np.arange(len(axes) + 1) * math.tau / len(axes) - math.pi / 2
    across, down = radius * np.cos(angles), radius * np.sin(angles)
    reach = np.clip([axis.value for axis in (*axes, axes[0])], 0, 1)
    dots.path(x + across, y + down, inks.DIM, every=2)
    dots.segments(x, y, x + across, y + down, inks.GHOST, every=2)
    for share in np.arange(0, 1, 2.5 / max(radius, 3)):
        dots.path(x + across * reach * share, y + down * reach * share, inks.fade(ink, 0.5), every=2)
    dots.path(x + across * reach, y + down * reach, ink)
    dots.flush()
    keenest = max(axes, key=lambda axis: axis.value)
    for axis, dx, dy in zip(axes, across, down, strict=False):
        width, column, row = width_of(axis.name), int(x + dx) // ACROSS, int(y + dy) // DOWN
        if abs(dx) < 1:
            column, row = column - width // 2, row + (1 if dy > 0 else -1)
        else:
            column += 2 if dx > 0 else -1 - width
        canvas.text(max(column, 0), row, axis.name, inks.BRIGHT if axis is keenest else inks.LABEL)


def _draw_regime(canvas: Canvas, scene: Scene) -> None:
    if (chart := analysis_of(scene)) is None:
        draw_regime_from_events(canvas, scene)
        return
    ink, axes = regime_ink(chart.regime), chart.interest[:MAX_AXES]
    canvas.line(0, regime_word(chart.regime))
    canvas.line(0, Span(words.percent(chart.regime_confidence), inks.BRIGHT), label(" sure"), align="right")
    if len(axes) > 2 and canvas.height > LEAST_RADAR_ROWS:
        _draw_radar(canvas.part(0, 1), axes, ink)
        return
    for y, axis in enumerate(sorted(axes, key=lambda axis: -axis.value), 1):
        meter(canvas.part(0, y), axis.name, axis.value, ink)


def _toggle_expanded(scene: Scene) -> None:
    patterns = scene.pane("Patterns", Patterns)
    patterns.expanded = not patterns.expanded


_PATTERNS: Final = Slot(
    "Patterns",
    Patterns,
    share=7,
    least=(40, 14),
    help="Each is dormant, detected, attending, firing or decayed.",
)
_TRIAGE: Final = Slot(
    "Triage Scores", Triage, share=10, least=(33, 5), help="Each one's claim on its attention."
)
_CAUSES: Final = Slot(
    "Causal Connections", Causes, share=11, least=(33, 5), help="Each opens in the Grimoire."
)
_SIDE: Final = (
    Slot("Regime", drawing(_draw_regime), share=13, least=(33, 4), help="And what holds its interest."),
    Slot("Gut Feeling Map", GutMapPane, share=12, least=(33, 7), help="Situations that felt alike."),
    Slot("Active Gut Feelings", Feelings, share=10, least=(33, 6), help="≠ counts its conflicts."),
)

SCREEN: Final = ScreenSpec(
    Window.MIND,
    7,
    "Technical Analysis",
    Columns(Rows(_PATTERNS, Columns(_TRIAGE, _CAUSES, share=3), share=66), Rows(*_SIDE, share=34)),
    layouts={Breakpoint.COMPACT: Columns(_PATTERNS, Rows(*_SIDE, _TRIAGE, _CAUSES, share=5))},
    help="The chart patterns that the Golem watches for, and what its gut makes of them.",
    slug="technical",
    jump="f10",
    keys=[
        KeyBinding("b", "expand", _toggle_expanded),
        KeyBinding("s", "sort", lambda scene: scene.pane("Patterns", Patterns).next_sort(scene)),
    ],
    has_data=lambda scene: scene.extended or scene.state.heartbeat.probes,
    hint="It lights up when the Golem has read the chart.",
)
COMMAND: Final = Command(
    "technical", "Technical Analysis (F10)", lambda scene, _: scene.actions.go(SCREEN.name)
)
