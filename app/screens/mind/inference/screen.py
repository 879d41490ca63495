"""The Inference screen: the provider, the cost and the cache, round the tiers and the calls."""

from collections.abc import Sequence
from functools import partial
from typing import Final

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span, label
from app.canvas.cells import BOLD
from app.panes.layout import Columns, Rows
from app.panes.pane import KeyBinding, Scene, Slot, drawing
from app.panes.provider import badge_of, failure_of
from app.panes.specs import ScreenSpec, Window
from app.panes.timelines import timeline_modal
from app.screens.mind.common_drawing import meter
from app.screens.mind.inference.calls import Calls, last_call
from app.screens.mind.inference.tiers import Tiers, draw_token_flow
from app.widgets.chart import Chart, ChartLine
from app.widgets.traces import WaveformTrace
from golem.extension.mind import Inference
from golem.history import DAY, HOUR, Figure, Series

HOURS_SHOWN: Final = 24
DAYS_SHOWN: Final = 14
LEAST_BARS: Final = 7  # a short record gets wider bars, down to so many


def _draw_provider(canvas: Canvas, scene: Scene) -> None:
    badge, state = badge_of(scene), scene.state
    if not badge and state.heartbeat.at is None:
        raise scene.unreported("its provider")
    end = canvas.line(0, Span(badge, inks.BONE, BOLD) if badge else label("No model has answered yet."))
    if canvas.width - end - 2 >= len(legend := "model / provider / cached / pipeline"):
        canvas.line(0, label(legend), align="right")
    if failure := failure_of(scene):
        retry = f" Retry in {scene.until(failure.retry_at)}." if failure.retry_at else ""
        cause = f" {failure.provider} {failure.message}".rstrip()
        advice = Span(f"  {failure.advice}{retry}", inks.BRIGHT)
        canvas.line(1, Span(f"✕ {failure.code}", inks.ALARM, BOLD), Span(cause, inks.ALARM), advice)
    elif last := next((call for call in reversed(state.calls) if call.error), None):
        when = Span(f"{scene.ago(last.at)}: {last.failed_provider or ''} {last.error}", inks.WARNING)
        canvas.line(1, Span("No standing error", inks.SUCCESS), label(" · the last was "), when)
    else:
        canvas.line(1, Span("No standing error", inks.SUCCESS))


def _spending(scene: Scene, period: float, count: int) -> tuple[list[float], Sequence[float | None]]:
    """The start and the cost of each of the last periods. One that nobody told of is None."""
    if use := scene.get(Inference()):
        points = use.cost_by_hour if period == HOUR else use.cost_by_day
        if not points:
            return [], []
        last = points[-1].at
        costs = {round((last - point.at) / period): point.value for point in points}
        back = range(count - 1, -1, -1)
        return [last - ago * period for ago in back], [costs.get(ago) for ago in back]
    curve = scene.need(Series(Figure.INFERENCE_COST, period * count, count), "what inference costs")
    return [curve.start + place * period for place in range(count)], curve.values


def _draw_bars(canvas: Canvas, scene: Scene, title: str, costs: Sequence[float | None], ink: int) -> None:
    known = [cost for cost in costs if cost is not None]
    most = Span(words.money(max(known, default=None)), inks.TEXT)
    latest = Span(words.money(costs[-1] if costs else None), inks.BRIGHT, BOLD)
    if canvas.width - canvas.line(0, label(f"{title} "), latest) > len(most.text) + 5:
        canvas.line(0, label("peak "), most, align="right")
    unknown = next((place for place, cost in enumerate(costs) if cost is not None), 0)
    costs = costs[max(min(unknown, len(costs) - LEAST_BARS), 0) :]
    width = max(canvas.width // max(len(costs), 1), 1)
    bars = canvas.part(0, 1)
    WaveformTrace([cost for cost in costs for _ in range(width)], ink).draw(bars, scene)
    for x in range(canvas.width - width, -1, -width) if width > 1 else ():
        bars.part(x, 0, 1).clear()


def _draw_cost(canvas: Canvas, scene: Scene) -> None:
    half = (canvas.height + 1) // 2
    hourly, daily = _spending(scene, HOUR, HOURS_SHOWN)[1], _spending(scene, DAY, DAYS_SHOWN)[1]
    _draw_bars(canvas.part(height=half), scene, "This hour", hourly, inks.ROSE)
    _draw_bars(canvas.part(0, half), scene, "This day", daily, inks.WARNING)


def _cost_chart(scene: Scene) -> Chart:
    return Chart([ChartLine(*_spending(scene, HOUR, 2 * HOURS_SHOWN), filled=True)], words.money)


def _draw_cache(canvas: Canvas, scene: Scene) -> None:
    use, told = scene.get(Inference()), scene.state.cognition
    if use:
        hits, rate, saved = use.cache_hits, use.cache_hit_rate, use.cache_savings_usd
    elif told.at is None:
        raise scene.unreported("its cache")
    else:
        scene.dated(told.at)
        hits, rate, saved = told.cache_hits_24h, told.cache_hit_rate, told.cache_savings_usdc
    savings = Span(words.money(saved), inks.SUCCESS, BOLD)
    canvas.line(0, savings, label(" saved by "), Span(words.number(hits), inks.BRIGHT), label(" hits"))
    meter(canvas.part(0, canvas.height - 3), "Hit rate", rate, inks.SUCCESS)
    meter(
        canvas.part(0, canvas.height - 2), "Cached in", scene.state.inference.cached_share, inks.DREAM_BRIGHT
    )
    fill = use.context_fill if use else None
    size = words.compact(scene.state.context.total_tokens) if fill is None else ""
    meter(canvas.part(0, canvas.height - 1), "Context", fill, inks.ROSE, size)


_COST_TIMELINE: Final = partial(timeline_modal, "Inference cost by hour", _cost_chart)

SCREEN: Final = ScreenSpec(
    Window.MIND,
    5,
    "Inference",
    Rows(
        Slot(
            "Provider",
            drawing(_draw_provider, opens=last_call),
            rows=4,
            help="Who answered last, and errors.",
        ),
        Columns(
            Slot("Tiers", Tiers, share=3, least=(42, 7), help="T0 is rules alone; T3 is the dearest model."),
            Slot(
                "Cache", drawing(_draw_cache), share=2, least=(30, 7), help="Decisions it need not pay for."
            ),
            rows=7,
        ),
        Columns(
            Slot(
                "Token Flow",
                drawing(draw_token_flow, opens=last_call),
                share=3,
                least=(42, 6),
                minor=True,
                help="Where the last day's tokens went.",
            ),
            Slot(
                "Model Cost",
                drawing(_draw_cost, opens=lambda _: _COST_TIMELINE()),
                share=2,
                least=(30, 6),
                help=f"Inference alone, over {HOURS_SHOWN} hours and {DAYS_SHOWN} days.",
            ),
            share=3,
        ),
        Slot("Calls", Calls, share=2, least=(60, 6), help="The latest model calls, newest first."),
    ),
    help="What its model calls cost, by tier and by call. HEARTH Operations has all its running costs.",
    focus="Tiers",
    keys=[KeyBinding("c", "last call", lambda scene: scene.actions.open(last_call(scene)))],
    has_data=lambda scene: scene.extended or scene.state.calls or scene.state.cognition.at,
    hint="It lights up with the Golem's first model call.",
    news=lambda state: state.inference.error,
)
