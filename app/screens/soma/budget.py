"""SOMA Budget: the credit that keeps a Golem running."""

from typing import Final

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span, label
from app.canvas.cells import BOLD
from app.panes.layout import Columns, Rows
from app.panes.pane import Scene, Slot, Unavailable, drawing
from app.panes.specs import ScreenSpec, Window
from app.screens.soma.columns import AXIS_WIDTH, ColumnChart
from app.screens.soma.curves import BUCKETS, draw_course, figure_line, per_hour, resampled
from app.screens.soma.formatting import dollars
from app.screens.soma.ring_chart import RingChart
from app.widgets.bars import Portion, bar
from app.widgets.chart import Chart, ChartLine
from app.widgets.numbers import BIG_ROWS, big_number, big_width
from golem.extension.soma import Budget, Purse
from golem.history import Figure, Series
from golem.queries import Status

# Each state with the share of the cap at which it begins, and what it forbids.
CAP_STATES: Final = {
    "normal": ("Normal", 0.0, "all tiers run", inks.SUCCESS),
    "warning": ("Warning", 0.7, "T3 stops", inks.WARNING),
    "soft_cap": ("Soft cap", 0.9, "T2 stops too", inks.ROSE_BRIGHT),
    "hard_cap": ("Hard cap", 1.0, "only T0 runs", inks.ALARM),
}
LOW_HOURS: Final = 24.0
PROJECTED_SHARE: Final = 0.5  # the projection reaches at most this much further than the record


def purse(scene: Scene) -> Purse:
    """The Golem's budget, from the extension or else from the state."""
    answer = scene.read(Budget())
    if answer.value is not None:
        scene.dated(answer.at)
        return answer.value
    economic = scene.state.economic
    if economic.balance_usdc is None or answer.status is Status.LOADING:
        raise scene.lacking(answer, "its credit")
    scene.dated(economic.time_of("balance_usdc"), economic.time_of("burn_rate_per_hour"))
    spent, left = economic.daily_accumulator, economic.daily_remaining
    return Purse(
        balance_usd=economic.balance_usdc,
        burn_per_hour_usd=economic.burn_rate_per_hour,
        hours_to_empty=scene.state.runway_hours,
        cap_state=economic.cost_cap_state or "",
        # With nothing left, what was spent may be over the cap, which is then unknown.
        daily_cap_usd=spent + left if spent is not None and left else None,
        spent_today_usd=spent,
    )


def _balance(canvas: Canvas, scene: Scene) -> None:
    held = purse(scene)
    text, hours = words.money(held.balance_usd), held.hours_to_empty
    big_number(canvas.part(height=BIG_ROWS), text, align="left")
    low = hours is not None and hours < LOW_HOURS
    figures = [
        ("burns", Span(per_hour(held.burn_per_hour_usd), inks.BRIGHT)),
        ("empty in", Span(words.hours(hours) + " LOW" * low, inks.ALARM if low else inks.BRIGHT, BOLD)),
    ]
    if held.income_per_hour_usd is not None:
        figures.append(("earns", Span(per_hour(held.income_per_hour_usd), inks.SUCCESS)))
    beside = canvas.part(big_width(text) + 4)
    facts = beside if beside.width >= 20 else canvas.part(0, BIG_ROWS)
    for y, (name, figure) in enumerate(figures):
        facts.line(y, label(f"{name:<9}"), figure)
    below = canvas.part(0, BIG_ROWS + (1 if facts is beside else len(figures)))
    lines = [figure_line(scene, Figure.BALANCE, held.balance_history, inks.BONE_DIM)]
    if (xs := lines[0].xs) and hours and scene.live:
        ahead = min((xs[-1] - xs[0]) * PROJECTED_SHARE, hours * words.HOUR)
        then = held.balance_usd * (1 - ahead / (hours * words.HOUR))
        lines.append(
            ChartLine([xs[-1], xs[-1] + ahead], [held.balance_usd, then], inks.WARNING, "at this burn", True)
        )
    draw_course(below, Chart(lines, dollars), scene)


