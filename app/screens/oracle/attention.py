"""Where its attention goes: the three tiers, each market in them, and a map of its errors."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Final

import numpy as np

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span, label
from app.canvas.cells import INK_SHIFT, PAPER_SHIFT
from app.canvas.dots import GLYPH_OF_DOTS
from app.panes.lists import ListPane
from app.panes.pane import KeyBinding, Modal, Scene, Unavailable
from app.panes.sheets import Block, Fact, Heading, Prose, SheetPicture, sheet
from app.screens.oracle.record import DrillDownList
from app.screens.oracle.resolutions import draw_band, figure
from app.screens.oracle.widgets.tiers import SIZE, TIER_INKS, AttentionTierIndicator
from app.widgets.bars import bar
from app.widgets.memo import Memo
from golem.extension.oracle import AttentionItem, Forager, Foraging, ItemPrediction

WHAT: Final = "where its attention goes"
HEAT: Final = np.array([inks.ramp((inks.ROSE_EMBER, inks.ROSE, inks.BONE), step / 8) for step in range(9)])
# A cell's eight dots light from its foot up as the error grows.
_DOTS: Final = np.array([0x00, 0x80, 0xC0, 0xC4, 0xE4, 0xF4, 0xF6, 0xF7, 0xFF])
_ARROWS: Final = {"promoted": Span("↑ ", inks.SUCCESS), "demoted": Span("↓ ", inks.ROSE_BRIGHT)}


def name_of(item: AttentionItem) -> str:
    return " ".join(
        filter(None, (item.pair, "" if item.fee is None else words.percent(item.fee, 2), item.protocol))
    )


def draw_heat(canvas: Canvas, errors: Sequence[float]) -> None:
    if errors and canvas.width and canvas.height:
        heat = np.interp(np.linspace(0, len(errors) - 1, canvas.width), np.arange(len(errors)), errors)
        levels = np.rint(np.clip(heat, 0, 1) * 8).astype(int)
        look = HEAT[levels].astype(np.uint64) << np.uint64(INK_SHIFT) | np.uint64(canvas.paper << PAPER_SHIFT)
        cells = GLYPH_OF_DOTS[canvas.glyphs][_DOTS[levels]] | look
        canvas.cells[0, levels > 0] = cells[levels > 0]


class Heatmap(ListPane[AttentionItem]):
    """Errors by market, the active first. A bright row is a hard market; a bright column, a shock."""

    noun = "market"
    empty = "It attends to nothing yet."

    def __init__(self) -> None:
        super().__init__()
        self._sorted = Memo()

    def items(self, scene: Scene) -> Sequence[AttentionItem]:
        items, tiers = scene.need(Foraging(), WHAT).items, [*TIER_INKS]

        def rank(item: AttentionItem) -> tuple[int, float]:
            return tiers.index(item.tier) if item.tier in tiers else len(tiers), -sum(item.errors[-8:])

        return self._sorted.get(items, lambda: sorted(items, key=rank))

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        forager = scene.need(Foraging(), WHAT)
        if forager.since is not None and forager.until is not None:
            scene.footnote = (label(f"errors over {words.duration(forager.until - forager.since)}"),)
        super().draw(canvas, scene)

    def draw_item(self, canvas: Canvas, item: AttentionItem, scene: Scene) -> None:
        names = min(canvas.width * 3 // 5, 29)
        ink = TIER_INKS.get(item.tier, inks.LABEL)
        canvas.part(0, 0, names - 1).line(0, Span(f"{item.tier[:1].upper()} ", ink), Span(name_of(item), ink))
        draw_heat(canvas.part(names), item.errors)

    def name_of(self, item: AttentionItem) -> str:
        return name_of(item)

    def record_of(self, item: AttentionItem) -> Mapping[str, object]:
        return {"market": name_of(item), "chain": item.chain, "tier": item.tier, "address": item.address}

    def copy_of(self, item: AttentionItem) -> str | None:
        return item.address or None

    def filters(self, scene: Scene) -> Mapping[str, Callable[[AttentionItem], object]]:
        return {tier: partial(lambda tier, item: item.tier == tier, tier) for tier in TIER_INKS}

    def opens(self, item: AttentionItem, scene: Scene) -> Modal | None:
        return item_modal(item)

    def item_keys(self, item: AttentionItem, scene: Scene) -> Sequence[KeyBinding]:
        return [KeyBinding("m", "whole map", lambda later: later.actions.open(heatmap_modal()))]


class ForagerPane(DrillDownList[AttentionItem], Heatmap):
    def draw(self, canvas: Canvas, scene: Scene) -> None:
        answer = scene.read(Foraging())
        if answer.value is None:
            raise _without_tiers(scene) or scene.lacking(answer, WHAT)
        forager = scene.need(Foraging(), WHAT)
        y = 0 if scene.locked and canvas.height < SIZE + 6 else self._draw_tiers(canvas, forager, scene)
        if canvas.height > y:
            super().draw(canvas.part(0, y), scene)
        self._place = canvas.region.grow((1, 2, 1, 2))

    @staticmethod
    def _draw_tiers(canvas: Canvas, forager: Forager, scene: Scene) -> int:
        loads = {load.tier: load for load in forager.tiers if load.capacity}
        shares = {
            tier: loads[tier].count / loads[tier].capacity if tier in loads else 0 for tier in TIER_INKS
        }
        ringed = canvas.width >= 40 and canvas.height >= SIZE + 2
        if ringed:
            AttentionTierIndicator(**shares).draw(canvas, scene)
        gauges = canvas.part(2 * SIZE + 3, 1) if ringed else canvas
        for y, (tier, ink) in enumerate(TIER_INKS.items()):
            load = loads.get(tier)
            count = f"{load.count:>3}/{load.capacity:<4}" if load else f"{words.UNKNOWN:>3}     "
            end = gauges.line(y, label(f"{tier.upper():<8}"), Span(count, inks.BRIGHT))
            bar(gauges.part(end, y), shares[tier] if load else None, ink)
        y = SIZE if ringed else len(TIER_INKS)
        if latest := forager.latest:
            canvas.line(y, _ARROWS.get(latest.kind, Span("")))
            y += canvas.part(2, y, None, 2).prose(0, latest.text)
        return y + (canvas.height > y + 4)

    def opens(self, item: AttentionItem, scene: Scene) -> Modal | None:
        return self.inside(item_modal(item))


def _without_tiers(scene: Scene) -> Unavailable | None:
    """What to say of a plain Golem, which only tells how many markets it attends to."""
    active, universe = map(scene.state.cortical.value, ("active_count", "universe_size"))
    if scene.extended is not False or active is None or universe is None:
        return None
    return Unavailable(
        f"It attends to {active:,.0f} of {universe:,.0f} markets.",
        f"{scene.golem.name} doesn't report which.",
    )


def _draw_predictions(predictions: Sequence[ItemPrediction], canvas: Canvas, scene: Scene) -> None:
    canvas.line(0, label(f"{'TIME':<13}{'PREDICTED':>10}{'ACTUAL':>10}{'RESIDUAL':>11}   BAND"))
    for y, one in enumerate(predictions, 1):
        residual = one.actual - one.predicted
        inside = abs(residual) <= one.band
        miss = Span(
            f"{figure(residual):>11} {'✓' if inside else '✗'} ", inks.LABEL if inside else inks.ROSE_BRIGHT
        )
        figures = Span(f"{figure(one.predicted):>10}{figure(one.actual):>10}")
        end = canvas.line(y, Span(f"{scene.time(one.at):<13}", inks.LABEL), figures, miss)
        draw_band(canvas.part(end, y), residual / (2 * one.band) if one.band > 0 else None, inside)


def _page(opened: AttentionItem, scene: Scene) -> Iterator[Block]:
    forager = scene.get(Foraging())
    item = next((one for one in (forager.items if forager else ()) if one.id == opened.id), opened)
    yield Fact("Market", f"{name_of(item)} on {item.chain or words.UNKNOWN}")
    yield Fact("Tier", item.tier.upper(), TIER_INKS.get(item.tier, inks.LABEL))
    yield Fact("Pool", words.short_hash(item.address))
    yield SheetPicture(1, lambda canvas, _: draw_heat(canvas, item.errors))
    yield Heading("Changes of tier")
    for change in item.transitions[:5]:
        yield Fact(scene.time(change.at), change.text, _ARROWS.get(change.kind, Span("")).ink)
    if not item.transitions:
        yield Prose("It has stayed in this tier.", inks.LABEL)
    yield Heading(f"Last {len(item.predictions[:20])} predictions")
    yield SheetPicture(len(item.predictions[:20]) + 1, partial(_draw_predictions, item.predictions[:20]))


def item_modal(item: AttentionItem) -> Modal:
    buttons = [KeyBinding("m", "heatmap", lambda scene: scene.actions.open(heatmap_modal()))]
    if item.address:
        buttons.append(
            KeyBinding("y", "copy address", lambda scene: scene.actions.copy(item.address, "the address"))
        )
    return Modal.of(name_of(item), sheet(partial(_page, item)), buttons=buttons)


def heatmap_modal() -> Modal:
    return Modal.of("Attention heatmap", Heatmap)
