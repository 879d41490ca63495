"""The four tiers over the last day, and the tokens that flow through them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Final

import numpy as np

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span, label
from app.canvas.cells import BOLD
from app.canvas.dots import DOWN, Dots
from app.panes.pane import Scene
from app.panes.tables import Column, Table
from app.screens.mind.common_drawing import note
from app.widgets.bars import bar
from app.widgets.phosphor import TIER_INKS, tier_ink
from golem.extension.mind import Inference, TierUse
from golem.history import DAY, Figure, Series, of_tier
from golem.queries import Status

FLOW_STEP_SECONDS: Final = 0.25
_SCATTER: Final = np.random.default_rng(0).random((3, 900))


@dataclass(frozen=True)
class TierRow:
    id: int
    model: str
    calls: float | None
    cost_usd: float | None
    latency_ms: float | None
    tokens: float | None


def _reported(use: TierUse) -> TierRow:
    counted = [count for count in (use.input_tokens, use.output_tokens) if count is not None]
    return TierRow(
        use.tier, use.model, use.calls, use.cost_usd, use.latency_ms, sum(counted) if counted else None
    )


def _recorded(scene: Scene, tier: int) -> TierRow:
    def figure(name: Figure) -> float | None:
        curve = scene.get(Series(of_tier(name, tier), DAY, 1))
        return curve.values[0] if curve else None

    model = next((call.model for call in reversed(scene.state.calls) if call.tier == tier), None)
    seconds, calls = figure(Figure.INFERENCE_LATENCY), figure(Figure.CALLS if tier else Figure.TICKS)
    latency = None if seconds is None else seconds * 1000
    return TierRow(tier, model or "", calls, figure(Figure.INFERENCE_COST), latency, figure(Figure.TOKENS))


def tiers_of(scene: Scene) -> Sequence[TierRow]:
    if use := scene.get(Inference()):
        return [_reported(tier) for tier in use.tiers]
    if (answer := scene.read(Inference())).status is Status.LOADING:
        raise scene.lacking(answer, "its inference")
    return [_recorded(scene, tier) for tier in range(len(TIER_INKS))]


def latency(ms: float | None) -> str:
    return words.UNKNOWN if ms is None else f"{ms / 1000:.1f}s"


def _cost_share(canvas: Canvas, tier: TierRow, scene: Scene) -> None:
    total = sum(each.cost_usd or 0 for each in tiers_of(scene))
    bar(canvas, None if tier.cost_usd is None else tier.cost_usd / (total or 1), tier_ink(tier.id))


class Tiers(Table[TierRow]):
    noun = "tier"
    columns = (
        Column("", 2, lambda tier, _: Span(f"T{tier.id}", tier_ink(tier.id), BOLD)),
        Column("Model", 11, lambda tier, _: tier.model or words.UNKNOWN, grow=1, spare=1),
        Column("Calls", 5, lambda tier, _: words.number(tier.calls), align="right"),
        Column("Cost", 7, lambda tier, _: Span(words.money(tier.cost_usd), inks.BRIGHT), align="right"),
        Column("", 6, draw=_cost_share, grow=2, spare=2),
        Column("Time", 5, lambda tier, _: latency(tier.latency_ms), align="right"),
        Column("Tokens", 6, lambda tier, _: words.compact(tier.tokens), align="right"),
    )

    def items(self, scene: Scene) -> Sequence[TierRow]:
        return tiers_of(scene)

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        note(scene, "the last day" if scene.get(Inference()) else "what we heard in the last day")
        super().draw(canvas, scene)

    def name_of(self, item: TierRow) -> str:
        return f"T{item.id}"


def draw_token_flow(canvas: Canvas, scene: Scene) -> None:
    """A stream from the context to each tier's model, as dense as its share of the day's tokens."""
    tiers = [tier for tier in tiers_of(scene) if tier.id]
    total, thinking = sum(tier.tokens or 0 for tier in tiers), scene.state.inference
    river = canvas.part(2, 0, canvas.width - 12)
    dots = Dots(river)
    step = scene.every(FLOW_STEP_SECONDS / scene.speed) % 10**5 if scene.live and not scene.still else 0
    for place, tier in enumerate(tiers):
        row, ink = (2 * place + 1) * canvas.height // (2 * len(tiers)), tier_ink(tier.id)
        share = (tier.tokens or 0) / (total or 1)
        busy = scene.live and thinking.active and thinking.tier == tier.id
        start, pace, aside = _SCATTER[:, : int(dots.width * canvas.height / 4 * share**0.6)]
        along = (start + place / 3 + step * (0.004 + 0.008 * pace) * (3 if busy else 1)) % 1
        bed = np.linspace(0, 1, dots.width)

        def course(at: np.ndarray, to: float = row * DOWN + 1.5) -> np.ndarray:
            return np.asarray(dots.height / 2 + (to - dots.height / 2) * (1 - np.cos(at * np.pi)) / 2)

        dots.plot(bed[::2] * (dots.width - 1), course(bed[::2]), inks.fade(ink, 0.7))
        breadth = dots.height / len(tiers) * (0.3 + share) * np.sin(along * np.pi) ** 0.5
        tones = np.where(pace > 0.6, ink, inks.fade(ink, 0.1 if busy else 0.4))
        dots.plot(along * (dots.width - 1), course(along) + (aside - 0.5) * breadth, tones)
        name = Span(f"T{tier.id} ", ink, BOLD)
        canvas.spans(canvas.width - 9, row, (name, Span(words.compact(tier.tokens), inks.BRIGHT)))
    dots.flush()
    canvas.put(0, canvas.height // 2, "◉", inks.ROSE)
    if thinking.active and scene.live:
        note(scene, f"thinking: {words.number(thinking.tokens_so_far)} tokens", inks.GOLD)
    elif total:
        canvas.line(0, label("context"))
