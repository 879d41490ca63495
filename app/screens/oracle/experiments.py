"""The slow loops: the strategy that it runs on paper, and whether it is getting better at learning."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import accumulate
from typing import Final

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span, label
from app.canvas.cells import BOLD
from app.canvas.text import width_of
from app.panes.layout import divide
from app.panes.pane import Modal, Scene, Unavailable
from app.panes.sheets import Block, Heading, SheetPicture, sheet
from app.screens.oracle.widgets.shadow import ShadowComparisonChart
from app.screens.oracle.widgets.style import TRENDS
from app.widgets.numbers import gain
from app.widgets.traces import Sparkline
from golem.extension.oracle import Evaluation, MetaMetric, ShadowRun

_TRENDS: Final = {"improving": TRENDS[1], "stable": TRENDS[0], "declining": TRENDS[-1]}


def _shadow_of(scene: Scene) -> ShadowRun:
    run = scene.need(Evaluation(), "a shadow strategy").shadow
    if run is None or not (run.live and run.shadow):
        raise Unavailable("No shadow strategy is running.")
    return run


def draw_shadow(canvas: Canvas, scene: Scene) -> None:
    run = _shadow_of(scene)
    live, shadow = run.live[-1].value, run.shadow[-1].value
    spans = [Span("━ live ", inks.ROSE), gain(live), Span("  ━ shadow ", inks.DREAM_BRIGHT), gain(shadow)]
    end = canvas.line(0, *spans)
    if canvas.width - end > 20:
        lead = f"{'ahead' if shadow >= live else 'behind'} by {words.money(abs(shadow - live))}"
        canvas.line(0, Span(lead, inks.BONE, BOLD), align="right")
    ShadowComparisonChart(run.live, run.shadow).draw(canvas.part(0, 1), scene)
    scene.footnote = (Span(f"{run.name}, {words.duration(run.live[-1].at - run.live[0].at)}", inks.LABEL),)


def _table(header: Sequence[str], shares: Sequence[int], rows: Sequence[Sequence[Span]]) -> SheetPicture:
    """A table whose columns share the width. One with no share takes what it needs, and is never cut."""
    table = [[label(name) for name in header], *rows]
    needs = [
        0 if share else max(width_of(row[n].text) for row in table) + 1 for n, share in enumerate(shares)
    ]

    def draw(canvas: Canvas, _: Scene) -> None:
        edges = [0, *accumulate(divide(canvas.width + 1, shares, needs))]
        for y, row in enumerate(table):
            for left, right, cell in zip(edges, edges[1:], row, strict=False):
                canvas.part(left, y, right - left - 1, 1).line(0, cell)

    return SheetPicture(len(table), draw)


def _shadow_page(scene: Scene) -> Iterator[Block]:
    run = _shadow_of(scene)
    yield SheetPicture(9, draw_shadow, grows=True)
    yield Heading("What differs")
    levers = [
        (Span(one.name), Span(one.live, inks.ROSE), Span(one.shadow, inks.DREAM_BRIGHT))
        for one in run.parameters
        if one.live != one.shadow
    ]
    yield _table(("PARAMETER", "LIVE", "SHADOW"), (3, 1, 1), levers)
    yield Heading("Where they parted")
    partings = [
        (
            Span(scene.time(one.at), inks.LABEL),
            Span(one.live, inks.ROSE),
            Span(one.shadow, inks.DREAM_BRIGHT),
            gain(one.outcome_usd),
        )
        for one in run.divergences
    ]
    yield _table(("TIME", "LIVE", "SHADOW", "ITS GAIN"), (0, 2, 3, 0), partings)


def shadow_modal(_: Scene) -> Modal:
    return Modal.of("Shadow experiment", sheet(_shadow_page))


def _draw_metric(metric: MetaMetric, canvas: Canvas, scene: Scene) -> None:
    wide, values = canvas.width >= 60, metric.values
    last = values[-1] if values else None
    figure = words.percent(last) if metric.unit == "share" else words.number(last)
    arrow = _TRENDS.get(metric.trend, Span(" "))
    trend = Span(f" {arrow.text}" + f" {metric.trend:<9}" * wide, arrow.ink)
    canvas.part(0, 0, 22).text(0, 0, metric.name)
    canvas.line(0, Span(figure, inks.BRIGHT), trend, align="right")
    plot = canvas.part(22, 0, canvas.width - 30 - 10 * wide, max(canvas.height - (canvas.height > 2), 1))
    if not metric.by_generation:
        Sparkline(values, inks.ROSE).draw(plot, scene)
        return
    for index, value in enumerate(values):
        x = round(index * (plot.width - 1) / max(len(values) - 1, 1))
        y = round((1 - value / (max(values) or 1)) * (plot.height - 1))
        plot.put(x, y, "●", inks.BONE if index == len(values) - 1 else inks.DREAM_BRIGHT)


def draw_meta(canvas: Canvas, scene: Scene) -> None:
    metrics = scene.need(Evaluation(), "how its learning improves").metrics
    if not metrics:
        raise Unavailable("It has not measured its learning yet.")
    rows = max(canvas.height // len(metrics), 1)
    for index, metric in enumerate(metrics):
        _draw_metric(metric, canvas.part(0, index * rows, None, rows), scene)


def _meta_page(scene: Scene) -> Iterator[Block]:
    evaluation = scene.need(Evaluation(), "how its learning improves")
    yield from (SheetPicture(2, partial(_draw_metric, metric), grows=True) for metric in evaluation.metrics)
    if len(evaluation.generations) > 1:
        yield Heading("Does each generation start wiser?")
        lives = [
            (
                Span(f"{life.generation} {life.name}", inks.BRIGHT),
                Span(f"tick {words.number(life.ticks_to_competence)}"),
                Span(words.percent(life.dream_yield), inks.DREAM_BRIGHT),
                Span(f"{words.number(life.heuristic_half_life_ticks)} ticks"),
            )
            for life in evaluation.generations
        ]
        yield _table(("GENERATION", "ACC@70%", "DREAM YIELD", "HALF-LIFE"), (1, 1, 1, 1), lives)


def meta_modal(_: Scene) -> Modal:
    return Modal.of("Meta-learning", sheet(_meta_page))
