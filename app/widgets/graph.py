"""A force graph that never quite rests."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Final

import numpy as np
from numpy.typing import NDArray

from app.canvas import inks
from app.canvas.canvas import Canvas
from app.canvas.cells import BOLD
from app.canvas.dots import ACROSS, DOWN, Dots
from app.canvas.inks import Ink
from app.canvas.text import fit, width_of
from app.widgets.context import WidgetContext
from app.widgets.forces import Forces
from app.widgets.traces import Floats

CLUSTER_OVER: Final = 500
SETTLING_STEPS: Final = 40
STEP_SECONDS: Final = 0.25
LABEL_WIDTH: Final = 20
MAX_LABELS: Final = 40
_HALO_ANGLES: Final = np.linspace(0, 2 * np.pi, 14, endpoint=False)


class _Holds(IntEnum):
    """What a label would hide in a cell."""

    NOTHING = 0
    ORDINARY = 1
    MARKED = 2  # a ringed or chosen node, or its label


@dataclass(frozen=True)
class Node:
    id: str
    label: str = ""
    glyph: str = "●"
    ink: Ink = inks.ROSE
    weight: float = 0.5  # the heaviest get their labels first, and stay apart in a crowd
    group: str = ""  # in a crowd, the light ones of a group are drawn as one
    ringed: bool = False  # named even where that hides a neighbour
    sinks: bool = False  # the dead
    halo: float = 0.0  # the radius of a glow round it, in dots


@dataclass(frozen=True)
class GraphEdge:
    source: str
    target: str
    strength: float = 0.5  # the weaker, the more dotted
    ink: Ink = inks.ROSE_DIM


def clustered(
    nodes: Sequence[Node], edges: Sequence[GraphEdge]
) -> tuple[Sequence[Node], Sequence[GraphEdge]]:
    if len(nodes) <= CLUSTER_OVER:
        return nodes, edges
    ranked = sorted(nodes, key=lambda node: (not node.ringed, -node.weight))
    kept, groups = ranked[: CLUSTER_OVER * 4 // 5], defaultdict[str, list[Node]](list)
    for node in ranked[len(kept) :]:
        crowded = node.group not in groups and len(kept) + len(groups) >= CLUSTER_OVER - 1
        groups["others" if crowded else node.group].append(node)
    home = {node.id: f"group:{name}" for name, members in groups.items() for node in members}
    kept += [
        Node(f"group:{name}", f"{len(members):,} more {name}".strip(), "◍", members[0].ink, 1.0)
        for name, members in groups.items()
    ]
    moved = (
        replace(e, source=home.get(e.source, e.source), target=home.get(e.target, e.target)) for e in edges
    )
    return kept, list({(e.source, e.target): e for e in moved if e.source != e.target}.values())


class ForceGraph:
    """A graph laid out by forces. It keeps its nodes' places, so keep one for as long as it is shown."""

    def __init__(self) -> None:
        self.nodes: Sequence[Node] = ()
        self.places: dict[str, tuple[int, int]] = {}  # the cell of each node, as last drawn
        self._given: object = None
        self._edges: list[tuple[int, int, GraphEdge]] = []
        self._index: dict[str, int] = {}
        self._forces = Forces()
        self._step = -1

    def show(self, nodes: Sequence[Node], edges: Sequence[GraphEdge]) -> None:
        if (nodes, edges) == self._given:
            return
        self._given = (nodes, edges)
        self.nodes, edges = clustered(nodes, edges)
        index = {node.id: place for place, node in enumerate(self.nodes)}
        fresh = len(index.keys() - self._index.keys()) > len(index) // 2
        self._index = index
        self._edges = [
            (index[e.source], index[e.target], e) for e in edges if e.source in index and e.target in index
        ]
        springs = [(first, second, edge.strength) for first, second, edge in self._edges]
        self._forces.set([node.id for node in self.nodes], springs, [node.sinks for node in self.nodes])
        for _ in range(SETTLING_STEPS if fresh else 0):
            self._forces.step(jitter=False)

    def draw(
        self, canvas: Canvas, context: WidgetContext, cursor: str | None = None, zoom: float = 1.0
    ) -> None:
        """Draw the graph. Zoomed in, the view centres on the cursor."""
        well = self._index.get(cursor or "")
        if (
            not context.still
            and context.live
            and (step := context.every(STEP_SECONDS / context.speed)) != self._step
        ):
            self._step = step
            self._forces.step(well)
        dots, points = Dots(canvas), self._forces.spread()
        centre = points[well] * (1 - 1 / zoom) if well is not None else 0
        half = np.array([dots.width / 2 - 3 * ACROSS, dots.height / 2 - DOWN / 2 - 1])
        xs, ys = ((points - centre) * zoom * half + [dots.width / 2, dots.height / 2]).T
        for every, least, most in ((6, -np.inf, 0.35), (3, 0.35, 0.7), (2, 0.7, np.inf)):
            self._draw_edges(dots, xs, ys, [e for e in self._edges if least <= e[2].strength < most], every)
        touching = [(a, b, replace(e, ink=inks.ROSE)) for a, b, e in self._edges if well in (a, b)]
        self._draw_edges(dots, xs, ys, touching, 1)
        self._draw_halos(dots, xs, ys)
        dots.flush()
        cells = zip((xs // ACROSS).astype(int).tolist(), (ys // DOWN).astype(int).tolist(), strict=True)
        self.places = dict(zip(self._index, cells, strict=False))
        self._draw_nodes(canvas, cursor)

    @staticmethod
    def _draw_edges(
        dots: Dots, xs: Floats, ys: Floats, edges: Sequence[tuple[int, int, GraphEdge]], every: int
    ) -> None:
        if edges:
            first, second, colours = np.array([(a, b, edge.ink) for a, b, edge in edges]).T
            dots.segments(xs[first], ys[first], xs[second], ys[second], colours, every)

    def _draw_halos(self, dots: Dots, xs: Floats, ys: Floats) -> None:
        glowing = [
            (n, node.halo, inks.fade(node.ink, 0.55)) for n, node in enumerate(self.nodes) if node.halo > 2
        ]
        if glowing:
            which, radii, shades = np.array(glowing).T[:, :, None]
            at, angles = which.astype(int), _HALO_ANGLES + self._step % 3600 * 0.03
            # Round the middle of the node's cell, where its glyph is.
            x, y = xs[at] // ACROSS * ACROSS + 0.5, ys[at] // DOWN * DOWN + 1.5
            dots.plot(x + radii * np.cos(angles), y + radii * np.sin(angles), shades.astype(int))

    def _draw_nodes(self, canvas: Canvas, cursor: str | None) -> None:
        taken = np.full((canvas.height, canvas.width), _Holds.NOTHING, np.uint8)
        ranked = sorted(self.nodes, key=lambda node: (node.id != cursor, not node.ringed, -node.weight))
        seen = [
            (n, *self.places[n.id]) for n in ranked if canvas.region.reset_offset.contains(*self.places[n.id])
        ]
        for node, x, y in reversed(seen):
            if marked := node.ringed or node.id == cursor:
                canvas.text(x - 1, y, "[ ]" if node.id == cursor else "( )", inks.BONE)
            canvas.put(x, y, node.glyph, node.ink)
            taken[y, max(x - 1, 0) : x + 2] = _Holds.MARKED if marked else _Holds.ORDINARY
        for node, x, y in seen[: min(MAX_LABELS, canvas.width * canvas.height // 70 + 1)]:
            text, chosen = fit(node.label, LABEL_WIDTH), node.id == cursor
            width, marked = width_of(text), chosen or node.ringed
            covers = _Holds.MARKED if chosen else _Holds.ORDINARY if marked else _Holds.NOTHING
            if spot := _label_spot(taken, x, y, width, covers):
                left, row = spot
                canvas.text(left, row, text, inks.BRIGHT if marked else inks.LABEL, BOLD * chosen)
                padded = taken[row, max(left - 1, 0) : left + width + 1]
                np.maximum(padded, np.uint8(_Holds.MARKED if marked else _Holds.ORDINARY), out=padded)


def _label_spot(
    taken: NDArray[np.uint8], x: int, y: int, width: int, covers: _Holds
) -> tuple[int, int] | None:
    """Find room beside a node for its label. One that must be named also tries above and below."""
    rows, columns = taken.shape
    spots = [(x + 2, y), (x - 1 - width, y)]
    if covers:
        middle = min(max(x - width // 2, 0), columns - width)
        spots += [(middle, y - 1), (middle, y + 1)]
    best, least = None, covers + 1
    for left, row in spots:
        if 0 <= left <= columns - width and 0 <= row < rows:
            if (held := taken[row, left : left + width].max(initial=0)) < least:
                best, least = (left, row), held
            if not least:
                break
    return best
