"""`events`: what the Golems have said, and with --follow what they say next."""

import asyncio
import time
from typing import Any

from golem.history import MAX_PAGE_ROWS, Events
from golem.state import Entry, Gap
from golem.view import GolemKey, LinkStatus
from service.base.errors import NotFound, UsageError
from service.base.timestamps import stamp
from service.history.reader import HistoryReader
from service.history.recorder import stored_summaries
from service.pool.follow import News, Skipped
from service.pool.pool import Pool
from service.verbs.call import Call
from service.verbs.selection import chosen

POLL_SECONDS = 0.5
_TAG_COLUMNS = 28


async def events(
    call: Call,
    golem: str | None = None,
    /,
    *,
    follow: bool = False,
    last: int = 20,
) -> None:
    """Show the latest events, oldest first. With --json each is one line.

    Parameters
    ----------
    golem
        Only this one's.
    follow
        Go on, as they happen. What is missed is marked as a gap.
    last
        How many past events to show.
    """
    if not 0 <= last <= MAX_PAGE_ROWS:
        raise UsageError(f"--last takes a number from 0 to {MAX_PAGE_ROWS}.")
    stream = _Stream(call, golem)
    if call.runtime is None or not call.runtime.pool.leases.alone:
        await _from_store(stream, last, follow)
    else:
        await _from_pool(stream, call.runtime.pool, last, follow)


class _Stream:
    """Prints one caller's events, for as long as that caller may see them."""

    def __init__(self, call: Call, name: str | None) -> None:
        self.call = call
        self.reader = HistoryReader(call.core.database)
        self._named = None if name is None else chosen(call, name)[0].key
        self._shown: set[tuple[GolemKey, str]] = set()
        self._width = max((len(self._label(key)) for key in self.keys()), default=0)

    def keys(self) -> frozenset[GolemKey]:
        access, caller = self.call.core.access, self.call.caller
        if not access.admitted(caller):
            raise NotFound("Your key no longer has access.")
        if self._named is not None:
            return frozenset({access.check(caller, self._named).key})
        return frozenset(listing.key for listing in access.roster(caller))

    async def show_past(self, count: int) -> None:
        past: list[tuple[GolemKey, Entry | Gap]] = []
        gaps: list[tuple[GolemKey, Entry | Gap]] = []
        for key in self.keys():
            rows = await self.reader.page(key, Events(limit=count))
            past = sorted([*past, *((key, entry) for entry in reversed(rows.items))], key=_time)[-count:]
            gaps += [(key, gap) for gap in rows.gaps if count]
        for key, item in sorted(past + gaps, key=_time):
            if isinstance(item, Entry) or not past or (item.until or item.at) >= _time(past[0]):
                await self.show((key, item))
                self._shown.add((key, item.id))

    async def show(self, news: News) -> None:
        key, item = news
        if self.call.core.access.role(self.call.caller, key) is None:
            return
        if not isinstance(item, Skipped) and (key, item.id) in self._shown:
            return
        golem = self.call.core.access.golems[key]
        at, tag, text, details = _parts(item)
        source = {"golem": golem.name, "owner": golem.owner, "simulated": golem.simulated, "at": at}
        line = f"{stamp(at)}  {self._label(key):{self._width}}  {tag:{_TAG_COLUMNS}}  {text}"
        await self.call.answer(source | {"type": tag, "text": text} | details, line)

    def _label(self, key: GolemKey) -> str:
        access = self.call.core.access
        return access.name_for(self.call.caller, key) + (
            " (simulated)" if access.golems[key].simulated else ""
        )


def _time(news: tuple[GolemKey, Entry | Gap]) -> float:
    return news[1].at


def _parts(item: Entry | Gap | Skipped) -> tuple[float, str, str, dict[str, Any]]:
    match item:
        case Entry():
            return item.at, item.type, item.text, {"event": item.fields}
        case Gap():
            text = f"Events may be missing until {stamp(item.until) or 'now'}: {item.reason}"
            return item.at, "gap", text, {"until": item.until, "skipped": None}
        case Skipped():
            text = f"{item.count:,} events were skipped, because this output is read too slowly"
            return time.time(), "gap", text, {"until": None, "skipped": item.count}


async def _from_pool(stream: _Stream, pool: Pool, last: int, follow: bool) -> None:
    # Following begins first, so that nothing falls between the past and the present.
    with pool.follow(stream.keys() if follow else ()) as follower:
        await pool.flush(stream.keys())
        await stream.show_past(last)
        links = _Links(stream.call)
        while True:
            follower.keys = stream.keys()
            views = ((key, pool.view(key)) for key in follower.keys)
            await links.report({key: (view.link.status, view.link.reason) for key, view in views if view})
            if not follow:
                return
            deadline = time.monotonic() + POLL_SECONDS
            while news := await follower.next(deadline - time.monotonic()):
                await stream.show(news)


async def _from_store(stream: _Stream, last: int, follow: bool) -> None:
    core, links = stream.call.core, _Links(stream.call)
    serial = await stream.reader.last_serial()
    await stream.show_past(last)
    while True:
        status_summaries = await stored_summaries(core.database, stream.keys(), time.time())
        await links.report(
            {key: (standing.link, standing.reason) for key, standing in status_summaries.items()}
        )
        if not follow:
            return
        await asyncio.sleep(POLL_SECONDS)
        await core.changes.catch_up()
        while rows := await stream.reader.events_after(list(stream.keys()), serial, MAX_PAGE_ROWS):
            serial = rows[-1][0]
            for _, key, item in rows:
                await stream.show((key, item))


class _Links:
    """Says on standard error when a Golem's silence is no sign that it is quiet."""

    def __init__(self, call: Call) -> None:
        self._call = call
        self._known: dict[GolemKey, LinkStatus] = {}

    async def report(self, links: dict[GolemKey, tuple[LinkStatus, str | None]]) -> None:
        access = self._call.core.access
        for key, (status, reason) in links.items():
            if status is not self._known.get(key, LinkStatus.LIVE) and key in access.golems:
                self._known[key] = status
                name = access.name_for(self._call.caller, key)
                await self._call.warn(f"{name} is {status}" + (f": {reason}" if reason else ""))
