"""The Palace as a list, and the filters that all three views share."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Final

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span, label
from app.canvas.cells import Cells
from app.panes.pane import Scene
from app.screens.palace import rooms
from app.screens.palace.plan_updater import PalaceCondition
from app.screens.palace.rooms import RoomShape
from app.widgets.bars import bar
from app.widgets.memo import Memo
from golem.extension.grimoire import Entry

FIGURES_WIDTH: Final = 20
DOMAIN_WIDTH: Final = 12


def _has_shape(shape: RoomShape, entry: Entry) -> bool:
    return rooms.shape_of(entry) is shape


def filters_for(scene: Scene) -> Mapping[str, Callable[[Entry], bool]]:
    tick = scene.state.tick
    flagged = {flag.entry_id for flag in scene.flags.value or () if flag.flagged}
    return {
        "in fog": lambda entry: rooms.is_fogged(entry, tick),
        "flagged": lambda entry: entry.id in flagged,
        "from dreams": lambda entry: entry.origin == "dream",
        **{shape.name.lower(): partial(_has_shape, shape) for shape in RoomShape},
    }


class Index:
    def __init__(self) -> None:
        self.page = 1
        self._top = 0
        self._drawn = Memo()

    def draw(
        self,
        canvas: Canvas,
        scene: Scene,
        entries: Sequence[Entry],
        condition: PalaceCondition,
        here: str,
        go: Callable[[str, Scene], object],
    ) -> None:
        if not entries:
            canvas.line(canvas.height // 2, Span("No room matches.", inks.LABEL), align="centre")
            return
        self.page = max(canvas.height - 2, 1)
        at = next((number for number, entry in enumerate(entries) if entry.id == here), 0)
        self._top = max(min(self._top, at, len(entries) - self.page), at - self.page + 1, 0)
        canvas.line(1, label("    ROOM"))
        canvas.line(1, label("CONFIDENCE       FOG"), align="right")
        # The rows of the page before, so that a step draws only what it changes.
        drawn: dict[tuple[str, bool], Cells] = self._drawn.get((canvas.width, canvas.glyphs, condition), dict)
        before = drawn.copy()
        drawn.clear()
        for y, entry in enumerate(entries[self._top : self._top + self.page], 2):
            row, key = canvas.part(0, y, None, 1), (entry.id, entry.id == here)
            if key in before:
                row.cells[:] = drawn[key] = before[key]
            else:
                _draw_row(row, entry, condition, chosen=entry.id == here)
                drawn[key] = row.cells.copy()
            scene.hotspot(row, partial(go, entry.id))


def _draw_row(row: Canvas, entry: Entry, condition: PalaceCondition, *, chosen: bool) -> None:
    if chosen:
        row.clear(inks.ROSE_DEEP, 0)
        row.put(0, 0, "▸", inks.ROSE_BRIGHT)
    elif condition.spectral and entry.from_dead:
        row.clear(inks.DREAM_DEEP, 0)
    shape, fogged = rooms.shape_of(entry), rooms.is_fogged(entry, condition.tick)
    figures = row.part(row.width - FIGURES_WIDTH)
    domain = DOMAIN_WIDTH * (row.width > 64)
    row.part(2, 0, row.width - FIGURES_WIDTH - domain - 3).line(
        0,
        Span(f"{shape.value} ", rooms.SHAPE_INKS[shape]),
        Span("⚑ " * condition.is_flagged(entry), inks.GOLD),
        Span(entry.title, inks.LABEL if fogged or condition.is_dark(entry) else inks.BRIGHT),
    )
    row.part(row.width - FIGURES_WIDTH - domain, 0, domain - 1).text(0, 0, entry.domain, inks.LABEL)
    bar(figures.part(width=9), entry.confidence, rooms.tint_of(entry.emotion))
    fog = words.percent(rooms.fog_of(entry, condition.tick))
    figures.line(
        0,
        Span(f"{words.percent(entry.confidence):>4}", inks.TEXT),
        Span(f"{fog:>6}", inks.DREAM_BRIGHT if fogged else inks.LABEL),
        align="right",
    )
