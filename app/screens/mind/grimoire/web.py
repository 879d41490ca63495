"""How entries bear on each other: one entry's neighbours as a picture, and the causal graph to walk."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Final, NamedTuple

import numpy as np

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span, label
from app.canvas.cells import BOLD
from app.canvas.dots import ACROSS, DOWN, Dots
from app.canvas.text import fit, width_of
from app.panes.graphs import GraphPane
from app.panes.lists import PAGE
from app.panes.scene import Scene
from app.panes.specs import Modal, ModalKind
from app.screens.mind.grimoire.known import RELATION_INKS, Known, Shelf
from app.screens.mind.signs import Derived
from app.widgets.graph import Edge, Node

GRAPH_NODES: Final = 24
FIRM_EVIDENCE: Final = 6  # a link with this much is drawn solid


class Neighbour(NamedTuple):
    known: Known
    relation: str
    evidence: int
    inward: bool  # it points at the entry


Web = dict[str, list[Neighbour]]


def weave(entries: Sequence[Known]) -> Web:
    """Each entry's neighbours, both ways, the best evidenced first."""
    by_id = {known.id: known for known in entries}
    web: Web = defaultdict(list)
    for known in entries:
        for edge in known.entry.edges if known.entry else ():
            if edge.to in by_id and edge.to != known.id:
                web[known.id].append(Neighbour(by_id[edge.to], edge.relation, edge.evidence, False))
                web[edge.to].append(Neighbour(known, edge.relation, edge.evidence, True))
    return {name: sorted(near, key=lambda n: -n.evidence) for name, near in web.items()}


def draw_neighbours(canvas: Canvas, known: Known, near: Sequence[Neighbour]) -> None:
    """What leads to it on the left, what it leads to on the right, and a thread to each."""
    rows = canvas.height - 1
    middle, reach = canvas.width // 2, max(canvas.width // 7, 4)
    ordered = sorted(near[: 2 * rows], key=lambda neighbour: not neighbour.inward)
    split = min(max(sum(n.inward for n in ordered), len(ordered) // 3, len(ordered) - rows), rows)
    dots, along = Dots(canvas.part(height=rows)), np.linspace(0, 1, 4 * reach)
    centre = (rows - 1) // 2
    for side, group in ((-1, ordered[:split]), (1, ordered[split:])):
        gap = min(rows // max(len(group), 1), 3)
        for place, (other, relation, evidence, _) in enumerate(group):
            y = max(centre - gap * (len(group) - 1) // 2, 0) + gap * place
            bend = (1 - np.cos(along * math.pi)) / 2
            xs = (middle + side * (1.5 + along * (reach - 3))) * ACROSS + 0.5
            ys = (centre + (y - centre) * bend) * DOWN + 1.5
            ink = inks.fade(RELATION_INKS.get(relation, inks.ROSE), 0.1 if evidence >= FIRM_EVIDENCE else 0.4)
            dots.path(xs, ys, ink)
            x, title = middle + side * reach, fit(other.title, max(middle - reach - 2, 1))
            canvas.spans(x, y, [other.glyph])
            canvas.text(x + 2 if side > 0 else x - 1 - width_of(title), y, title, inks.TEXT)
    dots.flush()
    canvas.spans(middle - 1, centre, [Span("(", inks.BONE), known.glyph, Span(")", inks.BONE)])
    used = dict.fromkeys(neighbour.relation for neighbour in ordered)
    legend = (Span(f" ━ {words.word(name)} ", RELATION_INKS.get(name, inks.ROSE)) for name in used)
    canvas.line(rows, *legend, align="centre")


def _around(start: str, entries: Sequence[Known]) -> tuple[list[Node], list[Edge]]:
    """Outward from one entry, and on through the best connected when its own links run out."""
    web, by_id = weave(entries), {known.id: known for known in entries}
    seeds = [start] * (start in by_id) + sorted(web, key=lambda name: -len(web[name]))
    chosen: dict[str, None] = {}
    for seed in seeds:
        queue = [seed]
        while queue and len(chosen) < GRAPH_NODES:
            if (name := queue.pop(0)) not in chosen:
                chosen[name] = None
                queue += [neighbour.known.id for neighbour in web.get(name, ())]
    nodes = [
        Node(k.id, k.title, k.glyph.text, k.ink, k.confidence or 0, k.kind, ringed=k.id == start)
        for k in (by_id[name] for name in chosen)
    ]
    edges = [
        Edge(name, n.known.id, min(n.evidence / FIRM_EVIDENCE, 1), inks.fade(_relation_ink(n), 0.45))
        for name in chosen
        for n in web.get(name, ())
        if not n.inward and n.known.id in chosen
    ]
    return nodes, edges


def _relation_ink(neighbour: Neighbour) -> int:
    return RELATION_INKS.get(neighbour.relation, inks.ROSE)


def _overheard(entries: Sequence[Known]) -> tuple[list[Node], list[Edge]]:
    """Events link variables, not entries: each causal entry stands between its cause and its effect."""
    nodes: dict[str, Node] = {}
    edges = []
    for known in entries:
        heard = known.heard
        if heard and heard.from_variable and heard.to_variable and len(nodes) + 3 <= GRAPH_NODES:
            cause, effect = f"variable:{heard.from_variable}", f"variable:{heard.to_variable}"
            nodes[cause] = Node(cause, words.word(heard.from_variable), ink=inks.COOL, weight=1)
            nodes[effect] = Node(effect, words.word(heard.to_variable), ink=inks.ROSE, weight=1)
            nodes[known.id] = Node(known.id, known.title, "→", inks.BONE_DIM, 0)
            strength = known.confidence or 0
            edges += [Edge(cause, known.id, strength), Edge(known.id, effect, strength)]
    return list(nodes.values()), edges


class CausalGraph(GraphPane):
    empty = "It has told of no links between what it knows."

    def __init__(self, start: str, limit: int, opens: Callable[[str], Modal]) -> None:
        super().__init__(start)
        self._limit, self._opens, self._shelf = limit, opens, Shelf()
        self._known: dict[str, Known] = {}

        def build(entries: Sequence[Known]) -> tuple[list[Node], list[Edge]]:
            self._known = {known.id: known for known in entries}
            return _overheard(entries) if self._shelf.overheard else _around(start, entries)

        self._built = Derived(build)

    def graph(self, scene: Scene) -> tuple[Sequence[Node], Sequence[Edge]]:
        return self._built(self._shelf.read(scene, self._limit))

    def caption(self, node: Node, scene: Scene) -> Sequence[Span]:
        if (known := self._known.get(node.id)) is None:
            return [Span(node.label, inks.BRIGHT)]
        about = f"  {known.kind} · {words.percent(known.confidence)}"
        return [known.glyph, Span(f" {known.title}", inks.BRIGHT, BOLD), label(about)]

    def opens(self, node: Node, scene: Scene) -> Modal | None:
        return self._opens(node.id) if node.id in self._known else None


def graph_modal(start: str, opens: Callable[[str], Modal], limit: int = PAGE) -> Modal:
    return Modal.of("Causal graph", lambda: CausalGraph(start, limit, opens), ModalKind.GRAPH)
