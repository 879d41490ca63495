"""Gauges of one value each."""

from dataclasses import dataclass
from typing import Final

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span, label
from app.canvas.cells import BOLD
from app.canvas.inks import Ink
from app.canvas.text import width_of
from app.widgets.bars import bar, unit
from app.widgets.context import WidgetContext
from golem.values import Phase

CLOCK_INKS: Final = {"economic": inks.WARNING, "epistemic": inks.DREAM_BRIGHT, "stochastic": inks.ROSE}
SEVERITY_INKS: Final = {"low": inks.WARNING, "high": inks.ALARM}
LOW: Final = 0.2
DECAY_RAMP: Final = "▓▒░"
DECAY_STEP_SECONDS: Final = 0.5
WOBBLE_SHARE: Final = 0.3  # of each heartbeat
TICKS_PER_DECAY_STEP: Final = 50


@dataclass(frozen=True)
class MortalityGauge:
    """One of the three clocks: two rows, or one where there is no more."""

    clock: str
    remaining: float | None
    note: str = ""  # such as the time that is left

    def draw(self, canvas: Canvas, context: WidgetContext) -> None:
        ink = CLOCK_INKS.get(self.clock.lower(), inks.ROSE)
        low = self.remaining is not None and self.remaining < LOW
        figure = Span(f"{words.percent(self.remaining):>4}", inks.ALARM if low else ink, BOLD)
        canvas.line(0, label(self.clock.upper()))
        notes = [Span("LOW ", inks.ALARM, BOLD)] if low else []
        if canvas.height > 1:
            if self.note and width_of(self.note) + len(self.clock) + 12 <= canvas.width:
                notes.insert(0, Span(f"{self.note}  ", inks.LABEL))
            track = canvas.part(0, 1, None, 1)
        else:
            track = canvas.part(11, 0, canvas.width - 16 - 4 * low)
        canvas.line(0, *notes, figure, align="right")
        self._draw_track(track, ink, canvas.height == 1, context)

    def _draw_track(self, track: Canvas, ink: Ink, thin: bool, context: WidgetContext) -> None:
        moves = context.live and not context.still
        if self.remaining is None:
            bar(track, None)
            return
        if context.phase is Phase.CONSERVATION:
            ink = inks.mix(ink, inks.ROSE_DIM, 0.2)
        failing = context.phase in (Phase.DECLINING, Phase.TERMINAL) and self.remaining < LOW
        if failing and moves and not context.gentle and context.every(0.7) % 3 == 0:
            ink = inks.fade(ink, 0.35)
        edge = bar(track, self.remaining, ink, thin=thin)
        if context.phase is Phase.TERMINAL and self.remaining < 0.1:
            track.part(edge).fill("╌", inks.ROSE_DIM, 0)
        if moves and not thin:
            self._draw_loss(track, edge, ink, context)
            self._draw_wobble(track, edge, ink, context)

    def _draw_loss(self, track: Canvas, edge: int, ink: Ink, context: WidgetContext) -> None:
        previous, age = context.change(("edge", self.clock, track.width), edge)
        step = int(age / DECAY_STEP_SECONDS)
        if previous is not None and previous > edge and step < len(DECAY_RAMP):
            track.part(edge, 0, previous - edge).fill(DECAY_RAMP[step], inks.fade(ink, 0.3), 0)
            context.again_in((step + 1) * DECAY_STEP_SECONDS - age)

    def _draw_wobble(self, track: Canvas, edge: int, ink: Ink, context: WidgetContext) -> None:
        """Draw a shade past the edge on each beat. Chance's clock overreaches, then gives some back."""
        beating = context.beat < WOBBLE_SHARE
        context.again_in(max(((WOBBLE_SHARE if beating else 1) - context.beat) * context.beat_seconds, 0.1))
        if beating and edge:
            reach = 1 + context.aroused
            if self.clock.lower() == "stochastic":
                reach = max(reach, round(0.03 * track.width))
            whole = int(unit(self.remaining or 0) * track.width) or edge  # a part cell would leave a crack
            track.part(min(whole, edge), 0, reach).fill("▒", inks.fade(ink, 0.3), 0)


@dataclass(frozen=True)
class ProbeGauge:
    """A thin bar with a mark at its threshold. Without a scale, the threshold lies at two thirds."""

    value: float | None
    threshold: float | None = None
    severity: str | None = None
    scale: float | None = None
    ink: Ink | None = None

    def draw(self, canvas: Canvas, context: WidgetContext) -> None:
        scale = self.scale or 1.5 * abs(self.threshold or 0) or 1.0
        ink = SEVERITY_INKS.get(self.severity or "", inks.ROSE_DIM) if self.ink is None else self.ink
        bar(canvas, None if self.value is None else abs(self.value) / scale, ink)
        if self.threshold is not None:
            canvas.put(round(unit(abs(self.threshold) / scale) * (canvas.width - 1)), 0, "╂", inks.TEXT)


@dataclass(frozen=True)
class ConfidenceBar:
    """A bar that is solid while validated, and crumbles from its edge as ticks pass without that."""

    confidence: float | None
    idle_ticks: float = 0  # since it was last validated
    inherited: bool = False
    thin: bool = False  # for a list, where a column of solid bars would drown the words

    def draw(self, canvas: Canvas, context: WidgetContext) -> None:
        row = canvas.part(height=1)
        if self.inherited:
            row.put(0, 0, "†", inks.DREAM_BRIGHT)
            row = row.part(1)
        if self.confidence is None:
            bar(row, None)
            return
        pace = {Phase.CONSERVATION: 2.0, Phase.TERMINAL: 0.0}.get(context.phase or Phase.STABLE, 1.0)
        steps = int(max(self.idle_ticks, 0) * pace / (3 if self.inherited else 1) / TICKS_PER_DECAY_STEP)
        held = round(unit(self.confidence) * row.width)
        fading, faint = min(steps, held), min(steps // 2, held)
        ink = inks.DREAM_BRIGHT if self.inherited else inks.ramp((inks.ROSE_DIM, inks.ROSE), self.confidence)
        whole, worn, crumbling, empty = "╍╍╌╌" if self.inherited else "━━╍─" if self.thin else "█▓▒░"
        row.fill(empty, inks.GHOST, 0)
        row.part(0, 0, held).fill(whole, ink, 0)
        row.part(held - fading, 0, fading).fill(worn, inks.fade(ink, 0.15), 0)
        row.part(held - faint, 0, faint).fill(crumbling, inks.fade(ink, 0.25), 0)
