"""Answers `Books` and `Behind`. Callers check the rights; the database and a thread do the work."""

import asyncio
import math
import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Final

from sqlalchemy import select

from golem.amounts import USD
from golem.books.calendar import Calendar
from golem.books.names import NameSheet, by_name
from golem.books.queries import Behind, Books, By, Entries, Report
from golem.books.report import Member, report_of
from golem.books.sheets import MARK_SECONDS, Heading, Sheet, SheetWriter
from golem.history import HOUR, MAX_PAGE_ROWS, Trades
from golem.ledger.queries import Grouping
from golem.state import Gap
from golem.state.kinds import Money
from golem.state.parts import USDC
from golem.values import Mode
from golem.view import GolemKey, LinkStatus
from service.accounts.core import Core
from service.history.books.building import build_names, build_sheets
from service.history.books.holders import Holder, holders_of
from service.history.books.pages import Pages
from service.history.books.payments import payments_of
from service.history.books.reopening import CLOSING_SECONDS
from service.history.books.writing import slot_of
from service.history.stored import stored_summaries
from service.history.trades import listing
from service.store.bulk import one_of
from service.store.tables.trades import TradeRow

MAX_FINE_DAYS: Final = 7  # a longer period's equity goes by days
FINE_STEPS: Final = ((MARK_SECONDS, 300), (HOUR, 2000))  # each with the most points, of all Golems together

Names = list[tuple[GolemKey, int, list[NameSheet]]]


async def read_books(core: Core, question: Books, asker_id: int, now: float | None = None) -> Report:
    """`question.golems` must name the Golems, all of which the asker may see."""
    now = time.time() if now is None else now
    holders, doubles = await counted_holders(core, question.golems or (), asker_id, now)
    closing = dict(question.closing)
    holders = [replace(holder, closing=closing.get(holder.key)) for holder in holders]
    began = [holder.began_at for holder in holders if holder.began_at is not None]
    calendar = Calendar(question, min(began, default=now), now, now - CLOSING_SECONDS)
    if not began or not calendar.size:
        return Report(since=calendar.since, until=calendar.until, doubles=doubles)
    pages, facet = Pages(core.database, holders, calendar), question.by.facet if question.by else None
    names: Names = []
    if not question.token:
        sheets = await pages.sheets()
        names = await pages.names(facet, daily=False) if facet else []
    else:
        names = await pages.names(Grouping.ASSET, daily=question.by is not By.ASSET)
        sheets = await asyncio.to_thread(_as_sheets, names, calendar.edges, question.token)
    hours = _hours(calendar, min(began), len(holders)) if question.fine and not question.token else []
    async with core.database.read() as session:
        if question.token and facet and facet is not Grouping.ASSET:
            whole = (calendar.edges[0], calendar.edges[-1])
            found = await build_names(session, holders, whole, facet, question.token)
            names = [(key, 0, spans[0]) for key, spans in found.items()]
        period = Trades(since=calendar.since, until=calendar.until)
        gaps: defaultdict[GolemKey, list[Gap]] = defaultdict(list)
        for key, gap in await listing.gaps_of(session, [holder.key for holder in holders], period):
            gaps[key].append(gap)
        hourly = await build_sheets(session, holders, hours, calendar.until) if hours else {}
    members = [
        Member(
            holder.key,
            golem.name,
            "" if golem.owner_id == asker_id else golem.owner,
            golem.simulated,
            golem.tags,
            holder.life,
            sheets.get(holder.key, []),
            hourly.get(holder.key, []),
            [*gaps[holder.key], *_open_gap(holder)],
        )
        for holder in holders
        if (golem := core.access.golems.get(holder.key))
    ]
    named = [(key, one) for key, _, some in names for one in some]
    return await asyncio.to_thread(report_of, question, calendar, members, named, hours, doubles)


