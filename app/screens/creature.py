"""The Spectre in its ring, over its name and a caption."""

from collections.abc import Sequence
from typing import Final

from app.canvas import inks
from app.canvas.canvas import Canvas, Span, spans_width
from app.canvas.cells import BOLD
from app.panes.pane import Scene
from app.spectre.sprite import SpriteKind

MOST_ROWS: Final = 34  # the ring grows no larger
_DOT: Final = Span(" · ", inks.DIM)


def _name(scene: Scene, spaced: bool) -> list[Span]:
    name = scene.golem.name.upper()
    text = Span(" ".join(name) if spaced else name, inks.ROSE_BRIGHT if scene.focused else inks.BRIGHT, BOLD)
    return [
        Span("▸ " if scene.focused else "⌈ ", inks.ROSE_DIM),
        text,
        Span(" ◂" if scene.focused else " ⌋", inks.ROSE_DIM),
    ]


def draw_named(canvas: Canvas, scene: Scene, *captions: Sequence[Sequence[Span]]) -> None:
    """Draws the Spectre, its name, and the first caption that fits, or else the last."""
    below = 1 if canvas.height < 16 and not scene.focused else 2 if canvas.height < 28 else 3
    rows = min(canvas.height - below, MOST_ROWS, canvas.width // 2 + 2)
    top = (canvas.height - rows - below) // 2
    scene.sprite(canvas.part(0, top, None, rows), SpriteKind.RINGED_SPECTRE)
    last = top + rows + below - 1
    if below > 1:
        canvas.line(last - 1, *_name(scene, canvas.width > 2 * len(scene.golem.name) + 4), align="centre")
    lines = [[span for phrase in caption for span in (_DOT, *phrase)][1:] for caption in captions]
    canvas.line(
        last, *next((one for one in lines if spans_width(one) <= canvas.width), lines[-1]), align="centre"
    )
