"""The Chain Intelligence screen: how fast the shape changes, and what the Golem makes of it."""

from collections.abc import Hashable, Iterator, Sequence
from typing import Final

import numpy as np

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span, label
from app.canvas.cells import BOLD
from app.canvas.dots import Dots
from app.panes.layout import Columns, Rows
from app.panes.lists import ListPane
from app.panes.pane import KeyBinding, Modal, ModalKind, Scene, Slot, drawing
from app.panes.sheets import BLANK, Block, Fact, Heading, Prose, SheetPicture, link, sheet
from app.panes.specs import Command, ScreenSpec, Window
from app.panes.timelines import timeline_modal
from app.screens.mind.chain.structure import DIMENSIONS, StructureMap, structure_of
from app.screens.mind.common_drawing import age, figure_picture, meter, note, readings_chart
from app.screens.mind.regimes import draw_regime_from_events, regime_word
from app.widgets.chart import Chart
from app.widgets.ribbon import REGIME_INKS
from app.widgets.traces import Sparkline, floats
from golem.extension.analysis import Agreement, RegimeShift, Structure, Topology


def _draw_change(canvas: Canvas, scene: Scene) -> None:
    structure = structure_of(scene, "how fast the market's shape changes")
    rates, threshold = floats(structure.change_rate), structure.change_threshold
    if not len(rates):
        raise scene.unreported("how fast the market's shape changes")
    dots = Dots(canvas)
    xs, middle = np.arange(dots.width), (dots.height - 1) / 2
    levels = np.interp(xs, np.linspace(0, dots.width - 1, len(rates)), np.abs(rates))
    scale = middle / (max(levels.max(), 1.25 * (threshold or 0)) or 1)
    over = levels > (np.inf if threshold is None else threshold)
    for side in (-1, 1) if threshold else ():
        y = middle + side * (threshold or 0) * scale
        dots.segments(0, y, dots.width - 1, y, inks.DIM, every=4)
    tones = [inks.fade(inks.ROSE, fade) for fade in (0.5, 0.3, 0.1)]
    colours = np.where(
        over, inks.WARNING, np.take(tones, np.minimum(levels * scale / middle * 4, 2).astype(int))
    )
    dots.segments(xs, middle - levels * scale, xs, middle + levels * scale, colours)
    dots.flush()
    note(
        scene,
        f"{rates[-1]:.3f}" + (" widening" if over[-1] else ""),
        inks.WARNING if over[-1] else inks.BRIGHT,
    )
    if threshold is not None:
        note(scene, f"warns over {threshold:g}")


def _change_chart(scene: Scene) -> Chart:
    structure = structure_of(scene)
    levels = [] if structure.change_threshold is None else [(structure.change_threshold, "warning")]
    return readings_chart(structure.change_rate, levels=levels)


def _counts(structure: Structure) -> tuple[Sequence[float], ...]:
    return structure.betti_0, structure.betti_1, structure.betti_2


