"""The Tick modal: one heartbeat whole, from the Golem's account of it or else from our record."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Final

from msgspec.structs import astuple

from app import words
from app.canvas import inks
from app.canvas.canvas import Canvas, Span
from app.canvas.cells import BOLD
from app.panes.pane import Modal, Scene, Unavailable
from app.panes.sheets import BLANK, Block, Fact, Heading, Prose, SheetPicture, link, links, sheet_tabs
from app.widgets.bars import Breakdown, Portion
from app.widgets.chart import Chart, ChartLine
from app.widgets.gauges import SEVERITY_INKS, ProbeGauge
from app.widgets.magi import BOX_ROWS, MagiPanel
from app.widgets.pad import PadBars
from app.widgets.phosphor import tier_ink
from golem.extension.hearth import Step, TickById, TickDetail
from golem.extension.values import Share
from golem.history import Costs, One, Permits, Ticks, Trades
from golem.queries import Status
from golem.state import Tick

_STEPS: Final = {
    "done": ("●", inks.ROSE),
    "running": ("◐", inks.WARNING),
    "failed": ("✕", inks.ALARM),
    "skipped": ("○", inks.LABEL),
}
TIER_NAMES: Final = ("no model", "a small model", "a large model", "its largest model")


@dataclass(frozen=True)
class KnownTick:
    """A tick, from our record and the Golem's account. Either may be missing."""

    tick: Tick
    detail: TickDetail | None


def _known(number: int | None, record_id: str | None, scene: Scene) -> KnownTick:
    def matches(tick: Tick) -> bool:
        return tick.id == record_id if record_id else tick.tick == number

    stored = One(Ticks(id=record_id) if record_id else Ticks(tick=number))
    tick = next(filter(matches, reversed(scene.state.ticks)), None) or scene.read(stored).value
    # The Golem is asked only once the tick is over, since its answer is then kept for long.
    under_way = tick is not None and not tick.complete and tick.tick == scene.state.tick
    answer = None if number is None or under_way else scene.read(TickById(tick=number))
    detail = answer.value if answer else None
    if tick is None and detail is not None:
        line = detail.line
        tick = Tick(
            "",
            line.at,
            line.tick,
            line.tier,
            regime=detail.regime,
            action=line.action,
            cost=line.cost_usd,
            pe=detail.prediction_error,
            rationale=line.summary,
            cache_hit=line.cache_hit,
            emotion=line.emotion,
            model=detail.model,
            complete=True,
        )
    if tick is None:
        if Status.LOADING in (scene.read(stored).status, answer and answer.status):
            raise Unavailable("Looking for this tick…")
        raise Unavailable("We hold no record of this tick.", f"{scene.golem.name} can't tell of it either.")
    return KnownTick(tick, detail)


def _draw_steps(steps: Sequence[Step], canvas: Canvas, scene: Scene) -> None:
    for y, step in enumerate(steps):
        glyph, ink = _STEPS.get(step.state, ("?", inks.TEXT))
        took = "" if step.duration_ms is None else f"{words.number(step.duration_ms)} ms  "
        canvas.line(
            y,
            Span(f"{glyph} ", ink),
            Span(f"{step.name.upper():<10}", ink, 0 if step.state == "skipped" else BOLD),
            Span(f"{step.state:<9}", inks.LABEL),
            Span(took, inks.BRIGHT),
            Span(step.note.replace("_", " ")),
        )


def _pipeline(known: KnownTick, scene: Scene) -> Iterator[Block]:
    tick, detail = known.tick, known.detail
    yield Fact("When", scene.date(tick.at))
    tier = (
        None
        if tick.tier is None
        else f"T{tick.tier}, {'from its cache' if tick.cache_hit else TIER_NAMES[tick.tier]}"
    )
    yield Fact("Tier", tier, tier_ink(tick.tier))
    yield Fact("Why", (tick.rationale or tick.suppressed or "").replace("_", " "))
    yield Fact("Decided", tick.action or ("nothing to do" if tick.complete else "not yet"))
    if tick.pe is not None:
        limit = "" if tick.threshold is None else f" against a threshold of {tick.threshold:.2f}"
        yield Fact("Surprise", f"{tick.pe:.2f}{limit}")
        yield SheetPicture(1, ProbeGauge(tick.pe, tick.threshold, scale=max(tick.pe, 1), ink=inks.ROSE).draw)
    if detail and detail.steps:
        yield Heading("Steps")
        yield SheetPicture(len(detail.steps), partial(_draw_steps, detail.steps))
    if detail and detail.line.votes:
        yield Heading("Vote")
        yield SheetPicture(BOX_ROWS, MagiPanel(detail.line.votes, bool(detail.line.action)).draw)
        yield from (Fact(vote.voter.capitalize(), vote.reason, inks.TEXT) for vote in detail.line.votes)
    readings = [probe for probe in detail.probes if probe.severity != "none"] if detail else tick.probes or ()
    yield Heading("Probes that fired")
    for probe in readings:
        limit = "" if probe.threshold is None else f" against {words.compact(probe.threshold)}"
        text = f"{probe.severity}: {words.compact(probe.value)}{limit}"
        fact = link(scene, words.word(probe.name), "probe", probe.name, text)
        yield Fact(fact.name, text, SEVERITY_INKS.get(probe.severity or "", inks.TEXT), fact.opens)
    if not readings:
        yield Prose("None." if detail or tick.probes is not None else "Not reported.", inks.LABEL)


