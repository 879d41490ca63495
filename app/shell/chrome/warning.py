"""A row above the screen for a Golem that is stopped, or whose prices are frozen."""

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span
from app.canvas.cells import BOLD
from app.panes.pane import Scene
from golem.values import Mode
from golem.view import GolemView, Trading


def needs_warning(view: GolemView) -> bool:
    frozen = view.state.performance.prices_frozen_since is not None
    return view.state.mode is not Mode.DEAD and (frozen or view.trading is Trading.STOPPED)


def warning(canvas: Canvas, scene: Scene) -> None:
    canvas.clear(marks=0)
    performance = scene.state.performance
    if scene.trading is Trading.STOPPED:
        title, held = Span("■ STOPPED  ", inks.ALARM, BOLD), len(performance.positions or ())
        short = f"Nothing guards {words.count(held, 'position')}." if held else "Its loop is not running."
        more = f" {'Stop-losses are off. ' if held else ''}:resume starts it."
    else:
        title = Span("▲ PRICES FROZEN  ", inks.WARNING, BOLD)
        short = f"Since {scene.time(performance.prices_frozen_since)}."
        more = " Its NAV and profits are no newer."
    row = canvas.inset(1)
    text = short + more if len(title.text + short + more) <= row.width else short
    row.line(0, title, Span(text, inks.BRIGHT))
