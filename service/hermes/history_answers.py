"""Answers from our history: trades and their reasons, news, lessons, dreams and orders."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Final, Generic, TypeVar

from msgspec.structs import replace

from app import words
from golem import history
from golem.amounts import format_amount, format_price
from golem.extension.dreams import DreamById
from golem.extension.soma import TradeById
from golem.hermes.intent import Intent, Pick
from golem.hermes.messages import FindingRow, FindingTone, QuotedText, Response
from golem.ledger.tally import TradeTally
from golem.receipts import Outcome
from golem.state import DreamCycle, Knowledge, Notice, Record, Trade, Urgency
from golem.view import GolemKey
from service.hermes.figures import ledger_notes, tone_of
from service.hermes.selection import distinct, listed, named
from service.hermes.state_answers import among, report, row
from service.hermes.visible_golems import VisibleGolem, VisibleGolems

LATEST: Final = 8
BY_ID: Final = "id:"  # before an intent's text that names one trade
_SORTS: Final = {
    **dict.fromkeys((Pick.BEST, Pick.MOST), history.Sort.AMOUNT),
    **dict.fromkeys((Pick.WORST, Pick.LEAST), history.Sort.LOSS),
}
NEWS_SECONDS: Final = 12 * words.HOUR
_GLAD: Final = ("achievement", "evolution", "milestone")  # loud as toasts, but nothing to act on

R = TypeVar("R", bound=Record)


@dataclass
class _Recorded(Generic[R]):
    rows: list[tuple[VisibleGolem, R]]
    notes: tuple[str, ...]  # on what may be missing
    cut: set[GolemKey]  # those that have more rows than were read


async def _recorded(
    visible: VisibleGolems, golems: Sequence[VisibleGolem], log: history.Log[R], span: float | None
) -> _Recorded[R]:
    """Read the Golems' recorded rows, newest first."""
    pages = await visible.history(golems, replace(log, since=time.time() - span if span else None))
    pairs = list(zip(golems, pages, strict=True))
    found = sorted(((g, item) for g, page in pairs for item in page.items), key=lambda one: -one[1].at)
    notes = []
    if gapped := [golem for golem, page in pairs if page.gaps]:
        notes.append(f"Our record of {named(gapped)} has a gap, so there may be more.")
    if cut := [golem for golem, page in pairs if page.total > len(page.items)]:
        notes.append(f"I read only the latest {log.limit} of {named(cut)}.")
    return _Recorded(found, tuple(notes), {golem.key for golem in cut})


def _digest(
    golems: Sequence[VisibleGolem],
    found: _Recorded[R],
    noun: str,
    span: float | None,
    draw: Callable[[VisibleGolem, R], FindingRow],
    order: str = "latest",
) -> Response:
    period = f"in the last {words.duration(span)}" if span else "on record"

    def tell(group: list[VisibleGolem]) -> tuple[str, list[FindingRow]]:
        keys = {golem.key for golem in group}
        ours = [(golem, item) for golem, item in found.rows if golem.key in keys]
        count = words.count(len(ours), noun) if ours else f"no {noun}s"
        if keys & found.cut:
            count = f"at least {count}"
        tail = f", the {order} first" * (len(ours) > 1)
        return f"{among(group)}: {count} {period}{tail}.", [draw(*one) for one in ours[:LATEST]]

    return report(golems, tell, notes=found.notes)


def _deed(trade: Trade) -> str:
    return " ".join(filter(None, (trade.side or trade.kind, trade.asset)))


def _trade_row(golem: VisibleGolem, trade: Trade) -> FindingRow:
    pnl = trade.pnl
    text = f"P&L {format_amount(pnl, trade.unit, signed=True)}" if pnl is not None else ""
    if pnl is None and trade.price is not None:
        text = f"at {format_price(trade.price)}"
    pointer = golem.on("soma.trades", "trade", trade.fill_id or trade.report_id or trade.id)
    value = None if pnl is None else float(pnl)
    return row(golem, "", text, trade.at, label=_deed(trade), value=value, tone=tone_of(pnl), pointer=pointer)


