"""Single trades from the ledger, and a Golem's own reason for one."""

from collections.abc import Sequence
from typing import Final

from msgspec.structs import replace

from app import words
from golem import history
from golem.amounts import format_amount, format_price
from golem.extension.soma import TradeById
from golem.hermes.intent import Intent, Rank, Topic
from golem.hermes.messages import FindingRow, QuotedText, Response
from golem.state import Trade
from golem.state.kinds import Money
from service.hermes.answers.findings import finding, report, response_of, row, tone_of
from service.hermes.answers.lookup import tables_of
from service.hermes.answers.slices import logs_of, sliced, value_of, window_of
from service.hermes.answers.wording import among, during, listed, named
from service.hermes.language.refusals import Unsupported
from service.hermes.visible_golems import VisibleGolem, VisibleGolems

LATEST: Final = 8
_SORTS: Final[dict[tuple[Topic | None, Rank | None], tuple[history.Sort, str]]] = {
    (None, None): (history.Sort.NEWEST, "latest"),
    (Topic.PNL, Rank.HIGHEST): (history.Sort.AMOUNT, "most profitable"),
    (Topic.PNL, Rank.LOWEST): (history.Sort.LOSS, "least profitable"),
    (Topic.VOLUME, Rank.HIGHEST): (history.Sort.SIZE, "largest"),
}
Made = tuple[VisibleGolem, Trade]


def _deed(trade: Trade) -> str:
    return " ".join(filter(None, (trade.side or trade.kind, trade.asset)))


def _noun(intent: Intent) -> str:
    side = f"{intent.side} trade" if intent.side in ("long", "short") else intent.side or "trade"
    return f"{intent.asset} {side}".strip()


def _where(intent: Intent) -> str:
    return (f" on {intent.venue}" if intent.venue else "") + during(intent.period).replace(
        " at ", " within 5 minutes of "
    )


def _trade_row(golem: VisibleGolem, trade: Trade, measure: Topic | None = None) -> FindingRow:
    value = value_of(trade) if measure is Topic.VOLUME else trade.pnl
    text = "" if trade.price is None else f"at {format_price(trade.price)}"
    if value is not None:
        text = (
            format_amount(value, trade.unit)
            if measure is Topic.VOLUME
            else f"P&L {format_amount(value, trade.unit, signed=True)}"
        )
    pointer = golem.on("soma.trades", "trade", trade.fill_id or trade.report_id or trade.id)
    more = {"value": None if value is None else float(value), "tone": tone_of(trade.pnl), "pointer": pointer}
    return row(golem, "", text, trade.at, label=_deed(trade), **more)


async def _first(
    visible: VisibleGolems, intent: Intent, golems: Sequence[VisibleGolem], limit: int
) -> dict[Money, list[Made]]:
    """Read the first trades of each kind of money. They are ranked within a unit, never across two."""
    if (intent.measure, intent.order) not in _SORTS:
        raise Unsupported("I can't rank trades that way: only by profit, or the largest first.")
    sort = _SORTS[intent.measure, intent.order][0]
    more = {"sort": sort, "limit": limit, "result": "any" if intent.measure is Topic.PNL else None}
    logs = [replace(log, id=intent.text or None, **more) for log in await logs_of(visible, intent, golems)]
    found: dict[Money, list[Made]] = {}
    for (money, _), made in (await visible.first_trades(golems, logs)).items():
        if intent.measure is Topic.VOLUME:
            made.sort(key=lambda one: -(value_of(one[1]) or 0))
        elif intent.measure:
            made.sort(key=lambda one: one[1].pnl or 0, reverse=intent.order is Rank.HIGHEST)
        found.setdefault(money, []).extend(made[:limit] if intent.measure else made)
    if not intent.measure:
        found = {money: sorted(made, key=lambda one: -one[1].at)[:limit] for money, made in found.items()}
    return found


async def _so_many(visible: VisibleGolems, intent: Intent, golems: Sequence[VisibleGolem]) -> Response:
    """Answer for a number of trades. It gives no sum, which would be read as theirs."""
    await visible.settle(golems)
    found, findings = await _first(visible, intent, golems, intent.limit or LATEST), []
    noun, first = _noun(intent), _SORTS[intent.measure, intent.order][1]
    for money in Money:
        group, made = [golem for golem in golems if golem.money is money], found.get(money, [])
        told = (
            f"the {len(made)} {first} {noun}s"
            if made[1:]
            else f"the {first} {noun}"
            if made
            else f"no {noun}s"
        )
        if intent.measure and len({trade.unit for _, trade in made}) > 1:
            told = f"in each unit, the {first} {noun}s"
        if group or made:
            rows = tuple(_trade_row(*one, intent.measure) for one in made)
            subjects = tuple(dict.fromkeys(golem.key for golem, _ in made))
            headline = f"{among(group or golems)}: {told}{_where(intent)}."
            findings.append(finding(money, headline, subjects=subjects, rows=rows))
    gapped = await visible.gapped(golems, *window_of(intent))
    notes = (f"Our record of {named(gapped)} has a gap, so there may be more.",) if gapped else ()
    return response_of(findings, notes=notes)


