"""What the pages share: the column, its heading, a list of choices, and the last word."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Final

from app.canvas import inks
from app.canvas.canvas import ROUNDED, Canvas, Span
from app.canvas.cells import BOLD
from app.canvas.inks import Ink
from app.panes.pane import KeyBinding, Run, Scene
from app.screens.onboarding.seal import draw_seal

COLUMN: Final = 62
ROWS: Final = 20
GUTTER: Final = 5
LEAST_ASIDE: Final = 26
MOST_ASIDE: Final = 48
FIELD_ROWS: Final = 3
_SPINNER: Final = "◐◓◑◒"


def split(canvas: Canvas, aside: int | None = None) -> tuple[Canvas, Canvas]:
    """A picture's room and the column beside it, centred. The picture gives way first, unless it is sized."""
    if aside is None:
        aside = min(canvas.width - COLUMN - GUTTER - 4, MOST_ASIDE)
        aside *= aside >= LEAST_ASIDE
    gutter = (GUTTER if canvas.width - aside > COLUMN else 3) * bool(aside)
    width = min(COLUMN, canvas.width - aside - gutter - 2)
    left = (canvas.width - aside - gutter - width) // 2
    top = max((canvas.height - ROWS) // 2, int(canvas.height >= ROWS))
    column = canvas.part(left + aside + gutter, top, width)
    return canvas.part(left, 0, aside), column


def heading(column: Canvas, steps: Sequence[str], step: int, title: str) -> Canvas:
    """Draws the steps and the title, and returns the room below them."""
    if steps and column.height >= ROWS - 4:
        spans = []
        for index, name in enumerate(steps):
            glyph, ink = ("●", inks.ROSE) if index < step else ("○", inks.LABEL)
            here = Span(f"◉ {name}", inks.BONE, BOLD)
            spans += [Span(" ─── " if column.width > 36 else " ", inks.ROSE_DIM)] * bool(index)
            spans.append(here if index == step else Span(f"{glyph} {name}", ink))
        column.line(0, *spans)
        column = column.part(0, 2)
    column.text(0, 0, f"⌈ {title} ⌋", inks.ROSE_BRIGHT, BOLD)
    return column.part(0, 1 + (column.height > 10))


def open_page(
    canvas: Canvas, scene: Scene, steps: Sequence[str], step: int, title: str, *, busy: bool = False
) -> Canvas:
    aside, column = split(canvas)
    if aside.width:
        draw_seal(aside, scene, inks.ROSE, busy=busy)
    return heading(column, steps, step, title)


def draw_waiting(canvas: Canvas, scene: Scene, text: str) -> int:
    canvas.put(0, 0, _SPINNER[0 if scene.still else scene.every(0.25) % len(_SPINNER)], inks.BONE)
    return canvas.part(2).prose(0, text, inks.BONE)


def draw_note(canvas: Canvas, text: str, glyph: str = "✗", ink: Ink = inks.ALARM) -> int:
    """Draws a note, and returns the next free row."""
    canvas.put(0, 0, glyph, ink)
    return canvas.part(2).prose(0, text, ink)


def draw_field(canvas: Canvas, title: str, active: bool) -> Canvas:
    """A framed line to type in. Returns that line."""
    box = canvas.part(height=FIELD_ROWS)
    box.clear(marks=0)
    box.box(inks.ROSE if active else inks.DIM, ROUNDED)
    box.text(2, 0, f" {title} ", inks.ROSE_BRIGHT if active else inks.LABEL, BOLD * active)
    return box.inset(2, 1)


@dataclass(frozen=True)
class PageChoice:
    title: str
    detail: str
    run: Run
    barred: str | None = None  # why it can't be chosen


class Chooser:
    def __init__(self) -> None:
        self._index: int | None = None

    def index(self, choices: Sequence[PageChoice]) -> int:
        """The chosen entry: until the user moves, the first that can be chosen."""
        if self._index is None:
            return next((index for index, choice in enumerate(choices) if not choice.barred), 0)
        return self._index % len(choices)

    def choose(self, choices: Sequence[PageChoice], index: int, scene: Scene) -> None:
        self._index = index
        if why := choices[index].barred:
            scene.actions.toast(why, bad=True)
        else:
            choices[index].run(scene)

    def keys(self, choices: Sequence[PageChoice]) -> list[KeyBinding]:
        def move(step: int, _: Scene) -> None:
            self._index = self.index(choices) + step

        return [
            KeyBinding("enter", "choose", lambda scene: self.choose(choices, self.index(choices), scene)),
            KeyBinding("up left", "move", partial(move, -1), "↑↓"),
            KeyBinding("down right", "next", partial(move, 1), ""),
        ]

    def draw(self, canvas: Canvas, scene: Scene, choices: Sequence[PageChoice], spare: int = 0) -> Canvas:
        """Draws the choices, spaced if that leaves `spare` rows. Returns the room below."""
        pitch = min(max((canvas.height - spare + 1) // len(choices), 1), 3)
        for index, choice in enumerate(choices):
            row, chosen = canvas.part(0, index * pitch, None, min(pitch, 2)), index == self.index(choices)
            row.clear(inks.ROSE_DEEP if chosen else None, 0)
            ink = inks.LABEL if choice.barred else inks.BONE if chosen else inks.BRIGHT
            row.text(1, 0, f"{'▸' if chosen else ' '} {choice.title}", ink, BOLD * (not choice.barred))
            row.text(3, 1, choice.barred or choice.detail, inks.BRIGHT if chosen else inks.LABEL)
            scene.hotspot(row, partial(self.choose, choices, index))
        return canvas.part(0, len(choices) * pitch + (pitch < 3))
