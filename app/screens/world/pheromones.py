"""The scents that Golems leave for each other: threats are warm, opportunities cool, and both fade."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, Final

import numpy as np

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span
from app.canvas.dots import Dots
from app.panes.lists import ListPane
from app.panes.pane import Modal, Scene
from app.panes.record_fields import fields_of
from app.panes.sheets import Block, Fact, SheetPicture, sheet
from app.screens.world.gathering import Reported, gather, simulated_tag
from app.widgets.still_spectre import chance_of
from golem.extension.world import Pheromone, Sky, Solaris
from golem.state import GolemState

KIND_INKS: Final = {"threat": inks.ALARM, "opportunity": inks.COOL, "wisdom": inks.DREAM_BRIGHT}
KIND_GLYPHS: Final = {"threat": "▲", "opportunity": "◆"}
DRIFT_SECONDS: Final = 1.0

Scent = Reported[Pheromone]


def _heard(state: GolemState) -> Sky:
    """Pheromones from events. These give no half-life, so each keeps its strength, beside its age."""
    standing = {}
    for event in state.pheromones:
        standing[event.layer, event.signal_class] = event
    return Sky(
        pheromones=tuple(
            Pheromone(
                id=event.id,
                kind=event.layer or "",
                domain=event.domain or "",
                strength=event.strength,
                text=words.word(event.signal_class),
                confirmations=event.confirmations,
                deposited_at=event.at,
            )
            for event in standing.values()
            if event.action != "evaporated" and event.strength is not None
        )
    )


def draw_plume(scent: Pheromone, canvas: Canvas, scene: Scene) -> None:
    """Draws a plume as long and as thick as it is strong, and thinning downwind."""
    dots, ink = Dots(canvas), KIND_INKS.get(scent.kind, inks.TEXT)
    count = int(3 + scent.strength * canvas.cells.size * 1.5)
    start, across = chance_of(scent.id).random((count, 2)).T
    along = (start + (scene.every(DRIFT_SECONDS) % 3600 * 0.02 if scene.live and not scene.still else 0)) % 1
    shades = np.array([inks.fade(ink, step / 6) for step in range(5)])
    xs = along**1.6 * dots.width * (0.15 + 0.85 * scent.strength)
    dots.plot(
        xs,
        (0.5 + (across - 0.5) * (0.15 + 0.85 * along)) * (dots.height - 1),
        shades[(along * 5).astype(int)],
    )
    dots.flush()


def _detail(seen: Scent, scene: Scene) -> Iterator[Block]:
    by, scent = seen
    yield SheetPicture(4, partial(draw_plume, scent))
    yield Fact(words.word(scent.kind).title(), scent.text, KIND_INKS.get(scent.kind, inks.BRIGHT))
    yield Fact("Domain", scent.domain)
    yield Fact("Strength", words.percent(scent.strength))
    yield Fact("Confirmations", words.number(scent.confirmations))
    yield Fact("Left", scene.ago(scent.deposited_at))
    yield Fact("Half-life", words.duration(scent.half_life_seconds))
    yield Fact("Sensed by", by.name + " (simulated)" * by.simulated)


class Pheromones(ListPane[Scent]):
    noun = "pheromone"
    empty = "The air is still."
    item_height = 3

    def items(self, scene: Scene) -> Sequence[Scent]:
        scents = (
            Reported(by, scent) for by, sky in gather(scene, Solaris(), _heard) for scent in sky.pheromones
        )
        # Many traces of one thing smell as one, and as strong as the strongest.
        distinct: dict[str, Scent] = {}
        for seen in sorted(scents, key=lambda seen: -seen.it.strength):
            distinct.setdefault(self.id_of(seen), seen)
        return list(distinct.values())

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        self.item_height = min(max(canvas.height // max(len(self.items(scene)), 1), 3), 18)
        super().draw(canvas, scene)

    def id_of(self, item: Scent) -> str:
        return f"{item.by.simulated}/{item.it.kind}/{item.it.domain}/{item.it.text or item.it.id}"

    def name_of(self, item: Scent) -> str:
        return item.it.text or item.it.kind

    def record_of(self, item: Scent) -> Mapping[str, object]:
        return {**fields_of(item.it), "golem": item.by.name, "simulated": item.by.simulated}

    def filters(self, scene: Scene) -> Mapping[str, Callable[[Scent], object]]:
        return {
            "threats": lambda s: s.it.kind == "threat",
            "opportunities": lambda s: s.it.kind == "opportunity",
        }

    def sorts(self) -> Mapping[str, Callable[[Scent], Any]]:
        return {
            "newest": lambda s: -(s.it.deposited_at or 0),
            "confirmations": lambda s: -(s.it.confirmations or 0),
        }

    def opens(self, item: Scent, scene: Scene) -> Modal:
        return Modal.of("Pheromone", sheet(partial(_detail, item)), rows=16)

    def draw_item(self, canvas: Canvas, item: Scent, scene: Scene) -> None:
        scent, ink = item.it, KIND_INKS.get(item.it.kind, inks.TEXT)
        canvas.line(
            0,
            Span(f"{KIND_GLYPHS.get(scent.kind, '●')} {words.word(scent.kind)}", ink),
            simulated_tag(item.by),
        )
        age = "" if scent.deposited_at is None else words.duration(scene.now - scent.deposited_at).split()[0]
        canvas.line(0, Span(age, inks.LABEL), align="right")
        page = canvas.part(height=3 if canvas.height > 4 else 2)
        y = page.prose(1, scent.text or scent.domain, inks.mix(inks.LABEL, inks.BRIGHT, scent.strength))
        air = canvas.part(0, y, canvas.width - 5, canvas.height - y - (canvas.height > 3))
        draw_plume(scent, air, scene)
        canvas.line(y + air.height // 2, Span(words.percent(scent.strength), ink), align="right")