def _asked_for(intent: Intent) -> history.Trades:
    """Build the query for trades. `intent.text` is an asset that the user named, or a hash or an id."""
    sort, one = _SORTS.get(intent.pick), intent.text.startswith(("0x", BY_ID))
    return history.Trades(
        limit=LATEST,
        sort=sort or history.Sort.NEWEST,
        result="any" if sort else None,
        since=time.time() - intent.span if intent.span else None,
        side=intent.side or None,
        id=intent.text.removeprefix(BY_ID) if one else None,
        token="" if one else intent.text,
    )


async def _trades(
    visible: VisibleGolems, log: history.Trades, golems: Sequence[VisibleGolem]
) -> list[tuple[VisibleGolem, Trade]]:
    """Read the first few trades of each Golem. They are ranked within a unit, never across two."""
    pages = await visible.history(golems, log)
    found = [(golem, trade) for golem, page in zip(golems, pages, strict=True) for trade in page.items]
    sign = {history.Sort.AMOUNT: -1, history.Sort.LOSS: 1}.get(log.sort)
    return sorted(
        found, key=lambda one: (one[1].unit, sign * (one[1].pnl or 0)) if sign else ("", -one[1].at)
    )


async def trades(visible: VisibleGolems, intent: Intent, golems: Sequence[VisibleGolem]) -> Response:
    log = _asked_for(intent)
    sums = await visible.sums(golems, log)
    totals = {golem.key: one.totals for golem, one in zip(golems, sums, strict=True)}
    found = await _trades(visible, log, golems)
    order = {history.Sort.AMOUNT: "most profitable", history.Sort.LOSS: "least profitable"}.get(log.sort)
    noun = " ".join(filter(None, (order and "closed", intent.text.upper(), intent.side or "trade")))
    period = f"in the last {words.duration(intent.span)}" if intent.span else "on record"

    def tell(group: list[VisibleGolem]) -> tuple[str, list[FindingRow]]:
        keys = [golem.key for golem in distinct(group)]
        lines = [line for key in keys for line in totals[key]]
        by_unit = {
            unit: TradeTally.sum([one.tally for one in lines if one.unit == unit]) for _, unit, _ in lines
        }
        count = sum(tally.trades for tally in by_unit.values())
        headline = f"{among(group)}: {words.count(count, noun) if count else f'no {noun}s'} {period}"
        headline += f", the {order or 'latest'} first." if count > 1 else "."
        results = [format_amount(t.realised, unit, signed=True) for unit, t in by_unit.items() if t.results]
        headline += f" Realised: {listed(results)}." if results else ""
        return headline, [_trade_row(golem, trade) for golem, trade in found if golem.key in keys][:LATEST]

    return report(golems, tell, notes=tuple(ledger_notes(golems, sums)))


async def why(visible: VisibleGolems, intent: Intent, golems: Sequence[VisibleGolem]) -> Response:
    log = _asked_for(intent)
    notes = tuple(ledger_notes(golems, await visible.sums(golems, log)))
    found = await _trades(visible, log, golems)
    if not found:
        what = " ".join(filter(None, (intent.text.upper(), intent.side or "trade")))
        period = f" in the last {words.duration(intent.span)}" if intent.span else ""
        text = f"We hold no record of a {what} by {named(golems)}{period}."
        return Response(text=text, notes=notes, pointers=(golems[0].on("soma.trades"),))
    golem, trade = found[0]
    name = trade.report_id or trade.tx_hash
    theirs = (await visible.fetch(golem, TradeById(id=name))).value if name else None
    # A trade's event names the tick in which it settled; its permit, the one that decided it.
    permit = None
    if trade.permit_id:
        permit = (await visible.fetch(golem, history.One(history.Permits(id=trade.permit_id)))).value
    number = (theirs and theirs.tick) or (permit or trade).tick
    tick = (await visible.fetch(golem, history.One(history.Ticks(tick=number)))).value if number else None
    reason = (theirs and theirs.reasoning) or trade.reason or (tick and (tick.action or tick.rationale))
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
    rank = "" if log.id else f"{which.get(intent.pick, 'latest')} "
    headline = (
        f"{golem.name}'s {rank}{intent.side or 'trade'}: {(intent.side and trade.asset) or _deed(trade)}"
    )
    headline += f", decided at tick {number:,}." if number else "."
    quotes = [QuotedText(f"{golem.name}'s reason", reason)] if reason else []
    if theirs and theirs.lesson:
        quotes.append(QuotedText("Its lesson", theirs.lesson))
    if not rank or intent.pick not in which:  # only the best or the worst depends on what was not read
        notes = ()
    if not reason:
        notes += (f"{golem.name} gave no reason for it. Ask it in COMMAND Steer.",)
    return report(
        [golem], lambda _: (headline, rows), quotes=tuple(quotes), notes=notes, pointers=tuple(pointers)
    )


