"""The Trade modal."""

from collections.abc import Iterator
from decimal import Decimal
from functools import partial

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span, label
from app.panes.pane import Modal, Scene, Unavailable
from app.panes.sheets import BLANK, Block, Fact, Heading, Prose, SheetPicture, link, links, sheet_tabs
from app.screens.soma.curves import profit_chart
from app.screens.soma.formatting import KIND_INKS, exchange, feeling_spans, kind_word
from app.screens.soma.ledger import commentary_on, permit_of, trade_of
from app.widgets.chart import Chart, ChartLine
from app.widgets.numbers import BIG_ROWS, big_number, gain_ink
from app.widgets.pad import PadBars, PadDial, Triple
from golem import history
from golem.amounts import format_amount, format_price, plain_digits
from golem.extension.agent import Candles
from golem.extension.base import Discovery
from golem.extension.values import Feeling
from golem.ledger.queries import Profit
from golem.state import Tick, Trade


def is_fill(trade: Trade) -> bool:
    """Whether it is an amount at a price, rather than one token swapped for another."""
    return trade.kind == "fill" or trade.amount is not None


def _flow(trade: Trade, canvas: Canvas, scene: Scene) -> None:
    """What went in, where, and what came out."""
    ends = [
        ("paid", format_price(trade.amount_in, trade.asset_in)),
        ("got", format_price(trade.amount_out, trade.asset_out)),
    ]
    if is_fill(trade):
        size = format_price(trade.amount, (trade.asset or "").partition("/")[0])
        ends = [("value", format_amount(trade.value, trade.unit)), ("amount", size)]
        ends = ends[::-1] if trade.side == "sell" else ends
    between = exchange(canvas, ends[0], ends[1], KIND_INKS.get(trade.kind, inks.ROSE))
    between.line(0, kind_word(trade.side or "fill" if trade.kind == "fill" else trade.kind), align="centre")
    between.line(2, Span(" on ".join(filter(None, (trade.venue, trade.chain)))), align="centre")


def _digits(amount: Decimal | None, unit: str | None) -> str | None:
    """Every digit, where there is room for them."""
    return None if amount is None else f"{plain_digits(amount)} {unit or ''}".strip()


def _execution(trade: Trade, scene: Scene) -> Iterator[Block]:
    yield SheetPicture(3, partial(_flow, trade))
    yield BLANK
    yield from _fill_facts(trade, scene) if is_fill(trade) else _swap_facts(trade, scene)
    yield Heading("Among its trades")
    yield _place_in_profit(trade, scene)


def _fill_facts(trade: Trade, scene: Scene) -> Iterator[Block]:
    yield Fact("Time", scene.date(trade.at))
    yield Fact("Amount", _digits(trade.amount, (trade.asset or "").partition("/")[0]))
    yield Fact("Price", _digits(trade.price, trade.unit))
    yield Fact("Fee", _digits(trade.fee, trade.unit))
    if trade.pnl is not None:
        yield Fact("Realised", _digits(trade.pnl, trade.unit), gain_ink(trade.pnl))
    leverage = trade.leverage not in (None, 1) and f"{format_price(trade.leverage)}x"
    effect = "closes" if trade.closes else trade.effect
    stated = {
        "Exit reason" if trade.effect == "reduces" else "Reason": trade.reason,
        "Position": " ".join(part for part in (effect, trade.position_side, leverage) if part),
        "Tag": trade.position_tag,
        "Held": trade.held_seconds is not None
        and f"{words.duration(trade.held_seconds)}, since {scene.time(trade.opened_at)}",
    }
    yield from (Fact(name, text) for name, text in stated.items() if text)
    offer = scene.read(Discovery()).value
    if trade.position_id and offer and offer.serves(Candles):
        yield link(scene, "Chart", "candles", trade.position_id, "its entries and exits on candles")
    ids = {"Fill": trade.fill_id, "Transaction": trade.tx_hash}
    yield from (Fact(name, text, copy=True) for name, text in ids.items() if text)


def _swap_facts(trade: Trade, scene: Scene) -> Iterator[Block]:
    yield link(scene, "Permit", "permit", trade.permit_id)
    yield Fact("Transaction", trade.tx_hash, copy=True)
    yield Fact("Assets", trade.asset, copy=(trade.asset or "").startswith("0x"))
    yield Fact("Time", scene.date(trade.at))
    yield Fact("Value", format_amount(trade.value, trade.unit))
    yield Heading("Price and cost")
    yield Fact("Price", format_price(trade.price))
    if trade.expected_price is not None:
        yield Fact("Expected", format_price(trade.expected_price))
    slip = trade.slippage_bps
    yield Fact("Slippage", None if slip is None else f"{slip:.1f} bps")
    yield Fact("Gas", format_amount(trade.gas, trade.unit))


def _place_in_profit(trade: Trade, scene: Scene) -> SheetPicture:
    chart = profit_chart(scene.read(Profit()).value or (), trade.unit, trade.at)
    return SheetPicture(6, chart.draw, grows=True)


def _deciding_tick(trade: Trade, scene: Scene) -> int | None:
    """The tick that decided a trade. Its event names the one in which it settled, maybe later."""
    if (told := commentary_on(scene, trade)) and told.tick is not None:
        return told.tick
    try:
        return permit_of(scene, trade.permit_id).tick if trade.permit_id else trade.tick
    except Unavailable:
        return trade.tick


