"""Carries the Golems' journals to the recorder. While the store is down they wait, and viewers don't."""

import asyncio
import time
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

import structlog

from golem.history import Trades
from golem.oracle.queries import OracleQuery
from golem.state import Gap
from golem.view import GolemKey
from service.base.errors import StoreError
from service.base.tasks import Tasks
from service.base.waiting import within
from service.cluster.fence import Fences
from service.history.journal import Batch
from service.history.recorder import WATCH_SECONDS, Recorder
from service.pool.golem_tasks import GolemTasks
from service.pool.query_cache import is_recorded_in, reads_trades
from service.pool.timing import Timing
from service.store.bulk import chunks
from service.store.queue import WritePriority

# A command's audit row waits for the transaction under way, so each is kept small.
GOLEMS_PER_TRANSACTION = 50
WEIGHT_PER_TRANSACTION = 2000
DEALERS_PER_TRANSACTION = 12  # Golems with trades or payments, each of which needs statements of its own
# On a crowded loop a transaction is slow whatever it holds, and small ones would fall ever further behind.
SLOW_SECONDS = 0.5
BULK_WHEN_SLOW = 2
# A fleet's journals are taken in turns, since a batch costs much the same whatever it holds.
TURNS_PER_INTERVAL = 30
MAX_INTERVALS_BETWEEN_TURNS = 30
SAVES_PER_INTERVAL = 100
SOONEST_SECONDS = 0.25  # between two rounds, however it is hurried

log = structlog.get_logger()


class _Terms(NamedTuple):
    """How one flush writes."""

    save_interval: float  # between two copies of a Golem's state
    rank: WritePriority = WritePriority.HISTORY
    held_back: Callable[[], Container[GolemKey]] = tuple


