"""What a phase is given to draw, and what the Chamber asks of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Final

from app.canvas.canvas import Canvas, Span, spans_width
from app.panes.pane import Element, KeyBinding, Scene
from app.screens.chamber.soft_focus import QUIET, said
from golem.extension.dreams import Dream

MARGIN: Final = 1

Foot = Sequence[Sequence[Span]]


@dataclass(frozen=True)
class PhaseContext:
    dream: Dream
    seconds: float  # of motion, since this viewer came into the phase
    progress: float  # through the phase, 0 to 1
    replay: bool
    retold: bool  # from a plain Golem's events
    still: bool  # reduced motion, or no news is coming: all is shown as it ends up
    gentle: bool  # no flashes


class PhaseView:
    """One phase of one dream, for one viewer."""

    def draw(self, canvas: Canvas, context: PhaseContext, scene: Scene) -> Foot:
        """Returns the two lines that say what is seen."""
        raise NotImplementedError

    def keys(self, context: PhaseContext) -> Sequence[KeyBinding]:
        return ()

    def element(self, context: PhaseContext) -> Element | None:
        return None

    def replay_seconds(self, dream: Dream) -> float:
        """How long a replay stays here."""
        raise NotImplementedError


def draw_nothing_yet(canvas: Canvas, context: PhaseContext, what: str) -> None:
    text = f"We hold no {what} from this dream." if context.replay else f"No {what} so far."
    canvas.line(canvas.height // 2, said(f"  {text}  "), align="centre")


def note(text: str) -> Span:
    return Span(text, QUIET)


def if_room(line: Sequence[Span], width: int, *extras: Sequence[Span]) -> list[Span]:
    """A line of the foot, and after it as many of the extras as fit whole."""
    spans = [*line]
    for extra in extras:
        if spans_width([*spans, *extra]) > width - 2 * MARGIN:
            break
        spans += extra
    return spans
