"""HEARTH Operations: every tick in a table, what they cost, and what the decision cache saves."""

from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any, Final

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span, label
from app.canvas.cells import BOLD
from app.panes.layout import Columns, Rows
from app.panes.pane import Scene, Slot, drawing
from app.panes.specs import ScreenSpec, Window
from app.panes.tables import Column, Table
from app.screens.hearth.ticks import TIERS, Row, TickList, acted, deed, draw_gap, fired
from app.widgets.bars import bar, stacked_bar
from app.widgets.chart import ChartLine
from app.widgets.gauges import SEVERITY_INKS
from app.widgets.pad import AXES
from app.widgets.phosphor import tier_ink
from app.widgets.traces import Horizon, WaveformTrace
from golem import history
from golem.extension.hearth import Operations, Workload
from golem.history import DAY, Figure, Series, Sort, Ticks
from golem.state import Gap, Tick

FELT_SHIFT: Final = 0.05  # a smaller one is not coloured
_STORED_ORDER: Final = {"cost": Sort.AMOUNT, "emotion": Sort.LABEL, "tier": Sort.CATEGORY}
_CAP_INKS: Final = {"normal": inks.SUCCESS, "warning": inks.WARNING, "soft_cap": inks.ROSE_BRIGHT}


def _column(
    title: str, width: int, cell: Callable[[Tick, Scene], Span | list[Span]], **how: Any
) -> Column[Row]:
    return Column(title, width, lambda row, scene: cell(row, scene) if isinstance(row, Tick) else "", **how)


def _when(tick: Tick, scene: Scene) -> Span:
    """The time, or for another day the date alone."""
    return Span(scene.time(tick.at).removesuffix(words.moment(tick.at, scene.zone, " %H:%M")), inks.LABEL)


def _tier(tick: Tick, scene: Scene) -> Span:
    return Span(
        words.UNKNOWN if tick.tier is None else f"T{tick.tier} {'▪' * tick.tier}", tier_ink(tick.tier), BOLD
    )


def _probes(tick: Tick, scene: Scene) -> Span | list[Span]:
    if not (names := fired(tick)):
        return Span(words.UNKNOWN if tick.probes is None else "clear", inks.LABEL)
    counts = Counter(probe.severity or "" for probe in tick.probes or ())
    tally = [
        Span(f"{counts[word]} {word} ", ink) for word, ink in reversed(SEVERITY_INKS.items()) if counts[word]
    ]
    return [*tally, Span(", ".join(names), inks.LABEL)]


def _shift(tick: Tick, scene: Scene) -> list[Span]:
    return [
        Span(f"{' ' * bool(axis)}{by:+z.2f}", ink if abs(by) >= FELT_SHIFT else inks.LABEL)
        for axis, (by, (_, ink)) in enumerate(zip(tick.pad_shift or (), AXES, strict=False))
    ] or [Span(words.UNKNOWN, inks.LABEL)]


def _by(key: Callable[[Tick], Any]) -> Callable[[Row], Any]:
    return lambda row: (0, key(row)) if isinstance(row, Tick) else (1,)


class TickLog(TickList, Table[Row]):
    newest_first = True
    columns = (
        _column("Tick", 7, lambda tick, _: Span(words.number(tick.tick)), align="right"),
        _column("Time", 8, _when, spare=5),
        _column("Tier", 6, _tier),
        _column("Probes", 13, _probes, grow=1, spare=1),
        _column(
            "Action", 12, lambda tick, _: Span(deed(tick), inks.BRIGHT if acted(tick) else inks.LABEL), grow=2
        ),
        _column("Cost", 7, lambda tick, _: Span(words.money(tick.cost), tier_ink(tick.tier)), align="right"),
        _column("Emotion", 9, lambda tick, _: Span(words.word(tick.emotion)), spare=4),
        _column("PAD shift", 17, _shift, spare=2),
    )

    def stored(self, scene: Scene) -> history.LogPage[Tick] | None:
        """The ticks as the store filters and sorts them, so the dearest is that of the whole record."""
        tier = self.filter if self.filter.startswith("T") else None
        if tier is None and not self.sort:
            return super().stored(scene)
        order = _STORED_ORDER.get(self.sort, Sort.NEWEST)
        return scene.read(Ticks(limit=self.limit, category=tier, sort=order)).value

    def draw_item(self, canvas: Canvas, item: Row, scene: Scene) -> None:
        if isinstance(item, Gap):
            draw_gap(canvas, item, scene)
        else:
            super().draw_item(canvas, item, scene)

    def sorts(self) -> Mapping[str, Callable[[Row], Any]]:
        return {
            "cost": _by(lambda tick: -(tick.cost or 0)),
            "emotion": _by(lambda tick: [-ord(letter) for letter in tick.emotion or " "]),
            "tier": _by(lambda tick: -(tick.tier or 0)),
        }


