"""A position's card, and the gauge that suits its kind."""

from typing import Final

from app import words
from app.canvas import inks
from app.canvas.canvas import ROUNDED, Canvas, Span, label
from app.canvas.cells import BOLD
from app.panes.pane import Scene
from app.screens.soma.formatting import KIND_INKS, amount, dollars, kind_word
from app.screens.soma.holdings import HEALTH_ALARM
from app.widgets.bars import bar, unit
from app.widgets.numbers import BIG_ROWS, big_number, big_width, gain, gain_ink
from app.widgets.traces import Horizon
from golem.extension.soma import Position

SAFE_HEALTH: Final = 2.0  # where the gauge is full; it is empty at 1
RANGE_MARGIN: Final = 0.2  # of the gauge, on each side of the range


def in_danger(position: Position) -> bool:
    return position.health is not None and position.health < HEALTH_ALARM


def _range(canvas: Canvas, price: float, low: float, high: float) -> None:
    inside = low <= price <= high
    ink = inks.DREAM_BRIGHT if inside else inks.WARNING
    start = canvas.line(0, Span("in range " if inside else "OUT OF RANGE ", ink))
    ends = (dollars(low), dollars(high))
    track = canvas.part(start)
    if track.width > len(ends[0]) + len(ends[1]) + 8:
        track.line(0, Span(ends[1], inks.LABEL), align="right")
        left = track.line(0, Span(ends[0], inks.LABEL)) + 1
        track = track.part(left, 0, track.width - left - len(ends[1]) - 1)
    margin = int(track.width * RANGE_MARGIN / 2)
    track.rule(0)
    band = track.inset(margin)
    band.rule(0, inks.fade(ink, 0.35), "━")
    place = margin + (price - low) / (high - low or 1) * (band.width - 1)
    track.put(round(unit(place / max(track.width - 1, 1)) * (track.width - 1)), 0, "◆", inks.BONE)


def gauge(canvas: Canvas, position: Position, nav: float) -> None:
    """One row: a range, a loan's health, a yield, or else its share of the whole."""
    p = position
    if p.price is not None and p.range_low is not None and p.range_high is not None:
        _range(canvas, p.price, p.range_low, p.range_high)
    elif p.health is not None:
        ink = inks.ALARM if in_danger(p) else inks.SUCCESS
        end = canvas.line(0, label("health "), Span(f"{p.health:.2f}{' DANGER' * in_danger(p)} ", ink, BOLD))
        track = canvas.part(end)
        bar(track, (p.health - 1) / (SAFE_HEALTH - 1), ink)
        track.put(round((HEALTH_ALARM - 1) / (SAFE_HEALTH - 1) * track.width), 0, "╂", inks.WARNING)
    elif p.apy is not None:
        earned = () if p.fees_usd is None else (label("  earned "), Span(words.money(p.fees_usd)))
        canvas.line(0, label("APY "), Span(words.percent(p.apy, 2), inks.COOL), *earned)
    elif p.price is not None:
        canvas.line(0, label("price "), Span(f"${amount(p.price)}"))
    else:
        share = p.value_usd / nav if nav > 0 and p.value_usd is not None else None
        end = canvas.line(0, Span(words.percent(share)), label(" of NAV "))
        bar(canvas.part(end), share, KIND_INKS.get(p.kind, inks.BONE_DIM))


def draw_card(canvas: Canvas, position: Position, nav: float, scene: Scene) -> None:
    ink = inks.ALARM if in_danger(position) else KIND_INKS.get(position.kind, inks.TEXT)
    canvas.box(ink if in_danger(position) else inks.fade(ink, 0.55), ROUNDED)
    edge, inner = canvas.inset(1), canvas.inset(2, 1)
    edge.line(0, Span(" "), kind_word(position.kind), Span(f" {position.name} ", inks.BRIGHT, BOLD))
    foot = canvas.height - 1
    edge.line(foot, Span(f" {position.protocol} ", inks.TEXT))
    if position.exiting:
        edge.line(foot, Span(" EXITING ", inks.GOLD, BOLD), align="right")
    elif position.opened_at is not None:
        scene.every(words.MINUTE)
        age = max((scene.now - position.opened_at) // words.MINUTE * words.MINUTE, 0)
        edge.line(foot, Span(f" {words.duration(age) if age else 'new'} ", inks.LABEL), align="right")
    if position.value_usd is None:
        inner.line(0, Span("value unknown", inks.WARNING))
    else:
        inner.line(0, Span(words.money(position.value_usd), inks.BRIGHT, BOLD))
    figure = "" if position.value_usd is None else dollars(position.value_usd)
    if position.pnl_usd is not None:
        inner.line(0, gain(position.pnl_usd), align="right")
    if len(position.pnls) > 1 and inner.height > 2:
        Horizon(position.pnls, gain_ink(position.pnl_usd)).draw(
            inner.part(0, 1, None, inner.height - 2), scene
        )
    elif figure and inner.height >= BIG_ROWS + 2 and big_width(figure) <= inner.width:
        big_number(inner.part(0, (inner.height - BIG_ROWS) // 2), figure, lambda _: ink)
    gauge(inner.part(0, inner.height - 1), position, nav)