async def counted_holders(
    core: Core, keys: Sequence[GolemKey], asker_id: int, now: float
) -> tuple[list[Holder], tuple[GolemKey, ...]]:
    """The Golems to count, and the doubles. Of two registrations of one Golem, the first has more record."""
    summaries = await stored_summaries(core.database, sorted(set(keys)), now)
    firsts: dict[object, GolemKey] = {}
    for key, summary in list(summaries.items()):
        if golem := core.access.golems.get(key):
            stake = summary.stake(
                golem.simulated, golem.place, "" if golem.owner_id == asker_id else golem.owner, now
            )
            firsts.setdefault((stake.group, stake.identity or key), key)
        else:
            del summaries[key]
    counted = {key: summaries[key] for key in firsts.values()}
    async with core.database.read() as session:
        return await holders_of(session, counted), tuple(key for key in summaries if key not in counted)


def _open_gap(holder: Holder) -> list[Gap]:
    summary = holder.summary
    unheard = summary.link is not LinkStatus.LIVE and summary.mode is not Mode.DEAD
    return [Gap("", summary.heard_at or 0.0)] if unheard else []


def _hours(calendar: Calendar, began_at: float, golems: int) -> list[float]:
    """The edges of a short period's hours, or quarters, for a finer curve than its days would give."""
    start, end = max(calendar.edges[0], slot_of(began_at)), min(calendar.edges[-1], calendar.now + 1)
    for step, most in FINE_STEPS:
        inner = range(math.floor(start / step) + 1, math.ceil(end / step))
        if start < end and calendar.size <= MAX_FINE_DAYS and len(inner) * golems <= most:
            return sorted({start, *(n * step for n in inner), *(at for at in calendar.edges if at > start)})
    return []


def _as_sheets(names: Names, edges: Sequence[float], token: str) -> dict[GolemKey, list[Sheet]]:
    """Sheets of the trades in those assets whose name holds `token`."""
    writers: defaultdict[GolemKey, dict[Heading, SheetWriter]] = defaultdict(dict)
    for key, span, some in names:
        for one in some:
            for tally in by_name([one], token).values():
                if (heading := one.sheet.heading) not in writers[key]:
                    writers[key][heading] = SheetWriter(heading, edges)
                writers[key][heading].add_trades(edges[span], tally)
    return {key: [writer.sheet() for writer in own.values()] for key, own in writers.items()}


async def read_entries(core: Core, question: Behind) -> Entries:
    log, limit = question.log, min(max(question.log.limit, 1), MAX_PAGE_ROWS)
    summaries = await stored_summaries(core.database, question.golems, time.time())
    async with core.database.read() as session:
        holders = {holder.key: holder for holder in await holders_of(session, summaries)}

        def belongs(key: GolemKey, life: str, unit: str, at: float) -> bool:
            holder, golem = holders[key], core.access.golems.get(key)
            heading, _ = holder.place(life, unit, at)
            of_life = question.life is None or heading.life == (question.life or holder.life)
            book = (Money.of(bool(golem and golem.simulated), heading.paper), heading.unit)
            return of_life and book == (question.money, question.unit)

        if question.payments:
            found = await payments_of(session, holders, log.since or 0, log.until or math.inf)
            paid = [(key, one) for key, one in reversed(found) if belongs(key, one.life, one.unit, one.at)]
            return Entries(payments=tuple(paid[:limit]), more=len(paid) > limit)
        units = {question.unit, USD} if question.unit == USDC else {question.unit}
        lives = None if question.life is None else _lives(holders.values(), question.life)
        query = select(TradeRow.golem_id, TradeRow.body).where(
            *listing.conditions(list(holders), lives, log), one_of(TradeRow.unit, units)
        )
        rows = (await session.execute(query.order_by(*listing.order_of(log)).limit(limit + 1))).all()
    trades = await listing.keyed(rows[:limit])
    own = tuple((key, one) for key, one in trades if belongs(key, one.life, one.unit, one.at))
    return Entries(trades=own, more=len(rows) > limit)


def _lives(holders: Iterable[Holder], life: str) -> tuple[str, ...]:
    return (life,) if life else ("", *(holder.life for holder in holders))
