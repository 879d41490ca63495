"""Followers' queues of events. When one is full the oldest go, and a marker says how many."""

import asyncio
from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from contextlib import contextmanager

from msgspec import Struct

from golem.state import Entry, Gap
from golem.view import GolemKey, LinkStatus
from service.base.errors import BardoError
from service.base.waiting import within

MAX_QUEUED_EVENTS = 1000
# A write costs far more than a line, so in a crowd each follower lets its events gather.
REST_SECONDS_PER_FOLLOWER = 0.005
MAX_REST_SECONDS = 0.5

LinkState = tuple[LinkStatus, str | None]  # with its reason


class Skipped(Struct, frozen=True):
    """The follower read too slowly, and lost this many of one Golem's events."""

    count: int


class News(Struct, frozen=True):
    """One item, shared by all its followers."""

    key: GolemKey
    item: Entry | Gap | Skipped
    lines: dict[object, str] = {}  # by style, so that each is formatted once


class Follower:
    def __init__(self, limit: int = MAX_QUEUED_EVENTS) -> None:
        self.keys: frozenset[GolemKey] = frozenset()
        self.is_stirred = True  # a link or a right may have changed; its reader resets this
        self.error: BardoError | None = None  # why no more will come
        self._limit = limit
        self._queue: deque[News] = deque()
        self._skipped: Counter[GolemKey] = Counter()
        self._filled, self._filling_up = asyncio.Event(), asyncio.Event()

    def offer(self, news: News) -> None:
        if not (waiting := len(self._queue)):
            self._filled.set()
        elif 2 * waiting >= self._limit:
            self._filling_up.set()
            if waiting >= self._limit:
                self._skipped[self._queue.popleft().key] += 1
        self._queue.append(news)

    def stir(self) -> None:
        self.is_stirred = True
        self._filled.set()

    async def take(self, rest: float = 0, patience: float | None = None) -> list[News]:
        """Rest, wait up to `patience` seconds for news or a stir, and return all that is queued."""
        if rest:
            await within(rest, self._filling_up.wait())
        if not self._filled.is_set():
            await within(patience, self._filled.wait())
        if self.error:
            raise self.error
        taken = [*(News(key, Skipped(count)) for key, count in self._skipped.items()), *self._queue]
        for emptied in (self._skipped, self._queue, self._filled, self._filling_up):
            emptied.clear()
        return taken


class Followers:
    """The followers of one source, by Golem, so that an event costs nothing for the others."""

    def __init__(self) -> None:
        self.all: set[Follower] = set()
        self.by_golem: defaultdict[GolemKey, set[Follower]] = defaultdict(set)

    @property
    def rest_seconds(self) -> float:
        return min(len(self.all) * REST_SECONDS_PER_FOLLOWER, MAX_REST_SECONDS)

    @contextmanager
    def join(self, keys: frozenset[GolemKey]) -> Iterator[Follower]:
        self.all.add(follower := Follower())
        self.choose(follower, keys)
        try:
            yield follower
        finally:
            self.choose(follower, frozenset())
            self.all.discard(follower)

    def choose(self, follower: Follower, keys: frozenset[GolemKey]) -> None:
        """Change which Golems it follows."""
        for key in keys - follower.keys:
            self.by_golem[key].add(follower)
        for key in follower.keys - keys:
            self.by_golem[key].discard(follower)
            if not self.by_golem[key]:
                del self.by_golem[key]
        follower.keys = keys

    def offer(self, key: GolemKey, item: Entry | Gap) -> None:
        if followers := self.by_golem.get(key):
            news = News(key, item)
            for follower in followers:
                follower.offer(news)

    def stir(self, key: GolemKey | None = None) -> None:
        """Wake the followers of a Golem whose link has changed, or all when rights have."""
        for follower in self.all if key is None else self.by_golem.get(key, ()):
            follower.stir()
