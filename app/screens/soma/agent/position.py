"""One of an agent's positions, open or closed: its candles, its figures and its fills."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from functools import partial
from typing import Final

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span, label, spans_width
from app.canvas.cells import BOLD
from app.panes.pane import KeyBinding, Modal, Pane, Scene, Unavailable, whole
from app.panes.send_order import act
from app.panes.sheets import Block, Fact, Heading, Prose, link, sheet
from app.screens.alerts.thresholds import set_alert
from app.screens.soma.agent.figures import book, is_whole, profit, side_word, unit_of
from app.screens.soma.agent.price_chart import ChartSubject, PriceChart
from app.widgets.numbers import gain_ink
from golem.amounts import exact_sum, format_amount, format_price
from golem.extension.agent import Candles
from golem.extension.soma import ExitPosition
from golem.history import Trades
from golem.queries import Status
from golem.state import Position, Trade
from golem.view import Trading

MAX_FILLS: Final = 1000


def distance(held: Position, level: Decimal | None) -> float | None:
    """How far the price must move to reach `level`, as a share of it."""
    return float(level / held.price - 1) if level is not None and held.price else None


def _held(scene: Scene, position_id: str) -> Position | None:
    return next((held for held in book(scene).positions if held.id == position_id), None)


def _fills(scene: Scene, position_id: str, held: Position | None) -> Sequence[Trade]:
    """A position's fills, newest first: by asset and time, if the agent names no position."""
    rows = scene.read(Trades(position_id=position_id, limit=MAX_FILLS)).value
    if rows and not rows.items and held and held.opened_at is not None:
        since = held.opened_at // words.MINUTE * words.MINUTE - words.MINUTE
        rows = scene.read(Trades(asset=held.asset, since=since, limit=MAX_FILLS)).value
    return rows.items if rows else ()


def subject_of(scene: Scene, position_id: str) -> ChartSubject:
    held = _held(scene, position_id)
    fills = _fills(scene, position_id, held)
    if held is None and not fills:
        raise Unavailable(f"{scene.golem.name} no longer holds {position_id}.")
    times = [at for at in (held and held.opened_at, *(fill.at for fill in fills)) if at]
    return ChartSubject((held or fills[0]).asset or "", held, min(times, default=None))


def _level(name: str, held: Position, price: Decimal | None, note: str = "") -> Iterator[Fact]:
    if price is not None:
        away = distance(held, price)
        move = "" if away is None else f", {words.percent(away, 2, signed=True)} from here"
        yield Fact(name, f"{format_price(price)}{move}{note}", inks.ALARM if note else inks.BRIGHT)


def _open_facts(held: Position, scene: Scene) -> Iterator[Block]:
    unit, performance = unit_of(scene), scene.state.performance
    scene.dated(performance.time_of("positions"))
    leverage = "" if held.leverage in (None, 1) else f" at {held.leverage.normalize():f}×"
    size = "its entry is not filled yet" if held.size == 0 else held.size and format_price(held.size)
    ratio = "" if held.pnl_ratio is None else words.percent(held.pnl_ratio, 2, signed=True)
    gain = "" if held.pnl is None else format_amount(held.pnl, unit, signed=True)
    frozen = ", frozen" if performance.prices_frozen_since is not None else ""
    facts = (
        Fact("Position", f"{held.side or ''} {held.asset}{leverage}".strip()),
        Fact("Size", size or None),
        Fact("Value", None if held.value is None else format_amount(held.value, unit)),
        Fact(
            "Open P&L",
            ", ".join(filter(None, (gain, ratio))),
            gain_ink(float(held.pnl or held.pnl_ratio or 0)),
        ),
        Fact("Entry", None if held.entry_price is None else format_price(held.entry_price)),
        Fact("Price", None if held.price is None else format_price(held.price) + frozen),
        *_level(
            "Stop", held, held.stop_price, "; OFF while stopped" if scene.trading is Trading.STOPPED else ""
        ),
        *_level("Liquidation", held, held.liquidation_price),
        Fact(
            "Opened", f"{scene.date(held.opened_at)}, {scene.ago(held.opened_at)}" if held.opened_at else None
        ),
        Fact("Tag", held.tag),
        Fact("Venue", held.protocol),
        Fact("Id", held.id, inks.TEXT),
    )
    yield from (fact for fact in facts if fact.value)


