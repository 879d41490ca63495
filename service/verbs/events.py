"""`events`: what the Golems have said, and with --follow what they say next."""

import asyncio
import time
from collections import deque
from typing import TYPE_CHECKING, Any

from golem.events.base import CATALOG
from golem.extension.events import EVENTS
from golem.history import MAX_PAGE_ROWS
from golem.state import Entry, Gap
from golem.view import GolemKey, LinkStatus
from service.base.errors import NotFound, UsageError, did_you_mean
from service.base.timestamps import stamp
from service.history.fleet_query import EventChoice, FleetQuery
from service.history.reader import HistoryReader
from service.history.stored import stored_summaries
from service.pool.follow import News, Skipped
from service.verbs.call import Call
from service.verbs.selection import chosen
from service.verbs.times import caller_time

if TYPE_CHECKING:  # a local verb has no pool, and should not wait for its libraries
    from service.pool.pool import Pool

POLL_SECONDS = 0.5
SHOWN = 20
MAX_TYPES = 50
_TAG_COLUMNS = 28


async def events(
    call: Call,
    golem: str | None = None,
    /,
    *,
    follow: bool = False,
    last: int | None = None,
    since: str | None = None,
    until: str | None = None,
    type: str | None = None,
) -> None:
    """Show the latest events, oldest first. With --json each is one line.

    Parameters
    ----------
    golem
        Only this one's.
    follow
        Go on, as they happen. What is missed is marked as a gap.
    last
        How many past events to show, the latest. Default: 20, and all with --since.
    until
        To when, written the same way. A date takes in its whole day.
    type
        Only these types or groups, set apart by commas, such as trading,permit.blocked. Gaps always show.
    """
    if follow and until is not None:
        raise UsageError("--follow has no end. Give it or --until, but not both.")
    if last is not None and not 0 <= last <= MAX_PAGE_ROWS:
        raise UsageError(f"--last takes a number from 0 to {MAX_PAGE_ROWS}.")
    period = (None, None) if since is until is None else (await caller_time(call)).period(since, until)
    stream = _Stream(call, golem, EventChoice(*period, _types(type)), follows=follow)
    if last is None and since is None:
        last = SHOWN
    if call.runtime is None or not call.runtime.pool.leases.alone:
        await _from_store(stream, last, follow)
    else:
        await _from_pool(stream, call.runtime.pool, last, follow)


def _types(text: str | None) -> tuple[str, ...]:
    if text is None:
        return ()
    names = tuple(dict.fromkeys(name.strip().removesuffix("*").rstrip(".") for name in text.split(",")))
    if not all(names) or len(names) > MAX_TYPES:
        raise UsageError(f"--type takes 1 to {MAX_TYPES} types or groups, such as trading,permit.blocked.")
    return names


class _Stream:
    """Prints one caller's events, for as long as that caller may see them."""

    def __init__(self, call: Call, name: str | None, choice: EventChoice, *, follows: bool) -> None:
        self.call, self._choice, self._follows = call, choice, follows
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

    async def show_past(self, count: int | None) -> None:
        """Show the latest `count` events, or else all, with the gaps among and after them."""
        if count == 0:
            return
        choice, record = self._choice, FleetQuery(self.call.core.database, list(self.keys()))
        gaps = deque(await record.gaps(choice.since or 0, choice.until or time.time()))
        shown, is_cut = 0, False
        async for page in record.events(choice, count):
            self.keys()  # a slow reader may outlast a grant
            is_cut = len(page) == count
            if is_cut or choice.since is None:
                oldest = page[0][1].at
                gaps = deque(one for one in gaps if (one[1].until or one[1].at) >= oldest)
            for news in page:
                while gaps and gaps[0][1].at < news[1].at:
                    await self._show_once(gaps.popleft())
                await self._show_once(news)
            shown += len(page)
        for gap in gaps:
            await self._show_once(gap)
        await self._say_what_is_missing(record, shown, is_cut=is_cut)

    async def _show_once(self, news: tuple[GolemKey, Entry | Gap]) -> None:
        await self.show(news)
        if self._follows:
            self._shown.add((news[0], news[1].id))

    async def _say_what_is_missing(self, record: FleetQuery, shown: int, *, is_cut: bool) -> None:
        choice, warn = self._choice, self.call.warn
        if choice.since is not None or choice.until is not None:
            if is_cut and (total := await record.count_events(choice)) > shown:
                await warn(f"The last {shown:,} of {total:,}. --since without --last gives them all.")
            for key, at in (await record.thinned_events()).items():
                if at > (choice.since or 0) and not is_cut and key in self.keys():
                    await warn(f"{self._label(key)}: events before {stamp(at)} are no longer kept.")
        known = {name for tag in (*CATALOG, *EVENTS) for name in (tag, tag.partition(".")[0])} | {"gap"}
        for name in choice.types:
            if name not in known and not await record.count_events(EventChoice(None, None, (name,))):
                await warn(f"No event of the type '{name[:60]}' is on record.{did_you_mean(name, known)}")

    async def show(self, news: News) -> None:
        key, item = news
        if self.call.core.access.role(self.call.caller, key) is None:
            return
        if not isinstance(item, Skipped) and (key, item.id) in self._shown:
            return
        if isinstance(item, Entry) and not self._choice.takes(item):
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


async def _from_pool(stream: _Stream, pool: "Pool", last: int | None, follow: bool) -> None:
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


async def _from_store(stream: _Stream, last: int | None, follow: bool) -> None:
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
