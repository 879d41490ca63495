"""Answers from our history: trades and their reasons, news, lessons, dreams and orders."""

import time
from collections.abc import Callable, Sequence
from typing import Final, TypeVar

from msgspec.structs import replace

from app import words
from golem import history
from golem.extension.dreams import DreamById
from golem.extension.soma import TradeById
from golem.hermes.intent import Intent, Pick
from golem.hermes.talk import Quote, Response, Row, Tone
from golem.receipts import Outcome
from golem.state import DreamCycle, Knowledge, Notice, Record, Trade, Urgency
from service.hermes.choosing import named
from service.hermes.figures import tone_of
from service.hermes.present import among, report, row
from service.hermes.sight import Seen, Sight

LATEST: Final = 8
MAX_TRADES_READ: Final = 500  # of each Golem, for one question
NEWS_SECONDS: Final = 12 * words.HOUR
_GLAD: Final = ("achievement", "evolution", "milestone")  # loud as toasts, but nothing to act on

R = TypeVar("R", bound=Record)


async def _recorded(
    sight: Sight, golems: Sequence[Seen], log: history.Log[R], span: float | None
) -> tuple[list[tuple[Seen, R]], tuple[str, ...]]:
    """Newest first, with a note on what may be missing."""
    pages = await sight.history(golems, replace(log, since=time.time() - span if span else None))
    pairs = list(zip(golems, pages, strict=True))
    found = sorted(((g, item) for g, page in pairs for item in page.items), key=lambda one: -one[1].at)
    notes = []
    if gapped := [golem for golem, page in pairs if page.gaps]:
        notes.append(f"Our record of {named(gapped)} has a gap, so there may be more.")
    if cut := [golem for golem, page in pairs if page.total > len(page.items) > LATEST]:
        notes.append(f"I read only the latest {log.limit} of {named(cut)}.")
    return found, tuple(notes)


def _digest(
    golems: Sequence[Seen],
    found: tuple[list[tuple[Seen, R]], tuple[str, ...]],
    noun: str,
    span: float | None,
    draw: Callable[[Seen, R], Row],
    order: str = "latest",
) -> Response:
    period = f"in the last {words.duration(span)}" if span else "on record"

    def tell(group: list[Seen]) -> tuple[str, list[Row]]:
        keys = {golem.key for golem in group}
        ours = [(golem, item) for golem, item in found[0] if golem.key in keys]
        count = words.count(len(ours), noun) if ours else f"no {noun}s"
        tail = f", the {order} first" * (len(ours) > 1)
        return f"{among(group)}: {count} {period}{tail}.", [draw(*one) for one in ours[:LATEST]]

    return report(golems, tell, notes=found[1])


def _deed(trade: Trade) -> str:
    return " ".join(filter(None, (trade.side or trade.kind, trade.asset)))


def _trade_row(golem: Seen, trade: Trade) -> Row:
    pnl = trade.pnl_usd
    text = f"P&L {words.money(pnl, signed=True)}" if pnl is not None else ""
    if pnl is None and trade.price is not None:
        text = f"at {words.number(trade.price, 2 if trade.price >= 1 else 4)}"
    pointer = golem.on("soma.trades", "trade", trade.tx_hash or trade.id)
    return row(golem, "", text, trade.at, label=_deed(trade), value=pnl, tone=tone_of(pnl), pointer=pointer)


async def _trades(
    sight: Sight, intent: Intent, golems: Sequence[Seen]
) -> tuple[list[tuple[Seen, Trade]], tuple[str, ...]]:
    """`intent.text` is an asset that the user named, or one trade's hash."""
    log = history.Trades(limit=MAX_TRADES_READ, search=intent.text)
    found, notes = await _recorded(sight, golems, log, intent.span)
    found = [one for one in found if intent.side in ("", one[1].side)]
    if intent.pick in (Pick.BEST, Pick.MOST, Pick.WORST, Pick.LEAST):
        sign = -1 if intent.pick in (Pick.BEST, Pick.MOST) else 1
        closed = (one for one in found if one[1].pnl_usd is not None)
        found = sorted(closed, key=lambda one: sign * (one[1].pnl_usd or 0))
    return found, notes


async def trades(sight: Sight, intent: Intent, golems: Sequence[Seen]) -> Response:
    orders = {Pick.BEST: "most profitable", Pick.MOST: "most profitable", Pick.EACH: "latest"}
    order = orders.get(intent.pick, "latest" if intent.pick is Pick.TOTAL else "least profitable")
    noun = " ".join(
        filter(None, ("closed" * (order != "latest"), intent.text.upper(), intent.side or "trade"))
    )
    return _digest(golems, await _trades(sight, intent, golems), noun, intent.span, _trade_row, order)


