"""The three clocks: what is left of each, how fast it drains, why, and where it has been."""

from collections.abc import Sequence

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span
from app.panes.lists import ListPane
from app.panes.pane import Modal, Scene
from app.panes.timelines import timeline_modal
from app.widgets.chart import Chart, ChartLine
from app.widgets.gauges import CLOCK_INKS, LOW, MortalityGauge
from app.widgets.traces import Sparkline, Values
from golem.extension.hearth import Clock, Vitality
from golem.extension.values import Share
from golem.history import Series


def _from_state(scene: Scene) -> list[Clock]:
    vitality = scene.state.vitality
    burn = {
        name: rate for name, rate in (vitality.burn_rate or {}).items() if "total" not in name and rate > 0
    }
    spending = tuple(
        Share(name=name.removesuffix("_per_hour"), value=rate / sum(burn.values()))
        for name, rate in burn.items()
    )
    readings = (
        ("economic", vitality.economic, scene.state.runway_hours, spending),
        ("epistemic", vitality.epistemic, None, ()),
        ("stochastic", vitality.life_left, None, ()),
    )
    scene.dated(vitality.time_of("economic"))
    return [
        Clock(name=name, value=value, hours_left=hours, causes=causes)
        for name, value, hours, causes in readings
        if value is not None
    ]


def _past(clock: Clock, scene: Scene) -> Values:
    if clock.history:
        return [point.value for point in clock.history]
    curve = scene.get(Series(clock.name, words.DAY, fit=True))
    return curve.values if curve else ()


def _chart(name: str, scene: Scene) -> Chart:
    curve = scene.need(Series(name, buckets=200), "this clock")
    return Chart(
        [ChartLine.of_curve(curve, CLOCK_INKS.get(name, inks.ROSE), name, filled=True)], words.percent
    )


class Clocks(ListPane[Clock]):
    noun = "clock"
    item_height = 2

    def items(self, scene: Scene) -> Sequence[Clock]:
        vitals = scene.get(Vitality())
        if clocks := (vitals.clocks if vitals else ()) or _from_state(scene):
            return clocks
        raise scene.unreported("its clocks")

    def id_of(self, item: Clock) -> str:
        return item.name

    def opens(self, item: Clock, scene: Scene) -> Modal:
        detail = scene.actions.modal_for("clock", item.name)
        return detail or timeline_modal(f"The {item.name} clock", lambda later: _chart(item.name, later))

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        self.item_height = max(canvas.height // 3, 1)
        super().draw(canvas, scene)

    def draw_item(self, canvas: Canvas, item: Clock, scene: Scene) -> None:
        ink = CLOCK_INKS.get(item.name, inks.ROSE)
        scene.affected |= item.value < LOW
        left = "" if item.hours_left is None else f"{words.hours(item.hours_left)} left"
        MortalityGauge(item.name, item.value, left).draw(canvas.part(height=2), scene)
        if canvas.height < 3:
            return
        rest = canvas.part(0, 2, None, canvas.height - 2 - (canvas.height > 4))
        causes = sorted(item.causes, key=lambda cause: -cause.value)
        reasons = [f"{words.word(cause.name)} {cause.value:.0%}" for cause in causes]
        rate = (
            ""
            if item.rate_per_hour is None
            else f"{words.percent(item.rate_per_hour * 24, 2, signed=True)} a day  "
        )
        rest.line(0, Span(rate, ink), Span(" · ".join(reasons), inks.LABEL))
        plot = rest.part(0, 1) if rate or reasons else rest
        past = _past(item, scene)
        if plot.height > 1 and item.projection:
            # The past is hours and the future is weeks, so each has its own half of one scale.
            half = plot.width // 2
            span = (0.0, max(item.value, *(value or 0 for value in past), 0.01))
            Sparkline(past, ink, span).draw(plot.part(width=half), scene)
            ahead = [point.value for point in item.projection]
            Sparkline(ahead, inks.fade(ink, 0.55), span).draw(plot.part(half + 1), scene)
            plot.part(half, 0, 1).fill("┊", inks.DIM, 0)
            plot.text(half - 4, plot.height - 1, "now", inks.LABEL)
        elif plot.height:
            Sparkline(past, inks.fade(ink, 0.3)).draw(plot, scene)
