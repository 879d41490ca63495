"""A force graph to walk with the arrows: the Graph modal, and any pane like it."""

import math
from collections.abc import Sequence
from functools import partial
from typing import ClassVar, Final

from app.canvas import inks
from app.canvas.canvas import Canvas, Span
from app.panes.pane import DIRECTIONS, Element, KeyBinding, Modal, Pane, Scene, Unavailable
from app.widgets.graph import ForceGraph, GraphEdge, Node

ZOOMS: Final = (1.0, 2.0, 4.0)


class GraphPane(Pane):
    """A graph with a cursor. A subclass gives `graph`, and what a node says and opens."""

    empty: ClassVar[str] = "Nothing to draw yet."

    def __init__(self, cursor: str | None = None) -> None:
        self.cursor = cursor
        self._graph = ForceGraph()
        self._zoom = 0

    def graph(self, scene: Scene) -> tuple[Sequence[Node], Sequence[GraphEdge]]:
        raise NotImplementedError

    def caption(self, node: Node, scene: Scene) -> Sequence[Span]:
        """A line about the node under the cursor."""
        return [Span(node.label, inks.BRIGHT)]

    def opens(self, node: Node, scene: Scene) -> Modal | None:
        return None

    def _node(self) -> Node | None:
        nodes = self._graph.nodes
        found = next((node for node in nodes if node.id == self.cursor), None)
        found = found or max(nodes, key=lambda node: (node.ringed, node.weight), default=None)
        self.cursor = found.id if found else self.cursor
        return found

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        self._graph.show(*self.graph(scene))
        if (node := self._node()) is None:
            raise Unavailable(self.empty)
        field = canvas.part(height=canvas.height - 1)
        self._graph.draw(
            field, scene, node.id if scene.locked else None, ZOOMS[self._zoom] if scene.locked else 1
        )
        for node_id, (x, y) in self._graph.places.items():
            scene.hotspot(field.part(x - 1, y, 3, 1), partial(self._click, node_id))
        for each in self._graph.nodes if scene.spectral else ():
            if each.sinks:
                x, y = self._graph.places[each.id]
                field.part(x - 1, y, 3, 1).tint(inks.DREAM_DIM)
        if scene.locked:
            canvas.line(canvas.height - 1, *self.caption(node, scene))
            scene.footnote = (*scene.footnote, Span(f"zoom {ZOOMS[self._zoom]:g}×", inks.LABEL))

    def _click(self, node_id: str, scene: Scene) -> None:
        again, self.cursor = node_id == self.cursor, node_id
        if again:
            self._open(scene)

    def _move(self, dx: int, dy: int, _: Scene) -> None:
        """Moves the cursor to the nearest node that way. The view pans with it."""
        if (here := self._graph.places.get(self.cursor or "")) is None:
            return

        def cost(place: tuple[int, int]) -> float:
            x, y = place[0] - here[0], 2 * (place[1] - here[1])
            ahead, aside = x * dx + y * dy, abs(x * dy) + abs(y * dx)
            return ahead + 2 * aside if ahead > 0 else math.inf

        nearest, place = min(self._graph.places.items(), key=lambda entry: cost(entry[1]))
        if cost(place) < math.inf:
            self.cursor = nearest

    def _next(self, _: Scene) -> None:
        ids = [node.id for node in self._graph.nodes]
        if self.cursor in ids:
            self.cursor = ids[(ids.index(self.cursor) + 1) % len(ids)]

    def _next_zoom(self, _: Scene) -> None:
        self._zoom = (self._zoom + 1) % len(ZOOMS)

    def _open(self, scene: Scene) -> None:
        if (node := self._node()) and (modal := self.opens(node, scene)):
            scene.actions.open(modal)

    def keys(self, scene: Scene) -> Sequence[KeyBinding]:
        moves = (
            KeyBinding(names, "node", partial(self._move, *step), "←↑↓→" if step == (0, -1) else "")
            for names, step in DIRECTIONS.items()
        )
        return (
            *moves,
            KeyBinding("enter", "open", self._open),
            KeyBinding("z", "zoom", self._next_zoom),
            KeyBinding("n", "next", self._next),
        )

    def element(self, scene: Scene) -> Element | None:
        if (node := self._node()) is None:
            return None
        return Element(node.label, {"about": "".join(span.text for span in self.caption(node, scene))})
