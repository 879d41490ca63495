"""The market as the Golem sees it: its regime now, and those before."""

from itertools import pairwise
from typing import Final

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span, label
from app.canvas.cells import BOLD
from app.panes.pane import Scene
from app.widgets.ribbon import Stretch, TimelineRibbon, regime_ink, stretches_of
from app.widgets.traces import Horizon, Values
from golem.extension.hearth import MarketRegime, Signals
from golem.history import DAY, Figure, Series

QUINTILES: Final = "▁▂▄▆█"
_ARROWS: Final = {"up": "↗ ", "down": "↘ ", "sideways": "→ "}


def _regime(scene: Scene) -> tuple[MarketRegime, list[Stretch], Values]:
    board = scene.get(Signals())
    if board is not None and (regime := board.regime) is not None:
        times = [*(change.at for change in regime.history), scene.read(Signals()).at or scene.now]
        stretches = [
            Stretch(start, end, change.kind, regime_ink(change.kind))
            for change, (start, end) in zip(regime.history, pairwise(times), strict=True)
        ]
        return regime, stretches, regime.volatility_history
    seen = scene.state.cognition
    if seen.regime is None and seen.volatility_quintile is None:
        raise scene.unreported("the market's regime")
    scene.dated(seen.at)
    regime = MarketRegime(
        name=seen.regime or "",
        volatility=seen.volatility_quintile,
        trend=seen.trend_direction or "",
        gas=seen.gas_price_level or "",
        liquidity=seen.liquidity_condition or "",
    )
    names = scene.read(Series(Figure.REGIME, DAY, fit=True)).value
    levels = scene.read(Series(Figure.VOLATILITY, DAY, fit=True)).value
    heard = [value for value in levels.values if value is not None] if levels else []
    return regime, stretches_of(names, regime_ink) if names else [], heard


def draw_regime(canvas: Canvas, scene: Scene) -> None:
    regime, stretches, volatility = _regime(scene)
    ink, level = regime_ink(regime.name), regime.volatility
    canvas.line(0, Span(words.word(regime.name).upper(), ink, BOLD))
    if regime.since is not None:
        scene.footnote = (Span(f"since {scene.time(regime.since)}", inks.LABEL),)
    steps = [
        Span(glyph, ink if index < (level or 0) else inks.GHOST) for index, glyph in enumerate(QUINTILES)
    ]
    facts = {
        "volatility": [*steps, Span(f" {words.number(level)}/5", inks.BRIGHT)],
        "trend": [Span(_ARROWS.get(regime.trend, "") + words.word(regime.trend), inks.BRIGHT)],
        "gas": [Span(words.word(regime.gas), inks.BRIGHT)],
        "liquidity": [Span(words.word(regime.liquidity), inks.BRIGHT)],
    }
    for y, (name, value) in enumerate(facts.items(), 1):
        canvas.line(y, label(f"{name:<11}"), *value)
    below = canvas.part(0, len(facts) + 1 + (canvas.height > 8))
    ribbon = min(below.height, 3 if canvas.width > 30 else 2)
    if below.height > ribbon + 1 and len(volatility) > 1:
        Horizon(volatility, inks.ROSE_DIM, (0.5, 5)).draw(below.part(height=below.height - ribbon), scene)
    TimelineRibbon(stretches).draw(below.part(0, below.height - ribbon), scene)
