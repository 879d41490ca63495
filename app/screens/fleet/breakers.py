"""The list of breakers: a row for each Golem or sum, with its distance to the limit."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from functools import partial
from typing import Final, NamedTuple

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span
from app.canvas.cells import BOLD
from app.canvas.inks import Ink
from app.panes.pane import KeyBinding, Scene, Unavailable
from app.panes.sheets import Block, Fact, Prose, Sheet
from app.panes.tables import Column, Table
from app.screens.alerts.requests import change_alerts
from app.screens.fleet.breaker_form import add_breaker
from app.screens.fleet.confirmation import ask_first
from app.screens.fleet.wording import amount
from app.screens.soma.curves import BUCKETS, LEAST_CHART_ROWS, draw_course, joined
from app.widgets.bars import bar
from app.widgets.chart import Chart, ChartLine
from golem.amounts import format_amount
from golem.breakers import (
    Breaker,
    BreakerStatus,
    Distance,
    Measure,
    RemoveBreaker,
    ResetBreaker,
    nearest_by_golem,
)
from golem.extension.soma import Portfolio
from golem.history import DAY, Figure, Series
from golem.state.parts import USDC
from golem.view import GolemKey

NEAR_SHARE: Final = 0.02  # of the NAV: a breaker that so small a loss would trip is shown as near
BAR_SHARE: Final = 0.2  # of the NAV: the distance at which the bar of a NAV limit begins to fill
DETAIL_ROWS: Final = 7
SINGLE_DETAIL_ROWS: Final = 4  # of a breaker on one Golem, above its chart

_STATUS_INKS: Final = {
    BreakerStatus.TRIPPED: inks.ALARM,
    BreakerStatus.DISARMED: inks.WARNING,
    BreakerStatus.BLIND: inks.WARNING,
    BreakerStatus.ARMED: inks.SUCCESS,
}


class BreakerRow(NamedTuple):
    breaker: Breaker
    distance: Distance | None  # None if it covers no Golem now


def breakers_of(scene: Scene) -> tuple[Breaker, ...]:
    return scene.watch("breakers", scene.host.breakers)


def nearest_of(scene: Scene) -> Mapping[GolemKey, tuple[Breaker, Distance]]:
    return nearest_by_golem(breakers_of(scene))


def _ink(distance: Distance) -> Ink:
    if distance.status is not BreakerStatus.ARMED:
        return _STATUS_INKS[distance.status]
    return inks.WARNING if (distance.share or 0) < NEAR_SHARE else inks.TEXT


def room_cell(distance: Distance | None, room: int = 99) -> Span:
    """What may yet be lost before a breaker trips, or else its status."""
    if distance is None:
        return Span("none", inks.DIM)
    if distance.status is not BreakerStatus.ARMED or distance.room is None:
        return Span(distance.status, _ink(distance), BOLD)
    limit = distance.limit
    if limit.measure is Measure.DRAWDOWN or len(limit.show(distance.room)) <= room:
        return Span(limit.show(distance.room), _ink(distance))
    return Span(amount(distance.room, limit.unit or USDC, room=room), _ink(distance))


def nearest_line(breaker: Breaker, distance: Distance) -> list[Span]:
    """A Golem's nearest breaker in a line, such as `b-1 $380.00 from day's loss over 500.00 USDC`."""
    joint = " from " if distance.status is BreakerStatus.ARMED else ": "
    summed = ", summed" if breaker.together else ""
    return [
        Span(f"{breaker.id} ", inks.LABEL),
        room_cell(distance),
        Span(f"{joint}{breaker.limit}{summed}", inks.LABEL),
    ]


def _golems(row: BreakerRow, _: Scene) -> Span | list[Span]:
    if row.distance is None:
        return Span("no Golem", inks.LABEL)
    names = row.distance.names
    name = Span(f"sum of {len(names):,}" if row.breaker.together else names[0], inks.BRIGHT, BOLD)
    return [name, Span(f" {row.distance.money.short}".rstrip(), inks.COOL)]


def _figure(row: BreakerRow, _: Scene) -> Span:
    if row.distance is None or row.distance.figure is None:
        return Span(words.UNKNOWN, inks.LABEL)
    limit, figure = row.breaker.limit, row.distance.figure
    if limit.measure is Measure.LOSS and figure < 0:
        return Span(f"up {limit.show(-figure)}", inks.SUCCESS)
    return Span(limit.show(figure), inks.BRIGHT)


def _draw_nearness(canvas: Canvas, row: BreakerRow, _: Scene) -> None:
    distance, limit = row.distance, row.breaker.limit
    if distance is not None and distance.status is BreakerStatus.TRIPPED:
        bar(canvas, 1.0, inks.ALARM)
    elif distance is None or distance.status is not BreakerStatus.ARMED or distance.figure is None:
        bar(canvas, None)
    else:
        is_floor = limit.measure is Measure.NAV
        used = 1 - (distance.share or 0) / BAR_SHARE if is_floor else float(distance.figure / limit.amount)
        bar(canvas, max(used, 0.0), inks.WARNING if _ink(distance) is inks.WARNING else inks.ROSE)


def _details(row: BreakerRow, scene: Scene) -> Iterator[Block]:
    breaker, distance = row
    each = "the sum of " if breaker.together else ""
    day = f"; a day begins at midnight, {breaker.zone}" if breaker.limit.measure is Measure.LOSS else ""
    yield Fact(breaker.id, f"{breaker.limit}, by {breaker.author}, on {each}{breaker.scope}{day}")
    if distance is None:
        yield Prose("It covers no Golem now.", inks.LABEL)
        return
    is_armed = distance.status is BreakerStatus.ARMED
    yield Fact(scene.ago(distance.at), distance.summary, inks.BONE if is_armed else _ink(distance))
    if breaker.together:
        yield Fact("Golems", ", ".join(distance.names), inks.TEXT)


def _draw_course(canvas: Canvas, distance: Distance, scene: Scene) -> None:
    """Draws the Golem's NAV over 24 hours, with the level at which the breaker would trip now."""
    if (nav := distance.nav) is None or distance.share is None or nav.amount <= 0:
        return
    figure = Figure.NAV if nav.unit == USDC else f"{Figure.NAV}:{nav.unit}"
    curve = scene.read(Series(figure, DAY, BUCKETS, fit=True), distance.golems[0]).value
    ours = ChartLine.of_curve(curve, inks.BONE_DIM) if curve else ChartLine((), (), inks.BONE_DIM)
    held = scene.read(Portfolio(), distance.golems[0]).value if nav.unit == USDC else None
    line = joined([one for one in held.nav_history if one.at >= scene.now - DAY] if held else (), ours)
    level, values = nav.amount * (1 - distance.share), [y for y in line.ys if y is not None]
    low, high = min(level, nav.amount, *values), max(level, nav.amount, *values)
    margin = (high - low) / 10 or high / 100
    show = partial(amount, unit=nav.unit, room=12)
    levels = [(level, f"trips at a NAV of {format_amount(level, nav.unit)}")]
    draw_course(canvas, Chart([line], show, y_span=(low - margin, high + margin), levels=levels), scene)


class BreakerTable(Table[BreakerRow]):
    noun = "breaker"
    empty = "No breakers. Press a to set one: it halts a Golem at a NAV, a loss or a drawdown."
    shows_selection = True
    columns = (
        Column("id", 4, lambda row, _: Span(row.breaker.id, inks.LABEL), spare=2),
        Column("golem", 12, _golems, grow=1),
        Column("halts at", 31, lambda row, _: Span(str(row.breaker.limit), inks.TEXT), grow=1, spare=1),
        Column("now", 17, _figure, align="right", spare=4),
        Column("", 5, draw=_draw_nearness, grow=1, spare=3),
        Column("to go", 14, lambda row, _: room_cell(row.distance, 14), align="right"),
        Column("by", 8, lambda row, _: Span(row.breaker.author, inks.LABEL), spare=5),
    )

    def __init__(self) -> None:
        super().__init__()
        self._rows: tuple[object, Sequence[BreakerRow]] = (None, ())

    def items(self, scene: Scene) -> Sequence[BreakerRow]:
        if (breakers := breakers_of(scene)) is not self._rows[0]:
            rows = [BreakerRow(breaker, one) for breaker in breakers for one in breaker.distances or (None,)]
            self._rows = (breakers, sorted(rows, key=_steady_order))
        return self._rows[1]

    def id_of(self, item: BreakerRow) -> Hashable:
        return item.breaker.id, item.distance and item.distance.golems

    def name_of(self, item: BreakerRow) -> str:
        return item.breaker.id

    def topic_of(self, item: BreakerRow) -> None:
        return None

    def record_of(self, item: BreakerRow) -> Mapping[str, object]:
        breaker, distance = item
        return {
            "id": breaker.id,
            "author": breaker.author,
            "golems": distance and " ".join(distance.names),
            "together": breaker.together,
            "measure": breaker.limit.measure,
            "limit": breaker.limit.amount,
            "unit": breaker.limit.unit,
            "status": distance and distance.status,
            "figure": distance and distance.figure,
            "as_of": distance and distance.at,
        }

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        if scene.in_past:
            raise Unavailable("Breakers have no past. The timeline shows when one tripped.")
        scene.dates_itself, row = True, self.selected(scene)
        if row is None or canvas.height < DETAIL_ROWS + 3:
            super().draw(canvas, scene)
            return
        top = min(canvas.height - DETAIL_ROWS, len(self.shown(scene)) + 2)
        super().draw(canvas.part(height=top), scene)
        canvas.rule(top)
        Sheet(lambda later: _details(row, later)).draw(canvas.part(0, top + 1, None, DETAIL_ROWS), scene)
        below = canvas.part(0, top + 1 + SINGLE_DETAIL_ROWS)
        if row.distance and not row.breaker.together and below.height >= LEAST_CHART_ROWS:
            _draw_course(below, row.distance, scene)

    def keys(self, scene: Scene) -> Sequence[KeyBinding]:
        adding = [] if self.typing else [KeyBinding("a", "add", add_breaker)]
        return [*adding, *super().keys(scene)]

    def item_keys(self, item: BreakerRow, scene: Scene) -> Sequence[KeyBinding]:
        breaker, keys = item.breaker, []
        if breaker.may_reset:
            keys.append(KeyBinding("r", "reset", lambda later: _reset(breaker, later)))
        if breaker.may_remove:
            keys.append(KeyBinding("x delete", "remove", lambda later: _remove(breaker, later), "x"))
        return keys


def _steady_order(row: BreakerRow) -> tuple[int, float, tuple[str, ...]]:
    """Trouble first, and then by age and name, so that rows move only when something happens."""
    if row.distance is None:
        return len(BreakerStatus), row.breaker.created_at, ()
    return row.distance.rank[0], row.breaker.created_at, row.distance.names


def _reset(breaker: Breaker, scene: Scene) -> None:
    measure = breaker.limit.measure
    anew = "" if measure is Measure.NAV else f" It counts the {measure} from now."
    said = f"It is armed again wherever it tripped.{anew} No Golem is resumed."
    lines = [Span(f"{breaker.limit}, on {breaker.scope}", inks.BONE, BOLD), Span(said, inks.BRIGHT)]
    ask_first(
        scene, f"Reset {breaker.id}", lines, lambda later: change_alerts(later, ResetBreaker(breaker.id))
    )


def _remove(breaker: Breaker, scene: Scene) -> None:
    said = "It will halt nothing more. A halt that it has sent stands until you resume."
    lines = [Span(f"{breaker.limit}, on {breaker.scope}", inks.BONE, BOLD), Span(said, inks.BRIGHT)]
    ask_first(
        scene, f"Remove {breaker.id}", lines, lambda later: change_alerts(later, RemoveBreaker(breaker.id))
    )
