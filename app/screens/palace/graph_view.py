"""The causal web: the rooms as a force graph, with the cursor as a gravity well."""

from collections import defaultdict
from collections.abc import Callable
from functools import partial
from typing import Final
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from app.canvas import inks
from app.canvas.canvas import Canvas
from app.canvas.cells import BOLD, DECAYS, INK_SHIFT, PAPER_SHIFT
from app.canvas.dots import ACROSS, DOWN, Dots
from app.canvas.text import fit, width_of
from app.panes.pane import Scene
from app.screens.palace import rooms
from app.screens.palace.plan import FloorPlan
from app.screens.palace.plan_updater import PalaceCondition
from app.screens.palace.rooms import Corridor
from app.widgets.traces import Floats
from golem.extension.grimoire import Entry

Points = NDArray[np.complex128]  # in a disc of radius about 1

MAX_NODES: Final = 500
MAX_EDGES: Final = 1200
ITERATIONS: Final = 20
STEP_SECONDS: Final = 0.25
SETTLING_FRAMES: Final = 12
CURATING_SECONDS: Final = 4.0
FIELD_CELLS: Final = 40
MAX_NEIGHBOUR_LABELS: Final = 8
# The gap between dots, the ink, and how hard it pulls.
_THREADS: Final = {
    Corridor.DEAD: (4, inks.fade(inks.ASH, 0.6), 0.5),
    Corridor.WEAK: (4, inks.ROSE_EMBER, 0.5),
    Corridor.MEDIUM: (2, inks.fade(inks.ROSE_DIM, 0.25), 0.8),
    Corridor.STRONG: (1, inks.ROSE_DIM, 1.0),
    Corridor.CONTRADICTS: (2, inks.ALARM, 0.2),
}
_ALONG: Final = np.linspace(-1.3, 1.3, FIELD_CELLS, dtype=np.float32)
# Nodes in one matrix product. For more, BLAS wakes its threads, and spins while their cores are busy.
_BLOCK: Final = 125