def _workload(scene: Scene) -> Workload:
    if (told := scene.get(Operations())) is not None:
        return told
    heartbeat, cache = scene.state.heartbeat, scene.state.cognition
    spent, left = heartbeat.daily_cost_usdc, heartbeat.daily_cost_remaining_usdc
    hourly = scene.state.economic.burn_rate_per_hour
    scene.dated(heartbeat.time_of("daily_cost_usdc"), cache.time_of("cache_hit_rate"))
    hours_left = -(heartbeat.at or 0) % DAY / history.HOUR  # its day ends at midnight UTC
    return Workload(
        cost_today_usd=spent,
        cost_hour_usd=hourly,
        projected_day_usd=None if spent is None or hourly is None else spent + hourly * hours_left,
        daily_cap_usd=spent + left if spent is not None and left else None,
        cap_state=heartbeat.cost_cap_state or "",
        cache_hit_rate=cache.cache_hit_rate,
        cache_entries=cache.cache_entries,
        cache_savings_usd=cache.cache_savings_usdc,
    )


def _figures(canvas: Canvas, first_row: int, figures: Mapping[str, str]) -> None:
    for y, (name, text) in enumerate(figures.items(), first_row):
        canvas.line(y, label(f"{name:<12}"), Span(text, inks.BRIGHT))


def _draw_cost(canvas: Canvas, scene: Scene) -> None:
    work = _workload(scene)
    spent, cap, ink = work.cost_today_usd, work.daily_cap_usd, _CAP_INKS.get(work.cap_state, inks.ALARM)
    of_cap = Span("" if cap is None else f" of {words.money(cap)}", inks.LABEL)
    canvas.line(0, label(f"{'all today':<12}"), Span(words.money(spent), inks.BONE, BOLD), of_cap)
    bar(canvas.part(0, 1), spent / cap if spent is not None and cap else None, ink)
    _figures(
        canvas,
        2,
        {"an hour": words.money(work.cost_hour_usd), "by midnight": words.money(work.projected_day_usd)},
    )
    if work.cap_state:
        scene.footnote = (Span(f"cap state: {words.word(work.cap_state)}", ink),)
    trace = canvas.part(24, 2) if canvas.width >= 44 else canvas.part(0, 4)
    costs = [tick.cost for tick in scene.state.ticks if tick.tier is not None][-trace.width :]
    if trace.height > 1 and (known := [cost for cost in costs if cost is not None]):
        trace.line(0, Span(f"each tick, up to {words.money(max(known))}", inks.LABEL), align="right")
        WaveformTrace(costs, inks.ROSE).draw(trace.part(0, 1), scene)


def _draw_cache(canvas: Canvas, scene: Scene) -> None:
    work = _workload(scene)
    if work.cache_hit_rate is None and work.cache_entries is None:
        raise scene.unreported("its decision cache")
    _figures(canvas, 0, {"hit rate": words.percent(work.cache_hit_rate)})
    bar(canvas.part(17, 0), work.cache_hit_rate, inks.SUCCESS)
    cleared = "never" if scene.extended and scene.live else "not reported"
    if work.cache_invalidated_at is not None:
        cleared = f"{scene.time(work.cache_invalidated_at)} {work.cache_invalidated_by}"
    entries = words.UNKNOWN if work.cache_entries is None else words.count(work.cache_entries, "decision")
    _figures(canvas, 1, {"holds": entries, "saved": words.money(work.cache_savings_usd), "cleared": cleared})
    if canvas.height < 6:
        return
    tiers = [tick.tier for tick in scene.state.ticks if tick.tier is not None]
    if tiers:
        foot = canvas.part(0, canvas.height - 2)
        shares = (Span(f"T{t} {words.percent(tiers.count(t) / len(tiers))}  ", tier_ink(t)) for t in TIERS)
        foot.line(0, label(f"{len(tiers)} ticks".ljust(12)), *shares)
        parts = [(tiers.count(tier), tier_ink(tier) if tier else inks.DIM) for tier in TIERS]
        stacked_bar(foot.part(0, 1), parts, "▆")
    if canvas.height > 8 and (curve := scene.read(Series(Figure.CACHE_HIT_RATE, DAY, fit=True)).value):
        trace = canvas.part(0, 4, None, canvas.height - 7)
        Horizon(ChartLine.of_curve(curve).ys, inks.SUCCESS, (0, 1)).draw(trace, scene)


SCREEN: Final = ScreenSpec(
    Window.HEARTH,
    3,
    "Operations",
    Rows(
        Slot(
            "Tick Log",
            TickLog,
            share=70,
            help="Newest first. f picks a tier; s sorts by cost, emotion or tier.",
        ),
        Columns(
            Slot(
                "Running Costs",
                drawing(_draw_cost),
                help="All that it spends, gas and dreams too, against its cap for the UTC day.",
            ),
            Slot(
                "Decision Cache", drawing(_draw_cache), minor=True, help="Decisions reused without a model."
            ),
            share=30,
        ),
    ),
    help="Every tick that we heard, and what it costs to run. MIND Inference has the part that models take.",
)
