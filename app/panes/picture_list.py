"""A list that is laid out as one picture. It still filters, sorts, searches and holds its selection."""

from collections.abc import Sequence
from typing import TypeVar

from app.canvas.canvas import Canvas
from app.panes.lists import ListPane
from app.panes.pane import DIRECTIONS, KeyBinding, Pane, Scene

T = TypeVar("T")


class PictureList(ListPane[T]):
    """A list as one picture. A subclass gives `items`, `draw_all`, and `neighbour` unless in a line."""

    def draw_all(self, canvas: Canvas, items: Sequence[T], chosen: int, scene: Scene) -> None:
        raise NotImplementedError

    def neighbour(self, index: int, dx: int, dy: int) -> int:
        """Where an arrow leads."""
        return index + dx + dy

    def clickable(self, canvas: Canvas, item: T, scene: Scene) -> None:
        again = scene.locked and self.id_of(item) == self._selected
        scene.hotspot(canvas, lambda clicked: self._click(item, again, clicked))

    def _draw_items(self, canvas: Canvas, items: Sequence[T], scene: Scene) -> None:
        self._page = 10
        self.draw_all(canvas, items, self._index, scene)

    def scroll_by(self, rows: int, scene: Scene) -> None:
        Pane.scroll_by(self, rows, scene)

    def _arrow(self, names: str, dx: int, dy: int) -> KeyBinding:
        def move(scene: Scene) -> None:
            if items := self.shown(scene):
                index = self._find(items)
                self._move(scene, self.neighbour(index, dx, dy) - index)

        return KeyBinding(names, "move", move, "←↑↓→" if dy < 0 else "")

    def keys(self, scene: Scene) -> Sequence[KeyBinding]:
        keys = super().keys(scene)
        if self.typing:
            return keys
        arrows = [self._arrow(names, *step) for names, step in DIRECTIONS.items()]
        return [*arrows, *(key for key in keys if key.names not in DIRECTIONS)]
