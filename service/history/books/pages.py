"""A period's sheets and names: closed days from stored pages, and the rest from the record itself.

A page is a month of one Golem in one zone. It is worked out when it is first wanted, and grows as days close.
"""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Final, NamedTuple

import msgspec
from sqlalchemy import case, delete, func, select

from golem.books.calendar import Calendar, Month
from golem.books.names import NameSheet, merged
from golem.books.sheets import Placed, Sheet, joined
from golem.history import DAY, HOUR
from golem.ledger.queries import Grouping
from golem.view import GolemKey
from service.base.errors import StoreError
from service.history.books.building import NamedSpans, build_names, build_sheets
from service.history.books.holders import Holder
from service.history.books.reopening import revisions_of
from service.store.bulk import chunks, existing, one_of, upsert
from service.store.database import Database
from service.store.queue import WritePriority
from service.store.tables.accounts import GolemRow
from service.store.tables.books import PageRow

MAX_ZONES: Final = 8  # for which one Golem's pages are kept
DAYS_AT_ONCE: Final = 64  # of all Golems together, while pages are worked out
LOCK_SECONDS: Final = 0.2  # a report does not wait longer to store its pages

_decode_sheets = msgspec.json.Decoder(list[Sheet]).decode
_decode_named = msgspec.json.Decoder(list[NameSheet]).decode
_decode_days = msgspec.json.Decoder(list[msgspec.Raw]).decode


class _Page(NamedTuple):
    until: int
    whole: str
    body: str


