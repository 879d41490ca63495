"""What an agent is worth, in its own unit: the figure, its parts and its course."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Final

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span, label
from app.canvas.cells import BOLD
from app.panes.money import money_of
from app.panes.pane import Element, KeyBinding, Pane, Scene, Unavailable
from app.panes.timelines import timeline_modal
from app.screens.books.rolling import rolling_profits
from app.screens.soma.agent.figures import book, is_whole, unit_of
from app.screens.soma.curves import draw_course, figure_line, profit_chart
from app.screens.soma.ring_chart import RingChart
from app.widgets.bars import Portion
from app.widgets.chart import Chart
from app.widgets.numbers import BIG_ROWS, big_number, big_width, gain_ink
from golem.amounts import USD, format_amount
from golem.books.wording import bare
from golem.history import Figure, Trades
from golem.ledger.queries import Profit, TradeTotals
from golem.state.parts import USDC, Worth

SPANS: Final = {"all": None, "hour": words.HOUR, "day": words.DAY, "week": 7 * words.DAY}
PROFIT: Final = "realised profit"
LEAST_RECORD_SECONDS: Final = 30 * words.MINUTE
GAP: Final = 3
MAX_PARTS: Final = 5
NOTICEABLE_SHARE: Final = 0.005


def worth_of(scene: Scene) -> Worth:
    if (worth := scene.state.performance.worth) is None:
        if scene.state.performance.at is None and scene.extended and scene.live:
            raise Unavailable("Its NAV comes with its first tick.")
        raise scene.unreported("its NAV")
    scene.dated(worth.at)
    return worth


def nav_chart(scene: Scene, span: float | None = None) -> Chart:
    """NAV over time. Each unit has a record of its own, so that no line joins two."""
    unit = unit_of(scene)
    figure = Figure.NAV if unit == USDC else f"{Figure.NAV}:{unit}"
    line = figure_line(scene, figure, (), inks.BONE_DIM if scene.live else inks.ASH, span)
    return Chart([line], partial(bare, unit=unit))


def _figures(scene: Scene) -> Iterator[tuple[str, Span]]:
    """The figures that the agent has, the most telling first."""
    unit, performance, held = unit_of(scene), scene.state.performance, book(scene)
    totals = scene.read(TradeTotals(Trades())).value
    tally = next((line.tally for line in totals.totals if line.unit == unit), None) if totals else None
    partial_sum = totals and tally and (totals.gaps or tally.unstated)
    [(_, own, ours)] = rolling_profits(scene, 1)
    adds = ours and (own is None or ours.differs_from(own))
    for name, gain in (
        ("open P&L", held.unrealised if held.positions else None),
        ("realised, in part" if partial_sum else "realised", tally.realised if tally else None),
        ("24 hours", performance.pnl_24h),
        (f"24h {ours.label}" if ours else "", ours.amount if ours and adds else None),
    ):
        if gain is not None:
            yield name, Span(bare(gain, unit, signed=True), gain_ink(float(gain)), BOLD)
    for name, amount in (
        ("cash", performance.cash),
        ("in positions", held.invested if held.positions else None),
    ):
        if amount is not None:
            yield name, Span(bare(amount, unit), inks.BRIGHT)


def _draw_worth(canvas: Canvas, worth: Worth, scene: Scene) -> int:
    """Draws the agent's worth, and returns the rows that it took."""
    text, money = bare(worth.amount, worth.unit), money_of(scene)
    unit = Span("" if worth.unit == USD else worth.unit, inks.BONE)
    tag = Span(money.label.upper(), inks.COOL)
    ink = inks.BONE if scene.live and scene.state.performance.prices_frozen_since is None else inks.ASH
    end = big_width(text) + 1
    if canvas.height < BIG_ROWS + 2 or end + max(len(unit.text), len(tag.text)) > canvas.width:
        canvas.line(0, Span(format_amount(worth.amount, worth.unit), ink, BOLD), Span("  "), tag)
        return 1
    big_number(canvas.part(height=BIG_ROWS), text, lambda _: ink, "left")
    canvas.spans(end, 1, [tag])
    canvas.spans(end, 2, [unit])
    return BIG_ROWS


def _draw_lines(canvas: Canvas, figures: Sequence[tuple[str, Span]]) -> None:
    for y, (name, figure) in enumerate(figures):
        canvas.part(width=canvas.width - len(figure.text) - 1).line(y, label(name))
        canvas.line(y, figure, align="right")