class HistoryFlusher:
    def __init__(self, recorder: Recorder, members: Mapping[GolemKey, GolemTasks], timing: Timing) -> None:
        self._recorder = recorder
        self._members = members
        self._timing = timing
        self._tasks = Tasks()
        self._lock = asyncio.Lock()
        self.unsettled: Callable[[], Container[GolemKey]] = tuple
        self._wanted: set[GolemKey] = set()
        self._asked: asyncio.Task[None] | None = None  # the flush that has yet to take them
        self._failing = False
        self.hurry = asyncio.Event()  # begins the next round early
        self._round = 0
        self._bulk = 1

    def start(self) -> None:
        self._tasks.start(self._run())

    async def stop(self) -> None:
        async with self._lock:  # never in the middle of a batch
            await self._tasks.stop()
            for member in self._members.values():
                member.live.journal.note_parting(member.live.latest, time.time())
            await self._flush(list(self._members.values()), _Terms(save_interval=0))
        with suppress(StoreError):
            await self._recorder.watching_until(0, _fences(self._members.values()))

    async def flush(self, keys: Iterable[GolemKey] | None = None) -> None:
        """Write these journals, or all. Callers who ask before the write begins share it."""
        self._wanted.update(self._members if keys is None else keys)
        if self._asked is None or self._asked.done():
            # In a task of its own: a caller who is cancelled must not take a batch along.
            self._asked = self._tasks.start(self._flush_wanted())
        await asyncio.wait([self._asked])

    async def _flush_wanted(self) -> None:
        async with self._lock:
            wanted, self._wanted, self._asked = self._wanted, set(), None
            members = [one for key, one in self._members.items() if key in wanted]
            await self._flush(members, _Terms(self._save_interval, WritePriority.USUAL))

    async def _run(self) -> None:
        renew_at = 0.0
        while True:
            await asyncio.sleep(soonest := min(SOONEST_SECONDS, self._timing.record_interval))
            await within(self._timing.record_interval - soonest, self.hurry.wait())
            self.hurry.clear()
            self._round += 1
            for some in chunks(self._due(), GOLEMS_PER_TRANSACTION * self._bulk):
                async with self._lock:  # a verb that waits for its Golems gets in between
                    await self._flush(some, _Terms(self._save_interval, held_back=self.unsettled))
            try:
                await self._recorder.prune()  # outside the lock, so that no verb waits for it
            except Exception:
                log.exception("old history could not be pruned")
            if time.monotonic() >= renew_at:
                renew_at = time.monotonic() + WATCH_SECONDS / 3
                with suppress(StoreError):
                    await self._recorder.watching_until(
                        time.time() + WATCH_SECONDS, _fences(self._members.values())
                    )

    @property
    def _save_interval(self) -> float:
        return self._timing.state_save_interval * max(len(self._members) / SAVES_PER_INTERVAL, 1)

    def _due(self) -> list[GolemTasks]:
        """The Golems whose turn it is, and any that is watched, has traded, or has come or gone."""
        period = min(max(len(self._members) // TURNS_PER_INTERVAL, 1), MAX_INTERVALS_BETWEEN_TURNS)
        return [
            member
            for key, member in self._members.items()
            if (key - self._round) % period == 0
            or member.live.is_watched
            or member.live.journal.is_pressing(member.live.latest)
        ]

    async def _flush(self, members: Sequence[GolemTasks], terms: _Terms) -> None:
        """Write what these journals hold now. Those with a backlog take turns, a batch at a time."""
        for _ in range(1 + max((member.live.journal.backlog for member in members), default=0)):
            behind = [member for member in members if member.live.journal.backlog]
            await self._write_oldest(members, terms)
            members = [] if self._failing else behind

    async def _write_oldest(self, members: Sequence[GolemTasks], terms: _Terms) -> None:
        save_interval, rank, held_back = terms
        batches: dict[GolemTasks, Batch] = {}
        weight, dealers, unsettled = 0, 0, held_back()
        for member in members:
            if member.live.golem.key in unsettled:
                continue
            if batch := member.live.journal.take(member.live.latest, time.time(), save_interval):
                batches[member] = batch
                weight, dealers = weight + batch.weight, dealers + bool(batch.dealings)
            share = max(len(batches) / GOLEMS_PER_TRANSACTION, weight / WEIGHT_PER_TRANSACTION)
            if share >= self._bulk or dealers >= DEALERS_PER_TRANSACTION:
                await self._write(batches, rank)
                batches, weight, dealers, unsettled = {}, 0, 0, held_back()
        if batches:
            await self._write(batches, rank)

    async def _write(self, batches: dict[GolemTasks, Batch], rank: WritePriority) -> None:
        began = time.monotonic()
        try:
            by_key = {member.live.golem.key: batch for member, batch in batches.items()}
            await self._recorder.write(by_key, time.time(), _fences(batches), rank)
        except StoreError as error:
            if not self._failing:
                log.error("history waits for the store", reason=str(error))
            self._failing = True
            for member, batch in batches.items():
                member.live.journal.put_back(batch)
        except Exception:
            await self._write_one_by_one(batches, rank)
        else:
            self._failing = False
            self._bulk = BULK_WHEN_SLOW if time.monotonic() - began > SLOW_SECONDS else 1
            for member, batch in batches.items():
                logs = frozenset(name for name, _ in batch.rows) | (
                    {OracleQuery.log} if batch.predictions else set()
                )
                member.query_cache.outdate(partial(is_recorded_in, logs=logs, figures=bool(batch.buckets)))
                if Trades.name in logs:
                    member.query_cache.outdate(reads_trades, soon=True)

    async def _write_one_by_one(self, batches: dict[GolemTasks, Batch], rank: WritePriority) -> None:
        """Write each batch alone, and drop one that fails, so that it holds up no other."""
        if len(batches) == 1:
            [(member, batch)] = batches.items()
            log.exception("a batch of history was lost", golem=member.live.golem.full_name)
            times = [record.at for record in batch.rows.values()]
            times += [
                record.until for record in batch.rows.values() if isinstance(record, Gap) and record.until
            ]
            if times:
                member.live.mark_gap(min(times), max(times), "Bardo could not record it")
            return
        for member, batch in batches.items():
            await self._write({member: batch}, rank)


def _fences(members: Iterable[GolemTasks]) -> Fences:
    return {member.live.golem.key: member.role.fence for member in members}
