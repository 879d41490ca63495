"""Its model of what drives what: boxes in columns, causes to the left of their effects."""

from collections.abc import Sequence
from typing import Final

from app.canvas import inks
from app.canvas.canvas import ROUNDED, Canvas, Span, label
from app.canvas.inks import Ink
from app.panes.pane import Modal, ModalKind, Scene, Unavailable, drawing
from golem.extension.oracle import Evaluation, ModelLink

MAX_LINKS: Final = 16  # the strongest
STRONG_FROM: Final = 0.6
WEAK_UNDER: Final = 0.3
BOX_WIDTH: Final = 14
_LEFT, _RIGHT, _UP, _DOWN = 1, 2, 4, 8
_JOINTS: Final = " ───│╯╰┴│╮╭┬│┤├┼"  # by the sides that a cell's strokes reach


def strokes(weight: float) -> str:
    """The characters that draw a link across, and down."""
    return "━┃" if abs(weight) >= STRONG_FROM else "╌╎" if abs(weight) < WEAK_UNDER else "─│"


def _ink(link: ModelLink) -> Ink:
    return inks.ROSE if link.weight > 0 else inks.ROSE_DIM


def columns_of(links: Sequence[ModelLink]) -> tuple[list[list[str]], list[ModelLink]]:
    """The variables by depth, and the links that can be drawn: one that would close a circle is left out."""
    kept: list[ModelLink] = []
    downstream: dict[str, set[str]] = {}
    for link in sorted(links, key=lambda one: -abs(one.weight))[:MAX_LINKS]:
        reached = downstream.setdefault(link.effect, set()) | {link.effect}
        if link.cause not in reached:
            kept.append(link)
            downstream.setdefault(link.cause, set())
            for name, below in downstream.items():
                below |= reached if name == link.cause or link.cause in below else set()
    depths = dict.fromkeys(sorted(downstream), 0)
    for link in kept * len(depths):
        depths[link.effect] = max(depths[link.effect], depths[link.cause] + 1)
    deepest = max(depths.values(), default=-1)
    return [[name for name in depths if depths[name] == depth] for depth in range(deepest + 1)], kept


def _draw_links(
    canvas: Canvas, links: Sequence[ModelLink], places: dict[str, tuple[int, int]], width: int
) -> None:
    cells: dict[tuple[int, int], tuple[int, ModelLink]] = {}
    for link in reversed(links):
        (x0, y0), (x1, y1) = places[link.cause], places[link.effect]
        x0, x1 = x0 + width, x1 - 1
        # Each cause turns in a lane of its own, so that its links can be told from its neighbours'.
        lane = sorted(y for x, y in places.values() if x == x0 - width).index(y0)
        turn, step = min(x0 + 1 + 2 * lane, x1 - 1), 1 if y1 > y0 else -1
        path = [(x, y0) for x in range(x0 - 1, turn)] + [(turn, y) for y in range(y0, y1, step)]
        path += [(x, y1) for x in range(turn, x1 + 1)]
        for before, here, after in zip(path, path[1:], path[2:], strict=False):
            sides = cells.get(here, (0, link))[0]
            for x, y in (before, after):
                sides |= _LEFT if x < here[0] else _RIGHT if x > here[0] else _UP if y < here[1] else _DOWN
            cells[here] = (sides, link)
        canvas.put(x1, y1, "►", _ink(link))
    for (x, y), (sides, link) in cells.items():
        straight = {_LEFT | _RIGHT: strokes(link.weight)[0], _UP | _DOWN: strokes(link.weight)[1]}
        canvas.put(x, y, straight.get(sides, _JOINTS[sides]), _ink(link))


def draw_causes(canvas: Canvas, scene: Scene) -> None:
    evaluation = scene.need(Evaluation(), "its model of causes")
    columns, links = columns_of(evaluation.links)
    if not links:
        raise Unavailable("It has not learnt what drives what yet.")
    cited = {variable.name: variable.citations for variable in evaluation.variables}
    tallest = max(map(len, columns))
    listed = len(links) + 1 if canvas.height >= 4 * tallest + len(links) else 0
    field = canvas.part(height=canvas.height - listed)
    boxed = field.height >= 3 * tallest
    width = min(BOX_WIDTH if boxed else BOX_WIDTH - 3, (field.width + 5) // len(columns) - 5)
    pitch = (field.width - width) // max(len(columns) - 1, 1)
    places = {
        name: (depth * pitch, int((row + 0.5) * field.height / len(names)))
        for depth, names in enumerate(columns)
        for row, name in enumerate(names)
    }
    _draw_links(field, links, places, width)
    for name, (x, y) in places.items():
        share = cited.get(name, 0) / max(1, *cited.values(), 1)
        box = field.part(x, y - boxed, width, 1 + 2 * boxed)
        box.clear(marks=0)
        box.box(inks.mix(inks.DIM, inks.ROSE, share), ROUNDED)
        text = Span(name.replace("_", " "), inks.mix(inks.LABEL, inks.BONE, share))
        end = box.inset(int(boxed)).line(int(boxed), text, align="centre" if boxed else "left")
        if not boxed and (onward := next((link for link in links if link.cause == name), None)):
            box.part(end + 1).fill(strokes(onward.weight)[0], _ink(onward), 0)
    for y, link in enumerate(links if listed else (), field.height + 1):
        arrow = Span(f" {strokes(link.weight)[0] * 3}► ", _ink(link))
        weight = Span(f"{link.weight:+.2f}  ", inks.BRIGHT)
        canvas.line(y, weight, Span(link.cause.replace("_", " ")), arrow, Span(link.effect.replace("_", " ")))
    scene.footnote = (label("━ sure  ─ likely  ╌ faint; dim is inverse"),)


def causes_modal(_: Scene | None = None) -> Modal:
    return Modal.of("Causal model", drawing(draw_causes), ModalKind.GRAPH)
