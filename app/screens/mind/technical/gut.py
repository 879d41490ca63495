"""Gut feelings: the map of situations that felt alike, and those that pull at the Golem now."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Final

import numpy as np

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span, label
from app.canvas.cells import BOLD
from app.canvas.dots import ACROSS, DOWN, Dots
from app.canvas.inks import Ink
from app.panes.lists import ListPane
from app.panes.pane import KeyBinding, Modal, Scene, Unavailable
from app.panes.sheets import BLANK, Block, Fact, Heading, SheetPicture, sheet
from app.screens.mind.common_drawing import figure_picture, references
from app.screens.mind.technical.patterns import analysis_of
from app.widgets.bars import bar
from app.widgets.memo import DerivedValue
from golem.extension.analysis import GutFeeling, MarkerCluster, TechnicalAnalysis
from golem.state import SomaticMarker

MAX_MARKERS_DRAWN: Final = 90  # of one cluster
MAX_CLUSTERS_DRAWN: Final = 60
RECENT_MARKERS: Final = 8


def _valence_ink(valence: float) -> Ink:
    return inks.SUCCESS if valence >= 0 else inks.ROSE_BRIGHT


@lru_cache(maxsize=1)
def _scatter() -> np.ndarray:
    return np.random.default_rng(0).normal(size=(2, MAX_MARKERS_DRAWN))


def _spread(values: Sequence[float]) -> np.ndarray:
    """Stretches positions over the whole map but a margin, since its axes have no units."""
    offsets = np.array(values) - (min(values) + max(values)) / 2
    return np.asarray(0.5 + 0.72 * offsets / (np.ptp(offsets) or 1))


@dataclass(frozen=True)
class GutMap:
    """Each cluster is a cloud with a dot for each marker: green to approach, rose to avoid."""

    clusters: Sequence[MarkerCluster]
    chosen: MarkerCluster | None = None

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        dots, clusters = Dots(canvas), self.clusters[:MAX_CLUSTERS_DRAWN]
        xs, ys = _spread([c.x for c in clusters]), _spread([-c.y for c in clusters])
        places = list(zip(xs * (dots.width - 1), ys * (dots.height - 1), strict=True))
        for cluster, (x, y) in zip(clusters, places, strict=True):
            across, down = _scatter()[:, : cluster.markers or 0]
            spread = 0.03 + 0.035 * (cluster.strength or 0)
            ink = inks.fade(_valence_ink(cluster.valence), 0.45 * (1 - abs(cluster.valence)))
            dots.plot(x + across * dots.width * spread, y + down * dots.height * spread * 1.3, ink)
        dots.flush()
        for cluster, (x, y) in zip(clusters, places, strict=True):
            glyph = Span("+" if cluster.valence >= 0 else "−", _valence_ink(cluster.valence), BOLD)
            left, right = (Span(side, inks.BONE) for side in ("[]" if cluster == self.chosen else "  "))
            canvas.spans(int(x) // ACROSS - 1, int(y) // DOWN, (left, glyph, right))


def cluster_modal(cluster_id: str) -> Modal:
    def blocks(scene: Scene) -> Iterator[Block]:
        chart = scene.need(TechnicalAnalysis(), "where its gut feelings come from")
        cluster = next((each for each in chart.clusters if each.id == cluster_id), None)
        if cluster is None:
            raise Unavailable("This cluster has dissolved.")
        urge = Span("approach" if cluster.valence >= 0 else "avoid", _valence_ink(cluster.valence))
        name = Span(cluster.label, inks.BRIGHT, BOLD)
        yield figure_picture(f"{cluster.valence:+.2f}", [label("VALENCE")], [name], [urge])
        yield from (SheetPicture(6, GutMap(chart.clusters, cluster).draw, grows=True), BLANK)
        yield Fact("Markers", words.number(cluster.markers))
        yield Fact("Strength", words.percent(cluster.strength))
        yield Fact("What followed", words.percent(cluster.mean_return, 2, signed=True))
        rivals = {
            name for each in chart.feelings if each.cluster_id == cluster_id for name in each.conflicts_with
        }
        if rivals:
            yield Heading("It conflicts with")
        yield from (_rival(each) for each in chart.feelings if each.id in rivals)
        yield from references(scene, "What it knows of this", cluster.knowledge)

    return Modal.of("Marker cluster", sheet(blocks))


def _rival(feeling: GutFeeling) -> Fact:
    return Fact(feeling.urge, feeling.situation, opens=lambda _: cluster_modal(feeling.cluster_id))


class GutMapPane(ListPane[MarkerCluster]):
    noun = "cluster"
    empty = "Nothing has marked it yet."

    def items(self, scene: Scene) -> Sequence[MarkerCluster]:
        return scene.need(TechnicalAnalysis(), "a map of its gut feelings").clusters

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        if (chosen := self.selected(scene)) is None:
            raise Unavailable(self.empty)
        GutMap(self.shown(scene), chosen if scene.locked else None).draw(canvas, scene)
        named = [Span(f"{chosen.label} {chosen.valence:+.2f}", _valence_ink(chosen.valence))]
        legend = [Span("+ approach", inks.SUCCESS), Span("− avoid", inks.ROSE_BRIGHT)]
        scene.footnote = tuple(named if scene.locked else legend)

    def keys(self, scene: Scene) -> Sequence[KeyBinding]:
        sideways = [
            KeyBinding("left h", "previous", lambda s: self._move(s, -1), ""),
            KeyBinding("right l", "next", lambda s: self._move(s, 1), ""),
        ]
        return [*super().keys(scene), *sideways]

    def begin_search(self) -> bool:
        return False

    def name_of(self, item: MarkerCluster) -> str:
        return item.label

    def opens(self, item: MarkerCluster, scene: Scene) -> Modal:
        return cluster_modal(item.id)


def _of_markers(markers: Sequence[SomaticMarker]) -> Sequence[GutFeeling]:
    return [
        GutFeeling(
            id=marker.id,
            situation=marker.situation or words.UNKNOWN,
            urge="approach" if marker.valence >= 0 else "avoid",
            strength=abs(marker.valence),
        )
        for marker in markers[: -RECENT_MARKERS - 1 : -1]
        if marker.valence is not None
    ]


class Feelings(ListPane[GutFeeling]):
    noun = "feeling"
    empty = "No gut feeling has stirred."
    item_height = 2

    def __init__(self) -> None:
        super().__init__()
        self._of_markers = DerivedValue(_of_markers)

    def items(self, scene: Scene) -> Sequence[GutFeeling]:
        if chart := analysis_of(scene):
            return chart.feelings
        markers = scene.state.markers
        scene.dated(markers[-1].at if markers else None)
        return self._of_markers(markers)

    def draw_item(self, canvas: Canvas, item: GutFeeling, scene: Scene) -> None:
        ink = _valence_ink(1 if item.urge == "approach" else -1)
        clash = f" ≠{len(item.conflicts_with)}" * bool(item.conflicts_with)
        canvas.part(width=canvas.width - len(clash)).text(0, 0, item.situation, inks.BRIGHT)
        canvas.line(0, Span(clash, inks.WARNING), align="right")
        canvas.text(0, 1, item.urge, ink)
        bar(canvas.part(9, 1, canvas.width - 14), item.strength, ink)
        canvas.line(1, Span(f"{item.strength:.2f}"), align="right")

    def name_of(self, item: GutFeeling) -> str:
        return item.situation

    def opens(self, item: GutFeeling, scene: Scene) -> Modal | None:
        return cluster_modal(item.cluster_id) if item.cluster_id else None
