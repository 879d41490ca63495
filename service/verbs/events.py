"""`events`: what the Golems have said, and with --follow what they say next."""

import asyncio
import time
from collections import deque
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

from golem.events.base import CATALOG
from golem.extension.events import EVENTS
from golem.history import MAX_PAGE_ROWS
from golem.state import Entry, Gap
from golem.view import GolemKey, LinkStatus
from service.base.errors import NotFound, UsageError, did_you_mean
from service.base.timestamps import stamp
from service.history.fleet_query import EventChoice, FleetQuery
from service.history.stored import stored_summaries
from service.pool.follow import Follower, Followers, LinkState, News, Skipped
from service.pool.stored_feed import StoredFeed
from service.verbs.call import Call
from service.verbs.selection import chosen
from service.verbs.times import caller_time

if TYPE_CHECKING:  # a local verb has no pool, and should not wait for its libraries
    from service.pool.pool import Pool

READER_CHECK_SECONDS = 0.5  # on the server's own command line, where nothing tells of a closed pipe
DISMISSAL_SECONDS = 2.0  # for the door to end the session of a key that has lost access, and say why
LONGEST_WAIT_SECONDS = 3600.0
SHOWN = 20
MAX_TYPES = 50
_TAG_COLUMNS = 28

LinkOf = Callable[[GolemKey], LinkState | None]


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
    if follow:
        call.streams.end_with_reader()
    pool = call.runtime.pool if call.runtime else None
    if pool and pool.leases.alone:
        await _from_pool(stream, pool, last, follow)
    elif not follow:
        await stream.show_past(last)
        stored = await stored_summaries(call.core.database, stream.keys(), time.time())
        await stream.report_links({key: (one.link, one.reason) for key, one in stored.items()}.get)
    else:
        await _follow_store(stream, pool.stored_feed if pool else StoredFeed(call.core), last)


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
        self._caller = call.caller
        self._named = None if name is None else chosen(call, name)[0].key
        self._shown: set[tuple[GolemKey, str]] = set()
        self._links: dict[GolemKey, LinkStatus] = {}
        self._roster: object = None
        self._keys: frozenset[GolemKey] = frozenset()
        self._styles: dict[GolemKey, object] = {}  # all that a Golem's lines depend on, but the event
        self._width = max((len(self._label(key)) for key in self.keys()), default=0)

    def keys(self) -> frozenset[GolemKey]:
        """The Golems that it may show now. The same object until they change."""
        access = self.call.core.access
        if not access.admitted(self._caller):
            raise NotFound("Your key no longer has access.")
        if (roster := access.roster(self._caller)) is not self._roster:
            named = None if self._named is None else [access.check(self._caller, self._named)]
            self._roster, self._styles = roster, {}
            self._keys = frozenset(one.key for one in named or roster)
        return self._keys

    async def show_past(self, count: int | None) -> None:
        """Show the latest `count` events, or else all, with the gaps among and after them."""
        if count == 0:
            return
        choice, record = self._choice, FleetQuery(self.call.core.database, list(self.keys()))
        gaps = deque(await record.gaps(choice.since or 0, choice.until or time.time()))
        shown, is_cut = 0, False
        async for page in record.events(choice, count):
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
        await self.show([News(*news)])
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

    async def follow(self, followers: Followers, follower: Follower, link_of: LinkOf) -> None:
        """Show what comes. While nothing does, only the end of a grant wakes it."""
        access, is_local = self.call.core.access, self.call.runtime is None
        while True:
            if (keys := self.keys()) is not follower.keys:
                followers.choose(follower, keys)
            if follower.is_stirred:
                follower.is_stirred = False
                await self.report_links(link_of)
            longest = READER_CHECK_SECONDS if is_local else LONGEST_WAIT_SECONDS
            patience = min(access.seconds_until_change(self._caller), longest)
            news = await follower.take(followers.rest_seconds, patience)
            if not is_local and not access.admitted(self._caller):
                await asyncio.sleep(DISMISSAL_SECONDS)
            await self.show(news)
            if is_local:
                await self.call.streams.out("")
        raise asyncio.CancelledError

    async def show(self, items: Iterable[News]) -> None:
        keys, lines = self.keys(), []  # a slow reader may outlast a grant
        for news in items:
            key, item = news.key, news.item
            if key not in keys or (isinstance(item, Entry) and not self._choice.takes(item)):
                continue
            if isinstance(item, Skipped) or (key, item.id) not in self._shown:
                style = self._styles.get(key) or self._style(key)
                lines.append(news.lines.get(style) or news.lines.setdefault(style, self._line(key, item)))
        if lines:
            await self.call.streams.out("".join(lines))

    async def report_links(self, link_of: LinkOf) -> None:
        """Say on standard error when a Golem's silence is no sign that it is quiet."""
        access = self.call.core.access
        for key in self.keys():
            status, reason = link_of(key) or (None, None)
            if status and status is not self._links.get(key, LinkStatus.LIVE) and key in access.golems:
                self._links[key] = status
                name = access.name_for(self._caller, key)
                await self.call.warn(f"{name} is {status}" + (f": {reason}" if reason else ""))

    def _style(self, key: GolemKey) -> object:
        golem = self.call.core.access.golems[key]
        style = (golem.full_name, golem.simulated) if self.call.json else f"{self._label(key):{self._width}}"
        return self._styles.setdefault(key, style)

    def _line(self, key: GolemKey, item: Entry | Gap | Skipped) -> str:
        golem = self.call.core.access.golems[key]
        at, tag, text, details = _parts(item)
        source = {"golem": golem.name, "owner": golem.owner, "simulated": golem.simulated, "at": at}
        line = f"{stamp(at)}  {self._label(key):{self._width}}  {tag:{_TAG_COLUMNS}}  {text}"
        return self.call.formatted(source | {"type": tag, "text": text} | details, line)

    def _label(self, key: GolemKey) -> str:
        access = self.call.core.access
        return access.name_for(self._caller, key) + (" (simulated)" if access.golems[key].simulated else "")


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
    def link_of(key: GolemKey) -> LinkState | None:
        return (view.link.status, view.link.reason) if (view := pool.view(key)) else None

    # Following begins first, so that nothing falls between the past and the present.
    with pool.followers.join(stream.keys() if follow else frozenset()) as follower:
        await pool.flush(stream.keys())
        await stream.show_past(last)
        await (stream.follow(pool.followers, follower, link_of) if follow else stream.report_links(link_of))


async def _follow_store(stream: _Stream, feed: StoredFeed, last: int | None) -> None:
    try:
        async with feed.follow(stream.keys()) as follower:
            await stream.show_past(last)
            await stream.follow(feed.followers, follower, lambda key: feed.links.get(key))
    finally:
        if stream.call.runtime is None:
            await feed.stop()
