"""A table whose columns are as wide as their figures, and exist only if some row has one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Final, Generic, TypeVar

from app.canvas.canvas import Align, Canvas, Span, label, spans_width
from app.panes.lists import GUTTER, ListPane
from app.panes.pane import Scene

T = TypeVar("T")

GAP: Final = 2
MAX_GAP: Final = 8
NARROW: Final = 60
MAX_WORDS_WIDTH: Final = 22


@dataclass(frozen=True)
class FigureColumn(Generic[T]):
    title: str
    cell: Callable[[T, Scene], Sequence[Span]]  # empty where the row has none
    align: Align = "right"
    spare: int = 0  # those above 0 give way when room is short, the highest first


class FigureTable(ListPane[T]):
    """A table of paired fields: side by side if all fit, and else, given the height, stacked."""

    _columns: Sequence[tuple[Sequence[FigureColumn[T]], int, int]] = ()  # fields, start and width
    _lines = 1
    _gap = 0  # a blank row between tall ones, if all then fit

    def pairs(self, scene: Scene) -> Sequence[Sequence[FigureColumn[T]]]:
        raise NotImplementedError

    def may_stack(self, rows: int, canvas: Canvas) -> bool:
        return canvas.width < NARROW and 2 * rows + 2 <= canvas.height

    def _arrange(self, canvas: Canvas, items: Sequence[T], scene: Scene) -> None:
        reach = max(canvas.height, 1)  # every row that can be in sight with the selected one
        sample, room = items[max(self._index - reach, 0) : self._index + reach], canvas.width - GUTTER
        widths: dict[str, int] = {}
        pairs = self.pairs(scene)
        for field in (field for pair in pairs for field in pair):
            if widest := max(spans_width(field.cell(item, scene)) for item in sample):
                widest = min(widest, MAX_WORDS_WIDTH) if field.align == "left" else widest
                widths[field.title] = max(widest, len(field.title))

        def width_of(column: Sequence[FigureColumn[T]]) -> int:
            return max(widths[field.title] for field in column)

        def needed() -> int:
            return sum(width_of(column) + GAP for column in columns) - GAP

        stacked = [kept for pair in pairs if (kept := [field for field in pair if field.title in widths])]
        columns = [[field] for pair in stacked for field in pair]
        if needed() > room and self.may_stack(len(items), canvas):
            columns = stacked
        wanted, columns = columns, []
        for column in sorted(wanted, key=lambda column: min(field.spare for field in column)):
            if not columns or needed() + GAP + width_of(column) <= room:
                columns.append(column)
        columns.sort(key=wanted.index)
        gap = min(GAP + (room - needed()) // max(len(columns) - 1, 1), MAX_GAP)
        self._lines, placed, x = max(map(len, columns), default=1), [], 0
        for column in columns:
            placed.append((column, x, width_of(column)))
            x += width_of(column) + gap
        self._columns = placed
        self._gap = int(self._lines > 1 and 3 * len(items) + 2 <= canvas.height)

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        if items := self.shown(scene):
            self._find(items)
            self._arrange(canvas, items, scene)
            self._draw_row(canvas.part(GUTTER), lambda field: [label(field.title.upper())])
        super().draw(canvas.part(0, self._lines if items else 0), scene)
        if len(items) * self._lines > canvas.height - self._lines and not scene.locked:
            scene.footnote = (*scene.footnote, label(f"{self.count(items, scene):,} in all"))

    def count(self, items: Sequence[T], scene: Scene) -> int:
        return len(items)

    def _draw_row(self, canvas: Canvas, spans_of: Callable[[FigureColumn[T]], Sequence[Span]]) -> None:
        for column, x, width in self._columns:
            for y, field in enumerate(column):
                canvas.part(x, 0, width).line(y, *spans_of(field), align=column[0].align)

    def height_of(self, item: T, scene: Scene) -> int:
        return self._lines + self._gap

    def _draw_one(self, canvas: Canvas, item: T, selected: bool, scene: Scene) -> None:
        super()._draw_one(canvas.part(height=self._lines), item, selected, scene)

    def draw_item(self, canvas: Canvas, item: T, scene: Scene) -> None:
        self._draw_row(canvas, lambda field: field.cell(item, scene))
