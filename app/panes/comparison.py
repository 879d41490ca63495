"""The Comparison modal: two things in two columns, with their differences marked."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span
from app.canvas.cells import BOLD
from app.canvas.text import wrap
from app.panes.lists import ListPane
from app.panes.pane import Element, Modal, ModalKind, Scene

MAX_LINES = 4


class Pair(NamedTuple):
    name: str
    first: str
    second: str


def pairs_of(first: Mapping[str, str], second: Mapping[str, str]) -> list[Pair]:
    return [
        Pair(name.replace("_", " "), first.get(name, words.UNKNOWN), second.get(name, words.UNKNOWN))
        for name in {**first, **second}
    ]


class Comparison(ListPane[Pair]):
    noun = "field"
    header_height = 2

    def __init__(self, first: Element, second: Element) -> None:
        super().__init__()
        self.names = (first.name, second.name)
        self._pairs = pairs_of(first.facts, second.facts)
        self._side = 1

    def items(self, scene: Scene) -> Sequence[Pair]:
        return self._pairs

    def id_of(self, item: Pair) -> str:
        return item.name

    def name_of(self, item: Pair) -> str:
        return item.name

    def filters(self, scene: Scene) -> dict[str, Callable[[Pair], object]]:
        return {"differences": lambda pair: pair.first != pair.second}

    def _columns(self, canvas: Canvas) -> tuple[Canvas, Canvas, Canvas]:
        names = min(canvas.width // 4, 22)
        self._side = (canvas.width - names - 4) // 2
        return (
            canvas.part(0, 0, names),
            canvas.part(names + 1, 0, self._side),
            canvas.part(canvas.width - self._side),
        )

    def draw_header(self, canvas: Canvas, scene: Scene) -> None:
        for column, name in zip(self._columns(canvas)[1:], self.names, strict=True):
            column.line(0, Span(name, inks.ROSE_BRIGHT, BOLD))
        canvas.rule(1)

    def height_of(self, item: Pair, scene: Scene) -> int:
        return min(max(len(wrap(item.first, self._side)), len(wrap(item.second, self._side)), 1), MAX_LINES)

    def draw_item(self, canvas: Canvas, item: Pair, scene: Scene) -> None:
        names, first, second = self._columns(canvas)
        differs = item.first != item.second
        names.line(0, Span(item.name, inks.LABEL))
        first.prose(0, item.first, inks.BRIGHT if differs else inks.LABEL)
        second.prose(0, item.second, inks.BRIGHT if differs else inks.LABEL)
        canvas.put(
            second.left - canvas.left - 2, 0, "≠" if differs else "│", inks.WARNING if differs else inks.GHOST
        )


def comparison(first: Element, second: Element, title: str = "Compare") -> Modal:
    return Modal.of(title, lambda: Comparison(first, second), ModalKind.COMPARISON)