def _gravity(notice: Notice) -> Urgency:
    return Urgency.LOW if notice.kind in _GLAD else notice.urgency


async def news(visible: VisibleGolems, intent: Intent, golems: Sequence[VisibleGolem]) -> Response:
    def draw(golem: VisibleGolem, notice: Notice) -> FindingRow:
        tone = {Urgency.CRITICAL: FindingTone.BAD, Urgency.HIGH: FindingTone.WARNING}.get(
            _gravity(notice), FindingTone.PLAIN
        )
        return row(golem, "hearth.overview", words.word(notice.kind), notice.at, label=notice.text, tone=tone)

    span = intent.span or NEWS_SECONDS
    found = await _recorded(visible, golems, history.Notices(), span)
    found.rows.sort(key=lambda one: -list(Urgency).index(_gravity(one[1])))
    return _digest(golems, found, "notice", span, draw, "gravest")


async def lessons(visible: VisibleGolems, intent: Intent, golems: Sequence[VisibleGolem]) -> Response:
    def draw(golem: VisibleGolem, entry: Knowledge) -> FindingRow:
        text = "" if entry.confidence is None else f"{words.percent(entry.confidence)} sure"
        pointer = golem.on("mind.grimoire", "entry", entry.id)
        return row(golem, "", text, entry.at, label=entry.summary or "", pointer=pointer)

    found = await _recorded(visible, golems, history.Learned(), intent.span)
    found.rows = [one for one in found.rows if one[1].summary]
    return _digest(golems, found, "lesson", intent.span, draw)


async def dreams(visible: VisibleGolems, intent: Intent, golems: Sequence[VisibleGolem]) -> Response:
    def draw(golem: VisibleGolem, dream: DreamCycle) -> FindingRow:
        text = "ended" if dream.ended_at else words.word(dream.phase)
        pointer = golem.on("mind.dreams", "dream", dream.id)
        return row(
            golem, "", text, dream.at, label=f"set off by {words.word(dream.trigger)}", pointer=pointer
        )

    found = await _recorded(visible, golems, history.Dreams(), intent.span)
    quotes = []
    if found.rows:
        golem, dream = found.rows[0]
        whole = (await visible.fetch(golem, DreamById(id=dream.id))).value
        ideas = [
            whole.line.title if whole else None,
            *(one.description for one in dream.hypotheses),
            *(one.hypothesis for one in dream.counterfactuals),
        ]
        quotes = [QuotedText(f"{golem.name}'s latest dream", idea) for idea in ideas if idea][:2]
    return replace(_digest(golems, found, "dream", intent.span, draw), quotes=tuple(quotes))


async def commands(_: VisibleGolems, __: Intent, golems: Sequence[VisibleGolem]) -> Response:
    def tell(group: list[VisibleGolem]) -> tuple[str, list[FindingRow]]:
        rows = [
            row(
                golem,
                "command.steer",
                f"{message.receipt.outcome} {message.receipt.id}",
                message.at,
                label=f"{message.author}: {message.text}",
                tone=FindingTone.PLAIN
                if message.receipt.outcome in (Outcome.ACCEPTED, Outcome.QUEUED)
                else FindingTone.BAD,
            )
            for golem in group
            for message in golem.view.conversation
            if message.receipt
        ]
        rows = sorted(rows, key=lambda one: -(one.at or 0))[:LATEST]
        return f"{among(group)}: {'the latest orders' if rows else 'I see no orders'}.", rows

    return report(golems, tell, notes=("`audit` has the whole record.",))
