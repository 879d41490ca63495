"""HEARTH Signals: the probes that open every tick, and the market that they watch."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from functools import lru_cache, partial
from typing import Any, Final

import numpy as np

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span
from app.canvas.cells import BOLD, EMPTY, ITALIC, Cells, Glyphs
from app.canvas.dots import ACROSS, DOWN, Dots
from app.canvas.inks import Ink
from app.canvas.text import width_of
from app.panes.layout import Columns, Rows
from app.panes.lists import ListPane
from app.panes.pane import KeyBinding, Modal, Scene, Slot, drawing
from app.panes.sheets import BLANK, Block, Heading, Prose, SheetPicture, sheet
from app.panes.specs import ScreenSpec, Window
from app.screens.hearth import probes
from app.screens.hearth.probes import AnyProbe, is_firing, probes_of, severity, strain
from app.screens.hearth.regime import draw_regime
from app.widgets.context import WidgetContext
from app.widgets.gauges import ProbeGauge
from app.widgets.traces import Horizon, Sparkline
from golem.extension.hearth import Signals

CALM: Final = inks.ROSE_DIM
MOST_ACROSS: Final = 4
LEAST_CELL_WIDTH: Final = 17
NEAREST: Final = 5  # probes that get a gauge
THRESHOLD_REACH: Final = 0.7  # of the constellation's radius


@lru_cache(maxsize=512)
def _trace(
    values: tuple[float | None, ...],
    threshold: float | None,
    ink: Ink,
    size: tuple[int, int],
    glyphs: Glyphs,
    paper: Ink,
) -> Cells:
    """A probe's trace, cached because the grid repaints all its cells when the selection moves."""
    canvas = Canvas.blank(max(size[0], 0), size[1], glyphs)
    canvas.clear(paper, EMPTY if paper == inks.VOID else 0)
    known = [0.0, threshold or 0.0, *(value for value in values if value is not None)]
    low, high = min(known), max(known) or 1.0
    if threshold is not None and canvas.height > 1:
        dots = Dots(canvas)
        dots.plot(
            np.arange(0, dots.width, 4), (high - threshold) / (high - low) * (dots.height - 1), inks.DIM
        )
        dots.flush()
    (Sparkline if ink == CALM else Horizon)(values, ink, (low, high)).draw(canvas, WidgetContext())
    return canvas.cells


