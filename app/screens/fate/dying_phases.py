"""The four phases of Thanatopsis, as a short list and as a vigil that fills the screen."""

from typing import Final

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span
from app.canvas.cells import BOLD, ITALIC
from app.canvas.inks import Ink
from app.panes.pane import KeyBinding, Modal, ModalKind, Scene, drawing
from golem.extension.fate import LifeById
from golem.state.parts import Death

PHASES: Final = ("acceptance", "settlement", "reflection", "legacy")
VIGIL_TITLE: Final = "Thanatopsis"


def spaced(text: str) -> str:
    return " ".join(text.upper())


def figure(phase: str, death: Death) -> str:
    """What the Golem has reported of that phase."""
    if phase == "acceptance" and death.vitality_at_death is not None:
        return f"vitality {death.vitality_at_death:.2f}"
    if phase == "settlement" and death.positions_total is not None:
        return f"{words.number(death.positions_closed)} of {death.positions_total} closed"
    if phase == "reflection" and death.sections_total is not None:
        return f"{words.number(death.sections_complete)} of {death.sections_total} written"
    if phase == "legacy" and death.entries_bequeathed is not None:
        return f"{words.count(death.entries_bequeathed, 'entry', 'entries')} left"
    return ""


def _reached(death: Death) -> int:
    return PHASES.index(death.phase) if death.phase in PHASES else -1


def _look(index: int, reached: int) -> tuple[str, Ink]:
    if index == reached:
        return "◆", inks.BONE
    return ("●", inks.ROSE) if index < reached else ("○", inks.LABEL)


def draw_phase_list(canvas: Canvas, death: Death) -> None:
    reached = _reached(death)
    first = min(max(reached - canvas.height + 1, 0), len(PHASES))
    for y, (index, phase) in enumerate(list(enumerate(PHASES))[first:]):
        glyph, ink = _look(index, reached)
        canvas.line(y, Span(figure(phase, death) * (index <= reached), inks.LABEL), align="right")
        canvas.line(y, Span(f"{glyph} {phase.title()} ", ink, BOLD * (index == reached)))


def draw_phase_track(canvas: Canvas, reached: int, death: Death | None = None) -> None:
    """Four stations on a line, named below it, and with `death` their figures below that."""
    track = canvas.inset(max((canvas.width - 88) // 2, 0))
    step = track.width // len(PHASES)
    for index, phase in enumerate(PHASES):
        glyph, ink = _look(index, reached)
        middle, place = index * step + step // 2, track.part(index * step, 0, step)
        if index:
            stroke = ("━", inks.ROSE_DIM) if index <= reached else ("╌", inks.GHOST)
            track.part(middle - step + 2, 0, step - 3, 1).fill(*stroke, 0)
        track.put(middle, 0, glyph, ink)
        place.line(1, Span(phase.upper(), ink, BOLD * (index == reached)), align="centre")
        if death and index <= reached:
            place.line(2, Span(figure(phase, death), inks.TEXT), align="centre")


def _draw_vigil(canvas: Canvas, scene: Scene) -> None:
    death = scene.state.death
    canvas.line(1, Span(spaced(VIGIL_TITLE), inks.ROSE_BRIGHT, BOLD), align="centre")
    about = f"{scene.golem.name}{' (simulated)' * scene.golem.simulated} is dying: {words.word(death.cause)}"
    if death.estimated_remaining_ticks is not None:
        about += f" · about {words.count(death.estimated_remaining_ticks, 'tick')} left"
    canvas.line(2, Span(about, inks.TEXT), align="centre")
    foot = canvas.height - (11 if canvas.height > 26 else 7)
    scene.sprite(canvas.part(0, 3, None, foot - 4).inset(max((canvas.width - 60) // 2, 0)))
    draw_phase_track(canvas.part(0, foot), _reached(death), death)
    page = canvas.part(0, foot + 4).inset(max((canvas.width - 72) // 2, 1))
    y = page.prose(0, death.detail or "", inks.BRIGHT, align="centre")
    if (biography := scene.read(LifeById()).value) and biography.testament:
        last = f"“{biography.testament[-1].text}”"
        page.prose(y + (page.height > 3), last, inks.ROSE_BRIGHT, ITALIC, "centre")


def vigil() -> Modal:
    leave = KeyBinding("space enter", "leave", lambda scene: scene.actions.close())
    return Modal.of(VIGIL_TITLE, drawing(_draw_vigil, keys=[leave]), ModalKind.FULL)