def _decision(trade: Trade, scene: Scene) -> Iterator[Block]:
    number = _deciding_tick(trade, scene)
    tick = None if number is None else scene.read(history.One(history.Ticks(tick=number))).value
    reasoning = trade.reason or (tick and tick.rationale)
    yield Prose(reasoning or f"{scene.golem.name} gave no reason.", inks.BONE if reasoning else inks.LABEL)
    yield BLANK
    yield link(scene, "Decided at", "tick", number, f"tick {words.number(number)}")
    yield link(scene, "Permit", "permit", trade.permit_id or None)
    if tick:
        yield Heading("That tick")
        yield Fact("Tier", None if tick.tier is None else f"T{tick.tier}")
        yield Fact("Model", tick.model)
        yield Fact("Cost", words.money(tick.cost))
        yield Fact("Market", words.word(tick.regime))
        yield Fact("Probes", ", ".join(words.word(probe.name) for probe in tick.probes or ()) or "none fired")
    yield Heading("Knowledge it used")
    told = commentary_on(scene, trade)
    yield from links(scene, told.knowledge if told else ())
    if not (told and told.knowledge):
        yield Prose(f"{scene.golem.name} names none here; its tick may.", inks.LABEL)
    if tick:
        yield from _surprise(tick, scene)


def _surprise(tick: Tick, scene: Scene) -> Iterator[Block]:
    """How wrong its predictions were, in the hour that led to the decision."""
    curve = scene.read(history.Series(history.Figure.PREDICTION_ERROR, words.HOUR, until=tick.at + 1)).value
    if curve and len((line := ChartLine.of_curve(curve, inks.WARNING, filled=True)).xs) > 1:
        levels = [] if tick.threshold is None else [(tick.threshold, "thinks harder")]
        yield Heading("Its surprise, up to then")
        yield SheetPicture(6, Chart([line], words.percent, levels=levels).draw, grows=True)


def _outcome(trade: Trade, scene: Scene) -> Iterator[Block]:
    pnl, told = trade.pnl, commentary_on(scene, trade)
    if pnl is None:
        yield Prose("This trade realised no profit or loss.", inks.BRIGHT)
    else:
        text, ink = format_amount(pnl, trade.unit, signed=True), gain_ink(pnl)
        yield SheetPicture(BIG_ROWS, lambda canvas, _: big_number(canvas, text, lambda _: ink, "left"))
    yield BLANK
    result = None if not pnl else "profit" if pnl > 0 else "loss"
    yield Fact("Outcome", (told and told.outcome) or trade.outcome or result)
    if pnl is not None:
        yield Fact("Realised", format_amount(pnl, trade.unit, signed=True), gain_ink(pnl))
        if trade.gas is not None:
            yield Fact("After gas", format_amount(pnl - trade.gas, trade.unit, signed=True))
    if trade.position_id and not is_fill(trade):
        yield link(scene, "Position", "position", trade.position_id)
    if told and told.lesson:
        yield Fact("Lesson", told.lesson, inks.GOLD)
    yield Heading("Among its trades")
    yield _place_in_profit(trade, scene)


def _triple(feeling: Feeling | None) -> Triple | None:
    pad = feeling and feeling.pad
    return (pad.pleasure, pad.arousal, pad.dominance) if pad else None


def _moods(feelings: dict[str, Feeling], canvas: Canvas, scene: Scene) -> None:
    width = canvas.width // len(feelings)
    for index, (name, feeling) in enumerate(feelings.items()):
        place = canvas.part(index * width, 0, width - 3)
        place.line(0, label(f"{name}  "), *feeling_spans(feeling), align="centre")
        if pad := _triple(feeling):
            if place.height >= 10:
                PadDial(pad).draw(place.part(0, 1, None, place.height - 5), scene)
            PadBars(pad).draw(place.part(0, place.height - 3), scene)


def _emotion(trade: Trade, scene: Scene) -> Iterator[Block]:
    told, heard = commentary_on(scene, trade), Feeling(emotion=trade.emotion) if trade.emotion else None
    felt = {"Deciding": told.feeling, "Afterwards": told.feeling_after} if told else {"Deciding": heard}
    feelings = {name: feeling for name, feeling in felt.items() if feeling}
    if not feelings:
        raise scene.unreported("how it felt about this trade")
    measured = any(feeling.pad for feeling in feelings.values())
    yield SheetPicture(5 if measured else 1, partial(_moods, feelings), grows=measured)
    yield BLANK
    if not measured:
        yield Prose(f"{scene.golem.name} reports only the name of its mood as it traded.", inks.LABEL)
    yield from (Fact("Stirred by", one.trigger, inks.TEXT) for one in feelings.values() if one.trigger)


def trade_modal(trade_id: str, *, fill: bool = False, known: Trade | None = None) -> Modal:
    """The modal for a trade. A `fill` has no decision or emotion to show."""

    def find(scene: Scene) -> Trade:
        return known or trade_of(scene, trade_id)

    def deed(scene: Scene) -> str:
        trade = find(scene)
        return f"{trade.side or trade.kind} {trade.asset or ''}"

    tabs = {"Execution": _execution, "Decision": _decision, "Outcome": _outcome, "Emotion": _emotion}
    tabs = {name: tabs[name] for name in ("Execution", "Outcome")} if fill else tabs
    return Modal("Trade", sheet_tabs(find, tabs), topic=f"trade:{trade_id}", name=deed)
