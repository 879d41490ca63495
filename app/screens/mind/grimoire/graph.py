"""How entries bear on each other: one entry's neighbours as a picture, and the causal graph to walk."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Final, NamedTuple

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span, label
from app.canvas.cells import BOLD
from app.canvas.inks import Ink
from app.panes.graphs import GraphPane
from app.panes.lists import PAGE
from app.panes.pane import Modal, ModalKind, Scene
from app.screens.mind.grimoire.known import RELATION_INKS, EntryCache, KnownEntry
from app.screens.mind.tree import TreeRow, draw_tree
from app.widgets.graph import GraphEdge, Node
from app.widgets.memo import DerivedValue

GRAPH_NODES: Final = 24
FIRM_EVIDENCE: Final = 6  # a link with this much is drawn solid


class Neighbour(NamedTuple):
    known: KnownEntry
    relation: str
    evidence: int
    inward: bool  # it points at the entry


Web = dict[str, list[Neighbour]]


def neighbours_of(entries: Sequence[KnownEntry]) -> Web:
    """Each entry's neighbours, both ways, the best evidenced first."""
    by_id = {known.id: known for known in entries}
    web: Web = defaultdict(list)
    for known in entries:
        for edge in known.entry.edges if known.entry else ():
            if edge.to in by_id and edge.to != known.id:
                web[known.id].append(Neighbour(by_id[edge.to], edge.relation, edge.evidence, False))
                web[edge.to].append(Neighbour(known, edge.relation, edge.evidence, True))
    return {name: sorted(near, key=lambda n: -n.evidence) for name, near in web.items()}


def _relation_ink(neighbour: Neighbour) -> Ink:
    return RELATION_INKS.get(neighbour.relation, inks.ROSE)


def _twig(depth: int, neighbour: Neighbour) -> TreeRow:
    known, ink = neighbour.known, _relation_ink(neighbour)
    relation = Span(f" {'←' if neighbour.inward else '→'} {words.word(neighbour.relation):<11}", ink)
    title = Span(known.title, inks.TEXT if depth == 1 else inks.LABEL)
    thread = inks.fade(ink, 0.2 * depth)
    return TreeRow(depth, known.glyph, title, thread, [relation], neighbour.evidence < FIRM_EVIDENCE)


def draw_neighbours(canvas: Canvas, known: KnownEntry, web: Web) -> None:
    """Draws an entry's neighbours, and theirs for as long as there are rows."""
    near = list({n.known.id: n for n in web.get(known.id, ())}.values())[: canvas.height - 1]
    drawn, spare = {known.id, *(n.known.id for n in near)}, canvas.height - 1 - len(near)
    twigs = [TreeRow(0, known.glyph, Span(known.title, inks.BRIGHT), inks.ROSE)]
    for place, neighbour in enumerate(near):
        further = {n.known.id: n for n in web.get(neighbour.known.id, ()) if n.known.id not in drawn}
        kept = list(further.values())[: -(-spare // (len(near) - place))]
        drawn |= {n.known.id for n in kept}
        spare -= len(kept)
        twigs += [_twig(1, neighbour), *(_twig(2, n) for n in kept)]
    draw_tree(canvas, twigs)


def _around(start: str, entries: Sequence[KnownEntry]) -> tuple[list[Node], list[GraphEdge]]:
    """The graph outward from one entry, and on through the best connected when its links run out."""
    web, by_id = neighbours_of(entries), {known.id: known for known in entries}
    seeds = [start] * (start in by_id) + sorted(web, key=lambda name: -len(web[name]))
    chosen: dict[str, None] = {}
    for seed in seeds:
        queue = [seed]
        while queue and len(chosen) < GRAPH_NODES:
            if (name := queue.pop(0)) not in chosen:
                chosen[name] = None
                # Episodes are many and alike, so only the first entry's are shown.
                queue += [n.known.id for n in web.get(name, ()) if name == start or n.known.kind != "episode"]
    nodes = [
        Node(k.id, k.title, k.glyph.text, k.ink, k.confidence or 0, k.kind, ringed=k.id == start)
        for k in (by_id[name] for name in chosen)
    ]
    edges = [
        GraphEdge(
            name, n.known.id, min(0.4 + n.evidence / FIRM_EVIDENCE / 2, 1), inks.fade(_relation_ink(n), 0.3)
        )
        for name in chosen
        for n in web.get(name, ())
        if not n.inward and n.known.id in chosen
    ]
    return nodes, edges


def _from_events(entries: Sequence[KnownEntry]) -> tuple[list[Node], list[GraphEdge]]:
    """The graph from events, which link variables: a causal entry stands between cause and effect."""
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
            edges += [GraphEdge(cause, known.id, strength), GraphEdge(known.id, effect, strength)]
    return list(nodes.values()), edges


class CausalGraph(GraphPane):
    empty = "It has told of no links between what it knows."

    def __init__(self, start: str, limit: int, opens: Callable[[str], Modal]) -> None:
        super().__init__(start)
        self._limit, self._opens, self._shelf = limit, opens, EntryCache()
        self._known: dict[str, KnownEntry] = {}

        def build(entries: Sequence[KnownEntry]) -> tuple[list[Node], list[GraphEdge]]:
            self._known = {known.id: known for known in entries}
            return _from_events(entries) if self._shelf.overheard else _around(start, entries)

        self._built = DerivedValue(build)

    def graph(self, scene: Scene) -> tuple[Sequence[Node], Sequence[GraphEdge]]:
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