class ProbeGrid(ListPane[AnyProbe]):
    noun = "probe"
    empty = "It has no probes."

    _cell_rows = 2

    def items(self, scene: Scene) -> Sequence[AnyProbe]:
        return probes_of(scene)

    def across_in(self, width: int) -> int:
        return min(max(width // LEAST_CELL_WIDTH, 1), MOST_ACROSS)

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        found = self.items(scene)
        rows = -(-len(found) // self.across_in(canvas.width))
        self._cell_rows = max(canvas.height // max(rows, 1), 2)
        firing = sum(map(is_firing, found))
        scene.footnote = (Span(f"{firing} of {len(found)} firing", inks.WARNING if firing else inks.LABEL),)
        super().draw(canvas, scene)

    def height_of(self, item: AnyProbe, scene: Scene) -> int:
        return self._cell_rows

    def draw_item(self, canvas: Canvas, item: AnyProbe, scene: Scene) -> None:
        word, firing, roomy = severity(item), is_firing(item), canvas.width >= 22
        cell = canvas.part(0, 0, canvas.width - roomy, canvas.height - (canvas.height > 4))
        ink = word.ink if firing else CALM
        cell.text(0, 0, probes.name_of(item), word.ink if firing else inks.TEXT, BOLD * firing)
        figure = Span(words.compact(item.value), inks.BRIGHT)
        limit = probes.amount(item, item.threshold) if roomy else words.compact(item.threshold)
        against = Span(f" / {limit}" if roomy else f"/{limit}", inks.LABEL)
        spare = cell.width - width_of(figure.text + against.text) - len(word.text)
        cell.line(1, *((figure, against) if spare > 0 or not firing else (figure,)))
        if firing or (roomy and spare > 0):
            cell.line(1, word, align="right")
        if cell.height > 2:
            values, size = tuple(probes.readings_of(item, scene)), (cell.width, cell.height - 2)
            cell.paste(0, 2, _trace(values, item.threshold, ink, size, cell.glyphs, cell.paper))

    def id_of(self, item: AnyProbe) -> Hashable:
        return item.name

    def opens(self, item: AnyProbe, scene: Scene) -> Modal:
        return probes.probe_modal(item.name)

    def item_keys(self, item: AnyProbe, scene: Scene) -> Sequence[KeyBinding]:
        return [KeyBinding("e", "edit threshold", partial(probes.edit_threshold, item.name))]

    def filters(self, scene: Scene) -> Mapping[str, Callable[[AnyProbe], object]]:
        return {"firing": is_firing, "near their threshold": lambda probe: strain(probe) >= 0.75}

    def sorts(self) -> Mapping[str, Callable[[AnyProbe], Any]]:
        return {"nearness to threshold": lambda probe: -strain(probe), "name": probes.name_of}


def _draw_constellation(canvas: Canvas, scene: Scene) -> None:
    """Draws each probe on a spoke. Past the dotted circle, it has fired."""
    found, dots = probes_of(scene), Dots(canvas)
    x, y, radius = (dots.width - 1) / 2, (dots.height - 1) / 2, min(dots.width, dots.height) / 2 - 1
    angles = np.linspace(0, 2 * np.pi, len(found), endpoint=False) - np.pi / 2
    strains = np.array([strain(probe) for probe in found])
    reach = radius * np.minimum(0.2 + (THRESHOLD_REACH - 0.2) * strains, 1)
    xs, ys = x + reach * np.cos(angles), y + reach * np.sin(angles)
    dots.ellipse(x, y, radius * THRESHOLD_REACH, radius * THRESHOLD_REACH, inks.DIM, every=3)
    dots.segments(xs, ys, np.roll(xs, 1), np.roll(ys, 1), inks.ROSE)
    dots.flush()
    for probe, angle, star_x, star_y in zip(found, angles, xs, ys, strict=True):
        column, row = round(x + radius * np.cos(angle)) // ACROSS, round(y + radius * np.sin(angle)) // DOWN
        if not is_firing(probe):
            canvas.put(column, row, "∙", inks.ROSE_DIM)
            continue
        ink, leftward = severity(probe).ink, np.cos(angle) < -0.01
        canvas.put(round(star_x) // ACROSS, round(star_y) // DOWN, "•", ink)
        canvas.put(column, row, "✦", ink)
        name = probes.name_of(probe)
        if (
            width_of(name) <= (column - 1 if leftward else canvas.width - column - 2)
            and abs(np.cos(angle)) > 0.1
        ):
            canvas.text(column - 1 - width_of(name) if leftward else column + 2, row, name, ink)


def _draw_nearest(nearest: Sequence[AnyProbe], canvas: Canvas, scene: Scene) -> None:
    names = min(canvas.width // 2, 19)
    for y, probe in enumerate(nearest):
        canvas.part(0, y, names - 1).text(0, 0, probes.name_of(probe))
        ProbeGauge(probe.value, probe.threshold, probe.severity).draw(canvas.part(names, y), scene)


def _commentary(scene: Scene) -> Iterator[Block]:
    board, heartbeat = scene.get(Signals()), scene.state.heartbeat
    if board is not None and board.commentary:
        yield Prose(board.commentary, inks.BRIGHT, ITALIC)
    else:
        yield Prose(f"{scene.golem.name} gives no commentary.", inks.LABEL)
        if heartbeat.escalation_reason:
            yield BLANK
            yield Prose(f"It last thought harder because: {words.word(heartbeat.escalation_reason)}.")
    nearest = sorted(probes_of(scene), key=strain, reverse=True)[:NEAREST]
    yield Heading("Most strained")
    yield SheetPicture(len(nearest), partial(_draw_nearest, nearest))


SCREEN: Final = ScreenSpec(
    Window.HEARTH,
    2,
    "Signals",
    Rows(
        Slot(
            "Probe Grid",
            ProbeGrid,
            share=62,
            least=(34, 10),
            help="Each probe's reading against its threshold, which is the dotted line.",
        ),
        Columns(
            Slot("Market Regime", drawing(draw_regime), least=(25, 9), help="The trace is its volatility."),
            Slot(
                "Constellation",
                drawing(_draw_constellation),
                least=(22, 9),
                minor=True,
                help="Each probe lies on a spoke. Past the dotted circle, it has fired.",
            ),
            Slot(
                "Commentary", sheet(_commentary), least=(24, 9), minor=True, help="The Golem's own reading."
            ),
            share=38,
        ),
    ),
    help="The free checks that open every tick, and the market that they watch.",
)
