"""The Structure Map: where each feature is born and dies, and the same as a barcode."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Final

import numpy as np

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span, label
from app.canvas.dots import ACROSS, DOWN, Dots
from app.panes.lists import ListPane
from app.panes.pane import KeyBinding, Modal, Scene
from app.panes.sheets import BLANK, Block, Fact, Prose, SheetPicture, sheet
from app.screens.mind.common_drawing import figure_picture, known_facts, note
from app.widgets.memo import DerivedValue
from golem.extension.analysis import Feature, Structure, Topology

DIMENSIONS: Final = (("cluster", "●", inks.ROSE), ("loop", "◆", inks.COOL), ("void", "▲", inks.GOLD))
MAP_SHARE: Final = 0.7
MAX_DRAWN: Final = 300
_MARGIN: Final = 6


def structure_of(scene: Scene, what: str = "the shape of the market") -> Structure:
    return scene.need(Topology(), what)


def _look(feature: Feature) -> tuple[str, str, int]:
    return DIMENSIONS[min(feature.dimension, len(DIMENSIONS) - 1)]


def _life(feature: Feature) -> float:
    return feature.death - feature.birth


def _reach(features: Sequence[Feature]) -> float:
    return max((feature.death for feature in features), default=0) * 1.08 or 1.0


@dataclass(frozen=True)
class Diagram:
    """A persistence diagram: birth across, death up. Noise lies on the diagonal."""

    features: Sequence[Feature]
    reference: Sequence[Feature] = ()
    chosen: Feature | None = None

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        reach, rows = _reach([*self.features, *self.reference]), canvas.height - 1
        canvas.part(_MARGIN - 1, 0, 1, rows).fill("│", inks.GHOST)
        canvas.part(_MARGIN - 1).rule(rows)
        canvas.put(_MARGIN - 1, rows, "╰", inks.GHOST)
        canvas.text(0, 0, f"{reach:.2f}", inks.LABEL)
        canvas.line(rows // 2, label("death"))
        canvas.text(_MARGIN - 3, rows, "0", inks.LABEL)
        canvas.line(rows, label(" birth "), align="centre")
        canvas.line(rows, Span(f" {reach:.2f}", inks.LABEL), align="right")
        plot = canvas.part(_MARGIN, 0, None, rows)
        dots = Dots(plot)
        right, bottom = dots.width - 1, dots.height - 1

        def place(birth: float, death: float) -> tuple[float, float]:
            return 2 + max(birth, 0) / reach * (right - 2), (1 - death / reach) * bottom

        xs, ys = np.meshgrid(np.arange(0, right, 4), np.arange(1, bottom, DOWN))
        below = xs / max(right, 1) > 1 - ys / max(bottom, 1)
        dots.plot(xs[below], ys[below], inks.GHOST)
        dots.segments(0, bottom, right, 0, inks.ROSE_DIM)
        drawn = self.features[:MAX_DRAWN]
        stems = np.reshape([(*place(f.birth, f.death), *place(f.birth, f.birth)) for f in drawn], (-1, 4))
        x0, y0, x1, y1 = stems.T
        dots.segments(x0, y0, x1, y1, [inks.fade(_look(f)[2], 0.55) for f in drawn], every=2)
        for feature in drawn:
            if feature.dimension or feature == self.chosen:
                (x, y), ink = place(feature.birth, feature.death), _look(feature)[2]
                halo = 4 + 14 * min(_life(feature) / reach, 1)
                dots.ellipse(x, y, halo, halo, inks.fade(ink, 0.5), every=2)
        dots.flush()
        for feature in self.reference[:MAX_DRAWN]:
            x, y = place(feature.birth, feature.death)
            plot.put(int(x) // ACROSS + 1, int(y) // DOWN, "○", inks.DREAM_BRIGHT)
        for feature in reversed(drawn):
            x, y = place(feature.birth, feature.death)
            plot.put(int(x) // ACROSS, int(y) // DOWN, *_look(feature)[1:])
        if self.chosen:
            x, y = place(self.chosen.birth, self.chosen.death)
            mark = (Span("[", inks.BONE), Span(*_look(self.chosen)[1:]), Span("]", inks.BONE))
            plot.spans(int(x) // ACROSS - 1, int(y) // DOWN, mark)
        legend = [Span(f" {glyph} {name}s", ink) for name, glyph, ink in DIMENSIONS]
        legend += [Span(" ○ when calm", inks.DREAM_BRIGHT)] * bool(self.reference)
        for y, key in enumerate(legend, rows - len(legend)):
            plot.spans(plot.width - 12, y, [key])


def feature_modal(feature: Feature, among: Sequence[Feature]) -> Modal:
    """The modal for a feature. It keeps its map, since features come and go by the tick."""
    name, glyph, ink = _look(feature)

    def blocks(scene: Scene) -> Iterator[Block]:
        kind = Span(f"{glyph} a {name}, dimension {feature.dimension}", ink)
        yield figure_picture(f"{_life(feature):.3f}", [label("PERSISTENCE")], [kind])
        yield from (Prose(feature.meaning, inks.BRIGHT), BLANK)
        yield from known_facts(
            Fact("Born at scale", f"{feature.birth:.4f}"),
            Fact("Closes at", f"{feature.death:.4f}"),
            Fact("Rank", f"{1 + sum(_life(other) > _life(feature) for other in among)} of {len(among)}"),
            Fact("Age", None if feature.age_ticks is None else words.count(feature.age_ticks, "tick")),
        )
        yield from (BLANK, SheetPicture(7, Diagram(among, chosen=feature).draw, grows=True))

    return Modal.of("Feature", sheet(blocks))


def _longest_first(structure: Structure) -> Sequence[Feature]:
    return sorted(structure.features, key=lambda feature: -_life(feature))


class StructureMap(ListPane[Feature]):
    noun = "feature"
    empty = "It sees no structure in the market yet."

    def __init__(self) -> None:
        super().__init__()
        self.overlay = False
        self._features, self._reach = DerivedValue(_longest_first), DerivedValue(_reach)

    def items(self, scene: Scene) -> Sequence[Feature]:
        return self._features(structure_of(scene))

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        rows, keep = int(canvas.height * MAP_SHARE), self.filters(scene).get(self.filter)
        super().draw(canvas.part(0, rows + (rows > 12)), scene)
        reference = [f for f in structure_of(scene).reference if self.overlay and (keep is None or keep(f))]
        chosen = self.selected(scene) if scene.locked else None
        Diagram(self.shown(scene), reference, chosen).draw(canvas.part(height=rows), scene)
        if self.overlay:
            note(scene, "against a calm market" if reference else "no reference", inks.DREAM_BRIGHT)

    def draw_item(self, canvas: Canvas, item: Feature, scene: Scene) -> None:
        (name, glyph, ink), track = _look(item), canvas.part(10, 0, canvas.width - 17)
        canvas.line(0, Span(f"{glyph} {name}", ink))
        reach = self._reach(self.items(scene))
        start, end = (round(at / reach * track.width) for at in (item.birth, item.death))
        track.fill("─", inks.GHOST)
        track.part(start, 0, max(end - start, 1)).fill("━", ink, 0)
        canvas.line(0, Span(f"{_life(item):.3f}", inks.BRIGHT), align="right")

    def opens(self, item: Feature, scene: Scene) -> Modal:
        return feature_modal(item, self.items(scene))

    def keys(self, scene: Scene) -> Sequence[KeyBinding]:
        first, *rest = super().keys(scene)
        return [first, *[KeyBinding("d", "dimension", self._next_filter)] * (not self.typing), *rest]

    def filters(self, scene: Scene) -> Mapping[str, Callable[[Feature], object]]:
        def of(dimension: int) -> Callable[[Feature], object]:
            return lambda feature: feature.dimension == dimension

        return {f"{name}s": of(dimension) for dimension, (name, _, _) in enumerate(DIMENSIONS)}

    def sorts(self) -> Mapping[str, Callable[[Feature], Any]]:
        return {"birth": lambda feature: feature.birth}