class Pages:
    def __init__(self, database: Database, holders: Sequence[Holder], calendar: Calendar) -> None:
        self._database, self._holders, self._calendar = database, holders, calendar

    async def sheets(self) -> dict[GolemKey, list[Sheet]]:
        """Each Golem's sheets, with a span for each of the calendar's."""
        calendar, pages = self._calendar, await self.closed(None)
        placed: dict[GolemKey, list[Placed]] = {holder.key: [] for holder in self._holders}
        for first, edges in calendar.open_stretches():
            async with self._database.read() as session:
                for key, sheets in (
                    await build_sheets(session, self._holders, edges, calendar.until)
                ).items():
                    placed[key] += [Placed(sheet, first) for sheet in sheets]

        def join() -> dict[GolemKey, list[Sheet]]:
            closed = calendar.closed
            for (key, month), page in pages.items():
                placed[key] += [
                    Placed(sheet, month.offset, closed.stop, closed.start)
                    for sheet in _decode_sheets(page.body)
                ]
            return {key: joined(parts, calendar.size) for key, parts in placed.items()}

        return await asyncio.to_thread(join)

    async def names(self, facet: Grouping, *, daily: bool) -> list[tuple[GolemKey, int, list[NameSheet]]]:
        """Sums by name, each list with the number of its span. Unless `daily`, one may hold a month."""
        calendar, pages = self._calendar, await self.closed(facet, daily=daily)
        found = []
        for span in (span for span in range(calendar.size) if span not in calendar.closed):
            since, hours = calendar.edges[span], calendar.hours_of(span)
            if hours:
                since = hours.edges[-1]
                pages |= await self._pages([hours], facet, daily=False)
            async with self._database.read() as session:
                rest = await build_names(session, self._holders, (since, calendar.edges[span + 1]), facet)
            found += [(key, span, named) for key, [named] in rest.items()]

        def add_closed() -> None:
            for (key, month), page in pages.items():
                if month.is_open_day or (month.is_inside and not daily):
                    found.append((key, month.offset, _decode_named(page.whole)))
                    continue
                days = enumerate(_decode_days(page.body), month.offset)
                found.extend((key, span, _decode_named(day)) for span, day in days if span in calendar.closed)

        await asyncio.to_thread(add_closed)
        return found

    async def closed(
        self, facet: Grouping | None, *, daily: bool = True
    ) -> dict[tuple[GolemKey, Month], _Page]:
        """The pages of the calendar's closed days. Those that are missing or short are made and stored."""
        return await self._pages(self._calendar.months, facet, daily=daily)

    async def close_hours(self, facet: Grouping) -> None:
        """Store the sums by name of today's hours that are over, so that a report reads few trades."""
        if hours := self._calendar.hours_of(self._calendar.size - 1):
            await self._pages([hours], facet, daily=False)

    async def _pages(
        self, wanted: Sequence[Month], facet: Grouping | None, *, daily: bool
    ) -> dict[tuple[GolemKey, Month], _Page]:
        if not (months := {month.edges[0]: month for month in wanted}):
            return {}
        of_kind = (PageRow.zone == self._calendar.zone_name, PageRow.facet == _kind(wanted[0], facet))
        stamps = {holder.key: holder.stamp for holder in self._holders}
        wholly = [since for since, month in months.items() if month.is_inside and not daily]
        ends = {since: months[since].edges[-1] for since in wholly}
        # The days of a month that is wanted whole are not read, unless it must grow.
        body = (
            case((PageRow.until == case(ends, value=PageRow.since), ""), else_=PageRow.body)
            if ends
            else PageRow.body
        )
        query = select(PageRow.golem_id, PageRow.since, PageRow.stamp, PageRow.until, PageRow.whole, body)
        query = query.where(one_of(PageRow.golem_id, stamps), *of_kind, one_of(PageRow.since, months))
        async with self._database.read() as session:
            pages = {
                (GolemKey(key), months[since]): _Page(until, whole, days)
                for key, since, stamp, until, whole, days in await session.execute(query)
                if stamp == stamps[GolemKey(key)] and until <= months[since].edges[-1]
            }
        for month in months.values():
            short: defaultdict[int, list[Holder]] = defaultdict(list)
            for holder in self._holders:
                page, end = pages.get((holder.key, month)), month.edges[-1]
                if holder.began_at is not None and holder.began_at < end and not (page and page.until == end):
                    short[month.edges.index(page.until) if page else 0].append(holder)
            for done, holders in short.items():
                for some in chunks(
                    holders,
                    max(DAYS_AT_ONCE * (24 if month.is_open_day else 1) // (len(month.edges) - done), 1),
                ):
                    olds = {holder.key: pages.get((holder.key, month)) for holder in some}
                    grown = await self._grow(some, month, done, olds, facet)
                    await self._store(some, month, facet, grown)
                    pages |= {(key, month): page for key, page in grown.items()}
        return pages

    async def _grow(
        self,
        holders: Sequence[Holder],
        month: Month,
        done: int,
        olds: dict[GolemKey, _Page | None],
        facet: Grouping | None,
    ) -> dict[GolemKey, _Page]:
        edges, size = month.edges[done:], len(month.edges) - 1

        def with_sheets(old: _Page | None, sheets: list[Sheet]) -> _Page:
            parts = [Placed(sheet, 0) for sheet in (_decode_sheets(old.body) if old else ())]
            return _Page(
                edges[-1], "", _encode(joined([*parts, *(Placed(one, done) for one in sheets)], size))
            )

        def with_names(old: _Page | None, spans: NamedSpans) -> _Page:
            named = [*(_decode_named(old.whole) if old else ()), *(one for span in spans for one in span)]
            days = [*(_decode_days(old.body) if old else ()), *spans]
            return _Page(edges[-1], _encode(merged(named)), _encode(days))

        async with self._database.read() as session:
            if facet is None:
                sheets = await build_sheets(
                    session, [replace(one, closing=None) for one in holders], edges, edges[-1]
                )
                return await asyncio.to_thread(lambda: {k: with_sheets(olds[k], sheets[k]) for k in olds})
            names = await build_names(session, holders, edges, facet)
        return await asyncio.to_thread(lambda: {key: with_names(olds[key], names[key]) for key in olds})

    async def _store(
        self, holders: Sequence[Holder], month: Month, facet: Grouping | None, pages: dict[GolemKey, _Page]
    ) -> None:
        """Keep the pages for next time, if the store takes them and nothing has come late meanwhile."""
        if self._database.health.fault:
            return
        zone = self._calendar.zone_name
        place = {"zone": zone, "facet": _kind(month, facet), "since": month.edges[0]}
        with suppress(StoreError):
            async with self._database.write(WritePriority.HISTORY, LOCK_SECONDS) as session:
                revisions = await revisions_of(session, pages)
                present = await existing(session, GolemRow.id, pages)
                rows = [
                    {"golem_id": one.key, **place, "stamp": one.stamp, **pages[one.key]._asdict()}
                    for one in holders
                    if one.key in present and one.revision == revisions.get(one.key, 0)
                ]
                await upsert(session, PageRow, ["golem_id", *place], rows)
                if month.is_open_day:
                    outdated = (PageRow.facet == place["facet"], PageRow.since < month.edges[0] - DAY - HOUR)
                    await session.execute(
                        delete(PageRow).where(
                            one_of(PageRow.golem_id, pages), PageRow.zone == zone, *outdated
                        )
                    )
                others = (one_of(PageRow.golem_id, pages), PageRow.zone != zone)
                zones = select(PageRow.zone).where(*others).group_by(PageRow.zone)
                surplus = zones.order_by(func.count().desc(), PageRow.zone).offset(MAX_ZONES - 1)
                await session.execute(
                    delete(PageRow).where(*others, PageRow.zone.in_(surplus)),
                    execution_options={"synchronize_session": False},
                )


def _kind(month: Month, facet: Grouping | None) -> str:
    return (facet.value if facet else "") + (" by the hour" if month.is_open_day else "")


def _encode(value: object) -> str:
    return msgspec.json.encode(value).decode()
