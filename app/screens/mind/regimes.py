"""The market's four regimes, and the regime as events name it."""

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span, label
from app.canvas.cells import BOLD
from app.panes.pane import Scene
from app.widgets.ribbon import TimelineRibbon, regime_ink, stretches_of
from golem.history import DAY, Figure, Series


def regime_word(name: str) -> Span:
    return Span(words.word(name).upper(), regime_ink(name), BOLD)


def draw_regime_from_events(canvas: Canvas, scene: Scene) -> None:
    """Draws the market's regime from events and our record, for a Golem without the extension."""
    market = scene.state.cognition
    if market.regime is None:
        raise scene.unreported("the market's regime")
    scene.dated(market.time_of("regime"))
    canvas.line(0, regime_word(market.regime))
    volatility = Span(f"{words.number(market.volatility_quintile)} of 5", inks.BRIGHT)
    canvas.line(
        1, label("volatility "), volatility, label("  trend "), Span(words.word(market.trend_direction))
    )
    if curve := scene.get(Series(Figure.REGIME, DAY, 96, fit=True)):
        TimelineRibbon(stretches_of(curve, regime_ink)).draw(canvas.part(0, 2 + (canvas.height > 5)), scene)
