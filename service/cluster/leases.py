"""This worker's leases: it beats, takes over from those that have stopped, and gives up its surplus.

A holder never lets go merely because time has passed. While the store is down nobody can take its place, so
it keeps its links; and once somebody has, the fence stops its writes.
"""

import asyncio
import secrets
import socket
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Final

import structlog
from sqlalchemy import delete, func, select
from sqlalchemy.ext.asyncio import AsyncSession

from service.accounts.core import Core
from service.base.errors import StoreError
from service.base.tasks import Tasks
from service.base.waiting import within
from service.cluster.fence import ALONE
from service.cluster.lease_assignment import LOTS, WorkerLiveness, assign_leases, lot_of, surplus
from service.store.bulk import upsert
from service.store.engines import BUSY_SECONDS, parse_url, sqlite_file
from service.store.file_lock import FileLock
from service.store.queue import WritePriority
from service.store.tables.cluster import LeaseRow, WorkerRow

BEAT_SECONDS: Final = 1.0
STARTUP_WAIT_SECONDS: Final = 5.0  # how long the first worker up waits for its fellows, to spare moving lots
LEAVING_SECONDS: Final = 2.0
JOINING_SECONDS: Final = 5.0  # how long a start waits for a database that is locked
PROVISIONAL: Final = -1  # the fence of a lot that we watch without a lease; no write passes it

log = structlog.get_logger()


@dataclass(frozen=True)
class WorkerSlot:
    """A worker's place under its supervisor. Its replacement has the same, and so inherits at once."""

    supervisor: str = field(default_factory=lambda: secrets.token_hex(4))
    number: int = 1
    of: int = 1

    @property
    def name(self) -> str:
        return f"{self.supervisor}/{self.number}"


@dataclass(frozen=True)
class _Table:
    workers: Mapping[str, WorkerRow]
    leases: Mapping[int, LeaseRow]

    @property
    def holders(self) -> dict[int, str]:
        return {lot: lease.holder for lot, lease in self.leases.items()}