def _allocation(canvas: Canvas, scene: Scene) -> None:
    if shares := purse(scene).allocation:
        portions = [Portion(share.name, share.value, per_hour(share.value)) for share in shares]
        RingChart(portions, words.money(sum(share.value for share in shares)), "an hour").draw(canvas, scene)
        return
    partitions = scene.state.economic.partitions or {}
    spent = {name: part.spent for name, part in partitions.items() if part.spent is not None}
    if not spent:
        raise scene.unreported("where its credit goes")
    portions = [Portion(name, value, words.money(value)) for name, value in spent.items()]
    RingChart(portions, words.money(sum(spent.values())), "spent").draw(canvas, scene)
    scene.footnote = (Span("spent so far", inks.LABEL),)


def _cap(canvas: Canvas, scene: Scene) -> None:
    held = purse(scene)
    if not held.cap_state and held.spent_today_usd is None:
        raise scene.unreported("its daily cap")
    name, _, _, ink = CAP_STATES.get(held.cap_state, (words.word(held.cap_state), 0, "", inks.TEXT))
    spent, cap = held.spent_today_usd, held.daily_cap_usd
    canvas.line(0, Span(name, ink, BOLD))
    of_cap = f" of {words.money(cap)}" if cap else ""
    canvas.line(0, Span(words.money(spent), inks.BRIGHT), Span(f"{of_cap} today", inks.LABEL), align="right")
    roomy = canvas.height >= 11
    gauge = canvas.part(0, 1 + roomy, None, 1 + roomy)
    for y in range(gauge.height):
        if held.cap_state == "hard_cap":
            gauge.text(0, y, ("██░░" * gauge.width)[y : y + gauge.width], ink)
        else:
            bar(gauge.part(0, y), spent / cap if spent is not None and cap else None, ink, thin=False)
    y = 2 + 2 * roomy
    for _, start, _, mark in list(CAP_STATES.values())[1:]:
        canvas.put(round(start * (canvas.width - 1)), y, "╵", mark)
    if held.cap_resets_at is not None:
        canvas.line(y, label("resets in "), Span(scene.until(held.cap_resets_at)))
    steps = canvas.part(0, y + 1 + roomy)
    gap = 2 if steps.height >= 2 * len(CAP_STATES) - 1 else 1
    for index, (key, (title, start, rule, mark)) in enumerate(CAP_STATES.items()):
        if (here := key == held.cap_state) or steps.height >= len(CAP_STATES):
            tone = inks.BRIGHT if here else inks.LABEL
            heading = Span(f"{'●' if here else '○'} {title:<8}", mark if here else inks.LABEL)
            row = index * gap if steps.height >= len(CAP_STATES) else 0
            steps.line(row, heading, Span(f"{start:>5.0%}  {rule}", tone))


def _cost_of_ticks(scene: Scene) -> ChartLine:
    """What each tick cost. Replayed ticks have that, while the burn rate comes only with snapshots."""
    curve = scene.read(Series(Figure.COST, None, BUCKETS // 4, fit=True)).value
    if curve is None or not any(curve.values):
        return ChartLine((), ())
    line = ChartLine.of_curve(curve)
    return ChartLine(line.xs, [cost and cost * words.HOUR / curve.step for cost in line.ys])


def _burn(canvas: Canvas, scene: Scene) -> None:
    line = figure_line(scene, Figure.BURN, purse(scene).burn_history, inks.WARNING)
    if len(line.xs) < 2:
        line = _cost_of_ticks(scene)
        scene.footnote = (Span("the cost of its ticks alone", inks.LABEL),)
    if len(line.xs) < 2:
        raise Unavailable("The burn is drawn from its second reading on.")
    values = resampled(line, canvas.width - AXIS_WIDTH)
    ColumnChart(values, line.xs[0], line.xs[-1], per_hour, inks.WARNING, fine=True).draw(canvas, scene)


SCREEN: Final = ScreenSpec(
    Window.SOMA,
    4,
    "Budget",
    Rows(
        Columns(
            Slot("Balance", drawing(_balance), share=62, least=(38, 8), help="Its credit. At zero it dies."),
            Slot("Allocation", drawing(_allocation), share=38, least=(34, 8), help="Where the credit goes."),
            share=58,
        ),
        Columns(
            Slot("Burn", drawing(_burn), share=62, least=(38, 6), help="What it costs to run, by the hour."),
            Slot("Cap", drawing(_cap), share=38, least=(34, 6), help="The daily limit on all its spending."),
            share=42,
        ),
    ),
    help="What the Golem costs to run, and how long its credit lasts. Its capital is on Portfolio.",
)
