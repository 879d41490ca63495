"""Who is in now, through either door. It ends the visits that lose their right to be here."""

import asyncio
import secrets
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Literal

import structlog
from sqlalchemy import delete, update

from service.accounts.access import LAPSED
from service.accounts.caller import Caller
from service.accounts.core import Core
from service.accounts.sessions import KICK, SESSIONS, STALE_SECONDS
from service.base.errors import BardoError, StoreError
from service.store.tables.doors import LiveSessionRow, SessionOrderRow

SWEEP_SECONDS = 0.5
REFRESH_SECONDS = STALE_SECONDS / 3

REMOVED = "Your key or your account was removed from this server."
EXPIRED = "Your certificate has expired. Get a new one and connect again."

log = structlog.get_logger()


@dataclass(eq=False, kw_only=True)
class LiveSession:
    """One SSH connection, or one browser tab. Its door supplies the callbacks; none of them may wait."""

    caller: Caller
    door: Literal["ssh", "web"]
    end: Callable[[str], object]  # send them away with this notice; called at most once
    tell: Callable[[str], object]  # show them this message
    doing: Callable[[], str] = lambda: "app"
    id: str = field(default_factory=lambda: f"s-{secrets.token_hex(4)}")
    since: float = field(default_factory=time.time)
    ended: bool = False  # by us: kicked or revoked


class Presence:
    def __init__(self, core: Core) -> None:
        self.visits: set[LiveSession] = set()
        self.warning: str | None = None  # that this process is about to stop
        self._core = core
        self._apps: Counter[int] = Counter()
        self._process = secrets.token_hex(8)
        self._stored: dict[str, str] = {}  # what the store says that each visit is doing
        self._refreshed_at = 0.0
        self._lock = asyncio.Lock()
        self._tasks: list[asyncio.Task[None]] = []
        core.changes.listen(SESSIONS, self._obey)
        core.access.on_change(self._end_revoked)

    def start(self) -> None:
        # Apart, so that a database that hangs cannot keep an expired certificate in.
        self._tasks = [asyncio.create_task(self._watch()), asyncio.create_task(self._store_sessions())]

    async def stop(self) -> None:
        async with self._lock:  # not in the middle of a write
            for task in self._tasks:
                task.cancel()
        await asyncio.wait(self._tasks)
        self.visits.clear()
        await self.flush()

    def enter(self, visit: LiveSession) -> None:
        self.visits.add(visit)

    def leave(self, visit: LiveSession) -> None:
        self.visits.discard(visit)

    def warn(self, text: str) -> None:
        """Show a warning in every open app. One that opens later reads `warning`."""
        self.warning = text
        for visit in list(self.visits):
            _call(visit.tell, text)

    @property
    def open_apps(self) -> int:
        return self._apps.total()

    @contextmanager
    def app_slot(self, user_id: int) -> Iterator[None]:
        """Count one more of this user's apps while the block runs, or refuse past the limit."""
        if self._apps[user_id] >= (limit := self._core.settings.max_sessions_per_user):
            raise BardoError(
                f"You have {limit} screens open, which is the limit. Close one; verbs like halt still work."
            )
        self._apps[user_id] += 1
        try:
            yield
        finally:
            self._apps -= Counter([user_id])

    async def flush(self) -> None:
        """Bring the store's copy up to date. A visit that ends between two flushes costs no write."""
        async with self._lock:
            now, visits = time.time(), {visit.id: visit for visit in self.visits}
            doing = {name: visit.doing() for name, visit in visits.items()}
            due = bool(visits) and now - self._refreshed_at > REFRESH_SECONDS
            if doing == self._stored and not due:
                return
            # After a long silence another process may have cleared our rows away.
            stored = self._stored if now - self._refreshed_at < STALE_SECONDS * 2 / 3 else {}
            kept = [name for name in doing if stored.get(name) == doing[name]]
            ours = LiveSessionRow.process == self._process
            with suppress(StoreError):
                async with self._core.database.write() as session:
                    gone = ours & LiveSessionRow.id.not_in(kept)
                    stale = LiveSessionRow.seen_at < now - STALE_SECONDS
                    await session.execute(delete(LiveSessionRow).where(gone | stale))
                    await session.execute(update(LiveSessionRow).where(ours).values(seen_at=now))
                    session.add_all(self._row(visits[name], doing[name], now) for name in doing.keys() - kept)
                self._stored, self._refreshed_at = doing, now

    def _row(self, visit: LiveSession, doing: str, now: float) -> LiveSessionRow:
        return LiveSessionRow(
            id=visit.id,
            process=self._process,
            user_id=visit.caller.user_id,
            door=visit.door,
            fingerprint=visit.caller.fingerprint,
            address=visit.caller.address,
            doing=doing,
            since=visit.since,
            seen_at=now,
        )

    async def _watch(self) -> None:
        while True:
            await asyncio.sleep(SWEEP_SECONDS)
            self._end_revoked()

    async def _store_sessions(self) -> None:
        while True:
            await asyncio.sleep(SWEEP_SECONDS * 2)
            await self.flush()

    def _end_revoked(self) -> None:
        for visit in list(self.visits):
            if self._core.access.lapsed():
                self._end(visit, LAPSED)
            elif not self._core.access.admitted(visit.caller):
                certificate = visit.caller.certificate
                self._end(
                    visit, EXPIRED if certificate and certificate.expires_at <= time.time() else REMOVED
                )

    def _end(self, visit: LiveSession, notice: str) -> None:
        if not visit.ended:
            visit.ended = True
            log.info("session ended", session=visit.id, user=visit.caller.name, reason=notice)
            _call(visit.end, notice)

    async def _obey(self, order_id: int | None) -> None:
        if order_id is None or not self.visits:
            return
        async with self._core.database.read() as session:
            order = await session.get(SessionOrderRow, order_id)
        if order is None:
            return
        for visit in list(self.visits):
            if order.session_id in (None, visit.id) and order.user_id in (None, visit.caller.user_id):
                if order.kind == KICK:
                    self._end(visit, order.text)
                else:
                    _call(visit.tell, order.text)


def _call(door: Callable[[str], object], text: str) -> None:
    """Run a session's callback and contain its fault, so that the other sessions are still reached."""
    try:
        door(text)
    except Exception:
        log.exception("a session could not be reached")