def _details(position_id: str, scene: Scene) -> Iterator[Block]:
    held = subject_of(scene, position_id).held
    if held is None:
        yield Prose(
            "It is closed." if is_whole(scene) else "It is not among the positions that we could read."
        )
    else:
        yield from _open_facts(held, scene)
    if fills := _fills(scene, position_id, held):
        yield Heading("Fills" if len(fills) < MAX_FILLS else f"The last {MAX_FILLS:,} fills")
    for fill in fills:
        text = f"{fill.summary} at {format_price(fill.price)}" + (f", {fill.reason}" if fill.reason else "")
        yield link(scene, scene.time(fill.at), "trade", fill.id, text)


def _headline(position_id: str, scene: Scene) -> Iterator[list[Span]]:
    held = _held(scene, position_id)
    if held is None:
        fills = _fills(scene, position_id, None)
        yield [Span("CLOSED", inks.LABEL, BOLD)]
        if (gains := [fill.pnl for fill in fills if fill.pnl is not None]) and len(fills) < MAX_FILLS:
            yield [profit(exact_sum(gains), fills[0].unit)]
        return
    if held.side:
        leverage = "" if held.leverage in (None, 1) else f" {held.leverage.normalize():f}×"
        yield [side_word(held.side), Span(leverage, inks.BRIGHT)]
    if held.pnl is not None:
        yield [profit(held.pnl, unit_of(scene))]
    if held.pnl_ratio is not None:
        yield [Span(words.percent(held.pnl_ratio, 2, signed=True), gain_ink(held.pnl_ratio), BOLD)]
    for name, price in (("stop ", held.stop_price), ("liquidation ", held.liquidation_price)):
        if (away := distance(held, price)) is not None:
            yield [label(name), Span(words.percent(away, 1, signed=True))]
    if held.opened_at is not None:
        yield [label("opened "), Span(scene.ago(held.opened_at))]


class PositionPage(Pane):
    """A position, on candles where the agent serves them, and else in words."""

    def __init__(self, position_id: str) -> None:
        self._id = position_id
        self._chart = PriceChart(lambda scene: subject_of(scene, position_id))
        self._words = sheet(partial(_details, position_id))()

    def _shown(self, scene: Scene) -> Pane:
        answer = scene.read(Candles(asset=subject_of(scene, self._id).asset))
        return self._words if answer.status is Status.UNSUPPORTED else self._chart

    def draw(self, canvas: Canvas, scene: Scene) -> None:
        if (pane := self._shown(scene)) is self._chart:
            x = 0
            for spans in _headline(self._id, scene):
                if x + spans_width(spans) <= canvas.width:
                    x = canvas.spans(x, 0, spans) + 3
            canvas = canvas.part(0, 1 + (canvas.height > 14))
        pane.draw(canvas, scene)

    def keys(self, scene: Scene) -> Sequence[KeyBinding]:
        return self._shown(scene).keys(scene)


def _open(scene: Scene, position_id: str) -> Position:
    if (held := _held(scene, position_id)) is None:
        raise Unavailable(f"{scene.golem.name} no longer holds that position.")
    return held


def _exit(position_id: str, scene: Scene) -> None:
    held = _open(scene, position_id)
    about = f"Its {held.side or 'position in'} {held.asset}"
    if held.pnl is not None:
        about += f", now at {format_amount(held.pnl, unit_of(scene), signed=True)}"
    act(scene, ExitPosition(position_id=position_id), about=about)


def _set_alert(position_id: str, scene: Scene) -> None:
    _open(scene, position_id)
    set_alert(scene, position_id)


def position_keys(position_id: str) -> list[KeyBinding]:
    return [
        KeyBinding("e", "force exit", partial(_exit, position_id)),
        KeyBinding("!", "set alert", partial(_set_alert, position_id)),
    ]


def position_modal(position_id: str) -> Modal:
    return Modal(
        "Position",
        {
            "Chart": whole("Chart", lambda: PositionPage(position_id)),
            "Details": whole("Details", sheet(partial(_details, position_id))),
        },
        buttons=position_keys(position_id),
        topic=f"position:{position_id}",
        name=lambda scene: subject_of(scene, position_id).asset,
    )
