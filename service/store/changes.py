"""The table of changes, through which every process learns what the others wrote."""

import asyncio
import contextvars
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable, Collection
from contextlib import asynccontextmanager

import structlog
from sqlalchemy import delete, func, select, text
from sqlalchemy.ext.asyncio import AsyncSession

from service.base.errors import StoreError
from service.store.database import Database
from service.store.tables.server import ChangeRow

KEPT_CHANGES = 10_000
POLL_SECONDS = 0.25
PATIENCE_SECONDS = 3.0  # after which a store that says nothing keeps no person waiting

# Called with the id of what changed; None means that anything under the topic may have.
Listener = Callable[[int | None], Awaitable[None]]
BulkListener = Callable[[Collection[int | None]], Awaitable[None]]

_LATEST = select(func.max(ChangeRow.id))
_UNSEEN = select(ChangeRow.__table__).where(text("id > :seen")).order_by(text("id"))

log = structlog.get_logger()


async def publish(session: AsyncSession, topic: str, subject: int | None = None) -> None:
    """Record a change in the caller's transaction. Numbers have no holes and commit in order."""
    await publish_each(session, topic, [subject])


async def publish_each(session: AsyncSession, topic: str, subjects: Collection[int | None]) -> range:
    """Record a change of each subject, and return their numbers."""
    before = await _latest(session)
    session.add_all(ChangeRow(id=n, topic=topic, subject=one) for n, one in enumerate(subjects, before + 1))
    if (last := before + len(subjects)) // 100 > before // 100:
        await session.execute(delete(ChangeRow).where(ChangeRow.id <= last - KEPT_CHANGES))
    return range(before + 1, last + 1)


async def _latest(session: AsyncSession) -> int:
    return await session.scalar(_LATEST) or 0


class Changes:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._listeners: defaultdict[str, list[Listener]] = defaultdict(list)
        self._bulk_listeners: defaultdict[str, list[BulkListener]] = defaultdict(list)
        self.reached = True  # whether the store answered when we last asked
        self._seen = 0
        self._known: set[int] = set()
        self._lock = asyncio.Lock()
        self._asked = self._answered = 0  # the numbers of our questions to the store
        self._unanswered_since: float | None = None
        self._asking: set[asyncio.Task[bool]] = set()

    @property
    def silent_seconds(self) -> float:
        """How long ago we first asked something that the store has not answered."""
        return 0.0 if self._unanswered_since is None else time.monotonic() - self._unanswered_since

    @property
    def hangs(self) -> bool:
        return self._lock.locked() and self.silent_seconds > PATIENCE_SECONDS

    def refuse_if_hanging(self) -> None:
        if self.hangs:
            raise StoreError("The database does not answer. Check that it can be reached, then try again.")

    async def start(self) -> None:
        """Skip the changes so far. Call it before loading what the listeners keep fresh."""
        async with self._database.read() as session:
            self._seen = await _latest(session)

    def listen(self, topic: str, listener: Listener) -> None:
        """Call `listener` for each change. It only reads: it must not call `catch_up` or `writing`."""
        self._listeners[topic].append(listener)

    def listen_in_bulk(self, topic: str, listener: BulkListener) -> None:
        """Call `listener` once with all that changed, for a topic whose subjects change by the hundred."""
        self._bulk_listeners[topic].append(listener)

    def skip(self, numbers: range) -> None:
        """Tell no listener of these changes, which this process has committed and already holds."""
        self._known.update(numbers)

    @asynccontextmanager
    async def writing(self, topic: str, subject: int | None = None) -> AsyncIterator[AsyncSession]:
        """A transaction that is announced to other processes, and that this one knows of on leaving."""
        async with self.transaction() as session:
            yield session
            await publish(session, topic, subject)

    @asynccontextmanager
    async def transaction(self) -> AsyncIterator[AsyncSession]:
        """Like `writing`, for a caller who learns what changed as it writes, and publishes that itself."""
        async with self._database.write() as session:
            yield session
        await self.catch_up()

    async def catch_up(self) -> bool:
        """Deliver the new changes. Return False if the store is down; what we last knew then stands."""
        too_early = self._asked
        try:
            async with self._lock:
                # One question serves all who were waiting when it was put, as a crowd of logins is.
                if self._answered <= too_early:
                    self._asked += 1
                    self._unanswered_since = self._unanswered_since or time.monotonic()
                    await self._deliver()
                    self._answered, self._unanswered_since = self._asked, None
        except StoreError:
            self.reached = False
        else:
            self.reached = True
        return self.reached

    async def catch_up_briefly(self) -> bool:
        """Whether the store answers, for someone who waits. The question is never cancelled half-way."""
        if self.hangs:
            return False
        asking = asyncio.create_task(self.catch_up(), context=contextvars.Context())
        self._asking.add(asking)
        asking.add_done_callback(self._asking.discard)
        await asyncio.wait([asking], timeout=PATIENCE_SECONDS)
        return asking.result() if asking.done() else self.silent_seconds < PATIENCE_SECONDS / 2

    async def follow(self, interval: float = POLL_SECONDS) -> None:
        healthy = True
        while True:
            await asyncio.sleep(interval)
            try:
                reached = await self.catch_up()
            except Exception:
                if healthy:
                    log.exception("following changes failed")
                reached = False
            if reached != healthy:
                log.warning("store is back" if reached else "store is unreachable")
            healthy = reached

    async def _deliver(self) -> None:
        rows = await self._database.rows(_UNSEEN, seen=self._seen)
        if not rows:
            return
        news = dict.fromkeys((row.topic, row.subject) for row in rows if row.id not in self._known)
        if rows[0].id != self._seen + 1:  # we slept through a pruning
            news = dict.fromkeys((topic, None) for topic in (*self._listeners, *self._bulk_listeners))
        for topic, subject in news:
            for listener in self._listeners.get(topic, ()):
                await listener(subject)
                self._unanswered_since = time.monotonic()  # a long backlog is no silence
        for topic, listeners in self._bulk_listeners.items():
            if subjects := {subject for about, subject in news if about == topic}:
                for bulk_listener in listeners:
                    await bulk_listener(subjects)
        self._seen = rows[-1].id
        self._known = {number for number in self._known if number > self._seen}