async def trades(visible: VisibleGolems, intent: Intent, golems: Sequence[VisibleGolem]) -> Response:
    if intent.limit:
        return await _so_many(visible, intent, golems)
    read = sliced if intent.period and intent.period.moment else tables_of
    counts, results = [
        await read(visible, replace(intent, topic=topic, order=None), golems)
        for topic in (Topic.TRADE_COUNT, Topic.REALISED)
    ]
    found, findings = await _first(visible, intent, golems, LATEST), []
    for money in Money:
        group, made = [golem for golem in golems if golem.money is money], found.get(money, [])
        if not (group or made):
            continue
        count = sum(int(table.total or 0) for place, table in counts.places.items() if place.money is money)
        sums = [
            format_amount(table.total, place.unit, signed=True)
            + (f" ({place.owner}'s)" if place.owner else "")
            for place, table in results.places.items()
            if place.money is money and table.total
        ]
        told = words.count(count, _noun(intent)) if count else f"no {_noun(intent)}s"
        headline = f"{among(group or golems)}: {told}{_where(intent)}"
        headline += f", the {_SORTS[intent.measure, intent.order][1]} first." if count > 1 else "."
        headline += f" Realised: {listed(sums)}." if sums else ""
        rows = tuple(_trade_row(*one, intent.measure) for one in made)
        subjects = tuple(dict.fromkeys(golem.key for golem, _ in made))
        findings.append(
            finding(
                money, headline, subjects=subjects, value=count, rows=rows, more=max(count - len(rows), 0)
            )
        )
    return response_of(findings, notes=tuple(counts.notes))


async def why(visible: VisibleGolems, intent: Intent, golems: Sequence[VisibleGolem]) -> Response:
    await visible.settle(golems)
    if (intent.limit or 1) > 1:
        raise Unsupported("I give the reason for one trade at a time. Ask for the last, or give its time.")
    moment = intent.period.since if intent.period and intent.period.moment else None
    found = [
        one for made in (await _first(visible, intent, golems, 200 if moment else 1)).values() for one in made
    ]
    if not found:
        text = f"We hold no record of any {_noun(intent)} by {named(golems)}{_where(intent)}."
        return Response(text=text, pointers=(golems[0].on("soma.trades"),))
    if intent.measure and found[1:]:
        raise Unsupported("I can't rank trades in different units or kinds of money. Name one Golem.")
    golem, trade = min(found, key=lambda one: abs(one[1].at - moment - 30) if moment else -one[1].at)
    name = trade.report_id or trade.tx_hash
    theirs = (await visible.fetch(golem, TradeById(id=name))).value if name else None
    # A trade's event names the tick in which it settled; its permit, the one that decided it.
    permit = None
    if trade.permit_id:
        permit = (await visible.fetch(golem, history.One(history.Permits(id=trade.permit_id)))).value
    number = (theirs and theirs.tick) or (permit or trade).tick
    tick = (await visible.fetch(golem, history.One(history.Ticks(tick=number)))).value if number else None
    # A tick's `action` is our own label for a trade, so it is never quoted.
    reason = (theirs and theirs.reasoning) or trade.reason or (trade.opens and trade.position_tag)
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
    rank = "" if intent.text else "nearest " if moment else f"{_SORTS[intent.measure, intent.order][1]} "
    headline = f"{golem.name}'s {rank}{_noun(intent)}{_where(intent)}: {_deed(trade)}"
    headline += f", decided at tick {number:,}." if number else "."
    quotes = [QuotedText(f"{golem.name}'s reason", reason)] if reason else []
    if not reason and tick and tick.rationale:
        quotes.append(QuotedText(f"What {golem.name} said of that whole tick", tick.rationale))
    if theirs and theirs.lesson:
        quotes.append(QuotedText("Its lesson", theirs.lesson))
    notes = () if reason else (f"{golem.name} gave no reason for this trade. Ask it in COMMAND Steer.",)
    return report(
        [golem], lambda _: (headline, rows), quotes=tuple(quotes), notes=notes, pointers=tuple(pointers)
    )
