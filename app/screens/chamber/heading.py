"""The Chamber's top lines: which dream this is, whether it is live, and how far it has got."""

from functools import lru_cache
from typing import Final

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span, spans_width
from app.canvas.cells import BOLD, ITALIC, Cells, Glyphs
from app.panes.pane import Scene
from app.screens.chamber.phase_view import PhaseContext, note
from app.screens.chamber.soft_focus import card, said
from golem.dreaming import INTEGRATION, NREM, ONSET, PHASES, REM, RETURN
from golem.extension.dreams import DreamLine

NAMES: Final = {ONSET: "Hypnagogia", NREM: "NREM", REM: "REM", INTEGRATION: "Integration", RETURN: "Return"}
_INKS: Final = dict(
    zip(PHASES, (inks.DREAM_BRIGHT, inks.ELECTRIC, inks.MAGENTA, inks.GOLD, inks.BONE), strict=True)
)


def _standing(context: PhaseContext, scene: Scene) -> list[Span]:
    if context.replay:
        when = words.moment(context.dream.line.started_at, scene.zone, "%b %d %H:%M")
        return [Span("REPLAY", inks.WARNING, BOLD), note(f" of {when}")]
    if not scene.live:
        return [Span(f"stale, heard {scene.ago(scene.state.heard_at)}", inks.WARNING, BOLD)]
    return [said("● live", inks.SUCCESS)]


def draw_heading(canvas: Canvas, context: PhaseContext, phase: str, scene: Scene) -> None:
    standing, progress = tuple(_standing(context, scene)), round(context.progress * 32) / 32
    canvas.paste(0, 0, _heading(canvas.width, context.dream.line, standing, phase, progress, context.replay))


@lru_cache(maxsize=32)
def _heading(
    width: int, line: DreamLine, standing: tuple[Span, ...], phase: str, progress: float, numbered: bool
) -> Cells:
    canvas = card(width, 2, Glyphs.BRAILLE)
    canvas.line(0, *standing, align="right")
    canvas.part(0, 0, canvas.width - spans_width(standing) - 2).line(
        0,
        said("⌈ DREAM CHAMBER ⌋", inks.DREAM_BRIGHT, BOLD),
        Span(f"  Lucid: {line.incubated}" if line.incubated else "", inks.GOLD, BOLD),
        said(f"  {line.title}", inks.BRIGHT, ITALIC),
    )
    labels = [f"{n} {NAMES[one]}" if numbered else NAMES[one] for n, one in enumerate(PHASES, 1)]
    track = max((canvas.width - sum(map(len, labels)) + 1) // len(PHASES) - 2, 0)
    x = 0
    for place, (one, name) in enumerate(zip(PHASES, labels, strict=True)):
        done = round(track * progress) if one == phase else track * (place < PHASES.index(phase))
        title = Span(name, _INKS[one], BOLD) if one == phase else note(name)
        passed = Span("╌" * done, _INKS[one] if one == phase else inks.DREAM)
        x = 1 + canvas.spans(x, 1, [title, Span(" "), passed, Span("·" * (track - done), inks.DREAM_DIM)])
    return canvas.cells
