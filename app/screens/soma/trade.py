"""The Trade modal."""

from collections.abc import Callable, Iterator
from functools import partial

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span, label
from app.panes.scene import Scene, Unavailable
from app.panes.sheets import BLANK, Block, Fact, Heading, Plate, Prose, link, links, sheet
from app.panes.specs import Modal, whole
from app.screens.soma.curves import profit_chart
from app.screens.soma.ledger import permit_of, trade_of, trades
from app.screens.soma.marks import KIND_INKS, amount, exchange, feeling_spans, kind_word
from app.widgets.chart import Chart, Line
from app.widgets.numbers import BIG_ROWS, big_number, gain_ink
from app.widgets.pad import PadBars, PadDial, Triple
from golem import history
from golem.extension.soma import Trade
from golem.extension.values import Feeling
from golem.state import Tick


def _flow(trade: Trade, canvas: Canvas, scene: Scene) -> None:
    """What went in, where, and what came out."""
    paid, got = amount(trade.amount_in, trade.asset_in), amount(trade.amount_out, trade.asset_out)
    between = exchange(canvas, ("paid", paid), ("got", got), KIND_INKS.get(trade.kind, inks.ROSE))
    between.line(0, kind_word(trade.kind), align="centre")
    between.line(2, Span(" on ".join(filter(None, (trade.venue, trade.chain)))), align="centre")


def _execution(trade: Trade, scene: Scene) -> Iterator[Block]:
    yield Plate(3, partial(_flow, trade))
    yield BLANK
    yield link(scene, "Permit", "permit", trade.permit_id or None)
    yield Fact("Transaction", trade.tx_hash, copy=True)
    yield Fact("Assets", trade.assets, copy=trade.assets.startswith("0x"))
    yield Fact("Time", scene.date(trade.at))
    yield Fact("Value", words.money(trade.value_usd))
    yield Heading("Price and cost")
    yield Fact("Price", amount(trade.price))
    if trade.expected_price is not None:
        yield Fact("Expected", amount(trade.expected_price))
    slip = trade.slippage_bps
    yield Fact("Slippage", None if slip is None else f"{slip:.1f} bps")
    yield Fact("Gas", words.money(trade.gas_usd))
    yield Heading("Among its trades")
    yield _place_in_profit(trade, scene)


def _place_in_profit(trade: Trade, scene: Scene) -> Plate:
    return Plate(6, lambda canvas, _: profit_chart(trades(scene), trade.at).draw(canvas, scene), grows=True)


def _deciding_tick(trade: Trade, scene: Scene) -> int | None:
    """A trade's event names the tick in which it settled, which may be a later one."""
    try:
        return permit_of(scene, trade.permit_id).tick if trade.permit_id else trade.tick
    except Unavailable:
        return trade.tick


def _decision(trade: Trade, scene: Scene) -> Iterator[Block]:
    number = _deciding_tick(trade, scene)
    tick = None if number is None else scene.read(history.One(history.Ticks(tick=number))).value
    reasoning = trade.reasoning or (tick and tick.rationale)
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
    yield from links(scene, trade.knowledge)
    if not trade.knowledge:
        yield Prose(f"{scene.golem.name} names none here; its tick may.", inks.LABEL)
    if tick:
        yield from _surprise(tick, scene)


def _surprise(tick: Tick, scene: Scene) -> Iterator[Block]:
    """How wrong its predictions were, in the hour that led to the decision."""
    curve = scene.read(history.Series(history.Figure.PREDICTION_ERROR, words.HOUR, until=tick.at + 1)).value
    if curve and len((line := Line.of_curve(curve, inks.WARNING, filled=True)).xs) > 1:
        levels = [] if tick.threshold is None else [(tick.threshold, "thinks harder")]
        yield Heading("Its surprise, up to then")
        yield Plate(6, Chart([line], words.percent, levels=levels).draw, grows=True)


def _outcome(trade: Trade, scene: Scene) -> Iterator[Block]:
    pnl = trade.pnl_usd
    if pnl is None:
        yield Prose("This trade realised no profit or loss.", inks.BRIGHT)
    else:
        text, ink = words.money(pnl, signed=True), gain_ink(pnl)
        yield Plate(BIG_ROWS, lambda canvas, _: big_number(canvas, text, lambda _: ink, "left"))
    yield BLANK
    yield Fact("Outcome", trade.outcome)
    if pnl is not None:
        yield Fact("Realised", words.money(pnl, signed=True), gain_ink(pnl))
        if trade.gas_usd is not None:
            yield Fact("After gas", words.money(pnl - trade.gas_usd, signed=True))
    if trade.position_id:
        yield link(scene, "Position", "position", trade.position_id)
    if trade.lesson:
        yield Fact("Lesson", trade.lesson, inks.GOLD)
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
    felt = {"Deciding": trade.feeling, "Afterwards": trade.feeling_after}
    feelings = {name: feeling for name, feeling in felt.items() if feeling}
    if not feelings:
        raise scene.unreported("how it felt about this trade")
    measured = any(feeling.pad for feeling in feelings.values())
    yield Plate(5 if measured else 1, partial(_moods, feelings), grows=measured)
    yield BLANK
    if not measured:
        yield Prose(f"{scene.golem.name} reports only the name of its mood as it traded.", inks.LABEL)
    yield from (Fact("Stirred by", one.trigger, inks.TEXT) for one in feelings.values() if one.trigger)


def trade_modal(trade_id: str) -> Modal:
    def about(blocks: Callable[[Trade, Scene], Iterator[Block]], scene: Scene) -> Iterator[Block]:
        return blocks(trade_of(scene, trade_id), scene)

    def deed(scene: Scene) -> str:
        trade = trade_of(scene, trade_id)
        return f"{trade.side or trade.kind} {trade.assets}"

    tabs = {"Execution": _execution, "Decision": _decision, "Outcome": _outcome, "Emotion": _emotion}
    return Modal(
        "Trade",
        {name: whole(name, sheet(partial(about, blocks))) for name, blocks in tabs.items()},
        topic=f"trade:{trade_id}",
        name=deed,
    )