class Leases:
    """This worker's share of the users. Until it has joined, it is alone and holds every lease."""

    def __init__(self, core: Core, slot: WorkerSlot | None = None) -> None:
        self.alone = True
        self.held: Mapping[int, int] = {}  # each lot's fence; replaced when it changes
        self.workers = self.hosts = 1
        self.others_watch = True
        self.on_change: Callable[[], None] = lambda: None
        self._core, self._slot = core, slot or WorkerSlot()
        self._database = core.database
        self._file_lock = FileLock(None)
        self._liveness = WorkerLiveness()
        self._tasks = Tasks()
        self._lock = asyncio.Lock()
        self._is_watching: Callable[[], bool] = lambda: True
        self._registered = False
        self._fellows_due = 0.0  # until then the lots that they watched without a lease are left to them
        self._beats = 0
        self._names: frozenset[str] = frozenset()

    def fence_of(self, user_id: int) -> int | None:
        """Return the fence for writes about this user's Golems, or None if another worker keeps them."""
        return ALONE if self.alone else self.held.get(lot_of(user_id))

    def holds(self, user_id: int) -> bool:
        """Whether this worker keeps the user's Golems, and sends the user's alerts."""
        return self.fence_of(user_id) is not None

    @property
    def name(self) -> str:
        return self._slot.name

    def other_workers(self) -> frozenset[str]:
        return self._names - {self.name}

    async def confirmed_users(self) -> set[int]:
        """The users whose leases the store still gives to us. One that we only presume counts too."""
        stored = (await self._read_table()).leases
        lots = {
            lot
            for lot, fence in self.held.items()
            if fence == PROVISIONAL or (lot in stored and stored[lot].fence == fence)
        }
        return {user_id for user_id in self._core.access.directory.users if lot_of(user_id) in lots}

    async def join(self) -> None:
        url = parse_url(self._core.settings.database_url, self._core.settings.home)
        file = sqlite_file(url)
        self._file_lock = FileLock(file)
        self.alone = file is not None and self._slot.of == 1 and self._file_lock.take(alone=True)
        if self.alone:
            return
        # Connections of its own, which no crowd of readers can use up. PostgreSQL's lock is fair, but a beat
        # that polled SQLite's would seldom find it free between our own writes.
        self._database = self._core.database.twin(shares_queue=file is not None)
        try:
            await self._acquire_leases()
        except StoreError as error:
            # Nobody can be given a lease, so each worker of this host watches a share until somebody can.
            log.error("watching without a lease", reason=str(error))
            self.held = dict.fromkeys(range(self._slot.number - 1, LOTS, self._slot.of), PROVISIONAL)
        self._tasks.start(self._run())  # already: loading a large fleet must not pass for silence

    def start(self, is_watching: Callable[[], bool], flush_all: Callable[[], Awaitable[None]]) -> None:
        """Start balancing the leases. `flush_all` stores all that has been heard, before one is given up."""
        self._is_watching = is_watching
        if not self.alone:
            self._tasks.start(self._balance(flush_all))

    async def leave(self) -> None:
        """Give up every lease, so that others need not wait out a silence. Call it after the last write."""
        await within(LEAVING_SECONDS, self._lock.acquire())
        await self._tasks.stop()
        if self._registered:
            with suppress(StoreError, TimeoutError):
                async with (
                    asyncio.timeout(LEAVING_SECONDS),
                    self._database.write(WritePriority.FIRST) as session,
                ):
                    await session.execute(delete(WorkerRow).where(WorkerRow.name == self._slot.name))
        if not self.alone:
            await self._database.close()
        self._file_lock.close()

    async def _acquire_leases(self) -> None:
        if not await self._register(JOINING_SECONDS):
            log.warning("another process on this database keeps the Golems; this one follows when it stops")
            return
        deadline = time.monotonic() + STARTUP_WAIT_SECONDS
        while time.monotonic() < deadline and not self._all_workers_joined(await self._read_table()):
            await asyncio.sleep(0.1)
        await self._beat()

    async def _beat(self) -> None:
        async with self._lock:
            if not await self._register():
                return
            async with self._database.write(WritePriority.FIRST) as session:
                await self._write_heartbeat(session)
            table = await self._read_table()
            gone = self._liveness.gone(
                {name: row.beat for name, row in table.workers.items()}, time.monotonic()
            )
            may_deal = time.monotonic() >= self._fellows_due or self._all_workers_joined(table)
            if may_deal and (gone or assign_leases(table.holders, table.workers, Counter())):
                await self._reassign({name: table.workers[name].beat for name in gone})
                table = await self._read_table()
            await self._adopt(table)

    async def _run(self) -> None:
        began = time.monotonic()
        while True:
            # A slow beat does not put the next one off, or a busy worker would be late to see a silence.
            await asyncio.sleep(max(began + BEAT_SECONDS - time.monotonic(), BEAT_SECONDS / 2))
            began = time.monotonic()
            try:
                await self._beat()
            except Exception as error:
                self._liveness.forget()
                if not isinstance(error, StoreError):
                    log.exception("a beat failed")

    async def _balance(self, flush_all: Callable[[], Awaitable[None]]) -> None:
        while True:
            await asyncio.sleep(2 * BEAT_SECONDS)
            with suppress(StoreError):
                if self.workers > 1 and self._surplus(await self._read_table()) is not None:
                    await flush_all()
                    await self._release_surplus()

    async def _register(self, lock_seconds: float = BUSY_SECONDS) -> bool:
        if not self._registered and self._file_lock.take(alone=False):
            async with self._database.write(WritePriority.FIRST, lock_seconds) as session:
                await self._write_heartbeat(session)
                table, name = await _read(session), self._slot.name
                inherited = [lot for lot, holder in table.holders.items() if holder == name]
                # What it watched without a lease stays with it, since only it knows what it has told.
                watched = [lot for lot in self.held if table.holders.get(lot) not in table.workers]
                await _hand_over(session, dict.fromkeys([*inherited, *watched], name))
            self._registered = True
            self._fellows_due = time.monotonic() + STARTUP_WAIT_SECONDS * bool(self.held)
        return self._registered

    async def _write_heartbeat(self, session: AsyncSession) -> None:
        """Write this worker's row. That also puts back a worker that the others had given up for lost."""
        self._beats += 1
        row = {"name": self._slot.name, "host": socket.gethostname(), "beat": self._beats}
        await upsert(session, WorkerRow, ["name"], [row | {"watching": self._is_watching()}])

    async def _reassign(self, silent: Mapping[str, int]) -> None:
        async with self._database.write(WritePriority.FIRST) as session:
            for name, beat in silent.items():
                lost = delete(WorkerRow).where(WorkerRow.name == name, WorkerRow.beat == beat)
                if host := await session.scalar(lost.returning(WorkerRow.host)):
                    log.warning("a worker has fallen silent", name=name, host=host)
            table = await _read(session)
            await _hand_over(session, assign_leases(table.holders, table.workers, self._golems()))

    async def _release_surplus(self) -> None:
        async with self._lock:
            async with self._database.write(WritePriority.FIRST) as session:
                table = await _read(session)
                if (lot := self._surplus(table)) is not None:
                    await _hand_over(
                        session, assign_leases(table.holders | {lot: ""}, table.workers, self._golems())
                    )
            await self._adopt(await self._read_table())

    async def _adopt(self, table: _Table) -> None:
        self.workers, self.hosts = len(table.workers), len({row.host for row in table.workers.values()})
        self._names = frozenset(table.workers)
        self.others_watch = all(
            row.watching for name, row in table.workers.items() if name != self._slot.name
        )
        held = {lot: lease.fence for lot, lease in table.leases.items() if lease.holder == self._slot.name}
        # What the last holder wrote must be known here before anything is judged.
        if held != self.held and await self._core.changes.catch_up():
            self.held, golems = held, self._golems()
            log.info("leases", held=len(held), golems=sum(golems[lot] for lot in held), workers=self.workers)
            self.on_change()

    async def _read_table(self) -> _Table:
        async with self._database.read() as session:
            return await _read(session)

    def _all_workers_joined(self, table: _Table) -> bool:
        return sum(name.startswith(f"{self._slot.supervisor}/") for name in table.workers) >= self._slot.of

    def _surplus(self, table: _Table) -> int | None:
        if self._slot.name not in table.workers:
            return None
        return surplus(self._slot.name, table.holders, table.workers, self._golems())

    def _golems(self) -> Counter[int]:
        return Counter(lot_of(golem.owner_id) for golem in self._core.access.golems.values())


async def _read(session: AsyncSession) -> _Table:
    workers = {row.name: row for row in await session.scalars(select(WorkerRow))}
    return _Table(workers, {row.lot: row for row in await session.scalars(select(LeaseRow))})


async def _hand_over(session: AsyncSession, holders: Mapping[int, str]) -> None:
    highest = await session.scalar(select(func.max(LeaseRow.fence))) or ALONE
    rows = [
        {"lot": lot, "holder": holder, "fence": fence}
        for fence, (lot, holder) in enumerate(holders.items(), highest + 1)
    ]
    await upsert(session, LeaseRow, ["lot"], rows)
