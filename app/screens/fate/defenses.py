"""The seven defense layers, as rings round the core. They fail from the outside in."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Final

import numpy as np

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span
from app.canvas.cells import BOLD
from app.canvas.dots import Dots
from app.canvas.inks import Ink
from app.panes.lists import ListPane
from app.panes.pane import Modal, Scene, Unavailable
from app.panes.sheets import Block, Fact, Heading, SheetPicture, sheet
from app.widgets.bars import bar
from app.widgets.chart import Chart, ChartLine
from app.widgets.still_spectre import chance_of
from golem.extension.fate import Layer, Mortality

STATE_INKS: Final = {"holding": inks.SUCCESS, "strained": inks.WARNING, "breached": inks.ALARM}
LIST_WIDTH: Final = 27
TURN_SECONDS: Final = 1.0


def _layers(scene: Scene) -> Sequence[Layer]:
    return scene.need(Mortality(), "its defense layers").layers


def _ink(layer: Layer) -> Ink:
    return STATE_INKS.get(layer.state, inks.TEXT)


def _breach(layer: Layer, scene: Scene) -> str:
    if layer.breach_at is None:
        return "before its records" if layer.state == "breached" else "none in sight"
    return (
        scene.ago(layer.breach_at) if layer.breach_at <= scene.now else f"in {scene.until(layer.breach_at)}"
    )


def draw_rings(canvas: Canvas, layers: Sequence[Layer], lit: Layer | None, scene: Scene) -> None:
    """Draws a ring for each layer, as whole as it. Only broken ones turn, so health is still."""
    dots = Dots(canvas)
    x, y, reach = (dots.width - 1) / 2, (dots.height - 1) / 2, min(dots.width, dots.height) / 2 - 1
    broken = any(0 < layer.integrity < 1 for layer in layers)
    turn = scene.every(TURN_SECONDS) % 3600 * 0.04 if broken and scene.live and not scene.still else 0
    for index, layer in enumerate(layers):
        inward = index / max(len(layers) - 1, 1)
        radius, grain = reach * (1 - 0.86 * inward), chance_of(layer.name)
        along = np.linspace(0, 1, max(int(radius * 7), 8), endpoint=False)
        if layer.state == "breached":
            angles = along[::5] * 2 * np.pi
            radii = radius + grain.normal(0, 0.8, len(angles))
            ink = inks.fade(inks.ALARM, 0.6)
        else:
            kept = along[along * 5 % 1 < max(layer.integrity, 0.1)]
            angles = kept * 2 * np.pi + grain.uniform(0, 6) + turn * (-1) ** index * (layer.integrity < 1)
            radii = np.full(len(angles), radius)
            whole = inks.ramp((inks.DREAM, inks.ROSE_DIM, inks.ROSE, inks.BONE), inward)
            ink = whole if layer.state == "holding" else _ink(layer)
        dots.plot(
            x + radii * np.cos(angles), y + radii * np.sin(angles), inks.BRIGHT if layer is lit else ink
        )
    dots.flush()


def _detail(name: str, scene: Scene) -> Iterator[Block]:
    layers = _layers(scene)
    if (layer := next((each for each in layers if each.name == name), None)) is None:
        raise Unavailable(f"{scene.golem.name} no longer reports this layer.")
    yield Fact("State", f"{words.word(layer.state)}, {words.percent(layer.integrity)} whole", _ink(layer))
    yield Fact("Place", f"{layers.index(layer) + 1} of {len(layers)}, from the outside")
    yield Fact("Cause", layer.cause)
    when = "" if layer.breach_at is None else f", {scene.date(layer.breach_at)}"
    yield Fact("Breached" if layer.state == "breached" else "Projected breach", _breach(layer, scene) + when)
    yield Heading("History")
    line = ChartLine(range(1 - len(layer.history), 1), layer.history, _ink(layer), filled=True)
    chart = Chart([line], words.percent, lambda x: f"{-x:.0f} readings ago" if x < 0 else "now", (0, 1))
    yield SheetPicture(6, chart.draw, grows=True)


class Defenses(ListPane[Layer]):
    noun = "layer"
    empty = "It reports no layers."
    item_height = 1

    def items(self, scene: Scene) -> Sequence[Layer]:
        return _layers(scene)

    def id_of(self, item: Layer) -> str:
        return item.name

    def opens(self, item: Layer, scene: Scene) -> Modal:
        return Modal.of(item.name.title(), sheet(partial(_detail, item.name)))

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        layers = self.items(scene)
        self.item_height = min(max(canvas.height // max(len(layers), 1), 1), 3)
        list_width = max(LIST_WIDTH, canvas.width * self.item_height // 6)
        width = min(canvas.width - list_width, 2 * canvas.height + 1)
        if width >= 14:
            draw_rings(
                canvas.part(width=width), layers, self.selected(scene) if scene.locked else None, scene
            )
            canvas = canvas.part(width)
        super().draw(canvas.part(0, max(canvas.height - self.item_height * len(layers), 0) // 2), scene)

    def draw_item(self, canvas: Canvas, item: Layer, scene: Scene) -> None:
        breached = item.state == "breached"
        scene.affected |= breached
        canvas.part(width=canvas.width - 9).text(0, 0, item.name, inks.LABEL if breached else inks.BRIGHT)
        canvas.line(0, Span(words.word(item.state), _ink(item), BOLD * breached), align="right")
        if canvas.height > 1:
            when = (
                "" if item.breach_at is None else f"{'fell' if breached else 'falls'} {_breach(item, scene)}"
            )
            bar(canvas.part(0, 1, canvas.width - 18), item.integrity, _ink(item))
            canvas.line(1, Span(when, inks.LABEL), align="right")
        if canvas.height > 2:
            canvas.text(0, 2, item.cause, inks.LABEL)
