"""A list in columns. When it is narrow, the columns that matter least give way."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Final, Generic, TypeVar

from app.canvas.canvas import Align, Canvas, Span, label
from app.panes.layout import divide
from app.panes.lists import ListPane
from app.panes.pane import Scene

T = TypeVar("T")

COLUMN_GAP: Final = 2


@dataclass(frozen=True)
class Column(Generic[T]):
    """A table's column. Give `cell` for words, or `draw` for a picture such as a bar."""

    title: str
    width: int  # the least
    cell: Callable[[T, Scene], str | Span | list[Span]] | None = None
    _: KW_ONLY
    draw: Callable[[Canvas, T, Scene], object] | None = None
    grow: int = 0  # its share of the spare room
    align: Align = "left"
    spare: int = 0  # columns above 0 are left out when room is short, the highest first


class Table(ListPane[T]):
    header_height = 1
    columns: Sequence[Column[T]] = ()
    _fitted: tuple[int, Sequence[tuple[Column[T], int, int]]] = (-1, ())

    def _places(self, width: int) -> Sequence[tuple[Column[T], int, int]]:
        if width != self._fitted[0]:
            kept = list(self.columns)
            while sum(column.width + COLUMN_GAP for column in kept) - COLUMN_GAP > width:
                least_needed = max(reversed(kept), key=lambda column: column.spare)
                if not least_needed.spare:
                    break
                kept.remove(least_needed)
            room = width - COLUMN_GAP * (len(kept) - 1)
            sizes = divide(room, [column.grow for column in kept], [column.width for column in kept])
            starts = [sum(sizes[:index]) + COLUMN_GAP * index for index in range(len(kept))]
            self._fitted = (width, list(zip(kept, starts, sizes, strict=True)))
        return self._fitted[1]

    def draw_header(self, canvas: Canvas, scene: Scene) -> None:
        for column, x, width in self._places(canvas.width):
            canvas.part(x, 0, width).line(0, label(column.title.upper()), align=column.align)

    def draw_item(self, canvas: Canvas, item: T, scene: Scene) -> None:
        for column, x, width in self._places(canvas.width):
            place = canvas.part(x, 0, width)
            if column.draw is not None:
                column.draw(place, item, scene)
            elif column.cell is not None:
                cell = column.cell(item, scene)
                spans = cell if isinstance(cell, list) else [Span(cell) if isinstance(cell, str) else cell]
                place.line(0, *spans, align=column.align)