async def why(sight: Sight, intent: Intent, golems: Sequence[Seen]) -> Response:
    found, notes = await _trades(sight, intent, golems)
    if not found:
        what = " ".join(filter(None, (intent.text.upper(), intent.side or "trade")))
        period = f" in the last {words.duration(intent.span)}" if intent.span else ""
        text = f"We hold no record of a {what} by {named(golems)}{period}."
        return Response(text=text, notes=notes, pointers=(golems[0].on("soma.trades"),))
    golem, trade = found[0]
    theirs = (await sight.fetch(golem, TradeById(id=trade.tx_hash))).value if trade.tx_hash else None
    # A trade's event names the tick in which it settled; its permit, the one that decided it.
    permit = None
    if trade.permit_id:
        permit = (await sight.fetch(golem, history.One(history.Permits(id=trade.permit_id)))).value
    number = (theirs and theirs.tick) or (permit or trade).tick
    tick = (await sight.fetch(golem, history.One(history.Ticks(tick=number)))).value if number else None
    reason = (theirs and theirs.reasoning) or trade.cause or (tick and (tick.action or tick.rationale))
    rows = [_trade_row(golem, trade)]
    pointers = [pointer for one in rows if (pointer := one.pointer)]
    if tick:
        pointers.append(golem.on("hearth.operations", "tick", str(number)))
        seen = {
            "market": tick.regime and words.word(tick.regime),
            "probes": ", ".join(words.word(probe.name) for probe in tick.probes or ()),
            "mood": trade.emotion or tick.emotion,
        }
        rows += [row(golem, "", v, tick.at, label=k, pointer=pointers[-1]) for k, v in seen.items() if v]
    which = {Pick.BEST: "best", Pick.MOST: "best", Pick.WORST: "worst", Pick.LEAST: "worst"}
    rank = "" if intent.text.startswith("0x") else f"{which.get(intent.pick, 'latest')} "
    headline = (
        f"{golem.name}'s {rank}{intent.side or 'trade'}: {(intent.side and trade.asset) or _deed(trade)}"
    )
    headline += f", decided at tick {number:,}." if number else "."
    quotes = [Quote(f"{golem.name}'s reason", reason)] if reason else []
    if theirs and theirs.lesson:
        quotes.append(Quote("Its lesson", theirs.lesson))
    if not rank or intent.pick not in which:  # only the best or the worst depends on what was not read
        notes = ()
    if not reason:
        notes += (f"{golem.name} gave no reason for it. Ask it in COMMAND Steer.",)
    return report(
        [golem], lambda _: (headline, rows), quotes=tuple(quotes), notes=notes, pointers=tuple(pointers)
    )


def _gravity(notice: Notice) -> Urgency:
    return Urgency.LOW if notice.kind in _GLAD else notice.urgency


async def news(sight: Sight, intent: Intent, golems: Sequence[Seen]) -> Response:
    def draw(golem: Seen, notice: Notice) -> Row:
        tone = {Urgency.CRITICAL: Tone.BAD, Urgency.HIGH: Tone.WARNING}.get(_gravity(notice), Tone.PLAIN)
        return row(golem, "hearth.overview", words.word(notice.kind), notice.at, label=notice.text, tone=tone)

    span = intent.span or NEWS_SECONDS
    found, notes = await _recorded(sight, golems, history.Notices(), span)
    found.sort(key=lambda one: -list(Urgency).index(_gravity(one[1])))
    return _digest(golems, (found, notes), "notice", span, draw, "gravest")


async def lessons(sight: Sight, intent: Intent, golems: Sequence[Seen]) -> Response:
    def draw(golem: Seen, entry: Knowledge) -> Row:
        text = "" if entry.confidence is None else f"{words.percent(entry.confidence)} sure"
        pointer = golem.on("mind.grimoire", "entry", entry.id)
        return row(golem, "", text, entry.at, label=entry.summary or "", pointer=pointer)

    found, notes = await _recorded(sight, golems, history.Learned(), intent.span)
    return _digest(golems, ([one for one in found if one[1].summary], notes), "lesson", intent.span, draw)


async def dreams(sight: Sight, intent: Intent, golems: Sequence[Seen]) -> Response:
    def draw(golem: Seen, dream: DreamCycle) -> Row:
        text = "ended" if dream.ended_at else words.word(dream.phase)
        pointer = golem.on("mind.dreams", "dream", dream.id)
        return row(
            golem, "", text, dream.at, label=f"set off by {words.word(dream.trigger)}", pointer=pointer
        )

    found = await _recorded(sight, golems, history.Dreams(), intent.span)
    quotes = []
    if found[0]:
        golem, dream = found[0][0]
        whole = (await sight.fetch(golem, DreamById(id=dream.id))).value
        ideas = [
            whole.line.title if whole else None,
            *(one.description for one in dream.hypotheses),
            *(one.hypothesis for one in dream.counterfactuals),
        ]
        quotes = [Quote(f"{golem.name}'s latest dream", idea) for idea in ideas if idea][:2]
    return replace(_digest(golems, found, "dream", intent.span, draw), quotes=tuple(quotes))


async def commands(_: Sight, __: Intent, golems: Sequence[Seen]) -> Response:
    def tell(group: list[Seen]) -> tuple[str, list[Row]]:
        rows = [
            row(
                golem,
                "command.steer",
                f"{message.receipt.outcome} {message.receipt.id}",
                message.at,
                label=f"{message.author}: {message.text}",
                tone=Tone.PLAIN
                if message.receipt.outcome in (Outcome.ACCEPTED, Outcome.QUEUED)
                else Tone.BAD,
            )
            for golem in group
            for message in golem.view.conversation
            if message.receipt
        ]
        rows = sorted(rows, key=lambda one: -(one.at or 0))[:LATEST]
        return f"{among(group)}: {'the latest orders' if rows else 'I see no orders'}.", rows

    return report(golems, tell, notes=("`audit` has the whole record.",))
