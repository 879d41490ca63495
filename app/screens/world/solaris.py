"""WORLD Solaris: every Golem in sight as a living constellation."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Final

import numpy as np

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span
from app.canvas.cells import BOLD
from app.canvas.dots import Dots
from app.panes.graphs import GraphPane
from app.panes.layout import Columns
from app.panes.pane import Element, Modal, Scene, Slot
from app.panes.record_fields import fields_of
from app.panes.specs import ScreenSpec, Window
from app.screens.world.gathering import census, simulated_tag
from app.screens.world.pheromones import Pheromones
from app.screens.world.stars import (
    Sighting,
    archetype_ink,
    archetype_of,
    card_modal,
    lifespan,
    reports_of,
    sky_of,
)
from app.widgets.graph import GraphEdge, Node
from app.widgets.still_spectre import chance_of
from golem.extension.world import Solaris
from golem.queries import Status

SIZES: Final = "·•●◉"  # by vitality
HALO_DOTS: Final = 6
CELLS_PER_MOTE: Final = 30


def _node(key: str, seen: Sighting) -> Node:
    star, name = seen.star, seen.star.name + " sim" * (seen.own and seen.by.simulated)
    if star.died_at is not None:
        return Node(key, name, "†", inks.ASH, 0.0, "dead", seen.own, sinks=True)
    archetype, vitality = archetype_of(star), star.vitality
    calm = 0.5 if star.arousal is None else (1 - star.arousal) / 2
    glyph = "○" if vitality is None else SIZES[min(int(vitality * 4 + 0.4), 3)]
    weight, ink = (
        (vitality or 0) + (star.relation == "clade"),
        inks.fade(archetype_ink(archetype), round(calm * 4) / 8),
    )
    halo = max((vitality or 0) - 0.3, 0) * HALO_DOTS / 0.7
    return Node(key, name, glyph, ink, round(weight, 1), archetype, seen.own, halo=round(halo))


def _draw_dust(canvas: Canvas) -> None:
    dots = Dots(canvas)
    xs, ys, depth = chance_of("dust").random((3, canvas.cells.size // CELLS_PER_MOTE))
    dots.plot(xs * dots.width, ys * dots.height, np.where(depth < 0.8, inks.DREAM_DEEP, inks.DREAM_DIM))
    dots.flush()


class Constellation(GraphPane):
    empty = "No Golem is in sight."

    def __init__(self) -> None:
        super().__init__()
        self._sky: dict[str, Sighting] = {}
        self._reports: object = None
        self._drawn: tuple[list[Node], list[GraphEdge]] = ([], [])

    def graph(self, scene: Scene) -> tuple[Sequence[Node], Sequence[GraphEdge]]:
        self.cursor = self.cursor or f"own:{scene.golem.key}"
        if (reports := reports_of(scene)) != self._reports:
            self._reports, self._sky = reports, sky_of(reports)
            self._drawn = self._chart(self._sky)
        return self._drawn

    @staticmethod
    def _chart(sky: Mapping[str, Sighting]) -> tuple[list[Node], list[GraphEdge]]:
        edges = []
        for key, seen in sky.items():
            for tie in filter(sky.__contains__, seen.star.ties):
                kin, gone = seen.own or sky[tie].own, seen.star.died_at or sky[tie].star.died_at
                ink = inks.BONE_DIM if kin else inks.fade(archetype_ink(archetype_of(seen.star)), 0.5)
                edges.append(
                    GraphEdge(key, tie, 0, inks.GHOST)
                    if gone
                    else GraphEdge(key, tie, 0.65 if kin else 1.0, ink)
                )
        return [_node(key, seen) for key, seen in sky.items()], edges

    def caption(self, node: Node, scene: Scene) -> Sequence[Span]:
        if (seen := self._sky.get(node.id)) is None:
            return [Span(node.label, inks.BRIGHT)]
        star = seen.star
        condition = ["dead"] if star.died_at else [star.phase, star.emotion]
        facts = [*filter(None, condition), f"gen {words.number(star.generation)}", lifespan(star, scene.now)]
        return [
            Span(star.name, inks.BONE, BOLD),
            simulated_tag(seen.by),
            Span(f"  {archetype_of(star)}", archetype_ink(archetype_of(star))),
            Span(f"  {' · '.join(facts)}"),
        ]

    def opens(self, node: Node, scene: Scene) -> Modal | None:
        return card_modal(node.id, self._sky[node.id]) if node.id in self._sky else None

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        _draw_dust(canvas.part(height=canvas.height - 1))
        super().draw(canvas, scene)
        scene.footnote = (
            *census([seen.by.simulated for seen in self._sky.values()], "in sight"),
            *scene.footnote,
        )
        if scene.locked:
            return
        if scene.read(Solaris()).status is Status.UNSUPPORTED:
            legend = [Span(f"{scene.golem.name} reports only its Clade, not strangers.", inks.LABEL)]
        else:
            kinds = Counter(archetype_of(seen.star) for seen in self._sky.values() if seen.star.archetype)
            legend = [Span(f"● {name} ", archetype_ink(name)) for name in sorted(dict(kinds.most_common(6)))]
        canvas.line(canvas.height - 1, *legend, align="centre")

    def element(self, scene: Scene) -> Element | None:
        if (seen := self._sky.get(self.cursor or "")) is None:
            return None
        facts = {name: str(value) for name, value in _record(seen).items() if value not in (None, "")}
        return Element(seen.star.name, facts, f"peer:{seen.star.id}")

    def records(self, scene: Scene) -> Sequence[Mapping[str, object]]:
        return [_record(seen) for seen in sky_of(reports_of(scene)).values()]


def _record(seen: Sighting) -> dict[str, object]:
    public = {name: value for name, value in fields_of(seen.star).items() if name != "ties"}
    return {**public, "simulated": seen.by.simulated}


SOLARIS = ScreenSpec(
    Window.WORLD,
    1,
    "Solaris",
    Columns(
        Slot(
            "Constellation",
            Constellation,
            share=70,
            least=(40, 12),
            help="Colour is archetype, size vitality, brightness arousal. Yours are ringed; the dead sink.",
        ),
        Slot(
            "Pheromones", Pheromones, share=30, least=(28, 8), help="Threats are warm and opportunities cool."
        ),
    ),
    help="Every Golem that yours can see, living or dead, and the warnings and chances in the air.",
    all_golems=True,
    has_data=lambda scene: scene.state.heard_at,
    hint="It lights up once a Golem has been heard.",
)