def _draw_counts(canvas: Canvas, scene: Scene) -> None:
    counts = _counts(structure_of(scene, "counts of the market's features"))
    rows = max(canvas.height // len(counts), 1)
    for place, (values, (name, _, ink)) in enumerate(zip(counts, DIMENSIONS, strict=True)):
        band = canvas.part(0, place * rows, None, rows)
        band.line(rows - 1, Span(f"β{place} ", ink, BOLD), label(f"{name}s"))
        band.line(rows - 1, Span(words.number(values[-1] if values else None), inks.BRIGHT), align="right")
        Sparkline(values, ink, (0, max([*values, 2]) + 1)).draw(band.part(12, 0, band.width - 15), scene)
    note(scene, f"{len(counts[0])} gamma ticks")


def _warning(shift: RegimeShift) -> str:
    if shift.lead_ticks is None:
        return ""
    return f"warned {words.count(shift.lead_ticks, 'tick')} ahead" if shift.lead_ticks else "no warning"


def transition_modal(shift: RegimeShift) -> Modal:
    turn = (regime_word(shift.before), label("  ──▸  "), regime_word(shift.after))

    def blocks(scene: Scene) -> Iterator[Block]:
        yield SheetPicture(2, lambda canvas, _: canvas.line(0, *turn, align="centre"))
        yield from (Prose(shift.note), BLANK)
        yield Fact("When", scene.date(shift.at))
        yield Fact("Change rate", words.number(shift.change_rate, 3))
        yield Fact("Its shape", _warning(shift))
        yield link(scene, "Tick", "tick", shift.tick)

    return Modal.of("Regime transition", sheet(blocks), ModalKind.CONFIRMATION, rows=14)


class Regime(ListPane[RegimeShift]):
    noun = "transition"

    def items(self, scene: Scene) -> Sequence[RegimeShift]:
        return structure_of(scene).transitions

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        if (structure := scene.get(Topology())) is None:
            draw_regime_from_events(canvas, scene)
            return
        x = 0
        for name in dict.fromkeys((*REGIME_INKS, structure.regime)):
            if name == structure.regime:
                end = canvas.spans(x, 0, [Span(" "), regime_word(name), Span(" ")])
                canvas.part(x, 0, end - x, 1).tint(inks.fade(regime_word(name).ink, 0.8))
            else:
                end = canvas.spans(x, 0, [label(f" {name} ")])
            x = end + max(canvas.width - 34, 0) // 3
        if structure.regime_since is not None:
            note(scene, f"for {words.duration(scene.now - structure.regime_since).split()[0]}")
            scene.every(5)
        if structure.transitions:
            super().draw(canvas.part(0, 1 + (canvas.height > 4)), scene)

    def draw_item(self, canvas: Canvas, item: RegimeShift, scene: Scene) -> None:
        before, after = (Span(name, regime_word(name).ink) for name in (item.before, item.after))
        end = canvas.line(0, Span(f"{age(scene, item.at):>3} ", inks.LABEL), before, label(" → "), after)
        canvas.part(end + 1).line(0, label(_warning(item)), align="right")

    def id_of(self, item: RegimeShift) -> Hashable:
        return item.tick or round(item.at)

    def name_of(self, item: RegimeShift) -> str:
        return f"{item.before} to {item.after}"

    def opens(self, item: RegimeShift, scene: Scene) -> Modal:
        return transition_modal(item)


def _agreement(scene: Scene) -> Agreement:
    if (agreement := structure_of(scene, "how far its views agree").agreement) is None:
        raise scene.unreported("how far its views agree")
    return agreement


def _draw_agreement(canvas: Canvas, scene: Scene) -> None:
    agreement = _agreement(scene)
    meter(canvas, "Score", agreement.score, inks.SUCCESS, f"{agreement.score:.2f}")
    meter(canvas.part(0, 1), "Φ", agreement.phi, inks.ROSE, words.number(agreement.phi, 2))
    canvas.line(2, label("Weakest    "), Span(agreement.weakest_link or words.UNKNOWN, inks.WARNING))
    lines = [Span(f"≠ {text}") for text in agreement.contradictions] or [label("No contradictions")]
    for y, line in enumerate(lines, 3):
        canvas.line(y, line)
    Sparkline(agreement.readings, inks.SUCCESS, (0, 1)).draw(canvas.part(0, 3 + len(lines)), scene)
    note(scene, words.count(len(agreement.contradictions), "contradiction"))


def _agreement_blocks(scene: Scene) -> Iterator[Block]:
    agreement = _agreement(scene)
    yield figure_picture(f"{agreement.score:.2f}", [label("how far its views of the market agree")])
    yield SheetPicture(6, readings_chart(agreement.readings, inks.SUCCESS, span=(0, 1)).draw, grows=True)
    yield Heading("Contradictions")
    yield from (Prose(f"≠ {text}") for text in agreement.contradictions)
    yield Fact("Weakest link", agreement.weakest_link, inks.WARNING)
    yield Fact("Φ", words.number(agreement.phi, 2))


def _toggle_overlay(scene: Scene) -> None:
    pane = scene.pane("Structure Map", StructureMap)
    pane.overlay = not pane.overlay


SCREEN: Final = ScreenSpec(
    Window.MIND,
    6,
    "Chain Intelligence",
    Columns(
        Slot(
            "Structure Map",
            StructureMap,
            least=(36, 12),
            help="The further above the diagonal, the more real a feature. Below: its life, as a bar.",
        ),
        Rows(
            Slot(
                "Change Rate",
                drawing(_draw_change, opens=lambda _: timeline_modal("Change rate", _change_chart)),
                share=9,
                least=(38, 4),
                help="The ribbon widens before a shift of regime.",
            ),
            Slot(
                "Feature Counts", drawing(_draw_counts), share=8, least=(38, 5), minor=True, help="β0 to β2."
            ),
            Slot("Regime", Regime, share=9, least=(38, 5), help="The regime now, and its transitions."),
            Slot(
                "Agreement",
                drawing(_draw_agreement, opens=lambda _: Modal.of("Agreement", sheet(_agreement_blocks))),
                share=9,
                least=(38, 5),
                help="Whether its views of the market tell one story.",
            ),
        ),
    ),
    help="The shape that the market traces, how fast it changes, and the regime that follows.",
    slug="chain",
    jump="f7",
    keys=[KeyBinding("r", "reference", _toggle_overlay)],
    has_data=lambda scene: scene.extended or scene.state.cognition.regime,
    hint="It lights up when the Golem has read the market.",
    news=lambda state: state.cognition.regime,
)
COMMAND: Final = Command("chain", "Chain Intelligence (F7)", lambda scene, _: scene.actions.go(SCREEN.name))