class Springs:
    """A force layout: links pull, crowds push, and each domain drifts toward a quarter of its own."""

    def __init__(self, points: Points, homes: Points, ends: NDArray[np.intp], pulls: NDArray[np.float64]):
        self.points, self._homes, self._ends = points, homes, ends
        links = np.bincount(ends.ravel(), minlength=len(points))
        self._pulls = 0.02 * pulls / np.sqrt(np.maximum(links[ends].max(0, initial=1), 1))
        self._rest = 0.05 + 0.9 / np.sqrt(len(points))

    def _crowding(self) -> Points:
        """The push away from crowds: downhill on a blurred map of the nodes, made once a frame."""
        count = len(self.points)
        places = np.full((2, -(-count // _BLOCK) * _BLOCK), np.inf, np.float32)  # the spare ones are nowhere
        places[:, :count] = np.clip([self.points.real, self.points.imag], -1.23, 1.23)
        # The floor keeps denormal numbers, which are slow, out of the products.
        falloff = np.maximum(-(((places.reshape(2, -1, _BLOCK, 1) - _ALONG) / 0.09) ** 2), -20)
        across, down = np.exp(falloff)
        density = (down.transpose(0, 2, 1) @ across).sum(0) / count
        slopes = np.array(np.gradient(density))[:, None]
        push_down, push_across = np.einsum("sbnc,bnc->sbn", down @ slopes, across).reshape(2, -1)[:, :count]
        pushed: Points = -0.03 * (push_across + 1j * push_down)
        return pushed

    def run(self, well: int | None, seconds: float, unrest: float) -> None:
        points, (first, second), count = self.points, self._ends, len(self.points)
        sway = np.exp(1j * (seconds * 0.12 + np.arange(count) * 2.4)) * 0.00004 * unrest
        steady = self._crowding() + sway + 0.0012 * self._homes
        if well is not None:
            toward = points[well] - points
            steady += 0.003 * toward * np.exp(-((np.abs(toward) / 0.3) ** 2))
        for _ in range(ITERATIONS):
            between = points[second] - points[first]
            pull = between * (self._pulls * (1 - self._rest / (np.abs(between) + 0.02)))
            points = points * 0.9984 + steady
            np.add.at(points, first, pull)
            np.subtract.at(points, second, pull)
        self.points = points


def _nearest_by_links(plan: FloorPlan, here: str) -> list[Entry]:
    """All of a small palace; of a large one, what is fewest corridors away, then what is newest."""
    chosen = {here: plan.entries[here]}
    queue = [here]
    for room in queue:
        for other, _, _ in plan.doors.get(room, ()):
            if other not in chosen and len(chosen) < MAX_NODES:
                chosen[other] = plan.entries[other]
                queue.append(other)
    for entry in plan.entries.values():
        if len(chosen) >= MAX_NODES:
            break
        if entry.id not in plan.gone:
            chosen.setdefault(entry.id, entry)
    return [entry for entry in chosen.values() if entry.id in plan.places]


class GraphView:
    def __init__(self) -> None:
        self.nodes: list[Entry] = []
        self._index: dict[str, int] = {}
        self._cells = np.zeros(0, np.complex128)
        self._edition = self._step = -1
        self._settling = 0
        self._springs: Springs
        self._curated_at = -CURATING_SECONDS

    def _gather(self, plan: FloorPlan, here: str, now: float) -> None:
        known = dict(zip(self._index, self._springs.points, strict=True)) if self.nodes else {}
        self._curated_at = now if known and plan.edition != self._edition else self._curated_at
        self._edition, self.nodes = plan.edition, _nearest_by_links(plan, here)
        index = self._index = {entry.id: number for number, entry in enumerate(self.nodes)}
        self._settling = SETTLING_FRAMES if len(index.keys() - known.keys()) > len(index) // 2 else 0
        links = [
            (index[entry.id], index[edge.to], rooms.corridor_of(edge, entry))
            for entry in self.nodes
            for edge in entry.edges
            if edge.to in index and edge.to != entry.id
        ]
        table = np.array(links[:MAX_EDGES], np.intp).reshape(-1, 3)
        self._ends, self._styles = table[:, :2].T.copy(), table[:, 2]
        self._domains = sorted({entry.domain for entry in self.nodes})
        self._wings = np.array([self._domains.index(entry.domain) for entry in self.nodes])
        arcs = np.sqrt(np.bincount(self._wings))
        homes = (np.exp(2j * np.pi * (np.cumsum(arcs) - arcs / 2) / arcs.sum()) * (len(arcs) > 1))[
            self._wings
        ]
        seeds = np.array([crc32(entry.id.encode()) for entry in self.nodes])
        start = 0.7 * homes + 0.25 * np.sqrt(seeds % 97 / 97) * np.exp(1j * (seeds % 628 / 100))
        points = np.array([known.get(e.id, at) for e, at in zip(self.nodes, start, strict=True)])
        pulls = np.array([_THREADS[style][2] for style in Corridor])[self._styles]
        self._springs = Springs(points, homes, self._ends, pulls)
        self._sureness = np.array([entry.confidence for entry in self.nodes])
        self._looks = np.array([_node_look(entry) for entry in self.nodes], np.uint64)

    def beside(self, room: str, dx: int, dy: int) -> str:
        if room not in self._index or len(self._cells) != len(self.nodes):
            return room
        ahead = (self._cells - self._cells[self._index[room]]) / complex(dx, dy)
        cost = np.where(ahead.real > 0.01, ahead.real + 2.5 * np.abs(ahead.imag), np.inf)
        return self.nodes[int(cost.argmin())].id if np.isfinite(cost.min()) else room

    def _advance(self, scene: Scene, well: int) -> None:
        if self._settling:
            for _ in range(self._settling if scene.still else 1):
                self._springs.run(None, 0, 0)
                self._settling -= 1
            scene.again_in(STEP_SECONDS / 2)
        elif not scene.still and (step := scene.every(STEP_SECONDS / scene.speed)) != self._step:
            self._step = step
            unrest = 8 if scene.now - self._curated_at < CURATING_SECONDS else 1
            self._springs.run(well, step * STEP_SECONDS % 1e5, unrest)

    def draw(
        self,
        canvas: Canvas,
        scene: Scene,
        plan: FloorPlan,
        condition: PalaceCondition,
        here: str,
        go: Callable[[str, Scene], object],
    ) -> None:
        if plan.edition != self._edition or here not in self._index:
            self._gather(plan, here, scene.now)
        well = self._index[here]
        self._advance(scene, well)
        dots, points = Dots(canvas), self._springs.points
        xs, ys = _spread(points.real, canvas.width - 6) + 3, _spread(points.imag, canvas.height - 3) + 2
        # Whole cells, so that a thread is sent again only when its node has moved to another.
        columns, rows = xs.astype(np.intp), ys.astype(np.intp)
        self._cells = xs + 2j * ys
        lit = self._sureness >= condition.dark_below
        if condition.only is not None:
            lit &= [entry.id in condition.only for entry in self.nodes]
        self._draw_threads(
            dots, columns.astype(float) * ACROSS + 0.5, rows.astype(float) * DOWN + 1.5, lit, well
        )
        dots.flush(DECAYS)
        inside = lit & (columns >= 0) & (columns < canvas.width) & (rows >= 0) & (rows < canvas.height)
        paper = np.uint64(canvas.paper << PAPER_SHIFT)
        canvas.cells[rows[inside], columns[inside]] = self._looks[inside] | paper
        self._draw_names(canvas, scene, columns, rows, well, go)

    def _draw_threads(self, dots: Dots, xs: Floats, ys: Floats, lit: NDArray[np.bool_], well: int) -> None:
        first, second = self._ends
        shown, touching = lit[first] & lit[second], (first == well) | (second == well)
        threads = [(shown & (self._styles == style), *_THREADS[style][:2]) for style in Corridor]
        for chosen, every, ink in (*threads, (touching, 1, inks.BONE)):
            if chosen.any():
                start, end = first[chosen], second[chosen]
                dots.segments(xs[start], ys[start], xs[end], ys[end], ink, every)

    def _draw_names(
        self,
        canvas: Canvas,
        scene: Scene,
        columns: NDArray[np.intp],
        rows: NDArray[np.intp],
        well: int,
        go: Callable[[str, Scene], object],
    ) -> None:
        taken: defaultdict[int, set[int]] = defaultdict(set)  # the columns of each row

        def write(x: int, y: int, text: str, ink: inks.Ink, marks: int = 0) -> bool:
            width = width_of(text)
            x, y = max(min(x, canvas.width - width), 0), min(max(y, 0), canvas.height - 1)
            if not taken[y].isdisjoint(range(x, x + width)):
                return False
            taken[y].update(range(x - 1, canvas.text(x, y, text, ink, marks) + 1))
            return True

        first, second = self._ends
        near = dict.fromkeys([well, *second[first == well].tolist(), *first[second == well].tolist()])
        for node in list(near)[: MAX_NEIGHBOUR_LABELS + 1]:
            entry, x, y = self.nodes[node], int(columns[node]), int(rows[node])
            glyph = rooms.shape_of(entry).value
            glyph, title = (
                (f"[{glyph}]", fit(entry.title, 34)) if node == well else (glyph, fit(entry.title, 22))
            )
            x, text = x - len(glyph) // 2, f"{glyph} {title} "
            if x + width_of(text) > canvas.width:
                x, text = x - width_of(title) - 2, f" {title} {glyph}"
            if write(x, y, text, *((inks.BONE, BOLD) if node == well else (inks.TEXT, 0))):
                scene.hotspot(canvas.part(x, y, width_of(text), 1), partial(go, entry.id))
        middles = np.bincount(self._wings, columns) / np.bincount(self._wings)
        tops = np.full(len(self._domains), rows.max())
        np.minimum.at(tops, self._wings, rows)
        for domain, middle, top in zip(self._domains[:12], middles.tolist(), tops.tolist(), strict=False):
            name = f" {' '.join(domain.upper()[:12])} "
            write(int(middle) - len(name) // 2, top - 1, name, inks.LABEL)


def _spread(values: NDArray[np.float64], room: int) -> NDArray[np.float64]:
    """Scales positions to the canvas. Bounds move in steps, or every node would follow the outermost."""
    low, high = np.floor(min(values.min(), -0.3) * 8) / 8, np.ceil(max(values.max(), 0.3) * 8) / 8
    spread: NDArray[np.float64] = (values - low) / (high - low) * room
    return spread


def _node_look(entry: Entry) -> int:
    """A node's look: the surer its entry, the larger."""
    shape = rooms.shape_of(entry)
    glyph = "·" if entry.confidence < 0.25 else "•" if entry.confidence < 0.5 else shape.value
    return ord(glyph) | BOLD * (entry.confidence >= 0.75) | rooms.SHAPE_INKS[shape] << INK_SHIFT
