"""The Position modal, and the orders to close or resize one."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import accumulate

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span
from app.panes.fields import NumberField
from app.panes.forms import form
from app.panes.pane import KeyBinding, Modal, Scene, Unavailable, whole
from app.panes.send_order import act
from app.panes.sheets import BLANK, Block, Fact, Heading, Prose, SheetPicture, link, links, sheet
from app.panes.specs import CommandError
from app.screens.alerts.thresholds import set_alert
from app.screens.soma import ledger
from app.screens.soma.cards import gauge, in_danger
from app.screens.soma.formatting import KIND_INKS, amount, dealings, dollars, risk_ink
from app.screens.soma.holdings import HEALTH_ALARM, holdings, is_tradable
from app.widgets.bars import signed_bar
from app.widgets.chart import Chart, ChartLine
from app.widgets.numbers import BIG_ROWS, big_number, gain, gain_ink
from golem.extension.base import Action
from golem.extension.soma import AdjustPosition, ExitPosition, Position, PositionById, PositionDetail
from golem.extension.values import Moment, Ref, Share
from golem.history import MAX_PAGE_ROWS, Trades


def _position(scene: Scene, position_id: str) -> Position:
    for position in holdings(scene).positions:
        if position.id == position_id:
            return position
    raise Unavailable(f"{scene.golem.name} no longer holds {position_id}.", "Its trades are under History.")


def _detail(scene: Scene, position_id: str, what: str) -> PositionDetail:
    _position(scene, position_id)
    return scene.need(PositionById(id=position_id), what)


def _overview(position_id: str, scene: Scene) -> Iterator[Block]:
    p, nav = _position(scene, position_id), holdings(scene).nav_usd
    yield SheetPicture(BIG_ROWS, lambda canvas, _: big_number(canvas, words.money(p.value_usd), align="left"))
    yield SheetPicture(2, lambda canvas, _: gauge(canvas, p, nav))
    yield Fact("Position", f"{words.word(p.kind).upper()} {p.name}{', being closed' * p.exiting}")
    where = " on ".join(filter(None, (p.protocol, p.chain)))
    yield link(scene, "Protocol", "protocol", p.protocol_id or None, where)
    if p.value_usd is None:
        yield Fact("Value", "unknown", inks.WARNING)
    else:
        share = words.percent(p.value_usd / nav if nav else None, 1)
        yield Fact("Value", f"{words.money(p.value_usd)}, {share} of NAV")
    yield Fact("Profit", words.money(p.pnl_usd, signed=True), gain_ink(p.pnl_usd))
    if p.fees_usd is not None:
        yield Fact("Earned", f"{words.money(p.fees_usd)} at {words.percent(p.apy, 2)} a year")
    if p.opened_at is not None:
        yield Fact("Opened", f"{scene.date(p.opened_at)}, {scene.ago(p.opened_at)}")
    detail = scene.read(PositionById(id=position_id)).value
    if detail and detail.value_history:
        line = ChartLine.of_history(detail.value_history, KIND_INKS.get(p.kind, inks.ROSE), filled=True)
        yield Heading("Value")
        yield SheetPicture(6, Chart([line], words.money).draw, grows=True)


def _history(position_id: str, scene: Scene) -> Iterator[Block]:
    detail = scene.read(PositionById(id=position_id)).value
    listed = [
        Moment(at=trade.at, text=trade.summary, ref=Ref(kind="trade", id=trade.id))
        for trade in ledger.listed(scene, Trades(position_id=position_id, limit=MAX_PAGE_ROWS))
    ]
    moments = detail.history if detail and detail.history else listed
    if not moments:
        raise scene.unreported("the trades behind this position")
    yield from dealings(scene, moments)
    if detail and detail.value_history:
        yield Heading("Value")
        yield SheetPicture(
            6, Chart([ChartLine.of_history(detail.value_history)], words.money).draw, grows=True
        )


def _shock(scenario: Share, largest: float, canvas: Canvas, scene: Scene) -> None:
    canvas.part(0, 0, 14).line(0, Span(scenario.name))
    signed_bar(canvas.part(15, 0, canvas.width - 28), scenario.value / largest, gain_ink(scenario.value))
    canvas.line(0, gain(scenario.value), align="right")


def _risk(position_id: str, scene: Scene) -> Iterator[Block]:
    detail = _detail(scene, position_id, "this position's risks")
    p = detail.position
    yield Fact("Risk", detail.risk.upper(), risk_ink(detail.risk))
    if p.health is not None:
        alarm = f", under the alarm at {HEALTH_ALARM}" * in_danger(p)
        yield Fact("Health", f"{p.health:.2f}{alarm}", inks.ALARM if alarm else inks.SUCCESS)
        yield Fact("Liquidated at", f"{amount(p.liquidation_price)}; the price is {amount(p.price)}")
    yield from (Fact(fact.name, fact.value) for fact in detail.risks)
    if detail.scenarios:
        yield Heading("If the price moves")
        largest = max(abs(scenario.value) for scenario in detail.scenarios) or 1
        yield from (SheetPicture(2, partial(_shock, scenario, largest)) for scenario in detail.scenarios)
    if len(values := [point.value for point in detail.value_history]) > 1:
        falls = [value - peak for value, peak in zip(values, accumulate(values, max), strict=True)]
        line = ChartLine([point.at for point in detail.value_history], falls, inks.ROSE_BRIGHT, filled=True)
        yield Heading("Fall from its peak")
        yield SheetPicture(6, Chart([line], dollars, y_span=(min(*falls, -1.0), 0.0)).draw, grows=True)


def _strategy(position_id: str, scene: Scene) -> Iterator[Block]:
    detail = _detail(scene, position_id, "its plan for this position")
    yield Prose(detail.strategy, inks.BONE)
    if detail.exit_plan:
        yield from (Heading("Way out"), Prose(detail.exit_plan, inks.BRIGHT))
    if detail.knowledge:
        yield Heading("Knowledge it used")
        yield from links(scene, detail.knowledge)


def _tradable(scene: Scene, position_id: str) -> Position:
    position = _position(scene, position_id)
    if not is_tradable(position):
        raise CommandError("That is not a position. To put cash to work, use the Sanctum (5).")
    return position


def _exit(position_id: str, scene: Scene) -> None:
    act(scene, ExitPosition(position_id=_tradable(scene, position_id).id))


def _adjust(position_id: str, scene: Scene) -> None:
    position, nav = _tradable(scene, position_id), holdings(scene).nav_usd
    if (value := position.value_usd) is None:
        raise CommandError("Its value is unknown, so it can't be resized from here. e asks for its exit.")
    target = NumberField("Target value", round(value, 2), 0, round(max(nav, value), 2), 10, "USDC")

    def preview(_: Scene, __: Action) -> Iterator[Block]:
        change = target.value - value
        yield BLANK
        yield Fact("Worth now", words.money(value))
        yield Fact("Adds" if change >= 0 else "Takes out", words.money(abs(change)))
        if nav > 0:
            yield Fact("Share of NAV", f"{value / nav:.1%} → {target.value / nav:.1%} of {dollars(nav)}")

    def build() -> Action:
        return AdjustPosition(position_id=position_id, target_usd=target.value)

    scene.actions.open(form(f"Adjust {position.name}", [target], build, preview))


def _set_alert(position_id: str, scene: Scene) -> None:
    set_alert(scene, _position(scene, position_id).id, holdings(scene))


def position_keys(position_id: str) -> list[KeyBinding]:
    return [
        KeyBinding("e", "request exit", partial(_exit, position_id)),
        KeyBinding("a", "adjust", partial(_adjust, position_id)),
        KeyBinding("!", "set alert", partial(_set_alert, position_id)),
    ]


def position_modal(position_id: str) -> Modal:
    tabs: dict[str, Callable[[str, Scene], Iterator[Block]]] = {
        "Overview": _overview,
        "History": _history,
        "Risk": _risk,
        "Strategy": _strategy,
    }
    return Modal(
        "Position",
        {name: whole(name, sheet(partial(blocks, position_id))) for name, blocks in tabs.items()},
        buttons=position_keys(position_id),
        topic=f"position:{position_id}",
        name=lambda scene: _position(scene, position_id).name,
    )