def shares_picture(shares: Sequence[Share], write: Callable[[float], str]) -> SheetPicture:
    portions = [Portion(words.word(share.name), share.value, write(share.value)) for share in shares]
    return SheetPicture(len(portions), Breakdown(portions).draw)


def _context(known: KnownTick, scene: Scene) -> Iterator[Block]:
    tick, detail = known.tick, known.detail
    yield Fact("Market", tick.regime and words.word(tick.regime))
    yield Fact("Vitality", words.number(tick.vitality, 3))
    if tick.context_tokens is not None:
        yield Fact("Context", words.count(tick.context_tokens, "token"))
    if detail is None:
        yield Heading("Knowledge used")
        yield Prose(f"We have no account from {scene.golem.name} of what it recalled.", inks.LABEL)
        return
    if detail.context:
        yield Heading("Tokens in context")
        yield shares_picture(detail.context, words.number)
    yield Heading("Knowledge used")
    yield from links(scene, detail.knowledge)
    if not detail.knowledge:
        yield Prose("It recalled nothing.", inks.LABEL)
    if detail.reasoning:
        yield Heading("Reasoning")
        yield Prose(detail.reasoning)


def _among_neighbours(tick: Tick, scene: Scene) -> Chart | None:
    run = scene.state.ticks
    if tick not in run or tick.cost is None:
        return None
    line = ChartLine([other.at for other in run], [other.cost for other in run], inks.ROSE_DIM, "each tick")
    return Chart([line], words.money, pins=[(tick.at, tick.cost, Span("◆", inks.BRIGHT))])


def _cost(known: KnownTick, scene: Scene) -> Iterator[Block]:
    tick, detail = known.tick, known.detail
    yield Fact("Total", words.money(tick.cost), inks.BONE)
    yield Fact("Took", None if tick.duration_ms is None else f"{tick.duration_ms:,} ms")
    if detail and detail.costs:
        yield Heading("Spent on")
        yield shares_picture(detail.costs, words.money)
    stored = None if tick.tick is None else scene.read(Costs(tick=tick.tick)).value
    yield Heading("Model calls")
    for call in stored.items if stored else ():
        yield Fact("Model", " by ".join(filter(None, (call.model, call.provider))))
        yield Fact("Tokens", f"{words.number(call.input_tokens)} in, {words.number(call.output_tokens)} out")
        yield Fact("Price", f"{words.money(call.cost_usd)}, answered in {words.number(call.latency_ms)} ms")
    if not (stored and stored.items):
        yield Fact("Model", tick.model) if tick.model else Prose("None that we heard of.", inks.LABEL)
    if peers := [
        other.cost for other in scene.state.ticks if other.tier == tick.tier and other.cost is not None
    ]:
        usual = sum(peers) / len(peers)
        rows = [
            Portion("this tick", tick.cost or 0, words.money(tick.cost)),
            Portion("usual", usual, words.money(usual)),
        ]
        yield Heading(f"Against {len(peers)} recent ticks of its tier")
        yield SheetPicture(2, Breakdown(rows, shares=False).draw)
    if (place := _among_neighbours(tick, scene)) is not None:
        yield BLANK
        yield SheetPicture(4, place.draw, grows=True)


def _consequences(known: KnownTick, scene: Scene) -> Iterator[Fact]:
    if known.detail is not None:
        yield from links(scene, known.detail.links)
        return
    for permit_id in known.tick.permit_ids:
        permit, trade = (
            scene.read(One(Permits(id=permit_id))).value,
            scene.read(One(Trades(label=permit_id))).value,
        )
        yield link(scene, "permit", "permit", permit_id, f"{permit_id}, {permit.status}" if permit else "")
        if trade is not None:
            yield link(scene, "trade", "trade", trade.id, f"{trade.kind} {trade.asset or ''}")


def _outcome(known: KnownTick, scene: Scene) -> Iterator[Block]:
    tick, detail = known.tick, known.detail
    yield Prose((detail and detail.outcome) or tick.action or "It took no action.", inks.BRIGHT)
    if detail and detail.pnl_usd is not None:
        ink = inks.SUCCESS if detail.pnl_usd >= 0 else inks.ROSE_BRIGHT
        yield Fact("Profit", words.money(detail.pnl_usd, signed=True), ink)
    if led_to := list(_consequences(known, scene)):
        yield Heading("It led to")
        yield from led_to
    if detail and detail.knowledge:
        yield Heading("It rested on")
        yield from links(scene, detail.knowledge)
    yield Heading("How it felt")
    yield Fact("Emotion", tick.emotion and words.word(tick.emotion), inks.ROSE)
    if pad := tick.pad or (detail and detail.feeling and detail.feeling.pad):
        yield SheetPicture(3, PadBars(astuple(pad)).draw)
    if tick.pad_shift:
        yield Fact(
            "Shift", "  ".join(f"{axis} {by:+z.2f}" for axis, by in zip("PAD", tick.pad_shift, strict=True))
        )


_TABS: Final = {"Pipeline": _pipeline, "Context": _context, "Cost": _cost, "Outcome": _outcome}


def tick_modal(number: int | None, record_id: str | None = None) -> Modal:
    """The modal for a tick. `record_id` tells apart two of one number, across a restart."""

    tabs = sheet_tabs(partial(_known, number, record_id), _TABS)
    return Modal(f"Tick {words.number(number)}", tabs, topic=f"tick:{number}")


def tick_link(item_id: str) -> Modal:
    is_number = item_id.isdecimal() and len(item_id) < 19
    return tick_modal(int(item_id)) if is_number else tick_modal(None, item_id)