def _draw_figures(canvas: Canvas, figures: Sequence[tuple[str, Span]]) -> int:
    """Draws figures abreast if they fit, else a line each. Returns the rows that they took."""
    widths = [max(len(name), len(figure.text)) + GAP for name, figure in figures]
    if sum(widths) - GAP > canvas.width and canvas.height >= min(len(figures), 3):
        _draw_lines(canvas, figures)
        return len(figures)
    x = 0
    for (name, figure), width in zip(figures, widths, strict=True):
        if x + width - GAP <= canvas.width:
            canvas.spans(x, 0, [label(name)])
            canvas.spans(x, 1, [figure])
        x += width + min(max(canvas.width - sum(widths), 0) // len(widths), GAP)
    return 2 if figures else 0


def draw_summary(canvas: Canvas, scene: Scene) -> None:
    """The figures alone, a line each."""
    worth = worth_of(scene)
    ink = inks.BONE if scene.live else inks.ASH
    rows = [("NAV", Span(format_amount(worth.amount, worth.unit), ink, BOLD)), *_figures(scene)]
    _draw_lines(canvas.part(0, int(canvas.height > len(rows))), rows)


def draw_allocation(canvas: Canvas, scene: Scene) -> None:
    """Draws the parts of the NAV. What positions and cash don't account for is named as that."""
    worth, held, cash = worth_of(scene), book(scene), scene.state.performance.cash
    by_asset: defaultdict[str, float] = defaultdict(float)
    for position in held.positions:
        if position.value is not None:
            by_asset[(position.asset or "").partition(":")[0]] += float(position.value)
    parts = sorted(by_asset.items(), key=lambda part: -part[1])
    if not parts and cash is None:
        raise scene.unreported("its cash or its positions' values")
    most = min(max(canvas.height - 2, 2), MAX_PARTS)
    if len(parts) > most:
        parts[most - 1 :] = [
            (f"{len(parts) - most + 1:,} others", sum(value for _, value in parts[most - 1 :]))
        ]
    parts += [] if cash is None else [("cash", float(cash))]
    if (rest := worth.amount - sum(value for _, value in parts)) > abs(worth.amount) * NOTICEABLE_SHARE:
        parts.append(("not itemised" if is_whole(scene) else "not read", rest))
    portions = [Portion(name, value, bare(value, worth.unit)) for name, value in parts]
    RingChart(portions, bare(worth.amount, worth.unit), worth.unit).draw(canvas, scene)


def _profit_chart(scene: Scene) -> Chart | None:
    """Realised profit over all its trades, those from before we watched too."""
    unit = unit_of(scene)
    courses = scene.read(Profit()).value or ()
    if not any(course.unit == unit and any(course.sums) for course in courses):
        return None
    return replace(profit_chart(courses, unit), y_text=partial(bare, unit=unit))


class AgentNav(Pane):
    """An agent's NAV since we met it, or its profit until that record is long enough."""

    _view = ""  # a name in `SPANS`, or `PROFIT`; chosen by the record until a key is pressed

    def _chart(self, scene: Scene) -> tuple[str, Chart]:
        ours = nav_chart(scene, SPANS.get(self._view))
        times = ours.lines[0].xs
        young = not times or times[-1] - times[0] < LEAST_RECORD_SECONDS
        if (self._view == PROFIT or (young and not self._view)) and (profit := _profit_chart(scene)):
            return PROFIT, profit
        return self._view if self._view in SPANS else "all", ours

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        y = _draw_worth(canvas, worth_of(scene), scene)
        y += _draw_figures(canvas.part(0, y), list(_figures(scene)))
        y += canvas.height - y > 6
        if canvas.height - y > 1:
            view, chart = self._chart(scene)
            draw_course(canvas.part(0, y), chart, scene)
            if view != "all":
                scene.footnote = (Span(view if view == PROFIT else f"last {view}", inks.ROSE),)

    def _next_view(self, scene: Scene) -> None:
        names = [*SPANS, PROFIT] if _profit_chart(scene) else list(SPANS)
        self._view = names[(names.index(self._chart(scene)[0]) + 1) % len(names)]

    def _open(self, scene: Scene) -> None:
        what = PROFIT.capitalize() if self._chart(scene)[0] == PROFIT else "NAV"
        scene.actions.open(timeline_modal(f"{what} in {unit_of(scene)}", lambda later: self._chart(later)[1]))

    def keys(self, scene: Scene) -> Sequence[KeyBinding]:
        return (
            KeyBinding("enter", "read the chart", self._open),
            KeyBinding("f", "period or profit", self._next_view),
        )

    def element(self, scene: Scene) -> Element:
        worth = worth_of(scene)
        facts = {name: figure.text for name, figure in _figures(scene)}
        return Element(f"{scene.golem.name}'s NAV", {"NAV": format_amount(worth.amount, worth.unit), **facts})
